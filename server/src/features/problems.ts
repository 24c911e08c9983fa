// The findings that are not those of an open file's own check: Check Workspace's, and the reasons for a refusal.
import { isClash } from "../findings/finding";
import { PathMap, samePath } from "../system/paths";
import { fileAt, rendersOf, sourcesOf, type OpenFile, type WorkspaceState } from "../workspace/state";
import { diagnosticsByFile, diagnosticsOf, withSourceLabel, type FileDiagnostic } from "./diagnostics";

type Refusals = WorkspaceState["refusals"];

/** By path: what Check Workspace, the sources of open files and the last refusal have found in files that are not open. */
export function diagnosticsOfClosedFiles(state: WorkspaceState): PathMap<readonly FileDiagnostic[]> {
  const files = [...state.files.values()];
  const shown = files.flatMap(sourcesOf).filter(({ render }) => render.kind !== "not-yet");
  const shownIds = new Set(shown.map(({ source }) => source.deployId));
  // The source of an open file is kept current, so its findings replace those from the disk.
  const onDisk = state.checkedOnDisk.filter(({ source }) => !source || !shownIds.has(source.deployId));
  const located = [...new Set(files.flatMap(rendersOf))].flatMap((render) => render.located);
  const namesSource = shownIds.size + onDisk.filter(({ source }) => source).length > 1;

  const all = new PathMap<readonly FileDiagnostic[]>();
  for (const byFile of [...onDisk.map((result) => result.diagnostics), diagnosticsByFile(located, state.commandScope)])
    for (const [path, found] of byFile)
      all.set(path, [...(all.get(path) ?? []), ...(namesSource ? found.map(withSourceLabel) : found)]);
  for (const [path, rows] of state.refusals) all.set(path, withRefusals(all.get(path) ?? [], rows));
  for (const { path } of files) all.delete(path);
  return all;
}

/** Everything that an open file shows. Its own check keeps current what it can find by itself. */
export function diagnosticsOfOpenFile({ refusals, commandScope }: WorkspaceState, file: OpenFile): FileDiagnostic[] {
  return withRefusals(
    diagnosticsOf(file, commandScope),
    (refusals.get(file.path) ?? []).filter(isKnownOnlyFromRefusal),
  );
}

/** The rows of a new refusal, each marked by whether its file's own check finds it too. */
export function asRefusalsIn(state: WorkspaceState, rows: Refusals): Refusals {
  return new PathMap(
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
}

/** The refusals once a file is closed, without those that it has seen to be fixed on the cluster. */
export function refusalsAfterClosing(state: WorkspaceState, file: OpenFile): Refusals {
  if (!state.refusals.has(file.path)) return state.refusals;
  const own = diagnosticsOf(file, state.commandScope);
  return refusalsWhere(
    state,
    (path, row) => !samePath(path, file.path) || isKnownOnlyFromRefusal(row) || twinOf(row, own) !== undefined,
  );
}

export function refusalsWhere(
  { refusals }: WorkspaceState,
  isKept: (path: string, row: FileDiagnostic) => boolean,
): Refusals {
  const kept = Array.from(refusals, ([path, rows]) => [path, rows.filter((row) => isKept(path, row))] as const);
  return new PathMap(kept.filter(([, rows]) => rows.length > 0));
}

function isKnownOnlyFromRefusal({ code }: FileDiagnostic): boolean {
  return code === "refused";
}

/** The finding that says the same as a reason. Either may have the name of its object or source in front. */
function twinOf(row: FileDiagnostic, findings: readonly FileDiagnostic[]): FileDiagnostic | undefined {
  const isAlike = (found: FileDiagnostic): boolean =>
    (isClash(row) && isClash(found)) || row.message.endsWith(found.message) || found.message.endsWith(row.message);
  return findings.find((found) => found.range.start.line === row.range.start.line && isAlike(found));
}

function withRefusals(findings: readonly FileDiagnostic[], rows: readonly FileDiagnostic[]): FileDiagnostic[] {
  return [...findings, ...rows.filter((row) => !twinOf(row, findings))];
}
