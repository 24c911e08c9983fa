import { filesOfChart } from "../../helm/chart";
import { helmRules } from "../../helm/helm-rules";
import { filesWithDependencies } from "../../helm/render/dependencies";
import { uninstall } from "../../helm/uninstall";
import { NOTHING_DELETED, type Source } from "../../source";
import { typeIn } from "../catalog";
import { controlledSource, OTHER_CLUSTER, refusingFaults, type Controller } from "../controller";
import { onlyByController } from "../rules";
import { referenceIn } from "./artifact";
import { asController, buildHelmRelease, recordNameOf, type FluxRelease } from "./helm/release-build";
import { chartSpecOf } from "./helm/release-chart";
import { HELM_GROUP } from "./marks";
import { referencedInRepository } from "./references";
import { decodeHelmRelease, HELM_RELEASE_KEYS, SOURCE_TABLE } from "./specs";
import { uncheckedArtifact, uncheckedSpec } from "./unmodelled";

const TITLE = "Flux HelmRelease";

export const FLUX_HELM_RELEASE: Controller = {
  type: typeIn(HELM_GROUP, "HelmRelease"),
  kind: "flux-helm",
  title: TITLE,
  usualNamespace: "flux-system",
  // What a chart deploys is not searched for further definitions, so those count as roots.
  hasDeployed: () => false,
  onDeletion: (live, reader) =>
    decodeHelmRelease(live).spec.suspend ? Promise.resolve(NOTHING_DELETED) : uninstall(recordNameOf(live), reader),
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
    unmodelled: async (reader) => {
      const holder = referenced?.value ?? value;
      const files = folder === undefined ? [] : [...filesOfChart(catalog.repository.disk, folder), ...valuesFiles];
      const all = await Promise.all([
        uncheckedSpec(definition, decodeHelmRelease(value).spec, HELM_RELEASE_KEYS, reader),
        referenced ? uncheckedSpec(referenced, chart.spec, SOURCE_TABLE, reader) : [],
        folder === undefined
          ? []
          : uncheckedArtifact(referenceIn(holder, chart.spec.sourceRef), files, catalog, reader),
      ]);
      return all.flat();
    },
  });
}
