import { nonEmpty, stringAt, stringifyJson, textAt, type Json, type JsonObject } from "../../base/json";
import { cached } from "../../base/memo";
import { quoted } from "../../base/wording";
import { nameOf, namespaceOf } from "../../fields/identity";
import { isSecretKind } from "../../fields/secret";
import { SYSTEM_CLOCK, type Clock } from "../../system/clock";
import { log } from "../../system/log";
import { collectionPath, objectPath } from "../api-paths";
import { batched, widely } from "../batch";
import type { Cluster, Page, Paging, Reply, WatchRequest, WriteOptions } from "../cluster";
import { ClusterError, CostlyList, failedWith, unlessForbidden } from "../failure";
import type { ContextConfig } from "../kubeconfig/kubeconfig";
import type { Collection, ObjectRef, Origin, Resource } from "../reader";
import { Remembered } from "../remembered";
import { listOf, theObject, watchEventOf, type Shape } from "../reply-shapes";
import { permissionFor, type Permission, type WriteVerb } from "./access-review";
import { discover, type Discovery } from "./discovery";
import { economicalPages, PAGE_SIZE } from "./economical-list";
import { cacheFolder } from "./schema-cache";
import { Schemas } from "./schemas";
import { Transport, type Request, type TransportOptions } from "./transport";

const CONTENT_TYPES = {
  apply: "application/apply-patch+yaml",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
  create: "application/json",
};
/** Up to this many objects, single requests are faster than lists. */
const MAX_SINGLE_READS = 16;
const INCOMPLETE_DISCOVERY_LIFETIME_MS = 30_000;
/** A cluster may be upgraded while an editor is open. */
const RELEASE_LIFETIME_MS = 3_600_000;

/** One context of a real cluster. Discovery and schemas are remembered; objects are read afresh each time. */
export class LiveCluster implements Cluster {
  readonly origin: Origin;
  readonly server: URL;
  readonly clock: Clock = SYSTEM_CLOCK;
  private readonly transport: Transport;
  private readonly schemas: Schemas;
  private readonly discovery: Remembered<Discovery>;
  private readonly release = new Remembered(
    async () => (await this.transport.send({ path: "/version", shape: (reply) => textAt(reply, "gitVersion") })).body,
    { ofValue: () => RELEASE_LIFETIME_MS },
  );
  private lastDiscovered: readonly Resource[] | undefined;

  constructor(context: ContextConfig, options: TransportOptions) {
    const { name, namespace, server, cluster, user } = context;
    log(`Context "${name}": ${server.origin} from ${cluster.file}, user "${user.name}" from ${user.file}`);
    this.origin = { context: name, namespace };
    this.server = server;
    this.transport = new Transport(context, options);
    this.schemas = new Schemas(this.transport, cacheFolder(options.env), this.clock);
    this.discovery = new Remembered(() => discover(this.transport), {
      ofValue: ({ unavailable }) => (unavailable.length === 0 ? Infinity : INCOMPLETE_DISCOVERY_LIFETIME_MS),
    });
  }

  useCredentialsOf(context: ContextConfig): void {
    this.transport.credentials.replace(context);
  }

  version(): Promise<string> {
    return this.release.get();
  }

  async resources(): Promise<readonly Resource[]> {
    try {
      this.lastDiscovered = (await this.discovery.get()).resources;
    } catch (error) {
      // During an outage, the kinds that are known let the editor keep its last findings.
      if (!this.lastDiscovered || !(error instanceof ClusterError)) throw error;
    }
    return this.lastDiscovered;
  }

  discover(): Promise<Discovery> {
    return this.discovery.get();
  }

  definitions(apiVersion: string, kind: string): Promise<JsonObject> {
    return this.schemas.definitions(apiVersion, kind);
  }

  warmUp(): void {
    // Whoever needs these answers meets the same failure.
    void Promise.allSettled([this.discovery.get(), this.schemas.readIndex()]);
  }

