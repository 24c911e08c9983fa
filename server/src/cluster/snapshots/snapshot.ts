import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { causeOf } from "../../base/errors";
import {
  arrayAt,
  dig,
  field,
  isObject,
  objectAt,
  stringAt,
  stringifyJson,
  stringsAt,
  type Json,
  type JsonObject,
  type Pointer,
} from "../../base/json";
import { definitionsFor } from "../../fields/kind-schema";
import { decodeText } from "../../manifest/decode";
import { ClusterError } from "../failure";
import { parseObject } from "../http/response";
import {
  collectionPath,
  objectPath,
  type ClusterReader,
  type Collection,
  type ObjectRef,
  type Origin,
  type Resource,
} from "../reader";
import { nameOf } from "../reply-shapes";
import { maskForSnapshot } from "./snapshot-mask";

const FORMAT = "fieldwise-snapshot";
const VERSION = 1;

/** Independent of layout and key order, so a formatter does no harm. */
function checksumOf(content: Json): string {
  const hash = createHash("sha256");
  const add = (value: Json): void => {
    if (Array.isArray(value)) {
      hash.update("[");
      value.forEach(add);
      hash.update("]");
    } else if (isObject(value)) {
      hash.update("{");
      for (const key of Object.keys(value).sort()) {
        add(key);
        add(field(value, key) ?? null);
      }
      hash.update("]");
    } else hash.update(`${stringifyJson(value)},`);
  };
  add(content);
  return hash.digest("hex");
}

/** Passes reads on to a cluster and remembers the answers, without Secret values. */
export class Recorder implements ClusterReader {
  readonly origin: Origin;
  private readonly schemas: Record<string, JsonObject> = {};
  private readonly objects: JsonObject = {};
  private readonly lists: JsonObject = {};
  /** For each list that was only searched, the paths of its objects. */
  private readonly searches = new Map<string, readonly string[]>();

  constructor(private readonly source: ClusterReader) {
    this.origin = source.origin;
  }

  version(): Promise<string> {
    return this.source.version();
  }

  resources(): Promise<readonly Resource[]> {
    return this.source.resources();
  }

  async definitions(apiVersion: string, kind: string): Promise<JsonObject> {
    const definitions = await this.source.definitions(apiVersion, kind);
    this.schemas[apiVersion] = { ...this.schemas[apiVersion], ...definitionsFor(definitions, apiVersion, [kind]) };
    return definitions;
  }

  async get(ref: ObjectRef): Promise<JsonObject | undefined> {
    const object = await this.source.get(ref);
    this.objects[objectPath(ref)] = object ? maskForSnapshot(object) : null;
    return object;
  }

  async list(collection: Collection): Promise<readonly JsonObject[]> {
    const items = await this.source.list(collection);
    const pathOf = (item: JsonObject): string =>
      objectPath({ ...collection, namespace: stringAt(item, "metadata", "namespace"), name: nameOf(item) });
    if (collection.isSearch) this.searches.set(collectionPath(collection), items.map(pathOf));
    else this.lists[collectionPath(collection)] = items.map((item) => maskForSnapshot(item));
    return items;
  }

  /** Hides further values of an object that was read. Call it after the last read. */
  hide(ref: ObjectRef, pointers: readonly Pointer[]): void {
    const object = this.objects[objectPath(ref)];
    if (isObject(object) && pointers.length > 0) this.objects[objectPath(ref)] = maskForSnapshot(object, pointers);
  }

