import { count, listOf, plainText } from "../../base/wording";
import type { Report, ReportFinding, ReportObject } from "../../check/report/report";
import { verdictsText } from "./text-report";

const MAX_ROWS = 30;
const MAX_UNCHECKED = 10;
const HEADINGS = ["nothing blocks this deploy", "this deploy needs attention", "the check is incomplete"];
const SEVERITIES = ["error", "warning", "information"];

/** A short summary for a pull request. */
export function markdownSummary({ objects, unchecked }: Report, exitCode: number): string[] {
  const rows = objects
    .flatMap((object) => object.findings.map((found) => ({ object, found })))
    .sort((a, b) => SEVERITIES.indexOf(a.found.severity) - SEVERITIES.indexOf(b.found.severity));
  const table = [
    "",
    "| Finding | Object | Source | Line | What happens |",
    "| --- | --- | --- | --- | --- |",
    ...rows.slice(0, MAX_ROWS).map(({ object, found }) => rowOf(object, found)),
    ...rest(rows.length - MAX_ROWS, "more finding"),
  ];
  const gaps = [
    "",
    "Not checked:",
    "",
    ...unchecked
      .slice(0, MAX_UNCHECKED)
      .map(({ what, reason, accepted }) => `- ${literal(`${what}. ${reason}`)}${accepted ? " This is accepted." : ""}`),
    ...rest(unchecked.length - MAX_UNCHECKED, "more thing"),
  ];
  return [
    `### Fieldwise: ${HEADINGS[exitCode] ?? ""}`,
    "",
    totalsOf(objects),
    ...(rows.length > 0 ? table : []),
    ...(unchecked.length > 0 ? gaps : []),
  ];
}

function totalsOf(objects: readonly ReportObject[]): string {
  if (objects.length === 0) return "No object was checked.";
  const contexts = [...new Set(objects.flatMap(({ context }) => context ?? []))];
  const where = contexts.length > 0 ? ` in ${literal(listOf(contexts))}` : "";
  return `${count(objects.length, "object")}${where}: ${verdictsText(objects)}.`;
}

function rowOf({ kind, name, source, context }: ReportObject, found: ReportFinding): string {
  const cells = [
    `${kind ?? "unreadable document"}${name === null ? "" : `/${name}`}`,
    context === null ? source : `${source} (${context})`,
    "file" in found ? `${found.file}:${found.line}` : "",
    found.message,
  ];
  const code = found.accepted
    ? `${found.code} (accepted)`
    : found.severity === "error"
      ? `**${found.code}**`
      : found.code;
  return `| ${code} | ${cells.map(literal).join(" | ")} |`;
}

function rest(amount: number, noun: string): string[] {
  return amount > 0 ? ["", `The full report has ${count(amount, noun)}.`] : [];
}

/** Text from a file or the cluster must not become a link, an image, HTML or a mention in someone's pull request. */
function literal(text: string): string {
  return plainText(text)
    .replace(/[\\`*_[\]<>|~&$]/g, "\\$&")
    .replace(/[@#]|:(?=\/\/)|(?<=\bwww)\./gi, "$&<!-- -->");
}
