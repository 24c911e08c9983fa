import { arrayAt, dig, stringAt, textAt, type JsonObject } from "../../../base/json";
import { quoted } from "../../../base/wording";
import { ClusterError, unlessFailed } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { kindOf, namespaceOf, qualifiedName, type Identity } from "../../../fields/identity";
import { objectValuesOf, type ManifestFile } from "../../../manifest/manifest-file";
import { isFolder } from "../../../system/files";
import { displayPath } from "../../../system/paths";
import { mapObjects, withDefaultNamespace, withGeneratedName } from "../../built-objects";
import { buildEdited, placeOfLayers, type Recipe } from "../../kustomize/recipe";
import { OverlayRendering } from "../../kustomize/rendering";
import { NotAtHand, SourceError, type Tools } from "../../program";
import { inputOfRendering, type Build, type Definition, type Pruning, type Source } from "../../source";
import { NO_CHANGES } from "../../source-file";
import type { Rendering } from "../../trace/rendering";
import { uncheckedFrom, type Unchecked } from "../../unchecked";
import { readLive } from "../catalog";
import { builtDefinitions, keyOf, referenceTo, type Maker } from "../definition";
import { droppedFrom } from "../inventory";
import { makerOfLayers } from "../makers";
import type { Repository } from "../repository";
import { withUnchecked } from "../settings";
import { overrideSites, specSites } from "../spec-sites";
import { renderChartPart } from "./chart-part";
import { readDirectory } from "./directory";
import { argoHookOf, isHook } from "./hooks";
import { unreadExpressions } from "./ignore-differences";
import { editedByArgo } from "./kustomize-edits";
import { layersOfPart, partsOf, type PartJob } from "./parts";
import { readSettings, type ArgoSettings } from "./settings";
import { decodeApplication } from "./specs";
import { hasOption, syncRules, toolNameOf } from "./sync-rules";
import { isTrackedBy } from "./tracking";
import { uncheckedArgoMarks } from "./unmodelled";

export interface ArgoApplication {
  readonly definition: Definition;
  readonly repository: Repository;
}

export async function buildApplication(
  unbuilt: Source,
  { definition, repository }: ArgoApplication,
  reader: ClusterReader,
  tools: Tools,
): Promise<Build> {
  const application = definition.value;
  const tool = toolNameOf(application);
  const read = await readLive(reader, referenceTo(application));
  const live = unlessFailed(read);
  const home = textAt(live, "status", "controllerNamespace") ?? namespaceOf(application);
  const settings = await readSettings(reader, home);
  const source = { ...unbuilt, deployer: syncRules(application, settings) };
  const destination = decodeApplication(application).spec.destination.namespace;

  const rendered: { rendering: Rendering; maker: Maker }[] = [];
  const missing: Unchecked[] = [];
  const idle: JsonObject[] = [];
  const objectsSoFar = (): JsonObject[] => rendered.flatMap(({ rendering }) => objectValuesOf(rendering.manifest));
  const parts = partsOf(application, repository);
  // Of two objects with one name, that of the later source wins.
  for (const part of parts.toReversed()) {
    const later = new Set(objectsSoFar().map(keyOf));
    const finish = (manifest: ManifestFile): ManifestFile =>
      mapObjects(manifest, (object) => {
        const placed = withDefaultNamespace(object, destination);
        if (argoHookOf(object)) return withGeneratedName(placed);
        if (isHook(object)) idle.push(placed);
        return isHook(object) || later.has(keyOf(placed)) ? undefined : placed;
      });
    const job: PartJob = {
      part,
      definition,
      tool,
      repository,
      reader,
      tools,
      sites: [
        ...part.overrideFiles.toReversed().flatMap((path) => overrideSites(repository.disk, path)),
        ...specSites(definition),
      ],
      files: () => unbuilt.files(),
      specWith: async (changed) =>
        partsOf(await definition.again(changed), repository, changed).find(({ index }) => index === part.index)?.spec ??
        part.spec,
      finish,
    };
    try {
      rendered.unshift(await renderPart(job, settings));
    } catch (error) {
      if (!(error instanceof NotAtHand)) throw error;
      missing.push({
        cause: "not-at-hand",
        what: parts.length > 1 ? `source ${part.index + 1} of ${tool}` : tool,
        reason: error.message,
      });
    }
  }
  // An object that becomes a hook is not pruned, whether or not a sync runs it.
  const dropped = droppedFrom(resourcesOf(live), [...objectsSoFar(), ...idle]);
  const providedNamespaces =
    destination !== undefined && hasOption(application, undefined, "CreateNamespace=true") ? [destination] : [];
  const build: Build = {
    source,
    inputs: rendered.map(({ rendering }) => ({ ...inputOfRendering(source, rendering), providedNamespaces })),
    skipped: [],

    // The objects of an unavailable source would look as if they had been removed.
    pruning: missing.length > 0 ? undefined : pruningOf(definition, dropped, settings),
    unchecked: [...missing, ...uncheckedOf(application, read, settings)],
    definitions: rendered.flatMap(({ maker }) => builtDefinitions(maker)),
    isOutdated: async () => {
      const now = await readLive(reader, referenceTo(application));
      return !(now instanceof ClusterError) && JSON.stringify(resourcesOf(now)) !== JSON.stringify(resourcesOf(live));
    },
  };
  return withUnchecked(build, uncheckedArgoMarks(application, objectsSoFar()));
}

