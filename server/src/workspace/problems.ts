// The findings that are not those of an open file's own check: Check Workspace's, and the reasons for a refusal.
import { PathMap } from "../sources/paths";
import { diagnosticsByFile, diagnosticsOf, withSourceLabel, type FileDiagnostic } from "./diagnostics";
import { rendersOf, sourcesOf, type OpenFile, type WorkspaceState } from "./state";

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

/** Everything that an open file shows. */
export function diagnosticsOfOpenFile({ refusals, commandScope }: WorkspaceState, file: OpenFile): FileDiagnostic[] {
  return withRefusals(diagnosticsOf(file, commandScope), refusals.get(file.path) ?? []);
}

/** A reason that is shown already, as a finding of the file, gets no second row. */
export function notAmong(shown: readonly FileDiagnostic[], rows: readonly FileDiagnostic[]): FileDiagnostic[] {
  const isSame = (row: FileDiagnostic, other: FileDiagnostic): boolean =>
    row.range.start.line === other.range.start.line &&
    (row.code === "refused" ? isSameText(row.message, other.message) : isClashRow(other));
  return rows.filter((row) => !shown.some((other) => isSame(row, other)));
}

export function isClashRow({ code }: FileDiagnostic): boolean {
  return code === "conflict" || code === "overwrite";
}

/** Either may have the name of its object or source in front. */
function isSameText(a: string, b: string): boolean {
  return a.endsWith(b) || b.endsWith(a);
}

function withRefusals(shown: readonly FileDiagnostic[], rows: readonly FileDiagnostic[]): FileDiagnostic[] {
  return [...shown, ...notAmong(shown, rows)];
}
