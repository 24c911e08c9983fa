import { dig, equal, type Json, type JsonObject } from "../../../base/json";
import { quoted } from "../../../base/wording";
import { annotationOf, identityOfObject, nameOf, qualifiedName, typeOf } from "../../../fields/identity";
import { isClientSideEntry, withoutNoise } from "../../../fields/last-applied";
import { isApplierEntry, isUpdateEntry, ownersAt, ownsOnlyStatus, type Owner } from "../../../fields/managed-fields";
import type { Path } from "../../../fields/path";
import { reach } from "../../../fields/typed-value";
import { valueChanges } from "../../../fields/value-changes";
import type { Applier, ApplyOptions } from "../../../managers/applier";
import { KUBECTL_CLIENT_SIDE } from "../../../managers/client-side-entries";
import { ARGO_CONTROLLER } from "../../../managers/deployer";
import { predictClientSide } from "../../../predict/client-side/client-side";
import { unknownFields, withoutUnknownFields } from "../../../predict/client-side/helm-patch";
import { withLiveSpelling } from "../../../predict/live-spelling";
import type { ApplyTarget, Recreation, Takeover } from "../../../predict/prediction";
import { withInheritedDefaults, withUpdatesAbsorbed } from "../../../predict/server-side/absorption";
import { predictServerSide } from "../../../predict/server-side/server-side";
import { storesAs } from "../../../predict/stored/stored-form";
import type { DeployerRules, PreparedApply } from "../../source";
import { controllerRules, takingOver, withOpaqueFilled } from "../rules";
import { IN_CLUSTER, isInCluster } from "./destination";
import { argoHookOf } from "./hooks";
import { ignoredPaths, withLiveValues } from "./ignore-differences";
import type { Permits } from "./project";
import { withLiveGenerators, withProtection } from "./restored";
import { isExcluded, type ArgoSettings } from "./settings";
import { decodeApplication } from "./specs";
import { hasOption, isAsked, isForced, timeOf } from "./sync-policy";
import { annotatedApplication, isTrackedBy, withTracking } from "./tracking";

const NO_NAMESPACE =
  "Argo CD refuses an object with no namespace. Give it one, or set spec.destination.namespace in its Application.";
const REPLACES = "Argo CD replaces this object as a whole, which Fieldwise does not do. Commit the change, and sync.";
const EXCLUDED =
  "Argo CD leaves out this kind, because of resource.exclusions or resource.inclusions in argocd-cm. Change that setting.";
const UNKNOWN_FIELD =
  "the kind has no such field, so the server drops it, and the Application stays OutOfSync. Correct its spelling or its indentation.";
const IGNORED =
  "the Application has RespectIgnoreDifferences=true, and so sends the live value. Change it on the cluster, or take it out of ignoreDifferences.";
const JOB_NOT_REPLACED =
  "Argo CD cannot replace a Job that exists, because its selector is generated. Give the Job the sync option Force=true too, or take out Replace=true.";
const FORCE_NOT_SERVER_SIDE =
  "Argo CD fails to sync this object, because the sync option Force=true cannot be used with ServerSideApply=true. Take out Force=true, or give the object ServerSideApply=false too.";
const NOT_RESPECTED =
  "The Application lists this field in ignoreDifferences, but that only hides it from Argo CD's diff. To keep it in a sync too, add the sync option RespectIgnoreDifferences=true.";

export function toolNameOf(application: JsonObject): string {
  return `the Argo CD Application ${qualifiedName(application)}`;
}

/** What the Application's surroundings add to its own settings. */
export interface SyncLimits extends Pick<Permits, "refusalsOf"> {
  /** Why the whole sync is refused. These stand on one object, the first. */
  readonly refusals?: readonly string[];
  readonly first?: JsonObject;
}

