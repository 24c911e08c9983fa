import { expect, test } from "vitest";
import { withLastApplied } from "../../../server/src/predict/client-side/request";
import { applyStrategicPatch } from "../../../server/src/predict/client-side/strategic/apply";
import { threeWayStrategicPatch } from "../../../server/src/predict/client-side/strategic/diff";
import { analysisOf, DEPLOYMENT, history, partial, withContainer } from "../../support/in-memory";
import { briefly } from "../../support/sandbox";

// These pin the rules down quickly. test/long/client-side.test.ts holds them against kubectl.
const POD = ".spec.template.spec";
const PORTS = `${POD}.containers[name="web"].ports`;
const CSA = "kubectl-client-side-apply";
const [TCP, UDP] = ["TCP", "UDP"].map((protocol) => ({ containerPort: 53, protocol }));
const withPod = (spec: object) => partial({ template: { spec } });

test("the annotation has Go's key order and escapes, and no copy of itself", () => {
  const once = withLastApplied({ metadata: { name: "a" }, data: { b: "<&>", 10: null, 9: 1e21 } });
  expect(Object.values((withLastApplied(once) as any).metadata.annotations)).toEqual([
    '{"data":{"10":null,"9":1e+21,"b":"\\u003c\\u0026\\u003e"},"metadata":{"annotations":{},"name":"a"}}\n',
  ]);
});

test("a patch deletes what left the file, sets the order, and keeps what others added", () => {
  const withNames = (...names: string[]) => partial({}, { finalizers: names });
  const live = withNames("a", "other", "b", "c");
  const patch = threeWayStrategicPatch(withNames("a", "b", "c"), withNames("c", "d", "b"), live, DEPLOYMENT.type);
  expect(patch).toEqual({
    metadata: {
      finalizers: ["d"],
      "$deleteFromPrimitiveList/finalizers": ["a"],
      "$setElementOrder/finalizers": ["c", "d", "b"],
    },
  });
  expect(applyStrategicPatch(live, patch, DEPLOYMENT.type)).toEqual(withNames("other", "c", "d", "b"));
});

test.each([
  {
    name: "a dropped port takes the one with the same number along",
    before: withContainer({ ports: [TCP, UDP] }),
    file: withContainer({ ports: [TCP] }),
    findings: [
      `removal ${PORTS}[containerPort=53,protocol="TCP"]`,
      `removal ${PORTS}[containerPort=53,protocol="UDP"]`,
    ],
  },
  {
    name: "an undeclared null never reaches the server",
    before: withContainer({}),
    file: withContainer({ leftover: null }),
    findings: [],
  },
  {
    name: "an undeclared null does reach it inside a new item",
    before: withContainer({ env: [{ name: "A" }] }),
    file: withContainer({ env: [{ name: "A" }, { name: "B", leftover: null }] }),
    findings: [`invalid ${POD}.containers[name="web"].env[name="B"].leftover`],
  },
  {
    name: "annotations that are no map are invalid",
    before: partial({}),
    file: partial({}, { annotations: ["a"] }),
    findings: ["invalid .metadata.annotations"],
  },
  {
    name: "a dropped service account survives",
    before: withPod({ serviceAccountName: "a", hostPID: true }),
    file: withPod({ hostPID: true }),
    findings: [`survives ${POD}.serviceAccountName`],
  },
  {
    name: "the account named default is what the pods get anyway",
    before: withPod({ serviceAccountName: "default", hostPID: true }),
    file: withPod({ hostPID: true }),
    findings: [],
  },
])("$name", ({ before, file, findings }) => {
  const live = history([[`${CSA}:client-side`, before]]);
  expect(analysisOf(file, { live, manager: CSA, mode: "client-side" }).findings.map(briefly)).toEqual(findings);
});
