import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { stringify } from "yaml";
import { becomeReader, deployChart, mustHelm, template, VALUES_AS_CONFIG_MAP, writeChart } from "../support/charts";
import { renderTest as test } from "../support/fixtures";
import { configMap, deployment, widgets } from "../support/objects";
import { everyOutput, leaksIn, PLANTED } from "../support/planted";
import { contentsOf } from "../support/process";
import { lineOf } from "../support/sandbox";
import { newestRecord, withStatus } from "../upgrades/records";

const CHART = "--helm chart --release app";
const SETTINGS = configMap({});
const SMALL = { "settings.yaml": VALUES_AS_CONFIG_MAP };
const LOGIN = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" } };

test("the move to server-side deletes what the chart dropped, and none of the server's defaults", async ({ box }) => {
  const container = { env: [{ name: "OLD", value: "1" }], readinessProbe: { tcpSocket: { port: 80 } } };
  writeChart(box, {}, { "web.yaml": stringify(deployment({ replicas: 3, container })) });
  await deployChart(box, "--server-side=false");
  const next = deployment({ replicas: null, container: { readinessProbe: container.readinessProbe } });
  writeChart(box, {}, { "web.yaml": stringify(next) });
  const removals = ["removal .spec.replicas", 'removal .spec.template.spec.containers[name="web"].env'];
  for (const flags of ["--server-side=true", "--server-side=true --server"])
    expect((await box.check(`${CHART} ${flags}`)).brief.sort()).toEqual(removals);
  const reader = await becomeReader(box);
  expect((await box.check(`${CHART} --server-side=true --context ${reader}`)).brief.sort()).toEqual(removals);

  // A move that fails leaves the defaults in Helm's Apply entry.
  await box.kubectl("--context admin set image deployment/web web=hotfix");
  await expect(deployChart(box, "--server-side=true --kube-context admin")).rejects.toThrow("conflict");
  for (const context of ["admin", reader]) {
    const { brief } = await box.check(`${CHART} --context ${context}`);
    expect(brief.filter((found) => found.startsWith("removal")).sort()).toEqual(removals);
  }

  await deployChart(box, "--force-conflicts --kube-context admin");
  const { spec } = await box.live(next);
  expect([spec.replicas, spec.template.spec.containers[0].env, spec.strategy.type]).toEqual([
    1,
    undefined,
    "RollingUpdate",
  ]);
});

test("client-side, an unknown field is dropped, but an unknown map that changes stops Helm", async ({ box }) => {
  writeChart(
    box,
    { size: "small" },
    { "map.yaml": template("ConfigMap", "settings", "daat:\n  size: {{ .Values.size }}") },
  );
  await deployChart(box, "--server-side=false");
  expect(await box.check(`${CHART} --server`)).toMatchObject({ code: 0, verdicts: ["unchanged"] });
  expect((await box.check(`${CHART} --set size=large`)).brief).toEqual(["invalid .daat"]);
  await expect(deployChart(box, "--set size=large")).rejects.toThrow("failed to create patch");
});

test("an interrupted upgrade stops the next one, until the advice is followed", async ({ box }) => {
  writeChart(box, { mode: "calm" }, SMALL);
  await deployChart(box);
  await deployChart(box, "--set mode=loud");
  const secrets = `/api/v1/namespaces/${box.namespace}/secrets`;
  const [first, second] = (await box.api.must("GET", secrets)).items;
  for (const [record, status] of [
    [first, "deployed"],
    [newestRecord([first, second]), "pending-upgrade"],
  ])
    await box.api.must("PUT", `${secrets}/${record.metadata.name}`, withStatus(record, status));
  expect(await box.check(`${CHART} --server`)).toMatchObject({
    code: 1,
    findings: [
      {
        code: "invalid",
        message: expect.stringMatching(/revision 2 .* is pending-upgrade.*revision 1 with "helm rollback"/),
      },
    ],
  });
  await expect(deployChart(box)).rejects.toThrow("another operation");
  await mustHelm(box, "rollback app 1");
  expect(await box.check(CHART)).toMatchObject({ code: 0, verdicts: ["unchanged"] });
});

