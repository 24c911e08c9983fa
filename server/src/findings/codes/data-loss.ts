import { arrayAt, dig, type JsonObject } from "../../base/json";
import { count, quoted } from "../../base/wording";
import { groupKindOf, type Identity } from "../../fields/identity";
import { fieldPath } from "../../fields/path";
import { findingAt, type ApplyContext } from "../apply-context";
import { finding, NAME_POINTER, type Finding } from "../finding";
import { acceptedMerge, isRecreatedAfter, type FindingRule } from "../rule";

export const DATA_LOSS: FindingRule = {
  severity: "error",
  meaning: "The deploy deletes or replaces something that holds data",
  verdict: undefined,
  standsOn: "field",
  countedAs: "data loss",
  predict(apply, prediction): Finding[] {
    if (prediction.kind === "merged" && prediction.recreatedFor) return lostByRecreation(apply);
    const stored = acceptedMerge(apply, prediction)?.stored;
    return stored ? lostByScaling(apply, stored) : [];
  },
  afterDryRun({ length }, { apply, answer, merged }): Finding[] {
    if (isRecreatedAfter(apply, answer)) return lostByRecreation(apply);
    return answer.result || length > 0 ? lostByScaling(apply, merged) : [];
  },
  remedies: () => [],
  reasonsToAsk: (found, { subject }) => found.map(() => `Deletes volume claims of ${subject}, with their data.`),
};

const policyOf = (set: JsonObject | undefined, when: "whenDeleted" | "whenScaled"): unknown =>
  arrayAt(set, "spec", "volumeClaimTemplates").length > 0 &&
  dig(set, "spec", "persistentVolumeClaimRetentionPolicy", when);

/** What is lost with an object of each kind. `members` counts the objects that go with it, where that is known. */
const LOSSES: Readonly<Partial<Record<string, (live: JsonObject | undefined, members?: number) => string | false>>> = {
  "/PersistentVolumeClaim": () => "The data on its volume is lost, unless the volume's reclaim policy is Retain.",
  "/PersistentVolume": () => "The data on it is lost, unless its reclaim policy is Retain.",
  "/Namespace": () => "Everything in it is lost, including its Secrets and the data of its claims.",
  "apiextensions.k8s.io/CustomResourceDefinition": (_live, members) =>
    members !== 0 &&
    (members === undefined
      ? "Any object of its kind is lost."
      : `The cluster loses ${count(members, "object")} of its kind.`),
  "apps/StatefulSet": (live) =>
    policyOf(live, "whenDeleted") === "Delete" &&
    "Its claims and their data are lost, because it has whenDeleted: Delete.",
};

/** `fate` is a sentence that says what happens to the object. */
export function dataLossFindings(
  identity: Identity,
  live: JsonObject | undefined,
  fate: string,
  members?: number,
): Finding[] {
  const loss = LOSSES[groupKindOf(identity)]?.(live, members);
  return loss ? [finding("data-loss", "", NAME_POINTER, `${fate} ${loss} ${howToAccept(identity)}`)] : [];
}

function howToAccept({ kind, namespace, name }: Identity): string {
  const where = namespace === undefined ? "" : `namespace: ${quoted(namespace)}, `;
  return `If that is intended, add under "accept" in .fieldwise.yaml: - { code: data-loss, kind: ${kind}, ${where}name: ${quoted(name)}, reason: WHY }`;
}

function lostByRecreation({ identity, target }: ApplyContext): Finding[] {
  return dataLossFindings(identity, target.live, `The deploy deletes this ${identity.kind} to create it again.`);
}

function lostByScaling(apply: ApplyContext, after: JsonObject): Finding[] {
  const { identity, target } = apply;
  if (identity.kind !== "StatefulSet" || !target.live || policyOf(after, "whenScaled") !== "Delete") return [];
  const fewer = Number(dig(target.live, "spec", "replicas")) - Number(dig(after, "spec", "replicas"));
  const message = `The deploy takes away ${count(fewer, "replica")}, whose claims and data are lost because of whenScaled: Delete. To keep them, set that to Retain. ${howToAccept(identity)}`;
  return fewer > 0 ? [findingAt(apply, "data-loss", fieldPath("spec", "replicas"), message)] : [];
}
