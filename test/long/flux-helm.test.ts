import { cpSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect } from "vitest";
import { bootstrap, installFlux, reconcile } from "../controllers/flux";
import { upgradeRelease } from "../controllers/flux-helm";
import { commit, initRepository, setEntries } from "../controllers/replay";
import { mustHelm } from "../support/charts";
import { fluxTest as test } from "../support/fixtures";
import { configMap, deployment } from "../support/objects";
import { freePort } from "../support/process";
import { lineOf, type Sandbox } from "../support/sandbox";

const TOKEN = "cedar-vole-73";
const SEARCH = deployment({ name: "search" });

function helmRelease(chart: object, spec: object = {}): any {
  return {
    apiVersion: "helm.toolkit.fluxcd.io/v2",
    kind: "HelmRelease",
    metadata: { name: "search" },
    spec: { interval: "10m", chart: { spec: chart }, values: { replicas: 2 }, ...spec },
  };
}

async function deployApp(box: Sandbox, spec: object = {}) {
  await Promise.all([installFlux(box), initRepository(box)]);
  await commit(box);
  return bootstrap(box, { path: "./gitops/app", targetNamespace: box.namespace, ...spec });
}

const linesOf = (box: Sandbox, findings: any[]) =>
  findings.map((found) => `${found.code} ${lineOf(box, found).replace(/:\d+/, "")}`).sort();

test("values from a ConfigMap, a Secret and a post-renderer are each traced, or hidden", async ({ box }) => {
  cpSync("examples/flux/charts/search", `${box.cwd}/gitops/chart`, { recursive: true });
  box.write(
    "gitops/chart/templates/settings.yaml",
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  token: {{ .Values.token | b64enc }}\n  zone: {{ .Values.zone }}\n",
  );
  const patch = "- op: add\n  path: /spec/minReadySeconds\n  value: 10\n";
  const release = helmRelease(
    { chart: "./gitops/chart", sourceRef: { kind: "GitRepository", name: "deploy" } },
    {
      valuesFrom: [
        { kind: "ConfigMap", name: "values" },
        { kind: "Secret", name: "values" },
      ],
      postRenderers: [{ kustomize: { patches: [{ target: { kind: "Deployment" }, patch }] } }],
    },
  );
  box.write("gitops/app/search.yaml", release, configMap({ "values.yaml": "replicas: 9\nzone: north\n" }, "values"));
  await box.apply(
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "values" },
      stringData: { "values.yaml": `token: ${TOKEN}\n` },
    },
    "vault",
  );
  await deployApp(box);
  const inSync = await box.check([]);
  expect([inSync.code, inSync.brief, inSync.report.unchecked]).toEqual([0, [], []]);

  await box.kubectl("scale deployment/search --replicas=6");
  await box.patch(SEARCH, "oncall", { spec: { minReadySeconds: 1 } });
  await box.patch(configMap({}), "oncall", { data: { zone: "south" } });
  expect(linesOf(box, (await box.check([])).findings)).toEqual([
    "overwrite gitops/app/search.yaml replicas: 2",
    "overwrite gitops/app/search.yaml value: 10",
    "overwrite gitops/app/search.yaml zone: north",
  ]);
  const { stdout, stderr } = await box.fieldwise("diff");
  expect(stdout).toContain("zone: south");
  for (const secret of [TOKEN, btoa(TOKEN), btoa("fieldwiseopaque0")]) expect(stdout + stderr).not.toContain(secret);
  await upgradeRelease(box, release, "gitops/chart");
  expect((await box.live(SEARCH)).spec).toMatchObject({ replicas: 2, minReadySeconds: 10 });
  expect((await box.check([])).brief).toEqual([]);
});

