import { plainText } from "../../base/wording";
import { sectionOf } from "../../check/report/findings-page";
import type { Report, ReportFinding, ReportObject, ReportPlace } from "../../check/report/report";
import { describeUnchecked } from "../../check/report/unchecked";
import { CODES, type Severity } from "../../findings/finding";
import { RULES } from "../../findings/registry";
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

/** GitHub reads only this fingerprint. It must stay the same when lines move, and differ between sources. */
function lineHashOf({ source, context, kind, namespace, name }: ReportObject, { code, path }: ReportFinding): string {
  const identity = JSON.stringify([source, context, kind, namespace, name, code, path]);
  return `${sha256(identity).slice(0, 16)}:1`;
}

/** Workflow commands, which GitHub Actions turns into annotations on the changed lines. */
export function githubAnnotations({ objects, unchecked }: Report): string[] {
  const data = (text: string): string => terminalSafe(text).replaceAll("%", "%25");
  const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);
  const position = ({ file, line, column, endLine, endColumn }: ReportPlace): string =>
    `file=${property(file)},line=${line},col=${column},endLine=${endLine},endColumn=${endColumn},`;
  const findings = objects.flatMap((object) =>
    object.findings.map((found) => {
      const level = found.severity === "information" || found.accepted ? "notice" : found.severity;
      const title = property(`Fieldwise ${found.code}: ${titleOf(object, found)}`);
      return `::${level} ${"file" in found ? position(found) : ""}title=${title}::${data(found.message)}`;
    }),
  );
  return [
    ...findings,
    ...unchecked.map(
      (item) => `::${item.accepted ? "notice" : "warning"} title=Fieldwise unchecked::${data(describeUnchecked(item))}`,
    ),
  ];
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

/** `fileFor` gives a file that exists for a finding of the object at an index: the finding's own if it can. */
export function sarifLog(
  { objects, unchecked }: Report,
  version: string,
  findingsPage: string,
  fileFor: (index: number, own: string | undefined) => string | undefined = (_index, own) => own,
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
  const results = objects.flatMap((object, index) =>
    object.findings.map((found) => ({
      ruleId: found.code,
      ruleIndex: CODES.indexOf(found.code),
      level: sarifLevel(found.severity),
      message: sarifMessage(`${titleOf(object, found)}: ${found.message}`),
      locations: [locationOf(object, index, found)],
      suppressions: found.accepted && [{ kind: "external", status: "accepted" }],
      relatedLocations: "file" in found ? found.related?.map(sarifRelated) : undefined,
      partialFingerprints: {
        primaryLocationLineHash: lineHashOf(object, found),
        "fieldwise/v1": [object.kind, object.namespace, object.name, found.code, found.path].join("/"),
      },
    })),
  );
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
