// What `.fieldwise.yaml` can declare about a pipeline, and how `fieldwise init` finds that out.
import { existsSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { commit, initRepository } from "../../controllers/replay";
import { deployChart, mustHelm, serveCharts, template, VALUES_AS_CONFIG_MAP, writeChart } from "../../support/charts";
import { helmfileTest, renderTest as test } from "../../support/fixtures";
import { configMap, deployment, IMAGE, service } from "../../support/objects";
import { mustRun } from "../../support/process";
import type { Sandbox } from "../../support/sandbox";

const declare = (box: Sandbox, ...sources: object[]) => box.write(".fieldwise.yaml", { sources });

/** Version 2 changes a default, drops a Service and changes a selector. */
async function publish(box: Sandbox): Promise<{ helm: string; repo: string }> {
  const web = (app: string) => JSON.stringify(deployment()).replaceAll('"app":"web"', `"app":"${app}"`);
  for (const [version, more] of [
    ["1.0.0", { "service.yaml": JSON.stringify(service({})), "web.yaml": web("web") }],
    ["2.0.0", { "web.yaml": web("site") }],
  ] as const) {
    writeChart(box, { mode: "calm", from: `v${version}` }, { "map.yaml": VALUES_AS_CONFIG_MAP, ...more });
    await mustHelm(box, `package chart --version ${version} -d ${box.home}/site`);
    rmSync(`${box.cwd}/chart`, { recursive: true });
  }
  return { helm: `app-${box.namespace}`, repo: await serveCharts(box) };
}

test("a version bump shows what the new chart changes, deletes and refuses, and the editor checks its values", async ({
  box,
  startLsp,
}) => {
  const chart = await publish(box);
  const values = box.write("deploy/app.yaml", "mode: quiet\n");
  await deployChart(box, `--repo ${chart.repo} --version 1.0.0 -f ${values}`, chart.helm);
  const entry = { ...chart, version: "1.0.0", release: "app", values: [values] };
  declare(box, entry);
  await initRepository(box);
  await commit(box);
  declare(box, { ...entry, version: "2.0.0" });
  const { code, the } = await box.plan("--since main");
  expect([code, the]).toMatchObject([
    1,
    {
      "ConfigMap/settings": { changes: [{ path: ".data.from", old: "v1.0.0", new: "v2.0.0" }] },
      "Deployment/web": {
        verdict: "invalid",
        findings: [{ path: ".spec.selector.matchLabels.app", file: ".fieldwise.yaml", line: 2 }],
      },
      "Service/web": { verdict: "delete", findings: [{ file: ".fieldwise.yaml" }] },
    },
  ]);
  await expect(deployChart(box, `--repo ${chart.repo} --version 2.0.0 -f ${values}`, chart.helm)).rejects.toThrow(
    "immutable",
  );

  declare(box, entry);
  await box.patch(configMap({}), "hotfix", { data: { mode: "loud" } });
  const client = await startLsp();
  await client.open(values, box.read(values));
  const [fix] = await client.actions(values, "quiet");
  expect(fix.title).toBe('Use the live value of mode: "loud"');
});

test("variables that the pipeline fills in are opaque, and their objects are written by no route", async ({ box }) => {
  const web = (tag: string, replicas: any) => deployment({ image: `example.com/web:${tag}`, replicas });
  await box.apply(web("3f2a9c1", 3), "ci");
  box.write("manifests/web.yaml", web("${TAG}", "${COUNT}"));
  expect((await box.check([])).code).not.toBe(0);
  declare(box, { files: "manifests", deployTime: ["TAG", "COUNT"] });
  expect(await box.plan()).toMatchObject({ code: 0, verdicts: ["unchanged"] });
  const refused = await box.fieldwise("apply -y manifests/web.yaml --field-manager other");
  expect([refused.code, refused.stdout + refused.stderr]).toEqual([
    expect.toSatisfy(Boolean),
    expect.stringContaining("pipeline fills in"),
  ]);
  await box.kubectl("set image deployment/web web=example.com/web:hotfix");
  expect(await box.check([])).toMatchObject({ code: 2, brief: [`unknown ${IMAGE}`] });
});

test("a chart's deploy-time values keep their types, hide no other change, and work without the record", async ({
  box,
}) => {
  const web = JSON.stringify(deployment({ image: "example.com/web:{{ .Values.tag | trunc 7 }}" })).replace(
    ":2,",
    ":{{ .Values.size | int }},",
  );
  const random = template("ConfigMap", "salt", "data: {salt: {{ randAlpha 9 }} }");
  writeChart(box, { tag: "", size: 1 }, { "web.yaml": web, "salt.yaml": random });
  await deployChart(box, "--set tag=3f2a9c1d00 --set size=3");
  declare(box, { helm: "chart", release: "app", deployTime: ["tag", "size"] });
  expect(await box.plan()).toMatchObject({
    code: 0,
    brief: ["regenerated .data.salt"],
    the: { "Deployment/web": { verdict: "unchanged" } },
  });
  await box.autoscale(deployment(), 5);
  expect((await box.check([])).brief).toContain("unknown .spec.replicas");
  const name = `reader-${box.namespace}`;
  await box.api.grant(
    { kind: "User", name },
    [{ apiGroups: ["", "apps"], resources: ["configmaps", "deployments"], verbs: ["get", "list"] }],
    box.namespace,
  );
  box.configure({ users: [name] });
  const { the, report } = await box.plan(`--context ${name}`);
  expect(report.unchecked[0].cause).toBe("helm-record");
  expect(the["Deployment/web"].findings).toMatchObject([{ code: "unknown", path: ".spec.replicas" }]);
  expect(JSON.stringify(the)).not.toContain("opaque");
});

helmfileTest("init declares what is deployed, sets the rest aside, and keeps what is there", async ({ box }) => {
  const chart = await publish(box);
  const other = `${box.namespace}-other`;
  await box.api.createNamespace(other);
  box.write("deploy/search.yaml", "mode: quiet\nzone: north\n");
  box.write(
    "deploy.sh",
    `helm repo add vendor ${chart.repo}\nhelm upgrade -i search vendor/${chart.helm} -f deploy/search.yaml\n`,
  );
  await deployChart(
    box,
    `--repo ${chart.repo} --version 1.0.0 -f deploy/search.yaml --set build=b17`,
    chart.helm,
    "search",
  );

  // These name no namespace, and are deployed to another than the context's.
  const [api, worker] = ["api", "worker"].map((name) => `${name}-${box.namespace}`);
  box.write("k8s/api.yaml", deployment({ name: api, image: "example.com/api:${TAG}" }));
  await box.kubectl(`apply -n ${other} -f -`, deployment({ name: api, image: "example.com/api:7" }));
  box.write("examples/one/map.yaml", configMap({}, "example-one"));
  box.write("examples/two/map.yaml", configMap({}, "example-two"));

  box.write("charts/worker/Chart.yaml", { apiVersion: "v2", name: worker, version: "1.0.0" });
  box.write(
    "charts/worker/templates/map.yaml",
    template("ConfigMap", worker, "data: {size: {{ .Values.size | quote }} }"),
  );
  box.write(
    "helmfile.yaml.gotmpl",
    `environments: {staging: {values: [{size: 1}]}, prod: {values: [{size: 5}]}}\n---\nreleases:\n  - {name: worker, namespace: ${box.namespace}, chart: charts/worker, values: [{size: {{ .Values.size }} }]}\n`,
  );
  await mustRun("helmfile", ["-e", "prod", "sync"], { cwd: box.cwd, env: box.env });
  await initRepository(box);
  await commit(box);

  expect((await box.fieldwise("init")).code).toBe(2);
  expect(existsSync(`${box.cwd}/.fieldwise.yaml`)).toBe(false);
  const before = "# Ours\r\nexclude: [docs]   # never deployed\r\nsources:\r\n- {files: k8s, context: elsewhere}\r\n";
  box.write(".fieldwise.yaml", before);
  box.write("docs/map.yaml", configMap({}, "docs"));
  const { code, stdout } = await box.fieldwise("init --yes");
  const text = box.read(".fieldwise.yaml");
  const context = "admin";
  expect([code, parse(text)], stdout).toEqual([
    0,
    {
      exclude: ["examples", "docs"],
      sources: [
        { files: "k8s", context: "elsewhere" },
        { helmfile: "helmfile.yaml.gotmpl", environment: "prod", context },
        {
          files: "k8s",
          namespace: other,
          deployTime: ["TAG"],
          manager: "kubectl-client-side-apply",
          mode: "client-side",
          context,
        },
        {
          ...chart,
          version: "1.0.0",
          release: "search",
          namespace: box.namespace,
          values: ["deploy/search.yaml"],
          deployTime: ["build"],
          context,
        },
      ],
    },
  ]);
  expect(text).toMatch(
    /^# Ours\r\n[^]*docs\] {3}# never deployed\r\nsources:\r\n- \{files: k8s, context: elsewhere\}\r\n/,
  );
  expect(await box.plan("--context admin")).toMatchObject({ code: 0, verdicts: Array(5).fill("unchanged") });
  expect((await box.fieldwise("init --yes")).stdout).toContain("There is nothing to add");
});

test("init leaves a guess and an unknown repository for the user to complete", async ({ box }) => {
  const chart = await publish(box);
  await deployChart(
    box,
    `--repo ${chart.repo} --version 1.0.0 -f ${box.write("values.yaml", `id: ${box.namespace}\n`)}`,
    chart.helm,
  );
  for (const stage of ["a", "b"]) box.write(`${stage}/map.yaml`, configMap({ stage }, "stage"));
  await box.apply(configMap({ stage: "c" }, "stage"), "ci");
  await box.fieldwise("init --yes");
  const text = box.read(".fieldwise.yaml");
  expect([parse(text), text.match(/# - \{ \w+: [\w-]+/g)]).toEqual([
    { sources: null },
    ["# - { files: a", "# - { files: b", `# - { helm: ${chart.helm}`],
  ]);
  expect((await box.check([])).code).toBe(2);
  expect((await box.fieldwise("init --yes")).stdout).toContain("There is nothing to add");

  box.write(
    ".fieldwise.yaml",
    text
      .replace("# - { files: a", "- { files: a")
      .replace("# - { helm", "- { helm")
      .replace("repo: URL", `repo: "${chart.repo}"`),
  );
  await box.fieldwise("init --yes");
  expect(await box.check([])).toMatchObject({ code: 0, verdicts: ["update", "unchanged", "unchanged", "unchanged"] });
});

test("init says why it could not try a source, and does not take that for a wrong context", async ({ box }) => {
  writeChart(box, {}, { "map.yaml": template("ConfigMap", "settings") });
  await deployChart(box);
  const { code, stderr } = await box.fieldwise("init --yes", { env: { PATH: "" } });
  expect([code, stderr]).toEqual([2, expect.stringContaining('"helm" was not found')]);
});
