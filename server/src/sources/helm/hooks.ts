// Helm creates a hook at the events that its annotation lists, and does not count it among the release's objects.

import type { JsonObject } from "../../base/json";
import { annotationOf } from "../../fields/identity";
import type { ManifestFile } from "../../manifest/manifest-file";
import { mapObjects, withGeneratedName } from "../built-objects";
import type { Hook } from "../source";

function listIn(object: JsonObject, annotation: string): string[] {
  return (annotationOf(object, annotation) ?? "").toLowerCase().match(/[\w-]+/g) ?? [];
}

export function helmHookOf(object: JsonObject): Hook | undefined {
  const events = listIn(object, "helm.sh/hook");
  if (events.length === 0) return undefined;
  const policies = listIn(object, "helm.sh/hook-delete-policy");
  return { phase: events.join(), isRecreated: policies.length === 0 || policies.includes("before-hook-creation") };
}

/** The manifest without the hooks that this action does not run, such as tests. With no action, it has no hooks at all. */
export function withHooksOf(action: "install" | "upgrade" | undefined, manifest: ManifestFile): ManifestFile {
  return mapObjects(manifest, (object) => {
    const events = helmHookOf(object)?.phase.split(",");
    if (!events) return object;
    return action && events.some((event) => event.endsWith(`-${action}`)) ? withGeneratedName(object) : undefined;
  });
}
