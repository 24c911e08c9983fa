import { describe, expect, inject, test } from "vitest";
import { CASE_NAMES } from "../conformance/case";
import { check, judge, judgeCommandLine, stageCases } from "../conformance/runner";
import { kubernetesPrograms } from "../support/programs";

const programs = inject("render") && (await kubernetesPrograms());
const play = stageCases(programs);

describe.skipIf(!programs).concurrent("conformance", () => {
  test.for(CASE_NAMES)("%s", async (name) => judgeCommandLine(await play(name)));

  test("a report that differs from the server's answer, or from the case, fails", async () => {
    const played = await play("removal/with-a-conflict.txtar");
    const [object] = await check(played);
    const judging = (change: object) => () => judge([{ ...object, ...change }], played);
    const withEach = (code: string, change: object) => ({
      findings: object.findings.map((finding: any) => (finding.code === code ? { ...finding, ...change } : finding)),
    });
    expect(judging({})).not.toThrow();
    expect(judging({ verdict: "update" })).toThrow("the verdict");
    expect(judging(withEach("conflict", { managers: ["nobody"] }))).toThrow("the conflicts");
    expect(judging(withEach("conflict", { line: 1 }))).toThrow("the marked lines");
    expect(judging(withEach("removal", { code: "survives" }))).toThrow("the removals");
    expect(judging({ findings: [...object.findings, { code: "removal", path: ".data" }] })).toThrow("the removals");
    expect(() => judge([object, object], played)).toThrow("the number of objects");
    expect(() => judge([object], { ...played, expects: ["autoscaled .spec"] })).toThrow("the expected findings");
  });
});
