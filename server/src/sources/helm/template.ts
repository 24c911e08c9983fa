import type { ClusterReader } from "../../cluster/reader";
import { dig, isObject, stringAt, withValue } from "../../fields/json";
import type { ManifestObject } from "../../manifest/document";
import { readManifest, type ManifestFile } from "../../manifest/manifest-file";
import { runProgram } from "../program";
import type { Tools } from "../source";
import { safeTextsOfChart } from "./safe-texts";

/** One release of a chart. The paths are absolute, and a later values file wins. */
export interface Release {
  readonly chart: string;
  readonly release: string;
  readonly namespace: string;
  readonly values: readonly string[];
}

/** What templates see as `.Capabilities`; helm's built-in guess stands in where the cluster cannot be asked. */
export interface Capabilities {
  readonly kubeVersion: string;
  readonly apiVersions: readonly string[];
}

export async function capabilitiesOf(reader: ClusterReader): Promise<Capabilities> {
  const [kubeVersion, resources] = await Promise.all([reader.version(), reader.resources()]);
  return {
    kubeVersion,
    apiVersions: [...new Set(resources.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))],
  };
}

/** Helm reads the argument of --values as a line of CSV, in which a comma would start another file. */
export function valuesArgument(file: string): string {
  return /[,"\n]/.test(file) ? `"${file.replaceAll('"', '""')}"` : file;
}

/** The objects that `helm upgrade` would send: no hooks, in the release's namespace, with Helm's own marks. */
export async function helmTemplate(
  source: Release,
  capabilities: Capabilities | undefined,
  { paths: { helm }, env }: Tools,
): Promise<ManifestFile> {
  const args = [
    "template",
    "--is-upgrade",
    "--no-hooks",
    `--namespace=${source.namespace}`,
    ...source.values.map((file) => `--values=${valuesArgument(file)}`),
    ...(capabilities
      ? [`--kube-version=${capabilities.kubeVersion}`, `--api-versions=${capabilities.apiVersions.join(",")}`]
      : []),
    "--",
    source.release,
    source.chart,
  ];
  const safeTexts = (): string[] => [
    source.release,
    capabilities?.kubeVersion ?? "",
    ...safeTextsOfChart(source.chart, source.values),
  ];
  const manifest = readManifest(await runProgram(helm ?? "helm", args, env, "render the chart", safeTexts));
  const entries = manifest.entries.map(({ entry, offset }) => ({
    offset,
    entry: entry.type === "object" ? asUpgraded(entry, source) : entry,
  }));
  return { ...manifest, entries };
}

function asUpgraded(object: ManifestObject, { release, namespace }: Release): ManifestObject {
  const marks = [
    ["labels", "app.kubernetes.io/managed-by", "Helm"],
    ["annotations", "meta.helm.sh/release-name", release],
    ["annotations", "meta.helm.sh/release-namespace", namespace],
  ] as const;
  let { value } = object;
  for (const [section, key, mark] of marks) {
    if (isObject(dig(value, "metadata", section) ?? {})) value = withValue(value, ["metadata", section, key], mark);
  }
  if (!stringAt(value, "metadata", "namespace")) value = withValue(value, ["metadata", "namespace"], namespace);
  return { ...object, value };
}
