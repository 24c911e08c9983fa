import { arrayAt, dig, equal, textAt, type Json, type JsonObject } from "../../../base/json";
import { quoted } from "../../../base/wording";
import { ClusterError, unlessFailed } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { annotationOf, namespaceOf } from "../../../fields/identity";
import { objectValuesOf, type ManifestFile } from "../../../manifest/manifest-file";
import { isFolder } from "../../../system/files";
import { displayPath } from "../../../system/paths";
import { mapObjects, withDefaultNamespace, withGeneratedName } from "../../built-objects";
import { buildEdited, placeOfLayers, type Recipe } from "../../kustomize/recipe";
import { OverlayRendering } from "../../kustomize/rendering";
import { NotAtHand, SourceError, type Tools } from "../../program";
import { inputOfRendering, type Build, type Definition, type Hold, type Source } from "../../source";
import { NO_CHANGES } from "../../source-file";
import type { Rendering } from "../../trace/rendering";
import { uncheckedFrom, type Unchecked } from "../../unchecked";
import { readLive, type Catalog } from "../catalog";
import { builtDefinitions, keyOf, referenceTo, type Maker } from "../definition";
import { droppedFrom } from "../inventory";
import { makerOfLayers } from "../makers";
import type { Repository } from "../repository";
import { withUnchecked } from "../settings";
import { overrideSites, specSites } from "../spec-sites";
import { renderChartPart } from "./chart-part";
import { pruningOf, resourcesOf } from "./deletions";
import { readDirectory } from "./directory";
import { argoHookOf, isHook } from "./hooks";
import { unreadExpressions } from "./ignore-differences";
import { editedByArgo } from "./kustomize-edits";
import { layersOfPart, partsOf, sourcesOf, type PartJob } from "./parts";
import { permitsFor } from "./project";
import { readSettings, type ArgoSettings } from "./settings";
import { decodeApplication } from "./specs";
import { hasOption, timesOf } from "./sync-policy";
import { syncRules, toolNameOf } from "./sync-rules";
import { uncheckedArgoMarks } from "./unmodelled";

export interface ArgoApplication {
  readonly definition: Definition;
  readonly catalog: Catalog;
  /** The cluster in which Argo CD runs. */
  readonly hub: ClusterReader;
  /** Set where it deploys to another. */
  readonly context?: string;
}

export async function buildApplication(
  unbuilt: Source,
  { definition, catalog, hub }: ArgoApplication,
  repository: Repository,
  reader: ClusterReader,
  tools: Tools,
): Promise<Build> {
  const application = definition.value;
  const tool = toolNameOf(application);
  const read = await readLive(hub, referenceTo(application));
  const live = unlessFailed(read);
  const home = textAt(live, "status", "controllerNamespace") ?? namespaceOf(application);
  const settings = await readSettings(hub, home);
  const permits = await permitsFor(application, {
    settings,
    catalog,
    hub,
    isProven: hasAcceptedSources(live, application),
  });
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
  const [first] = objectsSoFar();
  // There is no object for a finding to stand on.
  if (!first && permits.refusals.length > 0) throw new SourceError(permits.refusals.join(" "));
  const source = { ...unbuilt, deployer: syncRules(application, settings, { ...permits, first }) };
  const providedNamespaces =
    destination !== undefined && hasOption(application, undefined, "CreateNamespace=true") ? [destination] : [];
  const build: Build = {
    source,
    inputs: rendered.map(({ rendering }) => ({ ...inputOfRendering(source, rendering), providedNamespaces })),
    skipped: [],
    ...timesOf(application, live),
    holds: [...skipHolds(application, live), ...(permits.hold ? [permits.hold] : [])],
    // The objects of an unavailable source would look as if they had been removed.
    pruning: missing.length > 0 ? undefined : pruningOf(definition, dropped, !first, settings),
    unchecked: [...missing, ...uncheckedOf(application, read, settings)],
    definitions: rendered.flatMap(({ maker }) => builtDefinitions(maker)),
    isOutdated: async () => {
      const now = await readLive(hub, referenceTo(application));
      return !(now instanceof ClusterError) && JSON.stringify(resourcesOf(now)) !== JSON.stringify(resourcesOf(live));
    },
  };
  return withUnchecked(build, [
    ...uncheckedArgoMarks(application, objectsSoFar()),
    ...(permits.unchecked ? [permits.unchecked] : []),
  ]);
}

function hasAcceptedSources(live: JsonObject | undefined, application: JsonObject): boolean {
  const addressesOf = (one: JsonObject): Json => [
    dig(one, "spec", "project") ?? null,
    ...sourcesOf(one).map(({ repoURL = "" }) => repoURL),
  ];
  const isRefused = arrayAt(live, "status", "conditions").some((one) => dig(one, "type") === "InvalidSpecError");
  return (
    live !== undefined &&
    dig(live, "status", "sync") !== undefined &&
    !isRefused &&
    equal(addressesOf(live), addressesOf(application))
  );
}

function skipHolds(...forms: readonly (JsonObject | undefined)[]): Hold[] {
  const key = "argocd.argoproj.io/skip-reconcile";
  if (!forms.some((one) => annotationOf(one, key) === "true")) return [];
  return [
    {
      because: `Argo CD passes over the Application while it has the annotation ${key}. Remove that.`,
      until: "once the Application is reconciled again",
    },
  ];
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
