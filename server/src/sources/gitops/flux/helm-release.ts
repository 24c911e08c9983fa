import type { ClusterReader } from "../../../cluster/reader";
import { filesOfChart } from "../../helm/chart";
import { helmRules } from "../../helm/helm-rules";
import { filesWithDependencies } from "../../helm/render/dependencies";
import { uninstall } from "../../helm/uninstall";
import { NOTHING_DELETED, type Source } from "../../source";
import { typeIn } from "../catalog";
import { controlledSource, ON_OTHER_CLUSTER, OTHER_CLUSTER, refusingFaults, type Controller } from "../controller";
import { onlyByController } from "../rules";
import { gitRepositoryOf, referenceIn } from "./artifact";
import { followingOf } from "./following";
import { asController, buildHelmRelease, type FluxRelease } from "./helm/release-build";
import { chartSpecOf } from "./helm/release-chart";
import { installedBy, recordNameOf } from "./helm/release-history";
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
  isOptional: true,
  // What a chart deploys is not searched for further definitions, so those count as roots.
  hasDeployed: () => false,
  onDeletion(live, reader) {
    const { suspend, kubeConfig } = decodeHelmRelease(live).spec;
    if (suspend || kubeConfig) return Promise.resolve(suspend ? NOTHING_DELETED : ON_OTHER_CLUSTER);
    return uninstall(installedBy(live), reader);
  },
  resolve: refusingFaults(TITLE, async (definition, catalog, reader) => {
    const { spec, problem } = decodeHelmRelease(definition.value);
    const chart = await chartSpecOf(definition.value, catalog, reader);
    const reference = referenceIn(chart.referenced?.value ?? definition.value, chart.spec.sourceRef);
    const gitRepository = chart.folder === undefined ? undefined : await gitRepositoryOf(reference, catalog, reader);
    return {
      paths: chart.folder === undefined ? [] : [chart.folder],
      source: spec.kubeConfig
        ? OTHER_CLUSTER
        : helmReleaseSource({ definition, chart, catalog, gitRepository }, reader),
      problem: problem ?? chart.problem,
    };
  }),
};

function helmReleaseSource(release: FluxRelease, hub: ClusterReader): Source {
  const { definition, chart, catalog, gitRepository } = release;
  const { value } = definition;
  const { folder, referenced, valuesFiles } = chart;
  const upgrade = { disk: catalog.repository.disk, ...recordNameOf(value), chart: folder ?? "", values: [] };
  const holders = referencedInRepository(value, decodeHelmRelease(value).spec.valuesFrom, catalog);
  return controlledSource(TITLE, definition, catalog, {
    path: folder,
    deployer: asController(helmRules({ upgrade, history: { kind: "unreadable", reason: "" }, knowsServerSide: true })),
    writePolicy: onlyByController("Fieldwise never applies a chart, since Flux would lose track of the release."),
    referenced: referenced ? [referenced, ...holders] : holders,
    inputs: (disk) => [...(folder === undefined ? [] : filesWithDependencies(disk, folder)), ...valuesFiles],
    sourceDefinition: gitRepository,
    following: () => followingOf(gitRepository, hub),
    build: (source, reader, tools, disk) => buildHelmRelease(source, release, disk, reader, tools),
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
