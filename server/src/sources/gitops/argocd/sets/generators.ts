// The sets of parameters that an ApplicationSet's generators give, worked out from the work tree.
import { posix } from "node:path";
import { groupBy } from "../../../../base/groups";
import {
  arrayAt,
  dig,
  isObject,
  nonEmpty,
  objectAt,
  stringAt,
  stringifyJson,
  stringsAt,
  type Json,
  type JsonObject,
} from "../../../../base/json";
import { quoted } from "../../../../base/wording";
import { ClusterError } from "../../../../cluster/failure";
import { OPAQUE } from "../../../../fields/opaque";
import { readTreeIfValid } from "../../../../manifest/edits";
import { selects } from "../../../../predict/validation/metadata";
import { displayPath } from "../../../../system/paths";
import { mergeValues } from "../../../helm/upgrade";
import { NotAtHand, SourceError } from "../../../program";
import { readChanged, regionsOf, type Changes } from "../../../source-file";
import { isThisRepository, pathIn, type Repository } from "../../repository";
import { IN_CLUSTER, type RegisteredCluster } from "../destination";
import { fixedPartOf, matches, matchesPath } from "../patterns";
import type { Filler } from "./templates";

export interface Parameters {
  /** Nested for a Go template, and else flat, with dots in the names. */
  readonly values: JsonObject;
  /** The files that they were read from. */
  readonly files: readonly string[];
}

export interface Generation {
  readonly repository: Repository;
  readonly isGo: boolean;
  readonly fill: Filler;
  readonly changed: Changes;
  /** Those that Git has or would add, from the repository's root. */
  readonly paths: () => Promise<readonly string[]>;
  readonly clusters: () => Promise<readonly RegisteredCluster[] | ClusterError>;
  readonly isWorkTree: (revision: string) => Promise<boolean>;
  /** Is told of each folder in which a new file or folder may give another Application. */
  readonly onSearched: (folder: string) => void;
}

interface Generator {
  /** Any other key makes it one that is not followed. */
  readonly keys: readonly string[];
  readonly run: (spec: JsonObject, generation: Generation) => Promise<Parameters[]>;
}

const GENERATORS: Readonly<Partial<Record<string, Generator>>> = {
  list: { keys: ["elements", "elementsYaml"], run: (spec, generation) => Promise.resolve(listed(spec, generation)) },
  git: {
    keys: ["repoURL", "revision", "directories", "files", "pathParamPrefix", "values", "requeueAfterSeconds"],
    run: fromGit,
  },
  clusters: { keys: ["selector", "values"], run: fromClusters },
  matrix: { keys: ["generators"], run: matrix },
  merge: { keys: ["generators", "mergeKeys"], run: merged },
};

/** Rejects with NotAtHand for a generator that Fieldwise does not follow, and with a ClusterError. */
export async function generate(entry: JsonObject, generation: Generation): Promise<Parameters[]> {
  const { selector, ...rest } = entry;
  const [[name, spec] = ["", {}], ...others] = Object.entries(rest);
  const generator = Object.hasOwn(GENERATORS, name) ? GENERATORS[name] : undefined;
  if (!generator || others.length > 0) throw new NotAtHand(`Fieldwise does not follow its generator ${quoted(name)}.`);
  // The controller writes an empty template into each generator.
  const extra = Object.entries(objectAt(spec)).find(
    ([key, value]) =>
      !generator.keys.includes(key) && Object.values(flattened(value)).some((text) => text !== "" && text !== "false"),
  );
  if (extra)
    throw new NotAtHand(`Fieldwise does not follow the key ${quoted(extra[0])} of its generator ${quoted(name)}.`);
  const all = await generator.run(objectAt(spec), generation);
  return all.filter(({ values }) => selects(selector ?? {}, flattened(values)));
}

function flattened(value: Json, prefix = ""): JsonObject {
  if (typeof value !== "object" || value === null) return { [prefix]: value === null ? "" : String(value) };
  const inner = Object.entries(value).map(([key, child]) => flattened(child, prefix === "" ? key : `${prefix}.${key}`));
  return Object.fromEntries(inner.flatMap((map) => Object.entries(map)));
}

function inStyle(values: JsonObject, { isGo }: Generation): JsonObject {
  return isGo ? values : flattened(values);
}

function listed(spec: JsonObject, generation: Generation): Parameters[] {
  const written = readTreeIfValid(stringAt(spec, "elementsYaml") ?? "", "yaml")?.value;
  return [...arrayAt(spec, "elements"), ...arrayAt(written)].map((one) => ({
    values: inStyle(objectAt(one), generation),
    files: [],
  }));
}

/** As a name for an object. */
function normalized(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^-a-z0-9.]/g, "-")
    .slice(0, 253)
    .replace(/^[-.]+|[-.]+$/g, "");
}

/** A generator's own `values` may use its other parameters. */
async function withValues(all: readonly Parameters[], spec: JsonObject, generation: Generation): Promise<Parameters[]> {
  if (!isObject(spec.values)) return [...all];
  const filled = await generation.fill(
    spec.values,
    all.map(({ values }) => values),
  );
  return all.map((one, index) => ({
    ...one,
    values: { ...one.values, ...inStyle({ values: filled[index] ?? {} }, generation) },
  }));
}

