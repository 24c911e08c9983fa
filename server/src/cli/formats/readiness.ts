// For --releases: which releases are ready for their next upgrade, and what to do about each of the others.
import { groupBy } from "../../base/groups";
import { count, plainText, shortListOf } from "../../base/wording";
import { judgementOf, sourceLabelOf, type ObjectResult } from "../../check/report/result";
import { kindAndName } from "../../fields/identity";
import type { Verdict } from "../../findings/finding";

/** The first verdict that a release has decides. */
const OUTCOMES: readonly (readonly [Verdict, outcome: string, remedy: string])[] = [
  [
    "invalid",
    "would be refused",
    "Correct the chart as the findings say. Until then, upgrade it with --server-side=false.",
  ],
  [
    "conflict",
    "would conflict",
    "Give the chart the live values, or take those fields out of it. To overwrite them, add --force-conflicts to one server-side upgrade.",
  ],
  ["overwrite", "would overwrite other managers", "Give the chart the live values, or take those fields out of it."],
  ["unknown", "cannot be judged", "The findings say why."],
];

export function describeReadiness(results: readonly ObjectResult[]): string[] {
  const releases = groupBy(results, (result) => sourceLabelOf(result, process.cwd()));
  const unready = Array.from(releases).flatMap(([label, own]) => {
    const objects = own.map(judgementOf);
    const [verdict, outcome, remedy] = OUTCOMES.find(([one]) => objects.some((object) => object.verdict === one)) ?? [];
    const names = objects.flatMap(({ identity, verdict: its }) =>
      its === verdict && identity ? kindAndName(identity) : [],
    );
    return outcome ? plainText(`Release ${label} ${outcome}, at ${shortListOf(names, 3)}. ${remedy ?? ""}`) : [];
  });
  const ready = releases.size - unready.length;
  return releases.size === 0
    ? []
    : [...unready, `${ready} of ${count(releases.size, "release")} would upgrade without a conflict or a refusal.`];
}
