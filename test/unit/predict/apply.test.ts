import { expect, test } from "vitest";
import { analysisOf, history, partial, withContainer } from "../../support/in-memory";
import { briefly } from "../../support/sandbox";

const WEB = '.spec.template.spec.containers[name="web"]';
const CSA = "kubectl-client-side-apply:client-side";

// These pin the rules down quickly. That they are the server's rules is the differential run's to show.
test.each([
  {
    name: "an equal value is shared",
    live: [["hpa", partial({ replicas: 5 })]],
    file: partial({ replicas: 5 }),
    findings: [],
  },
  {
    name: "another value conflicts with each owner",
    live: [
      ["a", partial({ replicas: 5 })],
      ["b", partial({ replicas: 5 })],
    ],
    file: partial({ replicas: 2 }),
    findings: ["conflict .spec.replicas a b"],
  },
  {
    name: "the same name under Update is a rival",
    live: [["ci:Update", partial({ replicas: 5 })]],
    file: partial({ replicas: 2 }),
    findings: ["conflict .spec.replicas ci"],
  },
  {
    name: "a key's default identifies an item",
    live: [["a", withContainer({ ports: [{ containerPort: 80, protocol: "TCP", name: "x" }] })]],
    file: withContainer({ ports: [{ containerPort: 80, name: "y" }] }),
    findings: [`conflict ${WEB}.ports[containerPort=80,protocol="TCP"].name a`],
  },
  {
    name: "an atomic map conflicts as a whole",
    live: [["a", partial({ selector: { matchLabels: { a: "1" } } })]],
    file: partial({ selector: { matchLabels: { b: "1" } } }),
    findings: ["conflict .spec.selector a"],
  },
  {
    name: "a dropped item takes a rival's field along",
    live: [
      ["ci", withContainer({ env: [{ name: "A" }, { name: "B" }] })],
      ["hotfix:client-side", withContainer({ env: [{ name: "B", value: "1" }] })],
    ],
    file: withContainer({ env: [{ name: "A" }] }),
    findings: [`removal ${WEB}.env[name="B"] hotfix`],
  },
  {
    name: "a dropped field that is shared survives",
    live: [
      ["ci", partial({ replicas: 5, paused: true })],
      ["a", partial({ replicas: 5 })],
    ],
    file: partial({ paused: true }),
    findings: ["survives .spec.replicas a"],
  },
  {
    name: "an undeclared field hides a conflict",
    live: [["a", partial({ replicas: 5 })]],
    file: partial({ replicas: 2, replica: 2 }),
    findings: ["invalid .spec.replica"],
  },
  {
    name: "a conflict hides a fraction",
    live: [["a", partial({ replicas: 5 })]],
    file: partial({ replicas: 1.5 }),
    findings: ["conflict .spec.replicas a"],
  },
  {
    name: "kubectl is excused for what is as last applied",
    manager: "kubectl",
    live: [[CSA, partial({ replicas: 5 })]],
    file: partial({ replicas: 2 }),
    findings: [],
  },
  {
    name: "client-side apply deletes what left the file",
    mode: "client-side",
    live: [
      [CSA, partial({ replicas: 2, paused: true })],
      ["hpa", partial({ replicas: 9 })],
    ],
    file: partial({ paused: true }),
    findings: ["removal .spec.replicas hpa"],
  },
  {
    name: "client-side, a zero value that the server does not store is an overwrite and no removal",
    mode: "client-side",
    live: [["a", partial({ paused: true })]],
    file: partial({ paused: false }),
    findings: ["overwrite .spec.paused a"],
  },
  {
    name: "client-side, a default inside an atomic struct is no change",
    mode: "client-side",
    live: [
      [
        "a",
        withContainer({
          env: [{ name: "POD", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } } }],
        }),
      ],
    ],
    file: withContainer({ env: [{ name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }] }),
    findings: [],
  },
] as any[])("$name", ({ live, file, findings, manager, mode }) => {
  expect(analysisOf(file, { live: history(live), manager, mode }).findings.map(briefly)).toEqual(findings);
});

test("of two entries with one identity, only the later counts", () => {
  const live = history([
    ["a:Update", partial({ replicas: 5 })],
    ["b:Update", partial({ minReadySeconds: 5 })],
  ]);
  for (const entry of live.metadata.managedFields) entry.manager = "twice";
  const later = Object.keys(live.metadata.managedFields[1].fieldsV1["f:spec"])[0].slice(2);
  expect(analysisOf(partial({ replicas: 1, minReadySeconds: 1 }), { live }).findings.map(briefly)).toEqual([
    `conflict .spec.${later} twice`,
  ]);
});

test("unchanged means the same values, order and ownership", () => {
  const env = [{ name: "A" }, { name: "B" }];
  const live = history([["ci", withContainer({ env })]]);
  const verdictOf = (file: object, manager = "ci") => analysisOf(file, { live, manager }).verdict;
  expect([
    verdictOf(withContainer({ env })),
    verdictOf(withContainer({ env: env.toReversed() })),
    verdictOf(withContainer({ env }), "other"),
  ]).toEqual(["unchanged", "update", "update"]);
});
