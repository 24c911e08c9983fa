import { equal, type Json, type JsonObject } from "../../../../base/json";
import { listOf, plainText } from "../../../../base/wording";
import { ClusterError, unlessFailed } from "../../../../cluster/failure";
import type { ClusterReader } from "../../../../cluster/reader";
import { kindOf, nameOf, qualifiedName, type Identity } from "../../../../fields/identity";
import { OPAQUE, showOpaque } from "../../../../fields/opaque";
import { objectValuesOf, readManifest, type ManifestFile } from "../../../../manifest/manifest-file";
import { isFolder, type Files } from "../../../../system/files";
import { displayPath } from "../../../../system/paths";
import { mapObjects, withMetadata } from "../../../built-objects";
import { buildEdited, editedLayers, placeOfLayers, type Recipe } from "../../../kustomize/recipe";
import { OverlayRendering } from "../../../kustomize/rendering";
import { SourceError, type Tools } from "../../../program";
import { inputOfRendering, type Build, type Definition, type Hold, type Pruning, type Source } from "../../../source";
import { NO_CHANGES, type Changes } from "../../../source-file";
import { uncheckedFrom, type Unchecked } from "../../../unchecked";
import { readLive, type Catalog } from "../../catalog";
import { builtDefinitions, referenceTo } from "../../definition";
import { droppedFrom } from "../../inventory";
import { makerOfLayers } from "../../makers";
import { withUnchecked } from "../../settings";
import { dataSites, specSites } from "../../spec-sites";
import { suspensionOf, suspensionOfSource } from "../following";
import { KUSTOMIZE_GROUP, ownerLabels, withCommonMetadata } from "../marks";
import { readReferenced, type Referenced } from "../references";
import { decodeFluxSource, decodeKustomization } from "../specs";
import { uncheckedLosses, uncheckedMarks } from "../unmodelled";
import { overriddenManagers, readControllerSettings, refusesUnsetVariables } from "./controller-settings";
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
  /** The cluster in which Flux runs. */
  readonly hub: ClusterReader;
  /** Set where it deploys to another. */
  readonly context?: string;
  readonly gitRepository?: Definition;
}

/** What a build has read from the cluster. */
interface ClusterState {
  readonly referenced: readonly Referenced[];
  readonly inventory: readonly Identity[] | ClusterError;
  readonly holds: readonly Hold[];
}

const BUILD_FLAGS = ["--load-restrictor=LoadRestrictionsNone"];

/** `disk` has the files of the artifact. */
export async function buildKustomization(unbuilt: Source, flux: FluxFolder, disk: Files, tools: Tools): Promise<Build> {
  const { definition, folder, catalog, hub, gitRepository } = flux;
  const { root } = catalog.repository;
  if (!isFolder(disk, folder))
    throw new SourceError(`Its path ${displayPath(folder, root)} is not a folder. Correct spec.path.`);
  const { spec } = decodeKustomization(definition.value);
  const [state, settings] = await Promise.all([readState(flux), readControllerSettings(hub)]);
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
      named((await render(flux, referenced, { disk, changed, withOrigins }, tools)).manifest),
  };
  const { manifest, unset } = await render(flux, referenced, { disk, changed: NO_CHANGES, withOrigins: false }, tools);
  const isStrict = unset.size > 0 && (await refusesUnsetVariables(settings, hub));
  const rules = kustomizationRules(definition, overriddenManagers(settings));
  const refusalsOf = (object: JsonObject): string[] =>
    Array.from(unset).flatMap(([name, user]) =>
      kindOf(user) === kindOf(object) && nameOf(user) === nameOf(object)
        ? `Flux fails the whole build, because \${${name}} has no value. Set it under postBuild, or give it a default.`
        : [],
    );
  const source = { ...unbuilt, deployer: isStrict ? { ...rules, refusalsOf } : rules };
  const objects = objectValuesOf(manifest);
  const rendering = new OverlayRendering(recipe, named(manifest));
  const outerFiles = [definition, ...variableFiles].flatMap((one) => one.files());
  const unnamed = objects.filter((object) => hasOpaqueName(object) && !namedByInventory(object, inventory, objects));
  const unread = settings.failure ? [uncheckedFrom(settings.failure, "the flags of kustomize-controller")] : [];
  const variables = listOf(Array.from(unset.keys(), (name) => `\${${name}}`));
  if (isStrict === undefined)
    unread.push({
      cause: "guess",
      what: plainText(`whether Flux builds without a value for ${variables}`),
      reason:
        "Flux 2.9 and later refuse that, and the release of Flux could not be read. Set the variable, or give it a default.",
    });
  // The objects that come from another repository would look as if they had been removed.
  const isWhole = decodeFluxSource(gitRepository?.value ?? {}).spec.include.length === 0;
  const build: Build = {
    source,
    inputs: [inputOfRendering(source, rendering)],
    skipped: [],
    notes: notesOn(
      definition.value,
      isStrict === false ? variables : "",
      mergedImages(layers[0]?.region?.root.value, spec),
    ),
    pruning: isWhole ? pruningOf(definition, droppedFrom(inventory, objects)) : undefined,
    holds: state.holds,
    unchecked: uncheckedOf(definition.value, state, unnamed),
    definitions: builtDefinitions(makerOfLayers(disk, rendering, outerFiles)),
    isOutdated: async () => !equal(summaryOf(await readState(flux).catch(() => undefined)), summaryOf(state)),
  };
  return withUnchecked(build, [
    ...unread,
    ...uncheckedMarks(objects),
    ...uncheckedLosses(build.pruning?.dropped ?? [], catalog),
  ]);
}

