import { dig, type JsonObject } from "../../base/json";
import { typeOf } from "../../fields/identity";
import { fieldPath, startsWith } from "../../fields/path";
import type { Change } from "./changes";

const replicasOf = (workload: JsonObject): number => Number(dig(workload, "spec", "replicas") ?? 1);
const isRolling = (workload: JsonObject): boolean => dig(workload, "spec", "updateStrategy", "type") !== "OnDelete";

/** The workloads, each with whether its controller replaces the pods when the template changes. */
const FOLLOWS_TEMPLATE: Readonly<Partial<Record<string, (workload: JsonObject) => boolean>>> = {
  "apps/Deployment": (deployment) => dig(deployment, "spec", "paused") !== true,
  "apps/DaemonSet": isRolling,
  "apps/StatefulSet": (set) =>
    isRolling(set) && Number(dig(set, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0) < replicasOf(set),
  "apps/ReplicaSet": () => false,
  "/ReplicationController": () => false,
  "batch/Job": () => false,
};

/** Whether the pods of the live object are replaced with new ones. */
export function restarts(
  live: JsonObject,
  after: JsonObject,
  changes: readonly Change[],
  isRecreated: boolean,
): boolean {
  const followsTemplate = FOLLOWS_TEMPLATE[typeOf(live)];
  if (!followsTemplate || replicasOf(live) === 0 || replicasOf(after) === 0) return false;
  const changesTemplate = changes.some(({ path }) => startsWith(path, fieldPath("spec", "template")));
  return isRecreated || (changesTemplate && followsTemplate(after));
}
