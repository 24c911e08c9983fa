import type { CancellationToken, Diagnostic } from "vscode-languageserver";
import { Checker, findAll, itemsOf, type Input } from "../check/check";
import { displayPath, locate, type LocatedItem } from "../check/report";
import { causeOf } from "../cluster/failure";
import { count, plainText } from "../fields/wording";
import { readManifest } from "../manifest/manifest-file";
import { readFileText } from "../sources/files/manifest-text";
import { folderOf, renderInput } from "../sources/registry";
import type { Source } from "../sources/source";
import { pathOf } from "./open-file";
import { diagnosticsByFile } from "./publisher";
import { optionsOf } from "./settings";
import { summarize } from "./summary";
import type { Workspace } from "./workspace";
import type { Progress } from "./writes";

/** Files are looked up in batches: large enough to share lists, small enough to cancel between. */
const BATCH_FILES = 100;

export interface WorkspaceCheck {
  readonly message: string;
  readonly diagnostics: Map<string, Diagnostic[]>;
}

/** Checks each file on its own, as it would be when opened, and each overlay and release once. It opens no watch. */
export async function checkWorkspace(
  workspace: Workspace,
  uris: readonly string[],
  token: CancellationToken,
  progress: Progress,
): Promise<WorkspaceCheck> {
  const { finder, settings, root } = workspace;
  const link = workspace.links.for();
  const reader = link.live ?? link.reader;
  const checker = new Checker(optionsOf(settings), reader.origin);
  const paths = uris.flatMap((uri) => pathOf(uri) ?? []).sort();
  const results: LocatedItem[] = [];
  const sources = new Map<string, Source>();
  const problems = new Set<string>();
  const isCancelled = (): boolean => token.isCancellationRequested;

  async function check(inputs: readonly Input[]): Promise<void> {
    const groups = inputs.map((input) => itemsOf([input]));
    const facts = await findAll(
      reader,
      groups.flatMap((items) => checker.queriesFor(items)),
    );
    results.push(
      ...(await Promise.all(groups.flatMap((items) => checker.check(items, (key) => facts.get(key))).map(locate))),
    );
  }

  async function inputsOf(path: string): Promise<Input[]> {
    if (!finder.isPart(path)) {
      const text = readFileText(path);
      const manifest = readManifest(text.includes("apiVersion") ? text : "");
      return manifest.role === "manifest" ? [{ path, manifest }] : [];
    }
    if (!settings.trusted) throw new Error("An untrusted workspace renders no overlay or chart.");
    // Of a chart's possible values files, the best fit stands for each release.
    for (const source of await finder.sourcesOf(path, link)) {
      const key = source.kind === "helm" ? `${source.chart} ${source.namespace}/${source.release}` : source.folder;
      if (!sources.has(key) && (source.kind !== "helm" || path.endsWith("Chart.yaml"))) sources.set(key, source);
    }
    return [];
  }

  for (let start = 0; start < paths.length && !isCancelled(); start += BATCH_FILES) {
    progress({ done: start, total: paths.length, message: "Checking files" });
    const inputs: Input[] = [];
    for (const path of paths.slice(start, start + BATCH_FILES)) {
      inputs.push(...(await inputsOf(path).catch((error: unknown) => (problems.add(causeOf(error)), []))));
    }
    await check(inputs);
  }
  for (const [done, source] of [...sources.values()].entries()) {
    if (isCancelled()) break;
    progress({ done, total: sources.size, message: `Rendering ${displayPath(folderOf(source), root)}` });
    await renderInput(source, reader, finder.tools).then(
      (input) => check([input]),
      (error: unknown) => problems.add(causeOf(error)),
    );
  }
  if (link !== workspace.links.for())
    return { message: "The context changed during the check. Run it again.", diagnostics: new Map() };

  const checked = results.map((item) => item.checked);
  const message = [
    `${isCancelled() ? "Cancelled after" : "Checked"} ${count(checked.length, "object")}${checked.length > 0 ? `: ${summarize(checked)}` : ""}.`,
    ...Array.from(problems, (problem) => `Left out: ${problem}`).slice(0, 3),
  ].join(" ");
  return { message: plainText(message), diagnostics: diagnosticsByFile(results) };
}
