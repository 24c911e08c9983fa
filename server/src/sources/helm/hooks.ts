// Helm creates a hook at the events that its annotation lists, and does not count it among the release's objects.

import { arrayAt, stringAt, type JsonObject } from "../../base/json";
import { annotationOf } from "../../fields/identity";
import type { ApplyMode } from "../../managers/deployer";
import type { ManifestFile } from "../../manifest/manifest-file";
import { hasGeneratedName, mapObjects, withGeneratedName } from "../built-objects";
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

/** The manifests of a release's hooks, to go after its other ones. */
export function hooksIn(release: JsonObject): string {
  return arrayAt(release, "hooks")
    .map((hook) => `\n---\n# Source: ${stringAt(hook, "path") ?? ""}\n${stringAt(hook, "manifest") ?? ""}\n`)
    .join("");
}

/** The manifest without the hooks that this action does not run, such as tests. With no action, it has no hooks at all. */
export function withHooksOf(action: "install" | "upgrade" | undefined, manifest: ManifestFile): ManifestFile {
  return mapObjects(manifest, (object) => {
    const events = helmHookOf(object)?.phase.split(",");
    if (!events) return object;
    return action && events.some((event) => event.endsWith(`-${action}`)) ? withGeneratedName(object) : undefined;
  });
}

export function hookRefusals(
  hook: Hook,
  manifest: JsonObject,
  live: JsonObject | undefined,
  mode: ApplyMode,
): string[] {
  if (hasGeneratedName(manifest) && (hook.isRecreated || mode !== "client-side"))
    return [
      "Helm will fail on this hook, because it cannot apply or delete an object that has only a generateName. Set metadata.name.",
    ];
  if (!live || mode !== "client-side") return [];
  return [
    "Helm will fail on this hook, because its object from an earlier run still exists. Delete that, or add before-hook-creation to its helm.sh/hook-delete-policy.",
  ];
}
