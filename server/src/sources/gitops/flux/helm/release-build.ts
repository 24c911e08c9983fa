import { stringifyJson, type JsonObject } from "../../../../base/json";
import { attempt, ClusterError, unlessFailed } from "../../../../cluster/failure";
import type { ClusterReader } from "../../../../cluster/reader";
import { qualifiedName } from "../../../../fields/identity";
import { isOpaqueText } from "../../../../fields/opaque";
import { AUTO } from "../../../../managers/applier";
import { HELM_CONTROLLER } from "../../../../managers/deployer";
import type { Files } from "../../../../system/files";
import { helmRules } from "../../../helm/helm-rules";
import { PastObjects } from "../../../helm/record/past-objects";
import { RecordStore, type History } from "../../../helm/record/record";
import { buildRelease, hasMovedOn, historyIn } from "../../../helm/render/build-release";
import { mergeValues, type Driver, type Upgrade } from "../../../helm/upgrade";
import { NotAtHand, SourceError, type Tools } from "../../../program";
import { inputOfRendering, type Build, type Definition, type DeployerRules, type Source } from "../../../source";
import { NO_CHANGES, type Changes } from "../../../source-file";
import { uncheckedFrom, unmodelled } from "../../../unchecked";
import { readLive, type Catalog } from "../../catalog";
import { placeOrName, referenceTo } from "../../definition";
import { withOpaqueFilled } from "../../rules";
import { withHold, withUnchecked } from "../../settings";
import { dataSites, specSites } from "../../spec-sites";
import { suspensionOf, suspensionOfSource } from "../following";
import { readReferenced, type Referenced } from "../references";
import { decodeHelmRelease } from "../specs";
import { postRender } from "./post-render";
import { findChart, type ChartSpec } from "./release-chart";
import { afterUninstall, recordNameOf, whyReinstalled } from "./release-history";
import { recordedSecrets, valuesOfRelease, withRecordedRest, type ReleaseValues } from "./release-values";
import { withStaleChart } from "./stale-chart";
import { storedRendering } from "./stored-manifest";

export interface FluxRelease {
  readonly definition: Definition;
  readonly chart: ChartSpec;
  readonly catalog: Catalog;
  /** The source of a chart in this repository. */
  readonly gitRepository?: Definition;
}

/** Helm's rules as helm-controller has them: its spec takes the place of the flags. */
export function asController(rules: DeployerRules): DeployerRules {
  return {
    ...rules,
    meansIn: () => ({ howToForce: "Flux's next upgrade does that", canMigrate: false }),
    isController: true,
    assumedApplier: (named, options) => {
      const applier = rules.assumedApplier(named, { ...options, mode: AUTO });
      return { ...applier, manager: HELM_CONTROLLER, mode: applier.mode === "server-side" ? "forced" : applier.mode };
    },
    prepare: (written, target, _named, options) => {
      const { manifest, opaque } = withOpaqueFilled(written, target);
      return { ...rules.prepare(manifest, target, undefined, { ...options, mode: AUTO }), opaque };
    },
  };
}

export async function buildHelmRelease(
  source: Source,
  release: FluxRelease,
  disk: Files,
  reader: ClusterReader,
  tools: Tools,
): Promise<Build> {
  const { definition, chart, gitRepository } = release;
  const [read, ofSource] = await Promise.all([
    readLive(reader, referenceTo(definition.value)),
    suspensionOfSource(gitRepository, reader),
  ]);
  const live = unlessFailed(read);
  const changed = whyReinstalled(definition.value, live, chart, disk);
  const build = await buildUpgrade(
    source,
    release,
    { disk, live, isReinstalled: changed !== undefined },
    reader,
    tools,
  );
  const unread =
    read instanceof ClusterError
      ? [uncheckedFrom(read, `whether the Flux HelmRelease ${qualifiedName(definition.value)} has changed`)]
      : [];
  const whole = live && changed !== undefined ? await afterUninstall(build, definition, live, changed, reader) : build;
  return withUnchecked(withHold(whole, ...suspensionOf(definition, live), ...ofSource), unread);
}

interface Circumstances {
  readonly disk: Files;
  /** The HelmRelease on the cluster. */
  readonly live: JsonObject | undefined;
  readonly isReinstalled: boolean;
}

