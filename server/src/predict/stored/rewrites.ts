// What the server changes in an object beside its defaults: in a kind's own strategy, and in built-in admission.
import {
  arrayAt,
  dig,
  equal,
  field,
  objectAt,
  stringAt,
  type Json,
  type JsonObject,
  type Pointer,
} from "../../base/json";
import { withoutUnset, withValue } from "../../base/json-edits";
import { isSecretKind } from "../../fields/secret";
import { isExternal } from "./defaults";

/** `live` is undefined where the struct is new. */
type Rewrite = (struct: JsonObject, live: JsonObject | undefined) => JsonObject;

/** A Secret's `stringData` is never stored: its values go into `data`. */
export function withStringDataStored(object: JsonObject): JsonObject {
  if (!isSecretKind(object)) return object;
  return Object.entries(objectAt(object, "stringData")).reduce(
    (stored, [key, text]) => withValue(stored, ["data", key], Buffer.from(stringAt(text) ?? "").toString("base64")),
    withValue(object, ["stringData"], undefined),
  );
}

function pick(struct: JsonObject | undefined, ...names: string[]): JsonObject {
  return withoutUnset(Object.fromEntries(names.map((name) => [name, field(struct, name)])));
}

function withItems(struct: JsonObject, list: string, change: (item: JsonObject) => JsonObject): JsonObject {
  return list in struct ? { ...struct, [list]: arrayAt(struct, list).map((item) => change(objectAt(item))) } : struct;
}

const hasClusterIp = ({ type }: JsonObject): boolean => type !== "ExternalName";
const isLoadBalancer = ({ type }: JsonObject): boolean => type === "LoadBalancer";
const hasNodePorts = (spec: JsonObject): boolean => spec.type === "NodePort" || isLoadBalancer(spec);
export const hasHealthCheck = (spec: JsonObject): boolean =>
  isLoadBalancer(spec) && spec.externalTrafficPolicy === "Local";

