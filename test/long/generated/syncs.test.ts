import { expect } from "vitest";
import { argoTest as test } from "../../support/fixtures";
import { judge } from "../../syncs/oracle";
import { describeResult, runSyncs } from "../../syncs/syncs";

test("generated commits end as planned with the real Argo CD, and the comparison can fail", async () => {
  const results = await runSyncs(1, [0, 1, 2, 3, 4, 5, 6, 7], 8);
  expect(results.filter(({ disagreements }) => disagreements.length > 0).map(describeResult)).toEqual([]);
  const counts = results.flatMap((result) => result.counts);
  expect(counts).toEqual(expect.arrayContaining(["changed values", "objects: delete", "refused syncs"]));

  const tampered = (from: string, to: string) =>
    results
      .flatMap(
        ({ played }) =>
          judge({ ...played!, report: JSON.parse(JSON.stringify(played!.report).replaceAll(from, to)) }).disagreements,
      )
      .join("\n");
  expect(tampered('"verdict":"delete"', '"verdict":"unchanged"')).toContain("and it was delete");
  expect(tampered('"verdict":"invalid"', '"verdict":"update"')).toContain("was not predicted");
  expect(tampered('"new":', '"lost":')).toContain("Listed as");
  expect(tampered("at the next manual sync", "at once")).toContain("automation did not");
});
