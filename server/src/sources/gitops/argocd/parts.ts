// An Application has one source or several. Each is a part of what it deploys, with a tool of its own.
import { join } from "node:path";
import { isObject, objectAt, type Json, type JsonObject } from "../../../base/json";
import { listOf } from "../../../base/wording";
import type { ClusterReader } from "../../../cluster/reader";
import { nameOf } from "../../../fields/identity";
import type { ManifestFile } from "../../../manifest/manifest-file";
import { applyMergePatch } from "../../../predict/client-side/merge-patch";
import { isFile, type Files } from "../../../system/files";
import { isInside } from "../../../system/paths";
import { isChart } from "../../helm/chart";
import { isUrl } from "../../helm/upgrade";
import { kustomizationFile, type Kustomization } from "../../kustomize/kustomization";
import { editedLayers } from "../../kustomize/recipe";
import type { Tools } from "../../program";
import type { Definition } from "../../source";
import { NO_CHANGES, readChanged, regionsOf, type Changes } from "../../source-file";
import type { Site } from "../../trace/site";
import { isThisRepository, pathIn, type Repository } from "../repository";
import { unclaimedKeys } from "../settings";
import { layerOfDirectory } from "./directory";
import { editedByArgo } from "./kustomize-edits";
import { decodeApplication, decodeArgoSource, type ArgoSource } from "./specs";
import { withVariables } from "./variables";

export interface Part {
  /** Its place among the Application's sources. */
  readonly index: number;
  /** With the overrides of its folder. */
  readonly spec: ArgoSource;
  /** Undefined where it is in another repository, or is a chart to fetch. */
  readonly folder: string | undefined;
  readonly overrideFiles: readonly string[];
  readonly tool: "directory" | "kustomize" | "helm" | "plugin";
  /** The keys that are set in it and not modelled. */
  readonly unclaimed: readonly string[];
  /** Set where its overrides do not decode, or it names two tools. */
  readonly problem?: string;
}

export function sourcesOf(application: JsonObject): (ArgoSource & { written: JsonObject; problem?: string })[] {
  const { source, sources } = decodeApplication(application).spec;
  if (sources.length === 0) return source ? [{ ...decodeArgoSource(source, "spec.source."), written: source }] : [];
  return sources.map((written, index) => ({ ...decodeArgoSource(written, `spec.sources[${index}].`), written }));
}

/** A source that only has a `ref` deploys nothing, and is left out. */
export function partsOf(application: JsonObject, repository: Repository, changed: Changes = NO_CHANGES): Part[] {
  const { disk } = repository;
  return sourcesOf(application).flatMap((source, index): Part[] => {
    const { path, chart, ref, repoURL, written } = source;
    if (path === undefined && chart === undefined && ref !== undefined) return [];
    const isHere = chart === undefined && isThisRepository(repository, repoURL, path ?? ".");
    const folder = isHere ? pathIn(repository, path ?? ".") : undefined;
    const overrideFiles = [".argocd-source.yaml", `.argocd-source-${nameOf(application)}.yaml`]
      .flatMap((name) => (folder === undefined ? [] : [join(folder, name)]))
      .filter((path) => isFile(disk, path));
    const merged = overrideFiles
      .map((file) => objectAt(regionsOf(readChanged(disk, file, changed))[0]?.root.value))
      .reduce((own, override) => applyMergePatch(own, override), written);
    const { problem, ...spec } = decodeArgoSource(merged, "override file's ");
    const stated = toolsStatedIn(merged);
    return [
      {
        index,
        spec: withVariables(spec, application),
        folder,
        overrideFiles,
        tool: stated[0] ?? detectedTool(disk, merged, folder),
        unclaimed: unclaimedKeys(merged, spec),
        problem:
          problem ??
          (stated.length > 1
            ? `Its source has both ${listOf(stated)}, which Argo CD refuses. Keep one of them.`
            : undefined),
      },
    ];
  });
}

/** Argo CD drops a block that sets nothing, such as `directory: { recurse: false }`. */
function toolsStatedIn(spec: JsonObject): Part["tool"][] {
  const isSet = (value: Json | undefined): boolean =>
    isObject(value) ? Object.values(value).some(isSet) : Array.isArray(value) ? value.length > 0 : Boolean(value);
  return (["plugin", "helm", "kustomize", "directory"] as const).filter((tool) =>
    tool === "plugin" ? isObject(spec.plugin) : isSet(spec[tool]),
  );
}

function detectedTool(disk: Files, spec: JsonObject, folder: string | undefined): Part["tool"] {
  if (folder === undefined) return spec.chart === undefined ? "directory" : "helm";
  return kustomizationFile(disk, folder) !== undefined ? "kustomize" : isChart(disk, folder) ? "helm" : "directory";
}

/** Undefined for a chart, a plugin, or files that are elsewhere. */
export function layersOfPart(disk: Files, { folder, tool, spec }: Part): Kustomization[] | undefined {
  if (folder === undefined) return undefined;
  if (tool === "directory") return [layerOfDirectory(disk, folder, spec)];
  return tool === "kustomize" ? editedLayers(editedByArgo(disk, folder, spec)) : undefined;
}

/** A value file counts from the chart, from the repository's root after `/`, and from another source's after `$NAME/`. */
export function valueFilePath(
  entry: string,
  { folder }: Part,
  application: JsonObject,
  repository: Repository,
): string | undefined {
  const [, ref, rest = ""] = /^\$([^/]+)\/(.*)$/.exec(entry) ?? [];
  const named = sourcesOf(application).find((source) => ref !== undefined && source.ref === ref);
  if (named) return isThisRepository(repository, named.repoURL, rest) ? pathIn(repository, rest) : undefined;
  if (folder === undefined || isUrl(entry)) return undefined;
  const path = entry.startsWith("/") ? pathIn(repository, entry) : join(folder, entry);
  return isInside(path, repository.root) ? path : undefined;
}

/** What it takes to render one source of an Application, whatever its tool. */
export interface PartJob {
  readonly part: Part;
  readonly definition: Definition;
  /** Such as "the Argo CD Application argocd/shop". */
  readonly tool: string;
  readonly repository: Repository;
  readonly reader: ClusterReader;
  readonly tools: Tools;
  /** The lines of the Application and of the folder's override files. */
  readonly sites: readonly Site[];
  files(): readonly string[];
  specWith(changed: Changes): Promise<ArgoSource>;
  /** What Argo CD does to the output of any tool. */
  finish(manifest: ManifestFile): ManifestFile;
}
