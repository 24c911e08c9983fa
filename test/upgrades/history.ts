import { CHART_VERSIONS, OBJECTS, type ChartVersion, type Part } from "./chart";
import { Dice } from "./dice";
import { someValues, type Values } from "./values";

export type HelmVersion = 3 | 4;

/** One `helm upgrade --install`. */
export interface Upgrade extends Values {
  step: "upgrade";
  version: ChartVersion;
  packaged: boolean;
}

export interface Foreign {
  step: "foreign";
  part: Part;
  marks: "none" | "this release" | "another release";
  manager: string;
  operation: "Apply" | "Update";
  body: object;
}

export type Step =
  | Upgrade
  | Foreign
  | { step: "edit" | "apply"; part: Part; manager: string; patch: object }
  | { step: "scale"; manager: string; replicas: number }
  | { step: "delete"; part: Part }
  | { step: "interrupt"; status: string }
  | { step: "uninstall" };

export interface History {
  steps: Step[];
  /** The upgrade that is predicted, and then run. */
  last: Upgrade;
  /** Whether the prediction is made with `--server`. */
  askServer: boolean;
}

const PARTS = Object.keys(OBJECTS) as Part[];
const base64 = (text: string) => Buffer.from(text).toString("base64");
const pod = (template: object) => ({ spec: { template } });
const container = (fields: object) => pod({ spec: { containers: [{ name: "web", ...fields }] } });

type Edit = [Part, patch: object];

/** These change what the chart usually sets. Each is also a valid partial object to apply. */
const CHANGES: Edit[] = [
  ["web", container({ image: "nginx:hotfix" })],
  ["web", container({ image: "nginx:1.27" })],
  ["web", container({ env: [{ name: "LEVEL", value: "trace" }] })],
  ["web", container({ resources: { limits: { cpu: "2", memory: "512Mi" } } })],
  ["web", pod({ metadata: { annotations: { team: "ops" } } })],
  ["web", { spec: { replicas: 4 } }],
  ["service", { spec: { selector: { app: "web", track: "canary" } } }],
  ["service", { spec: { ports: [{ port: 80, protocol: "TCP", name: "http", targetPort: 3000 }] } }],
  ["config", { data: { color: "black" } }],
  ["config", { data: { color: "green", legacy: "edited" } }],
  ["config", { metadata: { labels: { app: "other" } } }],
  ["secret", { data: { token: base64("rotated") } }],
  ["account", { automountServiceAccountToken: true }],
  ["widget", { spec: { color: "pink", size: 9 } }],
  ["widget", { spec: { settings: { speed: "manual" } } }],
  ["widget", { spec: { tags: ["manual"] } }],
  ["widget", { spec: { rules: [{ name: "in", action: "log" }] } }],
  ["cache", { data: { policy: "random" } }],
];

const ADDITIONS: Edit[] = [
  ["web", container({ env: [{ name: "DEBUG", value: "manual" }] })],
  ["web", container({ ports: [{ containerPort: 9090, protocol: "TCP", name: "metrics" }] })],
  ["web", pod({ metadata: { annotations: { restartedAt: "noon" } } })],
  ["web", { spec: { strategy: { rollingUpdate: { maxSurge: 2 } } } }],
  ["web", { metadata: { labels: { tier: "manual" } } }],
  ["config", { data: { extra: "manual" } }],
  ["secret", { data: { password: base64("manual") } }],
  ["widget", { spec: { settings: { note: "manual" } } }],
  ...(["service", "secret", "widget", "cache"] as const).map((part): Edit => [
    part,
    { metadata: { annotations: { "helm.sh/resource-policy": "keep" } } },
  ]),
];

const DELETIONS: Edit[] = [
  ["web", container({ env: [{ name: "LEVEL", $patch: "delete" }] })],
  ["web", container({ resources: { limits: null } })],
  ["config", { data: { color: null } }],
  ["config", { metadata: { annotations: { "helm.sh/resource-policy": null } } }],
  ["service", { metadata: { labels: { "app.kubernetes.io/managed-by": null } } }],
  ["secret", { metadata: { annotations: { "meta.helm.sh/release-name": null } } }],
  ["widget", { spec: { size: null, tags: null } }],
];

/** Objects that somebody made under the chart's names. Each differs from the chart's, and has a field of its own. */
const FOREIGN_BODIES: Record<Part, object> = {
  web: {
    spec: {
      replicas: 2,
      selector: { matchLabels: { app: "web" } },
      template: {
        metadata: { labels: { app: "web" } },
        spec: { containers: [{ name: "web", image: "nginx:1.25", env: [{ name: "OLD", value: "yes" }] }] },
      },
    },
  },
  service: { spec: { selector: { app: "web" }, ports: [{ name: "port-80", port: 80, targetPort: 8080 }] } },
  config: { data: { color: "blue", old: "yes" } },
  secret: { data: { token: base64("first"), old: base64("yes") } },
  account: { automountServiceAccountToken: true, imagePullSecrets: [{ name: "registry" }] },
  widget: { spec: { color: "grey", size: 7, settings: { old: "yes" } } },
  cache: { data: { policy: "lru", old: "yes" } },
};

