// `.fieldwise.yaml` declares the sources that cannot be found, or that are deployed in a way that the cluster does not show.
import { join, resolve } from "node:path";
import picomatch from "picomatch";
import * as z from "zod/mini";
import { causeOf } from "../base/errors";
import { arrayAt, dig, isObject, nonEmpty, stringifyJson, stringsAt, type Json, type Pointer } from "../base/json";
import { once } from "../base/memo";
import { listOf, quoted } from "../base/wording";
import { AUTO } from "../managers/applier";
import { APPLY_MODES } from "../managers/deployer";
import { LIMITS, ReadError } from "../manifest/limits";
import { markOf, nearestNode, type SourceNode, type Span } from "../manifest/source-node";
import { readTree } from "../manifest/source-tree";
import { CONFIG_NAME, type Declaration, type Fault } from "../sources/declaration";
import { SourceError } from "../sources/program";
import { DECLARABLE } from "../sources/registry";
import { sourceFileOf, type SourceFile } from "../sources/source-file";
import type { Place } from "../sources/trace/rendering";
import { placeOfSite } from "../sources/trace/site";
import { CAUSES, type Unchecked } from "../sources/unchecked";
import type { Files } from "../system/files";
import { rootAround } from "../system/git";
import { displayPath, isInside } from "../system/paths";
import type { Acceptance } from "./acceptance";

export const MODES = [AUTO, ...APPLY_MODES] as const;
export const COMMON_KEYS = ["context", "namespace", "manager", "mode"];
export const NOTHING_IS_WRITTEN = "Nothing is written until that is corrected.";
const SETTING_NAME = "The setting fieldwise.sources";

export interface Config {
  /** What a sentence calls it. */
  readonly name: string;
  /** Its paths count from here. */
  readonly root: string;
  readonly file: SourceFile;
  /** Those without a problem. */
  readonly declarations: readonly Declaration[];
  readonly accept: readonly Acceptance[];
  readonly problems: readonly { readonly message: string; readonly span: Span }[];
  isExcluded(path: string): boolean;
}

const schemas = once(() => {
  const name = z.optional(z.string().check(z.minLength(1)));
  const list = z.optional(z.array(z.string()));
  return {
    file: z.strictObject({
      sources: z.nullish(z.array(z.custom<Json>())),
      exclude: z.nullable(list),
      accept: z.nullish(z.array(z.custom<Json>())),
    }),
    acceptance: z.strictObject({
      code: z.string().check(z.minLength(1)),
      reason: z.string().check(z.regex(/\S/)),
      cause: z.optional(z.enum(CAUSES)),
      kind: name,
      name,
      namespace: name,
      path: name,
      source: name,
    }),
    entry: z.catchall(
      z.object({
        mode: z.optional(z.enum(MODES)),
        ...{ values: list, set: list, deployTime: list, selector: list },
        plainHttp: z.optional(z.boolean()),
      }),
      name,
    ),
  };
});

/** What each key must be, where that is not a name. */
const EXPECTED: Readonly<Record<string, string | undefined>> = {
  sources: "a list of entries",
  accept: "a list of entries",
  code: "the code of a finding, or unchecked",
  reason: "a sentence that says why this is accepted",
  cause: `one of ${CAUSES.join(", ")}`,
  exclude: 'a list of patterns, such as ["test/**"]',
  values: "a list of strings",
  set: "a list of strings",
  deployTime: "a list of names, such as [image.tag] or [TAG]",
  selector: "a list of selectors, such as [tier=web]",
  plainHttp: "true or false",
  mode: `one of ${MODES.join(", ")}`,
};

