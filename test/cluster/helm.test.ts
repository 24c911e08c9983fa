import { cpSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { TIMING } from "../../server/src/cluster/watch/timing";
import { renderTest as test } from "../support/fixtures";
import { deployment } from "../support/objects";
import { contentsOf, eventually, mustRun, writeFiles } from "../support/process";
import { lineOf } from "../support/sandbox";
import { hotfixRelease, installChart } from "../support/story";

const CHART = "--helm chart --release shop --values chart/values-prod.yaml";
const UPGRADE = "upgrade shop ./chart --values chart/values-prod.yaml";
const TEMPLATE = "chart/templates/deployment.yaml";

test("after a hotfix and a scale, the conflicts are those of the real upgrade, on the lines to edit", async ({
  box,
}) => {
  await installChart(box);
  expect(await box.check(CHART)).toMatchObject({ code: 0, brief: [], verdicts: ["unchanged"] });
  await hotfixRelease(box);
  await box.kubectl("set resources deployment/shop-checkout --limits=memory=1Gi");
  const before = contentsOf(box.cwd);
  const { findings } = await box.check(CHART);
  expect(
    findings
      .map((found) => [lineOf(box, found), ...(found.related ?? []).map((other: any) => `${other.file}:${other.line}`)])
      .sort(),
  ).toEqual([
    [`${TEMPLATE}:20 value: 30s`],
    ["chart/values-prod.yaml:2 tag: 3.4.0", "chart/values.yaml:4", `${TEMPLATE}:17`],
    ["chart/values.yaml:1 replicaCount: 2", `${TEMPLATE}:6`],
    ["chart/values.yaml:7 memory: 128Mi", `${TEMPLATE}:21`],
  ]);
  expect(contentsOf(box.cwd)).toEqual(before);

  expect((await box.helm(`${UPGRADE} --dry-run=server`)).code).toBe(0);
  const failure = (await box.helm(UPGRADE)).stderr.split("UPGRADE FAILED")[1];
  expect(findings.map(({ path }) => path).sort()).toEqual(failure.match(/\.spec\.\S+/g)!.sort());
  expect(new Set(findings.flatMap(({ managers }) => managers))).toEqual(
    new Set(
      Array.from(failure.matchAll(/with "([^"]+)"(?= with| using)/g), ([, name]) => name).filter(
        (name) => name !== "scale",
      ),
    ),
  );
});

test("a client-side release gets overwrite, and the real upgrade does overwrite", async ({ box }) => {
  await installChart(box, "--server-side=false");
  expect(await box.check(CHART)).toMatchObject({ code: 0, brief: [] });
  await hotfixRelease(box);
  expect((await box.check(CHART)).findings.map(({ code }) => code)).toEqual(["overwrite", "overwrite", "overwrite"]);
  expect((await box.helm(UPGRADE)).code).toBe(0);
  expect((await box.live(deployment({ name: "shop-checkout" }))).spec.replicas).toBe(2);
});