export function historyAt(seed: number, index: number, helm: HelmVersion): History {
  const dice = new Dice(`${seed} ${index}`);
  const askServer = dice.chance(0.25);
  let version = dice.pick<ChartVersion>(["1.0.0", "1.0.0", "2.0.0"]);
  let upgrades = 0;

  function upgrade(valueCounts: number[], more: string[]): Upgrade {
    if (dice.chance(0.35)) version = dice.pick(CHART_VERSIONS);
    const { files, flags } = someValues(dice, `values-${++upgrades}`, valueCounts);
    return { step: "upgrade", version, packaged: dice.chance(0.2), files, flags: [...flags, ...more] };
  }
  const laterUpgrade = () => upgrade([0, 0, 1, 2, 3, 5], upgradeFlags(dice, helm));

  if (dice.chance(0.08)) {
    const steps = dice.several([0, 1, 1, 2], () => foreign(dice, PARTS));
    return { steps, last: laterUpgrade(), askServer };
  }
  const mode = helm === 4 ? dice.weighted([4, []], [3, ["--server-side=true"]], [3, ["--server-side=false"]]) : [];
  const steps: Step[] = dice.chance(0.06)
    ? [foreign(dice, PARTS), upgrade([0, 2, 4], [...mode, "--take-ownership"])]
    : [upgrade([0, 2, 3, 5, 7], mode)];
  const earlier = dice.several([0, 0, 0, 1, 1, 2], () => [...dice.several([0, 1], () => byHand(dice)), laterUpgrade()]);
  steps.push(...earlier.flat(), ...dice.several([0, 1, 2, 2, 3, 3, 4], () => byHand(dice)));
  // Many of the steps above touch nothing that the chart sets, and conflicts would be too rare without this one.
  if (dice.chance(0.4)) steps.push(edit(dice, "edit", CHANGES));
  if (dice.chance(0.02)) steps.push({ step: "interrupt", status: dice.pick(["pending-upgrade", "pending-rollback"]) });
  else if (dice.chance(0.03)) steps.push({ step: "uninstall" });
  return { steps, last: laterUpgrade(), askServer };
}

function upgradeFlags(dice: Dice, helm: HelmVersion): string[] {
  const flags = [
    dice.weighted([4, ""], [3, "--reuse-values"], [1, "--reset-values"], [2, "--reset-then-reuse-values"]),
    dice.chance(0.15) && "--take-ownership",
    helm === 4 &&
      dice.weighted([11, ""], [5, "--server-side=true"], [3, "--server-side=false"], [1, "--server-side=auto"]),
    helm === 4 && dice.chance(0.15) && "--force-conflicts",
  ];
  return flags.filter((flag): flag is string => Boolean(flag));
}

function edit(dice: Dice, step: "edit" | "apply", edits: Edit[]): Step {
  const [part, patch] = dice.pick(edits);
  const manager = step === "apply" ? "other-ci" : dice.pick(["kubectl-patch", "kubectl-edit", "kubectl-set"]);
  return { step, part, manager, patch };
}

function byHand(dice: Dice): Step {
  const scaler = () => dice.pick(["kubectl", "kube-controller-manager"]);
  return dice.weighted<() => Step>(
    [8, () => edit(dice, "edit", CHANGES)],
    [3, () => edit(dice, "edit", ADDITIONS)],
    [2, () => edit(dice, "edit", DELETIONS)],
    [2, () => edit(dice, "apply", [...CHANGES, ...ADDITIONS])],
    [2, () => ({ step: "scale", manager: scaler(), replicas: dice.pick([0, 3, 5]) })],
    [1, () => ({ step: "delete", part: dice.pick(PARTS) })],
    // One version of the chart leaves these objects out, so their names are often free.
    [3, () => foreign(dice, ["account", "cache", "secret"])],
  )();
}

function foreign(dice: Dice, parts: Part[]): Foreign {
  const part = dice.pick(parts);
  const marks = dice.pick(["none", "this release", "another release"] as const);
  const operation = dice.pick(["Apply", "Update"] as const);
  const manager = marks === "another release" ? "helm" : operation === "Apply" ? "other-ci" : "kubectl-create";
  return { step: "foreign", part, marks, manager, operation, body: FOREIGN_BODIES[part] };
}
