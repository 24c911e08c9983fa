import type { JsonObject } from "../../../base/json";
import { withValue } from "../../../base/json-edits";
import type { Resource } from "../../../cluster/reader";
import { findKind, groupKindOf, identityOfObject, objectKey, type Identity } from "../../../fields/identity";
import { objectsOf } from "../../../manifest/manifest-file";
import { inNamespace } from "../render/dry-run";

/** The objects that one revision sent. Helm knows an object by its group, kind, namespace and name. */
export class PastObjects {
  private readonly byKey = new Map<string, JsonObject>();
  private readonly clusterScoped: ReadonlySet<string>;

  constructor(
    manifest: string,
    namespace: string,
    private readonly resources: readonly Resource[],
  ) {
    this.clusterScoped = new Set(resources.filter(({ namespaced }) => !namespaced).map(groupKindOf));
    for (const { value } of objectsOf(inNamespace(manifest, namespace))) {
      const identity = this.identityOf(value);
      if (!this.byKey.has(objectKey(identity)))
        this.byKey.set(objectKey(identity), withValue(value, ["metadata", "namespace"], identity.namespace));
    }
  }

  /** The earlier form of an object. */
  find(object: JsonObject): JsonObject | undefined {
    return this.byKey.get(objectKey(this.identityOf(object)));
  }

  /** Those that are not among these objects. */
  droppedBy(objects: readonly JsonObject[]): Identity[] {
    const kept = new Set(objects.map((object) => objectKey(this.identityOf(object))));
    return this.identities().filter((identity) => !kept.has(objectKey(identity)) && identity.name !== "");
  }

  /** Those whose kind or version the cluster no longer serves. */
  unserved(): Identity[] {
    return this.identities().filter((identity) => !findKind(this.resources, identity));
  }

  private identities(): Identity[] {
    return Array.from(this.byKey.values(), (object) => this.identityOf(object));
  }

  private identityOf(object: JsonObject): Identity {
    const identity = identityOfObject(object);
    return this.clusterScoped.has(groupKindOf(identity)) ? { ...identity, namespace: undefined } : identity;
  }
}
