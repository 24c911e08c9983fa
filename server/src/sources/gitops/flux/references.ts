// The ConfigMaps and Secrets that a Kustomization takes variables from, or a HelmRelease values.
import { objectAt, type JsonObject } from "../../../base/json";
import { quoted } from "../../../base/wording";
import { ClusterError } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { namespaceOf } from "../../../fields/identity";
import { mapTexts, OPAQUE } from "../../../fields/opaque";
import { SourceError } from "../../program";
import type { Definition } from "../../source";
import type { Changes } from "../../source-file";
import { uncheckedFrom, type Unchecked } from "../../unchecked";
import { typeIn, type Catalog } from "../catalog";
import type { Reference } from "../definition";
import type { NamedKind } from "../outline";
import { decodeHelmRelease, decodeKustomization, type ObjectRef } from "./specs";

export interface Referenced {
  /** The item of `substituteFrom` or `valuesFrom`. */
  readonly entry: ObjectRef;
  readonly isSecret: boolean;
  /** Undefined where not even its keys are known. */
  readonly definition: Definition | undefined;
  readonly unchecked?: Unchecked;
}

/** A Secret is never requested. If the repository holds it, that tells its keys. An optional one that is absent is left out. */
export async function readReferenced(
  owner: JsonObject,
  entries: readonly ObjectRef[],
  catalog: Catalog,
  reader: ClusterReader,
): Promise<Referenced[]> {
  const read = async (entry: ObjectRef): Promise<Referenced[]> => {
    const { kind, name } = entry;
    const reference = referenceFrom(owner, entry);
    if (kind !== "ConfigMap") return [{ entry, isSecret: true, definition: catalog.inRepository(reference) }];
    const found = await catalog.find(reader, reference);
    const described = `the ConfigMap ${quoted(`${reference.namespace}/${name}`)}`;
    if (found instanceof ClusterError) {
      const unchecked = uncheckedFrom(found, `the values that come from ${described}`);
      return [{ entry, isSecret: false, definition: undefined, unchecked }];
    }
    if (found) return [{ entry, isSecret: false, definition: found }];
    if (entry.optional) return [];
    throw new SourceError(
      `It needs ${described}, which is neither in the repository nor on the cluster. Add that, or mark it as optional.`,
    );
  };
  return (await Promise.all(entries.map(read))).flat();
}

/** Undefined where not even the keys are known. */
export async function dataOf({ definition, isSecret }: Referenced, changed: Changes): Promise<JsonObject | undefined> {
  if (!definition) return undefined;
  if (!isSecret) return objectAt(await definition.again(changed), "data");
  const { value } = definition;
  return objectAt(mapTexts({ ...objectAt(value, "data"), ...objectAt(value, "stringData") }, () => OPAQUE));
}

/** Those of the objects that the repository holds. */
export function referencedInRepository(
  owner: JsonObject,
  entries: readonly ObjectRef[],
  catalog: Catalog,
): Definition[] {
  return entries.flatMap((entry) => catalog.inRepository(referenceFrom(owner, entry)) ?? []);
}

function referenceFrom(owner: JsonObject, { kind, name }: ObjectRef): Reference {
  return { type: typeIn("", kind), namespace: namespaceOf(owner), name };
}

/** What a Kustomization or HelmRelease takes values or its chart from. A definition of the other kind has none of these keys. */
export function referencesOf(definition: JsonObject): NamedKind[] {
  const { valuesFrom, chartRef, chart } = decodeHelmRelease(definition).spec;
  const { substituteFrom } = decodeKustomization(definition).spec.postBuild;
  const all = [...substituteFrom, ...valuesFrom, chartRef, chart.spec.sourceRef];
  return all.flatMap((reference) => (reference?.name ? reference : []));
}
