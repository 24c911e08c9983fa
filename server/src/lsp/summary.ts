import type { Analysis } from "../check/analysis";
import type { Checked } from "../check/check";
import type { Facts } from "../check/facts";
import { findingsOfItem, verdictOfItem } from "../check/report";
import type { Origin } from "../cluster/reader";
import { ago, count } from "../fields/wording";
import type { Code } from "../findings/finding";

const COUNTED: readonly (readonly [Code, string])[] = [
  ["conflict", "conflict"],
  ["overwrite", "overwrite"],
  ["invalid", "error"],
  ["removal", "removal"],
];

/** A few words on what an apply of these items would do. */
export function summarize(items: readonly Checked[]): string {
  const findings = items.flatMap(findingsOfItem);
  const verdicts = new Set(items.map(verdictOfItem));
  const counts = COUNTED.flatMap(([code, noun]) => {
    const amount = findings.filter((found) => found.code === code).length;
    return amount > 0 ? [count(amount, noun)] : [];
  });
  if (verdicts.has("unknown"))
    return items.some(({ analysis }) => analysis && !analysis.question.facts && analysis.verdict === "unknown")
      ? "checking…"
      : [...counts, "unknown"].join(", ");
  if (counts.length > 0) return counts.join(", ");
  if (verdicts.size === 1 && !verdicts.has("update")) return verdicts.has("create") ? "new" : "unchanged";
  return "no conflicts";
}

/** How old the data is, wherever no watch keeps it current. */
export function ageNote({ question: { origin, facts } }: Analysis, now: number): string | undefined {
  return ageOfFacts(facts, origin, now);
}

export function ageOfFacts(facts: Facts | undefined, origin: Origin, now: number): string | undefined {
  if (origin.recordedAt !== undefined) return `snapshot from ${ago(Date.parse(origin.recordedAt), now)}`;
  const age = facts?.kind === "known" ? facts.age : undefined;
  return age && `${age.problem === undefined ? "read" : "connection lost, last read"} ${ago(age.readAt, now)}`;
}
