// What makes a check green, and what a team can do about the rest.
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { application, deploy, installArgo } from "../controllers/argocd";
import { bootstrap, installFlux, kustomization } from "../controllers/flux";
import { commit, initRepository, runIn } from "../controllers/replay";
import { deployedRepository } from "../controllers/repositories";
import { deployChart, template, VALUES_AS_CONFIG_MAP, writeChart } from "../support/charts";
import { argoTest, fluxTest, renderTest as test } from "../support/fixtures";
import { configMap, deployment } from "../support/objects";
import type { Sandbox } from "../support/sandbox";

const gapsOf = ({ report }: any) => report.unchecked.map(({ cause, what }: any) => `${cause}: ${what}`);
const skippedIn = ({ report }: any) => (report.skipped ?? []).map(({ file }: any) => file);
const applyOverlay = (box: Sandbox, folder: string) =>
  box.kubectl(`apply --server-side --field-manager=ci -k ${folder}`);

async function inSync(box: Sandbox) {
  await initRepository(box);
  await box.apply(configMap({ a: "1", b: "1" }), "ci");
  box.write("app/settings.yaml", configMap({ a: "1", b: "1" }));
  await commit(box);
}

test("each changed file is read, excluded, plainly no input, or unchecked, and the printed entry accepts it", async ({
  box,
}) => {
  await inSync(box);
  for (const file of ["README.md", "src/main.go", "package.json", ".github/workflows/ci.yml", "compose.yaml"])
    box.write(file, "a: 1\n");
  expect((await box.check("--since main")).code).toBe(0);

  box.write("deploy/cache.yaml", "replicas: 3\n");
  box.write("deploy/main.jsonnet", "{}\n");
  box.write("deploy.sh", "helm upgrade cache vendor/cache\n");
  const unread = await box.check("--since main");
  expect([unread.code, gapsOf(unread)]).toEqual([
    2,
    ["unread-file: deploy.sh", "unread-file: deploy/cache.yaml", "unread-file: deploy/main.jsonnet"],
  ]);

  const [, entry] = /in \.fieldwise\.yaml: (- .*)/.exec((await box.fieldwise("check --since main")).stdout)!;
  box.write(".fieldwise.yaml", `exclude: [deploy.sh]\naccept:\n  ${entry}\n`);
  const { code, report } = await box.check("--since main");
  expect([code, report.unchecked.map(({ accepted }: any) => accepted)]).toEqual([0, [true, true]]);
});

test("an entry accepts only what it names, and one that matches nothing is reported", async ({ box }) => {
  await inSync(box);
  await box.patch(configMap({}), "oncall", { data: { a: "2", b: "2" } });
  const accepting = async (...entries: string[]) => {
    box.write(".fieldwise.yaml", `accept:\n${entries.map((entry) => `  - { code: conflict, ${entry} }\n`).join("")}`);
    return box.check([]);
  };
  const some = await accepting("path: .data.a, reason: A hotfix", "name: other, reason: Gone");
  expect([some.code, some.findings.map(({ accepted }) => accepted)]).toEqual([1, [true, undefined]]);
  expect(some.report.notes).toEqual([expect.stringMatching(/^\.fieldwise\.yaml:3: .* matches nothing/)]);
  expect((await accepting("kind: ConfigMap, source: app, path: .data, reason: A hotfix")).code).toBe(0);
  expect((await box.check("app --field-manager ci")).code).toBe(0);
  await expect(accepting("kind: ConfigMap")).rejects.toThrow('.fieldwise.yaml:2: "reason" must be');

  rmSync(join(box.cwd, ".fieldwise.yaml"));
  box.write("app/settings.yaml", configMap({ a: "2", b: "1" }));
  expect((await box.check("--accept conflict")).code).toBe(0);
  expect((await box.fieldwise("check --accept conflcit")).stderr).toContain("The codes are");
});

test("a file that cannot be read, or that has lost its apiVersion, is not passed over", async ({ box }) => {
  await inSync(box);
  symlinkSync("nowhere.yaml", join(box.cwd, "gone.yaml"));
  box.write("templated/web.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .name }}\n");
  const broken = await box.check([]);
  expect([broken.code, gapsOf(broken)]).toEqual([2, ["build: the files in .", "unread-file: templated/web.yaml"]]);
  expect(broken.report.unchecked[0].reason).toContain("Cannot read gone.yaml");

  box.write("app/settings.yaml", { ...configMap({ a: "1" }), apiVersion: undefined });
  expect(await box.check([])).toMatchObject({ code: 1, brief: ["invalid"] });
  symlinkSync("nowhere.yaml", join(box.cwd, ".fieldwise.yaml"));
  await expect(box.check([])).rejects.toThrow(".fieldwise.yaml:1: It cannot be read");
});

