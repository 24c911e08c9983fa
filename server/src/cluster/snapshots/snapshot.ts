import * as z from "zod/mini";
import { causeOf } from "../../base/errors";
import {
  field,
  isObject,
  objectAt,
  parseObject,
  stringifyJson,
  stringsAt,
  type Json,
  type JsonObject,
  type Pointer,
} from "../../base/json";
import { mapValues } from "../../base/json-edits";
import { identityOfObject } from "../../fields/identity";
import { definitionsFor } from "../../fields/kind-schema";
import { decodeText } from "../../manifest/decode";
import { sha256 } from "../../system/digest";
import { DISK } from "../../system/files";
import { log } from "../../system/log";
import { collectionPath, objectPath } from "../api-paths";
import { ClusterError } from "../failure";
import { arrayOf, FLAG, OBJECT, STRING, STRINGS } from "../go-values";
import type { ClusterReader, Collection, ObjectRef, Origin, Resource } from "../reader";
import { maskForSnapshot, webhookAddressesIn } from "./snapshot-mask";

const FORMAT = "fieldwise-snapshot";
const VERSION = 1;

const NAMES = { apiVersion: STRING, kind: STRING, plural: STRING, shortNames: STRINGS };
const CONTENT = z.object({
  recordedAt: STRING,
  kubernetes: STRING,
  context: STRING,
  namespace: STRING,
  resources: arrayOf(z.object({ ...NAMES, namespaced: FLAG, subresources: STRINGS })),
  objects: OBJECT,
  lists: OBJECT,
  schemas: OBJECT,
});

/** Independent of layout and key order, so a formatter does no harm. */
function checksumOf(content: Json): string {
  return sha256(canonical(content));
}

function canonical(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join("")}]`;
  if (!isObject(value)) return `${stringifyJson(value)},`;
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => canonical(key) + canonical(field(value, key) ?? null)).join("")}]`;
}

/** Passes reads on to a cluster and remembers the answers, without Secret values. */
export class Recorder implements ClusterReader {
  readonly origin: Origin;
  readonly isRecording = true;
  private readonly schemas: Record<string, JsonObject> = {};
  private readonly objects: JsonObject = {};
  private readonly lists: JsonObject = {};
  /** For each list that was only searched, the paths of its objects. */
  private readonly searches: JsonObject = {};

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
    const pathOf = (item: JsonObject): string => objectPath({ ...collection, ...identityOfObject(item) });
    if (collection.isSearch) this.searches[collectionPath(collection)] = items.map(pathOf);
    else this.lists[collectionPath(collection)] = items.map((item) => maskForSnapshot(item, webhookAddressesIn(item)));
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
    const found = mapValues(this.searches, (paths) => stringsAt(paths).flatMap((one) => this.objects[one] ?? []));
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
      lists: sorted({ ...this.lists, ...found }),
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
    text = decodeText(DISK.bytes(file));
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
  log(`Snapshot ${file}`);
  return readerOf(
    CONTENT.safeParse(content).data ?? refuse("is damaged: a part of it is missing or has the wrong type"),
  );
}

function readerOf(content: z.infer<typeof CONTENT>): ClusterReader {
  const { context, namespace, recordedAt } = content;
  return {
    origin: { context, namespace, recordedAt },
    version: () => Promise.resolve(content.kubernetes),
    resources: () => Promise.resolve(content.resources),
    definitions(apiVersion, kind) {
      const definitions = objectAt(content.schemas, apiVersion);
      const isRecorded = Object.keys(definitionsFor(definitions, apiVersion, [kind])).length > 0;
      return isRecorded ? Promise.resolve(definitions) : notRecorded(`the schema of ${kind}`);
    },
    get(ref) {
      const object = field(content.objects, objectPath(ref));
      if (object !== undefined) return Promise.resolve(isObject(object) ? object : undefined);
      return notRecorded(`${ref.resource.kind}/${ref.name}${ref.namespace ? ` in namespace "${ref.namespace}"` : ""}`);
    },
    list(collection) {
      const items = field(content.lists, collectionPath(collection));
      return Array.isArray(items) ? Promise.resolve(items.filter(isObject)) : notRecorded(collection.resource.plural);
    },
  };
}

function notRecorded(what: string): Promise<never> {
  const remedy = "Record a new one with this file as input, or check against the cluster.";
  return Promise.reject(new ClusterError("not-recorded", `The snapshot does not contain ${what}. ${remedy}`));
}
