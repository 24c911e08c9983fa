import { groupBy, sortedBy } from "../../base/groups";
import { plainText } from "../../base/wording";
import { sectionOf } from "../../check/report/findings-page";
import type { Report, ReportFinding, ReportObject, ReportPlace } from "../../check/report/report";
import { isToldByCause } from "../../check/report/result";
import { describeUnchecked } from "../../check/report/unchecked";
import { CODES, type Severity } from "../../findings/finding";
import { RULES } from "../../findings/registry";
import { CONFIG_NAME } from "../../sources/declaration";
import { sha256 } from "../../system/digest";
import { terminalSafe } from "../terminal";

function subjectOf({ kind, name }: ReportObject): string {
  return kind === null ? "unreadable document" : plainText(`${kind}/${name ?? ""}`);
}

/** One line of a base may have a finding for each overlay. A plain file is its own source, and needs no mention. */
function titleOf(object: ReportObject, found: ReportFinding): string {
  const isOwnSource = "file" in found && found.file === object.source;
  return isOwnSource ? subjectOf(object) : `${subjectOf(object)} (${plainText(object.source)})`;
}

/** It must stay the same when lines move, and differ between sources. */
function fingerprintOf(
  { source, context, kind, namespace, name }: ReportObject,
  { code, path }: ReportFinding,
): string {
  return sha256(JSON.stringify([source, context, kind, namespace, name, code, path])).slice(0, 16);
}

interface ShownFinding {
  readonly object: ReportObject;
  /** The object's place in the report. */
  readonly index: number;
  readonly found: ReportFinding;
}

export function findingsToShow(objects: readonly ReportObject[]): ShownFinding[] {
  return objects.flatMap((object, index) =>
    object.findings
      .filter((found) => !isToldByCause(found, object.causedBy !== undefined))
      .map((found) => ({ object, index, found })),
  );
}

/** 0 for an error, 1 for a warning, and 2 for what needs no action in this change. */
export function urgencyOf({ severity, accepted, new: isNew }: ReportFinding): 0 | 1 | 2 {
  return accepted || isNew === false || severity === "information" ? 2 : severity === "error" ? 0 : 1;
}

/** Gives a file that exists for a finding of the object at an index, or for a gap: its `own` if it can. */
export type FileFinder = (index: number | undefined, own: string | undefined) => string | undefined;

/** Workflow commands, which GitHub Actions turns into annotations. It shows only the first ten of each level. */
export function githubAnnotations({ objects, unchecked }: Report): string[] {
  const data = (text: string): string => terminalSafe(text).replaceAll("%", "%25");
  const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);
  const position = ({ file, line, column, endLine, endColumn }: ReportPlace): string =>
    `file=${property(file)},line=${line},col=${column},endLine=${endLine},endColumn=${endColumn},`;
  const findings = findingsToShow(objects).map(({ object, found }) => {
    const title = property(`Fieldwise ${found.code}: ${titleOf(object, found)}`);
    const text = `${"file" in found ? position(found) : ""}title=${title}::${data(found.message)}`;
    return { urgency: urgencyOf(found), fails: RULES[found.code].verdict !== undefined, text };
  });
  const gaps = unchecked.map((item) => ({
    urgency: item.accepted ? 2 : 1,
    fails: true,
    text: `title=Fieldwise unchecked::${data(describeUnchecked(item))}`,
  }));
  return sortedBy([...findings, ...gaps], ({ urgency, fails }) => 2 * urgency + (fails ? 0 : 1)).map(
    ({ urgency, text }) => `::${["error", "warning"][urgency] ?? "notice"} ${text}`,
  );
}

const GITLAB_SEVERITIES = ["critical", "minor", "info"] as const;

