// A live object does not show which of its values Flux took from a Secret. Its definition shows whether any can have been.

import type { Json, JsonObject } from "../../../base/json";
import { isZero } from "../../../base/zero-values";
import { ClusterError } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { labelOf } from "../../../fields/identity";
import type { MergeType } from "../../../fields/merge-type";
import { isItemKey, type Path } from "../../../fields/path";
import { isSecretKind } from "../../../fields/secret";
import { leavesIn, type Leaf } from "../../../fields/typed-value";
import { readLive, typeIn } from "../catalog";
import { keyOf } from "../definition";
import { HELM_GROUP, KUSTOMIZE_GROUP } from "./marks";
import { decodeHelmRelease, decodeKustomization } from "./specs";

const KINDS = [
  { group: KUSTOMIZE_GROUP, kind: "Kustomization" },
  { group: HELM_GROUP, kind: "HelmRelease" },
];
const MAX_DEPTH = 10;

/** The fields of a live object that may hold such a value: all its texts, if its definition takes any from a Secret. */
export async function liveSecretFields(reader: ClusterReader, live: JsonObject, type: MergeType): Promise<Path[]> {
  if (isSecretKind(live) || !(await mayHoldSecrets(reader, live, 0))) return [];
  const isBookkeeping = ({ pointer: [first, section, key] }: Leaf): boolean =>
    first === "metadata"
      ? !["labels", "annotations"].includes(String(section)) || String(key).includes(".toolkit.fluxcd.io/")
      : first === "apiVersion" || first === "kind";
  // Another manager may have kept or copied the value, so it does not matter who owns it now.
  return leavesIn(live, type)
    .filter((leaf) => !isBookkeeping(leaf) && !isItemKey(leaf.path) && holdsText(leaf.value))
    .map(({ path }) => path);
}

function holdsText(value: Json): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).some(holdsText) : typeof value === "string";
}

/** A definition that cannot be read may take anything. */
async function mayHoldSecrets(reader: ClusterReader, object: JsonObject, depth: number): Promise<boolean> {
  const answers = KINDS.map(async ({ group, kind }) => {
    const [name, namespace = ""] = ["name", "namespace"].map((key) => labelOf(object, `${group}/${key}`));
    if (name === undefined) return false;
    const definition = await readLive(reader, { type: typeIn(group, kind), namespace, name });
    if (!definition || definition instanceof ClusterError || depth > MAX_DEPTH) return true;
    const { postBuild, decryption, patches } = decodeKustomization(definition).spec;
    const references = [...postBuild.substituteFrom, ...decodeHelmRelease(definition).spec.valuesFrom];
    if (decryption !== undefined || references.some((reference) => reference.kind === "Secret")) return true;
    // What the definition passes on may have been filled in by the one that deploys it.
    const passesOn = kind === "HelmRelease" || patches.length > 0 || !isZero(postBuild.substitute);
    return passesOn && keyOf(definition) !== keyOf(object) && mayHoldSecrets(reader, definition, depth + 1);
  });
  return (await Promise.all(answers)).includes(true);
}
