import { dirname, join, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { tried } from "../../base/errors";
import { groupBy } from "../../base/groups";
import { arrayAt, dig, objectAt, stringAt, stringsAt, type Json, type Pointer } from "../../base/json";
import { cached, once, perObject } from "../../base/memo";
import { identityOfObject } from "../../fields/identity";
import { isFile, isFolder, withRealPaths, type Files } from "../../system/files";
import { pathKey } from "../../system/paths";
import { readSourceFile, regionsAt, regionsOf, type Region, type SourceFile } from "../source-file";
import { lastKey, leafPointers } from "../trace/site";

export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** One kustomization file and what it refers to on disk. Remote bases are left to kustomize. */
export interface Kustomization {
  readonly disk: Files;
  readonly folder: string;
  readonly file: SourceFile;
  readonly region: Region | undefined;
  /** The folders of its bases and components. */
  readonly children: readonly string[];
  readonly resources: readonly string[];
  readonly patches: readonly string[];
  /** Every file that it names, those above included. */
  readonly named: readonly string[];
  /** The paths whose text or appearance changes what it refers to: its plugins' files, and what it names in vain. */
  readonly deciding: readonly string[];
  /** What kustomize loads for it, as written and as a path. One that is not on disk is remote, or a mistake. */
  loaded(): readonly { readonly text: string; readonly path: string }[];
}

export function kustomizationFile(disk: Files, folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((path) => isFile(disk, path));
}

const KEYS_OF_PATHS =
  /^(resources|bases|components|crds|files|envs?|path|configurations|transformers|generators|validators|patchesStrategicMerge)$/;

function isLoaded(pointer: Pointer): boolean {
  return (
    KEYS_OF_PATHS.test(lastKey(pointer)) &&
    !pointer.some((key) => /[lL]abels|nnotations|pairs|fieldSpecs/.test(String(key)))
  );
}

/** The texts that may be paths. A generator's file may have a key before it. */
function pathsIn({ root }: Region, isWanted: (pointer: Pointer) => boolean = () => true): string[] {
  return leafPointers(root)
    .filter(isWanted)
    .map((pointer) =>
      (stringAt(root.value, ...pointer) ?? "").replace(lastKey(pointer) === "files" ? /^[^=]*=/ : "", ""),
    )
    .filter((text) => text !== "" && !text.includes("\n"));
}

/** kustomize follows the links to a folder before it goes up from there. A path keeps its spelling where it can. */
function resolverIn(disk: Files, folder: string): (text: string) => string {
  const realOf = (path: string): string => withRealPaths(disk, [path]).at(-1) ?? path;
  const real = once(() => realOf(folder));
  return (text) => {
    const written = resolve(folder, text);
    if (!text.includes("..") || real() === folder) return written;
    return realOf(written) === realOf(resolve(real(), text)) ? written : resolve(real(), text);
  };
}

export function readKustomization(disk: Files, folder: string): Kustomization | undefined {
  const path = kustomizationFile(disk, folder);
  return path === undefined ? undefined : kustomizationIn(disk, readSourceFile(disk, path));
}

/** By text, so never out of date. One search of a repository asks for the files of each source several times. */
const parsed = new LRUCache<string, readonly Region[]>({
  maxSize: 2 ** 20,
  sizeCalculation: (_regions, text) => text.length + 1,
});

/** The document of a kustomization file. */
export function regionOfKustomization(file: SourceFile): Region | undefined {
  const [region] = cached<string, readonly Region[]>(parsed, file.text, () => regionsOf(file));
  return region && { ...region, file };
}

export function kustomizationIn(disk: Files, file: SourceFile): Kustomization {
  const folder = dirname(file.path);
  const region = regionOfKustomization(file);
  const value = region?.root.value;
  const pathOf = resolverIn(disk, folder);
  const listed = (...keys: string[]): string[] => keys.flatMap((key) => stringsAt(value, key)).map(pathOf);
  const patchPath = (patch: Json): string => pathOf(stringAt(patch) ?? stringAt(patch, "path") ?? ".");
  const plugins = listed("transformers", "generators").filter((path) => isFile(disk, path));
  const documents = [...(region ? [region] : []), ...plugins.flatMap((plugin) => regionsAt(disk, plugin))];
  // Any text that is the path of a file counts as a reference, so no list of kustomize's fields can fall behind.
  const paths = documents.flatMap((document) => pathsIn(document)).map(pathOf);
  const named = new Set(paths.filter((path) => isFile(disk, path)));
  return {
    disk,
    folder,
    file,
    region,
    children: listed("resources", "bases", "components", "transformers", "generators").filter((child) =>
      isFolder(disk, child),
    ),
    resources: listed("resources").filter((path) => isFile(disk, path)),
    patches: ["patchesStrategicMerge", "patches", "patchesJson6902"]
      .flatMap((key) => arrayAt(value, key))
      .map(patchPath)
      .filter((path) => isFile(disk, path)),
    named: [...named],
    deciding: [...plugins, ...paths.filter((path) => !named.has(path))],
    loaded: () =>
      documents.flatMap((document) => pathsIn(document, isLoaded)).map((text) => ({ text, path: pathOf(text) })),
  };
}

/** Folders that link to each other have more paths than could ever be walked. */
const MAX_LAYERS = 5000;

/** A kustomization and all below it, the last writer first. */
export function layersOf(
  disk: Files,
  folder: string,
  read = (folder: string): Kustomization | undefined => readKustomization(disk, folder),
): Kustomization[] {
  const seen = new Set<string>();
  const below = (path: string, above: readonly string[]): Kustomization[] => {
    if (seen.has(pathKey(path)) || seen.size >= MAX_LAYERS) return [];
    seen.add(pathKey(path));
    // A link may lead back up, under a new path each time. kustomize refuses that.
    const real = tried(() => disk.realPath(path)) ?? path;
    const own = above.includes(real) ? undefined : read(path);
    return own ? [own, ...own.children.toReversed().flatMap((child) => below(child, [...above, real]))] : [];
  };
  return below(folder, []);
}

export function filesOf(layers: readonly Kustomization[]): string[] {
  return [...new Set(layers.flatMap(({ file, named }) => [file.path, ...named]))];
}

/** The files of the layers that exist, and those that they load in vain, which may have just been deleted. */
export function inputsOfLayers(disk: Files, layers: readonly Kustomization[]): string[] {
  // A remote base may carry a token in its address.
  const local = layers.flatMap((layer) => layer.loaded()).filter(({ text }) => !/[:@?]/.test(text));
  const missing = local.map(({ path }) => path).filter((path) => !disk.stat(path));
  const bare = layers
    .flatMap(({ children }) => children)
    .filter((child) => kustomizationFile(disk, child) === undefined);
  const lost = bare.flatMap((child) => KUSTOMIZATION_NAMES.map((name) => join(child, name)));
  return [...filesOf(layers).filter((path) => isFile(disk, path)), ...missing, ...lost];
}

/** What kustomize needs for it beyond the files on disk, as it is written. */
export function remoteIn(layer: Kustomization): string[] {
  return layer.loaded().flatMap(({ path, text }) => (layer.disk.stat(path) ? [] : text));
}

/** What an error of kustomize may quote from an overlay: its paths, the keys of its kustomizations, and the names of objects. */
export function safeTextsOfOverlay(disk: Files, folder: string): string[] {
  const layers = layersOf(disk, folder);
  const inKustomizations = layers.flatMap(({ region }) => {
    const keys = region ? leafPointers(region.root).flat() : [];
    const references = ["resources", "bases", "components"].flatMap((key) => stringsAt(region?.root.value, key));
    // A remote base may carry a token in its address.
    const paths = references.filter((reference) => !/[@?\n]/.test(reference));
    return [...keys.map(String).filter((key) => /^[A-Za-z]+$/.test(key)), ...paths];
  });
  const names = layers
    .flatMap(({ resources, patches }) => [...resources, ...patches])
    .flatMap((path) => regionsAt(disk, path))
    .flatMap(({ root }) => Object.values({ ...identityOfObject(objectAt(root.value)) }).flatMap((word) => word ?? []));
  return [folder, ...filesOf(layers), ...inKustomizations, ...names];
}

export function isComponent({ region }: Kustomization): boolean {
  return dig(region?.root.value, "kind") === "Component";
}

/** Those that no other includes, or only those that they include themselves. A component is never deployed by itself. */
export function overlaysAmong(kustomizations: readonly Kustomization[]): Kustomization[] {
  const edges = kustomizations.flatMap((parent) => parent.children.map((child) => ({ parent, child })));
  const parents = groupBy(edges, ({ child }) => pathKey(child));
  const allAbove = perObject((one: Kustomization): ReadonlySet<Kustomization> => {
    const found = new Set([one]);
    for (const { folder } of found) for (const { parent } of parents.get(pathKey(folder)) ?? []) found.add(parent);
    return found;
  });
  return kustomizations.filter((one) => !isComponent(one) && [...allAbove(one)].every((top) => allAbove(top).has(one)));
}