/** The file of the repository around each folder. */
export function readConfigs(disk: Files, folders: readonly string[]): Config[] {
  return Array.from(new Set(folders.map((folder) => rootAround(folder, disk))), (root) => {
    const path = join(root, CONFIG_NAME);
    const unread = (message: string): Config => ({
      ...readConfig(disk, root, sourceFileOf(path, "")),
      problems: [{ message, span: { start: 0, end: 0 } }],
    });
    if ((disk.stat(path)?.size ?? 0) > LIMITS.fileBytes) return unread("It is larger than 16 MiB. Shorten it.");
    try {
      const isThere = (disk.stat(path) ?? disk.linkTarget(path)) !== undefined;
      return readConfig(disk, root, sourceFileOf(path, isThere ? disk.read(path) : ""));
    } catch (error) {
      return unread(
        `It cannot be read (${causeOf(error)}). Check its permissions, and where it leads if it is a link.`,
      );
    }
  });
}

/** Each entry of the setting counts in those of the folders that have its paths. */
export function readSetting(disk: Files, folders: readonly string[], setting: Json | undefined): Config[] {
  const parts = Array.isArray(setting) ? setting.map((entry) => [entry]) : [setting ?? null];
  return parts.flatMap((sources) => {
    const file = sourceFileOf("", stringifyJson({ sources }));
    const configs = folders.map((root) => ({ ...readConfig(disk, root, file), name: SETTING_NAME }));
    const valid = configs.filter(({ problems }) => problems.length === 0);
    return valid.length > 0 ? valid : configs.slice(0, 1);
  });
}

export function readConfig(disk: Files, root: string, file: SourceFile): Config {
  const config = { name: CONFIG_NAME, root, file, declarations: [], accept: [], isExcluded: () => false };
  let tree: SourceNode | undefined;
  try {
    tree = file.text === "" ? undefined : readTree(file.text, "yaml");
  } catch (error) {
    if (!(error instanceof ReadError)) throw error;
    return { ...config, problems: [{ message: error.message, span: { start: error.offset, end: error.offset } }] };
  }
  if (!tree) return { ...config, problems: [] };
  const value = tree.value ?? {};
  const placeOf = (index: number): Place =>
    placeOfSite({
      file,
      span: markOf(nearestNode(tree, ["sources", index]), file.text),
      role: { label: "the declaration" },
    });
  const entries = arrayAt(value, "sources").map((entry, index) =>
    readEntry(disk, entry, root, file.path === "" ? undefined : placeOf(index)),
  );
  const accepted = arrayAt(value, "accept").map((entry) => schemas().acceptance.safeParse(entry));
  const within = (pointer: Pointer, faults: readonly Fault[]): Fault[] =>
    faults.map((fault) => ({ ...fault, pointer: [...pointer, ...fault.pointer] }));
  const faults = [
    ...faultsIn(schemas().file.safeParse(value).error),
    ...entries.flatMap((entry, index) => within(["sources", index], Array.isArray(entry) ? entry : [])),
    ...accepted.flatMap(({ error }, index) => within(["accept", index], faultsIn(error, ACCEPT_WORDS))),
  ];
  const lineOf = (pointer: Pointer): number => file.lines.at(nearestNode(tree, pointer).head.start).line;
  const base = file.path === "" ? "the workspace folder" : `the folder of ${CONFIG_NAME}`;
  const problems = faults.map(({ pointer, problem, path }) => ({
    message: path === undefined ? problem : `${displayPath(path, root)} ${problem}. Paths are relative to ${base}.`,
    span: markOf(nearestNode(tree, pointer), file.text),
  }));
  // A pattern for a folder stands for all that is in it.
  const patterns = stringsAt(value, "exclude")
    .map((pattern) => pattern.replace(/^\.?\/|\/$/g, ""))
    .flatMap((pattern) => (pattern === "" ? [] : [pattern, `${pattern}/**`]));
  const matches = picomatch(patterns, { dot: true });
  return {
    ...config,
    declarations: entries.flatMap((entry) => (Array.isArray(entry) ? [] : entry)),
    accept: accepted.flatMap(({ data }, index) => (data ? { ...data, root, line: lineOf(["accept", index]) } : [])),
    problems,
    isExcluded: (path) => patterns.length > 0 && isInside(path, root) && matches(displayPath(path, root)),
  };
}