async function buildUpgrade(
  source: Source,
  { definition, chart, catalog }: FluxRelease,
  { disk, live, isReinstalled }: Circumstances,
  reader: ClusterReader,
  tools: Tools,
): Promise<Build> {
  const { value: owner } = definition;
  const name = recordNameOf(owner);
  const store = RecordStore.open(reader, tools.env);
  const [recorded, referenced] = await Promise.all([
    historyIn(store, name),
    readReferenced(owner, decodeHelmRelease(owner).spec.valuesFrom, catalog, reader),
  ]);
  const history: History = isReinstalled ? { kind: "none", entries: recorded.entries ?? [] } : recorded;
  const deployed = history.kind === "recorded" ? history.current : undefined;
  const { driver, secrets, lacksValues } = await driverOf(disk, definition, referenced, deployed?.values, tools);
  const upgrade: Upgrade = { disk, ...name, ...flagsOf(owner, history), chart: source.path, values: [], driver };
  // Server-side, a correction of drift writes what an upgrade does. Client-side, it writes more.
  const { driftDetection, upgrade: action } = decodeHelmRelease(owner).spec;
  const correctsMore = driftDetection.mode === "enabled" && deployed?.isServerSide === false;
  const isServerSide =
    upgrade.serverSide === "auto" ? (deployed?.isServerSide ?? history.kind === "none") : upgrade.serverSide === "true";
  const unchecked = [
    ...referenced.flatMap((one) => one.unchecked ?? []),
    ...(correctsMore ? [unmodelled(`spec.driftDetection of ${driver.tool}`, true)] : []),
    ...(action.force && !isServerSide ? [unmodelled(`spec.upgrade.force of ${driver.tool}`, true)] : []),
  ];
  const sourceWith = (rules: DeployerRules): Source => ({ ...source, deployer: asController(rules) });
  try {
    if (lacksValues)
      throw new SourceError(
        "One of its values files comes from an object that Fieldwise does not read, and there is no release record that shows those values.",
      );
    const found = await findChart({ owner, chart, deployed, catalog, disk, reader, tools });
    const build = await buildRelease({ ...upgrade, ...found }, reader, tools, sourceWith, history);
    const next = deployed && { owner, live, chart, values: build.values ?? {}, deployed };
    return withUnchecked(next ? withStaleChart(build, next, disk) : build, unchecked);
  } catch (error) {
    // A chart of this repository that fails with known values fails for Flux too.
    const isOwnFault =
      chart.folder !== undefined && !driver.hasOpaqueValues && !lacksValues && !(error instanceof NotAtHand);
    if (!(error instanceof SourceError) || isOwnFault) throw error;
    const what = deployed ? `what a change to the chart or the values of ${driver.tool} does` : driver.tool;
    const reason = [error.message, ...(history.kind === "unreadable" ? [history.reason] : [])].join(" ");
    const resources = unlessFailed(await attempt(reader.resources())) ?? [];
    const past = deployed && new PastObjects(deployed.manifest, name.namespace, resources);
    const stored = sourceWith(helmRules({ upgrade, history, knowsServerSide: true, past }));
    return {
      source: stored,
      inputs: deployed ? [inputOfRendering(stored, storedRendering(deployed, secrets, placeOrName(definition)))] : [],
      skipped: [],
      unchecked: [...unchecked, { cause: "not-at-hand", what, reason }],
      isOutdated: () => hasMovedOn(store, history, name),
    };
  }
}

function flagsOf(owner: JsonObject, history: History): Partial<Upgrade> {
  const action = decodeHelmRelease(owner).spec[history.kind === "none" ? "install" : "upgrade"];
  const asked = action.serverSideApply;
  return {
    serverSide:
      asked === true || asked === "enabled" ? "true" : asked === false || asked === "disabled" ? "false" : "auto",
    takeOwnership: !action.disableTakeOwnership,
    skipCrds: action.crds === "Skip" || action.skipCRDs,
    skipHooks: action.disableHooks,
    createNamespace: decodeHelmRelease(owner).spec.install.createNamespace,
  };
}

interface Driven {
  readonly driver: Driver;
  readonly secrets: readonly string[];
  readonly lacksValues: boolean;
}

async function driverOf(
  disk: Files,
  definition: Definition,
  referenced: readonly Referenced[],
  recorded: JsonObject | undefined,
  tools: Tools,
): Promise<Driven> {
  const { preserveValues: keepsRecorded, crds = "Create" } = decodeHelmRelease(definition.value).spec.upgrade;
  const valuesWith = async (changed: Changes): Promise<ReleaseValues> => {
    const given = await valuesOfRelease(await definition.again(changed), referenced, changed);
    if (given.hasUnreadFile) return { ...given, values: withRecordedRest(given.values, recorded ?? {}) };
    return keepsRecorded ? { ...given, values: mergeValues([recorded ?? {}, given.values]) } : given;
  };
  const { values, settings, hasUnreadFile } = await valuesWith(NO_CHANGES);
  const fromConfigMaps = referenced
    .toReversed()
    .flatMap(({ entry, isSecret, definition: holder }) =>
      holder && !isSecret ? dataSites(holder, entry.targetPath === undefined ? "values" : "variables") : [],
    );
  const driver: Driver = {
    manager: HELM_CONTROLLER,
    upgradesCrds: crds === "Skip" ? undefined : crds,
    tool: `the Flux HelmRelease ${qualifiedName(definition.value)}`,
    place: placeOrName(definition),
    sites: [...specSites(definition), ...fromConfigMaps],
    hasOpaqueValues: isOpaqueText(stringifyJson(values)) || settings.some(({ argument }) => isOpaqueText(argument)),
    valuesWith,
    settingValue: (keys, value) => definition.setting?.(["spec", "values", ...keys], value) ?? [],
    finish: async (manifest, changed) => postRender(disk, manifest, await definition.again(changed), tools),
  };
  // Whatever the record has beyond the known values may have come from a Secret.
  const secrets = driver.hasOpaqueValues
    ? recordedSecrets(withRecordedRest(values, recorded ?? {}), recorded ?? {})
    : [];
  return { driver, secrets, lacksValues: hasUnreadFile && !recorded };
}
