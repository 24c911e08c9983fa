// A plan as the gate of a pull request.
import { chmodSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import { commit, initRepository, runIn } from "../../controllers/replay";
import { deployChart, template, writeChart } from "../../support/charts";
import { codeBlocks, install } from "../../support/docs";
import { renderTest as test } from "../../support/fixtures";
import { configMap, deployment } from "../../support/objects";
import { everyFormat, leaksIn, PLANTED } from "../../support/planted";
import { contentsOf, run, writeFiles } from "../../support/process";
import type { Sandbox } from "../../support/sandbox";

const noveltyIn = ({ code, findings }: any) => [code, ...findings.map((one: any) => `${one.path} ${one.new}`)];

/** A branch off a main whose file has a conflict on .data.a. */
async function withOldConflict(box: Sandbox): Promise<void> {
  await initRepository(box);
  await box.apply(configMap({ a: "1", b: "1", c: "1" }), "ci");
  await box.patch(configMap({}), "oncall", { data: { a: "hot" } });
  await box.apply(configMap({ b: "1" }), "tuner");
  box.write("app/settings.yaml", configMap({ a: "1", b: "1", c: "1" }));
  box.write(".fieldwise.yaml", { sources: [{ files: "app", manager: "ci" }] });
  await commit(box);
  await runIn(box, "git", ["switch", "--quiet", "--create", "topic"]);
}

test("--only-new passes an old finding, and fails a new one or a new value for the old one's field", async ({
  box,
}) => {
  await withOldConflict(box);
  const planWith = async (data: object, flags = "") => {
    box.write("app/settings.yaml", configMap({ a: "1", b: "1", c: "2", ...data }));
    return noveltyIn(await box.plan(`--since main --only-new${flags}`));
  };
  const stored = contentsOf(join(box.cwd, ".git"));
  expect(await planWith({})).toEqual([0, ".data.a false"]);
  expect(await planWith({}, " --context viewer --strict")).toEqual([0, ".data.a false"]);
  expect(await planWith({ b: "2" })).toEqual([1, ".data.a false", ".data.b true"]);
  expect(await planWith({ a: "2" })).toEqual([1, ".data.a true"]);
  expect(contentsOf(join(box.cwd, ".git"))).toEqual(stored);
  expect(await box.fieldwise("plan --only-new")).toMatchObject({ code: 2, stderr: expect.stringContaining("--since") });

  // What could not be known before the change is not known now either.
  box.configure({ users: ["nobody"] });
  expect(await planWith({}, " --context nobody --accept unchecked")).toEqual([2, " false"]);
});

test("--only-new renders the old chart with a dependency that Git ignores, and leaves no copy", async ({ box }) => {
  await initRepository(box);
  writeChart(box, { size: "1" }, { "own.yaml": template("ConfigMap", "own", "data: { size: '{{ .Values.size }}' }") });
  writeFiles(join(box.cwd, "chart/charts/db"), {
    "Chart.yaml": "{ apiVersion: v2, name: db, version: 1.0.0 }",
    "templates/map.yaml": template("ConfigMap", "db", "data: { mode: calm }"),
  });
  box.write(".gitignore", "chart/charts/\n");
  box.write(".fieldwise.yaml", { sources: [{ helm: "chart", release: "app" }] });
  await deployChart(box);
  await box.patch(configMap({}, "db"), "oncall", { data: { mode: "hot" } });
  await commit(box);
  box.write("chart/values.yaml", { size: "2" });
  mkdirSync((box.env.TMPDIR = join(box.home, "tmp")));
  expect(noveltyIn(await box.plan("--since main --only-new"))).toEqual([0, ".data.mode false"]);
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
});

test("--write gives each format as -o does, and a file that cannot be written is no pass", async ({ box }) => {
  await withOldConflict(box);
  const formats = ["text", "json", "sarif", "github", "gitlab", "markdown"];
  await box.fieldwise(`plan ${formats.map((format) => `--write ${format}=../${format}`).join(" ")}`);
  for (const format of formats)
    expect(box.read(`../${format}`)).toBe((await box.fieldwise(`plan -o ${format}`)).stdout);
  expect(await box.fieldwise("plan --accept conflict --write json=missing/plan.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("could not be written to missing/plan.json"),
  });
  expect((await box.fieldwise("plan --write html=plan.html")).code).toBe(2);
});

test("a changed value that is named like a credential is in no published format", async ({ box }) => {
  const objects = (value: string) => [
    configMap({ "app.ini": `mode = calm\npassword = ${value}\n` }),
    deployment({ container: { env: [{ name: "API_TOKEN", value }], args: ["--password", value] } }),
  ];
  await box.kubectl(`apply -f ${box.write("all.yaml", ...objects(`${PLANTED}1`))}`);
  const published = await everyFormat(box, `plan --client-side ${box.write("all.yaml", ...objects(`${PLANTED}2`))}`);
  expect([leaksIn(published), published]).toEqual([
    [],
    expect.stringContaining('[name="API_TOKEN"].value: (hidden) → (hidden)'),
  ]);
});

/** Runs the steps of a job that follow its installation. The program that posts the comment only logs its arguments. */
async function runJob(box: Sandbox, steps: string[], poster: string, env: object) {
  install(box);
  writeFiles(box.home, { [`bin/${poster}`]: `#!/bin/sh\necho "$*" >> ../posted\n${(env as any).ANSWER ?? ""}\n` });
  for (const name of ["fieldwise", poster]) chmodSync(join(box.home, "bin", name), 0o755);
  const codes = [];
  for (const step of steps)
    codes.push((await run("bash", ["-ec", step], { cwd: box.cwd, env: { ...box.env, ...env } })).code);
  return codes;
}

test("the jobs of the manual plan a pull request, and the one for GitHub updates its own comment", async ({ box }) => {
  await withOldConflict(box);
  box.write("app/settings.yaml", configMap({ a: "1", b: "2", c: "1" }));
  const [github, gitlab] = codeBlocks("docs/ci.md", "yaml").map((text) => parse(text));
  const steps = github.jobs.plan.steps
    .map(({ run }: any) => run ?? "")
    .filter((step: string) => /fieldwise plan|gh api/.test(step));
  const env = { BASE: "main", RUNNER_TEMP: box.home, GITHUB_REPOSITORY: "shop/deploy", NUMBER: "7" };
  expect(await runJob(box, steps, "gh", env)).toEqual([1, 0]);
  expect(await runJob(box, steps, "gh", { ...env, ANSWER: "echo 42" })).toEqual([1, 0]);
  expect(box.read("../posted").match(/(POST|PATCH) \S+/g)).toEqual([
    "POST repos/shop/deploy/issues/7/comments",
    "PATCH repos/shop/deploy/issues/comments/42",
  ]);
  expect(box.read("../plan.md")).toMatch(
    /^### Fieldwise: this deploy needs attention[^]*\n<!-- fieldwise plan admin -->\n$/,
  );

  const { script, artifacts } = gitlab.plan;
  expect(await runJob(box, script.slice(-1), "unused", { CI_MERGE_REQUEST_DIFF_BASE_SHA: "main" })).toEqual([1]);
  expect(JSON.parse(box.read(artifacts.reports.codequality)).map(({ severity }: any) => severity)).toEqual([
    "info",
    "critical",
  ]);
});
