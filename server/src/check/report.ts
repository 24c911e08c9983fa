import { relative, sep } from "node:path";
import type { Origin } from "../cluster/reader";
import { finding, SEVERITIES, type Code, type Finding, type Severity, type Verdict } from "../findings/finding";
import { ignoredCodes } from "../manifest/directive";
import { markOf, nearestNode, type Span } from "../manifest/source-node";
import type { Place } from "../sources/source";
import { liveValueOf } from "./analysis";
import type { Checked } from "./check";

/** A finding at the place in the user's files where it is shown. */
export interface Located {
  readonly finding: Finding;
  readonly place: Place;
  readonly related: readonly Place[];
  /** False where a rendered field could not be traced to its exact line. */
  readonly confirmed: boolean;
}

export interface LocatedItem {
  readonly checked: Checked;
  readonly findings: readonly Located[];
}

export function verdictOfItem({ analysis }: Checked): Verdict {
  return analysis?.verdict ?? "invalid";
}

export function findingsOfItem({ entry, analysis }: Checked): readonly Finding[] {
  return entry.type === "unreadable" ? [finding("invalid", "", [], entry.message)] : (analysis?.findings ?? []);
}

export function shifted({ start, end }: Span, offset: number): Span {
  return { start: start + offset, end: end + offset };
}

function isSilenced({ finding: { code }, place }: Located): boolean {
  if (SEVERITIES[code] === "error") return false;
  return ignoredCodes(place.lines.line(place.lines.at(place.span.start).line)?.text ?? "").includes(code);
}

/** The findings of an item at their places in its own text, in the order of that text. */
export function locateInFile(checked: Checked): Located[] {
  const { entry, offset, input } = checked;
  return findingsOfItem(checked)
    .map((found) => {
      const span =
        entry.type === "object" ? markOf(nearestNode(entry.node, found.pointer), entry.document.text) : entry.span;
      const place = {
        file: input.path,
        lines: input.manifest.lines,
        span: shifted(span, offset),
        role: "the manifest",
      };
      return { finding: found, place, related: [], confirmed: true };
    })
    .filter((located) => !isSilenced(located))
    .sort((a, b) => a.place.span.start - b.place.span.start);
}

/** The findings of an item on the lines to edit, which for rendered input takes tracing. */
export async function locate(checked: Checked): Promise<LocatedItem> {
  const { entry, input } = checked;
  const rendering = input.rendering;
  if (!rendering || entry.type !== "object") return { checked, findings: locateInFile(checked) };
  const traced = findingsOfItem(checked).map(async (found): Promise<Located> => {
    const field = { object: entry, pointer: found.pointer };
    // These are about the object, or about something that no line holds.
    if (found.path === "" || ["removal", "survives", "migration"].includes(found.code)) {
      return { finding: found, place: await rendering.origin(field), related: [], confirmed: true };
    }
    const trace = await rendering.trace(field, checked.analysis && liveValueOf(checked.analysis, found));
    const caveat = trace.confirmed
      ? ""
      : " (The line that sets it could not be confirmed; this is the nearest confirmed place.)";
    return { ...trace, finding: { ...found, message: found.message + caveat } };
  });
  return { checked, findings: (await Promise.all(traced)).filter((located) => !isSilenced(located)) };
}

export interface ReportPlace {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
}

export interface ReportFinding extends ReportPlace {
  readonly code: Code;
  readonly severity: Severity;
  readonly path: string;
  readonly managers: readonly string[];
  readonly message: string;
  /** Present, and false, where the line is only the nearest confirmed place. */
  readonly lineConfirmed?: false;
  readonly related?: readonly (ReportPlace & { readonly message: string })[];
}

export interface ReportObject {
  readonly apiVersion: string | null;
  readonly kind: string | null;
  readonly namespace: string | null;
  readonly name: string | null;
  readonly manager: string | null;
  readonly mode: string | null;
  readonly verdict: Verdict;
  /** Present after a dry run: the local verdict, and whether the server agrees with the prediction of ownership. */
  readonly server?: { readonly predicted: Verdict; readonly agrees: boolean };
  readonly findings: readonly ReportFinding[];
}

export interface Skipped {
  readonly file: string;
  readonly reason: string;
}

/** The public report. Keys may be added, but none is ever renamed or removed. */
export interface Report {
  readonly version: 1;
  readonly context?: string;
  readonly snapshotRecordedAt?: string;
  readonly objects: readonly ReportObject[];
  readonly skipped?: readonly Skipped[];
}

export function displayPath(file: string, cwd: string): string {
  return file === "-" ? file : relative(cwd, file).split(sep).join("/") || ".";
}

export function reportPlace({ file, lines, span }: Place, cwd: string): ReportPlace {
  const end = lines.at(span.end);
  return { file: displayPath(file, cwd), ...lines.at(span.start), endLine: end.line, endColumn: end.column };
}

function reportFinding(
  { finding: { code, path, managers, message }, place, related, confirmed }: Located,
  cwd: string,
): ReportFinding {
  return {
    code,
    severity: SEVERITIES[code],
    path,
    managers,
    ...reportPlace(place, cwd),
    message,
    ...(confirmed ? {} : { lineConfirmed: false }),
    ...(related.length > 0
      ? { related: related.map((other) => ({ ...reportPlace(other, cwd), message: `Also see ${other.role}.` })) }
      : {}),
  };
}

export function buildReport(
  items: readonly LocatedItem[],
  origin: Origin,
  cwd: string,
  skipped: readonly Skipped[] = [],
): Report {
  const objects = items.map(({ checked, findings }): ReportObject => {
    const { identity, applier, confirmation } = checked.analysis ?? {};
    return {
      apiVersion: identity?.apiVersion ?? null,
      kind: identity?.kind ?? null,
      namespace: identity?.namespace ?? null,
      name: identity?.name === "" ? null : (identity?.name ?? null),
      manager: applier?.manager ?? null,
      mode: applier?.mode ?? null,
      verdict: verdictOfItem(checked),
      ...(confirmation ? { server: confirmation } : {}),
      findings: findings.map((located) => reportFinding(located, cwd)),
    };
  });
  return {
    version: 1,
    ...(origin.context === "" ? {} : { context: origin.context }),
    ...(origin.recordedAt === undefined ? {} : { snapshotRecordedAt: origin.recordedAt }),
    objects,
    ...(skipped.length > 0 ? { skipped } : {}),
  };
}
