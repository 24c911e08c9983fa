import { dirname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import { causeOf } from "../base/errors";
import { Checker, findAll, itemsOf, type Checked, type Group, type KeyedQuery } from "../check/check";
import type { Facts } from "../check/facts";
import { prunedObjects, pruneQueries } from "../check/prune";
import { locate } from "../check/report/locate";
import type { LiveObjectResult } from "../check/report/result";
import { describeUnchecked, uncheckedIn } from "../check/report/unchecked";
import type { ClusterReader } from "../cluster/reader";
import type { Progress } from "../features/answers";
import { diagnosticsByFile, diagnosticsOfPruned, noteOnFile, type FileDiagnostic } from "../features/diagnostics";
import type { Build, Source, Unchecked } from "../sources/source";
import { readSourceFile } from "../sources/source-file";
import type { Clock } from "../system/clock";
import { DISK } from "../system/files";
import { displayPath, isInside, PathMap } from "../system/paths";
import type { ClusterConnection } from "./connection/connection";
import { deploysOf, optionsFor } from "./file-deploys";
import type { DiskResult, WorkspaceState } from "./state";

/** After this many files, the server answers other requests and notices a cancellation. */
const FILES_PER_TURN = 100;
const SOURCES_AT_ONCE = 4;
/** How long a cancelled check may still wait for the cluster. */
const CANCEL_POLL_MS = 500;

interface Job extends Group {
  readonly checker: Checker;
}

/** A source, with the file that led to it. */
interface Found {
  readonly source: Source;
  readonly foundIn: string;
}

interface SourceJob extends Job, Found {
  readonly build: Build;
  readonly files: readonly string[];
}

type FactsFor = (key: string) => Facts | undefined;

export interface DiskCheckOptions {
  readonly clock: Clock;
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

  private readonly reader: ClusterReader;

  constructor(
    private readonly state: WorkspaceState,
    private readonly connection: ClusterConnection,
    private readonly options: DiskCheckOptions,
  ) {
    this.reader = connection.live ?? connection.reader;
  }

  /** Everything is read and rendered first, so that all objects share one round of lookups, and with it the lists. */
  async run(paths: readonly string[]): Promise<void> {
    const { manifests, sources } = await this.readFiles(paths);
    const built = await this.eachSource(sources, "Rendering", (found) => this.build(found));
    const facts = await this.lookUp([
      ...[...manifests, ...built].flatMap(({ checker, items }) => checker.queriesFor(items)),
      ...built.flatMap(({ build }) => pruneQueries(build)),
    ]);
    if (!facts) return;
    const factsFor: FactsFor = (key) => facts.get(key);
    for (let start = 0; start < manifests.length; start += FILES_PER_TURN) {
      await this.checkManifests(manifests.slice(start, start + FILES_PER_TURN), factsFor);
      await nextTurn();
    }
    await this.eachSource(built, "Checking", (job) => this.checkSource(job, factsFor));
    // Sources end in any order, and the rows of a file that they share should not.
    const order = new Map(sources.map(({ source }, index) => [source, index]));
    const placeOf = ({ source }: DiskResult): number => (source && order.get(source)) ?? -1;
    this.results.sort((a, b) => placeOf(a) - placeOf(b));
  }

  private async readFiles(paths: readonly string[]): Promise<{ manifests: Job[]; sources: Found[] }> {
    const { isCancelled, onProgress, isWanted = () => true } = this.options;
    const manifests: Job[] = [];
    const sources = new Map<string, Found>();
    for (let start = 0; start < paths.length && !isCancelled(); start += FILES_PER_TURN) {
      onProgress?.({ done: start, total: paths.length, message: "Reading files" });
      for (const path of paths.slice(start, start + FILES_PER_TURN)) {
        const deploys = await deploysOf(path, (file) => DISK.read(file), this.state, this.connection).catch((error: unknown) =>
          this.fileFailed(path, causeOf(error)),
        );
        if (deploys?.manifest) manifests.push(this.jobOf(deploys.manifest));
        for (const source of deploys?.sources ?? [])
          if (!sources.has(source.deployId) && isWanted(source))
            sources.set(source.deployId, { source, foundIn: path });
      }
      await nextTurn();
    }
    return { manifests, sources: [...sources.values()] };
  }

  private jobOf(group: Group): Job {
    return { ...group, checker: new Checker(group.options, this.reader.origin) };
  }

  /** Works on a few sources at a time, until the check is cancelled. */
  private async eachSource<One extends Found, Result>(
    all: readonly One[],
    verb: string,
    work: (one: One) => Promise<Result | undefined>,
  ): Promise<Result[]> {
    const { isCancelled, onProgress } = this.options;
    const limit = pLimit(SOURCES_AT_ONCE);
    const results = all.map((one, done) =>
      limit(() => {
        if (isCancelled()) return undefined;
        onProgress?.({ done, total: all.length, message: `${verb} ${displayPath(one.source.path, this.state.root)}` });
        return work(one);
      }),
    );
    return (await Promise.all(results)).filter((result) => result !== undefined);
  }

  /** Undefined if the check is cancelled and the cluster keeps it waiting. */
  private async lookUp(queries: readonly KeyedQuery[]): Promise<ReadonlyMap<string, Facts> | undefined> {
    const { clock, isCancelled, onProgress } = this.options;
    let done = 0;
    const ended = new AbortController();
    const lookups = findAll(this.reader, queries, () => done++).finally(() => ended.abort());
    do {
      onProgress?.({ done, total: queries.length, message: "Reading objects" });
      await Promise.race([lookups, clock.sleep(CANCEL_POLL_MS, ended.signal)]);
    } while (!ended.signal.aborted && !isCancelled());
    return ended.signal.aborted ? lookups : undefined;
  }

  /** All the files of one chart or overlay fail alike, and get one row. */
  private fileFailed(path: string, cause: string): undefined {
    if (this.failures.some((other) => other.cause === cause && isInside(path, dirname(other.path)))) return undefined;
    this.failures.push({ path, cause });
    const row = noteOnFile(readSourceFile(DISK, path), "unknown", cause);
    this.results.push({ files: [path], diagnostics: new PathMap([[path, [row]]]) });
    return undefined;
  }

  private async checkManifests(manifests: readonly Job[], factsFor: FactsFor): Promise<void> {
    const checked = manifests.flatMap(({ checker, items }) => checker.check(items, factsFor));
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

  private async build(found: Found): Promise<SourceJob | undefined> {
    const { source } = found;
    const files = source.files();
    try {
      const build = await source.build(this.reader, this.state.tools);
      const job = this.jobOf({ items: itemsOf(build.inputs), options: optionsFor(this.state, source.stated) });
      return { ...found, ...job, build, files };
    } catch (error) {
      this.sourceFailed(found, files, error);
      return undefined;
    }
  }

  private async checkSource(job: SourceJob, factsFor: FactsFor): Promise<void> {
    const { checker, items, options, build, files } = job;
    const home = homeOf(job, files);
    try {
      const checked = checker.check(items, factsFor);
      const pruned = prunedObjects(build, options, checker.origin, factsFor);
      const diagnostics = diagnosticsByFile(await Promise.all(checked.map(locate)), this.state.commandScope);
      const notes = [
        ...uncheckedRows(checked, build.unchecked, home),
        ...diagnosticsOfPruned(pruned, readSourceFile(DISK, home)),
      ];
      this.checked.push(...checked);
      this.pruned.push(...pruned);
      this.leftOut.push(...(build.unchecked ?? []));
      this.addSource(job, files, diagnostics, notes);
    } catch (error) {
      this.sourceFailed(job, files, error);
    }
  }

  private sourceFailed(found: Found, files: readonly string[], error: unknown): void {
    const [path, cause] = [homeOf(found, files), causeOf(error)];
    this.failures.push({ path, cause });
    this.addSource(found, files, new PathMap(), [noteOnFile(readSourceFile(DISK, path), "unknown", cause)]);
  }

  private addSource(
    found: Found,
    files: readonly string[],
    diagnostics: PathMap<FileDiagnostic[]>,
    notes: readonly FileDiagnostic[],
  ): void {
    const { source, foundIn } = found;
    const home = homeOf(found, files);
    const labelled = notes.map((note) => ({ ...note, source: source.label(this.state.root) }));
    if (notes.length > 0) diagnostics.set(home, [...labelled, ...(diagnostics.get(home) ?? [])]);
    this.results.push({ source, files: [...new Set([foundIn, ...files])], diagnostics });
  }
}

/** The file that shows what is about a whole source. It is the source's own where it can be, not one that others share. */
function homeOf({ source, foundIn }: Found, files: readonly string[]): string {
  if (source.definedIn !== undefined) return source.definedIn;
  return files.find((file) => isInside(file, source.path) && source.isRepresentedBy(file)) ?? foundIn;
}

function uncheckedRows(
  items: readonly Checked[],
  others: readonly Unchecked[] | undefined,
  path: string,
): FileDiagnostic[] {
  return uncheckedIn(items, others).map((one) =>
    noteOnFile(readSourceFile(DISK, path), "unchecked", describeUnchecked(one)),
  );
}
