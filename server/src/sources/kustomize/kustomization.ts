import { basename, dirname, join, resolve } from "node:path";
import { arrayAt, dig, stringAt, stringsAt, type Json } from "../../base/json";
import { isFile, isFolder, type Files } from "../../system/files";
import { pathKey } from "../../system/paths";
import { readSourceFile, regionsOf, type Region, type SourceFile } from "../source-file";
import { leafPointers } from "../trace/site";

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
  /** The documents that configure its transformers and generators. */
  readonly configurations: readonly Region[];
  /** Every file that it names, those above included. */
  readonly named: readonly string[];
  /** The paths whose text or appearance changes what it refers to: its plugins' files, and what it names in vain. */
  readonly deciding: readonly string[];
}

export function kustomizationFile(disk: Files, folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((path) => isFile(disk, path));
}

/** Any text that is the path of a file counts as a reference, so no list of kustomize's fields can fall behind. */
function pathsIn(region: Region, folder: string): string[] {
  return leafPointers(region.root)
    .map((pointer) => stringAt(region.root.value, ...pointer) ?? "")
    .filter((text) => text !== "" && !text.includes("\n"))
    .map((text) => resolve(folder, text.slice(text.indexOf("=") + 1)));
}

export function readKustomization(disk: Files, folder: string): Kustomization | undefined {
  const path = kustomizationFile(disk, folder);
  return path === undefined ? undefined : kustomizationIn(disk, readSourceFile(disk, path));
}

const MAX_KEPT_CHARACTERS = 2 ** 20;
/** By text, so never out of date. One search of a repository asks for the files of each source several times. */
const parsed = { regions: new Map<string, Region | undefined>(), characters: 0 };

/** The document of a kustomization file. */
export function regionOfKustomization(file: SourceFile): Region | undefined {
  const { text } = file;
  if (!parsed.regions.has(text)) {
    if (parsed.characters > MAX_KEPT_CHARACTERS) Object.assign(parsed, { regions: new Map(), characters: 0 });
    parsed.regions.set(text, regionsOf(file)[0]);
    parsed.characters += text.length;
  }
  const region = parsed.regions.get(text);
  return region && { ...region, file };
}

export function kustomizationIn(disk: Files, file: SourceFile): Kustomization {
  const folder = dirname(file.path);
  const region = regionOfKustomization(file);
  const value = region?.root.value;
  const listed = (...keys: string[]): string[] =>
    keys.flatMap((key) => stringsAt(value, key)).map((text) => resolve(folder, text));
  const patchPath = (patch: Json): string => resolve(folder, stringAt(patch) ?? stringAt(patch, "path") ?? ".");
  const plugins = listed("transformers", "generators").filter((path) => isFile(disk, path));
  const configurations = plugins.flatMap((plugin) => regionsOf(readSourceFile(disk, plugin)));
  const paths = [...(region ? [region] : []), ...configurations].flatMap((source) => pathsIn(source, folder));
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
    configurations,
    named: [...named],
    deciding: [...plugins, ...paths.filter((path) => !named.has(path))],
  };
}

/** A kustomization and all below it, the last writer first. */
export function layersOf(
  disk: Files,
  folder: string,
  read = (folder: string): Kustomization | undefined => readKustomization(disk, folder),
  seen = new Set<string>(),
): Kustomization[] {
  const own = seen.has(pathKey(folder)) ? undefined : read(folder);
  seen.add(pathKey(folder));
  return own ? [own, ...own.children.toReversed().flatMap((child) => layersOf(disk, child, read, seen))] : [];
}

export function filesOf(layers: readonly Kustomization[]): string[] {
  return [...new Set(layers.flatMap(({ file, named }) => [file.path, ...named]))];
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
    .flatMap((path) => regionsOf(readSourceFile(disk, path)))
    .flatMap(({ root: { value } }) =>
      [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"]].flatMap(
        (pointer) => stringAt(value, ...pointer) ?? [],
      ),
    );
  return [folder, ...filesOf(layers), ...inKustomizations, ...names];
}

export function isComponent({ region }: Kustomization): boolean {
  return dig(region?.root.value, "kind") === "Component";
}

/** Those that none of the others includes. A component is never deployed by itself. */
export function overlaysAmong(kustomizations: readonly Kustomization[]): Kustomization[] {
  const included = new Set(kustomizations.flatMap(({ children }) => children).map((child) => pathKey(child)));
  return kustomizations.filter((one) => !included.has(pathKey(one.folder)) && !isComponent(one));
}

/** The kustomizations whose files are among these. */
export function kustomizationsAmong(
  disk: Files,
  files: readonly string[],
  read = (folder: string): Kustomization | undefined => readKustomization(disk, folder),
): Kustomization[] {
  return files
    .filter((file) => KUSTOMIZATION_NAMES.includes(basename(file)))
    .flatMap((file) => read(dirname(file)) ?? []);
}
