// A pipeline's own command line, and the commands that Fieldwise prints.
import { join } from "node:path";
import { expect, inject } from "vitest";
import { SHELLS } from "../../../server/src/findings/advice/shells";
import { flagsIn } from "../../../server/src/sources/deployer-flags";
import { INSTALL_FLAGS, UPGRADE_FLAGS } from "../../../server/src/sources/helm/flags";
import { APPLY_FLAGS } from "../../../server/src/sources/kubectl/flags";
import { deployChart, mustHelm, template, VALUES_AS_CONFIG_MAP, writeChart } from "../../support/charts";
import { renderTest as test } from "../../support/fixtures";
import { configMap, deployment } from "../../support/objects";
import { mustRun, run } from "../../support/process";
import { orSkip, powerShellFolder } from "../../support/programs";

const { helm, helm3 } = inject("render") ?? {};
const SETTINGS = configMap({});

test.runIf(helm3)(
  "every flag in the help of Helm 3 and 4 and of kubectl is modelled, ignored or unchecked",
  async ({ box }) => {
    const ofHelm = async (program: string, command: string) =>
      Array.from(
        (await mustRun(program, [command, "--help"], { env: box.env })).matchAll(
          /^ {2}(?:-(\w), | {4})--([\w-]+)( \S+)?/gm,
        ),
        ([, short, name, type]) => ({ name, short, type: type && !type.includes("[=") ? "string" : "boolean" }),
      );
    const help = (await box.kubectl("apply --help")) + (await box.kubectl("options"));
    const ofKubectl = Array.from(help.matchAll(/^ {4}(?:-(\w), )?--([\w-]+)=(.*):$/gm), ([, short, name, usual]) => {
      // These three have a value of their own when they stand alone.
      const isSwitch = /^(true|false)$/.test(usual) || ["dry-run", "cascade", "validate"].includes(name);
      return { name, short, type: isSwitch ? "boolean" : "string" };
    });
    const lists = [
      [UPGRADE_FLAGS, [...(await ofHelm(helm!, "upgrade")), ...(await ofHelm(helm3!, "upgrade"))]],
      [INSTALL_FLAGS, [...(await ofHelm(helm!, "install")), ...(await ofHelm(helm3!, "install"))]],
      [APPLY_FLAGS, ofKubectl],
    ] as const;
    for (const [table, listed] of lists) {
      expect(listed.length).toBeGreaterThan(45);
      const known = flagsIn(table);
      expect(listed.map(({ name }) => ({ name, short: known.get(name)?.short, type: known.get(name)?.type }))).toEqual(
        listed,
      );
    }
  },
);

test("a Helm command is refused where Helm refuses it, and a flag that is not modelled is named", async ({ box }) => {
  writeChart(box, { mode: "calm" }, { "map.yaml": VALUES_AS_CONFIG_MAP });
  const both = async (line: string) => {
    const { code, findings } = await box.check(`-- helm ${line}`);
    return [code, findings[0]?.message, (await box.helm(`${line} --disable-openapi-validation`)).code];
  };
  expect(await both("upgrade app chart")).toEqual([1, expect.stringContaining("Add --install"), 1]);
  expect(await both("install --server-side app chart --wait=hookOnly -o json")).toEqual([0, undefined, 0]);
  expect(await both("install app chart")).toEqual([1, expect.stringContaining("there already is a release"), 1]);
  expect(await both(`-n=${box.namespace} upgrade -i app chart --set mode=loud --timeout 1m`)).toEqual([
    0,
    undefined,
    0,
  ]);

  for (const line of [
    "-- helm upgrade app chart --force-replace --brand-new=hunter2",
    "--helm chart --release app --atomic --force-replace",
  ]) {
    const { code, report } = await box.check(line);
    expect([code, report.unchecked[0].what]).toEqual([2, "what --force-replace does"]);
    expect(JSON.stringify(report)).not.toContain("hunter2");
  }
  const { stdout } = await box.fieldwise("check --helm chart --release app --force-replace");
  expect(stdout).not.toContain("To deploy it");
  await box.patch(configMap({}), "hotfix", { data: { mode: "urgent" } });
  const forced = await box.fieldwise("check --helm chart --release app --force-conflicts");
  expect([forced.code, forced.stdout]).toEqual([
    1,
    expect.stringMatching(/^If you do mean to overwrite .*: helm upgrade .*--force-conflicts/m),
  ]);
  expect(forced.stdout).not.toContain("To deploy it");
  expect(await box.fieldwise("apply -y -- helm upgrade app chart")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Use plan or check"),
  });
});

