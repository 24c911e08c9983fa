// A comment for a pull request: the verdict first, the details folded, and never more than GitHub takes.
import { sortedBy } from "../../base/groups";
import { count, listOf, plainText } from "../../base/wording";
import type { Report, ReportFinding, ReportObject } from "../../check/report/report";
import { terminalSafe } from "../terminal";
import { findingsToShow, urgencyOf } from "./ci-formats";
import { planCounts, planSections, type Row, type Section } from "../../check/report/plan-rows";
import { verdictsText } from "./text-report";

/** GitHub refuses a comment of more than 65,536 characters. The rest is left for the fixed lines, and for the job's own. */
const MAX_BYTES = 60_000;
const FINDINGS = { most: 30, bytes: 20_000, noun: "more finding" };
const GAPS = { most: 10, bytes: 8000, noun: "more thing" };
const NOTES = { most: 10, bytes: 4000, noun: "more note" };
const MAX_TEXT = 1000;
const HEADINGS = ["nothing blocks this deploy", "this deploy needs attention", "the check is incomplete"];

export function markdownSummary(report: Report, exitCode: number, command: "check" | "plan"): string[] {
  const { objects, unchecked, notes = [], context = "" } = report;
  const rows = sortedBy(findingsToShow(objects), ({ found }) => urgencyOf(found)).map(({ object, found }) =>
    rowOf(object, found),
  );
  const gaps = unchecked.map(
    ({ what, reason, accepted }) => `- ${literal(`${what}. ${reason}`)}${accepted ? " This is accepted." : ""}`,
  );
  const head = [
    `### Fieldwise: ${HEADINGS[exitCode] ?? ""}`,
    "",
    totalsOf(objects, command === "plan" ? planCounts(objects) : verdictsText(objects)),
    ...block(
      ["| Finding | Object | Source | Line | What happens |", "| --- | --- | --- | --- | --- |"],
      rows,
      FINDINGS,
    ),
    ...block(["Not checked:", ""], gaps, GAPS),
  ];
  const foot = [
    ...block(
      [],
      notes.map((note) => `- ${literal(note)}`),
      NOTES,
    ),
    "",
    // A job finds its own comment by this last line.
    `<!-- fieldwise ${command} ${encodeURIComponent(context).replaceAll("--", "-%2D")} -->`,
  ];
  const details = command === "plan" ? foldedPlan(planSections(objects), MAX_BYTES - bytesOf([...head, ...foot])) : [];
  return [...head, ...details, ...foot];
}

function bytesOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);
}

function block(heading: readonly string[], lines: readonly string[], { most, bytes, noun }: typeof FINDINGS): string[] {
  if (lines.length === 0) return [];
  const kept = lines.slice(0, most).filter((_, index) => bytesOf(lines.slice(0, index + 1)) <= bytes);
  const left = lines.length - kept.length;
  return ["", ...heading, ...kept, ...(left > 0 ? ["", `The full report has ${count(left, noun)}.`] : [])];
}

function totalsOf(objects: readonly ReportObject[], counts: string): string {
  if (objects.length === 0) return "No object was checked.";
  const contexts = [...new Set(objects.flatMap(({ context }) => context ?? []))];
  const where = contexts.length > 0 ? ` in ${literal(listOf(contexts))}` : "";
  return `${count(objects.length, "object")}${where}: ${counts}.`;
}

function rowOf({ kind, name, source, context }: ReportObject, found: ReportFinding): string {
  const cells = [
    `${kind ?? "unreadable document"}${name === null ? "" : `/${name}`}`,
    context === null ? source : `${source} (${context})`,
    "file" in found ? `${found.file}:${found.line}` : "",
    found.message,
  ];
  const excuse = found.accepted ? "accepted" : found.new === false ? "not new" : undefined;
  const code = excuse ? `${found.code} (${excuse})` : found.severity === "error" ? `**${found.code}**` : found.code;
  return `| ${code} | ${cells.map(literal).join(" | ")} |`;
}

/** Each object is named before any gets its values, so that one long diff cannot push a deletion out. */
function foldedPlan(sections: readonly Section[], room: number): string[] {
  let left = room;
  const fits = (lines: readonly string[]): boolean => {
    const needed = bytesOf(lines);
    if (needed <= left) left -= needed;
    else return false;
    return true;
  };
  const drawn = sections.map((section) => ({
    section,
    objects: section.objects.map(({ rows }) => rows.map(diffLine)),
  }));
  const named = drawn.map(({ section, objects }) => {
    const frame = foldOf(section, objects.flat());
    return { frame, objects: fits(frame.flat()) ? objects.filter((lines) => fits(lines.slice(0, 1))) : [] };
  });
  let [objectsCut, linesCut] = [drawn.flatMap(({ objects }) => objects).length, 0];
  const folds = named.flatMap(({ frame: [opening, closing], objects }) => {
    objectsCut -= objects.length;
    const lines = objects.flatMap((all) => {
      if (fits(all.slice(1))) return all;
      linesCut += all.length - 1;
      return all.slice(0, 1);
    });
    return objects.length > 0 ? [...opening, ...lines, ...closing] : [];
  });
  const cuts = [
    ...(objectsCut > 0 ? [count(objectsCut, "object")] : []),
    ...(linesCut > 0 ? [`${count(linesCut, "line")} of changes`] : []),
  ];
  return cuts.length > 0 ? [...folds, "", `To fit into a comment, this leaves out ${listOf(cuts)}.`] : folds;
}

/** The fence is longer than any run of backticks in the lines, so that none of them can end it. */
function foldOf({ title, counts }: Section, lines: readonly string[]): [opening: string[], closing: string[]] {
  const runs = lines.flatMap((line) => line.match(/`+/g) ?? []);
  const fence = "`".repeat(runs.reduce((longest, { length }) => Math.max(longest, length + 1), 3));
  const name = shortened(title).replace(/[^\w ./,-]/gu, (character) => `&#${character.codePointAt(0) ?? 0};`);
  return [
    ["", `<details><summary><code>${name}</code>: ${counts}</summary>`, "", `${fence}diff`],
    [fence, "", "</details>"],
  ];
}

/** A block of the type diff is coloured by the first character of each line. */
function diffLine({ sign, depth, text, aside }: Row): string {
  const line = `${sign === "~" ? "!" : sign} ${"    ".repeat(depth)}${text}${aside === undefined ? "" : `  (${aside})`}`;
  return terminalSafe(line);
}

function shortened(text: string): string {
  const plain = plainText(text);
  return plain.length > MAX_TEXT ? `${Array.from(plain).slice(0, MAX_TEXT).join("")}…` : plain;
}

/** Text from a file or the cluster must not become a link, an image, HTML or a mention in someone's pull request. */
function literal(text: string): string {
  return shortened(text)
    .replace(/[\\`*_[\]<>|~&$]/g, "\\$&")
    .replace(/[@#]|:(?=\/\/)|(?<=\bwww)\./gi, "$&<!-- -->");
}
