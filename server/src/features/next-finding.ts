import { sortedBy } from "../base/groups";
import { samePath } from "../system/paths";
import { rendersOf, type OpenFile } from "../workspace/open-file";
import { uriOf, type FileRange } from "../workspace/places";
import type { WorkspaceState } from "../workspace/state";
import { diagnosticsByFile, diagnosticsOf } from "./diagnostics";

const GRAVEST_FIRST = ["error", "warning", "information"];

/** One of the gravest findings that the file's status counts, in whichever file. From one of them, it is the next. */
export function nextFinding(
  { commandScope }: WorkspaceState,
  file: OpenFile,
  line: number | undefined,
): FileRange | undefined {
  const located = rendersOf(file).flatMap((render) => render.located);
  const inOthers = Array.from(diagnosticsByFile(located, commandScope)).filter(([path]) => !samePath(path, file.path));
  const all = [[file.path, diagnosticsOf(file, commandScope)] as const, ...inOthers].flatMap(([path, diagnostics]) =>
    sortedBy(diagnostics, ({ range }) => range.start.line).map((one) => ({ ...one, path })),
  );
  const gravest = GRAVEST_FIRST.find((severity) => all.some((one) => one.severity === severity));
  const wanted = all.filter(({ severity }) => severity === gravest);
  const current = wanted.findLastIndex(({ path, range }) => path === file.path && range.start.line - 1 === line);
  const next = wanted[(current + 1) % wanted.length];
  return next && { uri: next.path === file.path ? file.uri : uriOf(next.path), range: next.range };
}
