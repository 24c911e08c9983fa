import { describe, expect, test } from "vitest";
import { kindSchemaOf } from "../../../server/src/fields/kind-schema";
import { CODES } from "../../../server/src/findings/finding";
import { checkFindings, ownedBy } from "../../support/check-findings";
import { history, partial, withContainer, type Setting } from "../../support/in-memory";
import { MemoryCluster } from "../../support/memory-cluster";
import { BUILT_IN } from "../../support/memory-store";

const SCALED = ownedBy("scaler", { spec: { replicas: 5 } });
const CLIENT_SIDE = "kubectl-client-side-apply:client-side";
const AUTOSCALERS = ["HorizontalPodAutoscaler/web"];
const SECRET = kindSchemaOf(BUILT_IN.schemas.v1, "v1", "Secret")!;
const ROTATED = {
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "web" },
  data: { user: btoa("shop"), password: btoa("rotated") },
};

function recordedIn(apiVersion: string, live: any): any {
  const managedFields = live.metadata.managedFields.map((entry: object) => ({ ...entry, apiVersion }));
  return { ...live, metadata: { ...live.metadata, managedFields } };
}

/** `ci` owns the variable B, and `injector` only its value. */
function withInjectedValue(): any {
  const { store } = new MemoryCluster();
  const web = store.apply(withContainer({ env: [{ name: "A" }, { name: "B" }] }), "ci");
  return store.patch(web, "injector", withContainer({ env: [{ name: "A" }, { name: "B", value: "1" }] }));
}

