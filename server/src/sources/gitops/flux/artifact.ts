// Which folder of this repository a path in a Flux source means.
import { posix } from "node:path";
import { stringAt, type JsonObject } from "../../../base/json";
import { attempt, unlessFailed } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { groupKindOf, namespaceOf } from "../../../fields/identity";
import { isFolder } from "../../../system/files";
import { samePath } from "../../../system/paths";
import type { Definition } from "../../source";
import { readLive, typeIn, type Catalog } from "../catalog";
import { keyOfReference, type Reference } from "../definition";
import { addressOf, isThisRepository, pathIn } from "../repository";
import { SOURCE_GROUP } from "./marks";
import { decodeArtifactGenerator, decodeFluxSource, type Copy, type SourceRef } from "./specs";

const ARTIFACT_GENERATOR = typeIn("source.extensions.fluxcd.io", "ArtifactGenerator");

/** What a `sourceRef` or `chartRef` in `owner` refers to. */
export function referenceIn(owner: JsonObject, { kind, name, namespace }: SourceRef): Reference {
  return { type: typeIn(SOURCE_GROUP, kind), namespace: namespace ?? namespaceOf(owner), name };
}

/** Undefined if the source is not made from this repository. */
export async function folderIn(
  reference: Reference,
  path: string,
  catalog: Catalog,
  reader: ClusterReader,
): Promise<string | undefined> {
  const { repository } = catalog;
  const folder = pathIn(repository, path);
  if (catalog.statedSources.has(keyOfReference(reference))) return folder;
  if (reference.type === typeIn(SOURCE_GROUP, "ExternalArtifact"))
    return folderInArtifact(reference, path, catalog, reader);
  if (reference.type === typeIn(SOURCE_GROUP, "OCIRepository")) {
    const live = unlessFailed(await readLive(reader, reference));
    const origin = stringAt(live, "status", "artifact", "metadata", "org.opencontainers.image.source");
    // An artifact may be made from a folder, whose paths then count from there.
    const isWhole = !samePath(folder, repository.root) && isFolder(repository.disk, folder);
    return origin !== undefined && isWhole && repository.remotes.includes(addressOf(origin)) ? folder : undefined;
  }
  if (reference.type !== typeIn(SOURCE_GROUP, "GitRepository")) return undefined;
  const found = await catalog.findIfReadable(reader, reference);
  return isThisRepository(repository, found && decodeFluxSource(found.value).spec.url, path) ? folder : undefined;
}

/** Undefined for another kind of source, and for one that cannot be read. */
export async function gitRepositoryOf(
  reference: Reference,
  catalog: Catalog,
  reader: ClusterReader,
): Promise<Definition | undefined> {
  return reference.type === typeIn(SOURCE_GROUP, "GitRepository")
    ? unlessFailed(await catalog.recall(reader, reference))
    : undefined;
}

/** An ArtifactGenerator copies folders. If all come from one source and keep their places, the files can be read there. */
async function folderInArtifact(
  { namespace, name }: Reference,
  path: string,
  catalog: Catalog,
  reader: ClusterReader,
): Promise<string | undefined> {
  const generators = [
    ...catalog.ofType(ARTIFACT_GENERATOR).map(({ value }) => value),
    ...(await liveGenerators(reader, namespace, catalog)),
    ...catalog.writtenOfType(ARTIFACT_GENERATOR).map(({ value }) => value),
  ];
  for (const generator of generators.filter((one) => namespaceOf(one) === namespace)) {
    const { spec, problem } = decodeArtifactGenerator(generator);
    const artifact = spec.artifacts.find((one) => one.name === name);
    if (artifact === undefined) continue;
    const [offset, ...others] = new Set(artifact.copy.map(offsetOf));
    const [, alias, prefix = ""] = /^@([^/]+)\/(.*)$/.exec(offset ?? "") ?? [];
    const ref = spec.sources.find((one) => one.alias === alias);
    if (problem !== undefined || others.length > 0 || ref?.kind !== "GitRepository") return undefined;
    return folderIn(referenceIn(generator, ref), posix.join(prefix, path), catalog, reader);
  }
  return undefined;
}

/** For a copy from `@repo/apps/base/**` to `@artifact/base/`, this is `@repo/apps/`. */
function offsetOf(copy: Copy): string | undefined {
  const from = /^(@.*\/)\*\*$/.exec(copy.from)?.[1];
  const to = /^@artifact(\/(?:.*\/)?)$/.exec(copy.to)?.[1];
  if (to === undefined || !from?.endsWith(to) || copy.exclude.length > 0) return undefined;
  return from.slice(0, from.length - to.length + 1);
}

async function liveGenerators(
  reader: ClusterReader,
  namespace: string,
  catalog: Catalog,
): Promise<readonly JsonObject[]> {
  const served = unlessFailed(await attempt(reader.resources()));
  const resource = served?.find((one) => groupKindOf(one) === ARTIFACT_GENERATOR);
  const listed = resource && (await attempt(reader.list({ resource, namespace })));
  catalog.noteFailure(`what the ArtifactGenerators in ${namespace} say`, listed);
  return unlessFailed(listed) ?? [];
}
