import { equal } from "../../../base/json";
import { attempt, ClusterError, unlessFailed } from "../../../cluster/failure";
import type { ClusterReader, Resource } from "../../../cluster/reader";
import { findKind } from "../../../fields/identity";
import { objectsOf } from "../../../manifest/manifest-file";
import { SourceError, type Tools } from "../../program";
import {
  buildOf,
  inputOfRendering,
  type Build,
  type DeployerRules,
  type Input,
  type Pruning,
  type Source,
} from "../../source";
import { fixedRendering } from "../../trace/rendering";
import { uncheckedFrom, type Unchecked } from "../../unchecked";
import { placeOfUpgrade } from "../chart";
import type { CheckedRender } from "../command";
import { withStandIns } from "../deploy-time";
import { crdsFolderRules, helmRules, type Situation } from "../helm-rules";
import { helmHookOf, withHooksOf } from "../hooks";
import { isKept } from "../record/marks";
import { PastObjects } from "../record/past-objects";
import { RecordStore, type History, type RecordName, type RevisionEntry } from "../record/record";
import { actionRefusals, historyRefusals, missingNamespaceRefusal, sizeRefusals } from "../refusals";
import { ReleaseRendering } from "../trace/rendering";
import type { Upgrade } from "../upgrade";
import { ChartRunner } from "./chart-runner";
import { crdsOnUpgrade, crdsRendering, readCrdsFolder, resourcesDefinedIn, crdsInUpgrade } from "./crds-folder";
import { inNamespace, type Rendered } from "./dry-run";
import { Lookups } from "./lookups";
import { guessesAbout, notesOn, uncheckedOf, valuesAdviceFor } from "./notes";
import { renderRelease, type ReleaseRender } from "./render-release";
import type { StandIn } from "./stand-in";

/** Renders the upgrade against the release's record. `sourceWith` gives the source with what was learned. */
export async function buildRelease(
  asked: Upgrade,
  reader: ClusterReader,
  tools: Tools,
  sourceWith: (rules: DeployerRules, checked: CheckedRender) => Source,
  knownHistory?: History,
): Promise<Build & Pick<Rendered, "values">> {
  const store = RecordStore.open(reader, tools.env);
  const [history, version, served] = await Promise.all([
    knownHistory ?? historyIn(store, asked),
    attempt(reader.version()),
    attempt(reader.resources()),
  ]);
  const runner = await ChartRunner.open(
    withStandIns(asked, history.kind === "recorded" ? history.current.values : undefined),
    tools,
  );
  const { upgrade } = runner;
  const resources = unlessFailed(served);
  const crds = history.kind === "none" && !upgrade.skipCrds ? await readCrdsFolder(runner) : undefined;
  const lookups = new Lookups(reader);
  const kubeVersion = unlessFailed(version);
  const toBeServed = [...(resources ?? []), ...(crds ? resourcesDefinedIn(crds) : [])];
  const standIn =
    resources && kubeVersion
      ? { kubeVersion, resources: toBeServed, lookups, previous: previousIn(history) }
      : undefined;
  const [render, unsentCrds] = await Promise.all([
    renderRelease(runner, standIn, history.kind !== "unreadable"),
    history.kind === "none" ? undefined : crdsOnUpgrade(runner),
  ]);
  const lacksNamespace = history.kind === "none" && (await isMissing(reader, resources ?? [], upgrade.namespace));
  const { earlier, unread } = await earlierManifests(store, history, upgrade);
  const situation = situationOf(upgrade, history, render, resources, earlier, lacksNamespace);

  const checked: CheckedRender = {
    objects: objectsOf(render.manifest),
    hasSecretHook: render.hookKinds?.includes("Secret") ?? true,
    knowsServerSide: situation.knowsServerSide,
    chartVersion: render.chartVersion,
  };
  const source = sourceWith(helmRules(situation), checked);
  const failure = [served, version].find((answer) => answer instanceof ClusterError);
  const templates: Input = {
    ...inputOfRendering(source, new ReleaseRendering(upgrade, render)),
    unchecked: [...(await uncheckedOf(history, failure, render, lookups)), ...unread],
    valuesAdvice: upgrade.driver ? undefined : valuesAdviceFor(history),
    // Without a controller, the lack is a refusal of the whole install. With one, another source may still bring it.
    providedNamespaces:
      lacksNamespace && (!(upgrade.driver ?? upgrade.isOneOfSeveral) || upgrade.createNamespace)
        ? [upgrade.namespace]
        : [],
  };
  const ofCrds =
    crds && inputOfRendering(sourceWith(crdsFolderRules(situation), checked), crdsRendering(upgrade, crds));
  const inUpgrade = unsentCrds && crdsInUpgrade(situation, unsentCrds, (rules) => sourceWith(rules, checked));
  return {
    source,
    values: render.values,
    inputs: [ofCrds, inUpgrade, templates].filter((input) => input !== undefined),
    skipped: [],
    unchecked: [...(upgrade.unchecked ?? []), ...guessesAbout(upgrade)],
    notes: upgrade.driver ? [] : notesOn(upgrade, history, render, checked),
    pruning: situation.past && {
      ...pruningOf(situation.past, render),
      place: upgrade.driver?.place ?? upgrade.place,
      ifForbidden: situation.knowsServerSide
        ? "the upgrade fails after its other writes"
        : "Helm 3 leaves it in place, and reports success",
    },
    isOutdated: async () =>
      (await hasMovedOn(store, history, upgrade)) ||
      (await servesOtherKinds(reader, resources)) ||
      lookups.haveChanged(),
  };
}