const FIXTURES: Record<string, [name: string, setting: Setting, text: string][]> = {
  "not-applied": [
    [
      "stands on the port that a client-side apply drops",
      {
        live: history([
          [CLIENT_SIDE, withContainer({ image: "web:1", ports: [{ containerPort: 53, protocol: "TCP" }] })],
        ]),
        mode: "client-side",
      },
      `
      spec:
        template:
          spec:
            containers:
              - name: web
                image: web:1
                ports:
                  - {containerPort: 53, protocol: TCP}
                  - {containerPort: 53, protocol: UDP}
      #             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ not-applied`,
    ],
  ],
  conflict: [
    [
      "stands on the field",
      { live: SCALED },
      `
      spec:
        replicas: 2
      # ^^^^^^^^^^^ conflict: scaler
        paused: true`,
    ],
    [
      "does not arise for the same value",
      { live: SCALED },
      `
      spec:
        replicas: 5`,
    ],
    [
      "names every owner",
      {
        live: history([
          ["a", partial({ replicas: 5 })],
          ["b", partial({ replicas: 5 })],
        ]),
      },
      `
      spec: { paused: true, replicas: 2 }
      #                     ^^^^^^^^^^^ conflict: a, b`,
    ],
    [
      "finds a list item by its key, and stands on the key of an atomic list",
      { live: history([["oncall", withContainer({ image: "web:hotfix", args: ["--debug"] })]]) },
      `
      spec:
        template:
          spec:
            containers:
              - name: sidecar
                image: web:1
              - image: web:1 # the app
      #         ^^^^^^^^^^^^ conflict: oncall
                name: web
                args:
      #         ^^^^ conflict: oncall
                  - --quiet`,
    ],
    [
      "cannot be silenced",
      { live: SCALED },
      `
      spec:
        replicas: 2 # fieldwise: ignore=conflict
      # ^^^^^^^^^^^ conflict: scaler`,
    ],
  ],
  overwrite: (["forced", "client-side"] as const).map((mode) => [
    `replaces the conflict in a ${mode} apply`,
    { live: SCALED, mode },
    `
    spec:
      replicas: 2
    # ^^^^^^^^^^^ overwrite: scaler`,
  ]),
  invalid: [
    [
      "stands on each undeclared field, and hides a conflict",
      { live: SCALED },
      `
      spec:
        replicas: 2
        pause: true
      # ^^^^^^^^^^^ invalid
      spek: 1
      #^^^^^^ invalid`,
    ],
    [
      "stands on a value of the wrong type",
      {},
      `
      spec:
        replicas: two
      # ^^^^^^^^^^^^^ invalid`,
    ],
    [
      "stands where the text cannot be read",
      {},
      `
      spec:
        replicas: *count
      #           ^^^^^^ invalid`,
    ],
  ],
  removal: [
    [
      "stands on the nearest parent that is left",
      { live: ownedBy("ci", { spec: { replicas: 5, paused: true } }) },
      `
      spec:
      #^^^ removal
        paused: true`,
    ],
    [
      "names a manager whose field goes with the item",
      { live: withInjectedValue() },
      `
      spec:
        template:
          spec:
            containers:
              - name: web
                env:
      #         ^^^ removal: injector
                  - name: A`,
    ],
  ],
  "secret-overwrite": [
    [
      "stands on the key whose live value differs",
      { live: history([["rotator", ROTATED]], SECRET), schema: SECRET },
      `
      apiVersion: v1
      kind: Secret
      metadata: {name: web}
      stringData:
        user: shop
        password: old
      # ^^^^^^^^^^^^^ secret-overwrite: rotator`,
    ],
  ],
  autoscaled: [
    [
      "arises before the autoscaler has written",
      { live: ownedBy("ci", { spec: { replicas: 2 } }), autoscalers: AUTOSCALERS },
      `
      spec:
        replicas: 2
      # ^^^^^^^^^^^ autoscaled`,
    ],
    [
      "gives way to the conflict once it has",
      { live: SCALED, autoscalers: AUTOSCALERS },
      `
      spec:
        replicas: 2
      # ^^^^^^^^^^^ conflict: scaler`,
    ],
    [
      "is silenced by a comment",
      { autoscalers: AUTOSCALERS, live: ownedBy("ci", { spec: { replicas: 2 } }) },
      `
      spec:
        replicas: 2 # fieldwise: ignore=autoscaled`,
    ],
  ],
  migration: [
    [
      "arises where kubectl would absorb the client-side manager",
      { live: history([[CLIENT_SIDE, partial({ replicas: 5, paused: true })]]), manager: "kubectl" },
      `
      spec:
      #^^^ migration: kubectl-client-side-apply
        paused: true`,
    ],
  ],
  survives: [
    [
      "names the manager that keeps the field",
      {
        live: history([
          ["ci", partial({ replicas: 5, paused: true })],
          ["old-ci", partial({ replicas: 5 })],
        ]),
      },
      `
      spec:
      #^^^ survives: old-ci
        paused: true`,
    ],
  ],
  unknown: [
    [
      "stands on apiVersion if an owner is recorded in another",
      { live: recordedIn("apps/v1beta2", SCALED) },
      `
      apiVersion: apps/v1
      #^^^^^^^^^^^^^^^^^^ unknown: scaler
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2`,
    ],
  ],
};

describe.each(Object.entries(FIXTURES))("%s", (_code, fixtures) => {
  test.each(fixtures)("%s", (_name, setting, text) => checkFindings(setting, text));
});

test("every code that one version of an object can show in a manifest has a fixture in which it is marked", () => {
  const isMarked = (code: string) => FIXTURES[code]?.some(([, , text]) => text.includes(`^ ${code}`));
  expect(CODES.filter((code) => !isMarked(code))).toEqual([
    "data-loss",
    "prune",
    "replace",
    "duplicate",
    "regenerated",
    "drift",
    "server-warning",
    "contested",
    "hand-edit",
    "stale-manager",
    "client-side",
  ]);
});

test.each([
  ["is not marked", ""],
  ["has another code", "# ^^^^^^^^^^^ overwrite: scaler"],
  ["has another manager", "# ^^^^^^^^^^^ conflict: ci"],
  ["ends in another column", "# ^^^^^^^^ conflict: scaler"],
  ["starts in another column", "#  ^^^^^^^^^^ conflict: scaler"],
  ["is one of two that are marked", "# ^^^^^^^^^^^ conflict: scaler\n# ^^^^^^^^^^^ autoscaled"],
])("the runner fails if a finding %s", (_name, marker) => {
  expect(() => checkFindings({ live: SCALED }, `spec:\n  replicas: 2\n${marker}`)).toThrow("to be");
});
