// A plan as the gate of a pull request.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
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

/** Runs the step of action.yml that plans, with a gh that logs its arguments and then does what `answer` says. */
async function runAction(box: Sandbox, given: Record<string, string>, answer = "") {
  const { inputs, runs } = parse(readFileSync("action.yml", "utf8"));
  const step = runs.steps.at(-1);
  const valueOf = (expression: string) => {
    const name = /inputs\.([\w-]+)/.exec(expression)?.[1];
    return name === undefined ? "7" : (given[name] ?? inputs[name].default);
  };
  writeFiles(box.home, {
    "bin/gh": `#!/bin/sh\necho "$GH_TOKEN $*" >> ../posted\n${answer}\n`,
    posted: "",
    summary: "",
  });
  const env = {
    ...Object.fromEntries(Object.entries<string>(step.env).map(([name, value]) => [name, valueOf(value)])),
    PATH: `${box.home}/bin:${box.env.PATH}`,
    HOME: box.home,
    RUNNER_TEMP: join(box.home, "runner"),
    GITHUB_ACTION_PATH: process.cwd(),
    GITHUB_REPOSITORY: "shop/deploy",
    GITHUB_STEP_SUMMARY: join(box.home, "summary"),
  };
  mkdirSync(env.RUNNER_TEMP, { recursive: true });
  const ran = await run("bash", ["-ec", step.run], { cwd: box.cwd, env });
  expect(readdirSync(env.RUNNER_TEMP)).toEqual([]);
  return { ...ran, posted: box.read("../posted").match(/^\S+ api -X \S+ \S+/gm) ?? [] };
}

test("the action plans a pull request, keeps one comment, and ends as the plan does", async ({ box }) => {
  await withOldConflict(box);
  box.write("app/settings.yaml", configMap({ a: "1", b: "2", c: "1" }));
  const inputs = { kubeconfig: box.read("../kubeconfig"), since: "main", token: "job" };
  expect(await runAction(box, inputs)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("::error file=app/settings.yaml"),
    posted: ["job api -X POST repos/shop/deploy/issues/7/comments"],
  });
  expect(box.read("../summary")).toMatch(
    /^### Fieldwise: this deploy needs attention[^]*\n<!-- fieldwise plan admin -->\n$/,
  );
  expect(await runAction(box, { ...inputs, flags: "--accept conflict\n--context viewer" }, "echo 42")).toMatchObject({
    code: 0,
    posted: ["job api -X PATCH repos/shop/deploy/issues/comments/42"],
  });
  expect(await runAction(box, inputs, "exit 1")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("::warning::The plan could not be posted"),
    posted: [],
  });
  expect(await runAction(box, { ...inputs, comment: "false" })).toMatchObject({ code: 1, posted: [] });
  // A pull request from a fork gets no secrets.
  expect((await runAction(box, { ...inputs, kubeconfig: "" })).code).toBe(2);
});

test("the manual's job for GitLab plans a merge request", async ({ box }) => {
  await withOldConflict(box);
  box.write("app/settings.yaml", configMap({ a: "1", b: "2", c: "1" }));
  install(box);
  const { script, artifacts } = parse(codeBlocks("docs/ci.md", "yaml")[1]).plan;
  const env = { ...box.env, CI_MERGE_REQUEST_DIFF_BASE_SHA: "main" };
  expect((await run("bash", ["-ec", script.at(-1)], { cwd: box.cwd, env })).code).toBe(1);
  expect(JSON.parse(box.read(artifacts.reports.codequality)).map(({ severity }: any) => severity)).toEqual([
    "info",
    "critical",
  ]);
});
