import { equal, isObject, objectAt, stringAt, type JsonObject } from "../../base/json";
import { compactSchema, kindSchemaOf } from "../../fields/kind-schema";
import type { Clock } from "../../system/clock";
import { attempt, ClusterError, failedWith } from "../failure";
import type { Transport } from "../http/transport";
import { groupVersionPath } from "../reader";
import type { Shape } from "../reply-shapes";
import { Remembered } from "./remembered";
import type { SchemaCache } from "./schema-cache";

// A new CRD is in discovery about a second before its schema is published.
const PUBLISH_WAITS_MS = [300, 700, 1000, 1500];
/** Finding that a kind has no schema takes all those waits, so that failure is kept longer than others. */
const NO_SCHEMA_LIFETIME_MS = 10_000;

const isIndex: Shape = (body) => isObject(body.paths);
const isDocument: Shape = (body) => typeof body.openapi === "string";

/** The cluster's OpenAPI v3 documents, fetched only for the groups in use. */
export class Schemas {
  private index: Remembered<JsonObject> | undefined;
  private readonly documents = new Map<string, Promise<JsonObject>>();
  private readonly byKind = new Map<string, Remembered<JsonObject>>();

  constructor(
    private readonly transport: Transport,
    private readonly cache: SchemaCache,
    private readonly clock: Clock,
  ) {}

  definitions(apiVersion: string, kind: string): Promise<JsonObject> {
    const key = `${apiVersion} ${kind}`;
    const known =
      this.byKind.get(key) ??
      new Remembered(this.clock, () => this.awaitKind(apiVersion, kind), {
        ofFailure: (error) => (error instanceof UnpublishedSchema ? NO_SCHEMA_LIFETIME_MS : undefined),
      });
    this.byKind.set(key, known);
    return known.get();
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
    return new Remembered(this.clock, async () => {
      const { body } = await this.transport.send({ path: "/openapi/v3", shape: isIndex });
      return objectAt(body, "paths");
    });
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
      this.index ??= this.newIndex();
      const url = stringAt(await this.index.get(), groupVersionPath(apiVersion), "serverRelativeURL");
      const definitions = url === undefined ? {} : await this.document(url);
      return kindSchemaOf(definitions, apiVersion, kind) ? definitions : undefined;
    } catch (error) {
      if (failedWith(error, "not-found")) return undefined;
      // The editor asks again for a missing schema. It leaves what is forbidden to a watch, and schemas have none.
      throw failedWith(error, "forbidden") ? new ClusterError("no-schema", error.message) : error;
    }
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
    if (cached && Object.keys(cached).length > 0) return cached;
    // Behind a gateway, the address may repeat the prefix that the transport adds.
    const path = url.slice(Math.max(url.indexOf("/openapi/"), 0));
    const { body } = await this.transport.send({ path, shape: isDocument });
    const published = Object.entries(objectAt(body, "components", "schemas"));
    const definitions = Object.fromEntries(published.map(([name, schema]) => [name, compactSchema(objectAt(schema))]));
    await this.cache.write(key, definitions);
    return definitions;
  }
}

class UnpublishedSchema extends ClusterError {}