  async refreshKinds(expectNew = false): Promise<void> {
    if ((await this.schemas.refresh()) || expectNew) this.discovery.forget();
    else this.discovery.forgetIfTemporary();
  }

  readonly get = batched<JsonObject | undefined>((groups) => {
    const total = groups.reduce((sum, group) => sum + group.length, 0);
    const listable = total > MAX_SINGLE_READS ? withoutSecrets(groups) : [];
    const everywhere = widely(listable, (resource, refs) =>
      this.findByListing({ resource, namespace: undefined }, refs),
    );
    const large = new Map(
      listable.flatMap((group) => (group[0] && group.length > 2 ? [[collectionPath(group[0]), group]] : [])),
    );
    const listed = new Map<string, Promise<Found>>();
    const listFor = (ref: ObjectRef): Promise<Found> | undefined => {
      const group = large.get(collectionPath(ref));
      return group && cached(listed, collectionPath(ref), () => this.findByListing(ref, group));
    };
    return async (ref) => {
      for (const find of [everywhere, listFor]) {
        const found = await find(ref);
        if (found && (found.complete || found.objects.has(objectPath(ref)))) return found.objects.get(objectPath(ref));
      }
      return this.getOne(ref);
    };
  });

  async getOne(ref: ObjectRef): Promise<JsonObject | undefined> {
    try {
      return (await this.transport.send({ path: objectPath(ref), shape: theObject(ref) })).body;
    } catch (error) {
      // A 404 that does not name the object is about the whole kind, or comes from a gateway.
      if (failedWith(error, "not-found") && stringAt(error.status, "details", "name") === ref.name) return undefined;
      throw this.explained(error, ref);
    }
  }

  list(collection: Collection): Promise<readonly JsonObject[]> {
    return this.listInBatch({ ...collection, name: "" });
  }

  private readonly listInBatch = batched<readonly JsonObject[]>((groups) => {
    const everywhere = widely(withoutSecrets(groups), (resource) =>
      this.ifOnOnePage({ resource, namespace: undefined }),
    );
    return async (collection) => {
      const all = await everywhere(collection);
      if (all) return all.filter((item) => namespaceOf(item) === collection.namespace);
      const items: JsonObject[] = [];
      for await (const page of this.pages(collection)) items.push(...page.items);
      return items;
    };
  });

  private async ifOnOnePage(collection: Collection): Promise<readonly JsonObject[] | undefined> {
    const first = await unlessForbidden(this.pages(collection).next());
    return first?.done === false && first.value.remaining === 0 ? first.value.items : undefined;
  }

