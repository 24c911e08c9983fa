import { beforeEach, expect, test } from "vitest";
import { confirmationOf } from "../../../server/src/check/analysis";
import { checkItems } from "../../../server/src/check/run";
import { ClusterError } from "../../../server/src/cluster/failure";
import { dryRunAll } from "../../../server/src/operations/dry-run/server-check";
import { itemsIn } from "../../support/in-memory";
import { MemoryCluster } from "../../support/memory-cluster";
import { autoscaler, configMap, deployment } from "../../support/objects";
import { AS_CI, raceWith } from "../../support/operations";
import { briefly } from "../../support/sandbox";

let cluster: MemoryCluster;
beforeEach(() => void (cluster = new MemoryCluster()));

async function confirmed(object: object, options = AS_CI) {
  const [{ checked }] = await dryRunAll(cluster, await checkItems(cluster, itemsIn([object]), options));
  const { verdict, findings } = checked.analysis!;
  expect(cluster.requestsLike({ verb: "write" })).toEqual([]);
  return { verdict, findings: findings.map(briefly), ...confirmationOf(checked.analysis) };
}

/** Makes the prediction start from this state of the object, whatever the server holds by then. */
function readAs(object: object): void {
  cluster.intercept({ verb: "get", kind: "ConfigMap" }, async () => object, 1);
}

test.each([
  ["auto", "conflict"],
  ["forced", "overwrite"],
] as const)("in the mode %s, the server agrees with a predicted %s", async (mode, code) => {
  cluster.store.apply(configMap({ a: "1" }), "other");
  expect(await confirmed(configMap({ a: "2" }), { ...AS_CI, mode })).toEqual({
    verdict: code,
    findings: [`${code} .data.a other`],
    predicted: code,
    agrees: true,
  });
});

test("a conflict that only the server sees is shown, as a disagreement", async () => {
  readAs(cluster.store.apply(configMap({ a: "1" }), "ci"));
  cluster.store.patch(configMap({}), "oncall", { data: { a: "3" } });
  expect(await confirmed(configMap({ a: "2" }))).toEqual({
    verdict: "conflict",
    findings: ["conflict .data.a oncall"],
    predicted: "update",
    agrees: false,
  });
});

test("a conflict that the server does not see goes, as a disagreement", async () => {
  readAs(cluster.store.apply(configMap({ a: "1", b: "1" }), "other"));
  cluster.store.apply(configMap({ b: "1" }), "other");
  expect(await confirmed(configMap({ a: "2" }))).toEqual({
    verdict: "update",
    findings: [],
    predicted: "conflict",
    agrees: false,
  });
});

test("findings that a dry run cannot show outlast it", async () => {
  const web = deployment();
  cluster.store.apply({ ...web, spec: { ...web.spec, paused: true, minReadySeconds: 5 } }, "ci");
  cluster.store.apply({ ...web, spec: { paused: true } }, "old-ci");
  cluster.store.apply(autoscaler(), "ci");
  expect(await confirmed(web)).toMatchObject({
    findings: ["removal .spec.minReadySeconds", "autoscaled .spec.replicas", "survives .spec.paused old-ci"],
    agrees: true,
  });
});

test("a warning becomes a finding on its field, and leaves the verdict", async () => {
  cluster.intercept({ verb: "dry-run" }, async (_request, proceed) => ({
    ...(await proceed()),
    warnings: ["spec.replicas: too few"],
  }));
  expect(await confirmed(deployment())).toMatchObject({
    verdict: "create",
    findings: ["server-warning .spec.replicas"],
  });
});

test("a refusal by validation is invalid, and no disagreement about ownership", async () => {
  cluster.fail({ verb: "dry-run" }, 422);
  expect(await confirmed(configMap({}))).toMatchObject({ verdict: "invalid", predicted: "create", agrees: true });
});

test("without a dry run a clean object is unknown, and a predicted conflict stays", async () => {
  cluster.store.apply(configMap({ a: "1" }), "other");
  cluster.fail({ verb: "dry-run" }, 403);
  expect(await confirmed(configMap({ b: "1" }))).toEqual({ verdict: "unknown", findings: ["unknown"] });
  expect(await confirmed(configMap({ a: "2" }))).toEqual({
    verdict: "conflict",
    findings: ["conflict .data.a other", "unknown"],
  });
});

test("an object that changes before every dry run is unknown", async () => {
  cluster.store.apply(configMap({ a: "1" }), "ci");
  let count = 0;
  raceWith(cluster, "dry-run", () => cluster.store.apply(configMap({ count: String(++count) }), "other"), Infinity);
  expect(await confirmed(configMap({ a: "2" }))).toEqual({ verdict: "unknown", findings: ["unknown"] });
});

test("a kind with no schema gets its answer from the server alone", async () => {
  cluster.store.apply(configMap({ a: "1" }), "other");
  cluster.definitions = () => Promise.reject(new ClusterError("no-schema", "No schema is published."));
  expect(await confirmed(configMap({ a: "2" }))).toEqual({
    verdict: "conflict",
    findings: ["conflict .data.a other"],
    predicted: "unknown",
    agrees: true,
  });
});
