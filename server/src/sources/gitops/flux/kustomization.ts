import { nonEmpty } from "../../../base/json";
import { isFolder, type Files } from "../../../system/files";
import { samePath } from "../../../system/paths";
import { inputsOfLayers, type Kustomization } from "../../kustomize/kustomization";
import { editedLayers } from "../../kustomize/recipe";
import type { Definition, Source } from "../../source";
import { typeIn, type Catalog } from "../catalog";
import { controlledSource, ON_OTHER_CLUSTER, OTHER_CLUSTER, refusingFaults, type Controller } from "../controller";
import { liveDefinition } from "../definition";
import { outlineOfLayers } from "../outline";
import { pathIn } from "../repository";
import { folderIn, gitRepositoryOf, referenceIn } from "./artifact";
import { lackingIn, without } from "./artifact-files";
import { followingOf } from "./following";
import { editedByFlux } from "./kustomize/generator";
import { inventoryOf, isSpared } from "./kustomize/inventory";
import { buildKustomization, type FluxFolder } from "./kustomize/kustomization-build";
import { kustomizationRules } from "./kustomize/kustomization-rules";
import { hasOwnerLabels, KUSTOMIZE_GROUP } from "./marks";
import { referencedInRepository } from "./references";
import { decodeFluxSource, decodeKustomization, KUSTOMIZATION_KEYS } from "./specs";
import { uncheckedArtifact, uncheckedSpec } from "./unmodelled";

const TITLE = "Flux Kustomization";

export const FLUX_KUSTOMIZATION: Controller = {
  type: typeIn(KUSTOMIZE_GROUP, "Kustomization"),
  kind: "flux",
  title: TITLE,
  usualNamespace: "flux-system",
  hasDeployed: (definition, object) => hasOwnerLabels(KUSTOMIZE_GROUP, definition, object),
  onDeletion(live) {
    const { deletionPolicy = "MirrorPrune", prune, suspend, kubeConfig } = decodeKustomization(live).spec;
    const deletes = !suspend && (deletionPolicy === "MirrorPrune" ? prune : deletionPolicy !== "Orphan");
    if (deletes && kubeConfig) return Promise.resolve(ON_OTHER_CLUSTER);
    return Promise.resolve({ dropped: deletes ? inventoryOf(live) : [], spares: (object) => isSpared(live, object) });
  },
  resolve: refusingFaults(TITLE, async (definition, catalog, hub) => {
    const { spec, problem } = decodeKustomization(definition.value);
    const { sourceRef, path, kubeConfig } = spec;
    const reference = referenceIn(definition.value, sourceRef);
    const folder = await folderIn(reference, path, catalog, hub);
    if (folder === undefined) {
      const reason = `Fieldwise cannot tell whether its ${nonEmpty(sourceRef.kind) ?? "source"} ${sourceRef.name} contains this repository. If it does, add its address as a git remote or, for an OCI artifact or a bucket, declare the path under "flux" in .fieldwise.yaml.`;
      const guessed = pathIn(catalog.repository, path);
      return { paths: seemsMadeFrom(definition, guessed, catalog) ? [guessed] : [], source: { reason }, problem };
    }
    const destination = kubeConfig ? catalog.destinationOf(undefined, [folder]) : {};
    const gitRepository = await gitRepositoryOf(reference, catalog, hub);
    const source = destination
      ? kustomizationSource({ definition, folder, catalog, hub, gitRepository, ...destination })
      : OTHER_CLUSTER;
    return { paths: [folder], source, problem };
  }),
};

/** An OCI artifact or a bucket need not say where it comes from. Its objects in a folder of the same path suggest it. */
function seemsMadeFrom({ value }: Definition, folder: string, catalog: Catalog): boolean {
  const { spec } = decodeKustomization(value);
  const { disk } = catalog.repository;
  if (!["OCIRepository", "Bucket"].includes(spec.sourceRef.kind) || !isFolder(disk, folder)) return false;
  if (!samePath(folder, catalog.repository.root)) return true;
  const outline = outlineOfLayers(
    editedLayers(editedByFlux(without(disk, lackingIn(disk, catalog)), folder, spec)),
    [],
  );
  return inventoryOf(value).some(({ kind, name }) => kind !== "Namespace" && outline?.mayHold(kind, name));
}

/** A folder that no Kustomization at hand names, deployed as `flux bootstrap` would. */
export function madeUpKustomization(path: string): Definition {
  const spec = { path, sourceRef: { kind: "GitRepository", name: "flux-system" }, decryption: { provider: "sops" } };
  const metadata = { name: "flux-system", namespace: "flux-system" };
  const value = { apiVersion: `${KUSTOMIZE_GROUP}/v1`, kind: "Kustomization", metadata, spec };
  return { ...liveDefinition(value), isMadeUp: true };
}

export function kustomizationSource(flux: FluxFolder): Source {
  const { definition, folder, catalog, hub, gitRepository, context } = flux;
  const { value } = definition;
  const { spec } = decodeKustomization(value);
  // What only the GitRepository leaves out is still among the inputs, so that it is not taken for a plain manifest.
  const layersIn = (disk: Files): Kustomization[] =>
    editedLayers(editedByFlux(without(disk, lackingIn(disk, catalog)), folder, spec));
  const { spec: sourceSpec } = decodeFluxSource(gitRepository?.value ?? {});
  return controlledSource(TITLE, definition, catalog, {
    path: folder,
    context,
    deployer: kustomizationRules(definition),
    unmodelled: async () => [
      ...(await uncheckedArtifact(referenceIn(value, spec.sourceRef), [], catalog, hub)),
      ...(await uncheckedSpec(definition, spec, KUSTOMIZATION_KEYS, hub)),
    ],
    referenced: referencedInRepository(value, spec.postBuild.substituteFrom, catalog),
    sourceDefinition: gitRepository,
    inputs: (disk) => inputsOfLayers(disk, layersIn(disk)),
    outline: () => outlineOfLayers(layersIn(catalog.repository.disk), spec.patches),
    following: () => followingOf(gitRepository, hub),
    build: (source, _reader, tools, disk) =>
      buildKustomization(source, flux, without(disk, lackingIn(disk, catalog, sourceSpec)), tools),
  });
}
