// `.fieldwise.yaml` states the sources that cannot be found, or that are deployed in a way that the cluster does not show.
import { join, resolve } from "node:path";
import picomatch from "picomatch";
import {
  arrayAt,
  dig,
  isObject,
  objectAt,
  stringAt,
  stringsAt,
  type Json,
  type JsonObject,
  type Pointer,
} from "../base/json";
import { listOf, quoted } from "../base/wording";
import { ReadError } from "../manifest/limits";
import { markOf, nearestNode, type SourceNode, type Span } from "../manifest/source-node";
import { readTree } from "../manifest/source-tree";
import { isChart } from "../sources/helm/chart";
import { kustomizationFile } from "../sources/kustomize/kustomization";
import { SourceError, type Statement } from "../sources/source";
import { readSourceFile, type SourceFile } from "../sources/source-file";
import { DISK, isFile } from "../system/files";
import { displayPath } from "../system/paths";

export const CONFIG_NAME = ".fieldwise.yaml";

export const ENTRY_KINDS = ["kustomize", "helm", "files", "flux", "argocd"] as const;
export const MODES = ["auto", "server-side", "forced", "client-side"] as const;
export const COMMON_KEYS = ["context", "namespace", "manager", "mode"];
export const HELM_KEYS = ["release", "values", "set"];
const LIST_KEYS = ["values", "set"];

export type EntryKind = (typeof ENTRY_KINDS)[number];

/** One item of `sources`. Its paths are absolute. */
export interface StatedEntry {
  readonly kind: EntryKind;
  readonly path: string;
  readonly statement: Statement;
  readonly release: string;
  readonly values: readonly string[];
  readonly set: readonly string[];
}

export interface ConfigProblem {
  readonly message: string;
  readonly span: Span;
}

export interface Config {
  readonly file: SourceFile;
  /** Those without a problem. */
  readonly entries: readonly StatedEntry[];
  readonly problems: readonly ConfigProblem[];
  isExcluded(path: string): boolean;
}

export function readConfig(root: string, file: SourceFile = readSourceFile(DISK, join(root, CONFIG_NAME))): Config {
  const problems: ConfigProblem[] = [];
  let tree: SourceNode | undefined;
  try {
    tree = readTree(file.text, "yaml");
  } catch (error) {
    if (!(error instanceof ReadError)) throw error;
    problems.push({ message: error.message, span: { start: error.offset, end: error.offset } });
  }
  const value = tree?.value ?? {};
  const report = (found: readonly Fault[]): boolean => {
    for (const [pointer, message] of found)
      if (tree) problems.push({ message, span: markOf(nearestNode(tree, pointer), file.text) });
    return found.length > 0;
  };
  report(faultsOfFile(value));
  const entries = arrayAt(value, "sources").flatMap((entry, index) => {
    const faults = faultsOfEntry(entry, root).map(([pointer, message]): Fault => [
      ["sources", index, ...pointer],
      message,
    ]);
    return report(faults) ? [] : [entryOf(objectAt(entry), root)];
  });
  // A pattern for a folder stands for all that is in it.
  const patterns = stringsAt(value, "exclude")
    .map((pattern) => pattern.replace(/^\.?\/|\/$/g, ""))
    .flatMap((pattern) => (pattern === "" ? [] : [pattern, `${pattern}/**`]));
  const matches = picomatch(patterns, { dot: true });
  return { file, entries, problems, isExcluded: (path) => matches(displayPath(path, root)) };
}

/** Throws a SourceError that names the line of each problem. */
export function requireValid(config: Config, cwd: string): Config {
  const { file, problems } = config;
  const lines = problems.map(
    ({ message, span }) => `${displayPath(file.path, cwd)}:${file.lines.at(span.start).line}: ${message}`,
  );
  if (lines.length > 0) throw new SourceError(lines.join(" "));
  return config;
}

type Fault = readonly [pointer: Pointer, message: string];

function faultsOfFile(value: Json): Fault[] {
  if (!isObject(value)) return [[[], 'The file must be a map with the keys "sources" and "exclude".']];
  return Object.entries(value).flatMap(([key, given]): Fault[] => {
    if (key !== "sources" && key !== "exclude")
      return [[[key], `${quoted(key)} is not a known key. Use "sources" or "exclude".`]];
    if (given === null || (key === "sources" ? Array.isArray(given) : isTextList(given))) return [];
    return [
      [[key], `${quoted(key)} must be a list of ${key === "sources" ? "entries" : 'patterns, such as ["test/**"]'}.`],
    ];
  });
}

function isTextList(value: Json): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

function faultsOfEntry(entry: Json, root: string): Fault[] {
  const [kind, ...others] = ENTRY_KINDS.filter((key) => dig(entry, key) !== undefined);
  if (!isObject(entry) || kind === undefined || others.length > 0)
    return [[others.slice(0, 1), `An entry needs exactly one of ${listOf(ENTRY_KINDS.map(quoted))}, with a path.`]];
  const known = [...COMMON_KEYS, ...(kind === "helm" ? HELM_KEYS : [])];
  const ofKeys = Object.entries(entry).flatMap(([key, value]): Fault[] => {
    const fault = (message: string): Fault[] => [[[key], message]];
    if (key !== kind && !known.includes(key))
      return fault(`A ${quoted(kind)} entry has no key ${quoted(key)}. It takes ${listOf(known)}.`);
    if (LIST_KEYS.includes(key)) return isTextList(value) ? [] : fault(`${quoted(key)} must be a list of strings.`);
    if (typeof value !== "string" || value === "")
      return fault(`${quoted(key)} must be a non-empty string. If it is a number, put it in quotes.`);
    return key === "mode" && !MODES.some((mode) => mode === value)
      ? fault(`"mode" must be one of ${MODES.join(", ")}.`)
      : [];
  });
  return ofKeys.length > 0 ? ofKeys : faultsOfPaths(entryOf(entry, root), root);
}

function faultsOfPaths({ kind, path, release, values }: StatedEntry, root: string): Fault[] {
  const missing = (pointer: Pointer, file: string, problem: string): Fault => [
    pointer,
    `${displayPath(file, root)} ${problem}. Paths are relative to the folder of ${CONFIG_NAME}.`,
  ];
  if (!DISK.stat(path)) return [missing([kind], path, "does not exist")];
  if (kind === "kustomize" && kustomizationFile(DISK, path) === undefined)
    return [missing([kind], path, "contains no kustomization.yaml")];
  if (kind === "flux" && isFile(DISK, path)) return [missing([kind], path, "is a file, but Flux deploys a folder")];
  if (kind !== "helm") return [];
  if (!isChart(DISK, path) && !isFile(DISK, path)) return [missing([kind], path, "contains no Chart.yaml")];
  if (release === "") return [[[kind], 'A "helm" entry needs the name of its release. Add "release".']];
  return values.flatMap((file, index) =>
    isFile(DISK, file) ? [] : [missing(["values", index], file, "does not exist")],
  );
}

function entryOf(entry: JsonObject, root: string): StatedEntry {
  const kind = ENTRY_KINDS.find((key) => key in entry) ?? "files";
  return {
    kind,
    path: resolve(root, stringAt(entry, kind) ?? ""),
    statement: {
      context: stringAt(entry, "context"),
      namespace: stringAt(entry, "namespace"),
      manager: stringAt(entry, "manager"),
      mode: MODES.find((mode) => mode === entry.mode),
    },
    release: stringAt(entry, "release") ?? "",
    values: stringsAt(entry, "values").map((file) => resolve(root, file)),
    set: stringsAt(entry, "set"),
  };
}
