import { soleFailureOf } from "../check/analysis";
import { describeUnchecked, uncheckedIn } from "../check/unchecked";
import { count, listOf, plainText, quoted } from "../fields/wording";
import { commandLine, fullMessage } from "../findings/command-line";
import { isClash } from "../findings/finding";
import { reasonsToAskAbout } from "../findings/registry";
import type { Message } from "../findings/remedy";
import { changeOf } from "../operations/diff";
import { actionOf, subjectOf, type Plan, type Refusal } from "../operations/plan";
import type { CommandScope } from "../sources/source";
import type { Operation, Preview, Refused } from "./answers";
import { diffSides } from "./preview-text";
import type { Selection } from "./selection";
import { isProtected } from "./settings";

export type WriteOperation = Exclude<Operation, { verb: "diff" | "remedy" }>;

const BUTTONS = { apply: "Apply", migrate: "Migrate", release: "Release", retire: "Retire" };
const MAX_DETAILS = 12;

/** The question for a write, with its diff. `reasons` are those to ask that do not come from the plans themselves. */
export function previewOf(
  { state, connection, notes }: Selection,
  operation: WriteOperation,
  all: readonly Plan[],
  reasons: readonly string[],
): Preview {
  const plans = all.filter((plan) => actionOf(plan) !== "unchanged");
  const { context } = connection.reader.origin;
  const details = [...reasons, ...new Set(plans.flatMap(reasonsToAsk)), ...notes].map(plainText);
  const mustType = isProtected(context, state.settings) ? context : undefined;
  const subject = subjectOfPlans(plans.length > 0 ? plans : all);
  const button = BUTTONS[operation.verb];
  return {
    kind: "preview",
    title: plainText(
      plans.length === 0 ? `Nothing to write: ${subject} unchanged.` : `${subject}: live ↔ after ${operation.verb}`,
    ),
    ...diffSides(plans.map((plan) => ({ subject: subjectOf(plan), change: changeOf(plan), notes: plan.notes }))),
    question: plainText(`${button} ${objectOfVerb(operation, subject, plans)} in context ${quoted(context)}?`),
    button,
    details:
      details.length > MAX_DETAILS
        ? [...details.slice(0, MAX_DETAILS), `…and ${details.length - MAX_DETAILS} more; see the diff.`]
        : details,
    mustAsk: details.length > 0 || mustType !== undefined || operation.verb !== "apply",
    mustType,
  };
}

export function refusalOfPlans(refusals: readonly Refusal[], scope: CommandScope): Refused {
  const reasons = refusals.flatMap(({ subject, reasons: own, checked }) => {
    const prefix = soleFailureOf(checked?.analysis)?.affectsEverything ? "" : `${subject}: `;
    return own.map(({ message, advice }) => ({ message: prefix + message, advice }));
  });
  const conflicts = refusals.flatMap(({ subject, checked }) => {
    const { identity, findings = [] } = checked?.analysis ?? {};
    return findings.filter(isClash).map(({ path, managers }) => ({
      force: `${identity?.kind ?? ""}/${identity?.name ?? ""}:${path}`,
      path,
      description: plainText(`${subject}, owned by ${listOf(managers)}`),
    }));
  });
  const others = new Set(reasons.map(({ message }) => message)).size - 1;
  const first = refusedWith(reasons[0] ?? { message: "" }, scope);
  const more = others > 0 ? ` (And ${count(others, "more reason")}.)` : "";
  return { ...first, message: `Nothing was written. ${first.message}${more}`, conflicts };
}

export function refusedWith(reason: Message, scope: CommandScope): Refused {
  const message = plainText(fullMessage(reason, scope));
  return { kind: "refused", message, ...(reason.advice ? { command: commandLine(reason.advice.remedy, scope) } : {}) };
}

function subjectOfPlans(plans: readonly Plan[]): string {
  const [first] = plans;
  return first && plans.length === 1 ? subjectOf(first) : count(plans.length, "object");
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

/** Why an apply must be confirmed, even on a server that this window has already written to. */
function reasonsToAsk(plan: Plan): string[] {
  const { ref, before, after } = plan;
  const subject = subjectOf(plan);
  const { applier, findings = [] } = plan.checked?.analysis ?? {};
  const place = ref.namespace === undefined ? "cluster-wide" : `in namespace ${quoted(ref.namespace)}`;
  return [
    ...(actionOf(plan) === "create" ? [`Creates ${ref.resource.kind}/${ref.name} ${place}.`] : []),
    ...reasonsToAskAbout(findings, { subject, before, after }),
    ...(applier?.tool === undefined
      ? []
      : [`${subject} is deployed by ${applier.tool}, which may undo this or fail on it.`]),
    ...uncheckedIn(plan.checked ? [plan.checked] : []).map(describeUnchecked),
    ...plan.notes,
  ];
}
