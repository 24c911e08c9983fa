import { objectAt, stringAt, type JsonObject } from "../fields/json";
import type { Cluster } from "./cluster";
import { ClusterError, failedWith } from "./failure";
import { nameOf } from "./live-cluster";
import type { Age, Collection } from "./reader";

export interface Timing {
  /** How long the server keeps one watch open. A stream that outlasts this by `graceMs` is dead. */
  readonly watchSeconds: number;
  readonly graceMs: number;
  readonly pollMs: number;
  readonly firstRetryMs: number;
  readonly maxRetryMs: number;
}

export const TIMING: Timing = {
  watchSeconds: 55,
  graceMs: 5000,
  pollMs: 10_000,
  firstRetryMs: 500,
  maxRetryMs: 30_000,
};

export function backOff(failures: number, { firstRetryMs, maxRetryMs }: Timing): number {
  return Math.min(firstRetryMs * 2 ** failures, maxRetryMs) * (0.75 + Math.random() / 4);
}

/** Keeps one object, or one whole collection, current: by a watch where that is allowed, else by polling. */
export class ResourceWatch {
  objects: ReadonlyMap<string, JsonObject> | undefined;
  /** Why the data is missing or no longer current. */
  failure: ClusterError | undefined;
  /** Settles after the first attempt to read. */
  readonly ready: Promise<void>;
  private readonly stopped = new AbortController();
  private readonly current = new Map<string, JsonObject>();
  private resourceVersion: string | undefined;
  private readAt = 0;
  private mayList = true;

  constructor(
    private readonly cluster: Cluster,
    private readonly scope: Collection & { readonly name?: string },
    public watching: boolean,
    private readonly timing: Timing,
    private readonly onChange: () => void,
  ) {
    this.ready = this.refresh();
    void this.ready.then(() => this.keepCurrent());
  }

  get age(): Age | undefined {
    if (this.failure) return { readAt: this.readAt, problem: this.failure.message };
    return this.watching ? undefined : { readAt: this.readAt };
  }

  stop(): void {
    this.stopped.abort();
  }

  /** Reads everything afresh. It never rejects: a failure becomes the feed's state. */
  async refresh(): Promise<void> {
    try {
      const items = await this.read();
      const before = new Map(this.current);
      this.current.clear();
      for (const item of items) {
        const old = before.get(nameOf(item));
        // Keeping the same object spares its analysis.
        this.current.set(nameOf(item), old && versionOf(old) === versionOf(item) ? old : item);
      }
      this.objects = this.current;
      this.readAt = this.cluster.clock.now();
      this.failure = undefined;
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): void {
    this.failure = error instanceof ClusterError ? error : new ClusterError("server-error", String(error));
    this.resourceVersion = undefined;
    if (this.failure.kind === "forbidden") this.objects = undefined;
  }

  private get selector(): Record<string, string> {
    const { name } = this.scope;
    return name === undefined ? {} : { fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}` };
  }

  private async read(): Promise<JsonObject[]> {
    const { name } = this.scope;
    if (name !== undefined && !(this.watching && this.mayList)) {
      const object = await this.cluster.getOne({ ...this.scope, name });
      return object ? [object] : [];
    }
    const items: JsonObject[] = [];
    try {
      for await (const page of this.cluster.pages(this.scope, this.selector)) {
        items.push(...page.items);
        this.resourceVersion = page.resourceVersion;
      }
      return items;
    } catch (error) {
      if (name === undefined || !failedWith(error, "forbidden")) throw error;
      this.mayList = this.watching = false;
      return this.read();
    }
  }

  private async keepCurrent(): Promise<void> {
    const { signal } = this.stopped;
    const pause = (ms: number): Promise<unknown> => this.cluster.clock.sleep(ms, signal);
    const isRunning = (): boolean => !signal.aborted;
    for (let failures = 0; isRunning();) {
      const startedAt = this.cluster.clock.now();
      if (this.watching && !this.failure) await this.watch();
      // Only a watch that lasted shows that the trouble is over; one that ends at once must not spin.
      const lasted = this.cluster.clock.now() - startedAt > this.timing.watchSeconds * 500;
      if (lasted || (!this.watching && !this.failure)) failures = 0;
      if (!isRunning()) return;
      if (this.failure) this.onChange();
      if (this.failure?.kind === "forbidden") await pause(10 * this.timing.maxRetryMs);
      else if (!this.failure && !this.watching) await pause(this.timing.pollMs);
      else if (!lasted) await pause(backOff(failures++, this.timing));
      if (isRunning() && (this.resourceVersion === undefined || !this.watching)) {
        await this.refresh();
        this.onChange();
      }
    }
  }

  private async watch(): Promise<void> {
    const { watchSeconds, graceMs } = this.timing;
    const request = {
      collection: this.scope,
      selector: this.selector,
      resourceVersion: this.resourceVersion ?? "0",
      seconds: watchSeconds,
      deadlineMs: watchSeconds * 1000 + graceMs,
      signal: this.stopped.signal,
    };
    try {
      await this.cluster.watch(request, (event) => this.receive(event));
      this.readAt = this.cluster.clock.now();
    } catch (error) {
      if (failedWith(error, "forbidden")) {
        this.watching = false;
        this.onChange();
      } else if (error instanceof ClusterError && error.status?.code === 410) this.resourceVersion = undefined;
      else this.fail(error);
    }
  }

  private receive(event: JsonObject): void {
    const object = objectAt(event, "object");
    if (event.type === "ERROR") {
      const said = stringAt(object, "message") ?? "an unreadable event";
      throw new ClusterError(
        "refused",
        `The watch on ${this.scope.resource.plural} broke (${said}). Fieldwise keeps trying.`,
        object,
      );
    }
    this.resourceVersion = versionOf(object);
    this.readAt = this.cluster.clock.now();
    if (event.type === "BOOKMARK") return;
    if (event.type === "DELETED") this.current.delete(nameOf(object));
    else this.current.set(nameOf(object), object);
    this.onChange();
  }
}

function versionOf(object: JsonObject): string | undefined {
  return stringAt(object, "metadata", "resourceVersion");
}
