// The definitions that a search starts from: those that nothing else in the repository deploys.
import { dirname } from "node:path";
import { perObject } from "../../../base/memo";
import { nameOf, typeOf } from "../../../fields/identity";
import { displayPath, isInside, pathKey, samePath } from "../../../system/paths";
import { CONFIG_NAME, type Declaration } from "../../declaration";
import type { Definition } from "../../source";
import { ARGO_APPLICATION } from "../argocd/application";
import { ARGO_APPLICATION_SET } from "../argocd/sets/application-set";
import type { Catalog } from "../catalog";
import { type Controller, type Resolution } from "../controller";
import { keyOfReference } from "../definition";
import { referenceIn } from "../flux/artifact";
import { FLUX_HELM_RELEASE } from "../flux/helm-release";
import { FLUX_KUSTOMIZATION, madeUpKustomization } from "../flux/kustomization";
import { decodeKustomization } from "../flux/specs";
import { pathIn } from "../repository";
import type { Reached } from "./definition-walk";
import type { LiveDefinitions } from "./live-definitions";

/** A definition with what it deploys. */
export interface Resolved extends Resolution {
  readonly definition: Definition;
  readonly controller: Controller;
  /** Those of its source, if it has one. */
  readonly files: () => readonly string[];
}

export function fileOf(definition: Definition): string {
  return definition.place()?.file ?? "";
}

/** The folders that it deploys, and the files that it reads outside them, its own file aside. */
export const pathsOf = perObject(({ paths, files, definition }: Resolved): readonly string[] => {
  const isOutside = (file: string): boolean =>
    !samePath(file, fileOf(definition)) && !paths.some((path) => isInside(file, path));
  return [...paths, ...files().filter(isOutside)];
});

/** Whether `parent` deploys the file of `child`. Two that each deploy both are both roots. */
function holds(parent: Resolved, child: Resolved): boolean {
  const covers = (a: Resolved, b: Resolved): boolean => pathsOf(a).some((path) => isInside(fileOf(b.definition), path));
  return parent !== child && covers(parent, child) && !covers(child, parent);
}

export function rootsAmong(written: readonly Resolved[]): Resolved[] {
  return written.filter((child) => !written.some((parent) => holds(parent, child)));
}

export function withDescendants(roots: readonly Resolved[], all: readonly Resolved[]): Resolved[] {
  const found = new Set(roots);
  for (const parent of found) for (const child of all) if (!found.has(child) && holds(parent, child)) found.add(child);
  return [...found];
}

/** An OCI artifact or a bucket does not say which repository it was made from. */
export function hasSourceOfUnknownOrigin({ value }: Definition): boolean {
  return ["OCIRepository", "Bucket"].includes(decodeKustomization(value).spec.sourceRef.kind);
}

/** The roots that an entry of `.fieldwise.yaml` names. */
export function statedRoots(
  { kind, path }: Declaration,
  live: readonly Definition[],
  inFiles: readonly Definition[],
  catalog: Catalog,
): Reached[] {
  const why = `${CONFIG_NAME} declares it.`;
  if (kind === "argocd")
    return inFiles
      .filter(
        (one) =>
          [ARGO_APPLICATION.type, ARGO_APPLICATION_SET.type].includes(typeOf(one.value)) && isInside(fileOf(one), path),
      )
      .map((definition) => ({ definition, why }));
  if (kind !== "flux") return [];
  const { repository } = catalog;
  const deploysIt = ({ value }: Definition): boolean =>
    typeOf(value) === FLUX_KUSTOMIZATION.type &&
    samePath(pathIn(repository, decodeKustomization(value).spec.path), path);
  const definition =
    live.find(deploysIt) ?? inFiles.find(deploysIt) ?? madeUpKustomization(displayPath(path, repository.root));
  catalog.statedSources.add(
    keyOfReference(referenceIn(definition.value, decodeKustomization(definition.value).spec.sourceRef)),
  );
  return [{ definition, why }];
}

/** Where the cluster does not tell which definitions it runs, those in the files do, if they can mean only one cluster. */
export function rootsInFiles(
  written: readonly Resolved[],
  live: readonly LiveDefinitions[],
  reached: ReadonlyMap<string, Reached>,
): { roots: Reached[]; doubt?: string } {
  const reachedTypes = new Set(Array.from(reached.values(), ({ definition }) => typeOf(definition.value)));
  const unknown = live.filter(
    ({ controller, incompleteBecause }) =>
      incompleteBecause !== undefined && controller !== FLUX_HELM_RELEASE && !reachedTypes.has(controller.type),
  );
  if (!written.some(({ controller }) => unknown.some((kind) => kind.controller === controller))) return { roots: [] };
  const roots = rootsAmong(written).filter(
    ({ controller, paths }) => paths.length > 0 && unknown.some((kind) => kind.controller === controller),
  );
  const because = unknown.find(({ controller }) => controller === roots[0]?.controller)?.incompleteBecause;
  if (because === undefined) return { roots: [] };
  const folders = new Set(roots.map(({ definition }) => pathKey(dirname(fileOf(definition)))));
  const names = new Set(roots.map(({ definition }) => nameOf(definition.value)));
  if (folders.size === 1 && names.size === roots.length) {
    const why = `A file defines it. Fieldwise cannot tell whether it runs on this cluster, because ${because}.`;
    return { roots: roots.map(({ definition }) => ({ definition, why })) };
  }
  return {
    roots: [],
    doubt: `The files define several roots, and Fieldwise cannot tell which one this cluster runs, because ${because}. Declare this cluster's root in ${CONFIG_NAME}, as in "sources: [{ flux: clusters/prod }]" or "sources: [{ argocd: apps/prod.yaml }]".`,
  };
}
