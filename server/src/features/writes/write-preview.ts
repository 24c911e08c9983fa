import { sortedBy } from "../../base/groups";
import { count, listOf, plainText, quoted } from "../../base/wording";
import { changeOf } from "../../operations/dry-run/diff";
import { actionOf, subjectOf, type WriteDraft } from "../../operations/write-draft";
import { isProtected } from "../../workspace/settings";
import type { Operation, Preview } from "../answers";
import { summarizeContext } from "../status";
import { detailsOf, lossesOf, nameOf } from "./preview-details";
import { diffSides } from "./preview-text";
import type { Selection } from "./selection";

export type WriteOperation = Exclude<Operation, { verb: "diff" | "remedy" }>;

const VERBS = {
  apply: { button: "Apply", noun: "apply" },
  migrate: { button: "Migrate", noun: "migration" },
  release: { button: "Release", noun: "release" },
  retire: { button: "Retire", noun: "retirement" },
};

/** The question for a write, with its diff. `reasons` are those to ask that do not come from the drafts themselves. */
export function previewOf(
  { state, connection, notes }: Selection,
  operation: WriteOperation,
  all: readonly WriteDraft[],
  reasons: readonly string[],
  now: number,
): Preview {
  const drafts = all.filter((draft) => actionOf(draft) !== "unchanged");
  const { context } = connection.reader.origin;
  const { lines, mustAsk } = detailsOf(drafts, [...reasons, ...notes]);
  const mustType = isProtected(context, state.settings) ? context : undefined;
  const subject = subjectOfDrafts(drafts.length > 0 ? drafts : all);
  const { button, noun } = VERBS[operation.verb];
  const sections = gravestFirst(drafts).map((draft) => ({
    subject: subjectOf(draft),
    change: changeOf(draft),
    outcome: `After the ${noun}${operation.verb === "apply" ? ` as ${quoted(draft.manager)}` : ""}`,
    notes: draft.notes,
  }));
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
  };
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
    case "migrate":
      return subject;
  }
}
