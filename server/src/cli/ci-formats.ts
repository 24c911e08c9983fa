import type { Report, ReportObject, ReportPlace } from "../check/report";
import { plainText } from "../fields/wording";
import { SEVERITIES, type Code, type Severity } from "../findings/finding";
import { terminalSafe } from "./terminal";

const MEANINGS: Readonly<Record<Code, string>> = {
  conflict: "The server will refuse: another manager owns this field with another value",
  invalid: "The file cannot be read, or the server will refuse the object for another reason",
  overwrite: "A client-side or forced apply will silently replace another manager's value",
  removal: "The apply deletes this field or resets it to its default",
  autoscaled: "The file sets replicas, but an autoscaler targets the workload",
  migration: "kubectl apply --server-side would absorb the client-side manager and delete this field",
  "server-warning": "The server's dry run gave a warning",
  survives: "Dropped from the file, but it stays on the cluster",
  unknown: "No prediction could be made",
};

function subjectOf({ kind, name }: ReportObject): string {
  return kind === null ? "unreadable document" : plainText(`${kind}/${name ?? ""}`);
}

/** Workflow commands, which GitHub Actions turns into annotations on the changed lines. */
export function githubAnnotations({ objects }: Report): string[] {
  const data = (text: string): string => terminalSafe(text).replaceAll("%", "%25");
  const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);
  return objects.flatMap((object) =>
    object.findings.map(({ severity, code, file, line, column, endLine, endColumn, message }) => {
      const place = `file=${property(file)},line=${line},col=${column},endLine=${endLine},endColumn=${endColumn}`;
      return `::${severity === "information" ? "notice" : severity} ${place},title=${property(`Fieldwise ${code}: ${subjectOf(object)}`)}::${data(message)}`;
    }),
  );
}

function sarifLevel(severity: Severity): string {
  return severity === "information" ? "note" : severity;
}

function sarifLocation({ file, line, column, endLine, endColumn }: ReportPlace): object {
  const uri = file.split("/").map(encodeURIComponent).join("/");
  return {
    physicalLocation: {
      artifactLocation: { uri },
      region: { startLine: line, startColumn: column, endLine, endColumn },
    },
  };
}

export function sarifLog({ objects }: Report, version: string): object {
  const codes = Object.keys(MEANINGS) as Code[];
  const rules = codes.map((id) => ({
    id,
    shortDescription: { text: MEANINGS[id] },
    defaultConfiguration: { level: sarifLevel(SEVERITIES[id]) },
  }));
  const results = objects.flatMap((object) =>
    object.findings.map((found) => ({
      ruleId: found.code,
      ruleIndex: codes.indexOf(found.code),
      level: sarifLevel(found.severity),
      // In SARIF, square brackets can form a link and braces a placeholder.
      message: {
        text: `${subjectOf(object)}: ${found.message}`.replace(/\](?=\()/g, "\\]").replace(/\{\d+\}/g, "{$&}"),
      },
      locations: [sarifLocation(found)],
      ...(found.related
        ? {
            relatedLocations: found.related.map((other, id) => ({
              id,
              ...sarifLocation(other),
              message: { text: other.message },
            })),
          }
        : {}),
      partialFingerprints: {
        "fieldwise/v1": [object.kind, object.namespace, object.name, found.code, found.path].join("/"),
      },
    })),
  );
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "Fieldwise", version, rules } }, columnKind: "utf16CodeUnits", results }],
  };
}
