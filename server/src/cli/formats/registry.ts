import { join, resolve } from "node:path";
import { findingsPagePath } from "../../check/report/findings-page";
import { buildReport, reportSkipped, type Report } from "../../check/report/report";
import { isOfFile } from "../../check/report/result";
import { CONFIG_NAME } from "../../sources/declaration";
import { homeOf } from "../../sources/registry";
import { DISK, isFile } from "../../system/files";
import { rootAround } from "../../system/git";
import { displayPath, isInside } from "../../system/paths";
import { commandScopeOf, type Format } from "../flags";
import type { Review } from "../review";
import { jsonText } from "../terminal";
import { VERSION } from "../version";
import { codeQualityReport, githubAnnotations, sarifLog, type FileFinder } from "./ci-formats";
import { closingText, exitCodeOf } from "./closing";
import { deployerHint, deployText } from "./deployer-lines";
import { markdownSummary } from "./markdown";
import { planClosing, planText } from "./plan-text";
import { contextsText, findingsText } from "./text-report";

/** A CI system places a finding by its path from the repository's root, wherever the step runs. */
const root = (): string => rootAround(process.cwd());

/** How each format draws a review. */
export const DRAW: Readonly<Record<Format, (review: Review) => string[]>> = {
  text(review) {
    const { results, inputs, origin, flags } = review;
    const findings = findingsText(
      results,
      commandScopeOf(flags),
      origin,
      inputs.results.length > 1,
      inputs.gate.accept,
    );
    const hints = inputs.discovery ? [] : [...deployerHint(inputs.checked, flags), ...deployText(review)];
    return [...framed(review, findings), ...hints];
  },
  json: (review) => [jsonText(reportOf(review, process.cwd()))],
  github: (review) => [...githubAnnotations(reportOf(review, root())), ...framed(review, [])],
  markdown: (review) =>
    markdownSummary(reportOf(review, root()), exitCodeOf(review.results, review.inputs), review.command),
  sarif: (review) => [
    jsonText(sarifLog(reportOf(review, root()), VERSION, DISK.read(findingsPagePath()), fileFinder(review))),
  ],
  gitlab: (review) => [jsonText(codeQualityReport(reportOf(review, root()), fileFinder(review)))],
};

/** A plan leads with its summary and its changes. A check ends with its summary. */
function framed(review: Review, findings: readonly string[]): string[] {
  const { command, results, inputs, origin } = review;
  if (command === "check" || results.length === 0) return [...findings, ...closingText(results, inputs, origin)];
  const report = reportOf(review, process.cwd());
  const closing = closingText(results, inputs, origin, planClosing(report, exitCodeOf(results, inputs)));
  const lines = [...planText(report, contextsText(results, origin)), ...findings, ...closing];
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

function reportOf({ command, results, inputs, origin, flags }: Review, from: string): Report {
  const skipped = inputs.skipped.map((file) => reportSkipped(file, from));
  const notes = [...inputs.notes, ...inputs.remarks];
  const circumstances = { ...inputs, ...inputs.gate, skipped, notes, isPlan: command === "plan" };
  return buildReport(results, origin, commandScopeOf(flags), circumstances, from);
}

/** GitHub and GitLab refuse a whole report if one result is in no file, so such a finding stands on a file of its source. */
function fileFinder({ results }: Review): FileFinder {
  const from = root();
  return (index, own) => {
    if (own !== undefined && isFile(DISK, resolve(from, own))) return own;
    const result = index === undefined ? undefined : results[index];
    const source = result && (isOfFile(result) ? result.checked.input.source : result.source);
    const candidates = [
      ...(source ? [homeOf(source, source.files())] : []),
      ...[CONFIG_NAME, ...DISK.list(from).map(({ name }) => name)].map((name) => join(from, name)),
    ];
    const file = candidates.find((path) => isInside(path, from) && isFile(DISK, path));
    return file === undefined ? own : displayPath(file, from);
  };
}