/** GitLab's Code Quality report. It shows one issue for each fingerprint. */
export function codeQualityReport({ objects, unchecked }: Report, fileFor: FileFinder): object[] {
  const findings = findingsToShow(objects).map(({ object, index, found }) => {
    const own = "file" in found ? found : undefined;
    const path = fileFor(index, own?.file) ?? object.source;
    return {
      description: `${titleOf(object, found)}: ${found.message}`,
      check_name: `fieldwise/${found.code}`,
      fingerprint: fingerprintOf(object, found),
      severity: GITLAB_SEVERITIES[urgencyOf(found)],
      location: { path, lines: { begin: own?.file === path ? own.line : 1 } },
    };
  });
  const gaps = unchecked.map((item) => ({
    description: plainText(describeUnchecked(item)),
    check_name: "fieldwise/unchecked",
    fingerprint: sha256(JSON.stringify([item.source, item.what])).slice(0, 16),
    severity: item.accepted ? "info" : "major",
    location: { path: fileFor(undefined, item.source) ?? CONFIG_NAME, lines: { begin: 1 } },
  }));
  // Two unreadable documents of one file differ in nothing else, so those that share a fingerprint are numbered.
  return Array.from(groupBy([...findings, ...gaps], ({ fingerprint }) => fingerprint).values()).flatMap((alike) =>
    alike.map((issue, position) => ({ ...issue, fingerprint: `${issue.fingerprint}-${position + 1}` })),
  );
}

function sarifLevel(severity: Severity): string {
  return severity === "information" ? "note" : severity;
}

/** In SARIF, square brackets can form a link and braces a placeholder. */
function sarifMessage(text: string): object {
  return { text: text.replace(/\](?=\()/g, "\\]").replace(/\{\d+\}/g, "{$&}") };
}

function sarifLocation({ file, line, column, endLine, endColumn }: ReportPlace): object {
  const uri = file.split("/").map(encodeURIComponent).join("/");
  const region = { startLine: line, startColumn: column, endLine, endColumn };
  return { physicalLocation: { artifactLocation: { uri }, region } };
}

function sarifRelated(other: ReportPlace & { readonly message: string }, id: number): object {
  return { id, ...sarifLocation(other), message: { text: other.message } };
}

/** A rule carries its section's text, because a log is read on other machines, where a link to the page would not work. */
function sarifHelp(markdown: string | undefined): object {
  if (markdown === undefined) return {};
  const text = markdown.replace(/\*\*|`/g, "");
  return { fullDescription: { text: text.split("\n\n")[0] }, help: { text, markdown } };
}

const FIRST_LINE = { line: 1, column: 1, endLine: 1, endColumn: 1 };

export function sarifLog(
  { objects, unchecked }: Report,
  version: string,
  findingsPage: string,
  fileFor: FileFinder = (_index, own) => own,
): object {
  const locationOf = (object: ReportObject, index: number, found: ReportFinding): object => {
    const file = fileFor(index, "file" in found ? found.file : undefined);
    if ("file" in found && file === found.file) return sarifLocation(found);
    const logicalLocations = [{ name: subjectOf(object), kind: "resource" }];
    return { ...(file === undefined ? {} : sarifLocation({ file, ...FIRST_LINE })), logicalLocations };
  };
  const rules = CODES.map((id) => ({
    id,
    shortDescription: { text: RULES[id].meaning },
    ...sarifHelp(sectionOf(findingsPage, id)),
    defaultConfiguration: { level: sarifLevel(RULES[id].severity) },
  }));
  const results = findingsToShow(objects).map(({ object, index, found }) => ({
    ruleId: found.code,
    ruleIndex: CODES.indexOf(found.code),
    level: sarifLevel(found.severity),
    message: sarifMessage(`${titleOf(object, found)}: ${found.message}`),
    locations: [locationOf(object, index, found)],
    suppressions: found.accepted && [{ kind: "external", status: "accepted" }],
    baselineState: found.new === undefined ? undefined : found.new ? "new" : "unchanged",
    relatedLocations: "file" in found ? found.related?.map(sarifRelated) : undefined,
    partialFingerprints: {
      // GitHub reads only this one.
      primaryLocationLineHash: `${fingerprintOf(object, found)}:1`,
      "fieldwise/v1": [object.kind, object.namespace, object.name, found.code, found.path].join("/"),
    },
  }));
  const toolExecutionNotifications = unchecked.map((item) => ({
    level: item.accepted ? "note" : "warning",
    descriptor: { id: "unchecked" },
    message: sarifMessage(describeUnchecked(item)),
  }));
  const tool = { driver: { name: "Fieldwise", version, rules } };
  const invocations = [{ executionSuccessful: true, toolExecutionNotifications }];
  const runs = [{ tool, invocations, columnKind: "utf16CodeUnits", results }];
  return { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs };
}
