import { equal, type Json, type JsonObject } from "../../../../base/json";
import { listOf, plainText } from "../../../../base/wording";
import { ClusterError, unlessFailed } from "../../../../cluster/failure";
import type { ClusterReader } from "../../../../cluster/reader";
import { kindOf, nameOf, qualifiedName, type Identity } from "../../../../fields/identity";
import { OPAQUE, showOpaque } from "../../../../fields/opaque";
import { objectValuesOf, readManifest, type ManifestFile } from "../../../../manifest/manifest-file";
import { isFolder } from "../../../../system/files";
import { displayPath } from "../../../../system/paths";
import { mapObjects, withMetadata } from "../../../built-objects";
import { buildEdited, editedLayers, placeOfLayers, type Recipe } from "../../../kustomize/recipe";
import { OverlayRendering } from "../../../kustomize/rendering";
import { SourceError, type Tools } from "../../../program";
import { inputOfRendering, type Build, type Definition, type Pruning, type Source } from "../../../source";
import { NO_CHANGES, type Changes } from "../../../source-file";
import { uncheckedFrom, type Unchecked } from "../../../unchecked";
import { readLive, type Catalog } from "../../catalog";
import { builtDefinitions, referenceTo } from "../../definition";
import { droppedFrom } from "../../inventory";
import { makerOfLayers } from "../../makers";
import { withUnchecked } from "../../settings";
import { dataSites, specSites } from "../../spec-sites";
import { KUSTOMIZE_GROUP, ownerLabels, withCommonMetadata } from "../marks";
import { readReferenced, type Referenced } from "../references";
import { decodeKustomization } from "../specs";
import { overriddenManagers, uncheckedLosses, uncheckedMarks } from "../unmodelled";
import { asDecrypted, asStoredSecret, namesHashedFromOpaque, opaqueGeneratorFiles } from "./encryption";
import { editedByFlux, mergedImages } from "./generator";
import { hasOpaqueName, inventoryOf, isSpared, namedByInventory } from "./inventory";
import { kustomizationRules } from "./kustomization-rules";
import { substituteIn, variablesOf, type SubstitutedManifest } from "./substitution";

/** A Kustomization with the folder that its path means. */
export interface FluxFolder {
  readonly definition: Definition;
  readonly folder: string;
  readonly catalog: Catalog;
}

/** What a build has read from the cluster. */
interface ClusterState {
  readonly referenced: readonly Referenced[];
  readonly inventory: readonly Identity[] | ClusterError;
}

const BUILD_FLAGS = ["--load-restrictor=LoadRestrictionsNone"];

export async function buildKustomization(
  unbuilt: Source,
  flux: FluxFolder,
  reader: ClusterReader,
  tools: Tools,
): Promise<Build> {
  const { definition, folder, catalog } = flux;
  const { disk, root } = catalog.repository;
  if (!isFolder(disk, folder))
    throw new SourceError(`Its path ${displayPath(folder, root)} is not a folder. Correct spec.path.`);
  const { spec } = decodeKustomization(definition.value);
  const [state, overridden] = await Promise.all([readState(flux, reader), overriddenManagers(reader)]);
  const source = { ...unbuilt, deployer: kustomizationRules(definition, unlessFailed(overridden)) };
  const { referenced } = state;
  const inventory = state.inventory instanceof ClusterError ? [] : state.inventory;
  const named = (manifest: ManifestFile): ManifestFile => {
    const all = objectValuesOf(manifest);
    return mapObjects(manifest, (object) => namedByInventory(object, inventory, all));
  };
  const layers = editedLayers(editedByFlux(disk, folder, spec));
  const variableFiles = referenced.flatMap((one) => (one.isSecret ? [] : (one.definition ?? [])));
  const recipe: Recipe = {
    folder,
    layers,
    place: definition.place() ?? placeOfLayers(folder, layers),
    outerSites: () => [
      ...specSites(definition),
      ...variableFiles.toReversed().flatMap((one) => dataSites(one, "variables")),
    ],
    render: async (changed, withOrigins = false) =>
      named((await render(flux, referenced, { changed, withOrigins }, tools)).manifest),
  };
  const { manifest, unset } = await render(flux, referenced, { changed: NO_CHANGES, withOrigins: false }, tools);
  const objects = objectValuesOf(manifest);
  const rendering = new OverlayRendering(recipe, named(manifest));
  const outerFiles = [definition, ...variableFiles].flatMap((one) => one.files());
  const unnamed = objects.filter((object) => hasOpaqueName(object) && !namedByInventory(object, inventory, objects));
  const unread =
    overridden instanceof ClusterError ? [uncheckedFrom(overridden, "the flags of kustomize-controller")] : [];
  const build: Build = {
    source,
    inputs: [inputOfRendering(source, rendering)],
    skipped: [],
    notes: notesOn(definition.value, unset, mergedImages(layers[0]?.region?.root.value, spec)),
    pruning: pruningOf(definition, droppedFrom(inventory, objects)),
    unchecked: uncheckedOf(definition.value, state, unnamed),
    definitions: builtDefinitions(makerOfLayers(disk, rendering, outerFiles)),
    isOutdated: async () => !equal(summaryOf(await readState(flux, reader).catch(() => undefined)), summaryOf(state)),
  };
  return withUnchecked(build, [
    ...unread,
    ...uncheckedMarks(objects),
    ...uncheckedLosses(build.pruning?.dropped ?? [], catalog),
  ]);
}

