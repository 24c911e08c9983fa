import { verdictOfItem, type Located, type LocatedItem, type Skipped } from "../check/report";
import type { Origin } from "../cluster/reader";
import { ago, count, listOf } from "../fields/wording";
import { SEVERITIES, type Verdict } from "../findings/finding";
import { describeIdentity } from "../findings/identity";
import { describeApplier } from "../managers/applier";
import type { Place } from "../sources/source";
import { codeFrame } from "./code-frame";
import { shownPath } from "./inputs";
import { colors, terminalSafe, wrap } from "./terminal";

const PAINTS = { error: colors.red, warning: colors.yellow, information: colors.cyan };

function location({ file, lines, span }: Place): string {
  const { line, column } = lines.at(span.start);
  return terminalSafe(`${shownPath(file)}:${line}:${column}`);
}

function findingLines({ checked }: LocatedItem, { finding, place, related }: Located): string[] {
  const severity = SEVERITIES[finding.code];
  const { analysis } = checked;
  const subject = analysis
    ? `${describeIdentity(analysis.identity)}, as ${describeApplier(analysis.applier)}`
    : "unreadable document";
  const heading = `${location(place)}: ${PAINTS[severity](`${severity} [${finding.code}]`)} ${colors.bold(terminalSafe(subject))}`;
  return [
    heading + (finding.path === "" ? "" : `: ${terminalSafe(finding.path)}`),
    ...codeFrame(checked, place, PAINTS[severity]),
    ...wrap(terminalSafe(finding.message), "  "),
    ...related.map((other) => colors.dim(`  Also see ${other.role}: ${location(other)}`)),
    "",
  ];
}

/** The failures that hit every object alike. Each is said once, apart from the findings. */
export function generalFailures(items: readonly LocatedItem[]): string[] {
  const failures = items.flatMap(({ checked }) => checked.analysis?.failure ?? []);
  return [...new Set(failures.filter((failure) => failure.affectsEverything).map(({ message }) => message))];
}

export function findingsText(items: readonly LocatedItem[]): string[] {
  // A missing permission or kind is said once, however many objects it hits.
  const hit = new Map<string, number>();
  for (const { checked } of items) {
    const message = checked.analysis?.failure?.message;
    if (message !== undefined) hit.set(message, (hit.get(message) ?? 0) + 1);
  }
  return items.flatMap((item) => {
    const { failure, confirmation, identity, verdict } = item.checked.analysis ?? {};
    const others = failure ? (hit.get(failure.message) ?? 0) - 1 : 0;
    if (failure) hit.delete(failure.message);
    if (failure?.affectsEverything || others < 0) return [];
    const lines = item.findings.flatMap((located) => findingLines(item, located));
    if (others > 0) return [...lines.slice(0, -1), `  The same goes for ${count(others, "more object")}.`, ""];
    if (confirmation?.agrees !== false || !identity) return lines;
    const disagreement = `the server's dry run disagrees with the local prediction (${confirmation.predicted}), and wins: ${verdict ?? ""}`;
    return [...lines, terminalSafe(`${describeIdentity(identity)}: ${disagreement}.`), ""];
  });
}

export function skippedText(skipped: readonly Skipped[]): string[] {
  const reasons = [...new Set(skipped.map(({ reason }) => reason))];
  return reasons.map((reason) => {
    const files = skipped
      .filter((item) => item.reason === reason)
      .map(({ file }) => (file === "-" ? "standard input" : file));
    const names = listOf(files.length > 6 ? [...files.slice(0, 5), count(files.length - 5, "more file")] : files);
    return terminalSafe(`Skipped ${names}: ${files.length > 1 ? reason.replace(/^it /, "each ") : reason}.`);
  });
}

export function originText({ context, recordedAt }: Origin): string {
  if (recordedAt !== undefined)
    return terminalSafe(
      ` against a snapshot of context "${context}", recorded ${ago(Date.parse(recordedAt), Date.now())}`,
    );
  return context === "" ? "" : terminalSafe(` in context "${context}"`);
}

const VERDICT_WORDS: Readonly<Record<Verdict, string>> = {
  conflict: "with conflicts",
  overwrite: "overwriting others",
  invalid: "invalid",
  unknown: "unknown",
  create: "to create",
  update: "to update",
  unchanged: "unchanged",
};

export function summaryText(items: readonly LocatedItem[], origin: Origin): string {
  const verdicts = items.map(({ checked }) => verdictOfItem(checked));
  const parts = Object.entries(VERDICT_WORDS).flatMap(([verdict, words]) => {
    const amount = verdicts.filter((other) => other === verdict).length;
    return amount > 0 ? [`${amount} ${words}`] : [];
  });
  const confirmed = items.filter(({ checked }) => checked.analysis?.confirmation).length;
  const confirmation =
    confirmed === 0 ? "" : ` The server's dry run answered for ${confirmed === items.length ? "all" : confirmed}.`;
  return colors.bold(`${count(items.length, "object")}${originText(origin)}: ${parts.join(", ")}.${confirmation}`);
}
