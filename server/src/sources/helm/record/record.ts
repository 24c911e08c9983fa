// Helm's record of a release holds every value and every Secret of it. Nothing here may reach a message, a log or a file.
import { gunzipSync } from "node:zlib";
import { tried } from "../../../base/errors";
import { groupBy } from "../../../base/groups";
import {
  arrayAt,
  objectAt,
  parseObject,
  stringAt,
  stringifyJson,
  textAt,
  type Json,
  type JsonObject,
} from "../../../base/json";
import { quoted } from "../../../base/wording";
import { liveClusterOf, type Cluster } from "../../../cluster/cluster";
import { attempt, ClusterError } from "../../../cluster/failure";
import { assumedResource, type ClusterReader, type Resource } from "../../../cluster/reader";
import { listLabelled } from "../../../cluster/watch/listings";
import { identityOfObject, labelOf, uidOf } from "../../../fields/identity";
import { hooksIn } from "../hooks";
import type { Upgrade } from "../upgrade";

/** What the labels of a record say. */
export interface RevisionEntry {
  readonly release: string;
  readonly namespace: string;
  readonly number: number;
  readonly status: string;
  /** The name and the uid of the object that holds the record. */
  readonly name: string;
  readonly uid: string;
}

export interface Revision {
  readonly number: number;
  readonly status: string;
  /** That of the release's objects. */
  readonly namespace: string;
  readonly isServerSide: boolean;
  /** Undefined for a rollback, whose values are older than itself. */
  readonly valuesGivenAt: number | undefined;
  /** Those that the user gave. */
  readonly values: JsonObject;
  readonly chart: { readonly metadata: JsonObject; readonly values: JsonObject };
  /** The content of each template, by its path in the chart. */
  templateFiles(): ReadonlyMap<string, Buffer>;
  readonly manifest: string;
  readonly hooks: string;
  /** The chart's files by their paths. Undefined if it has subcharts, which Helm does not record. */
  chartFiles(): ReadonlyMap<string, Buffer | string> | undefined;
}

export type RecordName = Pick<Upgrade, "release" | "namespace" | "recordNamespace">;

export type History =
  | { readonly kind: "none"; readonly entries: readonly RevisionEntry[] }
  | {
      readonly kind: "unreadable";
      readonly reason: string;
      readonly mayPass?: boolean;
      readonly entries?: readonly RevisionEntry[];
    }
  | RecordedHistory;

export interface RecordedHistory {
  readonly kind: "recorded";
  /** The newest first. */
  readonly entries: readonly RevisionEntry[];
  readonly last: Revision;
  /** The one that an upgrade starts from: the newest that is deployed, or else the last. */
  readonly current: Revision;
}

const MAX_RECORD_BYTES = 256 * 2 ** 20;
const NOT_IN_SNAPSHOT =
  "A snapshot never contains the Secret in which Helm records a release. Check against the cluster.";

export class DamagedRecord extends ClusterError {
  constructor(revision: number) {
    super(
      "server-error",
      `The record of revision ${revision} is damaged or has just been deleted. Look at "helm history", and try again.`,
    );
  }
}

/** Reads Helm's records from one cluster. Methods reject with a ClusterError. */
export class RecordStore {
  private readonly resource: Resource;

  private constructor(
    private readonly reader: ClusterReader,
    private readonly cluster: Cluster,
    private readonly kind: "Secret" | "ConfigMap",
  ) {
    this.resource = assumedResource("v1", kind);
  }

  /** The store, or the reason why there is none. */
  static open(reader: ClusterReader, env: NodeJS.ProcessEnv): RecordStore | string {
    const cluster = liveClusterOf(reader);
    const driver = textAt(env.HELM_DRIVER) ?? "secret";
    if (!cluster) return NOT_IN_SNAPSHOT;
    if (/^secrets?$/.test(driver)) return new RecordStore(reader, cluster, "Secret");
    if (/^configmaps?$/.test(driver)) return new RecordStore(reader, cluster, "ConfigMap");
    return `HELM_DRIVER is ${quoted(driver)}, and Fieldwise reads Helm's record only from Secrets and ConfigMaps.`;
  }

  get server(): URL {
    return this.cluster.server;
  }

  /** The newest revision first. With no namespace, those of the whole cluster. */
  async entries(namespace: string | undefined, release?: string): Promise<RevisionEntry[]> {
    const labelSelector = release === undefined ? "owner=helm" : `owner=helm,name=${release}`;
    const items = await listLabelled(this.reader, { resource: this.resource, namespace, labelSelector });
    const entries = items.map((item): RevisionEntry => {
      const [release = "", version, status = ""] = ["name", "version", "status"].map((key) => labelOf(item, key));
      const { namespace = "", name } = identityOfObject(item);
      return { release, namespace, number: Number(version), status, name, uid: uidOf(item) ?? "" };
    });
    return entries.filter(({ number }) => number > 0).sort((a, b) => b.number - a.number);
  }