async function renderPart(job: PartJob, { buildFlags }: ArgoSettings): Promise<{ rendering: Rendering; maker: Maker }> {
  const { part, definition, repository, tools } = job;
  const { folder, spec } = part;
  const { disk } = repository;
  if (part.tool === "plugin")
    throw new SourceError(
      "It needs an Argo CD plugin, which Fieldwise does not run. Render it yourself, and check the output.",
    );
  if (folder === undefined && spec.chart === undefined)
    throw new NotAtHand("Its files are in another repository. Run Fieldwise there.");
  if (folder !== undefined && !isFolder(disk, folder))
    throw new SourceError(
      `Its path ${displayPath(folder, repository.root)} is not a folder. Correct the path of the source.`,
    );
  const layers = layersOfPart(disk, part);
  if (!layers || folder === undefined) return renderChartPart(job);
  const recipe: Recipe = {
    folder,
    layers,
    place: definition.place() ?? placeOfLayers(folder, layers),
    outerSites: () => job.sites,
    render: async (changed, withOrigins = false) => {
      const now = await job.specWith(changed);
      const build = { changed, withOrigins, flags: buildFlags, root: repository.root };
      return job.finish(
        part.tool === "kustomize"
          ? await buildEdited(editedByArgo(disk, folder, now), build, tools)
          : readDirectory(disk, folder, now, changed, withOrigins),
      );
    },
  };
  const rendering = new OverlayRendering(recipe, await recipe.render(NO_CHANGES));
  return { rendering, maker: makerOfLayers(disk, rendering, [...definition.files(), ...part.overrideFiles]) };
}

function resourcesOf(live: JsonObject | undefined): Identity[] {
  return arrayAt(live, "status", "resources")
    .filter((resource) => dig(resource, "hook") !== true)
    .map((resource) => ({
      apiVersion: [textAt(resource, "group"), stringAt(resource, "version")].filter(Boolean).join("/"),
      kind: kindOf(resource),
      namespace: textAt(resource, "namespace"),
      name: stringAt(resource, "name") ?? "",
    }));
}

function pruningOf(definition: Definition, dropped: readonly Identity[], settings: ArgoSettings): Pruning {
  const application = definition.value;
  const { prune, enabled } = decodeApplication(application).spec.syncPolicy.automated;
  const when =
    prune && enabled && !hasOption(application, undefined, "Prune=confirm")
      ? "It prunes automatically."
      : "It does not prune automatically, so this happens when someone syncs it with pruning.";
  return {
    dropped,
    spares: (live) =>
      hasOption(application, live, "Prune=false") ||
      isHook(live) ||
      !isTrackedBy(application, live, settings.instanceLabel),
    why: `The Argo CD Application ${qualifiedName(application)} tracks it, and no longer renders it. ${when} To keep it, restore its manifest, or annotate the live object with argocd.argoproj.io/sync-options=Prune=false.`,
    place: definition.place(),
  };
}

function uncheckedOf(
  application: JsonObject,
  live: JsonObject | ClusterError | undefined,
  settings: ArgoSettings,
): Unchecked[] {
  const subject = toolNameOf(application);
  const unchecked = settings.unchecked ? [settings.unchecked] : [];
  if (live instanceof ClusterError) unchecked.push(uncheckedFrom(live, `what ${subject} deletes`));
  const rules = [...decodeApplication(application).spec.ignoreDifferences, ...settings.ignoreDifferences];
  if (hasOption(application, undefined, "RespectIgnoreDifferences=true"))
    for (const expression of unreadExpressions(rules))
      unchecked.push({
        cause: "setting",
        what: `which fields ${subject} ignores by ${quoted(expression)}`,
        reason:
          "In jq expressions, Fieldwise understands only keys, indexes, [] and select(.key == value), so it may report a field that Argo CD leaves alone.",
      });
  return unchecked;
}
