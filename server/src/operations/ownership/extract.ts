import { objectAt, type Json, type JsonObject } from "../../base/json";
import type { ClusterReader } from "../../cluster/reader";
import { childOf, isEmpty, unionOf, type FieldSet } from "../../fields/field-set";
import { describeIdentity, identityOfRef, type Identity, type KindName } from "../../fields/identity";
import { isApplierEntry, managersOf, recordedOwners } from "../../fields/managed-fields";
import type { MergeType } from "../../fields/merge-type";
import { hiddenParts, isSecretKind } from "../../fields/secret";
import { isGranular, partsOf, withItemKeys } from "../../fields/typed-value";
import { secretPointersIn } from "../../findings/apply-context";
import type { Hint } from "../../managers/hint";
import { blockYaml } from "../../manifest/write-value";
import { addressedTo } from "../bound-write";
import { UsageError } from "../errors";
import { noSuchManager, readLive, type LiveObject } from "../named-object";

function refuseSecret(kind: KindName): void {
  const why = "Fieldwise never shows the values of a Secret, so it does not extract one.";
  if (isSecretKind(kind)) throw new UsageError(why, ["To see who owns its keys, ", { action: "show-owners" }, "."]);
}

/** What the manager owns, as a manifest. Applying it under that name changes no value. */
export async function extract(reader: ClusterReader, identity: Identity, manager: string): Promise<string> {
  refuseSecret(identity);
  const object = await readLive(reader, identity, manager);
  const { ref, target } = object;
  if (!target.owners.some((owner) => owner.manager === manager)) throw noSuchManager(object, target.owners, manager);
  const owned = ownedBy(object, manager);
  const why = "These fields contain a Secret, whose values Fieldwise never shows.";
  const hint: Hint = ["To see who owns them, ", { action: "show-owners" }, "."];
  if (hiddenParts(owned).length > 0) throw new UsageError(why, hint);
  if (secretPointersIn(object, owned).length > 0)
    throw new UsageError("Flux may have filled these fields from a Secret, whose values Fieldwise never shows.", hint);
  return blockYaml(addressedTo(ref, owned));
}

/** The managers whose fields can be extracted. Throws the reason if there is none. */
export function extractableManagers(object: LiveObject): string[] {
  refuseSecret(object.ref.resource);
  const names = managersOf(recordedOwners(object.live)).filter(
    (name) => [...hiddenParts(ownedBy(object, name)), ...secretPointersIn(object, ownedBy(object, name))].length === 0,
  );
  if (names.length > 0) return names;
  throw new UsageError(`${describeIdentity(identityOfRef(object.ref))} has no manager whose fields can be shown.`);
}

function ownedBy({ live, target }: LiveObject, manager: string): JsonObject {
  const named = target.owners.filter((owner) => owner.manager === manager);
  // Applying the result renews only the Apply entry, so the name's other entries are used only if it has none.
  const applied = named.filter((owner) => isApplierEntry(owner, manager));
  const fields = unionOf((applied.length > 0 ? applied : named).map((owner) => owner.fields));
  return { metadata: {}, ...objectAt(ownedValues(live, target.schema.type, fields)) };
}

/** The part of a value that these fields cover. */
export function ownedValues(value: Json, type: MergeType, fields: FieldSet): Json | undefined {
  if (!isGranular(value, type)) return value;
  const kept = Array.from(partsOf(value, type)).flatMap(([id, part]) => {
    const inner = childOf(fields, id);
    const content = isEmpty(inner) ? undefined : ownedValues(part.value, part.type, inner);
    return content === undefined ? [] : [[part.at, withItemKeys(part, content)] as const];
  });
  if (kept.length === 0 && !fields.member) return undefined;
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}
