import { expect } from "vitest";
import { stringify } from "yaml";
import { TIMING } from "../../server/src/cluster/watch/timing";
import { renderTest, test } from "../support/fixtures";
import { autoscaler, configMap, deployment } from "../support/objects";
import { eventually, writeFiles } from "../support/process";
import { answer, type Exchange } from "../support/proxy";

const web = deployment();
const failing = (part: string) => (exchange: Exchange) => exchange.url.includes(part) && answer(exchange, 503);
// Only the retries are short. A short watch would count as lost whenever the machine stalls.
const QUICK = { inProcess: { timing: { ...TIMING, firstRetryMs: 50, maxRetryMs: 800 } } };

test("a failed list of autoscalers shows in every format, and is not green", async ({ box, proxy }) => {
  await box.apply(web, "kubectl");
  box.write("web.yaml", web);
  expect(await box.check("web.yaml --strict")).toMatchObject({ code: 0, report: { unchecked: [] } });

  proxy.intercept = failing("horizontalpodautoscalers");
  const what = `whether autoscalers scale the workloads in namespace "${box.namespace}"`;
  const [json, text, github, sarif, snapshot] = await Promise.all([
    box.check("web.yaml"),
    box.fieldwise("check web.yaml --strict"),
    box.fieldwise("check web.yaml -o github"),
    box.fieldwise("check web.yaml -o sarif"),
    box.fieldwise("snapshot web.yaml"),
  ]);
  expect(json).toMatchObject({ code: 2, report: { unchecked: [{ what, reason: expect.stringContaining("503") }] } });
  expect([text.code, text.stdout]).toEqual([
    2,
    expect.stringMatching(/Not checked: whether[^]*1 unchanged.*not be checked/),
  ]);
  expect(github.stdout).toContain(`::warning title=Fieldwise unchecked::Not checked: ${what}`);
  expect(JSON.parse(sarif.stdout).runs[0].invocations[0].toolExecutionNotifications).toMatchObject([
    { message: { text: expect.stringContaining(what) } },
  ]);
  expect([snapshot.code, snapshot.stderr]).toEqual([2, expect.stringContaining(what)]);
});

test("it is no gap where the file leaves the replicas alone, or the user may not list autoscalers", async ({
  box,
  proxy,
}) => {
  const name = `reader-${box.namespace}`;
  await box.api.grant(
    { kind: "User", name },
    [{ apiGroups: ["apps"], resources: ["deployments"], verbs: ["get"] }],
    box.namespace,
  );
  box.configure({ server: proxy.url, users: [name] });
  const clean = { code: 0, verdicts: ["create"], report: { unchecked: [] } };
  expect(await box.check(`${box.write("web.yaml", web)} --strict --context ${name}`)).toMatchObject(clean);
  proxy.intercept = failing("horizontalpodautoscalers");
  expect(await box.check(`${box.write("web.yaml", deployment({ replicas: null }))} --strict`)).toMatchObject(clean);
});

test("a namespace that could not be looked up is unchecked, until a dry run settles it", async ({ box, proxy }) => {
  proxy.intercept = (exchange) => exchange.url.endsWith(`/namespaces/${box.namespace}`) && answer(exchange, 503);
  box.write("map.yaml", configMap({}));
  expect(await box.check("map.yaml --strict")).toMatchObject({
    code: 2,
    report: { unchecked: [{ what: `whether the namespace "${box.namespace}" exists` }] },
  });
  expect(await box.check("map.yaml --strict --server")).toMatchObject({ code: 0, report: { unchecked: [] } });
});

renderTest("a chart rendered without the cluster's version is unchecked", async ({ box, proxy }) => {
  writeFiles(box.cwd, {
    "app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    "app/templates/map.yaml": stringify(configMap({ a: "1" })),
  });
  proxy.intercept = failing("/version");
  expect(await box.check("--helm app --release app --strict")).toMatchObject({
    code: 2,
    report: { unchecked: [{ what: expect.stringContaining("this cluster's version") }] },
  });
});

test("the editor is not green meanwhile, asks before a write, and recovers", async ({ box, proxy, startLsp }) => {
  await box.apply(web, "ci");
  await box.apply(autoscaler(), "ci");
  proxy.intercept = failing("horizontalpodautoscalers");
  const lsp = await startLsp({}, QUICK);
  expect((await lsp.open("web.yaml", stringify(deployment({ replicas: 3 })))).unchecked).toHaveLength(1);
  expect(lsp.brief("web.yaml")).toEqual(["1 unchecked"]);
  expect(await lsp.status("web.yaml")).toMatchObject({ state: "unknown", summary: "partly unchecked" });
  expect((await lsp.preview("web.yaml")).details).toContainEqual(
    expect.stringContaining("Not checked: whether autoscalers"),
  );
  proxy.intercept = () => false;
  await eventually(() => expect(lsp.brief("web.yaml")).toEqual(["6 autoscaled"]));
});

renderTest("a change to any file of a render is noticed with no word from the editor", async ({ box, startLsp }) => {
  const generator = { name: "nginx", files: ["nginx.conf"], options: { disableNameSuffixHash: true } };
  writeFiles(box.cwd, {
    "app/kustomization.yaml": stringify({ configMapGenerator: [generator] }),
    "app/nginx.conf": "a\n",
  });
  await box.kubectl("apply --server-side --field-manager=other -k app");
  const lsp = await startLsp({ fieldManager: "ci" });
  await lsp.open("app/kustomization.yaml", box.read("app/kustomization.yaml"));
  expect(await lsp.status("app/kustomization.yaml")).toMatchObject({ state: "clean" });
  box.write("app/nginx.conf", "changed\n");
  await eventually(() => expect(lsp.brief("app/nginx.conf")).toEqual(["1 conflict"]));
});
