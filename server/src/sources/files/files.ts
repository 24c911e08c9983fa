import { join, resolve } from "node:path";
import { once } from "../../base/memo";
import { listOf } from "../../base/wording";
import { liveClusterOf } from "../../cluster/cluster";
import type { ClusterReader } from "../../cluster/reader";
import { decodeText } from "../../manifest/decode";
import type { ManifestFile } from "../../manifest/manifest-file";
import { filesBelow, isFolder, isUnreachable, readPipe, type Files } from "../../system/files";
import { displayPath, shownPath } from "../../system/paths";
import type { DeclarableKind, PartsOfSources } from "../declaration";
import { inPipeline, PIPELINE_KEYS, pipelineFaults } from "../kubectl/pipeline";
import { KUBECTL_RULES } from "../kubectl/rules";
import { SourceError, unreadable } from "../program";
import type { Build, Input, SkippedFile, Source } from "../source";
import { hasManifestExtension, inputsOf } from "../source-file";
import type { SourceFlag } from "../source-kind";
import { subjectAt, type Unchecked } from "../unchecked";
import { mayBeManifest, readInTurns } from "./parsed";

export interface FilesFlags {
  readonly filename?: readonly string[];
  readonly recursive?: boolean;
}

export const FILES_FLAGS: readonly SourceFlag[] = [
  { syntax: "-f, --filename <input>", description: "an input, in kubectl's syntax", repeatable: true },
  { syntax: "-R, --recursive", description: "also read subfolders" },
];

const STANDARD_INPUT = "-";
const FILES_PER_TURN = 100;
export const NO_PARTS: PartsOfSources = { whyNotAlone: () => undefined, wholesOf: () => [], markerIn: () => undefined };
const WHY_SKIPPED: Readonly<Partial<Record<ManifestFile["role"], string>>> = {
  template: "is a template, and holds no Kubernetes object",
  kustomization: "configures Kustomize; check its overlay with -k",
  other: "contains no Kubernetes object (one needs apiVersion, kind and metadata)",
  empty: "is empty",
};

/** Plain manifests, as `kubectl apply -f` takes them: files, folders, or `-` for standard input. */
export function filesSource(disk: Files, given: readonly string[], recursive: boolean, parts: PartsOfSources): Source {
  const id = `files ${given.join("\n")}`;
  const source: Source = {
    id,
    deployId: id,
    noun: "file",
    isPlain: true,
    path: given[0] ?? STANDARD_INPUT,
    deployer: KUBECTL_RULES,
    writePolicy: { kind: "allowed" },
    label: (cwd) => listOf(given.map((path) => displayPath(path === STANDARD_INPUT ? path : resolve(path), cwd))),
    files: () => inputsOf(disk, () => given.flatMap((path) => list(disk, path, recursive, parts).files)),
    build: (reader) => readFiles(disk, source, given, recursive, parts, reader),
  };
  return source;
}

export function fileSource(disk: Files, path: string): Source {
  return filesSource(disk, [path], false, NO_PARTS);
}

export const DECLARED_FILES: DeclarableKind = {
  isPlain: true,
  keys: PIPELINE_KEYS,
  faultsOf: pipelineFaults,
  sourceOf: (declaration, _namespace, disk, parts) =>
    inPipeline(filesSource(disk, [declaration.path], true, parts), declaration),
  inherit: (source, declaration) => inPipeline(source, declaration, false),
};

export async function readFiles(
  disk: Files,
  source: Source,
  given: readonly string[],
  recursive: boolean,
  parts: PartsOfSources,
  reader: ClusterReader,
): Promise<Build> {
  const onObject = once(() => liveClusterOf(reader)?.warmUp?.());
  const listings = given.map((path) => list(disk, path, recursive, parts));
  const skipped = new Map(listings.flatMap(({ folders }) => folders).map(({ path, because }) => [path, because]));
  const inputs: Input[] = [];
  let seen = 0;
  const wholes = new Map<string, Unchecked>();
  for (const path of listings.flatMap(({ files }) => files)) {
    // An editor is answered, and a cancellation noticed, in the middle of a large folder.
    if (++seen % FILES_PER_TURN === 0) await new Promise(setImmediate);
    const notAlone = path === STANDARD_INPUT ? undefined : parts.whyNotAlone(path);
    if (notAlone !== undefined) {
      skipped.set(path, notAlone);
      if (recursive) for (const whole of parts.wholesOf(path)) wholes.set(whole.what, whole);
      continue;
    }
    const manifest = await readInTurns(path, await textOf(disk, path), onObject);
    const because = WHY_SKIPPED[manifest.role];
    if (because === undefined) inputs.push({ source, path, manifest });
    else if (manifest.role === "template" && mayBeManifest(manifest.text)) wholes.set(path, unreadTemplate(path));
    else skipped.set(path, because);
  }
  const unchecked = [...wholes.values()];
  return { source, inputs, skipped: Array.from(skipped, ([path, because]) => ({ path, because })), unchecked };
}

export function unreadTemplate(path: string, cwd = process.cwd()): Unchecked {
  const reason = "It is a template. Render it first and check the output, or check its chart with --helm.";
  return { cause: "unread-file", what: displayPath(path, cwd), reason, of: subjectAt(path) };
}

async function textOf(disk: Files, path: string): Promise<string> {
  try {
    return path === STANDARD_INPUT ? decodeText(await readPipe(path)) : disk.read(path);
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** The files that one argument stands for, and the folders with manifests in them that it leaves out. */
function list(
  disk: Files,
  given: string,
  recursive: boolean,
  parts: PartsOfSources,
): { files: string[]; folders: SkippedFile[] } {
  if (given === STANDARD_INPUT) return { files: [given], folders: [] };
  const path = resolve(given);
  const stats = disk.stat(path);
  if (isUnreachable(disk, path)) return { files: [path], folders: [] };
  if (!stats) throw new SourceError(`${shownPath(path)} does not exist. Check the path.`);
  if (stats.kind !== "folder") return { files: [path], folders: [] };
  if (recursive) return { files: filesBelow(disk, path).filter(hasManifestExtension), folders: [] };

  const names = disk.list(path).map(({ name }) => name);
  const folders = names
    .filter((name) => !name.startsWith(".") && name !== "node_modules")
    .map((name) => join(path, name))
    .filter((folder) => isFolder(disk, folder) && filesBelow(disk, folder, "search").some(hasManifestExtension))
    .flatMap((folder) => {
      const marker = parts.markerIn(folder);
      const because = marker === undefined ? "is a folder; add -R to read subfolders" : parts.whyNotAlone(marker);
      return because === undefined ? [] : [{ path: folder, because }];
    });
  const files = names
    .map((name) => join(path, name))
    .filter((file) => hasManifestExtension(file) && !isFolder(disk, file));
  return { files, folders };
}
