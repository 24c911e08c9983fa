import type { JsonObject } from "../../../base/json";
import { annotationOf, qualifiedName } from "../../../fields/identity";
import { isClientSideEntry } from "../../../fields/last-applied";
import { isApplierEntry, isUpdateEntry, ownsOnlyStatus, type Owner } from "../../../fields/managed-fields";
import type { Applier, ApplyOptions } from "../../../managers/applier";
import { KUBECTL_CLIENT_SIDE } from "../../../managers/client-side-entries";
import { ARGO_CONTROLLER } from "../../../managers/deployer";
import { withLiveSpelling } from "../../../predict/live-spelling";
import type { ApplyTarget, Recreation, Takeover } from "../../../predict/prediction";
import { withInheritedDefaults, withUpdatesAbsorbed } from "../../../predict/server-side/absorption";
import type { DeployerRules, PreparedApply } from "../../source";
import { controllerRules, takingOver, withOpaqueFilled } from "../rules";
import { argoHookOf } from "./hooks";
import { ignoredPaths, withLiveValues } from "./ignore-differences";
import type { ArgoSettings } from "./settings";
import { decodeApplication } from "./specs";
import { withTracking } from "./tracking";

const NO_NAMESPACE =
  "Argo CD refuses an object with no namespace. Give it one, or set spec.destination.namespace in its Application.";
const REPLACES = "Argo CD replaces this object as a whole, which Fieldwise does not do. Commit the change, and sync.";
const NOT_RESPECTED =
  "The Application lists this field in ignoreDifferences, but that only hides it from Argo CD's diff. To keep it in a sync too, add the sync option RespectIgnoreDifferences=true.";

/** Whether the Application, or the object for itself, has this sync option. */
export function hasOption(application: JsonObject, object: JsonObject | undefined, option: string): boolean {
  const own = annotationOf(object, "argocd.argoproj.io/sync-options")?.split(",") ?? [];
  const { syncOptions } = decodeApplication(application).spec.syncPolicy;
  return [...syncOptions, ...own].some((given) => given.trim() === option);
}

export function toolNameOf(application: JsonObject): string {
  return `the Argo CD Application ${qualifiedName(application)}`;
}

/** How Argo CD sends the objects of one Application. */
export function syncRules(application: JsonObject, settings: ArgoSettings): DeployerRules {
  const applierFor = ({ forWrite }: ApplyOptions, object?: JsonObject): Applier => {
    const has = (option: string): boolean => hasOption(application, object, option);
    const forces = has("Replace=true") || (has("ServerSideApply=true") && !has("ServerSideApply=false"));
    const mode = !forces ? "client-side" : forWrite ? "server-side" : "forced";
    return { manager: ARGO_CONTROLLER, mode, inferred: true, tool: toolNameOf(application) };
  };
  const rules = [...decodeApplication(application).spec.ignoreDifferences, ...settings.ignoreDifferences];
  const usual = controllerRules(applierFor, NO_NAMESPACE, (written, found, options): PreparedApply => {
    const applier = applierFor(options, written);
    const target = {
      ...found,
      recreation: options.forWrite ? undefined : recreationOf(application, written, found, applier),
    };
    const { manifest: filled, opaque } = withOpaqueFilled(written, target);
    const tracked = withTracking(filled, target, application, settings);
    const ignored = target.live ? ignoredPaths(rules, tracked, target) : [];
    const respects = hasOption(application, undefined, "RespectIgnoreDifferences=true");
    const sent = respects ? withLiveValues(tracked, ignored, target) : tracked;
    const manifest = applier.mode === "client-side" ? sent : withLiveSpelling(sent, target);
    const remarks = respects ? [] : ignored.map((path) => ({ path, text: NOT_RESPECTED }));
    const prepared = { applier, manifest, opaque, remarks, target };
    if (applier.mode === "client-side") return prepared;
    const withOwnUpdates = (): ApplyTarget =>
      withInheritedDefaults(withUpdatesAbsorbed(target, ARGO_CONTROLLER), ARGO_CONTROLLER, manifest, undefined);
    if (hasOption(application, written, "Replace=true")) {
      const replaced: ApplyTarget = { ...withOwnUpdates(), isReplaced: true };
      const taken = takingOver(replaced, applier, manifest, byReplacing(replaced.owners), options);
      return { ...prepared, ...taken, obstacle: REPLACES };
    }
    // Argo CD has kubectl inside, which merges its own client-side entry when it first applies server-side.
    const met = !options.forWrite && target.owners.some(isOwnClientSideEntry) ? withOwnUpdates() : target;
    const migration = byMigration(application, written, met.owners);
    return { ...prepared, ...takingOver(met, applier, manifest, migration, options) };
  });
  return { ...usual, hookOf: argoHookOf };
}

/** Force is kubectl's --force, which a server-side apply does not have. */
function recreationOf(
  application: JsonObject,
  written: JsonObject,
  { live }: ApplyTarget,
  { mode }: Applier,
): Recreation | undefined {
  const has = (option: string): boolean => [written, live].some((object) => hasOption(application, object, option));
  if (!has("Force=true")) return undefined;
  if (has("Replace=true"))
    return { setting: "the sync options Force=true and Replace=true, at every sync", isCertain: true };
  return mode === "client-side" ? { setting: "the sync option Force=true" } : undefined;
}

function isOwnClientSideEntry(owner: Owner): boolean {
  return owner.manager === ARGO_CONTROLLER && isClientSideEntry(owner);
}

/** An update with the whole object leaves nothing but the status, so it is predicted as a takeover of every entry. */
function byReplacing(owners: readonly Owner[]): Takeover {
  return {
    entries: owners.filter((owner) => !ownsOnlyStatus(owner) && !isApplierEntry(owner, ARGO_CONTROLLER)),
    because: "Argo CD replaces the whole object, as required by its sync option Replace=true",
  };
}

function byMigration(application: JsonObject, object: JsonObject, owners: readonly Owner[]): Takeover {
  const named = annotationOf(application, "argocd.argoproj.io/client-side-apply-migration-manager");
  const former = named ?? KUBECTL_CLIENT_SIDE;
  const migrates = !hasOption(application, object, "ClientSideApplyMigration=false");
  return {
    entries: owners.filter((owner) => migrates && isUpdateEntry(owner, former)),
    because: `before a server-side sync Argo CD takes over what ${former} has written, and keeps only what is in Git`,
  };
}
