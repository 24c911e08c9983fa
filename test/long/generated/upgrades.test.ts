import { expect, inject } from "vitest";
import { renderTest as test } from "../../support/fixtures";
import { CLI, type Sandbox } from "../../support/sandbox";
import type { HelmVersion } from "../../upgrades/history";
import type { Report } from "../../upgrades/oracle";
import { describeResult, judge, runUpgrades, type Result } from "../../upgrades/upgrades";

const render = inject("render");
const first = (count: number) => Array.from({ length: count }, (_, index) => index);

/** Plays histories of seed 1, and requires that each prediction was definite and right. */
async function expectAgreement(box: Sandbox, helmVersion: HelmVersion, indexes: number[]) {
  const helm = helmVersion === 3 ? render!.helm3! : render!.helm;
  const results: Result[] = [];
  const onResult = (result: Result) => results.push(result);
  const tally = await runUpgrades({ box, helm, cli: CLI }, { seed: 1, indexes, helmVersion, onResult });
  const wrong = results.filter(({ disagreements }) => disagreements.length > 0);
  expect(wrong.map(describeResult).join("\n\n")).toBe("");
  expect(tally).toMatchObject({ histories: indexes.length, "unknown, so not compared": 0 });
  return { tally, results };
}

function disagreementsWithout(code: string, { history, played }: Result): string[] {
  const report: Report = JSON.parse(played.check.stdout);
  for (const object of report.objects) object.findings = object.findings.filter((finding) => finding.code !== code);
  return judge(history, { ...played, check: { ...played.check, stdout: JSON.stringify(report) } }).disagreements;
}

test("generated upgrades end as predicted on Helm 4, and the comparison can fail", async ({ box }) => {
  const { tally, results } = await expectAgreement(box, 4, first(16));
  for (const count of ["succeeded", "conflicted", "deleted fields", "deleted objects"] as const)
    expect(tally[count], count).toBeGreaterThan(0);

  const without = (code: string) => results.flatMap((result) => disagreementsWithout(code, result)).join("\n");
  expect(without("conflict")).toContain("Conflict not predicted");
  expect(without("removal")).toContain("No removal finding");
  expect(without("prune")).toContain("Prune finding not predicted");

  const tampered = (edit: (text: string) => string) =>
    results
      .flatMap(
        ({ history, played }) =>
          judge(history, { ...played, check: { ...played.check, stdout: edit(played.check.stdout) } }).disagreements,
      )
      .join("\n");
  expect(tampered((text) => text.replaceAll('"changes": [', '"changes": [], "lost": ['))).toContain("Not listed");
  expect(tampered((text) => text.replaceAll('"new":', '"lost":'))).toContain("Listed as");
});

test.skipIf(!render?.helm3)("generated upgrades end as predicted on Helm 3", async ({ box }) => {
  const { tally } = await expectAgreement(box, 3, first(6));
  for (const count of ["succeeded", "deleted fields", "deleted objects"] as const)
    expect(tally[count], count).toBeGreaterThan(0);
});
