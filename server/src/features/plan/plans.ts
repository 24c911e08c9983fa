// The plan of an open file, which sends nothing, and that of the workspace, which is made as `fieldwise plan` makes it.
import { sortedBy } from "../../base/groups";
import { perObject } from "../../base/memo";
import { locateAll, placeInText, type LocatedItem } from "../../check/report/locate";
import { planOf } from "../../check/plan/object-plan";
import { buildReport } from "../../check/report/report";
import {
  isOfFile,
  isToldByCause,
  judgementOf,
  type LiveObjectResult,
  type ObjectResult,
} from "../../check/report/result";
import type { Checked } from "../../check/check";
import { NAME_POINTER } from "../../findings/finding";
import { severityOf } from "../../findings/registry";
import { knownComparison } from "../../operations/dry-run/diff";
import { awaitsServer, confirmWherePermitted, describeUnasked } from "../../operations/dry-run/permitted";
import type { Place } from "../../sources/trace/rendering";
import type { Unchecked } from "../../sources/unchecked";
import type { Job } from "../../system/jobs";
import type { ClusterConnection } from "../../workspace/connection/connection";
import {
  connectionOf,
  faultOf,
  rendersOf,
  resultOf,
  sourcesOf,
  uncheckedFor,
  type OpenFile,
} from "../../workspace/open-file";
import type { WorkspaceState } from "../../workspace/state";
import type { Workspace } from "../../workspace/workspace";
import type { PlanSummary } from "../answers";
import { locatedItemsOf } from "../diagnostics";
import { briefly } from "../editor-wording";
import { failuresIn } from "../problems";
import { summarizeContext } from "../status";
import { ageNote } from "../summary";
import { sectionOf } from "../writes/dry-runs";
import { summarizePlan, type PlanEntry } from "./plan-summary";

/** What one source's deploy does. */
interface Deployed {
  readonly located: readonly LocatedItem[];
  readonly pruned: readonly LiveObjectResult[];
  readonly when?: string;
}

const UNASKED = "Webhooks, policies and quotas were not asked. Confirm with Server asks them.";

export async function planOfFile(state: WorkspaceState, file: OpenFile, now: number): Promise<PlanSummary | null> {
  const [connection, { content }] = [connectionOf(file), file];
  if (!connection) return null;
  const deploys =
    content.kind === "manifest" ? [{ pruned: [], ...resultOf(file), located: locatedItemsOf(file) }] : rendersOf(file);
  const gap = (what: string, reason: string | undefined): Unchecked[] =>
    reason === undefined ? [] : [{ cause: "build", what, reason }];
  const unchecked = [
    ...gap("this file", content.kind === "no-source" ? content.problem : faultOf(file)?.message),
    ...sourcesOf(file).flatMap(({ source, render }) =>
      gap(source.label(state.root), render.kind === "failed" ? render.problem : undefined),
    ),
    ...uncheckedFor(file),
  ];
  const checked = deploys.flatMap(({ located }) => located.map((item) => item.checked));
  const [age] = checked.flatMap(({ analysis }) => (analysis && ageNote(analysis, now)) ?? []);
  const notes = [
    ...(age === undefined ? [] : [`This is not current: ${age}.`]),
    ...(checked.some(awaitsServer) ? [UNASKED] : []),
  ];
  return planOfDeploys(state, connection, deploys, { unchecked, notes, now });
}

export async function planOfWorkspace(
  workspace: Workspace,
  folders: readonly string[],
  job: Job,
): Promise<PlanSummary> {
  workspace.lookAgain("everything");
  const [state, connection] = [workspace.state, workspace.connections.for()];
  const results = await workspace.check.run(folders, job);
  const confirming = results.map(async (result) => {
    const predicted = result.located.map(({ checked }) => checked);
    const checked = await confirmWherePermitted(connection.live ?? connection.reader, predicted, job);
    return { ...result, checked, located: await locateAll(checked) };
  });
  const deploys = await Promise.all(confirming);
  const unchecked = [...results.flatMap((result) => result.unchecked), ...failuresIn(results, state.root)];
  const notes = describeUnasked(deploys.flatMap(({ checked }) => checked));
  return planOfDeploys(state, connection, deploys, { unchecked, notes, now: workspace.environment.clock.now() });
}

async function planOfDeploys(
  { commandScope, settings }: WorkspaceState,
  connection: ClusterConnection,
  deploys: readonly Deployed[],
  { unchecked, notes, now }: { unchecked: readonly Unchecked[]; notes: readonly string[]; now: number },
): Promise<PlanSummary> {
  const planned = deploys.flatMap(({ located, when }) =>
    located.map(async (item): Promise<ObjectResult> => ({ ...item, when, plan: await planOf(item.checked) })),
  );
  const results = [...(await Promise.all(planned)), ...deploys.flatMap(({ pruned }) => pruned)];
  const report = buildReport(results, connection.reader.origin, commandScope, { unchecked, isPlan: true });
  const entries = results.flatMap((result, index): PlanEntry[] => {
    const object = report.objects[index];
    if (!object || object.verdict === "unchanged") return object ? [object] : [];
    const found = judgementOf(result)
      .findings.filter(({ finding }) => severityOf(finding) !== "information" || finding.code === "unknown")
      .filter(({ finding }) => !isToldByCause(finding, object.causedBy !== undefined))
      .map(({ finding, place }) => ({ ...briefly(finding, commandScope), severity: severityOf(finding), place }));
    const reasons = sortedBy(found, ({ severity }) => (severity === "error" ? 0 : 1));
    if (!isOfFile(result)) return [{ ...object, reasons }];
    const { checked, plan } = result;
    const diff = object.verdict === "create" ? undefined : diffOf(checked);
    return [{ ...object, reasons, located: plan?.changes, place: placeOfName(checked), diff }];
  });
  return summarizePlan(entries, {
    context: summarizeContext(connection, settings),
    now,
    gaps: report.unchecked,
    notes,
  });
}

const diffOf = perObject((checked: Checked) => sectionOf(knownComparison(checked))[0]);

function placeOfName(checked: Checked): Place {
  const { entry, input } = checked;
  return entry.type === "object" && input.rendering
    ? input.rendering.likelyOrigin({ object: entry, pointer: NAME_POINTER })
    : placeInText(checked, NAME_POINTER);
}
