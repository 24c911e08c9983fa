import { arrayAt, dig, objectAt, stringAt, stringifyJson, type Json, type JsonObject } from "../fields/json";
import { isSecretKind } from "../fields/secret";
import { batched } from "./batch";
import { SYSTEM_CLOCK, type Clock } from "./clock";
import type { Cluster, Page, Reply, WatchRequest, WriteOptions } from "./cluster";
import { discover } from "./discovery";
import { attempt, ClusterError, failedWith } from "./failure";
import type { ContextConfig } from "./kubeconfig";
import { collectionPath, objectPath, type Collection, type ObjectRef, type Origin, type Resource } from "./reader";
import { cacheFolder, SchemaCache } from "./schema-cache";
import { Schemas } from "./schemas";
import { Transport, type TransportOptions } from "./transport";

const CONTENT_TYPES = {
  apply: "application/apply-patch+yaml",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
  create: "application/json",
};
const PAGE_SIZE = 500;
/** Up to this many objects, single requests are faster than lists. */
const MAX_SINGLE_READS = 16;

export function nameOf(object: JsonObject): string {
  return stringAt(object, "metadata", "name") ?? "";
}

/** One context of a real cluster. Discovery and schemas are remembered; objects are read afresh each time. */
export class LiveCluster implements Cluster {
  readonly origin: Origin;
  readonly server: URL;
  readonly clock: Clock = SYSTEM_CLOCK;
  private readonly transport: Transport;
  private readonly schemas: Schemas;
  private discovery: Promise<Resource[]> | undefined;

  constructor(context: ContextConfig, options: TransportOptions) {
    this.origin = { context: context.name, namespace: context.namespace };
    this.server = context.server;
    this.transport = new Transport(context, options);
    this.schemas = new Schemas(this.transport, new SchemaCache(cacheFolder(options.env)));
  }

  async version(): Promise<string> {
    return stringAt((await this.transport.send({ path: "/version" })).body, "gitVersion") ?? "";
  }

  resources(): Promise<readonly Resource[]> {
    return (this.discovery ??= discover(this.transport));
  }

  definitions(apiVersion: string, kind: string): Promise<JsonObject> {
    return this.schemas.definitions(apiVersion, kind);
  }

  async refreshKinds(expectNew = false): Promise<void> {
    const failed = this.discovery !== undefined && (await attempt(this.discovery)) instanceof ClusterError;
    if ((await this.schemas.refresh()) || failed || expectNew) this.discovery = undefined;
  }

  readonly get = batched<JsonObject | undefined>((groups) => {
    const total = groups.reduce((sum, group) => sum + group.length, 0);
    const listed = new Map<string, Promise<Found>>();
    for (const group of total > MAX_SINGLE_READS ? groups : []) {
      const [first] = group;
      // A list of Secrets would bring those that nobody asked for.
      if (first && group.length > 2 && !isSecretKind(first.resource))
        listed.set(collectionPath(first), this.findByListing(first, group));
    }
    return async (ref) => {
      const found = await listed.get(collectionPath(ref));
      return found && (found.complete || found.objects.has(ref.name)) ? found.objects.get(ref.name) : this.getOne(ref);
    };
  });

  async getOne(ref: ObjectRef): Promise<JsonObject | undefined> {
    try {
      return (await this.transport.send({ path: objectPath(ref) })).body;
    } catch (error) {
      // Without a Status, the 404 is about the whole kind, or comes from something in between.
      if (failedWith(error, "not-found") && error.status) return undefined;
      throw this.explained(error, ref);
    }
  }

  async list(collection: Collection): Promise<readonly JsonObject[]> {
    const items: JsonObject[] = [];
    for await (const page of this.pages(collection)) items.push(...page.items);
    return items;
  }

  async *pages(collection: Collection, selector: Readonly<Record<string, string>> = {}): AsyncGenerator<Page> {
    const { apiVersion, kind } = collection.resource;
    let token: string | undefined;
    do {
      const query = { ...selector, limit: String(PAGE_SIZE), ...(token ? { continue: token } : {}) };
      const { body } = await this.transport
        .send({ path: collectionPath(collection), query })
        .catch((error: unknown) => {
          throw this.explained(error, collection);
        });
      token = stringAt(body, "metadata", "continue");
      yield {
        items: arrayAt(body, "items").map((item) => ({ apiVersion, kind, ...objectAt(item) })),
        resourceVersion: stringAt(body, "metadata", "resourceVersion") ?? "0",
        remaining: token ? Number(dig(body, "metadata", "remainingItemCount") ?? 1) : 0,
      };
    } while (token);
  }

  watch(request: WatchRequest, onEvent: (event: JsonObject) => void): Promise<void> {
    const { collection, selector, resourceVersion, seconds, deadlineMs, signal } = request;
    const query = {
      ...selector,
      watch: "true",
      allowWatchBookmarks: "true",
      resourceVersion,
      timeoutSeconds: String(seconds),
    };
    return this.transport.stream({ path: collectionPath(collection), query }, deadlineMs, signal, onEvent);
  }

  write(ref: ObjectRef, body: Json, { type, manager, dryRun, force }: WriteOptions): Promise<Reply> {
    const query = {
      fieldManager: manager,
      fieldValidation: "Strict",
      ...(dryRun ? { dryRun: "All" } : {}),
      ...(force ? { force: "true" } : {}),
    };
    const [method, path] = type === "create" ? ["POST", collectionPath(ref)] : ["PATCH", objectPath(ref)];
    return this.transport.send({
      path,
      query,
      write: { method, contentType: CONTENT_TYPES[type], body: stringifyJson(body) },
    });
  }

  close(): void {
    this.transport.close();
  }

  private explained(error: unknown, { resource }: Collection): unknown {
    if (!failedWith(error, "not-found", "refused")) return error;
    const message = `The cluster of context "${this.origin.context}" would not return ${resource.plural} of ${resource.apiVersion} (${error.message}). Check that it still serves them.`;
    return new ClusterError("server-error", message);
  }

  private async findByListing(collection: Collection, wanted: readonly ObjectRef[]): Promise<Found> {
    const names = new Set(wanted.map(({ name }) => name));
    const objects = new Map<string, JsonObject>();
    try {
      for await (const { items, remaining } of this.pages(collection)) {
        for (const item of items) if (names.has(nameOf(item))) objects.set(nameOf(item), item);
        // Paging on through a huge collection can cost more than asking for the few that are left.
        if (remaining > 50 * (names.size - objects.size)) return { objects, complete: false };
      }
      return { objects, complete: true };
    } catch (error) {
      if (failedWith(error, "forbidden")) return { objects, complete: false };
      throw error;
    }
  }
}

interface Found {
  readonly objects: ReadonlyMap<string, JsonObject>;
  /** Whether a name that is missing is known not to exist. */
  readonly complete: boolean;
}