test("another cluster's overlay is skipped, unless it has changed or the live objects do not decide", async ({
  box,
}) => {
  await initRepository(box);
  const overlay = (name: string, more: object) =>
    box.write(`${name}/kustomization.yaml`, { resources: ["../base"], ...more });
  const scaled = (count: number) => ({ replicas: [{ name: "web", count }] });
  box.write("base/web.yaml", deployment());
  box.write("base/kustomization.yaml", { resources: ["web.yaml"] });
  overlay("prod", scaled(6));
  overlay("staging", scaled(1));
  overlay("test", { namespace: `${box.namespace}-absent` });
  await commit(box);
  await applyOverlay(box, "prod");
  const calm = await box.check([]);
  expect([calm.code, calm.verdicts, skippedIn(calm)]).toEqual([0, ["unchanged"], ["staging", "test"]]);

  overlay("staging", scaled(2));
  expect((await box.check([])).verdicts).toEqual(["unchanged", "update"]);
  overlay("prod", scaled(7));
  const tie = await box.check([]);
  expect([tie.code, gapsOf(tie)]).toEqual([
    2,
    ["prod", "staging"].map((name) => `guess: whether ${name} is deployed to this cluster`),
  ]);
});

test("drift is told from an ordinary change, also in the same object and in the editor", async ({ box, startLsp }) => {
  await initRepository(box);
  const web = (image: string) => deployment({ image, container: { env: [{ name: "LEVEL", value: "info" }] } });
  box.write("app/web.yaml", web("example.com/web:1"));
  box.write("app/kustomization.yaml", { resources: ["web.yaml"] });
  await commit(box);
  await applyOverlay(box, "app");
  await runIn(box, "git", ["checkout", "--quiet", "-b", "topic"]);
  box.write("app/web.yaml", web("example.com/web:2"));
  await commit(box);
  expect(await box.check("--strict")).toMatchObject({ code: 0, verdicts: ["update"], brief: [] });

  await box.kubectl("scale deployment/web --replicas=0");
  await box.kubectl("set env deployment/web LEVEL-");
  const drifted = ["drift .spec.replicas", 'drift .spec.template.spec.containers[name="web"].env'];
  expect(await box.check("--since main")).toMatchObject({ code: 0, brief: drifted });
  expect((await box.check("--fail-on drift")).code).toBe(1);
  const lsp = await startLsp();
  await lsp.open("app/web.yaml", box.read("app/web.yaml"));
  expect(lsp.diagnostics("app/web.yaml").map(({ code }) => code)).toEqual(["drift", "drift"]);
});

test("only the hooks that the deploy runs are reported, and one that stays fails as Helm does", async ({ box }) => {
  const hook = (name: string, annotations: string) => template("ConfigMap", name, `  annotations: { ${annotations} }`);
  writeChart(
    box,
    { a: "1" },
    {
      "settings.yaml": VALUES_AS_CONFIG_MAP,
      "first.yaml": hook("first", "helm.sh/hook: pre-install"),
      "each.yaml": hook("each", 'helm.sh/hook: "pre-install,pre-upgrade"'),
      "test.yaml": hook("test", "helm.sh/hook: test"),
    },
  );
  const hooksOf = async () => {
    const { code, report } = await box.check("--helm chart --release app --server");
    return [
      code,
      ...report.objects.filter(({ hook }: any) => hook).map(({ name, verdict }: any) => `${name} ${verdict}`),
    ];
  };
  expect(await hooksOf()).toEqual([0, "each create", "first create"]);
  await deployChart(box, "--server-side=false");
  expect(await hooksOf()).toEqual([0, "each create"]);

  box.write(
    "chart/templates/each.yaml",
    hook("each", "helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-failed"),
  );
  expect(await hooksOf()).toEqual([1, "each invalid"]);
  await expect(deployChart(box)).rejects.toThrow("already exists");

  box.write("chart/templates/each.yaml", hook("each", "helm.sh/hook: pre-upgrade").replace("name:", "generateName:"));
  expect(await hooksOf()).toEqual([1, "eachxxxxx invalid"]);
  await expect(deployChart(box)).rejects.toThrow("resource name may not be empty");
});