test("a chart with subcharts is judged by its stored manifest, until it is fetched, which happens once", async ({
  box,
}) => {
  const published = `${box.home}/search`;
  cpSync("examples/flux/charts/search", published, { recursive: true });
  box.write("../search/charts/notes/Chart.yaml", "apiVersion: v2\nname: notes\nversion: 1.0.0\n");
  box.write("../search/charts/notes/templates/notes.yaml", configMap({ text: "hello" }, "notes"));
  const url = `http://127.0.0.1:${await freePort()}`;
  await mustHelm(box, `package ${published} --destination ${box.home}/site`);
  await mustHelm(box, `repo index ${box.home}/site --url ${url}`);
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url!);
    response.end(readFileSync(`${box.home}/site${request.url}`));
  }).listen(Number(new URL(url).port), "127.0.0.1");
  try {
    const release = helmRelease({
      chart: "search",
      version: "1.0.0",
      sourceRef: { kind: "HelmRepository", name: "charts" },
    });
    const repository = {
      apiVersion: "source.toolkit.fluxcd.io/v1",
      kind: "HelmRepository",
      metadata: { name: "charts" },
      spec: { url },
    };
    box.write("gitops/app/search.yaml", release, repository);
    const root = await deployApp(box);
    await upgradeRelease(box, release, published);
    await box.kubectl("scale deployment/search --replicas=6");

    const stored = await box.check([]);
    expect([stored.code, linesOf(box, stored.findings), requests]).toEqual([
      1,
      ["overwrite gitops/app/search.yaml name: search"],
      [],
    ]);
    expect(stored.report.unchecked).toEqual([
      {
        cause: "not-at-hand",
        source: `Flux HelmRelease ${box.namespace}/search`,
        what: expect.stringContaining("a change to the chart or the values"),
        reason: expect.stringMatching(/does not include its subcharts.*--fetch-charts/),
      },
    ]);
    const fetched = await box.check("--fetch-charts");
    expect([linesOf(box, fetched.findings), fetched.report.unchecked]).toEqual([
      ["overwrite gitops/app/search.yaml replicas: 2"],
      [],
    ]);

    box.write("gitops/app/search.yaml", box.read("gitops/app/search.yaml").replace("replicas: 2", "replicas: 6"));
    expect((await box.check("--fetch-charts")).brief).toEqual([]);
    expect(requests).toEqual(["/index.yaml", "/search-1.0.0.tgz"]);
    const cache = join(box.home, ".cache/fieldwise/charts");
    truncateSync(join(cache, readdirSync(cache)[0]), 200);
    expect([(await box.check("--fetch-charts")).code, requests.length]).toEqual([0, 4]);
    await reconcile(box, root);
    await upgradeRelease(box, release, published);
    expect((await box.live(SEARCH)).spec.replicas).toBe(6);
  } finally {
    server.close();
  }
});

test("a HelmRelease that a pipeline applies from an overlay is checked with that overlay's values", async ({ box }) => {
  cpSync("examples/flux/charts/search", `${box.home}/search`, { recursive: true });
  const release = helmRelease({
    chart: "search",
    version: "1.0.0",
    sourceRef: { kind: "HelmRepository", name: "charts" },
  });
  box.write("gitops/base/search.yaml", release);
  box.write("gitops/base/kustomization.yaml", { resources: ["search.yaml"] });
  box.write("gitops/prod/values.yaml", { ...release, spec: { values: { replicas: 3 } } });
  box.write("gitops/prod/kustomization.yaml", {
    namespace: box.namespace,
    resources: ["../base"],
    patches: [{ path: "values.yaml" }],
  });
  await Promise.all([installFlux(box), initRepository(box)]);
  await box.kubectl("apply --server-side --field-manager=ci -k gitops/prod");
  await upgradeRelease(box, release, `${box.home}/search`);
  await box.kubectl("scale deployment/search --replicas=6");
  const { findings, report } = await box.check([]);
  expect([linesOf(box, findings), report.unchecked]).toEqual([["overwrite gitops/prod/values.yaml replicas: 3"], []]);
  expect(report.objects.map(({ kind, manager }: any) => `${kind} ${manager}`)).toEqual([
    "Deployment helm-controller",
    "HelmRelease ci",
  ]);
});

test("--helm predicts a chart that Fleet or Terraform deploys as that deployer", async ({ box }) => {
  cpSync("examples/flux/charts/search", `${box.cwd}/chart`, { recursive: true });
  for (const [release, manager] of [
    ["fleet", "fleetagent"],
    ["terraform", "terraform-provider-helm_v3.1.0_x5"],
  ]) {
    await mustHelm(box, `install ${release} chart`);
    const live = await box.live(deployment({ name: release }));
    await setEntries(
      box,
      live,
      live.metadata.managedFields.map((entry: any) => ({ ...entry, manager })),
    );
    if (release === "fleet")
      await box.kubectl("label deployment/fleet objectset.rio.cattle.io/hash=1 --field-manager=fleetagent");
    const args = `--helm chart --release ${release} --set replicas=3`;
    expect((await box.check(args)).report.objects).toMatchObject([{ manager, verdict: "update", findings: [] }]);
    expect((await box.fieldwise(`check ${args}`)).stdout).not.toContain("helm upgrade");
  }
});
