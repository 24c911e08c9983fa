// The findings that are not those of an open file's own check: Check Workspace's, and the reasons for a refusal.
import { causeOf } from "../base/errors";
import { cached, once } from "../base/memo";
import { count } from "../base/wording";
import { describeUnchecked } from "../check/report/unchecked";
import { isClash } from "../findings/finding";
import { readSourceFile } from "../sources/source-file";
import type { Unchecked } from "../sources/unchecked";
import { DISK } from "../system/files";
import { Cancelled, type Job } from "../system/jobs";
import { PathMap, samePath } from "../system/paths";
import { rendersOf, sourcesOf, type OpenFile } from "../workspace/open-file";
import { fileAt, refusalsWhere, type DiskResult, type FileDiagnostic, type WorkspaceState } from "../workspace/state";
import type { Workspace } from "../workspace/workspace";
import { diagnosticsByFile, diagnosticsOf, diagnosticsOfPruned, noteOnFile, withSourceLabel } from "./diagnostics";
import { summarize } from "./summary";

type Refusals = WorkspaceState["refusals"];

/** By path: what Check Workspace, the sources of open files and the last refusal have found in files that are not open. */
export function diagnosticsOfClosedFiles(state: WorkspaceState): PathMap<readonly FileDiagnostic[]> {
  const files = [...state.files.values()];
  const shown = files.flatMap(sourcesOf).filter(({ render }) => render.kind !== "not-yet");
  const shownIds = new Set(shown.map(({ source }) => source.deployId));
  // The source of an open file is kept current, so its findings replace those from the disk.
  const onDisk = state.checkedOnDisk.filter(
    ({ source }) => !source || source.isPlain === true || !shownIds.has(source.deployId),
  );
  const located = [...new Set(files.flatMap(rendersOf))].flatMap((render) => render.located);
  const namesSource = shownIds.size + onDisk.filter(({ source }) => source && !source.isPlain).length > 1;

  const all = new PathMap<readonly FileDiagnostic[]>();
  for (const byFile of [
    ...onDisk.map((result) => cached(worded, result, () => diagnosticsOfResult(result, state))),
    diagnosticsByFile(located, state.commandScope),
  ])
    for (const [path, found] of byFile)
      all.set(path, [...(all.get(path) ?? []), ...(namesSource ? found.map(withSourceLabel) : found)]);
  for (const [path, rows] of state.refusals) all.set(path, withRefusals(all.get(path) ?? [], rows));
  for (const { path } of files) all.delete(path);
  return all;
}

/** A result is worded once, since this reads a file and the result may stand for hours. */
const worded = new WeakMap<DiskResult, PathMap<FileDiagnostic[]>>();

function diagnosticsOfResult(result: DiskResult, { root, commandScope }: WorkspaceState): PathMap<FileDiagnostic[]> {
  const { source, home, located, pruned, unchecked, problem } = result;
  const byFile = diagnosticsByFile(located, commandScope);
  const file = once(() => readSourceFile(DISK, home));
  const notes = [
    ...(problem === undefined ? [] : [noteOnFile(file(), "unknown", problem)]),
    ...unchecked.map((one) => noteOnFile(file(), "unchecked", describeUnchecked(one))),
    ...(pruned.length > 0 ? diagnosticsOfPruned(pruned, file()) : []),
  ].map((note) => ({ ...note, source: source?.isPlain ? undefined : source?.label(root) }));
  if (notes.length > 0) byFile.set(home, [...notes, ...(byFile.get(home) ?? [])]);
  return byFile;
}

/** The sources that could not be checked at all. */
export function failuresIn(results: readonly DiskResult[], root: string): Unchecked[] {
  return results.flatMap(({ source, home, problem }) =>
    problem === undefined ? [] : { cause: "build" as const, what: source?.label(root) ?? home, reason: problem },
  );
}

/** Runs Check Workspace, and sums up its findings. */
export async function checkWorkspace(workspace: Workspace, paths: readonly string[], job: Job): Promise<string> {
  workspace.lookAgain("everything");
  try {
    const results = await workspace.check.run(paths, job);
    const checked = results.flatMap(({ located }) => located.map((item) => item.checked));
    const failures = failuresIn(results, workspace.state.root);
    const unchecked = [...results.flatMap((result) => result.unchecked), ...failures];
    const pruned = results.flatMap((result) => result.pruned);
    const verdict = checked.length > 0 ? `: ${summarize(checked, pruned, unchecked)}` : "";
    const failed =
      failures.length > 0 ? ` ${count(failures.length, "source")} could not be checked; Problems says why.` : "";
    return `Checked ${count(checked.length, "object")}${verdict}.${failed}`;
  } catch (error) {
    if (!(error instanceof Cancelled)) return `Nothing was checked. ${causeOf(error)}`;
    return job.signal.aborted
      ? "The check was cancelled."
      : "The context or the settings changed during the check. Run it again.";
  }
}

/** Everything that an open file shows. Its own check keeps current what it can find by itself. */
export function diagnosticsOfOpenFile({ refusals, commandScope }: WorkspaceState, file: OpenFile): FileDiagnostic[] {
  const rows = (refusals.get(file.path) ?? []).filter(isKnownOnlyFromRefusal);
  return withRefusals(diagnosticsOf(file, commandScope), rows);
}

/** Shows the rows of a new refusal, each marked by whether its file's own check finds it too. */
export function showRefusals(workspace: Workspace, rows: Refusals): void {
  const { state } = workspace;
  const shown = new PathMap(
    Array.from(rows, ([path, inFile]) => {
      const file = fileAt(state, path);
      const own = file && diagnosticsOf(file, state.commandScope);
      const marked = (row: FileDiagnostic): FileDiagnostic => ({
        ...row,
        code: twinOf(row, own ?? [])?.code ?? "refused",
      });
      return [path, own ? inFile.map(marked) : inFile] as const;
    }),
  );
  workspace.showRefusals(shown);
}

/** The refusals that the file has seen to be fixed on the cluster go with it. */
export function closeFile(workspace: Workspace, uri: string): void {
  const { state } = workspace;
  const file = state.files.get(uri);
  if (file && state.refusals.has(file.path)) {
    const own = diagnosticsOf(file, state.commandScope);
    const isKept = (path: string, row: FileDiagnostic): boolean =>
      !samePath(path, file.path) || isKnownOnlyFromRefusal(row) || twinOf(row, own) !== undefined;
    workspace.showRefusals(refusalsWhere(state, isKept));
  }
  workspace.closed(uri);
}

function isKnownOnlyFromRefusal({ code }: FileDiagnostic): boolean {
  return code === "refused";
}

/** The finding that says the same as a reason. Either may have the name of its object in front. */
function twinOf(row: FileDiagnostic, findings: readonly FileDiagnostic[]): FileDiagnostic | undefined {
  const wordsOf = ({ message, details }: FileDiagnostic): string => (message + details).replace(/\W/g, "");
  const isAlike = (found: FileDiagnostic): boolean =>
    (isClash(row) && isClash(found)) || wordsOf(row).endsWith(wordsOf(found)) || wordsOf(found).endsWith(wordsOf(row));
  return findings.find((found) => found.range.start.line === row.range.start.line && isAlike(found));
}

function withRefusals(findings: readonly FileDiagnostic[], rows: readonly FileDiagnostic[]): FileDiagnostic[] {
  return [...findings, ...rows.filter((row) => !twinOf(row, findings))];
}