test("a release with the chart's name and unknown templates is a guess", async ({ box }) => {
  await initRepository(box);
  writeChart(box, { a: "1" }, { "settings.yaml": VALUES_AS_CONFIG_MAP });
  await commit(box);
  writeChart(box, { a: "1" }, { "settings.yaml": template("ConfigMap", "theirs") }, "../theirs");
  await deployChart(box, "", "../theirs", "theirs");
  const result = await box.check([]);
  expect([result.code, gapsOf(result)]).toEqual([
    2,
    [`guess: whether release "theirs" in namespace "${box.namespace}" is of this chart`],
  ]);
});

test("a renderer that takes gigabytes is stopped", async ({ box }) => {
  const growing = '{{ $all := list }}{{ range until 400 }}{{ $all = append $all (repeat 20000000 "x") }}{{ end }}';
  writeChart(box, {}, { "all.yaml": growing });
  const { code, stderr } = await box.fieldwise("check --helm chart --release app");
  expect([code, stderr]).toEqual([2, expect.stringContaining("took more than 1536 MiB of memory")]);
});

fluxTest("a setting that is not modelled is unchecked by name", async ({ box }) => {
  await Promise.all([installFlux(box), initRepository(box)]);
  box.write("gate/app/settings.yaml", configMap({ a: "1" }));
  const child = kustomization("app", box.namespace, { path: "./gate/app", targetNamespace: box.namespace, wait: true });
  box.write("gate/cluster/app.yaml", child);
  await commit(box);
  await bootstrap(box, { path: "./gate/cluster" });
  expect((await box.check([])).code).toBe(0);

  box.write("gate/cluster/app.yaml", { ...child, spec: { ...child.spec, ofNextYear: true } });
  expect(gapsOf(await box.check([]))).toEqual([
    `setting: spec.ofNextYear of the Flux Kustomization ${box.namespace}/app`,
  ]);

  box.write("gate/cluster/app.yaml", child);
  const source = { apiVersion: "source.toolkit.fluxcd.io/v1", kind: "GitRepository", metadata: { name: "deploy" } };
  await box.patch(source, "flux", { spec: { include: [{ repository: { name: "other" } }] } });
  expect(gapsOf(await box.check([]))).toContain(
    `setting: spec.include of the Flux GitRepository ${box.namespace}/deploy`,
  );
});

fluxTest("a deleted file counts for the sources that need it, although they no longer read it", async ({ box }) => {
  await deployedRepository(box, "Flux");
  rmSync(join(box.cwd, "shop/cluster/a-variables.yaml"));
  expect(gapsOf(await box.check("--since HEAD"))).toEqual([
    "setting: what the Flux Kustomization app does without ConfigMap/variables",
  ]);
  await runIn(box, "git", ["checkout", "--quiet", "."]);
  rmSync(join(box.cwd, "shop/base/kustomization.yaml"));
  expect(gapsOf(await box.check("--since HEAD"))).toEqual([`build: the Flux Kustomization ${box.namespace}/app`]);
});

argoTest(
  "Applications that deploy copies of themselves end at the stated limit, and Apply leaves hooks out",
  async ({ box }) => {
    await Promise.all([installArgo(box), initRepository(box)]);
    box.write("gate/web/settings.yaml", configMap({ a: "1" }));
    const web = application(box, "web", { path: "gate/web" });
    await deploy(box, web);
    const hook = configMap({}, "before", { annotations: { "argocd.argoproj.io/hook": "PreSync" } });
    box.write("gate/web/hook.yaml", hook);
    box.write("gate/web/settings.yaml", configMap({ a: "2" }));
    expect((await box.fieldwise("apply gate/web --field-manager auto --yes")).code).toBe(0);
    expect([(await box.live(configMap({}))).data, await box.live(hook)]).toEqual([{ a: "2" }, undefined]);

    writeChart(
      box,
      {},
      { "next.yaml": JSON.stringify(application(box, "{{ .Release.Name }}x", { path: "gate/loop" })) },
      "gate/loop",
    );
    await box.apply(application(box, "loop", { path: "gate/loop" }), "argocd-server");
    expect(gapsOf(await box.check([]))).toEqual(["limit: the definitions that are generated further down"]);
  },
);

