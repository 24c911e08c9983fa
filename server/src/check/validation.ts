// Sorts the rules that an object breaks into certain refusals, possible ones, and those that say nothing.
import { dig } from "../base/json";
import { overlap, type Path } from "../fields/path";
import { pathAlong, reach } from "../fields/typed-value";
import type { ApplyContext } from "../findings/apply-context";
import { stopsAtConflicts } from "../findings/rule";
import { isMasked } from "../findings/uncertainties";
import { pathInFile } from "../findings/violation-text";
import type { Prediction } from "../predict/prediction";
import type { Problem } from "../predict/validate";
import { violationsOf } from "../predict/validation/violations";
import { mutatorFor, type Admission } from "./admission";
import { outcomeOf, type Analysis } from "./analysis";
import { holdsVariable } from "./placeholders";

/** The prediction with what the server's validation makes of its result. Without `admission`, each rule is taken to hold. */
export function withValidation(
  apply: ApplyContext,
  prediction: Prediction,
  admission: Admission | undefined,
): Prediction {
  if (prediction.kind !== "merged" || prediction.lateProblems.length > 0) return prediction;
  if (stopsAtConflicts(apply, prediction)) return prediction;
  const { stored } = prediction;
  const { live, schema, isLeftAlone } = apply.target;
  const found = isLeftAlone ? [] : violationsOf(stored, live, schema);
  if (found.length === 0) return prediction;

  const minor = admission?.minor;
  const mutator = admission && mutatorFor(admission, stored, live);
  const unsure = apply.uncertainties.map((one) => ({
    ...one,
    path: pathAlong(apply.manifest, schema.type, one.pointer),
  }));
  const problems = found.flatMap((violation): Problem[] => {
    const { pointer, related, change, minors } = violation;
    if (minors && minor !== undefined && (minor < minors.first || minor > minors.last)) return [];
    const path = pathInFile(apply, stored, pointer);
    const read: Path[] = unsure.length > 0 ? [path, ...related.map((other) => pathInFile(apply, stored, other))] : [];
    const opaque = unsure.filter((one) => read.some((other) => overlap(one.path, other)) && !(one.isFresh && change));
    // Only a stand-in breaks the rule. Where the real value is in doubt, another finding says so.
    if (opaque.some(({ isSecret, isUnfilled }) => isSecret ?? isUnfilled ?? !change)) return [];

    const texts = [pointer, ...related].flatMap((one) => [one.at(-1), dig(stored, ...one)]);
    const mayBeMended = !violation.isUnreadable && pointer.join(".") !== "metadata.name";
    const doubts: readonly [boolean, string][] = [
      [opaque.length > 0, "the value that will be deployed is not known"],
      [texts.some(holdsVariable) && !holdsVariable(change?.live), "a pipeline may fill in the variable in it"],
      [apply.origin.recordedAt !== undefined && isMasked(change?.live), "a snapshot does not contain the live value"],
      [
        minors !== undefined && admission !== undefined && minor === undefined,
        "that depends on the release of Kubernetes, which could not be read",
      ],
      [minor === 36 && dig(stored, ...pointer) === null, "Kubernetes 1.36.0 to 1.36.2 leave an empty value instead"],
      [mayBeMended && mutator !== undefined, `${mutator?.name ?? ""} may change the object first`],
      [
        mayBeMended && admission?.failure !== undefined,
        `a mutating webhook may change the object first, and those could not be listed (${admission?.failure?.replace(/\.$/, "") ?? ""})`,
      ],
    ];
    const doubt = violation.doubt ?? doubts.find(([applies]) => applies)?.[1];
    const fault = { kind: "violation", violation: { ...violation, doubt }, stored } as const;
    return [{ fault, path, pointer: reach(apply.manifest, schema.type, path).pointer }];
  });
  const isCertain = ({ fault }: Problem): boolean => fault.kind === "violation" && fault.violation.doubt === undefined;
  return {
    ...prediction,
    lateProblems: problems.filter(isCertain),
    possibleProblems: problems.filter((one) => !isCertain(one)),
  };
}

/** Whether the analysis found something that may not hold on this cluster, and has not been told about the cluster. */
export function awaitsAdmission(analysis: Analysis): boolean {
  return outcomeOf(analysis)?.possibleProblems !== undefined && analysis.request.facts?.admission === undefined;
}
