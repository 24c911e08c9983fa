import { readFileSync } from "node:fs";
import { parseAllDocuments, stringify } from "yaml";

/** A service as teams write one: a Deployment, a Service, a ConfigMap and a ServiceAccount. */
function service(): any[] {
  const name = "service";
  const labels = { "app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "shop" };
  const metadata = { name, labels };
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

/** The objects of a manifest, or else those of one made-up service. */
export function sampleObjects(manifest: string | undefined): any[] {
  if (!manifest) return service();
  const objects = parseAllDocuments(readFileSync(manifest, "utf8")).flatMap((document) => document.toJS() ?? []);
  if (!objects.some(({ kind }) => kind === "Deployment"))
    throw new Error(`${manifest} has no Deployment, which some rows need. Name another manifest.`);
  return objects;
}

/** Numbered copies of the samples, in turn. Each Deployment states two replicas, so that there is a value to type over. */
export function copiesOf(samples: any[], count: number, namespaceOf: (index: number) => string): any[] {
  return Array.from({ length: count }, (_, index) => {
    const copy = JSON.parse(JSON.stringify(samples[index % samples.length]));
    copy.metadata.name += `-${Math.floor(index / samples.length)}`;
    copy.metadata.namespace = namespaceOf(index);
    if (copy.kind === "Deployment") copy.spec.replicas = 2;
    return copy;
  });
}

/** kustomize adds blank lines to a folded text, so that it would differ from the deployed one. */
export function asYaml(objects: object[]): string {
  return objects
    .map((object) => stringify(object, { aliasDuplicateObjects: false, blockQuote: "literal" }))
    .join("---\n");
}
