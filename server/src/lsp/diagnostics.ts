import { pathToFileURL } from "node:url";
import { diffLines } from "diff";
import { DiagnosticSeverity, type Diagnostic, type Range } from "vscode-languageserver";
import type { Analysis } from "../check/analysis";
import { locateInFile, type Located, type LocatedItem } from "../check/report";
import { plainText } from "../fields/wording";
import { SEVERITIES } from "../findings/finding";
import { describeIdentity } from "../findings/identity";
import { Lines } from "../manifest/lines";
import type { Span } from "../manifest/source-node";
import type { Place } from "../sources/source";
import type { OpenFile } from "./open-file";

const NO_FINDINGS: readonly Located[] = [];
const LEVELS = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  information: DiagnosticSeverity.Information,
};

export function rangeOf({ lines, span }: Pick<Place, "lines" | "span">): Range {
  const position = (offset: number): Range["start"] => {
    const { line, column } = lines.at(offset);
    return { line: line - 1, character: column - 1 };
  };
  return { start: position(span.start), end: position(span.end) };
}

export function uriOf(path: string): string {
  return pathToFileURL(path).href;
}

/** Follows a span from one version of a text to another. */
export function followEdit(span: Span, from: string, to: string): Span {
  const changes = from === to ? [] : (diffLines(from, to, { maxEditLength: 1000 }) ?? []);
  const move = (offset: number): number => {
    let [old, now] = [0, 0];
    for (const [index, { value, added, removed }] of changes.entries()) {
      if (!added && offset < old + value.length) {
        const replacement = removed ? (changes[index + 1]?.added ? changes[index + 1]?.value : "") : value;
        return now + Math.min(offset - old, replacement?.trimEnd().length ?? 0);
      }
      if (!added) old += value.length;
      if (!removed) now += value.length;
    }
    return offset - old + now;
  };
  return { start: move(span.start), end: move(span.end) };
}

export interface Shown {
  readonly item: LocatedItem;
  readonly located: Located;
  readonly diagnostic: Diagnostic;
}

/** The findings that stand in one file. Those traced in its saved text follow the edits since, in `text`. */
export function shownIn(items: readonly LocatedItem[], path: string, text?: string): Shown[] {
  const said = new Set<string>();
  const lines = text === undefined ? undefined : new Lines(text);
  return items
    .filter(({ findings }) => findings.length > 0)
    .flatMap((item) => {
      const { analysis, input } = item.checked;
      return item.findings.flatMap((located): Shown[] => {
        const { finding, place, related } = located;
        // What stops every object alike is said once.
        const isGeneral = finding.code === "unknown" && analysis !== undefined && isAboutTheCluster(analysis);
        if (place.file !== path || (isGeneral && said.has(finding.message))) return [];
        said.add(finding.message);
        const subject = input.rendering && analysis ? `${plainText(describeIdentity(analysis.identity))}: ` : "";
        const diagnostic: Diagnostic = {
          range: rangeOf(lines ? { lines, span: followEdit(place.span, place.lines.text, lines.text) } : place),
          severity: LEVELS[SEVERITIES[finding.code]],
          code: finding.code,
          source: "Fieldwise",
          message: subject + finding.message,
          ...(related.length > 0
            ? {
                relatedInformation: related.map((other) => ({
                  location: { uri: uriOf(other.file), range: rangeOf(other) },
                  message: `Also see ${other.role}.`,
                })),
              }
            : {}),
        };
        return [{ item, located, diagnostic }];
      });
    });
}

export function locatedItemsOf(file: OpenFile): readonly LocatedItem[] {
  if (file.part) return file.part.active?.located ?? [];
  return file.checked.map((checked) => ({
    checked,
    findings: checked.analysis?.findings.length === 0 ? NO_FINDINGS : locateInFile(checked),
  }));
}

export function shownInOpenFile(file: OpenFile): Shown[] {
  return shownIn(locatedItemsOf(file), file.path, file.part && file.document.getText());
}

export function diagnosticsOf(file: OpenFile): Diagnostic[] {
  const diagnostics = shownInOpenFile(file).map(({ diagnostic }) => diagnostic);
  const problem = file.part?.problem ?? file.part?.active?.failure;
  if (problem === undefined) return diagnostics;
  const range = rangeOf({
    lines: new Lines(file.document.getText()),
    span: { start: 0, end: file.document.getText().search(/\r?\n|$/) },
  });
  return [{ range, severity: LEVELS.information, code: "unknown", source: "Fieldwise", message: plainText(problem) }];
}

function isAboutTheCluster({ failure, question: { facts } }: Analysis): boolean {
  return !facts || failure?.affectsEverything === true || (facts.kind === "known" && facts.age?.problem !== undefined);
}
