import { readFileSync } from "node:fs";
import { equal } from "../../server/src/base/json";
import { collectionPath } from "../../server/src/cluster/api-paths";
import type { Collection, ObjectRef, Resource } from "../../server/src/cluster/reader";
import { kindSchemaOf } from "../../server/src/fields/kind-schema";
import type { Clock } from "../../server/src/system/clock";
import { resultOf, StatusError, type Write } from "./memory-writes";

/** As a real server published them. scripts/record-kinds.ts records the file. */
export const BUILT_IN: { kubernetes: string; resources: Resource[]; schemas: Record<string, any> } = JSON.parse(
  readFileSync("test/fixtures/built-in-kinds.json", "utf8"),
);

export interface StoreEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED";
  readonly ref: ObjectRef;
  readonly object: any;
}

/** A collection with no namespace spans all namespaces. */
export function holds({ resource, namespace }: Collection, ref: ObjectRef): boolean {
  return collectionPath({ resource, namespace: namespace ?? ref.namespace }) === collectionPath(ref);
}

/**
 * The objects of an in-memory cluster. A test uses it to play the other writers: its methods take effect at once, and
 * are neither logged nor intercepted. An object that names no namespace is in the default one.
 */
export class MemoryStore {
  /** Every change so far. The one at index n has the resourceVersion n + 1. */
  readonly events: StoreEvent[] = [];
  readonly listeners = new Set<(event: StoreEvent) => void>();
  private readonly objects = new Map<string, { ref: ObjectRef; object: any }>();

  constructor(
    private readonly clock: Clock,
    private readonly defaultNamespace: string,
  ) {
    this.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: defaultNamespace } }, "tests");
  }

  refOf({ apiVersion, kind, metadata }: any): ObjectRef {
    const resource = BUILT_IN.resources.find((served) => served.apiVersion === apiVersion && served.kind === kind);
    if (!resource) throw new Error(`The in-memory cluster has no ${kind}. Add it in scripts/record-kinds.ts.`);
    const namespace = resource.namespaced ? (metadata.namespace ?? this.defaultNamespace) : undefined;
    return { resource, namespace, name: metadata.name };
  }

  /** The stored object with this one's kind and name, or undefined. */
  live(object: object): any {
    return this.read(this.refOf(object));
  }

  apply(object: object, manager: string, { force = false } = {}): any {
    return this.write(this.refOf(object), { type: "apply", body: object, manager, force, dryRun: false });
  }

  create(object: object, manager: string): any {
    return this.write(this.refOf(object), { type: "create", body: object, manager, dryRun: false });
  }

  /** A JSON merge patch. With a subresource, the patch still has the shape of the whole object. */
  patch(object: object, manager: string, patch: object, subresource = ""): any {
    return this.write(this.refOf(object), { type: "merge", body: patch, manager, subresource, dryRun: false });
  }

  /** What a HorizontalPodAutoscaler does. */
  autoscale(object: object, replicas: number): any {
    return this.patch(object, "kube-controller-manager", { spec: { replicas } }, "scale");
  }

  delete(object: object): void {
    const ref = this.refOf(object);
    this.record("DELETED", ref, this.read(ref));
  }

  /** The managers whose entries hold the field at these keys, or all of them. */
  owners(object: object, ...keys: string[]): string[] {
    const entries: any[] = this.live(object).metadata.managedFields;
    const steps = keys.map((key) => (key.includes(":{") ? key : `f:${key}`));
    const holding = entries.filter((entry) => steps.reduce((node, step) => node?.[step], entry.fieldsV1));
    return holding.map((entry) => entry.manager).sort();
  }

  read(ref: ObjectRef): any {
    return structuredClone(this.objects.get(keyOf(ref))?.object);
  }

  list(collection: Collection): any[] {
    const keys = [...this.objects.keys()].sort();
    const entries = keys.map((key) => this.objects.get(key)!).filter(({ ref }) => holds(collection, ref));
    return entries.map(({ object }) => structuredClone(object));
  }

  /** Throws a StatusError where the server refuses. */
  write(ref: ObjectRef, write: Write): any {
    const { resource, namespace } = ref;
    if (namespace && !this.live({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } })) {
      throw new StatusError(404, "NotFound", `namespaces "${namespace}" not found`, {
        name: namespace,
        kind: "namespaces",
      });
    }
    const live = this.read(ref);
    const time = new Date(this.clock.now()).toISOString().replace(/\.\d+/, "");
    const result = resultOf(structuredClone(write), {
      live,
      schema: kindSchemaOf(BUILT_IN.schemas[resource.apiVersion], resource.apiVersion, resource.kind)!,
      hasStatusSubresource: resource.subresources.includes("status"),
      time,
    });
    if (equal(result, live)) return live;
    const metadata = {
      uid: `uid-${this.events.length + 1}`,
      creationTimestamp: time,
      ...result.metadata,
      ...(namespace && { namespace }),
      ...(result.spec && { generation: (live?.metadata.generation ?? 0) + (equal(live?.spec, result.spec) ? 0 : 1) }),
    };
    if (write.dryRun) return { ...result, metadata };
    this.record(live ? "MODIFIED" : "ADDED", ref, { ...result, metadata });
    return this.read(ref);
  }

  private record(type: StoreEvent["type"], ref: ObjectRef, content: any): void {
    const object = { ...content, metadata: { ...content.metadata, resourceVersion: String(this.events.length + 1) } };
    if (type === "DELETED") this.objects.delete(keyOf(ref));
    else this.objects.set(keyOf(ref), { ref, object });
    const event = { type, ref, object };
    this.events.push(event);
    for (const listener of [...this.listeners]) listener(event);
  }
}

function keyOf(ref: ObjectRef): string {
  return `${collectionPath(ref)}/${ref.name}`;
}