/** The upgrade by Helm 4 that sends what the release's record holds, hooks included. */
export async function buildStored(
  upgrade: Upgrade,
  reader: ClusterReader,
  { env }: Tools,
  sourceWith: (rules: DeployerRules) => Source,
): Promise<Build> {
  const store = RecordStore.open(reader, env);
  const [history, resources] = await Promise.all([historyIn(store, upgrade), reader.resources()]);
  if (history.kind !== "recorded")
    throw new SourceError(history.kind === "none" ? "The release has just been uninstalled." : history.reason);
  const { manifest: stored, hooks, namespace } = history.current;
  const manifest = withHooksOf("upgrade", inNamespace(stored + hooks, namespace));
  const { earlier, unread } = await earlierManifests(store, history, upgrade);
  const render = { manifest, knowsServerSide: true, unserved: [] };
  const placed = { ...upgrade, namespace, recordNamespace: upgrade.namespace };
  const source = sourceWith(helmRules(situationOf(placed, history, render, resources, earlier, false)));
  const trace = { place: placeOfUpgrade(upgrade), confirmed: true, related: [] };
  const rendering = fixedRendering(manifest, () => trace, "only the release's record is checked.");
  return { ...buildOf(source, inputOfRendering(source, rendering)), unchecked: unread };
}

function situationOf(
  upgrade: Upgrade,
  history: History,
  render: Rendered,
  resources: readonly Resource[] | undefined,
  earlier: readonly string[] | undefined,
  lacksNamespace: boolean,
): Situation {
  const pastOf = (manifest: string): PastObjects | undefined =>
    resources && new PastObjects(manifest, upgrade.namespace, resources);
  const past = history.kind === "recorded" ? pastOf(history.current.manifest) : undefined;
  // A controller waits for its namespace, and recovers from a failed revision by itself.
  const ofState = upgrade.driver
    ? []
    : [
        ...(history.kind === "recorded" ? historyRefusals(history, past, upgrade) : []),
        ...actionRefusals(upgrade, history),
        ...(lacksNamespace && !upgrade.createNamespace && !upgrade.isOneOfSeveral
          ? [missingNamespaceRefusal(upgrade)]
          : []),
      ];
  const refusals = [...ofState, ...sizeRefusals(render.recordBytes?.())];
  const [first] = objectsOf(render.manifest);
  // There is no object for a finding to stand on.
  if (!first && refusals.length > 0) throw new SourceError(refusals.join(" "));
  return {
    upgrade,
    history,
    // A controller brings its own Helm.
    knowsServerSide:
      upgrade.driver !== undefined ||
      (render.knowsServerSide ?? (history.kind !== "recorded" || history.last.isServerSide)),
    past,
    everyPast: earlier && [past, ...earlier.map(pastOf)].filter((objects) => objects !== undefined),
    unserved: render.unserved,
    refusals,
    first: first?.value,
  };
}

