import { arrayAt, dig, field, isObject, objectAt, stringAt, type JsonObject } from "../base/json";
import { withValue } from "../base/json-edits";
import { difference, has, intersection, size } from "../fields/field-set";
import { annotationOf, groupKindOf, identityOfObject, labelOf } from "../fields/identity";
import { isClientSideEntry, LAST_APPLIED_PATH, LAST_APPLIED_POINTER } from "../fields/last-applied";
import { fieldsOf, IDENTITY, isApplierEntry, type Owner } from "../fields/managed-fields";
import type { MergeType } from "../fields/merge-type";
import { fieldPath } from "../fields/path";
import { claimedBy } from "../fields/typed-value";
import { ANNOTATION_KEEPER, isAppliedLater, KUBECTL, repairedOwners } from "./client-side-entries";

export const APPLY_MODES = ["server-side", "forced", "client-side"] as const;
export type ApplyMode = (typeof APPLY_MODES)[number];

/** Who deploys a live object, as far as the object shows. */
export interface Deployer {
  readonly manager: string;
  readonly mode: ApplyMode;
  /** The tool or operator that keeps the object in its own desired state, if one does. */
  readonly tool?: string;
  /** Labels and annotations that the tool adds and no file holds. */
  readonly marks?: RegExp;
}

export const KUSTOMIZE_CONTROLLER = "kustomize-controller";
export const HELM_CONTROLLER = "helm-controller";
export const ARGO_CONTROLLER = "argocd-controller";
export const TRACKING_ID = "argocd.argoproj.io/tracking-id";

/** Argo CD writes under other names when it replaces an object, reconciles a role or a binding, or saves a definition. */
export function isSecondName(owner: string, deployer: string): boolean {
  return /^argocd-application(set)?-controller$/.test(owner) && deployer === ARGO_CONTROLLER;
}

const HELM_MARKS = /^(meta\.helm\.sh\/|app\.kubernetes\.io\/managed-by$)/;

/** The deployer by the first piece of evidence that matches; undefined if there is none. */
export function inferDeployer(
  manifest: JsonObject,
  live: JsonObject,
  owners: readonly Owner[],
  type: MergeType,
): Deployer | undefined {
  const tool = toolOf(live, owners);
  if (tool) return tool;
  const repaired = repairedOwners(owners);
  const applier = mainApplier(manifest, repaired, type);
  const clientSide = dig(live, ...LAST_APPLIED_POINTER) === undefined ? undefined : repaired.find(isClientSideEntry);
  if (clientSide && !(applier && isAppliedLater(applier, clientSide)))
    return { manager: clientSide.manager, mode: "client-side" };
  const chosen = migrationHeir(repaired, applier) ?? applier;
  return chosen && { manager: chosen.manager, mode: "server-side" };
}

/** Whether `inferDeployer` could name anyone but this manager. It is much cheaper, since it compares no fields. */
export function mayHaveOtherDeployer(live: JsonObject, owners: readonly Owner[], manager: string): boolean {
  const deploys = (owner: Owner): boolean => isApplierEntry(owner, owner.manager) || isClientSideEntry(owner);
  if (toolOf(live, owners)) return true;
  return repairedOwners(owners).some((owner) => owner.manager !== manager && deploys(owner));
}

/** Until its first apply, the heir of a migration holds the annotation, and may hold few of the file's fields. */
function migrationHeir(owners: readonly Owner[], applier: Owner | undefined): Owner | undefined {
  const heir = owners.find(
    (owner) =>
      isApplierEntry(owner, owner.manager) &&
      owner.manager !== ANNOTATION_KEEPER &&
      has(owner.fields, LAST_APPLIED_PATH),
  );
  const isSuperseded = (applier?.time ?? "") > (heir?.time ?? "");
  return isSuperseded ? undefined : heir;
}