test("a first install sends the crds folder and needs its namespace, and an upgrade sends neither", async ({ box }) => {
  const { crd, widget } = widgets(box.namespace);
  const guarded = `{{ if .Capabilities.APIVersions.Has "${crd.spec.group}/v1" }}\n${stringify(widget({ size: "s" }))}{{ end }}`;
  writeChart(box, {}, { "widget.yaml": guarded });
  box.write("chart/crds/widgets.yaml", crd);
  box.write(
    "chart/Chart.yaml",
    `${box.read("chart/Chart.yaml")}dependencies: [{name: off-by-default, version: 1.0.0, condition: extra}]\n`,
  );
  box.write("chart/values.yaml", "extra: false\n");
  box.write("chart/charts/off/Chart.yaml", "apiVersion: v2\nname: off-by-default\nversion: 1.0.0\n");
  box.write("chart/charts/off/crds/other.yaml", widgets(`other-${box.namespace}`).crd);
  const elsewhere = `-n new-${box.namespace}`;
  const refused = await box.check(`${CHART} ${elsewhere}`);
  expect(refused.findings).toMatchObject([{ code: "invalid", message: expect.stringContaining("--create-namespace") }]);
  const { report } = await box.check(`${CHART} ${elsewhere} --create-namespace --server`);
  expect(report.objects).toMatchObject([
    { name: crd.metadata.name, verdict: "create" },
    { kind: "Widget", verdict: "create" },
  ]);

  // Without --wait, Helm may render before the server has published the new kind.
  await deployChart(box, `${elsewhere} --create-namespace --wait`);
  await deployChart(box, elsewhere);
  crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties = { size: { type: "string" } };
  await box.api.apply(crd, "operator", undefined, "&force=true");
  expect(await box.check(`${CHART} ${elsewhere}`)).toMatchObject({
    verdicts: ["unchanged", "unchanged"],
    findings: [{ code: "not-applied" }],
  });
  // In this namespace there is no release yet, so its install meets the CRD.
  const [conflict] = (await box.check(CHART)).findings;
  expect([conflict.code, lineOf(box, conflict)]).toEqual(["conflict", "chart/crds/widgets.yaml:11 versions:"]);
  await expect(deployChart(box)).rejects.toThrow(".spec.versions");
  expect((await box.check(`${CHART} --server-side=false`)).verdicts).toEqual(["unchanged", "create"]);
  expect((await box.check(`${CHART} --skip-crds`)).verdicts).toEqual(["create"]);
});

test("a custom resource beside its own CRD among the templates is refused, as by Helm", async ({ box }) => {
  const { crd, widget } = widgets(box.namespace);
  writeChart(box, {}, { "crd.yaml": stringify(crd), "widget.yaml": stringify(widget({})) });
  expect(await box.check(CHART)).toMatchObject({ code: 1, verdicts: ["create", "invalid"] });
  await expect(deployChart(box)).rejects.toThrow("ensure CRDs are installed first");
});

const KEEPS_PASSWORD = `{{- define "password" }}{{ $old := lookup "v1" "Secret" .Release.Namespace "login" }}
{{- if $old }}{{ $old.data.password | b64dec }}{{ else if .Release.IsUpgrade }}{{ fail "no password" }}{{ else }}first{{ end }}
{{- end }}`;

test("a lookup through a packed library gets the cluster's answer, and a Secret's value stays hidden", async ({
  box,
}) => {
  writeChart(
    box,
    { mode: "calm" },
    {
      "login.yaml": template("Secret", "login", 'data:\n  password: {{ include "password" . | b64enc }}'),
      "copy.yaml": template("ConfigMap", "copy", 'data:\n  url: db://{{ include "password" . }}'),
      "settings.yaml": template("ConfigMap", "settings", "data:\n  mode: {{ .Values.mode }}"),
    },
  );
  box.write("library/Chart.yaml", "apiVersion: v2\nname: library\nversion: 1.0.0\ntype: library\n");
  box.write("library/templates/_password.tpl", KEEPS_PASSWORD);
  await mustHelm(box, "package library -d chart/charts");
  await deployChart(box);
  await box.patch(LOGIN, "rotator", { stringData: { password: PLANTED } });
  expect(await box.check(CHART)).toMatchObject({ code: 0, brief: [] });
  const { stdout } = await box.fieldwise(`diff ${CHART}`);
  expect([stdout.includes("(hidden, after)"), leaksIn(stdout)]).toEqual([true, []]);

  await box.patch(SETTINGS, "hotfix", { data: { mode: "loud" } });
  const { brief, report } = await box.check(`${CHART} --context ${await becomeReader(box)}`);
  expect(brief).toEqual(["unknown", "conflict .data.mode hotfix"]);
  expect(report.unchecked.map(({ what }: any) => what)).toContainEqual(
    expect.stringContaining("lookup of Secret/login"),
  );
});

