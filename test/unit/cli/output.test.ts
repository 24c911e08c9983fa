import { expect, test } from "vitest";
import { run } from "../../support/process";
import { CLI } from "../../support/sandbox";

const check = (...flags: string[]) =>
  run(process.execPath, [CLI, "check", "examples/web.yaml", "--snapshot", "examples/snapshot.json", ...flags], {
    env: { FORCE_COLOR: "1", CI: "true" },
  });

test("npm start tells the story and exits 0", async () => {
  expect(await run(process.execPath, ["scripts/start.mjs"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("examples/web.yaml:8:3: error [conflict]"),
  });
});

test("a log gets no colour", async () => {
  const { stdout } = await check();
  expect(stdout).toContain("error [conflict]");
  expect(stdout).not.toContain("\x1b");
});

test("-o github gives one annotation on the line", async () => {
  const { code, stdout } = await check("-o", "github");
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(
      /^::error file=examples\/web.yaml,line=8,col=3,endLine=8,endColumn=14,title=Fieldwise conflict%3A Deployment\/web::replicas conflicts/,
    ),
  ]);
});

test("-o sarif explains each rule with its section of the manual", async () => {
  const { rules } = JSON.parse((await check("-o", "sarif")).stdout).runs[0].tool.driver;
  for (const { id, fullDescription, help } of rules) {
    // GitHub allows no longer description.
    expect(fullDescription.text, id).toMatch(/^.{40,1024}$/);
    expect(help.text, id).toContain("\nWhat to do. ");
    expect(help.markdown, id).not.toMatch(/\]\(|^## /m);
  }
  expect(rules.find(({ id }: any) => id === "prune").help.markdown).toContain("`helm.sh/resource-policy: keep`");
});

test("-o sarif gives a result whose rule is declared", async () => {
  const { version, runs } = JSON.parse((await check("-o", "sarif")).stdout);
  const [result] = runs[0].results;
  expect([version, result.level, runs[0].tool.driver.rules[result.ruleIndex].id]).toEqual([
    "2.1.0",
    "error",
    "conflict",
  ]);
  expect(result.locations).toEqual([
    {
      physicalLocation: {
        artifactLocation: { uri: "examples/web.yaml" },
        region: { startLine: 8, startColumn: 3, endLine: 8, endColumn: 14 },
      },
    },
  ]);
});
