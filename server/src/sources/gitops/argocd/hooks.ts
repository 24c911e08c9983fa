// Argo CD creates a hook in the phases that its annotation lists. Without its own annotation, it reads Helm's.

import { objectAt, type JsonObject } from "../../../base/json";
import { annotationOf } from "../../../fields/identity";
import type { Hook } from "../../source";

const PHASE_OF_HELM_EVENT: Readonly<Record<string, string | undefined>> = {
  "pre-install": "PreSync",
  "pre-upgrade": "PreSync",
  "post-install": "PostSync",
  "post-upgrade": "PostSync",
};
const OF_A_SYNC = ["PreSync", "Sync", "PostSync"];

/** Also for one that no sync runs, such as a test, or that says Skip. */
export function isHook(object: JsonObject): boolean {
  const { "argocd.argoproj.io/hook": own, "helm.sh/hook": helms } = objectAt(object, "metadata", "annotations");
  return own !== undefined || (helms ?? "crd-install") !== "crd-install";
}

/** Undefined unless a sync runs it. */
export function argoHookOf(object: JsonObject): Hook | undefined {
  const wordsIn = (key: string): string[] | undefined => annotationOf(object, key)?.match(/[\w-]+/g) ?? undefined;
  const named =
    wordsIn("argocd.argoproj.io/hook") ?? wordsIn("helm.sh/hook")?.map((event) => PHASE_OF_HELM_EVENT[event]);
  const phases = OF_A_SYNC.filter((phase) => named?.includes(phase));
  if (phases.length === 0) return undefined;
  const policies = [
    ...(wordsIn("argocd.argoproj.io/hook-delete-policy") ?? []),
    ...(wordsIn("helm.sh/hook-delete-policy") ?? []),
  ];
  return {
    phase: phases.join(),
    isRecreated: policies.length === 0 || policies.some((policy) => /^before/i.test(policy)),
  };
}
