import { basename } from "node:path";
import { attempt, ClusterError } from "../../cluster/failure";
import { displayPath } from "../disk";
import { pathKey } from "../paths";
import { buildOfRendering, type Build, type CommandScope, type Source } from "../source";
import { helmRules } from "./helm-rules";
import { filesOfRelease, renderRelease } from "./render-release";
import { capabilitiesOf, valuesArgument, type Release } from "./template";

/** A chart with its values, as `helm upgrade` deploys it. */
export function releaseSource(release: Release): Source {
  const deployId = `helm ${pathKey(release.chart)} ${release.namespace}/${release.release}`;
  const source: Source = {
    id: [deployId, ...release.values.map((file) => pathKey(file))].join("\n"),
    deployId,
    noun: "release",
    path: release.chart,
    deployer: helmRules(release),
    writePolicy: {
      kind: "deployer-only",
      reason: "Fieldwise never applies a chart, since Helm would lose track of the release.",
      buttonTitle: "Upgrade Command",
      command: (scope) => upgradeCommand(release, scope),
    },
    label: () => labelOf(release),
    // A values file suggests the releases that could use it, whereas Chart.yaml suggests the best fit of each.
    isRepresentedBy: (file) => basename(file) === "Chart.yaml",
    files: () => filesOfRelease(release),
    async build(cluster, tools): Promise<Build> {
      const capabilities = await attempt(capabilitiesOf(cluster));
      if (!(capabilities instanceof ClusterError))
        return buildOfRendering(source, await renderRelease(release, capabilities, tools));
      const what = "how the chart renders for this cluster's version and APIs";
      // A failure that hits every object is reported once, by the check itself.
      const unchecked = capabilities.affectsEverything ? [] : [{ what, reason: capabilities.message }];
      return buildOfRendering(source, await renderRelease(release, undefined, tools), unchecked);
    },
  };
  return source;
}

function labelOf({ release, namespace, chart, values }: Release): string {
  const files = values.map((file) => displayPath(file, chart)).join(", ");
  return `${release} in ${namespace}${files === "" ? "" : ` with ${files}`}`;
}

function upgradeCommand(
  { release, chart, namespace, values }: Release,
  { cwd, kubeconfig, context }: CommandScope,
): string[] {
  // Without ./ helm could take the path for a chart in a repository.
  const chartPath = displayPath(chart, cwd).replace(/^(?![./])/, "./");
  return [
    ...["helm", "upgrade", release, chartPath, "--namespace", namespace],
    ...values.flatMap((file) => ["--values", valuesArgument(displayPath(file, cwd))]),
    ...(kubeconfig ? ["--kubeconfig", kubeconfig] : []),
    ...(context ? ["--kube-context", context] : []),
  ];
}
