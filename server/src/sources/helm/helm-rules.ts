import type { JsonObject } from "../../base/json";
import type { Resource } from "../../cluster/reader";
import { findKind, identityOfObject } from "../../fields/identity";
import { isApplierEntry, type Owner } from "../../fields/managed-fields";
import { fillOpaque } from "../../fields/opaque";
import { AUTO, type Applier, type ApplyOptions } from "../../managers/applier";
import { ARGO_CONTROLLER, HELM_CONTROLLER, toolOf, withMarks, type ApplyMode } from "../../managers/deployer";
import type { ApplyTarget } from "../../predict/prediction";
import { withInheritedDefaults, withUpdatesAbsorbed } from "../../predict/server-side/absorption";
import { KUBECTL_RULES } from "../kubectl/rules";
import type { DeployerRules, PreparedApply } from "../source";
import { helmHookOf, hookRefusals } from "./hooks";
import { hasHelmMarks, withHelmMarks } from "./record/marks";
import type { PastObjects } from "./record/past-objects";
import type { History } from "./record/record";
import { adoptionDoubt, adoptionRefusal, flagRefusals, unservedRefusal } from "./refusals";
import type { Upgrade } from "./upgrade";

export const HELM_MANAGER = "helm";

/** What decides how Helm sends the objects of one upgrade. */
export interface Situation {
  readonly upgrade: Upgrade;
  readonly history: History;
  /** False for Helm 3. */
  readonly knowsServerSide: boolean;
  /** The objects of the revision that the upgrade starts from. */
  readonly past?: PastObjects;
  /** Those of every revision that is still recorded, where the release may move to server-side apply. */
  readonly everyPast?: readonly PastObjects[];
  readonly unserved?: readonly Resource[];
  /** Why Helm refuses the whole upgrade. These stand on one object, the first. */
  readonly refusals?: readonly string[];
  readonly first?: JsonObject;
}

/** How Helm sends the objects of a release. It uses its own name, whichever manager the user chose. */
export function helmRules(situation: Situation): DeployerRules {
  return {
    ...commonRules(situation),
    refusalsOf: (manifest, options) => refusalsOf(situation, manifest, options),
    hookOf: helmHookOf,
    prepare: (manifest, target, named, options) =>
      preparedHook(situation, manifest, target, options) ??
      preparedByArgo(situation, manifest, target, named, options) ??
      prepareObject(situation, manifest, target, options),
  };
}

/** How a first install sends the crds folder: with no marks, and no check of whose the objects are. */
export function crdsFolderRules(situation: Situation): DeployerRules {
  const prepare: DeployerRules["prepare"] = (manifest, target, named, options) => {
    const byArgo = preparedByArgo(situation, manifest, target, named, options);
    if (byArgo) return byArgo;
    const applier = applierOf(situation, options, []);
    const refusals = checksFlagsByObject(situation) ? flagRefusals(situation, applier.mode, options) : [];
    if (applier.mode !== "client-side") return { applier, manifest, target };
    // Client-side, Helm only tries to create it, which leaves one that exists as it is.
    const { apiVersion = "", kind = "", metadata = {} } = target.live ?? {};
    const sent = target.live ? { apiVersion, kind, metadata } : manifest;
    return { applier, manifest: sent, target: { ...target, helmPatch: { original: sent } }, refusals };
  };
  return { ...commonRules(situation), refusalsOf: () => [], prepare };
}

/** A hook gets none of Helm's marks. Client-side, Helm can only create it. */
function preparedHook(
  situation: Situation,
  manifest: JsonObject,
  target: ApplyTarget,
  options: ApplyOptions,
): PreparedApply | undefined {
  const hook = helmHookOf(manifest);
  if (!hook) return undefined;
  const applier = applierOf(situation, options, []);
  const refusals = hookRefusals(hook, manifest, target.live, applier.mode);
  if (applier.mode !== "client-side") return { applier, manifest, target, refusals };
  return { applier, manifest, target: { ...target, helmPatch: { original: manifest } }, refusals };
}

/** Argo CD only renders with Helm. It keeps no release, and applies the objects itself. */
function preparedByArgo(
  { history, upgrade }: Situation,
  manifest: JsonObject,
  target: ApplyTarget,
  named: string | undefined,
  options: ApplyOptions,
): PreparedApply | undefined {
  const isArgos = target.live && toolOf(target.live, target.owners)?.manager === ARGO_CONTROLLER;
  const meansHelm = history.kind === "recorded" || named === HELM_MANAGER || upgrade.takeOwnership;
  return isArgos && !meansHelm ? KUBECTL_RULES.prepare(manifest, target, AUTO, options) : undefined;
}

/** Terraform's provider has Helm inside it, and writes under the name of its own file, which holds its version. */
function terraformIn(owners: readonly Owner[]): string | undefined {
  const [latest] = owners
    .filter(({ manager }) => manager === HELM_MANAGER || manager.startsWith("terraform-provider-helm"))
    .sort((a, b) => (b.time ?? "").localeCompare(a.time ?? ""));
  return latest?.manager;
}

function commonRules(situation: Situation): Omit<DeployerRules, "prepare" | "refusalsOf"> {
  return {
    refusesOtherNamespace: false,
    mustStayInstallable: true,
    meansIn: (mode) => ({
      howToForce: mode === "server-side" ? "helm upgrade --force-conflicts" : "this upgrade does that",
      canMigrate: false,
    }),
    assumedApplier: (_named, options) => applierOf(situation, options, []),
  };
}

