// The objects that have to exist before the server accepts another one.
import { stringAt } from "../base/json";
import { groupKindOf, type KindName } from "../fields/identity";
import type { Analysis } from "./analysis";
import { definedGroupKind, isCrd, isNamespace } from "./dependencies";

/** The kinds that admission looks up: for each, the kinds that can name one, and where the name stands. */
const REFERENCES = [
  { to: "scheduling.k8s.io/PriorityClass", from: ["Pod"], at: ["spec", "priorityClassName"] },
  { to: "node.k8s.io/RuntimeClass", from: ["Pod"], at: ["spec", "runtimeClassName"] },
  { to: "/ServiceAccount", from: ["Pod"], at: ["spec", "serviceAccountName"] },
  { to: "rbac.authorization.k8s.io/Role", from: ["RoleBinding"], at: ["roleRef", "name"] },
  { to: "rbac.authorization.k8s.io/ClusterRole", from: ["RoleBinding", "ClusterRoleBinding"], at: ["roleRef", "name"] },
];

/** Objects with a lower rank are written first, since the others may need them. */
export function writeRankOf(object: KindName): number {
  if (isNamespace(object) || isCrd(object)) return 0;
  return REFERENCES.some(({ to }) => to === groupKindOf(object)) ? 1 : 2;
}

/** Whether `object` names the other one in a field that admission looks up, and that one does not exist yet. */
export function refersToNew(object: Analysis, { identity, verdict }: Analysis): boolean {
  if (verdict !== "create" || (identity.namespace ?? object.identity.namespace) !== object.identity.namespace)
    return false;
  return REFERENCES.some(
    ({ to, from, at }) =>
      from.includes(object.identity.kind) &&
      to === groupKindOf(identity) &&
      stringAt(object.request.object.value, ...at) === identity.name,
  );
}

/** Whether the analysis of `object` counts on `earlier` being written before it. */
export function countsOn(object: Analysis, earlier: Analysis): boolean {
  const { identity, verdict, request } = earlier;
  if (isNamespace(identity)) return verdict === "create" && identity.name === object.identity.namespace;
  if (!isCrd(identity)) return refersToNew(object, earlier);
  return (
    object.request.dependsOnInput &&
    verdict !== "unchanged" &&
    definedGroupKind(request.object.value) === groupKindOf(object.identity)
  );
}
