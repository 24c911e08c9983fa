// An Application has one source or several. Each is a part of what it deploys, with a tool of its own.
import { join } from "node:path";
import { arrayAt, dig, isObject, objectAt, stringAt, textAt, type Json, type JsonObject } from "../../../base/json";
import { nameOf } from "../../../cluster/reply-shapes";
import { applyMergePatch } from "../../../predict/client-side/merge-patch";
import { isFile, type Files } from "../../../system/files";
import { isInside } from "../../../system/paths";
import { isChart } from "../../helm/chart";
import { kustomizationFile } from "../../kustomize/kustomization";
import { regionsOf } from "../../source-file";
import { NO_CHANGES, readChanged, type Changes } from "../../trace/changes";
import { isThisRepository, pathIn, type Repository } from "../repository";

export interface Part {
  /** Its place among the Application's sources. */
  readonly index: number;
  /** With the overrides of its folder. */
  readonly spec: JsonObject;
  /** Undefined where it is in another repository, or is a chart to fetch. */
  readonly folder: string | undefined;
  readonly overrideFiles: readonly string[];
  readonly tool: "directory" | "kustomize" | "helm" | "plugin";
}

export function sourcesOf(application: JsonObject): Json[] {
  const several = arrayAt(application, "spec", "sources");
  return several.length > 0 ? several : [dig(application, "spec", "source")].filter(isObject);
}

/** A source that only has a `ref` deploys nothing, and is left out. */
export function partsOf(application: JsonObject, repository: Repository, changed: Changes = NO_CHANGES): Part[] {
  const { disk } = repository;
  return sourcesOf(application).flatMap((source, index): Part[] => {
    const [path, chart] = [stringAt(source, "path"), textAt(source, "chart")];
    if (path === undefined && chart === undefined && textAt(source, "ref") !== undefined) return [];
    const isHere = chart === undefined && isThisRepository(repository, stringAt(source, "repoURL"), path ?? ".");
    const folder = isHere ? pathIn(repository, path ?? ".") : undefined;
    const overrideFiles = [".argocd-source.yaml", `.argocd-source-${nameOf(application)}.yaml`]
      .flatMap((name) => (folder === undefined ? [] : [join(folder, name)]))
      .filter((path) => isFile(disk, path));
    const spec = overrideFiles
      .map((file) => objectAt(regionsOf(readChanged(disk, file, changed))[0]?.root.value))
      .reduce((merged, override) => applyMergePatch(merged, override), objectAt(source));
    return [{ index, spec, folder, overrideFiles, tool: toolOf(disk, spec, folder) }];
  });
}

function toolOf(disk: Files, spec: JsonObject, folder: string | undefined): Part["tool"] {
  const stated = (["plugin", "helm", "kustomize", "directory"] as const).find((tool) => isObject(spec[tool]));
  if (stated !== undefined || folder === undefined) return stated ?? (spec.chart === undefined ? "directory" : "helm");
  return kustomizationFile(disk, folder) !== undefined ? "kustomize" : isChart(disk, folder) ? "helm" : "directory";
}

/** A value file counts from the chart, from the repository's root after `/`, and from another source's after `$NAME/`. */
export function valueFilePath(
  entry: string,
  { folder }: Part,
  application: JsonObject,
  repository: Repository,
): string | undefined {
  const [, ref, rest = ""] = /^\$([^/]+)\/(.*)$/.exec(entry) ?? [];
  const named = sourcesOf(application).find((source) => ref !== undefined && stringAt(source, "ref") === ref);
  if (named)
    return isThisRepository(repository, stringAt(named, "repoURL"), rest) ? pathIn(repository, rest) : undefined;
  if (folder === undefined || /^[a-z][\w+.-]+:\/\//i.test(entry)) return undefined;
  const path = entry.startsWith("/") ? pathIn(repository, entry) : join(folder, entry);
  return isInside(path, repository.root) ? path : undefined;
}
