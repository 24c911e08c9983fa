// The defaults of built-in kinds that their schemas do not publish. They come from pkg/apis/*/v1/defaults.go in Kubernetes.
import { arrayAt, dig, stringAt, type Json, type JsonObject } from "../../base/json";

type Values = Readonly<Record<string, Json | undefined>>;
/** The values that a struct gets for the fields that it lacks. */
export type Defaults = Values | ((struct: JsonObject) => Values);

const onlyIf = (condition: boolean, value: Json): Json | undefined => (condition ? value : undefined);
const isRolling = ({ type = "RollingUpdate" }: JsonObject): boolean => type === "RollingUpdate";
const ROLLING: Defaults = (strategy) => ({ type: "RollingUpdate", rollingUpdate: onlyIf(isRolling(strategy), {}) });

function pullPolicyOf(image: string | undefined): string {
  const [, name = "", tag, digest] = /^(.*?)(?::([^:/@]+))?(@.+)?$/.exec(image ?? "") ?? [];
  // A name that cannot be parsed, as with capitals in its path, has no tag.
  const isLatest = (tag ?? digest ?? "latest") === "latest" && /^([\w.-]+(:\d+)?\/)?[a-z0-9][a-z0-9._/-]*$/.test(name);
  return isLatest ? "Always" : "IfNotPresent";
}

const CONTAINER: Defaults = (container) => ({
  imagePullPolicy: pullPolicyOf(stringAt(container, "image")),
  terminationMessagePath: "/dev/termination-log",
  terminationMessagePolicy: "File",
});
const FILE_MODE = { defaultMode: 0o644 };
const SELECTING_ALL = { matchPolicy: "Equivalent", namespaceSelector: {}, objectSelector: {} };
const WEBHOOK = { ...SELECTING_ALL, failurePolicy: "Fail", timeoutSeconds: 10, reinvocationPolicy: "Never" };
const RBAC = "rbac.authorization.k8s.io";
const scalingBy = (type: string, value: number): JsonObject => ({ type, value, periodSeconds: 15 });

export function isExternal(spec: JsonObject): boolean {
  const { type = "ClusterIP" } = spec;
  return (
    type === "NodePort" || type === "LoadBalancer" || (type === "ClusterIP" && arrayAt(spec, "externalIPs").length > 0)
  );
}

