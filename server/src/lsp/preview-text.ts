import { dig, equal } from "../fields/json";
import { listOf, plainText, quoted } from "../fields/wording";
import type { Finding } from "../findings/finding";
import type { ObjectDiff } from "../operations/diff";
import { describeOwnershipChange } from "../operations/effects";
import { actionOf, subjectOf, type Plan } from "../operations/plan";

export interface DiffSection {
  readonly subject: string;
  readonly change: ObjectDiff;
  readonly notes: readonly string[];
}

/** Both sides of the editor's diff. Notes and changes of ownership stand above each object, as comments on the right. */
export function diffSides(sections: readonly DiffSection[]): { before: string; after: string } {
  const comment = (text: string): string => `# ${plainText(text)}\n`;
  const wrapped = (note: string): string[] => note.match(/\S.{0,70}(?=\s|$)|\S+/g) ?? [];
  const remarks = ({ notes, change }: DiffSection): string[] => [
    ...notes.flatMap(wrapped),
    ...change.ownership.flatMap((owners) => [
      `Ownership: ${describeOwnershipChange(owners)}`,
      ...owners.paths.map((path) => `  ${path}`),
    ]),
  ];
  return {
    before: sections.map(({ subject, change }) => comment(subject) + change.before).join("---\n"),
    after: sections
      .map((section) => [section.subject, ...remarks(section)].map(comment).join("") + section.change.after)
      .join("---\n"),
  };
}

/** Why an apply must be confirmed, even on a server that this window has already written to. */
export function reasonsToAsk(plan: Plan): string[] {
  const subject = subjectOf(plan);
  const { applier, findings = [] } = plan.checked?.analysis ?? {};
  const removals = findings.filter(({ code }) => code === "removal").map(({ path }) => path);
  const rescales = ({ code, pointer }: Finding): boolean =>
    code === "autoscaled" && !equal(dig(plan.before, ...pointer), dig(plan.after, ...pointer));
  const place = plan.ref.namespace === undefined ? "cluster-wide" : `in namespace ${quoted(plan.ref.namespace)}`;
  return [
    ...(actionOf(plan) === "create" ? [`Creates ${plan.ref.resource.kind}/${plan.ref.name} ${place}.`] : []),
    ...(removals.length > 0 ? [`Deletes or resets ${listOf(removals)} in ${subject}.`] : []),
    ...(applier?.tool === undefined
      ? []
      : [`${subject} is deployed by ${applier.tool}, which may undo this or fail on it.`]),
    ...findings.filter(rescales).map(({ message }) => message),
    ...plan.notes,
  ];
}
