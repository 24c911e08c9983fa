import fc from "fast-check";
import { widgets } from "../support/objects";

/** A change that someone other than the deployer makes, on both objects. */
export type Interference =
  /** The words before the objects' names, and those after. */
  | { by: "kubectl"; verb: string[]; rest: string[] }
  /** `kubectl edit`, with this script for sed as the editor. */
  | { by: "editor"; script: string }
  | { by: "autoscaler"; replicas: number }
  | { by: "applier"; content: object };

export interface Kind {
  /** As kubectl names it. */
  type: string;
  files: fc.Arbitrary<any>;
  interferences: fc.Arbitrary<Interference>;
}

const of = fc.constantFrom;
/** A map in which each key is there two times in three. */
const some = (model: Record<string, fc.Arbitrary<unknown>>) =>
  fc
    .record(Object.fromEntries(Object.entries(model).map(([key, value]) => [key, fc.option(value, SOMETIMES)])))
    .map((record) => JSON.parse(JSON.stringify(record)));
const SOMETIMES = { nil: undefined, freq: 3 };
const all = (...parts: fc.Arbitrary<object>[]) => fc.tuple(...parts).map((values) => Object.assign({}, ...values));
const rarely = (rare: unknown, usual: fc.Arbitrary<unknown>) =>
  fc.oneof({ weight: 14, arbitrary: usual }, { weight: 1, arbitrary: fc.constant(rare) });
/** Some of the items, in any order. */
const listOf = (...items: fc.Arbitrary<unknown>[]) =>
  fc.shuffledSubarray(items, { minLength: 1 }).chain((chosen) => fc.tuple(...chosen));
const word = of("one", "two");
const words = (...keys: string[]) => some(Object.fromEntries(keys.map((key) => [key, word])));

const fileOf = (apiVersion: string, kind: string, content: fc.Arbitrary<object>) =>
  all(
    fc.constant({ apiVersion, kind }),
    fc.record({ metadata: some({ labels: words("team", "tier"), annotations: words("note") }) }),
    content,
  );

const kubectl = (verb: string, ...rest: string[]): Interference => ({ by: "kubectl", verb: verb.split(" "), rest });
const patch = (type: string, body: object) => kubectl("patch", `--type=${type}`, `--patch=${JSON.stringify(body)}`);
const FOR_ANY_KIND: Interference[] = [
  kubectl("label", "--overwrite", "team=hand", "debug=yes"),
  { by: "editor", script: "s/: one$/: edited/" },
  { by: "applier", content: { metadata: { labels: { audited: "yes" } } } },
];
const SCALING: Interference[] = [kubectl("scale", "--replicas=7"), { by: "autoscaler", replicas: 10 }];

const variable = (name: string) =>
  of({ name, value: "one" }, { name, value: "two" }, { name, valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } });
const container = (name: string) =>
  all(
    fc.record({ name: fc.constant(name), image: of("example.com/web:1", "example.com/web:2") }),
    some({
      args: listOf(of("--fast"), of("--loud")),
      env: rarely(
        [
          { name: "A", value: "one" },
          { name: "A", value: "two" },
        ],
        listOf(variable("A"), variable("B"), variable("C")),
      ),
      ports: listOf(of({ containerPort: 80 }, { containerPort: 80, name: "http" }), of({ containerPort: 9090 })),
      resources: some({ limits: some({ cpu: of("0.5", "1"), memory: of("1Gi") }) }),
    }),
  );
const podSpec = all(
  fc.record({ containers: fc.oneof(fc.tuple(container("web")), listOf(container("web"), container("helper"))) }),
  some({
    nodeSelector: words("disk", "zone"),
    volumes: listOf(of({ name: "data", emptyDir: {} }, { name: "data", configMap: { name: "settings" } })),
  }),
);
const LABELS = { app: "web" };