async function servesOtherKinds(reader: ClusterReader, before: readonly Resource[] | undefined): Promise<boolean> {
  const now = await attempt(reader.resources());
  const namesOf = (resources: readonly Resource[]): string[] =>
    resources.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`);
  return now !== before && !(now instanceof ClusterError) && !equal(namesOf(now), namesOf(before ?? []));
}

export function historyIn(store: RecordStore | string, upgrade: RecordName): Promise<History> {
  return typeof store === "string" ? Promise.resolve({ kind: "unreadable", reason: store }) : store.history(upgrade);
}

/** Where the record cannot be read, the release is taken to exist, with no stored values. */
function previousIn(history: History): StandIn["previous"] {
  if (history.kind === "recorded") return { ...history.current, number: history.last.number };
  return history.kind === "none" ? undefined : { number: 1 };
}

/** As many as Helm keeps by default. */
const MAX_REVISIONS = 10;

/** The manifests beside the current one. A move to server-side apply deletes what any of them has left behind. */
async function earlierManifests(
  store: RecordStore | string,
  history: History,
  upgrade: Upgrade,
): Promise<{ earlier?: string[]; unread: Unchecked[] }> {
  if (typeof store === "string" || history.kind === "unreadable") return { unread: [] };
  // A first install may adopt what an uninstalled revision has kept.
  const moves =
    history.kind === "none" ||
    history.current.status !== "deployed" ||
    (!history.current.isServerSide && (upgrade.serverSide === "true" || history.last.isServerSide));
  const current = history.kind === "recorded" ? history.current.number : undefined;
  const others = moves ? history.entries.filter(({ number }) => number !== current).slice(0, MAX_REVISIONS) : [];
  const revisions = await Promise.all(others.map((entry) => attempt(store.read(entry))));
  return {
    earlier: revisions.flatMap((revision) => (revision instanceof ClusterError ? [] : revision.manifest)),
    unread: revisions
      .filter((revision) => revision instanceof ClusterError)
      .map((failure) => uncheckedFrom(failure, "what earlier revisions of the release have left behind")),
  };
}

async function isMissing(reader: ClusterReader, resources: readonly Resource[], name: string): Promise<boolean> {
  const resource = findKind(resources, { apiVersion: "v1", kind: "Namespace" });
  return resource !== undefined && (await attempt(reader.get({ resource, namespace: undefined, name }))) === undefined;
}

function pruningOf(past: PastObjects, { manifest, alternatives }: ReleaseRender): Pruning {
  // A document that cannot be read may be any of the objects.
  const isComplete = manifest.entries.every(({ entry }) => entry.type === "object");
  const sent = [...objectsOf(manifest), ...alternatives].map(({ value }) => value).filter((one) => !helmHookOf(one));
  return {
    dropped: isComplete ? past.droppedBy(sent) : [],
    spares: isKept,
    why: "The release's last deployed revision contains it, but the chart no longer renders it. To keep it, have the chart render it again, or annotate the live object with helm.sh/resource-policy=keep.",
  };
}

export async function hasMovedOn(
  store: RecordStore | string,
  history: History,
  { namespace, recordNamespace, release }: RecordName,
): Promise<boolean> {
  if (typeof store === "string") return false;
  const now = await attempt(store.entries(recordNamespace ?? namespace, release));
  if (now instanceof ClusterError) return false;
  const stateOf = (entries: readonly RevisionEntry[]): string[] => entries.map(({ uid, status }) => `${uid} ${status}`);
  return !history.entries || !equal(stateOf(history.entries), stateOf(now));
}