  async read({ namespace, name, number }: RevisionEntry): Promise<Revision> {
    const stored = stringAt(await this.cluster.getOne({ resource: this.resource, namespace, name }), "data", "release");
    const record =
      stored === undefined ? undefined : decode(this.kind === "Secret" ? fromBase64(stored).toString() : stored);
    if (!record) throw new DamagedRecord(number);
    const isRollback = stringAt(record, "info", "description")?.startsWith("Rollback") ?? false;
    return {
      number,
      status: stringAt(record, "info", "status") ?? "",
      namespace: textAt(record, "namespace") ?? namespace,
      isServerSide: record.apply_method === "ssa",
      valuesGivenAt: isRollback ? undefined : Date.parse(stringAt(record, "info", "last_deployed") ?? ""),
      values: objectAt(record, "config"),
      chart: {
        metadata: objectAt(record, "chart", "metadata"),
        values: objectAt(record, "chart", "values"),
      },
      manifest: stringAt(record, "manifest") ?? "",
      hooks: hooksIn(record),
      chartFiles: () => chartFilesIn(record),
      templateFiles: () => new Map(filesIn(arrayAt(record, "chart", "templates"))),
    };
  }

  async history(upgrade: RecordName): Promise<History> {
    const namespace = upgrade.recordNamespace ?? upgrade.namespace;
    const unreadable = ({ kind, message }: ClusterError): Extract<History, { kind: "unreadable" }> => ({
      kind: "unreadable",
      mayPass: kind !== "forbidden",
      reason:
        kind === "forbidden"
          ? `Helm records a release in ${this.kind}s, and you are not allowed to list and read those in namespace ${quoted(namespace)}. Ask for these permissions, or run the check as the account that deploys.`
          : `Helm's record of the release could not be read. ${message}`,
    });
    const entries = await attempt(this.entries(namespace, upgrade.release));
    if (entries instanceof ClusterError) return unreadable(entries);
    const history = await attempt(this.readHistory(entries));
    return history instanceof ClusterError ? { ...unreadable(history), entries } : history;
  }

  private async readHistory(entries: readonly RevisionEntry[]): Promise<History> {
    const [newest] = entries;
    if (!newest || newest.status === "uninstalled") return { kind: "none", entries };
    const deployed = currentOf(entries) ?? newest;
    const [last, current] = await Promise.all([
      this.read(newest),
      deployed === newest ? undefined : this.read(deployed),
    ]);
    return { kind: "recorded", entries, last, current: current ?? last };
  }
}

/** Of one release's revisions, newest first: the one that an upgrade starts from. Undefined if it is not installed. */
function currentOf(entries: readonly RevisionEntry[]): RevisionEntry | undefined {
  const [newest] = entries;
  if (newest?.status === "uninstalled") return undefined;
  return entries.find(({ status }) => status === "deployed") ?? newest;
}

/** For each release that is installed, the revision that an upgrade starts from. */
export function currentEntries(entries: readonly RevisionEntry[]): RevisionEntry[] {
  const byRelease = groupBy(entries, ({ namespace, release }) => `${namespace}/${release}`);
  return [...byRelease.values()].flatMap((revisions) => currentOf(revisions) ?? []);
}

function chartFilesIn(record: JsonObject): Map<string, Buffer | string> | undefined {
  const chart = objectAt(record, "chart");
  const hasSubcharts =
    arrayAt(chart, "metadata", "dependencies").length > 0 ||
    /^# Source: [^/\n]+\/charts\//m.test(stringAt(record, "manifest") ?? "");
  const files = filesIn([...arrayAt(chart, "templates"), ...arrayAt(chart, "files")]);
  // Whoever may write the record chooses these names, and they are written to a temporary folder.
  const isOutside = (name: string): boolean => /^$|^[/\\]|:|(^|[/\\])\.\.([/\\]|$)/.test(name);
  if (hasSubcharts || files.some(([name]) => isOutside(name))) return undefined;
  const schema = textAt(chart, "schema");
  return new Map<string, Buffer | string>([
    // The record holds what the chart's own .helmignore has left.
    ...files.filter(([name]) => name !== ".helmignore"),
    ["Chart.yaml", stringifyJson(objectAt(chart, "metadata"))],
    ["values.yaml", stringifyJson(objectAt(chart, "values"))],
    ...(schema === undefined ? [] : [["values.schema.json", fromBase64(schema)] as const]),
  ]);
}

function filesIn(recorded: readonly Json[]): [string, Buffer][] {
  return recorded.map((file) => [stringAt(file, "name") ?? "", fromBase64(stringAt(file, "data") ?? "")]);
}

function fromBase64(text: string): Buffer {
  return Buffer.from(text, "base64");
}

function decode(text: string): JsonObject | undefined {
  const bytes = fromBase64(text);
  const isCompressed = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const plain = isCompressed ? tried(() => gunzipSync(bytes, { maxOutputLength: MAX_RECORD_BYTES })) : bytes;
  return plain && parseObject(plain.toString());
}
