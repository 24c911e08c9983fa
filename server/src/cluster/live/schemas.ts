import { LRUCache } from "lru-cache";
import * as z from "zod/mini";
import { equal, objectAt, stringAt, type JsonObject } from "../../base/json";
import { mapValues } from "../../base/json-edits";
import { cached } from "../../base/memo";
import { compactSchema, kindSchemaOf } from "../../fields/kind-schema";
import type { Clock } from "../../system/clock";
import { log } from "../../system/log";
import { groupVersionPath } from "../api-paths";
import { attempt, ClusterError, failedWith } from "../failure";
import { OBJECT } from "../go-values";
import { Remembered } from "../remembered";
import { decodedBy } from "../reply-shapes";
import { readSchemas, storeSchemas } from "./schema-cache";
import type { Transport } from "./transport";

// A new CRD is in discovery about a second before its schema is published.
const PUBLISH_WAITS_MS = [300, 700, 1000, 1500];
/** Finding that a kind has no schema takes all those waits, so that failure is kept longer than others. */
const NO_SCHEMA_LIFETIME_MS = 10_000;

const INDEX = decodedBy(z.object({ paths: OBJECT }));
const DOCUMENT = decodedBy(z.object({ openapi: z.string(), components: z.optional(OBJECT) }));

/** The cluster's OpenAPI v3 documents, fetched only for the groups in use. */
export class Schemas {
  private index: Remembered<JsonObject> | undefined;
  /** By address. Each change of a CRD brings a new one. */
  private readonly documents = new LRUCache<string, JsonObject>({
    max: 256,
    ignoreFetchAbort: true,
    fetchMethod: (url) => this.load(url),
  });
  private readonly byKind = new Map<string, Remembered<JsonObject>>();

  constructor(
    private readonly transport: Transport,
    private readonly cacheFolder: string,
    private readonly clock: Clock,
  ) {}

  definitions(apiVersion: string, kind: string): Promise<JsonObject> {
    const lifetimes = {
      ofFailure: (error: unknown) => (error instanceof UnpublishedSchema ? NO_SCHEMA_LIFETIME_MS : undefined),
    };
    const remember = (): Remembered<JsonObject> => new Remembered(() => this.awaitKind(apiVersion, kind), lifetimes);
    return cached(this.byKind, `${apiVersion} ${kind}`, remember).get();
  }

  readIndex(): Promise<JsonObject> {
    return (this.index ??= this.newIndex()).get();
  }

  /** Reads the index again, and says whether any schema may have changed. */
  async refresh(): Promise<boolean> {
    const before = await this.index?.get().catch(() => undefined);
    const latest = this.newIndex();
    const now = await attempt(latest.get());
    if (now instanceof ClusterError) return false;
    this.index = latest;
    this.byKind.clear();
    return !equal(before, now);
  }

  private newIndex(): Remembered<JsonObject> {
    const request = { path: "/openapi/v3", shape: INDEX };
    return new Remembered(async () => (await this.transport.send(request)).body.paths);
  }

  private async awaitKind(apiVersion: string, kind: string): Promise<JsonObject> {
    let definitions = await this.published(apiVersion, kind);
    for (const waitMs of PUBLISH_WAITS_MS) {
      if (definitions) break;
      await this.clock.sleep(waitMs);
      this.index = this.newIndex();
      definitions = await this.published(apiVersion, kind);
    }
    if (definitions) return definitions;
    throw new UnpublishedSchema(
      "no-schema",
      `The cluster of context "${this.transport.context.name}" publishes no OpenAPI v3 schema for ${kind} in ${apiVersion}. If its CRD is new, try again; otherwise confirm with the server.`,
    );
  }

  /** The definitions of the kind's group, if the current index leads to some that hold the kind. */
  private async published(apiVersion: string, kind: string): Promise<JsonObject | undefined> {
    try {
      const url = stringAt(await this.readIndex(), groupVersionPath(apiVersion), "serverRelativeURL");
      const definitions = url === undefined ? {} : await this.documents.forceFetch(url);
      return kindSchemaOf(definitions, apiVersion, kind) ? definitions : undefined;
    } catch (error) {
      if (failedWith(error, "not-found")) return undefined;
      // The editor asks again for a missing schema. It leaves what is forbidden to a watch, and schemas have none.
      throw failedWith(error, "forbidden") ? new ClusterError("no-schema", error.message) : error;
    }
  }

  private async load(url: string): Promise<JsonObject> {
    const key = this.transport.context.server.href + url;
    // Behind a gateway, the address may repeat the prefix that the transport adds.
    const path = url.slice(Math.max(url.indexOf("/openapi/"), 0));
    const cached = url.includes("hash=") ? await readSchemas(this.cacheFolder, key) : undefined;
    log(`Schema ${path.replace(/\?.*/, "")}: ${cached ? "found" : "not"} in the cache`);
    if (cached && Object.keys(cached).length > 0) return cached;
    const { body } = await this.transport.send({ path, shape: DOCUMENT });
    const definitions = mapValues(objectAt(body.components, "schemas"), (schema) => compactSchema(objectAt(schema)));
    await storeSchemas(this.cacheFolder, key, definitions);
    return definitions;
  }
}

class UnpublishedSchema extends ClusterError {}
