import { pathToFileURL } from "node:url";
import { DiagnosticSeverity, type Diagnostic } from "vscode-languageserver";
import { findingsPagePath } from "../check/report/findings-page";
import { headlineOf } from "../features/diagnostics";
import type { FileDiagnostic } from "../workspace/state";
import { toLocation, toRange } from "./positions";

const LEVELS = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  information: DiagnosticSeverity.Information,
};

const FINDINGS_PAGE = pathToFileURL(findingsPagePath()).href;

export function toDiagnostic(diagnostic: FileDiagnostic): Diagnostic {
  const { range, severity, code, details, related } = diagnostic;
  const relatedInformation = related.map((other) => ({ location: toLocation(other), message: other.message }));
  return {
    range: toRange(range),
    severity: LEVELS[severity],
    code,
    codeDescription: { href: `${FINDINGS_PAGE}#${code}` },
    source: "Fieldwise",
    message: [headlineOf(diagnostic), details].filter(Boolean).join("\n"),
    ...(relatedInformation.length > 0 && { relatedInformation }),
  };
}
