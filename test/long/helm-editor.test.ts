import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { becomeReader, deployChart, mustHelm, template, VALUES_AS_CONFIG_MAP, writeChart } from "../support/charts";
import { renderTest as test } from "../support/fixtures";
import type { LspClient } from "../support/lsp-client";
import { configMap } from "../support/objects";
import { leaksIn, PLANTED } from "../support/planted";
import { eventually, mustRun } from "../support/process";
import type { Sandbox } from "../support/sandbox";

const SETTINGS = configMap({});
const SMALL = { "settings.yaml": VALUES_AS_CONFIG_MAP };
const DEFAULTS = "chart/values.yaml";
const PROD = "deploy/prod.yaml";

const open = (lsp: LspClient, box: Sandbox, name: string) => lsp.open(name, box.read(name));

/** Takes the first quick fix at the text, and saves the file. */
async function fixAndSave(lsp: LspClient, box: Sandbox, name: string, text: string): Promise<void> {
  const [{ edit }] = await lsp.actions(name, text);
  await lsp.applyEdit(name, edit);
  box.write(name, lsp.text(name));
  await lsp.notify("textDocument/didSave", { textDocument: { uri: lsp.uri(name) } });
}

test("stored values are matched to several files, and the rest stays as it was set", async ({ box, startLsp }) => {
  const settings = template(
    "ConfigMap",
    "settings",
    'data:\n  {{- range $key, $value := omit .Values "password" }}\n  {{ $key }}: {{ quote $value }}\n  {{- end }}',
  );
  writeChart(box, { region: "", mode: "", size: "", tag: "" }, { "settings.yaml": settings });
  box.write(".helm/common.yaml", "region: eu\nmode: calm\n");
  box.write(PROD, "mode: strict\nsize: large\ntag: latest\n");
  box.write("deploy/staging.yaml", "mode: loose\nsize: small\ntag: 20260101\n");
  box.write("compose.yaml", "services: {}\nsize: 1\n");
  await deployChart(box, `-f .helm/common.yaml -f ${PROD} --set tag=20260101,password=${PLANTED}`);
  await box.patch(SETTINGS, "kubectl-edit", { data: { size: "huge" } });

  const lsp = await startLsp();
  await open(lsp, box, PROD);
  const status = await lsp.status(PROD);
  expect(status.source).toBe(`app in ${box.namespace} with .helm/common.yaml, ${PROD}, 2 values set at deploy time`);
  expect(lsp.brief(PROD)).toEqual(["2 conflict"]);
  await fixAndSave(lsp, box, PROD, "size");
  await eventually(async () => expect(await lsp.status(PROD)).toMatchObject({ state: "clean", source: status.source }));
  expect((await lsp.preview(PROD, { verb: "diff" })).after).toContain('tag: "20260101"');
  expect(await lsp.preview(PROD)).toEqual({
    kind: "refused",
    message: expect.stringContaining("cannot show an upgrade command"),
  });

  expect(await open(lsp, box, "deploy/staging.yaml")).toMatchObject({
    objects: [],
    skipped: [{ reason: expect.stringContaining("No release") }],
  });
  expect((await lsp.preview("deploy/staging.yaml")).command).toBeUndefined();
  await open(lsp, box, "compose.yaml");
  expect([await lsp.status("compose.yaml"), leaksIn(lsp.transcript)]).toEqual([null, []]);
});

test("in a fresh clone, git tells an edit of the file from an override of it", async ({ box, startLsp }) => {
  writeChart(box, { mode: "", size: "", tag: "" }, SMALL);
  box.write(PROD, "mode: strict\nsize: large\ntag: latest\n");
  await deployChart(box, `-f ${PROD} --set tag=v2`);
  const commit = "git add -A && git -c user.name=test -c user.email=test@example.com commit -qm values";
  await mustRun("sh", ["-c", `git init -q && ${commit} && sed -i.old s/large/huge/ ${PROD} && ${commit}`], {
    cwd: box.cwd,
    env: box.env,
  });
  const later = new Date(Date.now() + 60_000);
  utimesSync(join(box.cwd, PROD), later, later);

  const lsp = await startLsp();
  await open(lsp, box, PROD);
  expect((await lsp.preview(PROD, { verb: "diff" })).after).toMatch(/size: huge\s+tag: v2/);
});

test("a new release is noticed, and so are its upgrades and what they delete", async ({ box, startLsp }) => {
  const extra = `{{ if .Values.extra }}\n${template("ConfigMap", "extra")}{{ end }}`;
  writeChart(box, { mode: "calm", extra: "wanted" }, { ...SMALL, "extra.yaml": extra });
  const lsp = await startLsp();
  await open(lsp, box, DEFAULTS);
  expect(lsp.brief(DEFAULTS)).toEqual(["1 unknown"]);
  await deployChart(box, "--set mode=loud");
  await eventually(async () => expect(await lsp.status(DEFAULTS)).toMatchObject({ summary: "unchanged" }));

  await lsp.replace(DEFAULTS, "wanted", '""');
  box.write(DEFAULTS, lsp.text(DEFAULTS));
  await eventually(() => expect(lsp.brief(DEFAULTS)).toEqual(["1 prune"]));
  expect(await lsp.status(DEFAULTS)).toMatchObject({ state: "warnings", summary: "1 deletion" });
  expect((await lsp.request("fieldwise/checkWorkspace", { uris: [lsp.uri("chart/Chart.yaml")] })).message).toContain(
    "1 deletion",
  );

  expect((await lsp.preview(DEFAULTS, { verb: "diff" })).details).toEqual([
    expect.stringContaining("deletes ConfigMap/extra"),
  ]);

  const { command } = await lsp.preview(DEFAULTS);
  await mustRun("sh", ["-c", command], { cwd: box.cwd, env: box.env });
  expect([(await box.live(SETTINGS)).data.mode, await box.live(configMap({}, "extra"))]).toEqual(["loud", undefined]);
  await eventually(async () => expect(await lsp.status(DEFAULTS)).toMatchObject({ summary: "unchanged" }));
});

