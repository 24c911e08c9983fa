import { arrayAt, dig, objectAt, stringAt } from "../../../base/json";
import { isFile } from "../../../system/files";
import { filesOf, type Kustomization } from "../../kustomize/kustomization";
import { editedLayers } from "../../kustomize/recipe";
import type { Definition, Source } from "../../source";
import { typeIn } from "../catalog";
import { OTHER_CLUSTER, type Controller, type Resolution } from "../controller";
import { digestOf, liveDefinition, qualifiedName } from "../definition";
import { outlineOfLayers } from "../outline";
import { folderIn, sourceReference } from "./artifact";
import { editedByFlux } from "./generator";
import { buildKustomization, type FluxFolder } from "./kustomization-build";
import { kustomizationRules } from "./kustomization-rules";
import { hasOwnerLabels, KUSTOMIZE_GROUP } from "./marks";
import { referencedInRepository } from "./references";

const TITLE = "Flux Kustomization";

export const FLUX_KUSTOMIZATION: Controller = {
  type: typeIn(KUSTOMIZE_GROUP, "Kustomization"),
  kind: "flux",
  title: TITLE,
  usualNamespace: "flux-system",
  hasDeployed: (definition, object) => hasOwnerLabels(KUSTOMIZE_GROUP, definition, object),
  async resolve(definition, catalog, reader): Promise<Resolution> {
    const { value } = definition;
    const ref = dig(value, "spec", "sourceRef");
    const folder = await folderIn(sourceReference(ref, value), stringAt(value, "spec", "path") ?? ".", catalog, reader);
    if (folder === undefined) {
      const named = `${stringAt(ref, "kind") ?? "source"} ${stringAt(ref, "name") ?? ""}`;
      const reason = `Fieldwise cannot tell whether its ${named} contains this repository. If it does, add its address as a git remote or, for an OCI artifact or a bucket, declare the path under "flux" in .fieldwise.yaml.`;
      return { paths: [], source: { reason } };
    }
    const isRemote = dig(value, "spec", "kubeConfig") !== undefined;
    return { paths: [folder], source: isRemote ? OTHER_CLUSTER : kustomizationSource({ definition, folder, catalog }) };
  },
};

/** A folder that no Kustomization at hand names, deployed as `flux bootstrap` would. */
export function madeUpKustomization(path: string): Definition {
  const spec = { path, sourceRef: { kind: "GitRepository", name: "flux-system" }, decryption: { provider: "sops" } };
  const metadata = { name: "flux-system", namespace: "flux-system" };
  return {
    ...liveDefinition({ apiVersion: `${KUSTOMIZE_GROUP}/v1`, kind: "Kustomization", metadata, spec }),
    isMadeUp: true,
  };
}

export function kustomizationSource(flux: FluxFolder): Source {
  const { definition, folder, catalog } = flux;
  const { value } = definition;
  const { disk } = catalog.repository;
  const label = `${TITLE} ${qualifiedName(value)}`;
  const definitions = [
    definition,
    ...referencedInRepository(value, arrayAt(value, "spec", "postBuild", "substituteFrom"), catalog),
  ];
  const layers = (): Kustomization[] => editedLayers(editedByFlux(disk, folder, objectAt(value, "spec")));
  const source: Source = {
    id: `${label} ${folder} ${digestOf(disk, ...definitions)}`,
    deployId: label,
    noun: "Kustomization",
    path: folder,
    definedIn: definition.place()?.file,
    deployer: kustomizationRules(value, `the ${label}`, definition.isMadeUp === true),
    writePolicy: { kind: "allowed" },
    label: () => label,
    isRepresentedBy: () => true,
    files: () => [
      ...new Set([
        ...filesOf(layers()).filter((path) => isFile(disk, path)),
        ...definitions.flatMap((one) => one.files()),
      ]),
    ],
    outline: () => outlineOfLayers(layers(), arrayAt(value, "spec", "patches")),
    build: (reader, tools) => buildKustomization(source, flux, reader, tools),
  };
  return source;
}