/** How Argo CD sends the objects of one Application. */
export function syncRules(application: JsonObject, settings: ArgoSettings, limits: SyncLimits = {}): DeployerRules {
  const { spec } = decodeApplication(application);
  const applierFor = ({ forWrite }: ApplyOptions, written?: JsonObject, live?: JsonObject): Applier => {
    const has = (option: string): boolean => hasOption(application, written, option);
    const forces =
      isAsked(application, "Replace=true", written, live) ||
      (has("ServerSideApply=true") && !has("ServerSideApply=false"));
    const mode = !forces ? "client-side" : forWrite ? "server-side" : "forced";
    return { manager: ARGO_CONTROLLER, mode, inferred: true, tool: toolNameOf(application) };
  };
  const rules = [...spec.ignoreDifferences, ...settings.ignoreDifferences];
  const server = isInCluster(application) ? IN_CLUSTER.server : spec.destination.server;
  const isFirst = (object: JsonObject): boolean =>
    object.kind === limits.first?.kind && nameOf(object) === nameOf(limits.first);
  const usual = controllerRules(applierFor, NO_NAMESPACE, (written, found, options): PreparedApply => {
    const { live, schema } = found;
    const applier = applierFor(options, written, live);
    const { manifest: filled, opaque } = withOpaqueFilled(written, found);
    if (isExcluded(settings, identityOfObject(written), server))
      return {
        applier,
        manifest: filled,
        opaque,
        target: { ...found, isLeftAlone: true },
        withheld: { because: EXCLUDED },
        obstacle: EXCLUDED,
      };

    const replaces = isAsked(application, "Replace=true", written, live);
    // Argo CD's own diff for a server-side sync fails on an unknown field, however the object is then sent.
    const isComparedBySchema = live !== undefined && hasOption(application, written, "ServerSideApply=true");
    const isLenient = (applier.mode === "client-side" || replaces) && !isComparedBySchema && !options.forWrite;
    const tracked = withTracking(
      withLiveGenerators(replaces ? withProtection(filled, live) : filled, live),
      found,
      application,
      settings,
    );
    const ignored = live ? ignoredPaths(rules, tracked, found) : [];
    const respects = hasOption(application, undefined, "RespectIgnoreDifferences=true");
    const respected = withLiveValues(tracked, ignored, found);
    const sent = respects ? respected : tracked;
    const known = replaces && isLenient ? withoutUnknownFields(sent, schema.type) : sent;
    const manifest = applier.mode === "client-side" ? known : withLiveSpelling(known, found);
    const unsent = [
      ...(isLenient ? unknownFields(written, schema.type) : []).map(({ path }) => ({ path, text: UNKNOWN_FIELD })),
      ...(respects ? ignoredEdits(tracked, respected, found) : []).map((path) => ({ path, text: IGNORED })),
    ];
    const recreation = options.forWrite ? undefined : recreationOf(application, written, found, applier);
    const target: ApplyTarget = { ...found, recreation, ...(isLenient && { isLenient }) };
    const isUnnoticed = (): boolean =>
      live !== undefined && isInSync(respected, found, applier.mode === "forced" && !replaces);
    const prepared = {
      isUnnoticed,
      applier,
      manifest,
      opaque,
      unsent,
      remarks: [
        ...(respects ? [] : ignored.map((path) => ({ path, text: NOT_RESPECTED }))),
        { path: [], text: `Argo CD does this ${timeOf(application)}.` },
      ],
      refusals: [
        ...(isFirst(written) ? (limits.refusals ?? []) : []),
        ...(limits.refusalsOf?.(written) ?? []),
        ...sharingRefusals(application, live),
        ...(replaces && !recreation && live && hasGeneratedSelector(written) ? [JOB_NOT_REPLACED] : []),
      ],
      target,
    };
    const mayBePassedOver = !options.forWrite && hasOption(application, undefined, "ApplyOutOfSyncOnly=true");
    if (mayBePassedOver && prepared.refusals.length === 0 && isUnnoticed())
      return { ...prepared, target: { ...found, isLeftAlone: true } };
    if (applier.mode === "client-side") return prepared;
    if (!replaces && !options.forWrite && isForced(written, live)) prepared.refusals.push(FORCE_NOT_SERVER_SIDE);
    const withOwnUpdates = (): ApplyTarget =>
      withInheritedDefaults(withUpdatesAbsorbed(target, ARGO_CONTROLLER), ARGO_CONTROLLER, manifest, undefined);
    if (replaces) {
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
  const [forces, replaces] = [isForced(written, live), isAsked(application, "Replace=true", written, live)];
  if (forces && replaces)
    return { setting: "the sync options Force=true and Replace=true, at every sync", isCertain: true };
  const roleOf = (binding: JsonObject | undefined): Json =>
    ["kind", "name"].map((key) => dig(binding, "roleRef", key) ?? null);
  if (
    !replaces &&
    live &&
    typeOf(written).startsWith("rbac.authorization.k8s.io/") &&
    !equal(roleOf(written), roleOf(live))
  )
    return { setting: "the way in which Argo CD gives a binding another role" };
  return forces && mode === "client-side" ? { setting: "the sync option Force=true" } : undefined;
}

/** The values of the file that the live ones take the place of. Where someone else has written those, that is the purpose. */
function ignoredEdits(written: JsonObject, sent: JsonObject, { schema, owners }: ApplyTarget): Path[] {
  const isArgos = (path: Path): boolean => ownersAt(owners, path).every(({ manager }) => manager.startsWith("argocd-"));
  return valueChanges(written, sent, schema.type)
    .filter(
      ({ path, before, after }) =>
        before &&
        isArgos(path) &&
        !storesAs(before.value, after?.value, reach(written, schema.type, path).type, schema.custom),
    )
    .map(({ path }) => path);
}

function sharingRefusals(application: JsonObject, live: JsonObject | undefined): string[] {
  const other = live && !isTrackedBy(application, live) ? annotatedApplication(live) : undefined;
  if (other === undefined || !hasOption(application, undefined, "FailOnSharedResource=true")) return [];
  return [
    `Argo CD syncs nothing of this Application, because it has FailOnSharedResource=true, and the Application ${quoted(other)} has this object. Keep the object in one of them.`,
  ];
}

function hasGeneratedSelector(object: JsonObject): boolean {
  return typeOf(object) === "batch/Job" && dig(object, "spec", "manualSelector") !== true;
}

/** Whether Argo CD's diff, which is an apply in memory, finds no value to change. */
function isInSync(manifest: JsonObject, target: ApplyTarget, isServerSide: boolean): boolean {
  const prediction = (isServerSide ? predictServerSide : predictClientSide)(manifest, target, ARGO_CONTROLLER);
  const valuesOf = (object: JsonObject = {}): JsonObject => withoutNoise(object, target.hasStatusSubresource);
  return prediction.kind === "merged" && equal(valuesOf(prediction.stored), valuesOf(target.live));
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
    // The kubectl inside Argo CD takes over each entry that owns the last-applied annotation, whatever the option says.
    entries: owners.filter(
      (owner) =>
        (migrates && isUpdateEntry(owner, former)) || (isClientSideEntry(owner) && !isOwnClientSideEntry(owner)),
    ),
    because: `before a server-side sync Argo CD takes over what ${named ?? "a client-side apply"} has written, and keeps only what is in Git`,
  };
}
