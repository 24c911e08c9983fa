import { setTimeout as sleep } from "node:timers/promises";
import { equal, objectAt, stringAt, type JsonObject } from "../fields/json";
import { compactSchema, kindSchemaOf } from "../fields/kind-schema";
import { ClusterError, failedWith } from "./failure";
import { groupVersionPath } from "./reader";
import type { SchemaCache } from "./schema-cache";
import type { Transport } from "./transport";

// A new CRD is in discovery about a second before its schema is published.
const PUBLISH_WAITS_MS = [300, 700, 1000, 1500];

/** The cluster's OpenAPI v3 documents, fetched only for the groups in use. */
export class Schemas {
  private index: Promise<JsonObject> | undefined;
  private readonly documents = new Map<string, Promise<JsonObject>>();
  private readonly byKind = new Map<string, Promise<JsonObject>>();

  constructor(
    private readonly transport: Transport,
    private readonly cache: SchemaCache,
  ) {}

  definitions(apiVersion: string, kind: string): Promise<JsonObject> {
    const key = `${apiVersion} ${kind}`;
    const known = this.byKind.get(key) ?? this.awaitKind(apiVersion, kind);
    this.byKind.set(key, known);
    return known;
  }

  /** Reads the index again, and says whether any schema may have changed. */
  async refresh(): Promise<boolean> {
    const before = await this.index?.catch(() => undefined);
    const latest = this.fetchIndex();
    const now = await latest.catch(() => undefined);
    if (!now) return false;
    this.index = latest;
    this.byKind.clear();
    return !equal(before, now);
  }

  private async fetchIndex(): Promise<JsonObject> {
    return objectAt((await this.transport.send({ path: "/openapi/v3" })).body, "paths");
  }

  private async awaitKind(apiVersion: string, kind: string): Promise<JsonObject> {
    for (const waitMs of [0, ...PUBLISH_WAITS_MS]) {
      try {
        if (waitMs > 0) this.index = sleep(waitMs).then(() => this.fetchIndex());
        const url = stringAt(
          await (this.index ??= this.fetchIndex()),
          groupVersionPath(apiVersion),
          "serverRelativeURL",
        );
        const definitions = url === undefined ? {} : await this.document(url);
        if (kindSchemaOf(definitions, apiVersion, kind)) return definitions;
      } catch (error) {
        if (!failedWith(error, "not-found")) throw error;
      }
    }
    const message = `The cluster of context "${this.transport.context.name}" publishes no OpenAPI v3 schema for ${kind} in ${apiVersion}. If its CRD is new, try again; otherwise confirm with the server.`;
    throw new ClusterError("no-schema", message);
  }

  private document(url: string): Promise<JsonObject> {
    const known = this.documents.get(url) ?? this.load(url);
    this.documents.set(url, known);
    known.catch(() => this.documents.delete(url));
    return known;
  }

  private async load(url: string): Promise<JsonObject> {
    const key = this.transport.context.server.href + url;
    const cached = url.includes("hash=") ? await this.cache.read(key) : undefined;
    if (cached) return cached;
    const { body } = await this.transport.send({ path: url.slice(Math.max(url.indexOf("/openapi/"), 0)) });
    const published = Object.entries(objectAt(body, "components", "schemas"));
    const definitions = Object.fromEntries(published.map(([name, schema]) => [name, compactSchema(objectAt(schema))]));
    await this.cache.write(key, definitions);
    return definitions;
  }
}
