// Argo CD marks each object as its Application's, with an annotation, a label or both.
import type { JsonObject } from "../../../base/json";
import { has } from "../../../fields/field-set";
import { annotationOf, labelOf, nameOf, namespaceOf } from "../../../fields/identity";
import { fieldsOf } from "../../../fields/managed-fields";
import { fieldPath } from "../../../fields/path";
import { ARGO_CONTROLLER, TRACKING_ID, trackingApplication, trackingIdOf, withMarks } from "../../../managers/deployer";
import type { ApplyTarget } from "../../../predict/prediction";
import { withMetadata } from "../../built-objects";
import type { ArgoSettings } from "./settings";
import { decodeApplication } from "./specs";

const USUAL_LABELS = ["argocd.argoproj.io/instance", "app.kubernetes.io/instance"] as const;
const INSTALLATION_ID = /^argocd\.argoproj\.io\/installation-id$/;
const MAX_LABEL_LENGTH = 63;

function namesOf(application: JsonObject): [inOwnNamespace: string, elsewhere: string] {
  return [nameOf(application), `${namespaceOf(application)}_${nameOf(application)}`];
}

export function annotatedApplication(live: JsonObject): string | undefined {
  return trackingApplication(live, annotationOf(live, TRACKING_ID));
}

export function isTrackedBy(application: JsonObject, live: JsonObject, instanceLabel?: string): boolean {
  const annotated = annotatedApplication(live);
  const labels = instanceLabel === undefined ? USUAL_LABELS : [instanceLabel];
  const marks = annotated === undefined ? labels.map((key) => labelOf(live, key)) : [annotated];
  return namesOf(application).some((name) => marks.includes(name));
}

/** The default differs between versions, so without a setting the live object tells how this Argo CD tracks. */
export function withTracking(
  manifest: JsonObject,
  { live, owners }: ApplyTarget,
  application: JsonObject,
  settings: ArgoSettings,
): JsonObject {
  if (manifest.kind === "CustomResourceDefinition") return manifest;
  const names = namesOf(application);
  const annotated = live && annotatedApplication(live);
  const byArgo = fieldsOf(owners.filter(({ manager }) => manager.startsWith("argocd")));
  const isInUse = (key: string): boolean =>
    names.includes(labelOf(live, key) ?? "") && has(byArgo, fieldPath("metadata", "labels", key));
  const liveLabel = [settings.instanceLabel ?? [], USUAL_LABELS].flat().find(isInUse);
  const seen = annotated ?? labelOf(live, liveLabel ?? "");
  const name = names.find((one) => one === seen) ?? names[namespaceOf(application) === settings.namespace ? 0 : 1];
  const usual = annotated === undefined && (liveLabel ?? settings.instanceLabel) !== undefined ? "label" : "annotation";
  const method =
    settings.trackingMethod ?? (annotated !== undefined && liveLabel !== undefined ? "annotation+label" : usual);

  const id = trackingIdOf(name, manifest, decodeApplication(application).spec.destination.namespace);
  const label = { [settings.instanceLabel ?? liveLabel ?? USUAL_LABELS[1]]: name.slice(0, MAX_LABEL_LENGTH) };
  const labelled = withMetadata(manifest, "labels", method.includes("label") ? label : {});
  const marked = withMetadata(labelled, "annotations", method.includes("annotation") ? { [TRACKING_ID]: id } : {});
  return live
    ? withMarks(marked, live, owners, { manager: ARGO_CONTROLLER, mode: "forced", marks: INSTALLATION_ID })
    : marked;
}
