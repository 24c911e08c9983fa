import { stringify } from "yaml";

/** A service as teams write one: a Deployment, a Service, a ConfigMap and a ServiceAccount. */
function service(index: number, namespace: string): object[] {
  const name = `service-${index}`;
  const labels = { "app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "shop" };
  const metadata = { name, namespace, labels };
  const probe = (path: string) => ({ httpGet: { path, port: 8080 }, initialDelaySeconds: 10 });
  const container = {
    name: "server",
    image: `example.com/shop/${name}:1.4.0`,
    ports: [{ name: "http", containerPort: 8080 }],
    env: ["PORT", "REGION", "CART_ADDR", "CATALOG_ADDR", "LOG_LEVEL"].map((variable) => ({
      name: variable,
      value: variable.toLowerCase(),
    })),
    resources: { requests: { cpu: "100m", memory: "64Mi" }, limits: { cpu: "200m", memory: "128Mi" } },
    readinessProbe: probe("/ready"),
    livenessProbe: probe("/healthz"),
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
  const pod = {
    serviceAccountName: name,
    securityContext: { runAsNonRoot: true, runAsUser: 1000 },
    containers: [container],
  };
  return [
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: labels, ports: [{ name: "http", port: 80, targetPort: 8080 }] },
    },
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata,
      data: { "log-level": "info", "app.properties": "timeout=30s\nretries=3\n" },
    },
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
  ];
}

export function workload(objects: number, namespaceOf: (index: number) => string): any[] {
  return Array.from({ length: objects / 4 }, (_, index) => service(index, namespaceOf(index))).flat();
}

export function asYaml(objects: object[]): string {
  return objects.map((object) => stringify(object, { aliasDuplicateObjects: false })).join("---\n");
}
