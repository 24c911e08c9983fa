import { attempt, ClusterError } from "../../cluster/failure";
import type { ClusterReader, Resource } from "../../cluster/reader";
import { equal, stringAt } from "../../fields/json";
import {
  inputOfRendering,
  SourceError,
  type Build,
  type DeployerRules,
  type Input,
  type Pruning,
  type Source,
  type Tools,
} from "../source";
import { objectsOf } from "../trace/prober";
import { ChartRunner } from "./chart-runner";
import type { Checked } from "./command";
import { CrdsFolder, readCrdsFolder, resourcesDefinedIn } from "./crds-folder";
import { crdsFolderRules, helmRules, type Situation } from "./helm-rules";
import { Lookups } from "./lookups";
import { notesOn, uncheckedOf, valuesAdviceFor } from "./notes";
import { PastObjects } from "./past-objects";
import { RecordStore, type History, type RevisionEntry } from "./record";
import { historyRefusals, missingNamespaceRefusal } from "./refusals";
import { renderRelease, type ReleaseRender } from "./render-release";
import { ReleaseRendering } from "./rendering";
import type { StandIn } from "./stand-in";
import type { Upgrade } from "./upgrade";

/** Renders the upgrade against the release's record. `sourceWith` gives the source with what was learned. */
export async function buildRelease(
  upgrade: Upgrade,
  reader: ClusterReader,
  tools: Tools,
  sourceWith: (rules: DeployerRules, checked: Checked) => Source,
): Promise<Build> {
  const store = RecordStore.open(reader, tools.env);
  const [runner, history, served] = await Promise.all([
    ChartRunner.open(upgrade, tools),
    historyIn(store, upgrade),
    attempt(Promise.all([reader.version(), reader.resources()])),
  ]);
  const isInstall = history.kind === "none";
  const crds = isInstall && !upgrade.skipCrds ? await readCrdsFolder(runner) : undefined;
  const lookups = new Lookups(reader);
  const [kubeVersion, resources] = served instanceof ClusterError ? [] : served;
  const standIn: StandIn | undefined =
    kubeVersion === undefined || !resources
      ? undefined
      : {
          kubeVersion,
          resources: [...resources, ...(crds ? resourcesDefinedIn(crds) : [])],
          lookups,
          previous: previousIn(history),
        };
  const render = await renderRelease(runner, standIn, history.kind !== "unreadable");

  const objects = objectsOf(render.manifest);
  const knownResources = resources ?? (await attempt(reader.resources()));
  const pastOf = (manifest: string): PastObjects | undefined =>
    knownResources instanceof ClusterError ? undefined : new PastObjects(manifest, upgrade.namespace, knownResources);
  const past = history.kind === "recorded" ? pastOf(history.current.manifest) : undefined;
  const lacksNamespace = isInstall && (await isMissing(reader, resources ?? [], upgrade.namespace));
  const refusals = [
    ...(history.kind === "recorded" ? historyRefusals(history, past, upgrade) : []),
    ...(lacksNamespace && !upgrade.createNamespace ? [missingNamespaceRefusal(upgrade)] : []),
  ];
  const [refusal] = refusals;
  if (refusal !== undefined && objects.length === 0) throw new SourceError(refusal);
  const knowsServerSide = render.knowsServerSide ?? (history.kind !== "recorded" || history.last.isServerSide);
  const situation: Situation = {
    upgrade,
    history,
    knowsServerSide,
    past,
    everyPast: (await earlierManifests(store, history, upgrade))?.flatMap((manifest) => pastOf(manifest) ?? []),
    unserved: render.unserved,
    refusals,
    first: objects[0]?.value,
  };

  const hasSecretHook = render.hookKinds?.includes("Secret") ?? true;
  const checked = { objects, hasSecretHook, knowsServerSide, chartVersion: render.chartVersion };
  const source = sourceWith(helmRules(situation), checked);
  const templates: Input = {
    ...inputOfRendering(source, new ReleaseRendering(upgrade, render)),
    unchecked: await uncheckedOf(history, served instanceof ClusterError ? served : undefined, render, lookups),
    valuesAdvice: valuesAdviceFor(history),
    providedNamespace: lacksNamespace ? upgrade.namespace : undefined,
  };
  const ofCrds = crds
    ? [inputOfRendering(sourceWith(crdsFolderRules(situation), checked), new CrdsFolder(upgrade, crds))]
    : [];
  return {
    source,
    inputs: [...ofCrds, templates],
    skipped: [],
    notes: notesOn(upgrade, history, render, checked),
    pruning: past && pruningOf(past, render),
    isOutdated: async () => (await hasMovedOn(store, history, upgrade)) || lookups.haveChanged(),
  };
}

