// The options with which an Application syncs, and when it does.
import { dig, equal, type JsonObject } from "../../../base/json";
import { annotationOf } from "../../../fields/identity";
import type { Build } from "../../source";
import { decodeApplication } from "./specs";

/** Whether the Application, or the object for itself, has this sync option. */
export function hasOption(application: JsonObject, object: JsonObject | undefined, option: string): boolean {
  const { syncOptions } = decodeApplication(application).spec.syncPolicy;
  return [...syncOptions, ...optionsOf(object)].some((given) => given.trim() === option);
}

function optionsOf(object: JsonObject | undefined): string[] {
  return annotationOf(object, "argocd.argoproj.io/sync-options")?.split(",") ?? [];
}

export function isAutomated(application: JsonObject): boolean {
  const { automated } = decodeApplication(application).spec.syncPolicy;
  return automated?.enabled ?? false;
}

/** When the Application syncs. */
export function timeOf(application: JsonObject): string {
  const { automated } = decodeApplication(application).spec.syncPolicy;
  if (!automated?.enabled) return "at the next manual sync";
  return automated.selfHeal ? "at once" : "at the next commit";
}

/** Replace and Force also count on the live object. */
export function isAsked(
  application: JsonObject,
  option: string,
  ...forms: readonly (JsonObject | undefined)[]
): boolean {
  return forms.some((object) => hasOption(application, object, option));
}

/** On the Application, this option has no effect. */
export function isForced(...forms: readonly (JsonObject | undefined)[]): boolean {
  return forms.flatMap(optionsOf).some((given) => given.trim() === "Force=true");
}

/** Automation syncs an Application that differs, once for each commit or change of source unless it heals itself. */
export function timesOf(application: JsonObject, live: JsonObject | undefined): Partial<Build> {
  const when = timeOf(application);
  if (!isAutomated(application)) return { when };
  const later = "at the next sync, which this change does not start";
  const heals = decodeApplication(application).spec.syncPolicy.automated?.selfHeal;
  const isSameSource = ["source", "sources"].every((key) =>
    equal(dig(live, "spec", key), dig(application, "spec", key)),
  );
  return { when, whenUnnoticed: later, whenPinned: !heals && isSameSource ? later : undefined };
}
