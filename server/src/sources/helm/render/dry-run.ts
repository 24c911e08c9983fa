import { gzipSync } from "node:zlib";
import { arrayAt, objectAt, parseObject, stringAt, type JsonObject } from "../../../base/json";
import { serveOnLoopback } from "../../../cluster/http/loopback";
import { assumedResource, type Resource } from "../../../cluster/reader";
import { readManifest, type ManifestFile } from "../../../manifest/manifest-file";
import { mapObjects, withDefaultNamespace } from "../../built-objects";
import { ProgramFailure, SourceError } from "../../program";
import { NO_CHANGES } from "../../source-file";
import { hooksIn, withHooksOf } from "../hooks";
import type { ChartRunner, HelmRun } from "./chart-runner";
import { standInHandler, type StandIn } from "./stand-in";

/** What Helm makes of a chart. The manifest ends with the hooks that the deploy runs, and lacks the marks that Helm adds when it sends an object. */
export interface Rendered {
  readonly manifest: ManifestFile;
  /** Undefined where Helm made no dry run, which is what tells. */
  readonly knowsServerSide?: boolean;
  readonly chartVersion?: string;
  readonly hookKinds?: readonly string[];
  /** The size of the record that Helm would store. It is undefined where that cannot be too large. */
  readonly recordBytes?: () => number;
  /** The values that this upgrade would store, and the chart's defaults. */
  readonly values?: JsonObject;
  readonly defaults?: JsonObject;
  /** The kinds in the manifest that the cluster does not serve, for which Helm refuses it. */
  readonly unserved: readonly Resource[];
}

export interface RenderChanges extends Pick<HelmRun, "changed" | "onlyDefaults" | "variesOpaque" | "variesDeployTime"> {
  /** An earlier output, whose documents need not be parsed again. */
  readonly previous?: ManifestFile;
  /** Runs only `helm template`, with the version and the APIs of the stand-in. */
  readonly isQuick?: boolean;
}

const NO_SUCH_KIND = /no matches for kind "([\w-]+)" in version "([\w./-]+)"/g;

/** Renders as the real upgrade would. Without a stand-in, Helm's own guesses about the cluster have to do. */
export async function renderChart(
  runner: ChartRunner,
  standIn: StandIn | undefined,
  changes: RenderChanges = {},
): Promise<Rendered> {
  const rendered = await runHelm(runner, standIn, changes);
  const finished = await runner.upgrade.driver?.finish(rendered.manifest, changes.changed ?? NO_CHANGES);
  return finished ? { ...rendered, manifest: finished } : rendered;
}

async function runHelm(runner: ChartRunner, standIn: StandIn | undefined, changes: RenderChanges): Promise<Rendered> {
  const templateFlags = runner.upgrade.driver?.templateFlags;
  if (templateFlags) {
    const output = await runner.run({ ...changes, command: ["template", ...templateFlags] });
    return { manifest: readManifest(output, changes.previous), unserved: [] };
  }
  if (!standIn || changes.isQuick) {
    const isUpgrade = !standIn || standIn.previous !== undefined;
    const command = ["template", `--is-upgrade=${isUpgrade}`, ...(standIn ? capabilityFlags(standIn) : [])];
    const { namespace, skipHooks } = runner.upgrade;
    const all = inNamespace(await runner.run({ ...changes, command }), namespace, changes.previous);
    return { manifest: withHooksOf(skipHooks ? undefined : isUpgrade ? "upgrade" : "install", all), unserved: [] };
  }
  try {
    return await dryRun(runner, standIn, changes, []);
  } catch (error) {
    const unknownKinds = error instanceof ProgramFailure ? error.find(NO_SUCH_KIND) : [];
    if (unknownKinds.length === 0) throw error;
    // Helm prints nothing if it cannot place one object, and the others are to be checked all the same.
    const unserved = unknownKinds.map(([, kind = "", apiVersion = ""]) => assumedResource(apiVersion, kind));
    return dryRun(runner, standIn, changes, unserved);
  }
}

function capabilityFlags({ kubeVersion, resources }: StandIn): string[] {
  const served = new Set(resources.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]));
  return [`--kube-version=${kubeVersion}`, `--api-versions=${[...served].join()}`];
}

async function dryRun(
  runner: ChartRunner,
  standIn: StandIn,
  changes: RenderChanges,
  unserved: readonly Resource[],
): Promise<Rendered> {
  const { upgrade } = runner;
  // Without the record, --reuse-values would replace the chart's defaults with none.
  const reuseFlags =
    upgrade.stored || upgrade.driver || !standIn.previous?.chart ? ["--reset-values"] : (upgrade.reuseFlags ?? []);
  const command = [
    "upgrade",
    "--install",
    "--dry-run=server",
    "--disable-openapi-validation",
    "--output=json",
    ...reuseFlags,
  ];
  const handler = standInHandler({ ...standIn, resources: [...standIn.resources, ...unserved] }, upgrade);
  const output = await serveOnLoopback(handler, (address) =>
    runner.run({ ...changes, command, server: { address, kubeVersion: standIn.kubeVersion } }),
  );
  // A plugin or a wrapper may print lines of its own first.
  const release = parseObject(output.slice(Math.max(output.search(/^\{/m), 0)));
  if (!release)
    throw new SourceError('Helm did not print the release. Check that "helm version" shows version 3 or 4.');
  const all = inNamespace(
    (stringAt(release, "manifest") ?? "") + hooksIn(release),
    upgrade.namespace,
    changes.previous,
  );
  return {
    manifest: withHooksOf(upgrade.skipHooks ? undefined : standIn.previous ? "upgrade" : "install", all),
    knowsServerSide: release.apply_method !== undefined,
    chartVersion: stringAt(release, "chart", "metadata", "version"),
    hookKinds: arrayAt(release, "hooks").flatMap((hook) => stringAt(hook, "kind") ?? []),
    recordBytes: output.length > SURELY_FITS ? () => recordBytesOf(output) : undefined,
    values: objectAt(release, "config"),
    defaults: objectAt(release, "chart", "values"),
    unserved,
  };
}

const SURELY_FITS = 700_000;

function recordBytesOf(release: string): number {
  return Math.ceil(gzipSync(release, { level: 9 }).length / 3) * 4;
}

/** The objects of a manifest, where those that name no namespace are in the release's. */
export function inNamespace(text: string, namespace: string, previous?: ManifestFile): ManifestFile {
  return mapObjects(readManifest(text, previous), (object) => withDefaultNamespace(object, namespace));
}
