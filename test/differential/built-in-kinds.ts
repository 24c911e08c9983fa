import type { Arbitrary } from "fast-check";
import {
  entries,
  firstAndSomeOf,
  labels,
  maybe,
  object,
  oneOf,
  orNull,
  rarely,
  someOf,
  word,
  type Shape,
} from "./arbitraries";

export interface Kind {
  apiVersion: string;
  kind: string;
  /** The manifest without its identity and metadata. */
  content: Arbitrary<any>;
  /** What a controller would write to the status subresource. */
  status?: Arbitrary<any>;
  scalable?: boolean;
  /** Another version in which a manager may have written. */
  older?: { apiVersion: string; content: Arbitrary<any> };
}

const cpu = oneOf("500m", "1", 0.5, 1);
const memory = oneOf("1Gi", "1024Mi", "256Mi");
const selector = oneOf({ matchLabels: { app: "web" } });
const anySelector = oneOf(
  { matchLabels: { app: "web" } },
  {},
  { matchLabels: { app: "web", tier: "a" } },
  { matchExpressions: [{ key: "app", operator: "Exists" }] },
);

const variable = (name: string) => object({ name: oneOf(name), value: word });
const container = (name: string) =>
  object({
    name: oneOf(name),
    image: oneOf("example.com/app:1", "example.com/app:2"),
    args: rarely(orNull(someOf(oneOf("--a"), oneOf("--b")))),
    imagePullPolicy: rarely(oneOf("Always", "IfNotPresent")),
    env: maybe(
      someOf(
        variable("A"),
        variable("B"),
        oneOf(
          { name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
          { name: "POD", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.uid" } } },
        ),
        // A repeated key, which only a plain write can store.
        rarely(variable("A")),
      ),
    ),
    ports: rarely(
      someOf(
        object({ containerPort: oneOf(80), name: maybe(oneOf("http", "web")), protocol: maybe(oneOf("TCP")) }),
        oneOf({ containerPort: 53, protocol: "UDP" }),
        oneOf({ containerPort: 53, protocol: "TCP" }, { containerPort: 53, name: "dns" }),
      ),
    ),
    resources: maybe(orNull(object({ limits: maybe(object({ cpu: maybe(cpu), memory: maybe(memory) })) }))),
    securityContext: rarely(
      object({ runAsUser: maybe(oneOf(0, 1000)), readOnlyRootFilesystem: maybe(oneOf(true, false)) }),
    ),
    livenessProbe: rarely(
      object({
        httpGet: object({ port: oneOf(80, "http"), path: maybe(oneOf("/", "/healthz")) }),
        periodSeconds: maybe(oneOf(10, 20)),
      }),
    ),
  });

const podTemplate = (extra: Shape = {}) =>
  object({
    metadata: object({
      labels: labels.map((some) => ({ app: "web", ...some })),
      annotations: rarely(entries(["checksum"], word)),
    }),
    spec: object({
      containers: firstAndSomeOf(container("web"), container("sidecar")),
      nodeSelector: rarely(entries(["disk", "zone"], word)),
      tolerations: rarely(
        someOf(object({ key: oneOf("spot"), operator: oneOf("Exists"), effect: maybe(oneOf("NoSchedule")) })),
      ),
      serviceAccountName: maybe(orNull(oneOf("a", "a", "b", "default", ""))),
      serviceAccount: rarely(word),
      hostPID: rarely(oneOf(true, false)),
      automountServiceAccountToken: rarely(oneOf(true, false)),
      volumes: rarely(
        someOf(
          oneOf({ name: "tmp", emptyDir: {} }, { name: "tmp", emptyDir: { medium: "Memory" } }),
          object({ name: oneOf("config"), configMap: object({ name: word, defaultMode: maybe(oneOf(420, 256)) }) }),
        ),
      ),
      ...extra,
    }),
  });

const replicas = maybe(orNull(oneOf(1, 2, 0)));
const rules = someOf(
  object({
    apiGroups: oneOf([""]),
    resources: oneOf(["pods"], ["pods", "secrets"]),
    verbs: oneOf(["get"], ["get", "list"]),
  }),
);
const backend = object({ service: object({ name: word, port: object({ number: oneOf(80, 443) }) }) });
const servicePort = (name: string, port: Arbitrary<number>, protocol: Arbitrary<any>) =>
  object({ name: oneOf(name), port, protocol, targetPort: maybe(oneOf(8080, "http")) });
const webhook = (name: string) =>
  object({
    name: oneOf(name),
    admissionReviewVersions: oneOf(["v1"]),
    sideEffects: oneOf("None", "NoneOnDryRun"),
    failurePolicy: maybe(oneOf("Ignore", "Fail")),
    clientConfig: object({
      service: object({ name: word, namespace: oneOf("hooks") }),
      caBundle: maybe(oneOf("Cg==", "Y2E=", "")),
    }),
    namespaceSelector: rarely(anySelector),
    rules: maybe(
      someOf(
        object({
          apiGroups: oneOf(["unserved.example.com"]),
          apiVersions: oneOf(["v1"]),
          operations: oneOf(["CREATE"], ["UPDATE"]),
          resources: oneOf(["things"]),
          scope: maybe(oneOf("*", "Cluster")),
        }),
      ),
    ),
  });
const scaleTargetRef = oneOf({ apiVersion: "apps/v1", kind: "Deployment", name: "other" });
const rbac = "rbac.authorization.k8s.io";

function kind(apiVersion: string, name: string, content: Shape, rest: Partial<Kind> = {}): Kind {
  return { apiVersion, kind: name, content: object(content), ...rest };
}

export const BUILT_IN_KINDS: Kind[] = [
  kind("v1", "ConfigMap", { data: maybe(orNull(entries(["level", "app.ini", "constructor"], oneOf("a", "b", "")))) }),
  kind("v1", "Secret", {
    data: maybe(entries(["user", "token"], oneOf("YQ==", "Yg=="))),
    stringData: rarely(entries(["host", "token"], word)),
  }),
  kind("v1", "ServiceAccount", {
    automountServiceAccountToken: maybe(oneOf(true, false)),
    secrets: maybe(someOf(oneOf({ name: "a" }, { name: "a", namespace: "elsewhere" }), oneOf({ name: "b" }))),
    imagePullSecrets: maybe(someOf(oneOf({ name: "a" }), oneOf({ name: "b" }))),
  }),
  kind("v1", "Service", {
    spec: object({
      selector: maybe(entries(["app", "colour"], word)),
      ports: firstAndSomeOf(
        servicePort("http", oneOf(80), maybe(oneOf("TCP"))),
        servicePort("dns", oneOf(53), oneOf("UDP")),
        servicePort("dns-tcp", oneOf(53), maybe(oneOf("TCP"))),
        servicePort("admin", oneOf(9000), maybe(oneOf("TCP"))),
        rarely(servicePort("quic", oneOf(80), oneOf("UDP"))),
      ),
      publishNotReadyAddresses: rarely(oneOf(true, false)),
      internalTrafficPolicy: rarely(oneOf("Cluster", "Local")),
    }),
  }),
  kind("v1", "ResourceQuota", {
    spec: object({
      hard: maybe(object({ "limits.cpu": maybe(cpu), "limits.memory": maybe(memory) })),
      scopes: oneOf(["Terminating"]),
    }),
  }),
  kind("v1", "LimitRange", {
    spec: object({
      limits: someOf(object({ type: oneOf("PersistentVolumeClaim"), max: object({ storage: memory }) })),
    }),
  }),
  kind(
    "apps/v1",
    "Deployment",
    {
      spec: object({
        replicas,
        selector,
        template: podTemplate(),
        minReadySeconds: rarely(oneOf(0, 5)),
        revisionHistoryLimit: rarely(oneOf(10, 3)),
        strategy: rarely(
          oneOf(
            {},
            { type: "RollingUpdate" },
            { rollingUpdate: { maxSurge: 1 } },
            { type: "RollingUpdate", rollingUpdate: { maxSurge: "50%" } },
          ),
        ),
      }),
      status: rarely(object({ replicas: maybe(oneOf(1, 3)) })),
    },
    { scalable: true, status: object({ replicas: oneOf(3, 4) }) },
  ),
  kind(
    "apps/v1",
    "StatefulSet",
    { spec: object({ replicas, selector, serviceName: oneOf("web"), template: podTemplate() }) },
    { scalable: true, status: object({ replicas: oneOf(3, 4) }) },
  ),
  kind(
    "apps/v1",
    "DaemonSet",
    { spec: object({ selector, template: podTemplate() }) },
    { status: object({ numberReady: oneOf(1, 2) }) },
  ),
  kind("batch/v1", "CronJob", {
    spec: object({
      schedule: oneOf("0 3 * * *", "@daily"),
      suspend: maybe(oneOf(true, false)),
      jobTemplate: object({ spec: object({ template: podTemplate({ restartPolicy: oneOf("Never") }) }) }),
    }),
  }),
  kind(`${rbac}/v1`, "Role", { rules: maybe(orNull(rules)) }),
  kind(`${rbac}/v1`, "ClusterRole", {
    rules: maybe(rules),
    aggregationRule: rarely(
      object({ clusterRoleSelectors: oneOf([{ matchLabels: { a: "a" } }], [{ matchLabels: { a: "b" } }]) }),
    ),
  }),
  kind(`${rbac}/v1`, "RoleBinding", {
    roleRef: oneOf({ apiGroup: rbac, kind: "Role", name: "none" }),
    subjects: maybe(
      someOf(
        object({ kind: oneOf("User"), name: word, apiGroup: maybe(oneOf(rbac)) }),
        object({ kind: oneOf("ServiceAccount"), name: word }),
      ),
    ),
  }),
  kind(
    "networking.k8s.io/v1",
    "Ingress",
    {
      spec: object({
        ingressClassName: maybe(word),
        defaultBackend: backend,
        rules: maybe(someOf(object({ host: oneOf("a.example.com", "b.example.com") }))),
        tls: rarely(someOf(object({ secretName: word }))),
      }),
    },
    { status: object({ loadBalancer: oneOf({ ingress: [{ hostname: "a.example.com" }] }) }) },
  ),
  kind("networking.k8s.io/v1", "NetworkPolicy", {
    spec: object({
      podSelector: anySelector,
      ingress: maybe(
        someOf(
          object({
            from: maybe(oneOf([{ podSelector: {} }])),
            ports: maybe(oneOf([{ port: 80 }], [{ port: 80, protocol: "TCP" }], [{ port: 80, protocol: "UDP" }])),
          }),
        ),
      ),
    }),
  }),
  kind(
    "policy/v1",
    "PodDisruptionBudget",
    { spec: object({ minAvailable: maybe(oneOf(1, 2, "50%")), selector: maybe(anySelector) }) },
    { status: object({ expectedPods: oneOf(1, 2) }) },
  ),
  kind(
    "autoscaling/v2",
    "HorizontalPodAutoscaler",
    {
      spec: object({
        scaleTargetRef,
        maxReplicas: oneOf(5, 9),
        minReplicas: maybe(oneOf(1, 2)),
        metrics: maybe(
          oneOf(
            ...[60, 80].map((averageUtilization) => [
              { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization } } },
            ]),
          ),
        ),
      }),
    },
    {
      status: object({ desiredReplicas: oneOf(2, 3) }),
      older: {
        apiVersion: "autoscaling/v1",
        content: object({ spec: object({ scaleTargetRef, maxReplicas: oneOf(5, 9) }) }),
      },
    },
  ),
  kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", {
    webhooks: maybe(someOf(webhook("a.example.com"), webhook("b.example.com"))),
  }),
];