const DEPLOYMENT: Kind = {
  type: "deployment",
  files: fileOf(
    "apps/v1",
    "Deployment",
    fc.record({
      spec: all(
        fc.record({
          selector: fc.constant({ matchLabels: LABELS }),
          template: fc.record({ metadata: fc.constant({ labels: LABELS }), spec: podSpec }),
        }),
        some({
          replicas: rarely(null, of(2, 3)),
          strategy: of({ type: "Recreate" }, { type: "RollingUpdate", rollingUpdate: { maxSurge: 2 } }),
        }),
      ),
    }),
  ),
  interferences: of(
    ...FOR_ANY_KIND,
    ...SCALING,
    ...SCALING,
    kubectl("set image", "*=example.com/web:hotfix"),
    kubectl("set env", "B=hand", "DEBUG=1"),
    patch("strategic", { spec: { minReadySeconds: 5, template: { spec: { nodeSelector: { pool: "spare" } } } } }),
    { by: "applier", content: { spec: { template: { spec: { containers: [{ name: "mesh", image: "mesh:1" }] } } } } },
  ),
};

const SERVICE: Kind = {
  type: "service",
  files: fileOf(
    "v1",
    "Service",
    fc.record({
      spec: all(
        fc.record({
          ports: listOf(
            of({ name: "http", port: 80 }, { name: "http", port: 80, targetPort: 8080 }),
            of({ name: "dns", port: 53, protocol: "UDP" }),
            rarely({ name: "dns-tcp", port: 53 }, of({ name: "metrics", port: 9090 })),
          ),
        }),
        some({ type: of("ClusterIP", "NodePort"), selector: words("app", "track"), sessionAffinity: of("ClientIP") }),
      ),
    }),
  ),
  interferences: of(...FOR_ANY_KIND, patch("merge", { spec: { selector: { track: "hand", canary: "yes" } } })),
};

const CONFIG_MAP: Kind = {
  type: "configmap",
  files: fileOf("v1", "ConfigMap", some({ data: words("a", "b", "c") })),
  interferences: of(...FOR_ANY_KIND, patch("merge", { data: { a: "hand", extra: "hand" } }), {
    by: "applier",
    content: { data: { shared: "yes" } },
  }),
};

const SECRET: Kind = {
  type: "secret",
  files: fileOf("v1", "Secret", some({ data: some({ a: of("b25l", "dHdv") }), stringData: words("b", "c") })),
  interferences: of(...FOR_ANY_KIND, patch("merge", { data: { a: "aGFuZA==", b: "aGFuZA==" } })),
};

const TEXT = { type: "string" };
const WIDGET_SPEC = {
  replicas: { type: "integer", default: 1 },
  size: TEXT,
  zones: { type: "array", items: TEXT },
  limits: { type: "object", additionalProperties: TEXT },
  routes: {
    type: "array",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["name"],
    items: { type: "object", required: ["name"], properties: { name: TEXT, target: TEXT } },
  },
};

/** The kinds under test, and the definition of the custom one. */
export function kindsFor(prefix: string): { kinds: Kind[]; crd: object } {
  const { crd, type, widget } = widgets(prefix, WIDGET_SPEC);
  const route = (name: string) => all(fc.constant({ name }), words("target"));
  const spec = all(
    fc.record({ size: word }),
    some({
      replicas: of(2, 3),
      zones: listOf(of("east"), of("west")),
      limits: words("cpu", "disk", "memory"),
      routes: listOf(route("home"), route("shop")),
    }),
  );
  const custom: Kind = {
    type,
    files: fileOf(widget({}).apiVersion, "Widget", fc.record({ spec })),
    interferences: of(
      ...FOR_ANY_KIND,
      ...SCALING,
      patch("merge", { spec: { size: "hand", limits: { gpu: "hand" } } }),
      { by: "applier", content: { spec: { routes: [{ name: "admin", target: "one" }] } } },
    ),
  };
  return { kinds: [DEPLOYMENT, DEPLOYMENT, DEPLOYMENT, custom, custom, SERVICE, CONFIG_MAP, SECRET], crd };
}