test.runIf(helm3)("the Helm that a command names is the one that renders, with its post-renderer", async ({ box }) => {
  writeChart(box, { mode: "calm" }, { "map.yaml": VALUES_AS_CONFIG_MAP });
  box.write("post.sh", '#!/bin/sh\nsed "s/calm/$1/"\n');
  const line =
    "upgrade --install app chart --disable-openapi-validation --post-renderer ./post.sh --post-renderer-args";
  await mustRun(helm3!, `${line} first`.split(" "), { cwd: box.cwd, env: box.env });
  const { the } = await box.plan(`-- ${helm3} ${line} second`);
  expect(the["ConfigMap/settings"]).toMatchObject({ mode: "client-side", changes: [{ old: "first", new: "second" }] });
});

test("kubectl's preferences choose the mode, and pruning by label is unchecked", async ({ box }) => {
  await box.apply(configMap({ a: "1" }), "other");
  const line = `apply -f ${box.write("map.yaml", configMap({ a: "2" }))}`;
  expect((await box.check(`-- kubectl ${line}`)).verdicts).toEqual(["overwrite"]);
  const pruning = await box.check(`-- kubectl ${line} --prune -l a=b --validate=false`);
  expect(pruning.report.unchecked.map(({ what }: any) => what)).toEqual([
    "what --selector does",
    "what --validate does",
    "what --prune does",
  ]);
  const defaults = [{ command: "apply", options: [{ name: "server-side", default: "true" }] }];
  box.write("../.kube/kuberc", { apiVersion: "kubectl.config.k8s.io/v1beta1", kind: "Preference", defaults });
  expect((await box.check(`-- kubectl ${line}`)).verdicts).toEqual(["conflict"]);
  await expect(box.kubectl(line)).rejects.toThrow("conflict");
});

test("an ApplySet prunes a kind that no file has any more, and no route writes its objects", async ({ box }) => {
  box.env.KUBECTL_APPLYSET = "true";
  const line = `apply -n ${box.namespace} -f manifests --prune --applyset`;
  box.write("manifests/map.yaml", SETTINGS);
  box.write("manifests/web.yaml", deployment());
  await box.kubectl(`${line} shop`);
  box.write("manifests/web.yaml", "");
  expect((await box.check(`-- kubectl ${line} shop`)).verdicts).toEqual(["unchanged", "delete"]);
  // The parent is a Secret, which this user may not read.
  const name = `reader-${box.namespace}`;
  const rule = { apiGroups: ["", "apps"], resources: ["configmaps", "deployments"], verbs: ["get", "list"] };
  await box.api.grant({ kind: "User", name }, [rule], box.namespace);
  box.configure({ users: [name] });
  const asReader = await box.check(`--context ${name} -- kubectl ${line} shop`);
  expect([asReader.code, asReader.report.unchecked]).toMatchObject([2, [{ what: 'what the ApplySet "shop" prunes' }]]);

  expect(await box.fieldwise("init --yes")).toMatchObject({ code: 0 });
  expect(box.read(".fieldwise.yaml")).toContain("applyset: shop");
  expect((await box.check("manifests/map.yaml --field-manager auto")).verdicts).toEqual(["unchanged"]);
  expect(await box.fieldwise("apply -y manifests/map.yaml")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ApplySet"),
  });
  expect(await box.kubectl(`${line} shop`)).toContain("deployment.apps/web pruned");
});

