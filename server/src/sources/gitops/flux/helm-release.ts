import { arrayAt, dig } from "../../../base/json";
import { helmRules } from "../../helm/helm-rules";
import { filesWithDependencies } from "../../helm/render/dependencies";
import type { Source } from "../../source";
import { typeIn } from "../catalog";
import { OTHER_CLUSTER, type Controller, type Resolution } from "../controller";
import { digestOf, qualifiedName } from "../definition";
import { onlyByController } from "../rules";
import { HELM_GROUP } from "./marks";
import { referencedInRepository } from "./references";
import { asController, buildHelmRelease, recordNameOf, type FluxRelease } from "./release-build";
import { chartSpecOf } from "./release-chart";

const TITLE = "Flux HelmRelease";

export const FLUX_HELM_RELEASE: Controller = {
  type: typeIn(HELM_GROUP, "HelmRelease"),
  kind: "flux-helm",
  title: TITLE,
  usualNamespace: "flux-system",
  // What a chart deploys is not searched for further definitions, so those count as roots.
  hasDeployed: () => false,
  async resolve(definition, catalog, reader): Promise<Resolution> {
    const chart = await chartSpecOf(definition.value, catalog, reader);
    const isRemote = dig(definition.value, "spec", "kubeConfig") !== undefined;
    return {
      paths: chart.folder === undefined ? [] : [chart.folder],
      source: isRemote ? OTHER_CLUSTER : helmReleaseSource({ definition, chart, catalog }),
    };
  },
};

function helmReleaseSource(release: FluxRelease): Source {
  const { definition, chart, catalog } = release;
  const { value } = definition;
  const { disk } = catalog.repository;
  const label = `${TITLE} ${qualifiedName(value)}`;
  const definedIn = definition.place()?.file;
  const path = chart.folder ?? definedIn ?? catalog.repository.root;
  const upgrade = { disk, ...recordNameOf(value), chart: path, values: [] };
  const definitions = [
    definition,
    ...(chart.referenced ? [chart.referenced] : []),
    ...referencedInRepository(value, arrayAt(value, "spec", "valuesFrom"), catalog),
  ];
  const source: Source = {
    id: `${label} ${digestOf(disk, ...definitions)}`,
    deployId: label,
    noun: "HelmRelease",
    path,
    definedIn,
    deployer: asController(helmRules({ upgrade, history: { kind: "unreadable", reason: "" }, knowsServerSide: true })),
    writePolicy: onlyByController("Fieldwise never applies a chart, since Flux would lose track of the release."),
    label: () => label,
    isRepresentedBy: () => true,
    files: () => [
      ...new Set([
        ...(chart.folder === undefined ? [] : filesWithDependencies(disk, chart.folder)),
        ...chart.valuesFiles,
        ...definitions.flatMap((one) => one.files()),
      ]),
    ],
    build: (reader, tools) => buildHelmRelease(source, release, reader, tools),
  };
  return source;
}
