import { checkGroups, checkItems, itemsOf, type Group } from "../check/check";
import { locate, type LocatedItem } from "../check/locate";
import { findPruned } from "../check/prune";
import type { LiveObjectResult } from "../check/result";
import { describeUnchecked, uncheckedIn } from "../check/unchecked";
import { causeOf } from "../cluster/failure";
import { count, plainText } from "../fields/wording";
import { displayPath, readFileText, readSourceFile } from "../sources/disk";
import { PathMap } from "../sources/paths";
import type { Source, Unchecked } from "../sources/source";
import type { Progress } from "./answers";
import { diagnosticsByFile, diagnosticsOfPruned } from "./diagnostics";
import { deploysOf, optionsFor } from "./file-deploys";
import { summarize } from "./summary";
import { pathOf } from "./uris";
import type { Workspace } from "./workspace";

/** Files are looked up in batches: large enough to share lists, small enough to cancel between. */
const BATCH_FILES = 100;

/**
 * Checks each file on its own, as it would be when opened, and each overlay and release once. It opens no watch.
 * The findings go into the workspace's state, and the result is a message that sums them up.
 */
export async function checkWorkspace(
  workspace: Workspace,
  uris: readonly string[],
  isCancelled: () => boolean,
  onProgress: (progress: Progress) => void,
): Promise<string> {
  const state = await workspace.searchedState();
  const connection = workspace.connections.for();
  const reader = connection.live ?? connection.reader;
  const paths = uris.flatMap((uri) => pathOf(uri) ?? []).sort();
  const results: LocatedItem[] = [];
  /** Each source with the file that stands for it, in which its deletions are shown. */
  const sources = new Map<string, { source: Source; path: string }>();
  const pruned = new PathMap<LiveObjectResult[]>();
  const problems = new Set<string>();
  const leftOut: Unchecked[] = [];

  for (let start = 0; start < paths.length && !isCancelled(); start += BATCH_FILES) {
    onProgress({ done: start, total: paths.length, message: "Checking files" });
    const files: Group[] = [];
    for (const path of paths.slice(start, start + BATCH_FILES)) {
      try {
        const deploys = await deploysOf(path, readFileText, state, connection);
        if (deploys.manifest) files.push(deploys.manifest);
        for (const source of deploys.sources)
          if (!sources.has(source.deployId)) sources.set(source.deployId, { source, path: source.definedIn ?? path });
      } catch (error) {
        problems.add(causeOf(error));
      }
    }
    results.push(...(await Promise.all((await checkGroups(reader, files)).map(locate))));
  }
  for (const [done, { source, path }] of [...sources.values()].entries()) {
    if (isCancelled()) break;
    onProgress({ done, total: sources.size, message: `Rendering ${displayPath(source.path, state.root)}` });
    try {
      const build = await source.build(reader, state.tools);
      const options = optionsFor(state, source.stated);
      leftOut.push(...(build.unchecked ?? []));
      results.push(...(await Promise.all((await checkItems(reader, itemsOf(build.inputs), options)).map(locate))));
      const deleted = await findPruned(reader, build, options);
      if (deleted.length > 0) pruned.set(path, [...(pruned.get(path) ?? []), ...deleted]);
    } catch (error) {
      problems.add(causeOf(error));
    }
  }

  const isCurrent = connection === workspace.connections.for();
  const diagnostics = diagnosticsByFile(results, state.commandScope);
  for (const [path, deleted] of pruned)
    diagnostics.set(path, [...diagnosticsOfPruned(deleted, readSourceFile(path)), ...(diagnostics.get(path) ?? [])]);
  workspace.showWorkspaceCheck(isCurrent ? diagnostics : new Map());
  if (!isCurrent) return "The context changed during the check. Run it again.";
  const checked = results.map((item) => item.checked);
  const sentences = [
    `${isCancelled() ? "Cancelled after" : "Checked"} ${count(checked.length, "object")}${checked.length > 0 ? `: ${summarize(checked, Array.from(pruned, ([, deleted]) => deleted).flat())}` : ""}.`,
    ...uncheckedIn(checked, leftOut).map(describeUnchecked).slice(0, 3),
    ...Array.from(problems, (problem) => `Left out: ${problem}`).slice(0, 3),
  ];
  return plainText(sentences.join(" "));
}