function historyIn(store: RecordStore | string, upgrade: Upgrade): Promise<History> {
  return typeof store === "string" ? Promise.resolve({ kind: "unreadable", reason: store }) : store.history(upgrade);
}

/** Where the record cannot be read, the release is taken to exist, with no stored values. */
function previousIn(history: History): StandIn["previous"] {
  if (history.kind === "recorded") return { ...history.current, number: history.last.number };
  return history.kind === "none" ? undefined : { number: 1 };
}

/** A move to server-side apply deletes what any client-side revision has left behind, a failed one too. */
async function earlierManifests(
  store: RecordStore | string,
  history: History,
  upgrade: Upgrade,
): Promise<string[] | undefined> {
  if (typeof store === "string" || history.kind === "unreadable") return undefined;
  const current = history.kind === "recorded" ? [history.current] : [];
  if (current.some(({ isServerSide }) => isServerSide)) return undefined;
  // A first install may adopt what an uninstalled revision has kept.
  const moves = history.kind === "none" || upgrade.serverSide === "true" || history.last.isServerSide;
  const others = history.entries.filter(({ number }) => moves && number !== current[0]?.number).slice(0, MAX_REVISIONS);
  const revisions = await Promise.all(others.map((entry) => attempt(store.read(entry))));
  return [...current, ...revisions].flatMap((revision) =>
    revision instanceof ClusterError ? [] : [revision.manifest],
  );
}

/** As many as Helm keeps by default. */
const MAX_REVISIONS = 10;

async function isMissing(reader: ClusterReader, resources: readonly Resource[], name: string): Promise<boolean> {
  const resource = resources.find(({ apiVersion, kind }) => apiVersion === "v1" && kind === "Namespace");
  return resource !== undefined && (await attempt(reader.get({ resource, namespace: undefined, name }))) === undefined;
}

function pruningOf(past: PastObjects, { manifest, alternatives }: ReleaseRender): Pruning {
  // A document that cannot be read may be any of the objects.
  const isComplete = manifest.entries.every(({ entry }) => entry.type === "object");
  const sent = [...objectsOf(manifest), ...alternatives].map(({ value }) => value);
  return {
    dropped: isComplete ? past.droppedBy(sent) : [],
    spares: (live) => stringAt(live, "metadata", "annotations", "helm.sh/resource-policy") === "keep",
    why: "The release's last deployed revision holds it, and the chart no longer renders it. To keep it, have the chart render it again, or annotate the live object with helm.sh/resource-policy=keep.",
  };
}

async function hasMovedOn(
  store: RecordStore | string,
  history: History,
  { namespace, recordNamespace, release }: Upgrade,
): Promise<boolean> {
  if (typeof store === "string") return false;
  const now = await attempt(store.entries(recordNamespace ?? namespace, release));
  if (now instanceof ClusterError) return false;
  const stateOf = (entries: readonly RevisionEntry[]): string[] => entries.map(({ uid, status }) => `${uid} ${status}`);
  return !history.entries || !equal(stateOf(history.entries), stateOf(now));
}
