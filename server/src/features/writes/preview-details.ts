// The lines of the question before a write.
import { count, plainText, quoted, shortListOf, showChange } from "../../base/wording";
import { applyOf } from "../../check/analysis";
import { describeUnchecked, uncheckedIn } from "../../check/report/unchecked";
import { changesBetween } from "../../fields/changes";
import { fieldPath, overlap, shortName } from "../../fields/path";
import { isHidden, safePath } from "../../findings/apply-context";
import { isClash } from "../../findings/finding";
import { reasonsToAskAbout } from "../../findings/registry";
import { subjectOf, type Plan } from "../../operations/plan";

export interface PreviewDetails {
  /** What is lost comes first, and no other kind of line can push it out. */
  readonly lines: readonly string[];
  /** Whether any of them needs consent. A plain change of a value does not. */
  readonly mustAsk: boolean;
}

const MAX_LOSSES = 10;
const MAX_OF_A_KIND = 4;

/** `plans` are those that change something. `reasons` are further ones to ask, which do not come from the plans. */
export function detailsOf(plans: readonly Plan[], reasons: readonly string[]): PreviewDetails {
  const isInOneNamespace = new Set(plans.flatMap(({ ref }) => ref.namespace ?? [])).size <= 1;
  const linesOf = (describe: (plan: Plan, subject: string) => readonly string[]): string[] => [
    ...new Set(plans.flatMap((plan) => describe(plan, isInOneNamespace ? nameOf(plan) : subjectOf(plan)))),
  ];
  const [losses, cautions, creations] = [linesOf(lossesOf), linesOf(cautionsOf), creationsOf(plans)];
  const lines = [
    ...atMost(
      MAX_LOSSES,
      losses,
      (left) => `Deletes or replaces ${count(left, "more value")}. The diff shows them first.`,
    ),
    ...atMost(MAX_OF_A_KIND, cautions, (left) => `There are ${left} more notes like these.`),
    ...atMost(MAX_OF_A_KIND, linesOf(plainChangesOf), (left) => `Changes ${count(left, "more value")}; see the diff.`),
    ...atMost(MAX_OF_A_KIND, creations, (left) => `Creates objects in ${count(left, "more namespace")}; see the diff.`),
    ...reasons,
  ];
  return {
    lines: lines.map(plainText),
    mustAsk: losses.length + cautions.length + creations.length + reasons.length > 0,
  };
}

/** The values that the write deletes, or takes from another manager. */
export function lossesOf({ checked, before, after }: Plan, subject: string): string[] {
  const apply = applyOf(checked?.analysis);
  return apply ? reasonsToAskAbout(checked?.analysis?.findings ?? [], { apply, subject, before, after }) : [];
}

export function nameOf({ ref }: Plan): string {
  return `${ref.resource.kind}/${ref.name}`;
}

function cautionsOf({ checked, notes, source, before }: Plan, subject: string): readonly string[] {
  if (!checked) return notes;
  const tool = checked.analysis?.applier.tool;
  return [
    ...(tool === undefined ? [] : [`${subject} is deployed by ${tool}, which may undo this or fail on it.`]),
    ...uncheckedIn([checked]).map(describeUnchecked),
    ...(source === "local"
      ? [
          `${before ? subject : "An object that needs a new one"} is dry-run only after the objects before it are written.`,
        ]
      : []),
  ];
}

function plainChangesOf({ checked, before, after }: Plan, subject: string): string[] {
  const apply = applyOf(checked?.analysis);
  if (!apply || !before) return [];
  const findings = checked?.analysis?.findings ?? [];
  const told = findings
    .filter((found) => isClash(found) || found.code === "removal" || found.code === "autoscaled")
    .flatMap(({ steps }) => (steps ? [steps] : []));
  // What is written under stringData changes under data.
  const replaced = findings.filter(({ code }) => code === "secret-overwrite");
  told.push(...replaced.map(({ steps = [] }) => [...fieldPath("data"), ...steps.slice(1)]));
  return changesBetween(before, after, apply.target.schema.type)
    .filter(({ path, changesValue }) => changesValue && !told.some((other) => overlap(other, path)))
    .map((change) => {
      const field = `${shortName(safePath(apply, change.path))} in ${subject}`;
      if (change.isHidden || isHidden(apply, change.path)) return `Changes the hidden value of ${field}.`;
      return `Changes ${field}: ${showChange(change.before.value, change.after.value)}.`;
    });
}

/** One line for each namespace. */
function creationsOf(plans: readonly Plan[]): string[] {
  const created = plans.filter(({ before }) => !before);
  return Array.from(new Set(created.map(({ ref }) => ref.namespace)), (namespace) => {
    const names = created.filter(({ ref }) => ref.namespace === namespace).map(nameOf);
    return `Creates ${shortListOf(names, 3)} ${namespace === undefined ? "cluster-wide" : `in namespace ${quoted(namespace)}`}.`;
  });
}

function atMost(most: number, lines: readonly string[], rest: (left: number) => string): readonly string[] {
  return lines.length > most + 1 ? [...lines.slice(0, most), rest(lines.length - most)] : lines;
}
