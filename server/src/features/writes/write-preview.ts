import { sortedBy } from "../../base/groups";
import { count, listOf, plainText, quoted } from "../../base/wording";
import { changeOf } from "../../operations/dry-run/diff";
import { actionOf, subjectOf, type Plan } from "../../operations/plan";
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

/** The question for a write, with its diff. `reasons` are those to ask that do not come from the plans themselves. */
export function previewOf(
  { state, connection, notes }: Selection,
  operation: WriteOperation,
  all: readonly Plan[],
  reasons: readonly string[],
  now: number,
): Preview {
  const plans = all.filter((plan) => actionOf(plan) !== "unchanged");
  const { context } = connection.reader.origin;
  const { lines, mustAsk } = detailsOf(plans, [...reasons, ...notes]);
  const mustType = isProtected(context, state.settings) ? context : undefined;
  const subject = subjectOfPlans(plans.length > 0 ? plans : all);
  const { button, noun } = VERBS[operation.verb];
  const sections = gravestFirst(plans).map((plan) => ({
    subject: subjectOf(plan),
    change: changeOf(plan),
    outcome: `After the ${noun}${operation.verb === "apply" ? ` as ${quoted(plan.manager)}` : ""}`,
    notes: plan.notes,
  }));
  const [only] = plans.length === 1 ? plans : [];
  // A narrow tab shows only the start of its title.
  const title = `${connection.shortName}: ${only ? nameOf(only) : count(plans.length, "object")} ↔ after ${noun}`;
  return {
    kind: "preview",
    title: plainText(plans.length === 0 ? `Nothing to write: ${subject} unchanged.` : title),
    contextId: summarizeContext(connection, state.settings).id,
    ...diffSides(sections, connection.shortName, now),
    question: plainText(`${button} ${objectOfVerb(operation, subject, plans)} in context ${quoted(context)}?`),
    button,
    details: lines,
    mustAsk: mustAsk || mustType !== undefined || operation.verb !== "apply",
    mustType,
  };
}

/** The diff opens at its top, so the objects that lose something stand there, and new ones at the end. */
function gravestFirst(plans: readonly Plan[]): Plan[] {
  return sortedBy(plans, (plan) => (lossesOf(plan, "").length > 0 ? 0 : plan.before ? 1 : 2));
}

function subjectOfPlans(plans: readonly Plan[]): string {
  const [first] = plans;
  if (first && plans.length === 1) return subjectOf(first);
  const [namespace, ...others] = new Set(plans.map(({ ref }) => ref.namespace));
  return count(plans.length, "object") + (namespace === undefined || others.length > 0 ? "" : ` in ${namespace}`);
}

function objectOfVerb(operation: WriteOperation, subject: string, plans: readonly Plan[]): string {
  switch (operation.verb) {
    case "apply":
      return `${subject} as ${listOf([...new Set(plans.map(({ manager }) => quoted(manager)))])}`;
    case "release":
      return `${operation.field} of ${subject}`;
    case "retire":
      return `${quoted(operation.manager)} from ${subject}`;
    case "migrate":
      return subject;
  }
}
