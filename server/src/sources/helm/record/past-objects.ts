import { stringAt, withValue, type JsonObject } from "../../../base/json";
import type { Resource } from "../../../cluster/reader";
import { nameOf } from "../../../cluster/reply-shapes";
import { groupKindOf } from "../../../fields/kind-schema";
import type { DroppedObject } from "../../source";
import { objectsOf } from "../../trace/prober";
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
      if (!this.byKey.has(keyOf(identity)))
        this.byKey.set(keyOf(identity), withValue(value, ["metadata", "namespace"], identity.namespace));
    }
  }

  /** The earlier form of an object. */
  find(object: JsonObject): JsonObject | undefined {
    return this.byKey.get(keyOf(this.identityOf(object)));
  }

  /** Those that are not among these objects. */
  droppedBy(objects: readonly JsonObject[]): DroppedObject[] {
    const kept = new Set(objects.map((object) => keyOf(this.identityOf(object))));
    return this.identities().filter((identity) => !kept.has(keyOf(identity)) && identity.name !== "");
  }

  /** Those whose kind or version the cluster no longer serves. */
  unserved(): DroppedObject[] {
    const served = new Set(this.resources.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`));
    return this.identities().filter(({ apiVersion, kind }) => !served.has(`${apiVersion} ${kind}`));
  }

  private identities(): DroppedObject[] {
    return Array.from(this.byKey.values(), (object) => this.identityOf(object));
  }

  private identityOf(object: JsonObject): DroppedObject {
    const type = { apiVersion: stringAt(object, "apiVersion") ?? "", kind: stringAt(object, "kind") ?? "" };
    const namespace = this.clusterScoped.has(groupKindOf(type)) ? undefined : stringAt(object, "metadata", "namespace");
    return { ...type, namespace, name: nameOf(object) };
  }
}

function keyOf(identity: DroppedObject): string {
  return JSON.stringify([groupKindOf(identity), identity.namespace, identity.name]);
}