  async *pages(
    collection: Collection,
    selector: Readonly<Record<string, string>> = {},
    { size = PAGE_SIZE, patienceMs }: Paging = {},
  ): AsyncGenerator<Page> {
    const { apiVersion, kind } = collection.resource;
    let token: string | undefined;
    do {
      const query = { ...selector, limit: String(size), ...(token ? { continue: token } : {}) };
      const { body } = await this.transport
        .send({ path: collectionPath(collection), query, patienceMs, ...replyForm(collection, "List", listOf) })
        .catch((error: unknown) => {
          throw refusedSelector(error, selector) ?? this.explained(error, collection);
        });
      const { resourceVersion = "0", remainingItemCount = 1 } = body.metadata;
      token = body.metadata.continue;
      const items = (body.items ?? []).map((item) => ({ apiVersion, kind, ...item }));
      yield { items, resourceVersion, remaining: token ? remainingItemCount : 0 };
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
    const form = replyForm(collection, "", watchEventOf);
    return this.transport.stream({ path: collectionPath(collection), query, ...form }, deadlineMs, signal, onEvent);
  }

  async write(ref: ObjectRef, body: Json, { type, manager, dryRun, force, lenient }: WriteOptions): Promise<Reply> {
    const query = {
      fieldManager: manager,
      fieldValidation: lenient ? "Warn" : "Strict",
      ...(dryRun ? { dryRun: "All" } : {}),
      ...(force ? { force: "true" } : {}),
    };
    const [method, path] = type === "create" ? ["POST", collectionPath(ref)] : ["PATCH", objectPath(ref)];
    const write = { method, contentType: CONTENT_TYPES[type], body: stringifyJson(body) };
    try {
      return await this.transport.send({ path, query, write, shape: theObject(ref) });
    } catch (error) {
      // A 404 that names no object is about the kind, or comes from a gateway. It loses its Status, since callers
      // take a Status for the server's verdict on what was sent.
      if (!failedWith(error, "not-found") || stringAt(error.status, "details", "name")) throw error;
      throw new ClusterError("not-found", this.notServed(error, ref, "accept"));
    }
  }

  permissionFor(verb: WriteVerb, collection: Collection): Promise<Permission> {
    return permissionFor(this.transport, verb, collection);
  }

  close(): void {
    this.transport.close();
  }

  private explained(error: unknown, collection: Collection): unknown {
    if (error instanceof CostlyList || !failedWith(error, "not-found", "refused")) return error;
    return new ClusterError("server-error", this.notServed(error, collection, "return"));
  }

  private notServed(error: ClusterError, { resource }: Collection, verb: string): string {
    return `The cluster of context "${this.origin.context}" refused to ${verb} ${resource.plural} of ${resource.apiVersion} (${error.message}). Check that it still serves them.`;
  }

  private async findByListing(collection: Collection, wanted: readonly ObjectRef[]): Promise<Found> {
    const keyOf = (item: JsonObject): string =>
      objectPath({ ...collection, namespace: collection.namespace ?? nonEmpty(namespaceOf(item)), name: nameOf(item) });
    const names = new Set(wanted.map(objectPath));
    const objects = new Map<string, JsonObject>();
    try {
      for await (const { items } of economicalPages(this, collection, names, true, keyOf)) {
        for (const item of items) if (names.has(keyOf(item))) objects.set(keyOf(item), item);
        if (objects.size === names.size) break;
      }
      return { objects, complete: true };
    } catch (error) {
      if (!(error instanceof CostlyList || failedWith(error, "forbidden"))) throw error;
      log(`Giving up the list of ${collectionPath(collection)} for single reads: ${error.message}`);
      return { objects, complete: false };
    }
  }
}

/** A list of Secrets would bring those that nobody asked for. */
function withoutSecrets(groups: readonly (readonly ObjectRef[])[]): (readonly ObjectRef[])[] {
  return groups.filter(([first]) => first && !isSecretKind(first.resource));
}

/** What to ask for, and what to expect. A server that cannot leave out all but the metadata sends whole objects. */
function replyForm<Body>(
  { resource, metadataOnly }: Collection,
  suffix: "List" | "",
  shapeOf: (resource: Resource) => Shape<Body>,
): Pick<Request<Body>, "accept" | "shape"> {
  const whole = shapeOf(resource);
  if (!metadataOnly) return { shape: whole };
  const partial = shapeOf({ ...resource, apiVersion: "meta.k8s.io/v1", kind: "PartialObjectMetadata" });
  return {
    accept: `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,application/json`,
    shape: (body) => partial(body) ?? whole(body),
  };
}

function refusedSelector(
  error: unknown,
  { labelSelector }: Readonly<Record<string, string>>,
): ClusterError | undefined {
  if (labelSelector === undefined || !failedWith(error, "refused") || error.status?.code !== 400) return undefined;
  const message = `The server does not accept the label selector ${quoted(labelSelector)} (${error.message}). Write it as for kubectl, such as team=shop.`;
  return new ClusterError("refused", message);
}

interface Found {
  readonly objects: ReadonlyMap<string, JsonObject>;
  /** Whether a name that is missing is known not to exist. */
  readonly complete: boolean;
}
