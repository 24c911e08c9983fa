import { stringify } from "yaml";

export const RELEASE = "shop";
export const CHART_VERSIONS = ["1.0.0", "2.0.0"] as const;
export type ChartVersion = (typeof CHART_VERSIONS)[number];

const GROUP = "upgrades.example.com";

/** Every object that the chart can render, by the key of its values. */
export const OBJECTS = {
  web: { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" } },
  service: { apiVersion: "v1", kind: "Service", metadata: { name: "web" } },
  config: { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "config" } },
  secret: { apiVersion: "v1", kind: "Secret", metadata: { name: "credentials" } },
  account: { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "runner" } },
  widget: { apiVersion: `${GROUP}/v1`, kind: "Sprocket", metadata: { name: "widget" } },
  cache: { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "cache" } },
};
export type Part = keyof typeof OBJECTS;

const text = { type: "string" };
const spec = {
  type: "object",
  properties: {
    color: text,
    size: { type: "integer" },
    settings: { type: "object", additionalProperties: text },
    tags: { type: "array", items: text },
    rules: {
      type: "array",
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
      items: { type: "object", required: ["name"], properties: { name: text, action: text } },
    },
  },
};

export const CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `sprockets.${GROUP}` },
  spec: {
    group: GROUP,
    scope: "Namespaced",
    names: { kind: "Sprocket", plural: "sprockets" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
      },
    ],
  },
};

/** The versions differ in their defaults, which `--reuse-values` keeps and `--reset-then-reuse-values` does not. */
const DEFAULTS: Record<ChartVersion, object> = {
  "1.0.0": {
    web: {
      enabled: true,
      replicas: 2,
      tag: "1.25",
      env: { LEVEL: "info", REGION: "eu" },
      limits: { cpu: "500m", memory: "128Mi" },
      ports: [8080],
      podAnnotations: { team: "shop" },
    },
    service: { enabled: true, ports: [80] },
    config: { enabled: true, data: { color: "blue", legacy: "kept" } },
    secret: { enabled: true, data: { token: "first" } },
    account: { enabled: false },
    widget: {
      enabled: true,
      size: 1,
      settings: { speed: "low" },
      tags: ["a"],
      rules: [{ name: "in", action: "allow" }],
    },
    cache: { enabled: false },
  },
  "2.0.0": {
    web: { enabled: true, tag: "1.27", env: { LEVEL: "warn" }, limits: { cpu: "500m" }, ports: [8080, 9090] },
    service: { enabled: true, ports: [80, 443] },
    config: { enabled: true, data: { color: "green", shape: "round" } },
    secret: { enabled: false, data: { token: "second" } },
    account: { enabled: true, automount: false },
    widget: { enabled: true, settings: { speed: "high", depth: "deep" }, tags: ["a", "b"] },
    cache: { enabled: true },
  },
};

// Helm leaves a null in a map if it has no default to remove. The helper drops those, so that no template prints one.
const HELPERS = `{{- define "present" -}}
{{- $present := dict -}}
{{- range $key, $value := . }}{{ if $value }}{{ $_ := set $present $key (toString $value) }}{{ end }}{{ end -}}
{{- toJson $present -}}
{{- end -}}
`;

function template(part: Part, body: string, values = `.Values.${part}`): string {
  const { apiVersion, kind, metadata } = OBJECTS[part];
  return `{{- $values := ${values} }}
{{- if ${part === "cache" ? "true" : "$values.enabled"} }}
apiVersion: ${apiVersion}
kind: ${kind}
metadata:
  name: ${metadata.name}
  labels:
    app: {{ .Release.Name }}
    {{- with $values.tier }}
    tier: {{ . }}
    {{- end }}
  {{- if $values.keep }}
  annotations:
    helm.sh/resource-policy: keep
  {{- end }}
${body}
{{- end }}
`;
}

const DEPLOYMENT = `spec:
  {{- with $values.replicas }}
  replicas: {{ . }}
  {{- end }}
  {{- with $values.strategy }}
  strategy:
    type: {{ . }}
  {{- end }}
  {{- if $values.misspelt }}
  minReadySecond: 5
  {{- end }}
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
      {{- with include "present" $values.podAnnotations | fromJson }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      containers:
        - name: web
          image: "nginx:{{ $values.tag | default "stable" }}"
          {{- $env := include "present" $values.env | fromJson }}
          {{- if or $env $values.extraEnv }}
          env:
            {{- range $name, $value := $env }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
            {{- with $values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- end }}
          {{- with $values.ports }}
          ports:
            {{- range . }}
            - containerPort: {{ . }}
            {{- end }}
          {{- end }}
          {{- with include "present" $values.limits | fromJson }}
          resources:
            limits: {{- toYaml . | nindent 14 }}
          {{- end }}`;

const SERVICE = `spec:
  selector:
    app: web
  ports:
    {{- range $values.ports }}
    - name: port-{{ . }}
      port: {{ . }}
      {{- with $values.targetPort }}
      targetPort: {{ . }}
      {{- end }}
    {{- end }}`;

const CONFIG_MAP = `data:
  {{- if .Release.IsUpgrade }}
  upgraded: "yes"
  {{- else }}
  bootstrap: "yes"
  {{- end }}
  {{- range $key, $value := include "present" $values.data | fromJson }}
  {{ $key }}: {{ quote $value }}
  {{- end }}`;

const SECRET = `{{- with include "present" $values.data | fromJson }}
data:
  {{- range $key, $value := . }}
  {{ $key }}: {{ b64enc $value }}
  {{- end }}
{{- end }}`;

const SERVICE_ACCOUNT = `{{- if kindIs "bool" $values.automount }}
automountServiceAccountToken: {{ $values.automount }}
{{- end }}`;

const SPROCKET = `spec:
  color: {{ $values.color | default "grey" }}
  {{- with $values.size }}
  size: {{ . }}
  {{- end }}
  {{- with include "present" $values.settings | fromJson }}
  settings: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $values.tags }}
  tags: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $values.rules }}
  rules: {{- toYaml . | nindent 4 }}
  {{- end }}`;

const CACHE = `data:
  engine: memory
  {{- with $values.policy }}
  policy: {{ . }}
  {{- end }}`;

export function chartFiles(version: ChartVersion): Record<string, string> {
  const cache = { name: "cache", version: "1.0.0" };
  const dependencies = [{ ...cache, condition: "cache.enabled" }];
  return {
    "Chart.yaml": stringify({ apiVersion: "v2", name: "shop", version, dependencies }),
    "values.yaml": stringify(DEFAULTS[version], { version: "1.1" }),
    "templates/_helpers.tpl": HELPERS,
    "templates/deployment.yaml": template("web", DEPLOYMENT),
    "templates/service.yaml": template("service", SERVICE),
    "templates/config.yaml": template("config", CONFIG_MAP),
    "templates/secret.yaml": template("secret", SECRET),
    "templates/account.yaml": template("account", SERVICE_ACCOUNT),
    "templates/widget.yaml": template("widget", SPROCKET),
    "charts/cache/Chart.yaml": stringify({ apiVersion: "v2", ...cache }),
    "charts/cache/values.yaml": stringify({ policy: version === "1.0.0" ? "lru" : "lfu" }),
    "charts/cache/templates/cache.yaml": template("cache", CACHE, ".Values"),
  };
}