/** Each problem with its line. Undefined if there is none. */
export function describeMistakes(configs: readonly Config[], cwd: string): string | undefined {
  const lines = configs.flatMap(({ name, file, problems }) =>
    problems.map(({ message, span }) => {
      const place = file.path === "" ? name : `${displayPath(file.path, cwd)}:${file.lines.at(span.start).line}`;
      return `${place}: ${message}`;
    }),
  );
  return nonEmpty(lines.join(" "));
}

/** A mistake may hide the context that a source is bound to. */
export function requireNoMistake(configs: readonly Config[], cwd: string, consequence = ""): void {
  const mistakes = describeMistakes(configs, cwd);
  if (mistakes !== undefined) throw new SourceError(`${mistakes} ${consequence}`.trimEnd());
}

const FILE_WORDS = { subject: "The file", keys: '"sources", "exclude" and "accept"' };
const ACCEPT_WORDS = {
  subject: "An entry",
  keys: '"code" and "reason", and may add "cause", "kind", "name", "namespace", "path" and "source"',
};

function faultsIn(error: z.core.$ZodError | undefined, { subject, keys } = FILE_WORDS): Fault[] {
  const faults = (error?.issues ?? []).flatMap((issue): Fault[] => {
    if (issue.code === "unrecognized_keys")
      return issue.keys.map((key) => ({
        pointer: [key],
        problem: `${quoted(key)} is not a known key. ${subject} takes ${keys}.`,
      }));
    if (issue.path.length === 0) return [{ pointer: [], problem: `${subject} must be a map. It takes ${keys}.` }];
    const key = String(issue.path[0]);
    return [
      {
        pointer: [key],
        problem: `${quoted(key)} must be ${EXPECTED[key] ?? "a non-empty string. If it is a number, put it in quotes"}.`,
      },
    ];
  });
  return [...new Map(faults.map((fault) => [fault.problem, fault])).values()];
}

function readEntry(disk: Files, entry: Json, root: string, place: Place | undefined): Declaration | Fault[] {
  const kinds = Object.keys(DECLARABLE);
  const [kind, ...others] = kinds.filter((key) => dig(entry, key) !== undefined);
  if (!isObject(entry) || kind === undefined || others.length > 0)
    return [
      {
        pointer: others.slice(0, 1),
        problem: `An entry needs exactly one of ${listOf(kinds.map(quoted))}, with a path.`,
      },
    ];
  const known = [...COMMON_KEYS, ...(DECLARABLE[kind]?.keys ?? [])];
  const unknown = Object.keys(entry).filter((key) => key !== kind && !known.includes(key));
  if (unknown.length > 0)
    return unknown.map((key) => ({
      pointer: [key],
      problem: `A ${quoted(kind)} entry has no key ${quoted(key)}. It takes ${listOf(known)}.`,
    }));
  const { data, error } = schemas().entry.safeParse(entry);
  if (!data) return faultsIn(error);
  const {
    context,
    namespace,
    manager,
    mode,
    release = "",
    values = [],
    set = [],
    deployTime = [],
    selector = [],
  } = data;
  const { repo, version, plainHttp, applyset, environment, [kind]: written = "" } = data;
  const path = resolve(root, written);
  const declaration = {
    ...{
      kind,
      path,
      written,
      place,
      release,
      set,
      deployTime,
      repo,
      version,
      plainHttp,
      applyset,
      environment,
      selector,
    },
    statement: { context, namespace, manager, mode },
    values: values.map((file) => resolve(root, file)),
  };
  const isRemote = DECLARABLE[kind]?.isRemote?.(declaration) ?? false;
  const faults =
    isRemote || disk.stat(path)
      ? (DECLARABLE[kind]?.faultsOf?.(declaration, disk) ?? [])
      : [{ pointer: [kind], path, problem: "does not exist" }];
  return faults.length > 0 ? faults : isRemote ? { ...declaration, path: join(root, CONFIG_NAME) } : declaration;
}

export function uncheckedOfMistakes(configs: readonly Config[], cwd: string): Unchecked[] {
  const reason = describeMistakes(configs, cwd);
  return reason === undefined ? [] : [{ cause: "build", what: "the declared sources", reason }];
}