async function readState({ definition, catalog, hub: reader, gitRepository }: FluxFolder): Promise<ClusterState> {
  const { value } = definition;
  const [referenced, live, ofSource] = await Promise.all([
    readReferenced(value, decodeKustomization(value).spec.postBuild.substituteFrom, catalog, reader),
    readLive(reader, referenceTo(value)),
    suspensionOfSource(gitRepository, reader),
  ]);
  const holds = [...suspensionOf(definition, unlessFailed(live)), ...ofSource];
  return { referenced, holds, inventory: live instanceof ClusterError ? live : inventoryOf(live) };
}

function summaryOf(state: ClusterState | undefined): Json {
  if (!state) return null;
  const data = state.referenced.map(({ definition }) => definition?.value.data ?? null);
  return [data, state.holds.length, state.inventory instanceof ClusterError ? null : JSON.stringify(state.inventory)];
}

/** The steps of kustomize-controller, in its order. */
async function render(
  { definition, folder, catalog }: FluxFolder,
  referenced: readonly Referenced[],
  { disk, changed, withOrigins }: { readonly disk: Files; readonly changed: Changes; readonly withOrigins: boolean },
  tools: Tools,
): Promise<SubstitutedManifest> {
  const { root } = catalog.repository;
  const owner = await definition.again(changed);
  const { spec } = decodeKustomization(owner);
  const edited = editedByFlux(disk, folder, spec);
  const decrypts = spec.decryption !== undefined;
  const standIns = decrypts ? opaqueGeneratorFiles(editedLayers(edited, changed)) : [];
  const build = { changed: new Map([...changed, ...standIns]), withOrigins, flags: BUILD_FLAGS, root };
  const built = withOpaqueHashes(await buildEdited(edited, build, tools));
  const variables = await variablesOf(spec.postBuild, referenced, changed);
  const { manifest, unset } = variables ? substituteIn(built, variables) : { manifest: built, unset: new Map() };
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
    why: `The Flux Kustomization ${qualifiedName(value)} applied it, no longer builds it, and has pruning enabled. To keep it, restore its manifest, or first run "kubectl annotate --field-manager flux-client-side-apply" on it, with ${KUSTOMIZE_GROUP}/prune=disabled. Flux removes an annotation that has kubectl's own name as its manager.`,
    place: definition.place(),
  };
}

function notesOn(owner: JsonObject, unset: string, merged: readonly string[]): string[] {
  const subject = `The Flux Kustomization ${qualifiedName(owner)}`;
  const notes = [
    unset !== "" &&
      `${subject} gives no value to ${unset}, so Flux substitutes an empty string. From Flux 2.9, the build fails instead.`,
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