test("without the record, wrong values and a foreign object are still noticed", async ({ box }) => {
  writeChart(box, { mode: "calm" }, SMALL);
  await deployChart(box, "--set limit=high");
  box.write("snapshot.json", (await box.fieldwise(`snapshot ${CHART}`)).stdout);
  const fromSnapshot = await box.check(`${CHART} --snapshot snapshot.json --set limit=high --strict`);
  expect([fromSnapshot.code, fromSnapshot.verdicts, fromSnapshot.report.unchecked.length]).toEqual([
    2,
    ["unchanged"],
    1,
  ]);

  box.write("chart/templates/account.yaml", template("ServiceAccount", "runner"));
  await box.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "runner", labels: { a: "b" } } }, "ci");
  const { brief, report } = await box.check(`${CHART} --reuse-values --context ${await becomeReader(box)}`);
  expect(brief).toEqual(["invalid", "removal .data.limit"]);
  expect(report.unchecked).toMatchObject([
    { reason: expect.stringContaining("Secrets") },
    {
      reason: expect.stringMatching(
        /limit of ConfigMap\/settings.* probably not the values that the release was deployed with/,
      ),
    },
  ]);
});

test("the record reaches no output and no file, and other Secrets are not listed", async ({ box, proxy }) => {
  const secret = (name: string) => template("Secret", name, "stringData:\n  password: {{ .Values.password }}");
  writeChart(
    box,
    {},
    { "login.yaml": secret("login"), "old.yaml": `{{ if .Release.IsInstall }}\n${secret("old")}{{ end }}` },
  );
  await deployChart(box, `--set password=${PLANTED},unused=${PLANTED}`);
  const before = contentsOf(box.home);
  proxy.seen.length = 0;
  const outputs = await everyOutput(box, CHART);
  expect(outputs[`check ${CHART}`]).toContain("[prune] Secret/old");
  expect(outputs[`snapshot ${CHART}`]).not.toContain("sh.helm.release");
  const written = Object.entries(contentsOf(box.home)).filter(([name, text]) => before[name] !== text);
  expect(written.filter(([name]) => !name.startsWith(".cache/fieldwise/"))).toEqual([]);
  expect(leaksIn(JSON.stringify([outputs, written]))).toEqual([]);
  const lists = proxy.seen.filter(({ url }) => url.includes("/secrets?"));
  expect(
    new Set(
      lists.map(
        ({ url, request }) => /owner%3Dhelm/.test(url) && /as=PartialObjectMetadataList/.test(request.headers.accept!),
      ),
    ),
  ).toEqual(new Set([true]));
});

test("with HELM_DRIVER=configmap, the record is read from ConfigMaps", async ({ box }) => {
  box.env.HELM_DRIVER = "configmap";
  writeChart(box, { mode: "calm" }, SMALL);
  await deployChart(box, "--set mode=loud");
  expect(await box.check(`${CHART} --strict`)).toMatchObject({ code: 0, verdicts: ["unchanged"] });
});

test("an object that kubectl applied is adopted by following the advice", async ({ box }) => {
  writeChart(box, { mode: "calm" }, SMALL);
  await box.kubectl("apply -f -", configMap({ mode: "loud" }));
  const { findings } = await box.check(CHART);
  const flags = findings.flatMap(({ message }) => message.match(/--[a-z-]+/g)).sort();
  expect(flags).toEqual(["--force-conflicts", "--take-ownership"]);
  await deployChart(box, flags.join(" "));
  expect((await box.check(CHART)).verdicts).toEqual(["unchanged"]);
});

test("client-side, the advice for replicas keeps what the autoscaler set", async ({ box }) => {
  writeChart(box, {}, { "web.yaml": stringify(deployment({ replicas: 2 })) });
  await deployChart(box, "--server-side=false");
  await box.autoscale(deployment(), 8);
  const { findings } = await box.check(CHART);
  expect(findings).toMatchObject([
    { code: "overwrite", message: expect.stringMatching(/remove it in an upgrade with --server-side=true[^:]*$/) },
  ]);
  writeChart(box, {}, { "web.yaml": stringify(deployment({ replicas: null })) });
  await deployChart(box, "--server-side=true");
  expect((await box.live(deployment())).spec.replicas).toBe(8);
});

test("a record of over 1 MiB fails the upgrade, until the advice is followed", async ({ box }) => {
  writeChart(box, { mode: "calm" }, SMALL);
  await deployChart(box);
  box.write("chart/docs/scan.bin", randomBytes(900_000));
  const { code, findings } = await box.check(CHART);
  expect([code, findings[0].message]).toEqual([1, expect.stringContaining(".helmignore")]);
  await expect(deployChart(box)).rejects.toThrow(/too long|too large/i);
  box.write("chart/.helmignore", "docs/\n");
  expect((await box.check(CHART)).code).toBe(0);
  await deployChart(box);
});
