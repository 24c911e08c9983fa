// A helmfile's plan, against what the real `helmfile sync` then does.
import { existsSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { stringify } from "yaml";
import { commit, initRepository } from "../../controllers/replay";
import { mustHelm, serveCharts, template, VALUES_AS_CONFIG_MAP, writeChart } from "../../support/charts";
import { helmfileTest as test } from "../../support/fixtures";
import { configMap } from "../../support/objects";
import { run } from "../../support/process";
import { wrongChanges } from "../../support/real-changes";
import { lineOf, type Sandbox } from "../../support/sandbox";

const OWN_MAP = VALUES_AS_CONFIG_MAP.replace("settings", "{{ .Release.Name }}").replace(
  /\{\{- toYaml.*/,
  "{{- range $key, $value := .Values }}\n  {{ $key }}: {{ toJson $value | quote }}\n  {{- end }}",
);

const helmfile = (box: Sandbox, args: string) => run("helmfile", args.split(" "), { cwd: box.cwd, env: box.env });
const declare = (box: Sandbox, entry: object) => box.write(".fieldwise.yaml", { sources: [entry] });
const replaceIn = (box: Sandbox, file: string, old: string, text: string) => {
  expect(box.read(file)).toContain(old);
  box.write(file, box.read(file).replace(old, text));
};

async function liveMaps(box: Sandbox): Promise<Record<string, any>> {
  const { items } = JSON.parse(await box.kubectl("get configmaps -o json --show-managed-fields"));
  return Object.fromEntries(items.map((item: any) => [item.metadata.name, item]));
}

async function writeTenReleases(box: Sandbox): Promise<void> {
  const name = `app-${box.namespace}`;
  for (const [version, extra] of [
    ["1.0.0", { "old.yaml": template("ConfigMap", "{{ .Release.Name }}-old") }],
    ["1.1.0", { "new.yaml": template("ConfigMap", "{{ .Release.Name }}-new") }],
    ["1.2.0", {}],
  ] as const) {
    writeChart(box, { from: version }, { "map.yaml": OWN_MAP, ...extra }, "published");
    await mustHelm(box, `package published --version ${version} -d ${box.home}/site`);
    rmSync(`${box.cwd}/published`, { recursive: true });
  }
  writeChart(box, { mode: "calm" }, { "map.yaml": OWN_MAP }, "charts/app");
  box.write("env/base.yaml", { environments: { default: {}, prod: { values: ["env/prod.yaml.gotmpl"] } } });
  box.write("env/prod.yaml.gotmpl", "size: {{ add 1 3 }}\nextra: {enabled: true}\ntier: gold\n");
  box.write("values/plain.yaml", "mode: quiet\nflag: yes\nbig: 20260101\n");
  box.write(
    "values/sized.yaml.gotmpl",
    "{{ if .Values.size }}\nsize: {{ .Values.size }}\n{{ end }}\nowner: {{ .Release.Name }}\nnote: one\n",
  );
  box.write("values/by-name-a.yaml", "mode: a\n");
  box.write(
    "team/helmfile.yaml",
    `environments: {prod: {}}\n---\nreleases:\n  - {name: nested, namespace: ${box.namespace}, chart: ../charts/app, values: [own.yaml]}\n`,
  );
  box.write("team/own.yaml", "team: one\n");
  box.write(
    "helmfile.yaml.gotmpl",
    `bases: [env/base.yaml]
---
repositories: [{name: site, url: "${await serveCharts(box)}"}]
helmDefaults: {wait: false, historyMax: 3, disableOpenAPIValidation: true}
helmfiles: [team/helmfile.yaml]
templates:
  usual: {namespace: ${box.namespace}, chart: ./charts/app}
  named: {missingFileHandler: Warn, values: ["values/{{\`{{ .Release.Name }}\`}}.yaml"]}
releases:
  - {name: plain, inherit: [{template: usual}], values: [values/plain.yaml]}
  - {name: sized, inherit: [{template: usual}], values: [values/plain.yaml, values/sized.yaml.gotmpl]}
  - name: inline
    inherit: [{template: usual}]
    labels: {tier: front}
    values:
      - tier: {{ .Values.tier }}
        colour: red
    set:
      - {name: list, values: [1, "a,b"]}
      - name: count
        value: 20260102
  - {name: by-name-a, inherit: [{template: usual}, {template: named}]}
  - {name: by-name-b, inherit: [{template: usual}, {template: named}]}
  - {name: remote, namespace: ${box.namespace}, chart: site/${name}, version: 1.0.0}
  - {name: leaving, inherit: [{template: usual}], installed: true}
  - {name: optional, inherit: [{template: usual}], condition: extra.enabled}
  - {name: forced, inherit: [{template: usual}], forceConflicts: true}
  # next
`,
  );
}

test("the plan for a helmfile of ten releases is what helmfile sync then does", async ({ box }) => {
  await writeTenReleases(box);
  expect(await helmfile(box, "-e prod sync")).toMatchObject({ code: 0 });
  declare(box, { helmfile: "helmfile.yaml.gotmpl", environment: "prod" });
  await initRepository(box);
  await commit(box);
  const inSync = await box.plan();
  expect([inSync.code, inSync.report.unchecked, inSync.verdicts]).toEqual([0, [], Array(11).fill("unchanged")]);

  replaceIn(box, "values/sized.yaml.gotmpl", "note: one", "note: two");
  expect((await box.plan("--since main")).report.objects.map(({ name }: any) => name)).toEqual(["sized"]);
  replaceIn(box, "env/prod.yaml.gotmpl", "add 1 3", "add 1 5");
  replaceIn(box, "env/prod.yaml.gotmpl", "true", "false");
  replaceIn(box, "values/plain.yaml", "mode: quiet\n", "");
  replaceIn(box, "team/own.yaml", "one", "two");
  box.write("values/by-name-b.yaml", "mode: b\n");
  for (const [old, text] of [
    ["colour: red", "colour: blue"],
    ["20260102", "20260103"],
    ["version: 1.0.0", "version: 1.1.0"],
    ["installed: true", "installed: false"],
    ["# next", "- {name: added, inherit: [{template: usual}]}"],
  ])
    replaceIn(box, "helmfile.yaml.gotmpl", old, text);
  await box.patch(configMap({}, "forced"), "hotfix", { data: { mode: "loud" } });

  const [declared, named] = [await box.plan(), await box.plan("--helmfile helmfile.yaml.gotmpl -e prod")];
  expect(named.report.objects).toEqual(declared.report.objects);
  const before = await liveMaps(box);
  expect(await helmfile(box, "-e prod sync")).toMatchObject({ code: 0 });
  const after = await liveMaps(box);
  const realVerdict = (name: string) =>
    !before[name]
      ? "create"
      : !after[name]
        ? "delete"
        : wrongChanges([], before[name], after[name]).length > 0
          ? "update"
          : "unchanged";
  const real = Object.keys({ ...before, ...after }).map((name) => [
    name,
    name === "forced" ? "overwrite" : realVerdict(name),
  ]);
  // A release whose condition is off is neither upgraded nor uninstalled.
  expect(Object.fromEntries(declared.report.objects.map(({ name, verdict }: any) => [name, verdict]))).toEqual(
    Object.fromEntries(real.filter(([name, verdict]) => name !== "optional" || verdict !== "unchanged")),
  );
  const staying = declared.report.objects.filter(({ name }: any) => before[name] && after[name]);
  expect(staying.flatMap(({ name, changes }: any) => wrongChanges(changes, before[name], after[name]))).toEqual([]);
  const linesOf = (name: string) =>
    declared.the[`ConfigMap/${name}`].changes.flatMap((change: any) => (change.file ? lineOf(box, change) : []));
  expect(["sized", "inline", "nested", "by-name-b"].flatMap(linesOf)).toEqual([
    "charts/app/values.yaml:1 mode: calm",
    "values/sized.yaml.gotmpl:5 note: two",
    "values/sized.yaml.gotmpl:2 size: {{ .Values.size }}",
    "helmfile.yaml.gotmpl:17 colour: blue",
    "helmfile.yaml.gotmpl:21 value: 20260103",
    "team/own.yaml:1 team: two",
    "values/by-name-b.yaml:1 mode: b",
  ]);
  expect((await box.check("-- helmfile -e prod -l tier=front apply --suppress-secrets")).verdicts).toEqual([
    "unchanged",
  ]);
});

function writeOneRelease(box: Sandbox): { release: string; canary: string; program: string } {
  writeChart(box, { mode: "calm" }, { "map.yaml": OWN_MAP });
  const canary = `${box.home}/ran`;
  box.write("tool.sh", `#!/bin/sh\ntouch ${canary}\necho v4.0.0\n`);
  return { release: `name: app, namespace: ${box.namespace}, chart: ./chart`, canary, program: `${box.cwd}/tool.sh` };
}

test("a declared helmfile starts no program and reads no secret store, however it spells that", async ({ box }) => {
  const { release, canary, program } = writeOneRelease(box);
  const one = (more = "") => `releases:\n  - {${release}${more}}\n`;
  const hook = `[{events: [prepare], command: ${program}}]`;
  const [address, stored] = [
    `ref+exec://${program}`,
    `ref+file://${box.write("../password", "hunter2-stored")}`.replace("..", box.home),
  ];
  const [main, values] = ["helmfile.yaml.gotmpl", "values.yaml.gotmpl"];
  const withValues = { [main]: one(`, values: [${values}]`) };
  const cases: [reason: string, files: Record<string, string>][] = [
    ["exec or readFile", { [main]: `${one()}# {{ exec "${program}" list }}` }],
    ["exec or readFile", { ...withValues, [values]: `a: {{ envExec dict "${program}" list }}` }],
    ["hooks", { [main]: `hooks: ${hook}\n${one()}` }],
    ["hooks", { [main]: one(`, {{ print "ho" "oks" }}: ${hook}`) }],
    ["hooks", { [main]: `${one()}{{ print "--" "-" }}\n"ho\\x6fks": ${hook}\n` }],
    ["hooks", { [main]: `bases: [base.yaml]\n---\n${one()}`, "base.yaml": `releases: []\n"ho\\x6fks": ${hook}\n` }],
    [
      "hooks",
      { [main]: "helmfiles: [sub.yaml]\n", "sub.yaml": `templates: {a: &a {hooks: ${hook}}}\n${one(", <<: *a")}` },
    ],
    [
      "outside the repository",
      { [main]: `bases: [${box.cwd}/base.yaml]\n---\n${one()}`, "base.yaml": `hooks: ${hook}\n` },
    ],
    [
      "outside the repository",
      { [main]: `helmfiles: [${"../".repeat(30)}${box.cwd}/sub.yaml]\n`, "sub.yaml": `hooks: ${hook}\n${one()}` },
    ],
    ["Cannot read the helmfile", { [main]: `bases: [_evil.tpl]\n---\n${one()}`, "_evil.tpl": `hooks: ${hook}\n` }],
    [
      "makes another template",
      {
        [main]: `environments: {default: {values: [e.yaml]}}\n---\n${one(", version: '{{`{{ .Values.releases }}`}}'")}`,
        "e.yaml": `releases: [{values: [{a: '{{ fetchSecretValue "${address}" }}'}]}]\n`,
      },
    ],
    ["program of its own choice", { [main]: `helmBinary: ${program}\n${one()}` }],
    ["rebuilds a chart", { [main]: one(`, forceNamespace: x, values: [{a: "${address}"}]`) }],
    ["makes another template", { [main]: `${one()}# {{ tpl (print "{{ fetchSecret" "Value \`${address}\` }}") . }}` }],
    ["makes another template", { [main]: one(`, version: '{{ print "{{ fetchSecret" "Value \`${address}\` }}" }}'`) }],
    [
      "makes another template",
      { [main]: `${one()}# {{ include "a" . }}`, "_a.tpl": '{{ define "a" }}{{ tpl "" . }}{{ end }}' },
    ],
    [
      "secrets of an environment",
      { [main]: `environments: {default: {secrets: [s.yaml]}}\n---\n${one()}`, "s.yaml": "a: b\n" },
    ],
    ["a secret store", { [main]: one(`, values: [{a: "${address}", b: "${stored}"}]`) }],
    ["a secret store", { [main]: one(`, set: [{name: a, value: "${address}"}]`) }],
    ["a secret store", { ...withValues, [values]: `a: {{ print "re" "f+" }}exec://${program}\n` }],
    [
      "a secret store",
      { ...withValues, [values]: `a: {{ fetchSecretValue "${address}" }}\nb: {{ "${stored}" | fetchSecretValue }}\n` },
    ],
    ["a secret store", { [main]: one(`, values: [{a: {{ fetchSecretValue "${address}" | quote }} }]`) }],
    ["a secret store", { [main]: one(", secrets: [s.yaml]"), "s.yaml": "a: ENC[AES256_GCM,data:x]\nsops: {mac: x}\n" }],
    ["postRenderer", { [main]: one(`, postRenderer: ${program}`) }],
    ["args", { [main]: `helmDefaults: {args: ["--post-renderer=${program}"]}\n${one()}` }],
  ];
  box.write(".fieldwise.yaml", { sources: [{ helmfile: main }], exclude: ["chart"] });
  for (const [reason, files] of cases) {
    for (const [name, text] of Object.entries(files)) box.write(name, text);
    const { code, report } = await box.check([]);
    expect([code, existsSync(canary), JSON.stringify(report.unchecked)], stringify(files)).toEqual([
      2,
      false,
      expect.stringContaining(reason),
    ]);
    expect(JSON.stringify(report)).not.toContain("hunter2");
    for (const name of Object.keys(files)) rmSync(`${box.cwd}/${name}`);
  }

  // The same files do run their programs, once the user names them.
  for (const [, files] of [cases[0], cases[3], cases[11], cases[14]]) {
    box.write(main, files[main]);
    await box.fieldwise(`check --helmfile ${main}`);
    expect(existsSync(canary), files[main]).toBe(true);
    rmSync(canary);
  }
});

test("a declared helmfile gets no credential from the environment, and its deployTime is opaque", async ({ box }) => {
  const { release } = writeOneRelease(box);
  const values =
    '{a: {{ env "CI_TOKEN" | quote }}, tag: {{ requiredEnv "TAG" | quote }}, zone: {{ env "ZONE" | quote }} }';
  box.write(
    "helmfile.yaml.gotmpl",
    `releases:\n  - {${release}, disableOpenAPIValidation: true, values: [${values}]}\n`,
  );
  Object.assign(box.env, { CI_TOKEN: "first-token", TAG: "1", ZONE: "north" });
  expect(await helmfile(box, "sync")).toMatchObject({ code: 0 });
  Object.assign(box.env, { CI_TOKEN: "second-token", TAG: undefined, ZONE: "south" });
  declare(box, { helmfile: "helmfile.yaml.gotmpl" });
  expect((await box.check([])).report.unchecked).toMatchObject([{ reason: expect.stringContaining("TAG") }]);
  declare(box, { helmfile: "helmfile.yaml.gotmpl", deployTime: ["TAG"] });
  const { code, the, report } = await box.plan();
  expect([code, the["ConfigMap/app"].changes]).toMatchObject([0, [{ path: ".data.zone", new: '"south"' }]]);
  expect(JSON.stringify(report)).not.toMatch(/-token/);
});

test("the editor shows a release's conflict in its values file, and an untrusted one runs no helmfile", async ({
  box,
  startLsp,
}) => {
  const { release, canary } = writeOneRelease(box);
  box.write(
    "helmfile.yaml",
    `releases:\n  - {${release}, disableOpenAPIValidation: true, values: [deploy/app.yaml]}\n`,
  );
  box.write("deploy/app.yaml", "mode: quiet\n");
  expect(await helmfile(box, "sync")).toMatchObject({ code: 0 });
  await box.patch(configMap({}, "app"), "hotfix", { data: { mode: '"loud"' } });
  declare(box, { helmfile: "helmfile.yaml" });
  const client = await startLsp();
  const report = await client.open("deploy/app.yaml", box.read("deploy/app.yaml"));
  expect(report.objects).toMatchObject([{ findings: [{ code: "conflict", file: "deploy/app.yaml", line: 1 }] }]);

  // The values file and the helmfile itself count as they are typed.
  await client.replace("deploy/app.yaml", "quiet", "loud");
  await client.plan("deploy/app.yaml");
  expect(client.brief("deploy/app.yaml")).toEqual([]);
  await client.open("helmfile.yaml", box.read("helmfile.yaml"));
  await client.replace("helmfile.yaml", "app.yaml]", "app.yaml, {typed: inline}]");
  expect(JSON.stringify(await client.plan("helmfile.yaml"))).toContain('"label":"typed"');

  box.write("../bin/helmfile", box.read("tool.sh"));
  box.env.PATH = `${box.home}/bin:${box.env.PATH}`;
  await (await startLsp({ trusted: false })).open("deploy/app.yaml", box.read("deploy/app.yaml"));
  expect(existsSync(canary)).toBe(false);
  await (await startLsp()).open("deploy/app.yaml", box.read("deploy/app.yaml"));
  expect(existsSync(canary)).toBe(true);
});