async function fromGit(spec: JsonObject, generation: Generation): Promise<Parameters[]> {
  const { repository, isGo, changed } = generation;
  const revision = nonEmpty(stringAt(spec, "revision")) ?? "HEAD";
  if (!isThisRepository(repository, stringAt(spec, "repoURL"), ".") || !(await generation.isWorkTree(revision)))
    throw new NotAtHand("Its Git generator reads another repository or revision than the work tree.");
  const isOfFolders = arrayAt(spec, "directories").length > 0;
  const rules = arrayAt(spec, isOfFolders ? "directories" : "files").map((rule) => ({
    pattern: stringAt(rule, "path") ?? "",
    excludes: dig(rule, "exclude") === true,
  }));
  for (const { pattern } of rules) generation.onSearched(pathIn(repository, fixedPartOf(pattern)));
  const paths = await generation.paths();
  const foldersOf = (path: string): string[] =>
    posix.dirname(path) === "." ? [] : [posix.dirname(path), ...foldersOf(posix.dirname(path))];
  const candidates = isOfFolders
    ? [...new Set(paths.flatMap(foldersOf))].filter((folder) => !/(^|\/)\./.test(folder))
    : paths;
  const chosen = candidates.toSorted().filter((path) => {
    const fitting = rules.filter(({ pattern }) =>
      isOfFolders ? matchesPath(pattern, path, true) : matches(pattern, path),
    );
    return fitting.length > 0 && !fitting.some(({ excludes }) => excludes);
  });

  const ofPath = (folder: string, filename?: string): JsonObject => {
    const [basename, segments] = [posix.basename(folder), folder.split("/")];
    const names = {
      basename,
      basenameNormalized: normalized(basename),
      ...(filename !== undefined && { filename, filenameNormalized: normalized(filename) }),
    };
    const own: JsonObject = isGo
      ? { path: { path: folder, segments, ...names } }
      : {
          path: folder,
          ...flattened(names, "path"),
          ...Object.fromEntries(segments.map((part, index) => [`path[${index}]`, part])),
        };
    const prefix = nonEmpty(stringAt(spec, "pathParamPrefix"));
    return prefix === undefined ? own : inStyle({ [prefix]: own }, generation);
  };
  const all = chosen.flatMap((path): Parameters[] => {
    if (isOfFolders) return [{ values: ofPath(path), files: [] }];
    const file = readChanged(repository.disk, pathIn(repository, path), changed);
    const content = regionsOf(file)[0]?.root.value ?? (/^\s*[^#\s]/m.test(file.text) ? "" : {});
    const entries = Array.isArray(content) ? content : [content];
    if (!entries.every(isObject))
      throw new SourceError(
        `Its Git generator reads ${displayPath(file.path, repository.root)}, which is no map or list of maps. Correct that file.`,
      );
    return entries.map((entry) => ({
      values: { ...inStyle(entry, generation), ...ofPath(posix.dirname(path), posix.basename(path)) },
      files: [file.path],
    }));
  });
  return withValues(all, spec, generation);
}

async function fromClusters(spec: JsonObject, generation: Generation): Promise<Parameters[]> {
  const registered = await generation.clusters();
  if (registered instanceof ClusterError) throw registered;
  const selector = objectAt(spec, "selector");
  const all: JsonObject[] = registered
    .filter(({ labels }) => selects(selector, labels))
    .map(({ name, server, project, labels, annotationKeys }) => {
      // The annotations of a Secret are never shown.
      const annotations = Object.fromEntries(annotationKeys.map((key) => [key, OPAQUE]));
      return { name, nameNormalized: normalized(name), server, project, metadata: { labels, annotations } };
    });
  const hasOwn =
    Object.keys(flattened(selector)).length === 0 && !registered.some(({ server }) => server === IN_CLUSTER.server);
  if (hasOwn) all.push({ ...IN_CLUSTER, nameNormalized: IN_CLUSTER.name, project: "" });
  return withValues(
    all.map((values) => ({ values: inStyle(values, generation), files: [] })),
    spec,
    generation,
  );
}

function combined(earlier: Parameters, later: Parameters): Parameters {
  return { values: mergeValues([earlier.values, later.values]), files: [...earlier.files, ...later.files] };
}

/** The second generator may use the parameters of the first, whose values win. */
async function matrix(spec: JsonObject, generation: Generation): Promise<Parameters[]> {
  const [first, second, ...more] = arrayAt(spec, "generators").map((one) => objectAt(one));
  if (!first || !second || more.length > 0)
    throw new SourceError("Its matrix must have exactly two generators. Correct it.");
  const rows = await generate(first, generation);
  const filled = await generation.fill(
    second,
    rows.map(({ values }) => values),
  );
  const columns = await Promise.all(filled.map((one) => generate(one, generation)));
  return rows.flatMap((row, index) => (columns[index] ?? []).map((column) => combined(column, row)));
}

async function merged(spec: JsonObject, generation: Generation): Promise<Parameters[]> {
  const [base = [], ...others] = await Promise.all(
    arrayAt(spec, "generators").map((one) => generate(objectAt(one), generation)),
  );
  const keyOf = ({ values }: Parameters): string =>
    stringifyJson(stringsAt(spec, "mergeKeys").map((key) => values[key] ?? null));
  if ([base, ...others].some((all) => groupBy(all, keyOf).size < all.length))
    throw new SourceError(
      "Its merge generator gets two sets of parameters with the same merge keys. Make them differ.",
    );
  return base.map((own) =>
    others
      .flat()
      .filter((other) => keyOf(other) === keyOf(own))
      .reduce(combined, own),
  );
}
