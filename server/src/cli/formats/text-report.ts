import { resolve } from "node:path";
import { groupBy } from "../../base/groups";
import { nonEmpty } from "../../base/json";
import { ago, count, listOf, quoted, shortListOf } from "../../base/wording";
import { confirmationOf, soleFailureOf, type Analysis } from "../../check/analysis";
import { verdictOfItem } from "../../check/check";
import { acceptancesOf, isAcceptedGap, isNewIn } from "../../check/report/gate";
import {
  isOfFile,
  isToldByCause,
  judgementOf,
  scopeFor,
  sourceLabelOf,
  type ObjectResult,
} from "../../check/report/result";
import { describeUnchecked } from "../../check/report/unchecked";
import type { Origin } from "../../cluster/reader";
import { describeIdentity } from "../../fields/identity";
import { commandLine, fullMessage, TERMINAL_WORDS } from "../../findings/advice/command-line";
import { sentencesOf, type Message } from "../../findings/advice/remedy";
import type { Finding, Verdict } from "../../findings/finding";
import { RULES, severityOf } from "../../findings/registry";
import { describeApplier } from "../../managers/applier";
import type { Acceptance } from "../../repository/acceptance";
import { CONFIG_NAME } from "../../sources/declaration";
import type { CommandScope, SkippedFile } from "../../sources/source";
import type { Place } from "../../sources/trace/rendering";
import type { Unchecked } from "../../sources/unchecked";
import { rootAround } from "../../system/git";
import { displayPath, shownPath } from "../../system/paths";
import { colors, headline, terminalSafe, wrap } from "../terminal";
import { codeFrame } from "./code-frame";

export const SEVERITY_PAINTS = { error: colors.red, warning: colors.yellow, information: colors.cyan };

function location({ file, lines, span }: Place): string {
  const { line, column } = lines.at(span.start);
  return terminalSafe(`${shownPath(file)}:${line}:${column}`);
}

function subjectOf(result: ObjectResult): string {
  const { identity, applier } = judgementOf(result);
  if (!identity) return "unreadable document";
  return applier ? `${describeIdentity(identity)}, as ${describeApplier(applier)}` : describeIdentity(identity);
}

function heading(result: ObjectResult, found: Finding, accept: readonly Acceptance[]): string {
  const accepted =
    acceptancesOf(result, found, accept).length > 0
      ? " (accepted)"
      : isNewIn(result, found) === false
        ? " (not new)"
        : "";
  const severity = severityOf(found);
  const subject = headline(subjectOf(result));
  const path = found.path === "" ? "" : `: ${terminalSafe(found.path)}`;
  return `${SEVERITY_PAINTS[severity](`${severity} [${found.code}]`)} ${subject}${path}${accepted}`;
}

/** On a terminal the prose is wrapped, and a command gets a line to itself so that it can be pasted. */
function messageLines(found: Message, scope: CommandScope): string[] {
  const { advice } = found;
  if (!advice || !process.stdout.isTTY) return wrap(terminalSafe(fullMessage(found, scope)), "  ");
  return [
    ...wrap(terminalSafe(`${sentencesOf(found, TERMINAL_WORDS)} ${advice.lead}:`), "  "),
    `    ${terminalSafe(commandLine(advice.remedy, scope))}`,
  ];
}

/** Where several sources are checked, one line may have a finding for each. */
function sourceLine(result: ObjectResult, { cwd }: CommandScope): string[] {
  if (isOfFile(result) && !result.checked.input.rendering) return [];
  const context = nonEmpty(judgementOf(result).origin?.context);
  const where = context === undefined ? "" : `, in context "${context}"`;
  return [colors.dim(terminalSafe(`  From ${sourceLabelOf(result, cwd)}${where}.`))];
}

function findingLines(
  result: ObjectResult,
  scope: CommandScope,
  namesSource: boolean,
  accept: readonly Acceptance[],
): string[] {
  const from = namesSource ? sourceLine(result, scope) : [];
  const { findings, causes = [] } = judgementOf(result);
  const told = findings.filter(({ finding }) => !isToldByCause(finding, causes.length > 0));
  return told.flatMap(({ finding: found, place, related = [] }) => [
    (place ? `${location(place)}: ` : "") + heading(result, found, accept),
    ...(place && isOfFile(result) ? codeFrame(result.checked, place, SEVERITY_PAINTS[severityOf(found)]) : []),
    ...messageLines(found, scope),
    ...related.map((other) => colors.dim(`  Also see ${other.role}: ${location(other)}`)),
    ...from,
    "",
  ]);
}

/** The failures that hit every object alike. Each is said once, apart from the findings. */
export function generalFailures(results: readonly ObjectResult[]): string[] {
  const failures = results.flatMap((result) => soleFailureOf(judgementOf(result).analysis) ?? []);
  return [...new Set(failures.filter((failure) => failure.affectsEverything).map(({ message }) => message))];
}

export function findingsText(
  results: readonly ObjectResult[],
  scope: CommandScope,
  usual?: Origin,
  namesSource = false,
  accept: readonly Acceptance[] = [],
): string[] {
  // A missing permission or kind is said once, however many objects it hits.
  const hitBy = groupBy(results, (result) => soleFailureOf(judgementOf(result).analysis)?.message);
  return results.flatMap((result) => {
    const analysis = judgementOf(result).analysis;
    const failure = soleFailureOf(analysis);
    const hit = (failure && hitBy.get(failure.message)) ?? [result];
    if (failure?.affectsEverything || hit[0] !== result) return [];
    const lines = findingLines(result, usual ? scopeFor(result, scope, usual) : scope, namesSource, accept);
    if (hit.length > 1)
      return [...lines.slice(0, -1), `  The same applies to ${count(hit.length - 1, "more object")}.`, ""];
    return [...lines, ...disagreementText(analysis)];
  });
}

