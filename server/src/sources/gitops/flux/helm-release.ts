import { helmRules } from "../../helm/helm-rules";
import { filesWithDependencies } from "../../helm/render/dependencies";
import type { Source } from "../../source";
import { typeIn } from "../catalog";
import { controlledSource, OTHER_CLUSTER, refusingFaults, type Controller } from "../controller";
import { onlyByController } from "../rules";
import { asController, buildHelmRelease, recordNameOf, type FluxRelease } from "./helm/release-build";
import { chartSpecOf } from "./helm/release-chart";
import { HELM_GROUP } from "./marks";
import { referencedInRepository } from "./references";
import { decodeHelmRelease } from "./specs";

const TITLE = "Flux HelmRelease";

export const FLUX_HELM_RELEASE: Controller = {
  type: typeIn(HELM_GROUP, "HelmRelease"),
  kind: "flux-helm",
  title: TITLE,
  usualNamespace: "flux-system",
  // What a chart deploys is not searched for further definitions, so those count as roots.
  hasDeployed: () => false,
  resolve: refusingFaults(TITLE, async (definition, catalog, reader) => {
    const { spec, problem } = decodeHelmRelease(definition.value);
    const chart = await chartSpecOf(definition.value, catalog, reader);
    return {
      paths: chart.folder === undefined ? [] : [chart.folder],
      source: spec.kubeConfig ? OTHER_CLUSTER : helmReleaseSource({ definition, chart, catalog }),
      problem: problem ?? chart.problem,
    };
  }),
};

function helmReleaseSource(release: FluxRelease): Source {
  const { definition, chart, catalog } = release;
  const { value } = definition;
  const { folder, referenced, valuesFiles } = chart;
  const upgrade = { disk: catalog.repository.disk, ...recordNameOf(value), chart: folder ?? "", values: [] };
  const holders = referencedInRepository(value, decodeHelmRelease(value).spec.valuesFrom, catalog);
  return controlledSource(TITLE, definition, catalog.repository, {
    path: folder,
    deployer: asController(helmRules({ upgrade, history: { kind: "unreadable", reason: "" }, knowsServerSide: true })),
    writePolicy: onlyByController("Fieldwise never applies a chart, since Flux would lose track of the release."),
    referenced: referenced ? [referenced, ...holders] : holders,
    inputs: (disk) => [...(folder === undefined ? [] : filesWithDependencies(disk, folder)), ...valuesFiles],
    build: (source, reader, tools) => buildHelmRelease(source, release, reader, tools),
  });
}
