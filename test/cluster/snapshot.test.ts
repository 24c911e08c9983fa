import { expect } from "vitest";
import { test } from "../support/fixtures";
import { autoscaler, configMap, deployment, widgets } from "../support/objects";

test("a check from a snapshot gives the live findings, with no request and no kubeconfig", async ({
  box,
  proxy,
  startLsp,
}) => {
  const { crd, widget } = widgets(box.namespace);
  await box.api.install(crd);
  for (const object of [deployment(), autoscaler(), widget({ size: "s", colour: "blue", replicas: 1 })])
    await box.apply(object, "ci");
  await box.autoscale(widget({}), 4);
  box.write(
    "all.yaml",
    deployment(),
    widget({ size: "s", replicas: 1 }),
    configMap({}),
    configMap({}, "lost", { namespace: "nowhere" }),
    { ...configMap({}), kind: "Gadget" },
  );
  const live = await box.check("all.yaml --field-manager ci");
  expect(live.findings.map(({ code }) => code)).toEqual(["autoscaled", "removal", "conflict", "invalid", "unknown"]);
  const recorded = await box.fieldwise("snapshot all.yaml");
  expect(recorded.code).toBe(0);
  box.write("snapshot.json", recorded.stdout);

  proxy.seen.length = 0;
  box.env.KUBECONFIG = "/nowhere";
  expect((await box.check("all.yaml --field-manager ci --snapshot snapshot.json")).report.objects).toEqual(
    live.report.objects,
  );
  expect((await box.fieldwise("check all.yaml --snapshot snapshot.json")).stdout).toMatch(
    /against a snapshot of context "admin", recorded (just now|.* ago)/,
  );
  const lsp = await startLsp({ snapshot: "snapshot.json", fieldManager: "ci" });
  expect((await lsp.open("all.yaml", box.read("all.yaml"))).objects).toEqual(live.report.objects);
  expect(await lsp.preview("all.yaml")).toMatchObject({ kind: "refused" });
  expect(await box.check(`${box.write("other.yaml", configMap({}, "other"))} --snapshot snapshot.json`)).toMatchObject({
    code: 2,
    verdicts: ["unknown"],
  });
  expect(proxy.seen).toEqual([]);
});

test("what depends on a Secret's value is unknown in a snapshot", async ({ box }) => {
  const secret = (labels: object) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "login", labels },
    data: { password: btoa("same") },
  });
  await box.apply(secret({ team: "a" }), "rotator");
  box.write("secret.yaml", secret({ team: "b" }));
  box.write("snapshot.json", (await box.fieldwise("snapshot secret.yaml")).stdout);
  expect((await box.check("secret.yaml --snapshot snapshot.json")).brief).toEqual([
    "conflict .metadata.labels.team rotator",
    "unknown .data.password",
  ]);
});