function disagreementText(analysis: Analysis | undefined): string[] {
  if (analysis?.stage !== "confirmed" || analysis.confirmation.agrees) return [];
  const { identity, confirmation, verdict } = analysis;
  const disagreement = `the server's dry run disagrees with the local prediction (${confirmation.predicted}) and takes precedence: ${verdict}`;
  return [terminalSafe(`${describeIdentity(identity)}: ${disagreement}.`), ""];
}

export function skippedText(skipped: readonly SkippedFile[]): string[] {
  const byReason = groupBy(skipped, ({ because }) => because);
  return Array.from(byReason, ([because, alike]) => {
    const files = alike.map(({ path }) => (path === "-" ? "standard input" : shownPath(path)));
    const names = shortListOf(files, 5, "more files");
    return terminalSafe(`Skipped ${names}: ${files.length > 1 ? "each" : "it"} ${because}.`);
  });
}

/** With `accept`, each group also says whether it is accepted, or else how to accept it. */
export function uncheckedText(unchecked: readonly Unchecked[], accept?: readonly Acceptance[]): string[] {
  // In a repository, one cause often hits many sources.
  const groups = groupBy(unchecked, (one) => `${String(isAcceptedGap(one, accept ?? []))} ${one.reason}`);
  return Array.from(groups.values(), (group) => {
    const [first] = group;
    const all = [...new Set(group.map(({ what }) => what))];
    const what =
      all.length > 4
        ? `${all.slice(0, 3).join("; ")}; and ${all.length - 3} more, which -o json lists`
        : all.join("; ");
    const line = terminalSafe(describeUnchecked({ what, reason: first.reason }));
    if (accept && isAcceptedGap(first, accept)) return [`${line} This is accepted.`];
    // A build or a request that fails wants mending.
    return !accept || first.cause === "build" || first.cause === "request" ? [line] : [line, howToAccept(group)];
  }).flat();
}

function howToAccept([{ cause, of }, ...others]: readonly [Unchecked, ...Unchecked[]]): string {
  const isOfOne = of && others.every((other) => other.of?.path === of.path && other.of.name === of.name);
  const source = isOfOne
    ? `source: ${quoted(of.name ?? displayPath(resolve(of.path), rootAround(process.cwd())))}, `
    : "";
  const entry = `{ code: unchecked, cause: ${cause}, ${source}reason: WHY }`;
  return colors.dim(terminalSafe(`  To accept this, add under "accept" in ${CONFIG_NAME}: - ${entry}`));
}

/** A comment hides a finding but not its verdict. Without this, the run would fail with no reason in sight. */
export function ignoredText(results: readonly ObjectResult[]): string[] {
  return results
    .filter(isOfFile)
    .flatMap(({ checked, ignored }) =>
      ignored
        .filter(({ finding: { code } }) => RULES[code].verdict === verdictOfItem(checked))
        .map(
          ({ finding: { code }, place }) =>
            `${location(place)}: the comment "ignore=${code}" hides a finding here, but the object's verdict stays ${code}, and so does the exit code. Remove the comment to see the finding.`,
        ),
    );
}

export function originText({ context, recordedAt }: Origin): string {
  if (recordedAt === undefined) return context === "" ? "" : terminalSafe(` in context "${context}"`);
  return terminalSafe(
    ` against a snapshot of context "${context}", recorded ${ago(Date.parse(recordedAt), Date.now())}`,
  );
}

const VERDICT_WORDS: Readonly<Record<Verdict, string>> = {
  conflict: "with conflicts",
  overwrite: "overwriting others",
  invalid: "invalid",
  unknown: "unknown",
  create: "to create",
  update: "to update",
  replace: "to replace",
  delete: "to delete",
  unchanged: "unchanged",
};

/** Such as "1 with conflicts, 3 unchanged". */
export function verdictsText(all: readonly { readonly verdict: Verdict }[]): string {
  const parts = Object.entries(VERDICT_WORDS).flatMap(([verdict, words]) => {
    const amount = all.filter((one) => one.verdict === verdict).length;
    return amount > 0 ? [`${amount} ${words}`] : [];
  });
  return parts.join(", ");
}

/** Such as ` in context "prod"`. */
export function contextsText(results: readonly ObjectResult[], usual: Origin): string {
  const origins = results.flatMap((result) => judgementOf(result).origin ?? []);
  const contexts = [...new Set(origins.map(({ context }) => context))];
  if (contexts.length > 1) return terminalSafe(` in the contexts ${listOf(contexts.map(quoted))}`);
  return originText(origins[0] ?? usual);
}

export function summaryText(
  results: readonly ObjectResult[],
  origin: Origin,
  unchecked: number,
  sources: number,
): string {
  const verdicts = verdictsText(results.map(judgementOf));
  const confirmed = results.filter((result) => confirmationOf(judgementOf(result).analysis)).length;
  const confirmation =
    confirmed === 0 ? "" : ` The server's dry run answered for ${confirmed === results.length ? "all" : confirmed}.`;
  const where = contextsText(results, origin);
  const from = sources > 1 ? ` from ${sources} sources` : "";
  const gaps = unchecked === 0 ? "" : ` ${count(unchecked, "thing")} could not be checked.`;
  return colors.bold(`${count(results.length, "object")}${from}${where}: ${verdicts}.${confirmation}${gaps}`);
}
