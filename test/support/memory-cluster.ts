import type { Json, JsonObject } from "../../server/src/base/json";
import type { Cluster, Page, Paging, Reply, WatchRequest, WriteOptions } from "../../server/src/cluster/cluster";
import { ClusterError } from "../../server/src/cluster/failure";
import { failureOf } from "../../server/src/cluster/http/response";
import type { Permission } from "../../server/src/cluster/live/access-review";
import type { Collection, ObjectRef, Origin, Resource } from "../../server/src/cluster/reader";
import { FakeClock } from "./fake-clock";
import { BUILT_IN, holds, MemoryStore, type StoreEvent } from "./memory-store";
import { StatusError } from "./memory-writes";

export interface Request {
  readonly verb: "get" | "list" | "watch" | "dry-run" | "write";
  readonly kind: string;
  readonly namespace: string | undefined;
  /** For a list or a watch, the name in its selector. */
  readonly name: string | undefined;
  /** Where a watch starts. */
  readonly resourceVersion?: string;
  readonly body?: any;
  readonly options?: WriteOptions;
}

/** A request matches if it has each of these values. */
export type RequestPattern = Partial<Pick<Request, "verb" | "kind" | "namespace" | "name">>;

/** Stands between the product and the server. `proceed` lets the server handle the request, and gives its answer. */
export type Interceptor = (request: Request, proceed: () => Promise<any>) => Promise<any>;

type Selector = Readonly<Record<string, string>>;

/** A `Cluster` with no API server. test/cluster/memory-cluster.test.ts compares its answers with a real one's. */
export class MemoryCluster implements Cluster {
  readonly origin: Origin;
  readonly server: URL;
  readonly clock: FakeClock;
  readonly store: MemoryStore;
  /** Every request for objects, in order. Discovery and schemas are left out. */
  readonly requests: Request[] = [];
  pageSize = 500;
  isClosed = false;
  permission: Permission = "all";
  private readonly interceptors = new Set<{ pattern: RequestPattern; interceptor: Interceptor }>();
  private readonly watches = new Map<Request, (error?: unknown) => void>();
  private oldestVersion = 0;

  constructor({ context = "test", namespace = "shop", clock = new FakeClock() } = {}) {
    this.origin = { context, namespace };
    this.server = new URL(`https://${context}.invalid`);
    this.clock = clock;
    this.store = new MemoryStore(clock, namespace);
  }

  get openWatches(): Request[] {
    return [...this.watches.keys()];
  }

  requestsLike(pattern: RequestPattern): Request[] {
    return this.requests.filter((request) => matches(request, pattern));
  }

  /** Intercepts the matching requests, or only the next few. Returns a function that ends this. */
  intercept(pattern: RequestPattern, interceptor: Interceptor, times = Infinity): () => void {
    const remove = () => void this.interceptors.delete(entry);
    const counted: Interceptor = (request, proceed) => {
      if (--times === 0) remove();
      return interceptor(request, proceed);
    };
    const entry = { pattern, interceptor: counted };
    this.interceptors.add(entry);
    return remove;
  }

  /** Fails the matching requests before the server sees them. */
  fail(pattern: RequestPattern, failure: number | "unreachable", times = Infinity): () => void {
    return this.intercept(pattern, (request) => Promise.reject(this.errorFor(failure, request)), times);
  }

  /** Holds back the answers to the matching requests, which the server has handled, until the result is called. */
  hold(pattern: RequestPattern): () => void {
    let release: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    const remove = this.intercept(pattern, (_request, proceed) => proceed().finally(() => released));
    return () => {
      remove();
      release();
    };
  }

  /** The error that the product gets for an HTTP status, or for no answer at all. */
  errorFor(failure: number | "unreachable", { verb, kind }: Request): ClusterError {
    if (failure === "unreachable") return new ClusterError(failure, "The cluster cannot be reached.");
    const action = verb === "write" || verb === "dry-run" ? "patch" : verb;
    const { plural } = BUILT_IN.resources.find((resource) => resource.kind === kind)!;
    const message = failure === 403 ? `User "tester" cannot ${action} resource "${plural}"` : `HTTP ${failure}`;
    return failureOf(failure, new StatusError(failure, "Injected", message).status, this.origin.context);
  }

  /** Ends the open watches, as the server does, or with a failure. */
  endWatches(failure?: number | "unreachable"): void {
    for (const [request, end] of [...this.watches]) end(failure && this.errorFor(failure, request));
  }

  /** Forgets the changes so far, so that a watch from an older resourceVersion gets 410 Gone. */
  compact(): void {
    this.oldestVersion = this.store.events.length;
  }

  async version(): Promise<string> {
    return BUILT_IN.kubernetes;
  }

  async resources(): Promise<readonly Resource[]> {
    return BUILT_IN.resources;
  }