test("subcharts and hooks count, and a random value is unknown only where another manager owns it", async ({ box }) => {
  const map = (name: string, data: string, extra = "") =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n${extra}data:\n${data}\n`;
  writeFiles(box.cwd, {
    "app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    "app/values.yaml": "db:\n  size: large\n",
    "app/templates/hook.yaml": map("hook", "  a: b", '  annotations: {"helm.sh/hook": pre-upgrade}\n'),
    "app/templates/random.yaml": map(
      "random",
      '  token: {{ randAlpha 12 }}\n  at: {{ now | date "2006-01-02" | quote }}\n  salt: {{ randAlpha 12 }}\n  revision: "{{ .Release.Revision }}"\n  script: |\n    key: value\n  served: "{{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}"',
    ),
    "app/charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0\n",
    "app/charts/db/values.yaml": "size: small\nmode: fast\n",
    "app/charts/db/templates/map.yaml": map(
      "db",
      "  size: {{ .Values.size }}\n  mode: {{ .Values.mode }}\n  fixed: always",
    ),
  });
  expect((await box.helm("install app ./app")).stderr).toBe("");
  await box.kubectl('patch cm/db -p {"data":{"size":"x","mode":"x","fixed":"x"}}');
  await box.kubectl('patch cm/random -p {"data":{"token":"x","at":"x"}}');
  const { report, findings } = await box.check("--helm app --release app");
  expect(report.objects).toMatchObject([
    { name: "db", verdict: "conflict" },
    { name: "random", verdict: "unknown" },
    { name: "hook", verdict: "create", hook: "pre-upgrade" },
  ]);
  expect(findings.map((found) => `${found.code} ${found.path} ${found.file}:${found.line}`).sort()).toEqual([
    "conflict .data.fixed app/charts/db/templates/map.yaml:8",
    "conflict .data.mode app/charts/db/values.yaml:2",
    "conflict .data.size app/values.yaml:2",
    "regenerated .data.salt app/templates/random.yaml:8",
    "regenerated .data.token app/templates/random.yaml:6",
    "unknown .data.at app/templates/random.yaml:7",
    "unknown .data.token app/templates/random.yaml:6",
  ]);
});

test("a chart is never applied, and its files are never checked as manifests", async ({ box, proxy }) => {
  cpSync("examples/chart", `${box.cwd}/chart`, { recursive: true });
  const command = `helm upgrade shop ./chart --install --namespace ${box.namespace} --values chart/values-prod.yaml --kube-context admin`;
  expect(await box.fieldwise(`apply ${CHART} --yes`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(command),
  });
  expect((await box.fieldwise(`check ${CHART}`)).stdout).toContain(command);
  for (const input of ["-R .", "."])
    expect((await box.fieldwise(`check ${input}`)).stdout).toMatch(
      /Skipped .*check that with --helm chart --release NAME/,
    );
  expect(new Set(proxy.seen.map(({ method }) => method))).toEqual(new Set(["GET"]));
  expect(await box.fieldwise(`check ${CHART}`, { env: { PATH: box.home } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"helm" was not found'),
  });
  box.write(TEMPLATE, '{{ fail "no such luck" }}');
  expect(await box.fieldwise(`check ${CHART}`)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/helm says: .*no such luck/),
  });
});

test("in the editor, a read-only user's template finds its release and values file", async ({ box, startLsp }) => {
  await installChart(box);
  await box.autoscale(deployment({ name: "shop-checkout" }), 6);
  box.write("chart/values-staging.yaml", "image:\n  tag: 3.5.0\n");
  const name = `reader-${box.namespace}`;
  await box.api.grant(
    { kind: "User", name },
    [{ apiGroups: ["apps"], resources: ["deployments"], verbs: ["get", "list", "watch"] }],
    box.namespace,
  );
  box.configure({ users: [name] });
  const lsp = await startLsp({ context: name });
  expect((await lsp.open(TEMPLATE, box.read(TEMPLATE))).skipped).toBeUndefined();
  // Only with this file does the chart give the image that Helm owns.
  expect([(await lsp.status(TEMPLATE)).sourceChoices, lsp.briefWithoutControllers(TEMPLATE)]).toEqual([
    [`shop in ${box.namespace} with values-prod.yaml`],
    ["1 unchecked"],
  ]);
  expect(await lsp.hover(TEMPLATE, "replicas")).toContain("kube-controller-manager");

  await lsp.open("chart/values.yaml", box.read("chart/values.yaml"));
  const [preferred] = await lsp.actions("chart/values.yaml", "replicaCount");
  expect(preferred).toMatchObject({ isPreferred: true, title: "Remove replicas from the file (in deployment.yaml)" });
  await lsp.applyEdit(TEMPLATE, preferred.edit);
  expect(lsp.text(TEMPLATE)).toBe(box.read(TEMPLATE).replace(/ {2}replicas: .*\n/, ""));
});

test("a release is found once an unreachable cluster comes back", async ({ box, proxy, startLsp }) => {
  await installChart(box);
  proxy.intercept = ({ response }) => Boolean(response.destroy());
  const lsp = await startLsp({}, { inProcess: { timing: { ...TIMING, pollMs: 200 } } });
  expect((await lsp.open(TEMPLATE, box.read(TEMPLATE))).skipped).toMatchObject([
    { reason: expect.stringContaining("Cannot reach") },
  ]);
  proxy.intercept = () => false;
  await eventually(async () => expect((await lsp.status(TEMPLATE)).source).toContain("shop in"));
});

test("a values file outside the chart is tied to it by fieldwise.sources", async ({ box, startLsp }) => {
  await installChart(box);
  await hotfixRelease(box);
  box.write("env/prod.yaml", box.read("chart/values-prod.yaml"));
  const lsp = await startLsp({ sources: [{ helm: "chart", release: "shop", values: ["env/prod.yaml"] }] });
  await lsp.open("env/prod.yaml", box.read("env/prod.yaml"));
  expect(lsp.brief("env/prod.yaml")).toEqual(["2 conflict"]);
});

test("commas and quotes in paths reach Helm whole, also from the suggested command", async ({ box }) => {
  await installChart(box);
  await hotfixRelease(box);
  const folder = 'Acme, "Inc"';
  renameSync(join(box.cwd, "chart"), join(box.cwd, folder));
  box.env.TMPDIR = join(box.home, "tmp,dir");
  mkdirSync(box.env.TMPDIR);
  const flags = ["--helm", folder, "--release", "shop", "--values", `${folder}/values-prod.yaml`];
  const { findings } = await box.check(flags);
  expect(findings.map((found) => lineOf(box, found))).toContain(`${folder}/values-prod.yaml:2 tag: 3.4.0`);

  const { stdout, stderr } = await box.fieldwise(["apply", ...flags]);
  const [command] = /helm upgrade .*values-prod\.yaml"'/.exec(stdout + stderr)!;
  await mustRun("sh", ["-c", `${command} --force-conflicts`], { cwd: box.cwd, env: box.env });
  expect(await box.check(flags)).toMatchObject({ code: 0, verdicts: ["unchanged"] });
});

test("a comma between two values files separates them, as for Helm", async ({ box }) => {
  await installChart(box);
  expect(await box.check(CHART.replace("--values ", "--values chart/values.yaml,"))).toMatchObject({
    verdicts: ["unchanged"],
  });
});
