import { nonEmpty } from "../../../base/json";
import type { Files } from "../../../system/files";
import { filesOf, inputsOfLayers, type Kustomization } from "../../kustomize/kustomization";
import { editedLayers } from "../../kustomize/recipe";
import type { Definition, Source } from "../../source";
import { typeIn } from "../catalog";
import { controlledSource, OTHER_CLUSTER, refusingFaults, type Controller } from "../controller";
import { liveDefinition } from "../definition";
import { outlineOfLayers } from "../outline";
import { folderIn, referenceIn } from "./artifact";
import { editedByFlux } from "./kustomize/generator";
import { inventoryOf, isSpared } from "./kustomize/inventory";
import { buildKustomization, type FluxFolder } from "./kustomize/kustomization-build";
import { kustomizationRules } from "./kustomize/kustomization-rules";
import { hasOwnerLabels, KUSTOMIZE_GROUP } from "./marks";
import { referencedInRepository } from "./references";
import { decodeKustomization, KUSTOMIZATION_KEYS } from "./specs";
import { uncheckedArtifact, uncheckedSpec } from "./unmodelled";

const TITLE = "Flux Kustomization";

export const FLUX_KUSTOMIZATION: Controller = {
  type: typeIn(KUSTOMIZE_GROUP, "Kustomization"),
  kind: "flux",
  title: TITLE,
  usualNamespace: "flux-system",
  hasDeployed: (definition, object) => hasOwnerLabels(KUSTOMIZE_GROUP, definition, object),
  onDeletion(live) {
    const { deletionPolicy = "MirrorPrune", prune, suspend } = decodeKustomization(live).spec;
    const deletes = !suspend && (deletionPolicy === "MirrorPrune" ? prune : deletionPolicy !== "Orphan");
    return Promise.resolve({ dropped: deletes ? inventoryOf(live) : [], spares: (object) => isSpared(live, object) });
  },
  resolve: refusingFaults(TITLE, async (definition, catalog, reader) => {
    const { spec, problem } = decodeKustomization(definition.value);
    const { sourceRef, path, kubeConfig } = spec;
    const folder = await folderIn(referenceIn(definition.value, sourceRef), path, catalog, reader);
    if (folder === undefined) {
      const reason = `Fieldwise cannot tell whether its ${nonEmpty(sourceRef.kind) ?? "source"} ${sourceRef.name} contains this repository. If it does, add its address as a git remote or, for an OCI artifact or a bucket, declare the path under "flux" in .fieldwise.yaml.`;
      return { paths: [], source: { reason }, problem };
    }
    const source = kubeConfig ? OTHER_CLUSTER : kustomizationSource({ definition, folder, catalog });
    return { paths: [folder], source, problem };
  }),
};

/** A folder that no Kustomization at hand names, deployed as `flux bootstrap` would. */
export function madeUpKustomization(path: string): Definition {
  const spec = { path, sourceRef: { kind: "GitRepository", name: "flux-system" }, decryption: { provider: "sops" } };
  const metadata = { name: "flux-system", namespace: "flux-system" };
  const value = { apiVersion: `${KUSTOMIZE_GROUP}/v1`, kind: "Kustomization", metadata, spec };
  return { ...liveDefinition(value), isMadeUp: true };
}

export function kustomizationSource(flux: FluxFolder): Source {
  const { definition, folder, catalog } = flux;
  const { value } = definition;
  const { spec } = decodeKustomization(value);
  const layersIn = (disk: Files): Kustomization[] => editedLayers(editedByFlux(disk, folder, spec));
  return controlledSource(TITLE, definition, catalog.repository, {
    path: folder,
    deployer: kustomizationRules(definition),
    unmodelled: async (reader) => [
      ...(await uncheckedArtifact(
        referenceIn(value, spec.sourceRef),
        filesOf(layersIn(catalog.repository.disk)),
        catalog,
        reader,
      )),
      ...(await uncheckedSpec(definition, spec, KUSTOMIZATION_KEYS, reader)),
    ],
    referenced: referencedInRepository(value, spec.postBuild.substituteFrom, catalog),
    inputs: (disk) => inputsOfLayers(disk, layersIn(disk)),
    outline: () => outlineOfLayers(layersIn(catalog.repository.disk), spec.patches),
    build: (source, reader, tools) => buildKustomization(source, flux, reader, tools),
  });
}
