import { dirname } from "node:path";
import { checkGroups, checkItems, itemsOf, type Checked, type Group } from "../check/check";
import { locate } from "../check/locate";
import { findPruned } from "../check/prune";
import type { LiveObjectResult } from "../check/result";
import { describeUnchecked, uncheckedIn } from "../check/unchecked";
import { causeOf } from "../cluster/failure";
import { displayPath, readFileText, readSourceFile } from "../sources/disk";
import { isInside, PathMap } from "../sources/paths";
import type { Source, Unchecked } from "../sources/source";
import type { Progress } from "./answers";
import type { ClusterConnection } from "./connection";
import { diagnosticsByFile, diagnosticsOfPruned, noteOnFile, type FileDiagnostic } from "./diagnostics";
import { deploysOf, optionsFor } from "./file-deploys";
import type { DiskResult, WorkspaceState } from "./state";

/** Files are looked up in batches: large enough to share lists, small enough to cancel between. */
const BATCH_FILES = 100;

export interface DiskCheckOptions {
  readonly isCancelled: () => boolean;
  readonly onProgress?: (progress: Progress) => void;
  /** Whether to build a source that one of the files stands for. */
  readonly isWanted?: (source: Source) => boolean;
}

/** One check of saved files: each manifest on its own, as it would be when opened, and each source once. It opens no watch. */
export class DiskCheck {
  /** One for each source, and one for each other file that has something to show. */
  readonly results: DiskResult[] = [];
  readonly checked: Checked[] = [];
  readonly pruned: LiveObjectResult[] = [];
  readonly leftOut: Unchecked[] = [];
  /** The sources and files that could not be checked at all. */
  readonly failures: { readonly path: string; readonly cause: string }[] = [];

  constructor(
    private readonly state: WorkspaceState,
    private readonly connection: ClusterConnection,
    private readonly options: DiskCheckOptions,
  ) {}

  async run(paths: readonly string[]): Promise<void> {
    const { isCancelled, onProgress, isWanted = () => true } = this.options;
    const sources = new Map<string, { source: Source; foundIn: string }>();
    for (let start = 0; start < paths.length && !isCancelled(); start += BATCH_FILES) {
      onProgress?.({ done: start, total: paths.length, message: "Checking files" });
      const manifests: Group[] = [];
      for (const path of paths.slice(start, start + BATCH_FILES)) {
        const deploys = await deploysOf(path, readFileText, this.state, this.connection).catch((error: unknown) =>
          this.fileFailed(path, causeOf(error)),
        );
        if (deploys?.manifest) manifests.push(deploys.manifest);
        for (const source of deploys?.sources ?? [])
          if (!sources.has(source.deployId) && isWanted(source))
            sources.set(source.deployId, { source, foundIn: path });
      }
      await this.checkManifests(manifests);
    }
    for (const [done, { source, foundIn }] of [...sources.values()].entries()) {
      if (isCancelled()) break;
      onProgress?.({ done, total: sources.size, message: `Rendering ${displayPath(source.path, this.state.root)}` });
      await this.checkSource(source, foundIn);
    }
  }

  /** All the files of one chart or overlay fail alike, and get one row. */
  private fileFailed(path: string, cause: string): undefined {
    if (this.failures.some((other) => other.cause === cause && isInside(path, dirname(other.path)))) return undefined;
    this.failures.push({ path, cause });
    const row = noteOnFile(readSourceFile(path), "unknown", cause);
    this.results.push({ files: [path], diagnostics: new PathMap([[path, [row]]]) });
    return undefined;
  }

  private async checkManifests(manifests: readonly Group[]): Promise<void> {
    const { live, reader } = this.connection;
    const checked = await checkGroups(live ?? reader, manifests);
    this.checked.push(...checked);
    const byFile = diagnosticsByFile(await Promise.all(checked.map(locate)), this.state.commandScope);
    for (const item of checked) {
      for (const row of uncheckedRows([item], [], item.input.path)) {
        const shown = byFile.get(item.input.path) ?? [];
        if (!shown.some(({ message }) => message === row.message)) byFile.set(item.input.path, [...shown, row]);
      }
    }
    for (const [path, found] of byFile) this.results.push({ files: [path], diagnostics: new PathMap([[path, found]]) });
  }

  private async checkSource(source: Source, foundIn: string): Promise<void> {
    const { state, connection } = this;
    const reader = connection.live ?? connection.reader;
    const files = source.files();
    const home = homeOf(source, files, foundIn);
    let diagnostics = new PathMap<FileDiagnostic[]>();
    let notes: FileDiagnostic[];
    try {
      const build = await source.build(reader, state.tools);
      const options = optionsFor(state, source.stated);
      const checked = await checkItems(reader, itemsOf(build.inputs), options);
      const pruned = await findPruned(reader, build, options);
      diagnostics = diagnosticsByFile(await Promise.all(checked.map(locate)), state.commandScope);
      notes = [...uncheckedRows(checked, build.unchecked, home), ...diagnosticsOfPruned(pruned, readSourceFile(home))];
      this.checked.push(...checked);
      this.pruned.push(...pruned);
      this.leftOut.push(...(build.unchecked ?? []));
    } catch (error) {
      this.failures.push({ path: home, cause: causeOf(error) });
      notes = [noteOnFile(readSourceFile(home), "unknown", causeOf(error))];
    }
    const labelled = notes.map((note) => ({ ...note, source: source.label(state.root) }));
    if (notes.length > 0) diagnostics.set(home, [...labelled, ...(diagnostics.get(home) ?? [])]);
    this.results.push({ source, files: [...new Set([foundIn, ...files])], diagnostics });
  }
}

/** The file that shows what is about a whole source. It is the source's own where it can be, not one that others share. */
function homeOf(source: Source, files: readonly string[], foundIn: string): string {
  if (source.definedIn !== undefined) return source.definedIn;
  return files.find((file) => isInside(file, source.path) && source.isRepresentedBy(file)) ?? foundIn;
}

function uncheckedRows(
  items: readonly Checked[],
  others: readonly Unchecked[] | undefined,
  path: string,
): FileDiagnostic[] {
  return uncheckedIn(items, others).map((one) => noteOnFile(readSourceFile(path), "unchecked", describeUnchecked(one)));
}