  async discover() {
    return { resources: BUILT_IN.resources, stored: BUILT_IN.resources, unavailable: [] };
  }

  async definitions(apiVersion: string): Promise<JsonObject> {
    return BUILT_IN.schemas[apiVersion];
  }

  async refreshKinds(): Promise<void> {}

  get(ref: ObjectRef): Promise<JsonObject | undefined> {
    return this.getOne(ref);
  }

  getOne(ref: ObjectRef): Promise<JsonObject | undefined> {
    return this.send(requestFor("get", ref, ref.name), () => this.store.read(ref));
  }

  async list(collection: Collection): Promise<readonly JsonObject[]> {
    const items: JsonObject[] = [];
    for await (const page of this.pages(collection)) items.push(...page.items);
    return items;
  }

  async *pages(
    collection: Collection,
    selector: Selector = {},
    { size = Infinity }: Paging = {},
  ): AsyncGenerator<Page> {
    let listing: { left: any[]; resourceVersion: string } | undefined;
    const nextPage = (): Page => {
      listing ??= {
        left: this.store.list(collection).filter((object) => isSelected(object, selector)),
        resourceVersion: String(this.store.events.length),
      };
      const items = listing.left.splice(0, Math.min(size, this.pageSize));
      return { items, resourceVersion: listing.resourceVersion, remaining: listing.left.length };
    };
    do yield await this.send(requestFor("list", collection, nameIn(selector)), nextPage);
    while (listing?.left.length);
  }

  watch(watch: WatchRequest, onEvent: (event: JsonObject) => void): Promise<void> {
    const { collection, selector, resourceVersion, seconds, signal } = watch;
    const request = { ...requestFor("watch", collection, nameIn(selector)), resourceVersion };
    const stream = (resolve: () => void, reject: (error: unknown) => void) => {
      const end = (error?: unknown) => {
        cancelTimeout();
        signal.removeEventListener("abort", stop);
        this.store.listeners.delete(listener);
        this.watches.delete(request);
        if (error) reject(error);
        else resolve();
      };
      const stop = () => end();
      const deliver = (type: string, object: any) => {
        try {
          if (this.watches.has(request)) onEvent({ type, object: structuredClone(object) });
        } catch (error) {
          end(error);
        }
      };
      const listener = ({ type, ref, object }: StoreEvent) => {
        if (holds(collection, ref) && isSelected(object, selector)) queueMicrotask(() => deliver(type, object));
      };
      const cancelTimeout = this.clock.after(seconds * 1000, stop);
      signal.addEventListener("abort", stop);
      this.store.listeners.add(listener);
      this.watches.set(request, end);
      if (signal.aborted) stop();
      else if (Number(resourceVersion) < this.oldestVersion) {
        deliver("ERROR", new StatusError(410, "Expired", `too old resource version: ${resourceVersion}`).status);
        stop();
      } else this.store.events.slice(Number(resourceVersion)).forEach(listener);
    };
    return this.send(request, () => new Promise<void>(stream));
  }

  write(ref: ObjectRef, body: Json, options: WriteOptions): Promise<Reply> {
    const request = { ...requestFor(options.dryRun ? "dry-run" : "write", ref, ref.name), body, options };
    return this.send(request, () => ({ body: this.store.write(ref, { ...options, body }), warnings: [] }));
  }

  async permissionFor() {
    return this.permission;
  }

  close(): void {
    this.isClosed = true;
    this.endWatches();
  }

  private async send<T>(request: Request, handle: () => T | Promise<T>): Promise<T> {
    this.requests.push(request);
    const proceed = async () => {
      try {
        return await handle();
      } catch (error) {
        throw error instanceof StatusError ? failureOf(error.status.code, error.status, this.origin.context) : error;
      }
    };
    const entry = [...this.interceptors].find(({ pattern }) => matches(request, pattern));
    return entry ? entry.interceptor(request, proceed) : proceed();
  }
}

function requestFor(verb: Request["verb"], { resource, namespace }: Collection, name: string | undefined): Request {
  return { verb, kind: resource.kind, namespace, name };
}

function matches(request: Request, pattern: RequestPattern): boolean {
  return Object.entries(pattern).every(([key, value]) => request[key as keyof RequestPattern] === value);
}

function nameIn({ fieldSelector }: Selector): string | undefined {
  return fieldSelector?.replace("metadata.name=", "").replace(/\\(.)/g, "$1");
}

/** Knows a selector by name, and label selectors of the form `a=b,c=d`. */
function isSelected({ metadata }: any, selector: Selector): boolean {
  const labels = selector.labelSelector?.split(",").map((term) => term.split("=")) ?? [];
  const name = nameIn(selector) ?? metadata.name;
  return metadata.name === name && labels.every(([key, value]) => metadata.labels?.[key] === value);
}
