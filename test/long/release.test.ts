// What a release is made of beside the program: the workflows, the action's description, and shell completion.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { codeBlocks, install } from "../support/docs";
import { test } from "../support/fixtures";
import { mustRun, run, temporaryFolder, writeFiles } from "../support/process";
import { orSkip, shellToolsFolder } from "../support/programs";

const tools = await orSkip("the tests of the workflows and of completion", shellToolsFolder());

test.skipIf(!tools)("actionlint accepts the workflows, and the manual's use of the action", async () => {
  const cwd = temporaryFolder();
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const path of [".github", "action.yml"]) cpSync(path, join(cwd, path), { recursive: true });
  await mustRun("git", ["init", "--quiet"], { cwd });
  const env = { PATH: [join(tools!, "bin"), process.env.PATH].join(delimiter) };
  const lint = (workflow: string) => {
    // Only for a local action does actionlint know the inputs.
    writeFiles(cwd, { ".github/workflows/plan.yml": workflow.replace(/\S+\/fieldwise@\S+/, "./") });
    return run("actionlint", [], { cwd, env });
  };
  const [workflow] = codeBlocks("docs/ci.md", "yaml");
  expect(await lint(workflow)).toEqual({ code: 0, stdout: "", stderr: "" });
  expect((await lint(workflow.replace("kubeconfig:", "config:"))).stdout).toContain('input "config" is not defined');
  await mustRun("shellcheck", ["scripts/action.sh"], { env });
});

test("the changelog begins with the version that is built", async ({ box }) => {
  const { stdout } = await box.fieldwise("--version");
  expect(/^## (.*\n)/m.exec(readFileSync("CHANGELOG.md", "utf8"))?.[1]).toBe(stdout);
});

test.skipIf(!tools)("bash completes commands, flags, their values and paths", async ({ box }) => {
  install(box);
  for (const file of ["web.yaml", "chart/values.yaml", "chart/Chart.yaml"]) box.write(file, "");
  const complete = async (line: string) => {
    const script = `. "${tools}/share/bash-completion/bash_completion"; source <(fieldwise complete bash)
      COMP_LINE=$1 COMP_POINT=\${#1} COMP_WORDS=($1); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
      $(complete -p fieldwise | sed 's/.*-F \\([^ ]*\\).*/\\1/'); echo "\${COMPREPLY[@]}"`;
    return (await mustRun("bash", ["-c", script, "bash", `fieldwise ${line}`], { cwd: box.cwd, env: box.env })).trim();
  };
  expect(await complete("pl")).toBe("plan");
  expect(await complete("plan --sin")).toBe("--since");
  expect(await complete("plan -o mark")).toBe("markdown");
  expect(await complete("check we")).toBe("web.yaml");
  expect(await complete("plan --helm ch")).toBe("chart/ chart/Chart.yaml chart/values.yaml");
});