async function readState({ definition: { value }, catalog }: FluxFolder, reader: ClusterReader): Promise<ClusterState> {
  const [referenced, live] = await Promise.all([
    readReferenced(value, decodeKustomization(value).spec.postBuild.substituteFrom, catalog, reader),
    readLive(reader, referenceTo(value)),
  ]);
  return { referenced, inventory: live instanceof ClusterError ? live : inventoryOf(live) };
}

function summaryOf(state: ClusterState | undefined): Json {
  if (!state) return null;
  const data = state.referenced.map(({ definition }) => definition?.value.data ?? null);
  return [data, state.inventory instanceof ClusterError ? null : JSON.stringify(state.inventory)];
}

/** The steps of kustomize-controller, in its order. */
async function render(
  { definition, folder, catalog }: FluxFolder,
  referenced: readonly Referenced[],
  { changed, withOrigins }: { readonly changed: Changes; readonly withOrigins: boolean },
  tools: Tools,
): Promise<SubstitutedManifest> {
  const { disk, root } = catalog.repository;
  const owner = await definition.again(changed);
  const { spec } = decodeKustomization(owner);
  const edited = editedByFlux(disk, folder, spec);
  const decrypts = spec.decryption !== undefined;
  const standIns = decrypts ? opaqueGeneratorFiles(editedLayers(edited, changed)) : [];
  const build = { changed: new Map([...changed, ...standIns]), withOrigins, flags: BUILD_FLAGS, root };
  const built = withOpaqueHashes(await buildEdited(edited, build, tools));
  const variables = await variablesOf(spec.postBuild, referenced, changed);
  const { manifest, unset } = variables ? substituteIn(built, variables) : { manifest: built, unset: [] };
  const finish = (object: JsonObject): JsonObject => {
    const plain = asStoredSecret(decrypts ? asDecrypted(object) : object);
    return withCommonMetadata(withMetadata(plain, "labels", ownerLabels(KUSTOMIZE_GROUP, owner)), spec.commonMetadata);
  };
  return { manifest: mapObjects(manifest, finish), unset };
}

function withOpaqueHashes(built: ManifestFile): ManifestFile {
  const names = namesHashedFromOpaque(objectValuesOf(built));
  const text = names.reduce((all, name) => all.replaceAll(name, name.replace(/[^-]+$/, OPAQUE)), built.text);
  return names.length === 0 ? built : readManifest(text, built);
}

function pruningOf(definition: Definition, dropped: readonly Identity[]): Pruning | undefined {
  const { value } = definition;
  if (!decodeKustomization(value).spec.prune) return undefined;
  return {
    dropped,
    spares: (live) => isSpared(value, live),
    why: `The Flux Kustomization ${qualifiedName(value)} applied it, no longer builds it, and has pruning enabled. To keep it, restore its manifest, or annotate the live object with ${KUSTOMIZE_GROUP}/prune=disabled.`,
    place: definition.place(),
  };
}

function notesOn(owner: JsonObject, unset: readonly string[], merged: readonly string[]): string[] {
  const subject = `The Flux Kustomization ${qualifiedName(owner)}`;
  const notes = [
    decodeKustomization(owner).spec.suspend && `${subject} is suspended, so this is what happens once it is resumed.`,
    unset.length > 0 &&
      `${subject} gives no value to ${listOf(unset.map((name) => `\${${name}}`))}. Fieldwise substitutes an empty string, as Flux does up to 2.8. From Flux 2.9, the build fails instead.`,
    merged.length > 0 &&
      `${subject} and its folder both have an images entry for ${listOf(merged)}. Fieldwise merges them, as kustomize-controller 1.9.4 and later do. Older versions ignore the folder's entry.`,
  ];
  return notes.filter((note) => note !== false).map(plainText);
}

function uncheckedOf(
  owner: JsonObject,
  { referenced, inventory }: ClusterState,
  unnamed: readonly JsonObject[],
): Unchecked[] {
  const subject = `the Flux Kustomization ${qualifiedName(owner)}`;
  const unchecked = referenced.flatMap((one) => one.unchecked ?? []);
  if (inventory instanceof ClusterError && decodeKustomization(owner).spec.prune)
    unchecked.push(uncheckedFrom(inventory, `what ${subject} deletes`));
  for (const object of unnamed)
    unchecked.push({
      cause: "guess",
      what: `${showOpaque(`${kindOf(object)}/${nameOf(object)}`)} of ${subject}`,
      reason:
        "A part of its name or namespace is secret, and the Kustomization's inventory does not have exactly one matching entry. It is checked once Flux has applied it.",
    });
  return unchecked;
}