test("a hand-set image is fixed on the empty tag, and no fix takes the image out of the chart", async ({
  box,
  startLsp,
}) => {
  const name = `app-${box.namespace}`;
  const values = `${name}/values.yaml`;
  await mustHelm(box, `create ${name}`);
  await deployChart(box, "", `./${name}`);
  await box.kubectl("set image deployment --all *=mirror/nginx:1.30");
  const lsp = await startLsp();
  await open(lsp, box, values);
  expect((await lsp.actions(values, "repository:")).map(({ title }) => title)).toEqual([
    "There is no fix, because no single-line edit produces that value.",
  ]);

  await box.kubectl("set image deployment --all *=nginx:1.30");
  await eventually(async () =>
    expect((await lsp.actions(values, 'tag: ""')).map(({ title }) => title)).toEqual([
      'Use the live value of image: "nginx:1.30"',
    ]),
  );
  expect(lsp.diagnostics(values)[0].message).toMatch(/helm upgrade --force-conflicts/);
  await fixAndSave(lsp, box, values, 'tag: ""');
  expect(box.read(values)).toContain('tag: "1.30"');
  await deployChart(box, "", `./${name}`);

  // A tag that --set gives stands in no file, and the repository is not to blame.
  await deployChart(box, "--set image.tag=1.31 --force-conflicts", `./${name}`);
  await box.kubectl("set image deployment --all *=nginx:1.32");
  await eventually(async () =>
    expect((await lsp.check(values)).objects.flatMap(({ findings }: any) => findings)).toMatchObject([
      { file: `${name}/templates/deployment.yaml`, message: expect.stringContaining("probably as image.tag") },
    ]),
  );
});

test("a checksum of a ConfigMap does not stand in the way of its fix", async ({ box, startLsp }) => {
  const checksum = '  annotations:\n    sum: {{ include (print $.Template.BasePath "/settings.yaml") . | sha256sum }}';
  writeChart(box, { mode: "calm" }, { ...SMALL, "account.yaml": template("ServiceAccount", "runner", checksum) });
  await deployChart(box);
  await box.patch(SETTINGS, "kubectl-edit", { data: { mode: "loud" } });
  const lsp = await startLsp();
  await open(lsp, box, DEFAULTS);
  await fixAndSave(lsp, box, DEFAULTS, "mode");
  expect(box.read(DEFAULTS)).toBe("mode: loud\n");
});

test("no fix takes a default that a first install needs", async ({ box, startLsp }) => {
  const data = "data:\n  fixed: always\n  {{- with .Values.cache.size }}\n  size: {{ . }}\n  {{- end }}";
  writeChart(box, { other: 1, cache: { size: "small" } }, { "settings.yaml": template("ConfigMap", "settings", data) });
  await deployChart(box, "--set cache.other=x");
  await box.patch(SETTINGS, "kubectl-edit", { data: { size: "large" } });
  const lsp = await startLsp();
  await open(lsp, box, DEFAULTS);
  const edits = (await lsp.actions(DEFAULTS, "size")).filter(({ edit }) => edit);
  expect(edits.map(({ title }) => title)).toEqual(['Use the live value of size: "large"']);
});

test("an umbrella chart's release is found, also by someone who may not read its record", async ({ box, startLsp }) => {
  const labels = "  labels:\n    helm.sh/chart: {{ .Chart.Name }}-1.0.0\ndata:\n  mode: {{ .Values.mode }}";
  writeChart(box, { mode: "calm" }, { "settings.yaml": template("ConfigMap", "settings", labels) }, "shop/charts/api");
  box.write("shop/Chart.yaml", `apiVersion: v2\nname: shop-${box.namespace}\nversion: 1.0.0\n`);
  box.write("shop/values.yaml", `app-${box.namespace}:\n  mode: strict\n`);
  await deployChart(box, "", "shop");
  await box.patch(SETTINGS, "kubectl-edit", { data: { mode: "loud" } });
  const reader = await becomeReader(box);
  for (const [context, shown] of [
    ["admin", ["2 conflict"]],
    [reader, ["1 unchecked", "2 conflict"]],
  ] as const) {
    const lsp = await startLsp({ context });
    await open(lsp, box, "shop/values.yaml");
    expect(lsp.briefWithoutControllers("shop/values.yaml")).toEqual(shown);
  }

  // A chart that does not render is said to be that, and not to have no release.
  box.write("shop/templates/broken.yaml", '{{ fail "no such luck" }}');
  const { skipped } = await open(await startLsp({ context: reader }), box, "shop/values.yaml");
  expect(skipped).toMatchObject([{ reason: expect.stringContaining("no such luck") }]);
});