  async toText(now: Date): Promise<string> {
    const sorted = (section: JsonObject): JsonObject =>
      Object.fromEntries(Object.entries(section).sort(([a], [b]) => (a < b ? -1 : 1)));
    const found = Array.from(this.searches, ([path, paths]): [string, Json] => [
      path,
      paths.flatMap((one) => this.objects[one] ?? []),
    ]);
    const content: JsonObject = {
      format: FORMAT,
      version: VERSION,
      recordedAt: now.toISOString().replace(/\.\d+/, ""),
      kubernetes: await this.version(),
      context: this.origin.context,
      namespace: this.origin.namespace,
      resources: (await this.resources()).map((resource) => ({
        ...resource,
        shortNames: [...resource.shortNames],
        subresources: [...resource.subresources],
      })),
      objects: sorted(this.objects),
      lists: sorted({ ...this.lists, ...Object.fromEntries(found) }),
      schemas: sorted(this.schemas),
    };
    const lines = Object.entries({ ...content, checksum: checksumOf(content) }).map(
      ([key, value]) => `"${key}": ${stringifyJson(value)}`,
    );
    return `{\n${lines.join(",\n")}\n}\n`;
  }
}

export function openSnapshot(file: string): ClusterReader {
  const refuse = (what: string, remedy = 'Record it again with "fieldwise snapshot".'): never => {
    throw new ClusterError("no-cluster", `The snapshot ${file} ${what}. ${remedy}`);
  };
  let text = "";
  try {
    text = decodeText(readFileSync(file));
  } catch (error) {
    refuse(`cannot be read (${causeOf(error)})`, "Check the path.");
  }
  const { checksum, ...content } =
    parseObject(text) ?? refuse("is damaged, or is not a snapshot: it is not valid JSON");
  if (content.format !== FORMAT) refuse("is not a Fieldwise snapshot");
  if (typeof content.version === "number" && content.version > VERSION) {
    refuse(
      `has format version ${content.version}, and this Fieldwise reads up to version ${VERSION}`,
      "Update Fieldwise.",
    );
  }
  if (checksum !== checksumOf(content)) refuse("is damaged: its content does not match its checksum");
  return new Snapshot(content);
}

class Snapshot implements ClusterReader {
  readonly origin: Origin;
  private readonly served: readonly Resource[];

  constructor(private readonly content: JsonObject) {
    const text = (value: Json, key: string): string => stringAt(value, key) ?? "";
    this.origin = {
      context: text(content, "context"),
      namespace: text(content, "namespace"),
      recordedAt: text(content, "recordedAt"),
    };
    this.served = arrayAt(content, "resources").map((resource) => ({
      apiVersion: text(resource, "apiVersion"),
      kind: text(resource, "kind"),
      plural: text(resource, "plural"),
      shortNames: stringsAt(resource, "shortNames"),
      namespaced: field(resource, "namespaced") === true,
      subresources: stringsAt(resource, "subresources"),
    }));
  }

  version(): Promise<string> {
    return Promise.resolve(stringAt(this.content, "kubernetes") ?? "");
  }

  resources(): Promise<readonly Resource[]> {
    return Promise.resolve(this.served);
  }

  definitions(apiVersion: string, kind: string): Promise<JsonObject> {
    const definitions = objectAt(this.content, "schemas", apiVersion);
    const isRecorded = Object.keys(definitionsFor(definitions, apiVersion, [kind])).length > 0;
    return isRecorded ? Promise.resolve(definitions) : notRecorded(`the schema of ${kind}`);
  }

  get(ref: ObjectRef): Promise<JsonObject | undefined> {
    const object = dig(this.content, "objects", objectPath(ref));
    if (object === undefined)
      return notRecorded(`${ref.resource.kind}/${ref.name}${ref.namespace ? ` in namespace "${ref.namespace}"` : ""}`);
    return Promise.resolve(isObject(object) ? object : undefined);
  }

  list(collection: Collection): Promise<readonly JsonObject[]> {
    const items = dig(this.content, "lists", collectionPath(collection));
    return Array.isArray(items) ? Promise.resolve(items.filter(isObject)) : notRecorded(collection.resource.plural);
  }
}

function notRecorded(what: string): Promise<never> {
  return Promise.reject(
    new ClusterError(
      "not-recorded",
      `The snapshot does not contain ${what}. Record a new one with this file as input, or check against the cluster.`,
    ),
  );
}