test("an input goes only to the context that it is declared for", async ({ box }) => {
  const dev = `${box.namespace}-dev`;
  await box.api.createNamespace(dev);
  await box.kubectl(`config set-context dev --cluster=local --user=admin --namespace=${dev}`);
  box.write("dev/settings.yaml", configMap({ a: "1" }));
  box.write("dev/kustomization.yaml", { resources: ["settings.yaml"] });
  box.write(".fieldwise.yaml", "sources: [{ kustomize: dev, context: dev }]\n");
  expect((await box.check("-k dev")).report.objects).toMatchObject([{ context: "dev", namespace: dev }]);

  const refused = await box.fieldwise("apply -k dev --yes");
  expect([refused.code, await box.live(configMap({}))]).toEqual([2, undefined]);
  const [advice] = /--context \w+/.exec(refused.stderr)!;
  expect((await box.fieldwise(`apply -k dev --yes ${advice}`)).code).toBe(0);
  expect((await box.live(configMap({}, "settings", { namespace: dev }))).data).toEqual({ a: "1" });
});

test("a placeholder is unknown and never written, but a shell's variable in a command is meant", async ({ box }) => {
  const container = { args: ["echo ${HOME}"], env: [{ name: "DIR", value: "${HOME}" }] };
  box.write("web.yaml", deployment({ container, image: "example.com/web:${TAG}" }));
  expect(await box.check("web.yaml")).toMatchObject({
    code: 2,
    brief: ['unknown .spec.template.spec.containers[name="web"].image'],
  });
  expect([(await box.fieldwise("apply web.yaml --yes")).code, await box.live(deployment())]).toEqual([2, undefined]);
  box.write("web.yaml", deployment({ container }));
  expect((await box.fieldwise("apply web.yaml --yes")).code).toBe(0);
});

test("a key that leaves stringData stays after a client-side apply, and a finding says so", async ({ box }) => {
  const login = (stringData: object) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData });
  await box.kubectl(`apply -f ${box.write("login.yaml", login({ user: "a", old: "b" }))}`);
  box.write("login.yaml", login({ user: "a" }));
  expect((await box.check("login.yaml --client-side")).brief).toEqual(["survives .data.old"]);
  await box.kubectl("apply -f login.yaml");
  expect(Object.keys((await box.live(login({}))).data)).toEqual(["old", "user"]);
});

test("the advice about a manager that is named like a flag can be run", async ({ box }) => {
  await box.apply(configMap({ a: "1", b: "1" }), "ci");
  await box.apply(configMap({ b: "1" }), "-A");
  box.write("settings.yaml", configMap({ a: "1" }));
  const [{ message }] = (await box.check("settings.yaml --field-manager ci")).findings;
  const words = /fieldwise (retire .*)/.exec(message)![1].split(" ");
  expect((await box.fieldwise(words.toSpliced(1, 0, "--yes"))).code).toBe(0);
  expect(await box.owners(configMap({}))).toEqual(["ci"]);
});

test("a scan finds hotfixes by kubectl apply, and an edit to a ConfigMap of one key", async ({ box }) => {
  const names = ["edited", "client", "server"];
  const map = (name: string, a: string) => configMap(name === "edited" ? { a } : { a, b: "1", c: "1" }, name);
  for (const name of names) await box.apply(map(name, "1"), "ci");
  await box.kubectl("create configmap by-hand --from-literal=a=1");
  await box.kubectl(["patch", "configmap/edited", "-p", '{"data":{"a":"2"}}']);
  await box.kubectl("apply -f -", map("client", "2"));
  await box.kubectl("apply --server-side --force-conflicts -f -", map("server", "2"));
  const { objects } = JSON.parse((await box.fieldwise("scan configmaps -o json")).stdout);
  expect(
    objects.flatMap(({ name, findings }: any) => findings.map(({ code, path }: any) => `${name} ${code} ${path}`)),
  ).toEqual(names.toSorted().map((name) => `${name} hand-edit .data.a`));
});

argoTest("a checkout with CRLF is no change to a chart that a controller renders", async ({ box }) => {
  await Promise.all([installArgo(box), initRepository(box)]);
  const body = 'data: { file: {{ .Files.Get "app.conf" | quote }} }';
  writeChart(box, {}, { "map.yaml": template("ConfigMap", "settings", body) }, "gate/chart");
  box.write("gate/chart/app.conf", "a=1\nb=2\n");
  await commit(box);
  await deploy(box, application(box, "web", { path: "gate/chart" }));
  await runIn(box, "git", ["config", "core.autocrlf", "true"]);
  rmSync(join(box.cwd, "gate"), { recursive: true });
  await runIn(box, "git", ["checkout", "--quiet", "."]);
  expect(box.read("gate/chart/app.conf")).toBe("a=1\r\nb=2\r\n");
  expect(await box.check([])).toMatchObject({ code: 0, verdicts: ["unchanged"] });
});
