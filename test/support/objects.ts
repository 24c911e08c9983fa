export const IMAGE = '.spec.template.spec.containers[name="web"].image';

export function deployment({
  name = "web",
  replicas = 2 as number | null,
  image = "example.com/web:1",
  container = {},
  metadata = {},
} = {}): any {
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, ...metadata },
    spec: {
      ...(replicas === null ? {} : { replicas }),
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: "web", image, ...container }] } },
    },
  };
}

/** A Deployment whose variables V0, V1 and so on have these values. */
export function withVariables(values: string[], name = "web"): any {
  return deployment({ name, container: { env: values.map((value, index) => ({ name: `V${index}`, value })) } });
}

export function imageOf(live: any): string {
  return live.spec.template.spec.containers[0].image;
}

export function configMap(data: object, name = "settings", metadata = {}): any {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, ...metadata }, data };
}

export function autoscaler(target = "web"): any {
  const spec = { maxReplicas: 10, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: target } };
  return { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata: { name: target }, spec };
}

const WIDGET_SPEC = {
  replicas: { type: "integer", default: 1 },
  colour: { type: "string" },
  size: { type: "string" },
  zones: { type: "array", items: { type: "string" } },
};

/** A scalable custom kind in a group of its own, and a maker of its objects. */
export function widgets(prefix: string, properties: object = WIDGET_SPEC) {
  const group = `${prefix}.example.com`;
  const schema = {
    type: "object",
    properties: {
      spec: { type: "object", properties },
      status: { type: "object", properties: { replicas: { type: "integer" } } },
    },
  };
  const subresources = {
    status: {},
    scale: { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" },
  };
  return {
    crd: {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `widgets.${group}` },
      spec: {
        group,
        scope: "Namespaced",
        names: { kind: "Widget", plural: "widgets" },
        versions: [{ name: "v1", served: true, storage: true, subresources, schema: { openAPIV3Schema: schema } }],
      },
    },
    type: `widgets.${group}`,
    widget: (spec: object, name = "web"): any => ({
      apiVersion: `${group}/v1`,
      kind: "Widget",
      metadata: { name },
      spec,
    }),
  };
}

export function claim(name = "data", metadata = {}): any {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name, ...metadata }, spec };
}

export function service(spec: object, name = "web"): any {
  return { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { ports: [{ port: 80 }], ...spec } };
}
