import { dig } from "../../base/json";
import { quoted } from "../../base/wording";
import { isUnaddressable, type Identity } from "../../fields/identity";
import { fieldPath, overlap, spell, type Path } from "../../fields/path";
import type { ApplyOptions } from "../../managers/applier";
import type { ManifestObject, Unreadable } from "../../manifest/document";
import type { Prediction } from "../../predict/prediction";
import type { Problem } from "../../predict/validate";
import type { ApplyContext } from "../apply-context";
import { finding, NAME_POINTER, type Finding } from "../finding";
import { describeProblem } from "../problem-text";
import { refusalFindings } from "../refusal";
import { isRecreatedAfter, stopsAtConflicts, type FindingRule } from "../rule";
import { entryBehind, moveAdvice, stuckEntryFinding } from "../stuck-entries";
import { violationFinding } from "../violation-text";

export const INVALID: FindingRule = {
  severity: "error",
  meaning: "The file cannot be read, or the server or the deployer will refuse the object for another reason",
  verdict: "invalid",
  standsOn: "field",
  countedAs: "error",
  predict: (apply, prediction) => [
    ...deployerRefusals(apply.refusals),
    ...namespaceFindings(apply),
    ...problemsOf(apply, prediction).map((problem) => problemFinding(apply, problem)),
  ],
  afterDryRun(predicted, { apply, answer, merged }): readonly Finding[] {
    // No dry run can create an object that still exists, so the prediction for the new one stands.
    if (isRecreatedAfter(apply, answer)) return predicted;
    const isStoppedEarlier = apply.applier.mode === "server-side" && answer.conflicts.length > 0;
    if (!answer.refusal || isStoppedEarlier) return deployerRefusals(apply.refusals);
    // The local findings say the same in better words, and on the exact line.
    if (predicted.some(({ rule }) => !rule || rule.isUnreadable)) return predicted;
    const stuck = entryBehind(apply, answer.refusal);
    return stuck
      ? [stuckEntryFinding(apply, stuck)]
      : inLocalWords(refusalFindings(apply, merged, answer.refusal), predicted);
  },
  remedies: ({ advice, rule }) => [
    ...(rule?.restore ? [rule.restore] : []),
    ...(advice?.remedy.verb === "retire" ? [advice.remedy] : []),
  ],
  // An invalid object is never written.
  reasonsToAsk: () => [],
};

/** The server's reasons decide. Where a predicted one is about the same field, it stands in for the server's. */
function inLocalWords(answered: readonly Finding[], predicted: readonly Finding[]): Finding[] {
  return answered.flatMap((reason) => {
    const named = reason.steps ?? (reason.path === "" ? undefined : reason.path);
    const isSame = (path: Path): boolean =>
      typeof named === "string" ? spell(path).startsWith(named) : named !== undefined && overlap(path, named);
    const same = predicted.filter(({ rule }) => rule?.paths.some(isSame));
    return same.length > 0 ? same : reason;
  });
}

export function unreadableFinding({ message }: Unreadable): Finding {
  return finding("invalid", "", [], message);
}

/** What is wrong with the name, before any lookup. */
export function namingFinding(object: ManifestObject, identity: Identity): Finding | undefined {
  for (const name of ["name", "namespace"] as const) {
    const written = dig(object.value, "metadata", name) ?? "";
    if (typeof written !== "string") return metadataFinding(name, `The ${name} must be a string. Put it in quotes.`);
    if (isUnaddressable(identity[name] ?? ""))
      return metadataFinding(name, `A ${name} cannot be "." or "..", or contain "/" or "%". Choose another.`);
  }
  if (identity.name !== "") return undefined;
  const generated = dig(object.value, "metadata", "generateName") !== undefined;
  return metadataFinding(
    "name",
    generated
      ? "An apply needs a fixed name, not generateName. Set metadata.name, or use kubectl create."
      : "The object has no name. Set metadata.name.",
  );
}

export function namespaceMismatch(
  object: ManifestObject,
  { namespace }: Identity,
  options: ApplyOptions,
): Finding | undefined {
  const asked = options.flags.namespace ?? object.directives.namespace;
  if (namespace === undefined || asked === undefined || asked === namespace) return undefined;
  const by = options.flags.namespace === undefined ? "the fieldwise comment" : "--namespace";
  return metadataFinding(
    "namespace",
    `The object is in namespace ${quoted(namespace)}, but ${by} says ${quoted(asked)}. Use the same namespace in both.`,
  );
}

export function problemFinding(apply: ApplyContext, { fault, path, pointer }: Problem): Finding {
  if (fault.kind === "violation") return violationFinding(apply, fault.stored, fault.violation);
  const message = describeProblem(apply, path, fault);
  if (fault.kind !== "undeclared-in-version") return finding("invalid", path, pointer, message);
  return finding("invalid", path, pointer, { message, advice: moveAdvice(apply, fault.manager) }, [fault.manager]);
}

function problemsOf(apply: ApplyContext, prediction: Prediction): readonly Problem[] {
  if (prediction.kind === "invalid") return prediction.problems;
  return prediction.kind === "merged" && !stopsAtConflicts(apply, prediction) ? prediction.lateProblems : [];
}

export function deployerRefusals(refusals: readonly string[]): Finding[] {
  return refusals.map((message) => finding("invalid", "", NAME_POINTER, message));
}

function namespaceFindings({ surroundings: { namespaceState }, ref }: ApplyContext): Finding[] {
  if (namespaceState === undefined) return [];
  const state =
    namespaceState === "missing"
      ? "does not exist. Create it, put its Namespace earlier in the input, or choose another."
      : "is being deleted, so nothing can be created in it. Wait until it is gone, or choose another.";
  return [metadataFinding("namespace", `The namespace ${quoted(ref.namespace ?? "")} ${state}`)];
}

function metadataFinding(name: "name" | "namespace", message: string): Finding {
  return finding("invalid", fieldPath("metadata", name), ["metadata", name], message);
}