/** Fields that only some Services have. An update keeps those that were allocated, and drops those that no longer fit. */
const BY_SERVICE_TYPE = [
  { names: ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"], fits: hasClusterIp, isAllocated: true },
  { names: ["healthCheckNodePort"], fits: hasHealthCheck, isAllocated: true },
  { names: ["allocateLoadBalancerNodePorts", "loadBalancerClass"], fits: isLoadBalancer, isAllocated: false },
  { names: ["externalTrafficPolicy"], fits: isExternal, isAllocated: false },
];

const service: Rewrite = (written, live) => {
  const spec: Record<string, Json | undefined> = { ...written };
  if (written.sessionAffinity === "None") spec.sessionAffinityConfig = undefined;
  if (!hasClusterIp(written)) spec.internalTrafficPolicy = undefined;
  if (!live) return withoutUnset(spec);
  for (const { names, fits, isAllocated } of BY_SERVICE_TYPE.filter(({ fits }) => fits(live))) {
    for (const name of names) {
      if (fits(written) && isAllocated) spec[name] ??= live[name];
      else if (!fits(written) && equal(spec[name], live[name])) spec[name] = undefined;
    }
  }
  return hasNodePorts(live) ? withLiveNodePorts(withoutUnset(spec), live) : withoutUnset(spec);
};

function withLiveNodePorts(spec: JsonObject, live: JsonObject): JsonObject {
  const nodePortsOf = (of: JsonObject): Json[] =>
    arrayAt(of, "ports")
      .map((port) => field(port, "nodePort") ?? 0)
      .filter((nodePort) => nodePort !== 0);
  const [asked, allocated] = [nodePortsOf(spec), nodePortsOf(live)];
  if (!hasNodePorts(spec)) {
    const areOld = asked.every((nodePort) => allocated.includes(nodePort));
    return areOld ? withItems(spec, "ports", (port) => withValue(port, ["nodePort"], undefined)) : spec;
  }
  if (spec.allocateLoadBalancerNodePorts === false) return spec;
  return withItems(spec, "ports", (port) => {
    const namesake = arrayAt(live, "ports").find((old) => (stringAt(old, "name") ?? "") === (port.name ?? ""));
    const nodePort = field(namesake, "nodePort");
    return port.nodePort || !nodePort || asked.includes(nodePort) ? port : { ...port, nodePort };
  });
}

/** The fields that a stored form lacks because the server picks their values only when it really stores the object. */
export function allocatedFields(stored: JsonObject): Pointer[] {
  if (stored.kind !== "Service" || stored.apiVersion !== "v1") return [];
  const spec = objectAt(stored, "spec");
  const ports = hasNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false ? arrayAt(spec, "ports") : [];
  return [
    ...BY_SERVICE_TYPE.flatMap(({ names, fits, isAllocated }) => (isAllocated && fits(spec) ? names : [])).map(
      (name) => ["spec", name],
    ),
    ...ports.map((_, index) => ["spec", "ports", index, "nodePort"]),
  ].filter((pointer) => dig(stored, ...pointer) === undefined);
}

/** A Pod, unlike a template, requests its limits by default. Admission gives it a priority and two tolerations. */
const pod: Rewrite = (written, live) => {
  const container = (item: JsonObject): JsonObject => {
    const { limits, requests } = objectAt(item, "resources");
    const requesting = limits
      ? withValue(item, ["resources", "requests"], { ...objectAt(limits), ...objectAt(requests) })
      : item;
    if (!written.hostNetwork) return requesting;
    return withItems(requesting, "ports", (port) =>
      port.hostPort ? port : { ...port, hostPort: port.containerPort ?? 0 },
    );
  };
  const spec = withItems(withItems(written, "containers", container), "initContainers", container);
  const own = arrayAt(spec, "tolerations");
  const added = arrayAt(live, "tolerations").filter((toleration) => {
    const key = stringAt(toleration, "key") ?? "";
    return /^node\.kubernetes\.io\/(not-ready|unreachable)$/.test(key) && !own.some((one) => field(one, "key") === key);
  });
  return {
    ...pick(live, "priority", "preemptionPolicy"),
    ...spec,
    ...(added.length > 0 && { tolerations: [...own, ...added] }),
  };
};

/** An object with no labels of its own gets those of its pods. */
const withTemplateLabels: Rewrite = (object) =>
  Object.keys(objectAt(object, "metadata", "labels")).length > 0
    ? object
    : withValue(object, ["metadata", "labels"], dig(object, "spec", "template", "metadata", "labels"));

const limitRangeItem: Rewrite = (item) => {
  if (item.type !== "Container") return item;
  const limits = { ...objectAt(item, "max"), ...objectAt(item, "default") };
  return {
    ...item,
    default: limits,
    defaultRequest: { ...objectAt(item, "min"), ...limits, ...objectAt(item, "defaultRequest") },
  };
};

const TEMPLATE_GENERATION = ["metadata", "annotations", "deprecated.daemonset.template.generation"];

/** The keys are as for the defaults, which come first. */
export const REWRITES: Readonly<Partial<Record<string, Rewrite>>> = {
  ServiceSpec: service,
  "Pod.spec": pod,
  Job: withTemplateLabels,
  ReplicationController: withTemplateLabels,
  LimitRangeItem: limitRangeItem,
  Endpoint: (endpoint, live) => withValue(endpoint, ["deprecatedTopology"], live?.deprecatedTopology),
  Secret: withStringDataStored,
  ServiceAccount: (account) => withItems(account, "secrets", (secret) => pick(secret, "name")),
  PersistentVolumeClaim: (claim) => ({ ...claim, apiVersion: "v1", kind: "PersistentVolumeClaim" }),
  DaemonSet: (set, live) => withValue(set, TEMPLATE_GENERATION, dig(live, ...TEMPLATE_GENERATION)),
  Namespace: (namespace, live) => ({
    ...withValue(namespace, ["metadata", "labels", "kubernetes.io/metadata.name"], dig(namespace, "metadata", "name")),
    ...pick(live, "spec"),
  }),
};
