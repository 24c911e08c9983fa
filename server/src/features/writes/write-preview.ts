import { sortedBy } from "../../base/groups";
import { perObject } from "../../base/memo";
import { count, listOf, plainText, quoted } from "../../base/wording";
import { restarts } from "../../check/plan/restarts";
import { reportChange } from "../../check/report/report-change";
import { sourceLabelOf } from "../../check/report/result";
import { identityOfRef } from "../../fields/identity";
import { changeOf } from "../../operations/dry-run/diff";
import { actionOf, subjectOf, type WriteDraft } from "../../operations/write-draft";
import { isProtected } from "../../workspace/settings";
import type { Operation, PlanSummary, Preview } from "../answers";
import { summarizePlan, type PlanEntry } from "../plan/plan-summary";
import { summarizeContext } from "../status";
import { namerAmong } from "../summary";
import { detailsOf, lossesOf } from "./preview-details";
import { diffSides, type DiffSection } from "./preview-text";
import type { Selection } from "./selection";

export type WriteOperation = Exclude<Operation, { verb: "diff" | "remedy" }>;

const VERBS = {
  apply: { button: "Apply", noun: "apply" },
  migrate: { button: "Migrate", noun: "migration" },
  release: { button: "Release", noun: "release" },
  retire: { button: "Retire", noun: "retirement" },
  undo: { button: "Undo", noun: "undo" },
};

/** The question for a write, with its diff. `reasons` are those to ask that do not come from the drafts themselves. */
export function previewOf(
  selection: Selection,
  operation: WriteOperation,
  all: readonly WriteDraft[],
  reasons: readonly string[],
  now: number,
): Preview {
  const { state, connection, notes, result } = selection;
  const drafts = all.filter((draft) => actionOf(draft) !== "unchanged");
  const { context } = connection.reader.origin;
  const cautions = operation.verb === "undo" ? drafts.flatMap((draft) => draft.notes) : [];
  const { lines, mustAsk } = detailsOf(drafts, [...reasons, ...cautions, ...notes]);
  const mustType = isProtected(context, state.settings) ? context : undefined;
  const subject = subjectOfDrafts(drafts.length > 0 ? drafts : all);
  const { button, noun } = VERBS[operation.verb];
  const sections = gravestFirst(drafts).map((draft) => sectionOf(draft, operation));
  const nameOf = ({ ref }: WriteDraft): string => namerAmong(result?.checked ?? [])(identityOfRef(ref));
  const [only] = drafts.length === 1 ? drafts : [];
  // A narrow tab shows only the start of its title.
  const title = `${connection.shortName}: ${only ? nameOf(only) : count(drafts.length, "object")} ↔ after ${noun}`;
  return {
    kind: "preview",
    title: plainText(drafts.length === 0 ? `Nothing to write: ${subject} unchanged.` : title),
    contextId: summarizeContext(connection, state.settings).id,
    ...diffSides(sections, connection.shortName, now),
    question: plainText(`${button} ${objectOfVerb(operation, subject, drafts)} in context ${quoted(context)}?`),
    button,
    details: lines,
    mustAsk: mustAsk || mustType !== undefined || operation.verb !== "apply",
    mustType,
    plan: drafts.length > 1 ? planOfWrite(selection, operation, all, now) : undefined,
  };
}

function sectionOf(draft: WriteDraft, { verb }: WriteOperation): DiffSection {
  const outcome = `After the ${VERBS[verb].noun}${verb === "apply" ? ` as ${quoted(draft.manager)}` : ""}`;
  return { subject: subjectOf(draft), change: diffOf(draft), outcome, notes: draft.notes };
}

const diffOf = perObject(changeOf);

/** The drafts as the list that a plan shows. Each row opens its object's diff. */
export function planOfWrite(
  { state, connection }: Selection,
  operation: WriteOperation,
  drafts: readonly WriteDraft[],
  now: number,
): PlanSummary {
  const context = summarizeContext(connection, state.settings);
  const entries = drafts.map((draft): PlanEntry => {
    const { ref, manager, before, after, checked } = draft;
    const verdict = actionOf(draft);
    const diff = verdict === "unchanged" ? undefined : sectionOf(draft, operation);
    const located = diff?.change.changes ?? [];
    const source = checked ? sourceLabelOf({ checked, findings: [], ignored: [] }, state.root) : context.name;
    return {
      ...{ ...identityOfRef(ref), namespace: ref.namespace ?? null, context: context.name },
      ...{ source, manager, mode: null, verdict, findings: [], located, diff },
      changes: located.map((change) => reportChange(change, state.root)),
      ...(before && restarts(before, after, located, false) && { restarts: true }),
    };
  });
  return summarizePlan(entries, { context, now });
}

/** The diff opens at its top, so the objects that lose something stand there, and new ones at the end. */
function gravestFirst(drafts: readonly WriteDraft[]): WriteDraft[] {
  return sortedBy(drafts, (draft) => (lossesOf(draft, "").length > 0 ? 0 : draft.before ? 1 : 2));
}

function subjectOfDrafts(drafts: readonly WriteDraft[]): string {
  const [first] = drafts;
  if (first && drafts.length === 1) return subjectOf(first);
  const [namespace, ...others] = new Set(drafts.map(({ ref }) => ref.namespace));
  return count(drafts.length, "object") + (namespace === undefined || others.length > 0 ? "" : ` in ${namespace}`);
}

function objectOfVerb(operation: WriteOperation, subject: string, drafts: readonly WriteDraft[]): string {
  switch (operation.verb) {
    case "apply":
      return `${subject} as ${listOf([...new Set(drafts.map(({ manager }) => quoted(manager)))])}`;
    case "release":
      return `${operation.field} of ${subject}`;
    case "retire":
      return `${quoted(operation.manager)} from ${subject}`;
    case "undo":
      return `the apply of ${subject}`;
    case "migrate":
      return subject;
  }
}