function refusalsOf(situation: Situation, manifest: JsonObject, options: ApplyOptions): string[] {
  const { history, refusals = [], unserved = [], first } = situation;
  const identity = identityOfObject(manifest);
  const isFirst = first && findKind([identityOfObject(first)], identity)?.name === identity.name;
  // A controller tries again, and another source may bring the kind.
  const unservedKind =
    (situation.upgrade.driver ?? situation.upgrade.isOneOfSeveral) ? undefined : findKind(unserved, identity);
  return [
    ...(isFirst ? refusals : []),
    ...(isFirst && !checksFlagsByObject(situation)
      ? flagRefusals(situation, modeOf(situation, options, false), options)
      : []),
    // Without the record, this may be a first install, whose crds folder brings the kind.
    ...(unservedKind && history.kind !== "unreadable" ? [unservedRefusal(unservedKind)] : []),
  ];
}

/** A first install checks its flags only once it meets an object. Without the record, only an object shows the mode. */
function checksFlagsByObject({ history, knowsServerSide }: Situation): boolean {
  return history.kind !== "recorded" && knowsServerSide;
}

function prepareObject(
  situation: Situation,
  written: JsonObject,
  target: ApplyTarget,
  options: ApplyOptions,
): PreparedApply {
  const { upgrade, history, past } = situation;
  const { live, owners } = target;
  const byTool = live && toolOf(live, owners);
  // Flux and Fleet upgrade a release under their own names, and add marks. Flux always forces.
  const controller = byTool && [HELM_CONTROLLER, "fleetagent"].includes(byTool.manager) ? byTool : undefined;
  const usual = applierOf(situation, options, owners, controller?.manager ?? terraformIn(owners));
  const forces = usual.manager === HELM_CONTROLLER && usual.mode === "server-side" && options.mode === AUTO;
  const mode = forces ? "forced" : usual.mode;
  const applier = { ...usual, mode, tool: upgrade.driver?.tool ?? byTool?.tool ?? usual.tool };
  const known = upgrade.deployTime?.length ? fillOpaque(written, live, target.schema.type).value : written;
  const marked = withHelmMarks(known, upgrade);
  const manifest = live && controller && !upgrade.driver ? withMarks(marked, live, owners, controller) : marked;

  const earlier = past?.find(written);
  const isForeign =
    live && earlier?.apiVersion !== written.apiVersion && !upgrade.takeOwnership && !hasHelmMarks(live, upgrade);
  const mayBeInRecord = history.kind === "unreadable" && owners.some(({ manager }) => manager === applier.manager);
  const refusals = [
    ...(live && checksFlagsByObject(situation) ? flagRefusals(situation, mode, options) : []),
    ...(isForeign && !mayBeInRecord ? [adoptionRefusal(live, upgrade)] : []),
  ];
  const doubt = isForeign && mayBeInRecord ? adoptionDoubt(live, upgrade) : undefined;
  return { applier, manifest, target: targetMet(situation, applier, manifest, target), refusals, doubt };
}

/** Client-side, the target with what Helm patches from. Server-side, the target once Helm has merged its old entries. */
function targetMet(
  { upgrade, history, past, everyPast }: Situation,
  { manager, mode }: Applier,
  manifest: JsonObject,
  target: ApplyTarget,
): ApplyTarget {
  if (mode === "client-side") {
    // For an object that it adopts, Helm takes the new manifest for the previous one too.
    const original = history.kind === "unreadable" ? undefined : (past?.find(manifest) ?? manifest);
    return { ...target, helmPatch: { original, comparesWithLive: history.kind === "none" && upgrade.takeOwnership } };
  }
  const staysServerSide = history.kind === "recorded" && history.current.isServerSide;
  const merged = staysServerSide ? target : withUpdatesAbsorbed(target, manager);
  const earlier = everyPast?.map((objects) => objects.find(manifest)).filter((object) => object !== undefined);
  return withInheritedDefaults(merged, manager, manifest, earlier?.length ? earlier : undefined);
}

function applierOf(
  situation: Situation,
  options: ApplyOptions,
  owners: readonly Owner[],
  seen = HELM_MANAGER,
): Applier {
  const { driver, release } = situation.upgrade;
  const manager = driver?.manager ?? seen;
  const mine = owners.filter((owner) => owner.manager === manager);
  const looksClientSide = mine.length > 0 && !mine.some((owner) => isApplierEntry(owner, manager));
  const mode = modeOf(situation, options, looksClientSide);
  return { manager, mode, inferred: true, tool: driver?.tool ?? `the Helm release ${release}` };
}

function modeOf(
  { upgrade, history, knowsServerSide }: Situation,
  options: ApplyOptions,
  looksClientSide: boolean,
): ApplyMode {
  const asked = askedServerSide(upgrade, options.mode);
  const usual = history.kind === "recorded" ? history.last.isServerSide : history.kind === "none" || !looksClientSide;
  if (!knowsServerSide || !(asked ?? usual)) return "client-side";
  return options.mode === "forced" || upgrade.forceConflicts ? "forced" : "server-side";
}

/** Undefined leaves it to the last revision. Helm's own --force-conflicts, unlike the mode "forced", does too. */
export function askedServerSide(
  { serverSide, forceConflicts }: Upgrade,
  mode: ApplyOptions["mode"],
): boolean | undefined {
  if (serverSide !== undefined) return serverSide === "auto" ? undefined : serverSide === "true";
  return mode === AUTO || forceConflicts ? undefined : mode !== "client-side";
}
