import { buildReport, type Report } from "../check/report/report";
import { uncheckedOfBuild } from "../check/report/unchecked";
import { displayPath } from "../system/paths";
import { connectionOf, problemOf, prunedOf, renderOf, type OpenFile } from "../workspace/open-file";
import type { WorkspaceState } from "../workspace/state";
import { locatedItemsOf } from "./diagnostics";

/** The same report as `fieldwise check -o json` gives for the file, or for the source that it is part of. */
export function reportOf({ root, commandScope, index }: WorkspaceState, file: OpenFile): Report {
  const [problem, build] = [problemOf(file), renderOf(file)?.build];
  const isChecked = file.content.kind === "manifest" || renderOf(file) !== undefined;
  const origin = (isChecked ? connectionOf(file)?.reader.origin : undefined) ?? { context: "", namespace: "" };
  const skipped = problem === undefined ? [] : [{ file: displayPath(file.path, root), reason: problem }];
  return buildReport([...locatedItemsOf(file), ...prunedOf(file)], origin, commandScope, {
    skipped,
    notes: build?.notes,
    accept: index.acceptances(),
    unchecked: [
      ...file.doubts,
      ...(file.content.kind === "manifest" ? file.content.unchecked : []),
      ...(build ? uncheckedOfBuild(build) : []),
    ],
  });
}