export function toolOf(live: JsonObject, owners: readonly Owner[]): Deployer | undefined {
  const label = (key: string): string | undefined => labelOf(live, key);
  const as = (manager: string, whenApply: ApplyMode): Pick<Deployer, "manager" | "mode"> => ({
    manager,
    mode: repairedOwners(owners).some((owner) => isApplierEntry(owner, manager)) ? whenApply : "client-side",
  });

  const parent = arrayAt(live, "metadata", "ownerReferences").find(
    (reference) => field(reference, "controller") === true,
  );
  if (parent) {
    const [kind = "", name = ""] = [stringAt(parent, "kind"), stringAt(parent, "name")];
    return { manager: KUBECTL, mode: "server-side", tool: `the operator of ${kind}/${name}` };
  }
  const helmRelease = label("helm.toolkit.fluxcd.io/name");
  if (helmRelease) {
    const marks = new RegExp(`^helm\\.toolkit\\.fluxcd\\.io/|${HELM_MARKS.source}`);
    return { ...as(HELM_CONTROLLER, "forced"), tool: `the Flux HelmRelease ${helmRelease}`, marks };
  }
  const kustomization = label("kustomize.toolkit.fluxcd.io/name");
  if (kustomization) {
    const marks = /^kustomize\.toolkit\.fluxcd\.io\/name(space)?$/;
    return { manager: KUSTOMIZE_CONTROLLER, mode: "forced", tool: `the Flux Kustomization ${kustomization}`, marks };
  }
  const tracked = trackingApplication(live, annotationOf(live, TRACKING_ID));
  const labelled = owners.some(({ manager }) => manager.startsWith("argocd-"))
    ? label("app.kubernetes.io/instance")
    : undefined;
  const application = tracked ?? labelled;
  if (application) {
    // With tracking by annotation, an instance label is Argo CD's only if it names the Application.
    const marks =
      labelled === application
        ? /^(argocd\.argoproj\.io\/(tracking|installation)-id|app\.kubernetes\.io\/instance)$/
        : /^argocd\.argoproj\.io\/(tracking|installation)-id$/;
    return { ...as(ARGO_CONTROLLER, "forced"), tool: `the Argo CD Application ${application}`, marks };
  }
  if (label("objectset.rio.cattle.io/hash") && owners.some(({ manager }) => manager === "fleetagent")) {
    const marks = new RegExp(`^objectset\\.rio\\.cattle\\.io/|${HELM_MARKS.source}`);
    return { ...as("fleetagent", "server-side"), tool: "Rancher Fleet", marks };
  }
  const release = annotationOf(live, "meta.helm.sh/release-name");
  return release ? { ...as("helm", "server-side"), tool: `the Helm release ${release}`, marks: HELM_MARKS } : undefined;
}

/** The id by which Argo CD marks an object as its Application's. `fallback` is for one that names no namespace. */
export function trackingIdOf(application: string, object: JsonObject, fallback = ""): string {
  const identity = identityOfObject(object);
  return `${application}:${groupKindOf(identity)}:${identity.namespace ?? fallback}/${identity.name}`;
}

/** Controllers copy annotations to the objects they create, so the id counts only if it names this very object. */
export function trackingApplication(live: JsonObject, id: string | undefined): string | undefined {
  const [, application, namespace] = /^([^:]+):[^:]*:([^/]*)\//.exec(id ?? "") ?? [];
  return application !== undefined && id === trackingIdOf(application, live, namespace) ? application : undefined;
}

function mainApplier(manifest: JsonObject, owners: readonly Owner[], type: MergeType): Owner | undefined {
  // Only fields that have an owner count, so that typing new ones does not change the answer.
  const known = intersection(difference(claimedBy(manifest, type), IDENTITY), fieldsOf(owners));
  const [first, second] = owners
    .filter((owner) => isApplierEntry(owner, owner.manager))
    .map((owner) => ({ owner, held: size(intersection(known, owner.fields)) }))
    .sort((a, b) => b.held - a.held);
  if (!first || first.held === 0 || first.held * 2 < size(known) || first.held === second?.held) return undefined;
  return first.owner;
}

/** Copies the deployer's marks into the manifest, so that they are neither reported as removals nor stripped. */
export function withMarks(
  manifest: JsonObject,
  live: JsonObject,
  owners: readonly Owner[],
  deployer: Deployer,
): JsonObject {
  let marked = manifest;
  for (const section of ["labels", "annotations"]) {
    // A section of the wrong type must stay as it is, to be reported.
    if (!isObject(dig(manifest, "metadata", section) ?? {})) continue;
    for (const [key, value] of Object.entries(objectAt(live, "metadata", section))) {
      const pointer = ["metadata", section, key];
      if (!deployer.marks?.test(key)) continue;
      if (owners.some((owner) => owner.manager === deployer.manager && has(owner.fields, fieldPath(...pointer)))) {
        marked = withValue(marked, pointer, value);
      }
    }
  }
  return marked;
}
