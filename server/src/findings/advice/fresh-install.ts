import { stringAt, stringsAt } from "../../base/json";
import { fieldPath, samePath, type Path } from "../../fields/path";
import { reach } from "../../fields/typed-value";
import type { ApplyContext } from "../apply-context";

// The schemas of built-in kinds mark much as optional that the server's validation requires, such as an image. So this
// lists the fields that are known to be optional, by their names with [] for a list item.
const OPTIONAL_IN_BUILT_IN_KINDS = [
  /^metadata\.labels\./,
  /(^|\.)metadata\.annotations\./,
  /\.(containers|initContainers)\[\]\.(resources(\..+)?|env\[\](\.value)?|imagePullPolicy|args)$/,
  /\.spec\.(nodeSelector(\..+)?|tolerations|affinity|priorityClassName)$/,
  /^spec\.(suspend|paused|minReplicas|revisionHistoryLimit|minReadySeconds)$/,
  /\.clientConfig\.caBundle$|^spec\.caBundle$/,
  /^webhooks\[\]\.(failurePolicy|namespaceSelector|objectSelector)$/,
  /^(rules|secrets\[\]|imagePullSecrets)$/,
];

/** Whether the field must stay in the source, because a first install of it might fail without the field. */
export function isNeededForInstall(apply: ApplyContext, path: Path): boolean {
  const { manifest, target, surroundings, deployer } = apply;
  if (!deployer.mustStayInstallable) return false;
  if (surroundings.replicas && samePath(path, fieldPath(...surroundings.replicas))) return false;
  const spelled = path.map((step) => (step.kind === "field" ? `.${step.name}` : "[]")).join("");
  if (target.schema.custom) {
    const last = path.at(-1);
    const parent = reach(manifest, target.schema.type, path.slice(0, -1)).type.schema;
    return last?.kind !== "field" || stringsAt(parent, "required").includes(last.name);
  }
  // A Secret of another type than Opaque must have certain keys.
  if (/^\.(data|binaryData|stringData)\./.test(spelled)) return (stringAt(manifest, "type") ?? "Opaque") !== "Opaque";
  return !OPTIONAL_IN_BUILT_IN_KINDS.some((pattern) => pattern.test(spelled.slice(1)));
}
