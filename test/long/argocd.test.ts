import { cpSync, existsSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { application, deploy, installArgo, publish, refresh, startArgo, sync } from "../controllers/argocd";
import { initRepository, originOf } from "../controllers/replay";
import { argoTest as test } from "../support/fixtures";
import { configMap, deployment, imageOf } from "../support/objects";
import { expectSameReports } from "../support/same-reports";
import { lineOf, type Sandbox } from "../support/sandbox";

const prepare = (box: Sandbox) => Promise.all([installArgo(box), initRepository(box)]);
const linesOf = (box: Sandbox, findings: any[]) =>
  findings.map((found) => `${found.code} ${lineOf(box, found).replace(/:\d+/, "")}`).sort();

async function expectInSync(box: Sandbox, objects: number) {
  const { code, brief, verdicts, report } = await box.check([]);
  expect([code, brief, verdicts, report.unchecked]).toEqual([0, [], Array(objects).fill("unchanged"), []]);
}

test("an app of apps gives its overlay the overrides of kustomize edit, and findings stand on them", async ({
  box,
}) => {
  await prepare(box);
  box.write("gitops/web/web.yaml", deployment());
  box.write("gitops/web/kustomization.yaml", {
    resources: ["web.yaml"],
    namePrefix: "file-",
    images: [{ name: "example.com/web", newName: "mirror.example.com/web" }],
  });
  const kustomize = {
    namePrefix: "prod-",
    images: ["example.com/web=*:v2"],
    replicas: [{ name: "web", count: 3 }],
    commonLabels: { tier: "front" },
    commonAnnotations: { team: "shop" },
    patches: [{ target: { kind: "Deployment" }, patch: "- op: add\n  path: /spec/minReadySeconds\n  value: 10\n" }],
  };
  const web = application(box, "web", { path: "gitops/web", kustomize });
  box.write("gitops/apps/web.yaml", web);
  await deploy(box, application(box, "root", { path: "gitops/apps" }));
  await sync(box, web);
  const live = deployment({ name: "prod-web" });
  expect(imageOf(await box.live(live))).toBe("mirror.example.com/web:v2");
  await expectInSync(box, 2);

  await box.kubectl("scale deployment/prod-web --replicas=8");
  await box.kubectl("set image deployment/prod-web web=mirror.example.com/web:v3");
  await box.patch(live, "oncall", { spec: { minReadySeconds: 1 } });
  expect(linesOf(box, (await box.check([])).findings)).toEqual([
    "overwrite gitops/apps/web.yaml - example.com/web=*:v2",
    "overwrite gitops/apps/web.yaml count: 3",
    "overwrite gitops/apps/web.yaml value: 10",
  ]);
  await sync(box, web);
  expect((await box.live(live)).spec).toMatchObject({ replicas: 3, minReadySeconds: 10 });
});

test("a chart takes a value file from a second source, and the file of a root that is applied by hand wins", async ({
  box,
  startLsp,
}) => {
  await prepare(box);
  cpSync("examples/flux/charts/search", `${box.cwd}/gitops/chart`, { recursive: true });
  box.write("gitops/env/prod.yaml", "image: example.com/search:2\nreplicas: 9\n");
  const helm = {
    releaseName: "search",
    valueFiles: ["$env/gitops/env/prod.yaml"],
    parameters: [{ name: "replicas", value: "4" }],
  };
  const sources = [
    { repoURL: originOf(box), path: "gitops/chart", helm },
    { repoURL: originOf(box), ref: "env" },
  ];
  const app = application(box, "shop", {}, { source: undefined, sources });
  await box.kubectl(`apply -f ${box.write("gitops/shop.yaml", app)}`);
  await sync(box, app);
  await expectInSync(box, 2);
  expect(
    (await box.check("--helm gitops/chart --release search -f gitops/env/prod.yaml --set replicas=4")).report.objects,
  ).toMatchObject([{ manager: "argocd-controller", mode: "client-side", verdict: "unchanged" }]);

  await box.kubectl("scale deployment/search --replicas=8");
  await box.kubectl("set image deployment/search search=example.com/search:3");
  expect(linesOf(box, (await box.check([])).findings)).toEqual([
    "overwrite gitops/env/prod.yaml image: example.com/search:2",
    'overwrite gitops/shop.yaml value: "4"',
  ]);
  const lsp = await startLsp();
  await lsp.open("gitops/shop.yaml", box.read("gitops/shop.yaml"));
  await lsp.check("gitops/shop.yaml");
  expect(await lsp.hover("gitops/shop.yaml", "project")).toContain("kubectl-client-side-apply");
  expect(await lsp.hover("gitops/shop.yaml", '"4"')).toMatch(/Deployment\/search[^]*Live: `8`/);
  const fix = (await lsp.actions("gitops/shop.yaml", '"4"')).find(({ title }) =>
    title.startsWith("Use the live value"),
  );
  await lsp.applyEdit("gitops/shop.yaml", fix.edit);
  box.write("gitops/shop.yaml", lsp.text("gitops/shop.yaml"));
  expect(box.read("gitops/shop.yaml")).toContain('value: "8"');
  expect(linesOf(box, (await box.check([])).findings)).toEqual([
    "overwrite gitops/env/prod.yaml image: example.com/search:2",
  ]);
});

test("a chart gets its dependency from another folder, and one that has to be fetched is unchecked", async ({
  box,
}) => {
  await prepare(box);
  cpSync("examples/flux/charts/search", `${box.cwd}/gitops/search`, { recursive: true });
  const umbrella = (repository: string) =>
    box.write("gitops/shop/Chart.yaml", {
      apiVersion: "v2",
      name: "shop",
      version: "1.0.0",
      dependencies: [{ name: "search", version: "1.0.0", repository }],
    });
  umbrella("file://../search");
  box.write("gitops/shop/values.yaml", "search:\n  replicas: 3\n");
  await deploy(box, application(box, "shop", { path: "gitops/shop" }));
  await expectInSync(box, 1);
  await box.kubectl("scale deployment/shop --replicas=8");
  expect(linesOf(box, (await box.check([])).findings)).toEqual(["overwrite gitops/shop/values.yaml replicas: 3"]);
  expect(existsSync(`${box.cwd}/gitops/shop/charts`)).toBe(false);
  umbrella("https://charts.example.com");
  expect((await box.check([])).report.unchecked.at(-1).reason).toMatch(/depends on "search".*--fetch-charts/);
});

test.for([
  [["ServerSideApply=true"], ["byKubectl"]],
  [["ServerSideApply=true", "ClientSideApplyMigration=false"], ["byKubectl"]],
  [["Replace=true"], ["byKubectl", "byOperator"]],
  [[], ["byKubectl"]],
] as const)("with %j, exactly the fields that a sync deletes are reported", async ([syncOptions, deleted], { box }) => {
  await prepare(box);
  await box.kubectl("apply -f -", configMap({ mode: "calm", byKubectl: "1" }));
  await box.patch(configMap({}), "operator", { data: { byOperator: "1" } });
  box.write("gitops/shop/settings.yaml", configMap({ mode: "calm" }));
  const app = application(box, "shop", { path: "gitops/shop" }, { syncPolicy: { syncOptions } });
  await box.apply(app, "argocd-server");
  const { findings } = await box.check([]);
  await sync(box, app);
  const { data } = await box.live(configMap({}));
  expect(["byKubectl", "byOperator"].filter((key) => !(key in data))).toEqual(deleted);
  expect(findings.filter(({ severity }) => severity === "warning").map(({ path }) => path)).toEqual(
    deleted.map((key) => `.data.${key}`),
  );
  await expectInSync(box, 1);
});

test("a forced sync replaces no value that differs only by the server's defaults", async ({ box }) => {
  await prepare(box);
  const env = [{ name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }];
  await box.kubectl(
    `create -f ${box.write("gitops/shop/web.yaml", deployment({ container: { env, resources: { limits: { cpu: 0.5 } } } }))}`,
  );
  const app = application(
    box,
    "shop",
    { path: "gitops/shop" },
    { syncPolicy: { syncOptions: ["ServerSideApply=true"] } },
  );
  await box.apply(app, "argocd-server");
  const { spec } = await box.live(deployment());
  expect((await box.check([])).brief).toEqual([]);
  await sync(box, app);
  expect((await box.live(deployment())).spec).toEqual(spec);
});

test("an Application that moves to server-side apply deletes what its own last sync had, and Git has dropped", async ({
  box,
}) => {
  await prepare(box);
  box.write("gitops/shop/web.yaml", deployment({ container: { env: [{ name: "OLD", value: "1" }] } }));
  await deploy(box, application(box, "shop", { path: "gitops/shop" }));
  box.write("gitops/shop/web.yaml", deployment());
  const app = application(
    box,
    "shop",
    { path: "gitops/shop" },
    { syncPolicy: { syncOptions: ["ServerSideApply=true"] } },
  );
  await box.apply(app, "argocd-server");
  expect((await box.check([])).brief).toEqual([expect.stringMatching(/^removal .*\.env/)]);
  await sync(box, app);
  expect((await box.live(deployment())).spec.template.spec.containers[0].env).toBeUndefined();
  await expectInSync(box, 1);
});

test("ignoreDifferences by manager or by jq path protects a field only if it is respected", async ({ box }) => {
  await prepare(box);
  box.write("gitops/shop/web.yaml", deployment());
  const jqPathExpressions = ['.spec.template.spec.containers[] | select(.name == "web") | .image'];
  const ignoreDifferences = [
    { group: "*", kind: "*", managedFieldsManagers: ["kube-controller-manager"] },
    { group: "apps", kind: "Deployment", jqPathExpressions },
  ];
  await deploy(box, application(box, "shop", { path: "gitops/shop" }, { ignoreDifferences }));
  await box.autoscale(deployment(), 9);
  await box.kubectl("set image deployment/web web=example.com/web:2");
  const { findings } = await box.check([]);
  expect(findings.map(({ message }) => message)).toEqual(
    Array(2).fill(expect.stringContaining("RespectIgnoreDifferences=true")),
  );

  const syncPolicy = { syncOptions: ["RespectIgnoreDifferences=true"] };
  await box.apply(
    application(box, "shop", { path: "gitops/shop" }, { ignoreDifferences, syncPolicy }),
    "argocd-server",
  );
  expect((await box.check([])).brief).toEqual([]);
});

test("a directory follows recurse and exclude, and says whether pruning is automatic", async ({ box }) => {
  await prepare(box);
  for (const name of ["top", "deep/kept", "deep/old"])
    box.write(`gitops/shop/${name}.yaml`, configMap({}, name.replace("/", "-")));
  await deploy(
    box,
    application(box, "shop", { path: "gitops/shop", directory: { recurse: true, exclude: "{*/draft-*,none}" } }),
  );
  box.write("gitops/shop/deep/down/draft-one.yaml", configMap({}, "draft"));
  box.write(".fieldwise.yaml", 'exclude: ["**/draft-*"]\n');
  rmSync(`${box.cwd}/gitops/shop/deep/old.yaml`);
  const { report, findings } = await box.check([]);
  expect(report.objects.map(({ name, verdict }: any) => `${name} ${verdict}`)).toEqual([
    "deep-kept unchanged",
    "top unchanged",
    "deep-old delete",
  ]);
  expect(findings[0].message).toContain("It does not prune automatically");
});

test("what needs Jsonnet, a plugin, another cluster or a download is named, and its files are not taken as plain ones", async ({
  box,
}) => {
  await prepare(box);
  for (const name of ["jsonnet", "plugin", "far"]) box.write(`gitops/${name}/map.yaml`, configMap({}, name));
  box.write("gitops/jsonnet/main.jsonnet", "{}");
  box.write("gitops/values.yaml", "replicas: 2\n");
  const remote = {
    repoURL: "https://charts.example.com",
    chart: "redis",
    targetRevision: "1.0.0",
    helm: { valueFiles: ["$env/gitops/values.yaml"] },
  };
  const apps = [
    application(box, "jsonnet", { path: "gitops/jsonnet" }),
    application(box, "plugin", { path: "gitops/plugin", plugin: { name: "render" } }),
    application(box, "far", { path: "gitops/far" }, { destination: { name: "edge", namespace: "shop" } }),
    application(box, "remote", {}, { source: undefined, sources: [remote, { repoURL: originOf(box), ref: "env" }] }),
  ];
  for (const app of apps) await box.apply(app, "argocd-server");
  const { code, verdicts, report } = await box.check([]);
  expect([code, verdicts]).toEqual([2, []]);
  expect(report.unchecked.map(({ what, reason }: any) => `${what.split("/").at(-1)}: ${reason}`).sort()).toEqual([
    expect.stringMatching(/^far: It deploys to another cluster/),
    expect.stringMatching(/^jsonnet: It needs Jsonnet for main.jsonnet/),
    expect.stringMatching(/^plugin: It needs an Argo CD plugin/),
    expect.stringMatching(/^remote: .*--fetch-charts/),
  ]);
});

test("the editor and the command line report the same for an app of apps", async ({ box, startLsp }) => {
  await prepare(box);
  box.write("gitops/web/web.yaml", deployment());
  box.write("gitops/web/kustomization.yaml", { resources: ["web.yaml"] });
  const web = application(box, "web", { path: "gitops/web", kustomize: { replicas: [{ name: "web", count: 3 }] } });
  box.write("gitops/apps/web.yaml", web);
  await deploy(box, application(box, "root", { path: "gitops/apps" }));
  await sync(box, web);
  await box.kubectl("scale deployment/web --replicas=8");
  const { brief } = await expectSameReports(box, await startLsp());
  expect(brief).toEqual(["overwrite .spec.replicas kubectl"]);
});

test("a block that sets nothing does not choose the tool, and two that do are refused", async ({ box }) => {
  await prepare(box);
  box.write("gitops/shop/settings.yaml", configMap({}));
  box.write("gitops/shop/kustomization.yaml", { resources: ["settings.yaml"], namePrefix: "built-" });
  const app = application(box, "shop", { path: "gitops/shop", directory: { recurse: false } });
  await box.apply(app, "argocd-server");
  const { the } = await box.plan();
  await Promise.all([startArgo(box), publish(box)]);
  await refresh(box, app);
  await sync(box, app);
  expect([Object.keys(the), await box.isGone(configMap({}, "built-settings"))]).toEqual([
    ["ConfigMap/built-settings"],
    false,
  ]);

  await box.patch(app, "argocd-server", {
    spec: { source: { directory: { recurse: true }, kustomize: { namePrefix: "a-" } } },
  });
  expect((await box.check([])).report.unchecked[0].reason).toContain("both kustomize and directory");
  await expect(sync(box, app)).rejects.toThrow("multiple application sources defined");
});