/** By Go type, or by `Type.field` where the same type has other defaults in other places. */
export const DEFAULTS: Readonly<Partial<Record<string, Defaults>>> = {
  PodSpec: {
    dnsPolicy: "ClusterFirst",
    restartPolicy: "Always",
    schedulerName: "default-scheduler",
    securityContext: {},
    terminationGracePeriodSeconds: 30,
  },
  Container: CONTAINER,
  EphemeralContainer: CONTAINER,
  Probe: { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
  HTTPGetAction: { path: "/", scheme: "HTTP" },
  ObjectFieldSelector: { apiVersion: "v1" },
  ResourceFieldSelector: { divisor: "0" },
  Volume: (volume) => ({
    emptyDir: onlyIf(
      Object.keys(volume).every((key) => key === "name"),
      {},
    ),
  }),
  ConfigMapVolumeSource: FILE_MODE,
  DownwardAPIVolumeSource: FILE_MODE,
  ProjectedVolumeSource: FILE_MODE,
  SecretVolumeSource: FILE_MODE,
  HostPathVolumeSource: { type: "" },
  ImageVolumeSource: (volume) => ({ pullPolicy: pullPolicyOf(stringAt(volume, "reference")) }),
  ServiceAccountTokenProjection: { expirationSeconds: 3600 },
  "Pod.spec": { enableServiceLinks: true },

  DeploymentSpec: { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 },
  DeploymentStrategy: ROLLING,
  RollingUpdateDeployment: { maxSurge: "25%", maxUnavailable: "25%" },
  DaemonSetSpec: { revisionHistoryLimit: 10 },
  DaemonSetUpdateStrategy: ROLLING,
  RollingUpdateDaemonSet: { maxSurge: 0, maxUnavailable: 1 },
  ReplicaSetSpec: { replicas: 1 },
  ReplicationControllerSpec: (spec) => ({ replicas: 1, selector: dig(spec, "template", "metadata", "labels") }),
  StatefulSetSpec: {
    replicas: 1,
    revisionHistoryLimit: 10,
    podManagementPolicy: "OrderedReady",
    persistentVolumeClaimRetentionPolicy: {},
  },
  StatefulSetUpdateStrategy: ({ type }) => ({ type: "RollingUpdate", rollingUpdate: onlyIf(type === undefined, {}) }),
  RollingUpdateStatefulSetStrategy: { partition: 0 },
  StatefulSetPersistentVolumeClaimRetentionPolicy: { whenDeleted: "Retain", whenScaled: "Retain" },
  "Job.spec": (spec) => ({
    completions: onlyIf(spec.parallelism === undefined, 1),
    parallelism: 1,
    backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
    completionMode: "NonIndexed",
    manualSelector: false,
    podReplacementPolicy: spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed",
    suspend: false,
  }),
  PodFailurePolicyOnPodConditionsPattern: { status: "True" },
  CronJobSpec: { concurrencyPolicy: "Allow", suspend: false, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1 },

  ServiceSpec: (spec) => ({
    type: "ClusterIP",
    sessionAffinity: "None",
    sessionAffinityConfig: onlyIf(spec.sessionAffinity === "ClientIP", {}),
    externalTrafficPolicy: onlyIf(isExternal(spec), "Cluster"),
    internalTrafficPolicy: onlyIf(spec.type !== "ExternalName", "Cluster"),
    allocateLoadBalancerNodePorts: onlyIf(spec.type === "LoadBalancer", true),
  }),
  SessionAffinityConfig: { clientIP: {} },
  ClientIPConfig: { timeoutSeconds: 10_800 },
  ServicePort: ({ port }) => ({ targetPort: port }),
  EndpointPort: { protocol: "TCP" },
  "EndpointSlice.ports": { name: "", protocol: "TCP" },
  NetworkPolicySpec: ({ egress }) => ({ policyTypes: egress ? ["Ingress", "Egress"] : ["Ingress"] }),
  NetworkPolicyPort: { protocol: "TCP" },
  IngressClassParametersReference: { scope: "Cluster" },

  Secret: { type: "Opaque" },
  PersistentVolumeSpec: { persistentVolumeReclaimPolicy: "Retain", volumeMode: "Filesystem" },
  PersistentVolumeClaimSpec: { volumeMode: "Filesystem" },
  PersistentVolumeClaimStatus: { phase: "Pending" },
  StorageClass: { reclaimPolicy: "Delete", volumeBindingMode: "Immediate" },
  CSIDriverSpec: {
    attachRequired: true,
    fsGroupPolicy: "ReadWriteOnceWithFSType",
    podInfoOnMount: false,
    requiresRepublish: false,
    seLinuxMount: false,
    storageCapacity: false,
    volumeLifecycleModes: ["Persistent"],
  },
  PriorityClass: { preemptionPolicy: "PreemptLowerPriority" },
  RoleRef: { apiGroup: RBAC },
  Subject: ({ kind }) => ({ apiGroup: onlyIf(kind === "User" || kind === "Group", RBAC) }),

  HorizontalPodAutoscalerSpec: {
    minReplicas: 1,
    metrics: [{ type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } } }],
    targetCPUUtilizationPercentage: 80,
  },
  HorizontalPodAutoscalerBehavior: { scaleUp: {}, scaleDown: {} },
  "HorizontalPodAutoscalerBehavior.scaleUp": {
    selectPolicy: "Max",
    stabilizationWindowSeconds: 0,
    policies: [scalingBy("Pods", 4), scalingBy("Percent", 100)],
  },
  "HorizontalPodAutoscalerBehavior.scaleDown": { selectPolicy: "Max", policies: [scalingBy("Percent", 100)] },

  MutatingWebhook: WEBHOOK,
  ValidatingWebhook: WEBHOOK,
  RuleWithOperations: { scope: "*" },
  NamedRuleWithOperations: { scope: "*" },
  MatchResources: SELECTING_ALL,
  ValidatingAdmissionPolicySpec: { failurePolicy: "Fail" },
  ServiceReference: { port: 443 },
  CustomResourceDefinitionSpec: { conversion: { strategy: "None" } },
  CustomResourceDefinitionNames: (names) => ({
    singular: stringAt(names, "kind")?.toLowerCase(),
    listKind: stringAt(names, "kind")?.concat("List"),
  }),
  FlowSchemaSpec: { matchingPrecedence: 1000 },
  LimitedPriorityLevelConfiguration: { nominalConcurrencyShares: 30, lendablePercent: 0 },
  ExemptPriorityLevelConfiguration: { nominalConcurrencyShares: 0, lendablePercent: 0 },
  QueuingConfiguration: { handSize: 8, queues: 64, queueLengthLimit: 50 },
  ExactDeviceRequest: ({ allocationMode }) => ({
    allocationMode: "ExactCount",
    count: onlyIf(allocationMode !== "All", 1),
  }),
};
