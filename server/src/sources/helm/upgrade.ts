import { isObject, objectAt, type Json, type JsonObject, type Pointer } from "../../base/json";
import { setField } from "../../base/json-edits";
import { shortListOf } from "../../base/wording";
import { isEmptyCollection } from "../../base/zero-values";
import { HIDDEN_KEY, isMalformedKey } from "../../fields/secret";
import type { ManifestFile } from "../../manifest/manifest-file";
import type { Files } from "../../system/files";
import { regionsOf, type Changes, type SourceFile } from "../source-file";
import type { Place } from "../trace/rendering";
import type { Rewrite, Site } from "../trace/site";
import type { Unchecked } from "../unchecked";

/** One `helm upgrade --install`, as data. Paths are absolute. */
export interface Upgrade {
  readonly disk: Files;
  /** A folder, an archive, or a reference that Helm has to fetch. */
  readonly chart: string;
  /** Set for a chart that has to be fetched: the flags that say which one, such as `--version=1.2.0`. */
  readonly fetchFlags?: readonly string[];
  readonly release: string;
  readonly namespace: string;
  /** Where the record is, if not in the release's namespace. Flux keeps it beside the HelmRelease. */
  readonly recordNamespace?: string;
  /** Files, URLs, or `-` for standard input. A later one wins. */
  readonly values: readonly string[];
  readonly settings?: readonly Setting[];
  /** Such as `--reuse-values`. Helm itself works out what they mean. */
  readonly reuseFlags?: readonly string[];
  /** Such as `--post-renderer=x`. They are handed on to each render. */
  readonly renderFlags?: readonly string[];
  /** Set where the command can only do this, and is no `helm upgrade --install`. */
  readonly action?: "install" | "upgrade";
  readonly serverSide?: "true" | "false" | "auto";
  readonly forceConflicts?: boolean;
  readonly takeOwnership?: boolean;
  readonly skipCrds?: boolean;
  readonly skipHooks?: boolean;
  readonly createNamespace?: boolean;
  /** Whether the dependencies that the chart's folder lacks are fetched first. */
  readonly buildsDependencies?: boolean;
  /** Whether a fetched chart of an exact version may be kept for later runs. */
  readonly keepsChart?: boolean;
  /** Set where other releases are deployed in the same run, and may bring its namespace and its kinds. */
  readonly isOneOfSeveral?: boolean;
  readonly deployTime?: readonly DeployTimeValue[];
  /** Where a finding stands that has no line of its own, if not in the chart. */
  readonly place?: Place;
  /** For a release that was found on the cluster: how its stored values relate to `values`. */
  readonly stored?: StoredValues;
  /** What was guessed or left out in finding it. */
  readonly unchecked?: readonly Unchecked[];
  /** A chart that is in no folder: an archive, or files by their paths in the chart. `chart` then only names it. */
  readonly heldChart?: Buffer | ReadonlyMap<string, Buffer | string>;
  /** Files that the chart's folder lacks, by their paths in it. */
  readonly addedFiles?: ReadonlyMap<string, Buffer>;
  readonly driver?: Driver;
  /** For a tool that works out the values, and leaves the rest to Helm's command line. */
  readonly feeder?: Feeder;
}

/** A value that the pipeline or a secret store fills in. */
export interface DeployTimeValue {
  readonly keys: Pointer;
  /** Its text, with a mark for each opaque part. */
  readonly pattern: string;
  readonly isSecret: boolean;
  readonly standIn?: Json;
}

/** What gives a release values beyond its files and settings. */
export interface Feeder {
  /** The lines that give it its values, the last writer first. */
  readonly sites: readonly Site[];
  /** What goes on top of the values files. */
  valuesWith(changed: Changes): Promise<{ readonly values: JsonObject; readonly settings: readonly Setting[] }>;
}

/** A controller that runs Helm, with the values of a HelmRelease or an Application. */
export interface Driver extends Feeder {
  readonly manager: string;
  /** Such as "the Flux HelmRelease shop/web". */
  readonly tool: string;
  /** Where a finding stands that has no line of its own. */
  readonly place: Place | undefined;
  /** Set where it runs `helm template` with these flags, and keeps no release. */
  readonly templateFlags?: readonly string[];
  readonly hasOpaqueValues?: boolean;
  /** Set where an upgrade creates the missing objects of the crds folder, or also replaces those that exist. */
  readonly upgradesCrds?: "Create" | "CreateReplace";
  /** The ways to give the release one more value in its definition. */
  readonly settingValue?: (keys: Pointer, value: Json) => Rewrite[];
  /** What it does to Helm's output. */
  finish(manifest: ManifestFile, changed: Changes): Promise<ManifestFile>;
}

/** One `--set`, or one of its relatives. */
export interface Setting {
  readonly flag: string;
  readonly argument: string;
}

/** The values in an argument such as `a=1,b={x,y}`, without their keys. */
export function valuesOf({ flag, argument }: Setting): string[] {
  if (flag === "--set-literal") return [argument.slice(argument.indexOf("=") + 1)];
  const withoutKeys = argument.replace(/(^|(?<!\\),)[^=,{"]*=/g, ",").replace(/"[^"]*"\s*:/g, "");
  return withoutKeys.split(/(?<!\\),|["{}[\]]/).map((value) => value.trim().replace(/\\(.)/g, "$1"));
}

export interface StoredValues {
  /** Those that no file explains. They go on top of the files, and are never shown. */
  readonly setAtDeployTime: JsonObject;
  /** Whether laying the files over all the stored values gives the same, so that Helm can be told to do that. */
  readonly canBeReused: boolean;
  /** A file that is taken to be the release's, although the deploy overrode all that it had. */
  readonly overriddenFile?: string;
}

/** Helm reads the argument of --values as a line of CSV, in which a comma would start another file. */
export function valuesArgument(file: string): string {
  return /[,"\n]/.test(file) ? `"${file.replaceAll('"', '""')}"` : file;
}

export function isUrl(text: string): boolean {
  return /^[a-z][\w+.-]+:\/\//i.test(text);
}

/** The keys that lead to a value. A list is one value, since Helm replaces it whole. */
export type ValueKeys = readonly string[];

export function valueLeaves(value: Json, keys: ValueKeys = []): ValueKeys[] {
  if (!isObject(value) || (isEmptyCollection(value) && keys.length > 0)) return [keys];
  return Object.entries(value).flatMap(([key, child]) => valueLeaves(child, [...keys, key]));
}

/** Merges values files as Helm does: maps by key, and anything else by taking the later one. */
export function mergeValues(layers: readonly JsonObject[]): JsonObject {
  const merged: JsonObject = {};
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer)))
    setField(merged, key, isObject(value) ? mergeValues([objectAt(merged, key), value]) : value);
  return merged;
}

export function valuesIn(file: SourceFile): JsonObject {
  return mergeValues(regionsOf(file).map(({ root }) => objectAt(root.value)));
}

const MAX_NAMED_KEYS = 4;

/** A few of the keys, for a message. A key and its value may have been read as one, as in `{password:value}`. */
export function spellKeys(leaves: readonly ValueKeys[]): string {
  const named = leaves.map((keys) => keys.map((key) => (isMalformedKey(key) ? HIDDEN_KEY : key)).join("."));
  return shortListOf(named, MAX_NAMED_KEYS);
}