test("--releases tells which of Helm 3's releases the move to server-side apply stops", async ({ box }) => {
  const own = (body: string) => template("ConfigMap", "{{ .Release.Name }}", body);
  const container = (more: object) => JSON.stringify(deployment({ name: "{{ .Release.Name }}", container: more }));
  const charts = {
    calm: own("data: {a: b}"),
    patched: own("data: {a: b}"),
    extended: own("data: {a: b}"),
    scaled: container({}),
    misspelt: container({ imagePulPolicy: "Always" }),
    twice: container({
      env: [
        { name: "A", value: "1" },
        { name: "A", value: "2" },
      ],
    }),
    hooked: `${own("")}---\n${template("ConfigMap", "hook", "  annotations: {helm.sh/hook: pre-upgrade}\ndata: {a: b}\ndatta: {}")}`,
  };
  for (const [name, text] of Object.entries(charts)) {
    writeChart(box, {}, { "all.yaml": text }, name);
    await mustRun(helm3!, ["install", name, name, "--disable-openapi-validation"], { cwd: box.cwd, env: box.env });
  }
  await box.patch(configMap({}, "patched"), "hotfix", { data: { a: "c" } });
  await box.patch(configMap({}, "extended"), "hotfix", { data: { more: "c" } });
  await box.autoscale(deployment({ name: "scaled" }), 7);

  const { code, report } = await box.check("--releases --server-side=true");
  const upgrade = async (name: string, flags: string) => {
    const { code, stderr } = await box.helm(`upgrade ${name} ${name} --disable-openapi-validation ${flags}`);
    return code === 0 ? "ready" : /conflict/.test(stderr) ? "conflict" : "invalid";
  };
  const [predicted, real]: Record<string, string>[] = [{}, {}];
  for (const name of Object.keys(charts)) {
    const verdicts = report.objects
      .filter(({ source }: any) => source.startsWith(`${name} `))
      .map(({ verdict }: any) => verdict);
    predicted[name] = ["invalid", "conflict", "unknown"].find((one) => verdicts.includes(one)) ?? "ready";
    real[name] = await upgrade(name, "--server-side=true");
  }
  expect([code, predicted, new Set(Object.values(real)).size]).toEqual([1, real, 3]);
  expect(report.notes.join("\n")).toMatch(
    /misspelt .* refused.*--server-side=false[^]*patched .* conflict.*--force-conflicts[^]*2 of 7 releases/,
  );
  expect([
    await upgrade("patched", "--server-side=true --force-conflicts"),
    await upgrade("misspelt", "--server-side=false"),
  ]).toEqual(["ready", "ready"]);

  box.configure({ users: ["nobody"] });
  const blind = await box.check("--releases -A --server-side=true --context nobody");
  expect([blind.code, blind.report.unchecked]).toMatchObject([2, [{ cause: "permission" }]]);
});

const powerShell = await orSkip("the tests of PowerShell", powerShellFolder());

test.runIf(powerShell)(
  "a printed command means the same in PowerShell, and stops there without its variable",
  async ({ box }) => {
    const env = {
      ...box.env,
      DOTNET_ROOT: join(powerShell!, "lib/dotnet"),
      POWERSHELL_TELEMETRY_OPTOUT: "1",
      POWERSHELL_UPDATECHECK: "Off",
    };
    const inPowerShell = (line: string, more = {}) =>
      run(join(powerShell!, "bin/pwsh"), ["-NoProfile", "-NonInteractive", "-Command", line], {
        cwd: box.cwd,
        env: { ...env, ...more },
      });
    const words = [
      "a,b",
      "@x",
      "it's",
      "it\u2019s",
      '.a[name="x y"]',
      "$HOME",
      "1.10",
      "--",
      "-a.b",
      "--set=a.b",
      "a;b",
      "`n",
      "(x)",
      "x=1",
    ];
    const echo = await inPowerShell(
      `node -p 'JSON.stringify(process.argv.slice(2))' first ${words.map(SHELLS.powershell.word).join(" ")}`,
    );
    expect(JSON.parse(echo.stdout)).toEqual(words);

    writeChart(
      box,
      {},
      { "login.yaml": template("Secret", "login", "stringData: {password: {{ .Values.password | quote }} }") },
    );
    await deployChart(box, "--set password=first-password");
    const { stdout } = await box.fieldwise("check --helm chart --release app --set password=second-password", {
      env: { PSModulePath: "modules" },
    });
    const [, command] = /^To deploy it: (.*)$/m.exec(stdout)!;
    expect((await inPowerShell(command)).code).not.toBe(0);
    expect((await run("bash", ["-c", command], { cwd: box.cwd, env: box.env })).code).not.toBe(0);
    expect(await mustHelm(box, "get values app")).toContain("first-password");
    expect(await inPowerShell(command, { HELM_VALUE_1: "second password" })).toMatchObject({ code: 0 });
    expect(await mustHelm(box, "get values app")).toContain("password: second password");
  },
);
