import { nonEmpty } from "../../base/json";
import type { Origin } from "../../cluster/reader";
import { kindAndName } from "../../fields/identity";
import { fullMessage } from "../../findings/advice/command-line";
import type { Code, Finding, Severity, Verdict } from "../../findings/finding";
import { severityOf } from "../../findings/registry";
import type { LineColumn } from "../../manifest/lines";
import type { Acceptance } from "../../repository/acceptance";
import type { CommandScope, SkippedFile } from "../../sources/source";
import type { Place } from "../../sources/trace/rendering";
import type { Unchecked } from "../../sources/unchecked";
import { displayPath } from "../../system/paths";
import { confirmationOf, hookOf, type Confirmation } from "../analysis";
import { acceptancesOf, isAcceptedGap, isNewIn } from "./gate";
import type { Located } from "./locate";
import { reportChange, type ReportChange } from "./report-change";
import { isOfFile, judgementOf, scopeFor, sourceLabelOf, uncheckedOf, type ObjectResult } from "./result";

export interface ReportPlace extends LineColumn {
  readonly file: string;
  readonly endLine: number;
  readonly endColumn: number;
}

interface FindingFacts {
  readonly code: Code;
  readonly severity: Severity;
  readonly path: string;
  readonly managers: readonly string[];
  readonly message: string;
  readonly accepted?: true;
  /** Present with `--only-new`. */
  readonly new?: boolean;
}

export interface FindingInFile extends FindingFacts, ReportPlace {
  /** Present, and false, where the line is only the nearest confirmed place. */
  readonly lineConfirmed?: false;
  readonly related?: readonly (ReportPlace & { readonly message: string })[];
}

/** A finding on a live object that no file holds has no place. */
export type ReportFinding = FindingInFile | FindingFacts;

export interface ReportObject {
  readonly apiVersion: string | null;
  readonly kind: string | null;
  readonly namespace: string | null;
  readonly name: string | null;
  readonly manager: string | null;
  readonly mode: string | null;
  readonly verdict: Verdict;
  /** A label for the file, overlay, release, Kustomization or Application that it comes from. */
  readonly source: string;
  readonly context: string | null;
  /** Present on a hook: when the deployer runs it. */
  readonly hook?: string;
  /** Present on an object that is deleted because another is, which it gives as `Kind/name`. */
  readonly causedBy?: string;
  /** Present in a plan, where a controller decides when the object is changed or deleted. */
  readonly when?: string;
  /** Present in a plan. */
  readonly changes?: readonly ReportChange[];
  readonly restarts?: true;
  /** Present after a dry run. */
  readonly server?: Confirmation;
  readonly findings: readonly ReportFinding[];
}

export interface Skipped {
  readonly file: string;
  readonly reason: string;
}

export interface ReportGap extends Pick<Unchecked, "what" | "reason" | "cause"> {
  /** A label for the source or file that it belongs to. */
  readonly source?: string;
  readonly accepted?: true;
}

/** The public report. Keys may be added, but none is ever renamed or removed. */
export interface Report {
  readonly version: 1;
  readonly context?: string;
  readonly snapshotRecordedAt?: string;
  readonly objects: readonly ReportObject[];
  readonly unchecked: readonly ReportGap[];
  readonly skipped?: readonly Skipped[];
  /** Sentences about the deploy as a whole. */
  readonly notes?: readonly string[];
}

/** What a report tells beside its objects. */
interface Circumstances extends Pick<Report, "skipped" | "notes"> {
  readonly unchecked?: readonly Unchecked[];
  readonly accept?: readonly Acceptance[];
  readonly isPlan?: boolean;
}

export function buildReport(
  results: readonly ObjectResult[],
  origin: Origin,
  scope: CommandScope,
  { skipped = [], notes = [], unchecked, accept = [], isPlan = false }: Circumstances = {},
  pathsFrom = scope.cwd,
): Report {
  return {
    version: 1,
    ...(origin.context === "" ? {} : { context: origin.context }),
    ...(origin.recordedAt === undefined ? {} : { snapshotRecordedAt: origin.recordedAt }),
    objects: results.map((result) =>
      reportObject(result, origin, scopeFor(result, { ...scope, pathsFrom, accept, isPlan }, origin)),
    ),
    unchecked: uncheckedOf(results, unchecked).map((one) => reportGap(one, pathsFrom, accept)),
    ...(skipped.length > 0 ? { skipped } : {}),
    ...(notes.length > 0 ? { notes } : {}),
  };
}

export function reportGap(unchecked: Unchecked, cwd: string, accept: readonly Acceptance[] = []): ReportGap {
  const { what, reason, cause, of } = unchecked;
  return { what, reason, cause, ...(of && { source: of.label(cwd) }), ...acceptedIf(isAcceptedGap(unchecked, accept)) };
}

function acceptedIf(isAccepted: boolean): { accepted?: true } {
  return isAccepted ? { accepted: true } : {};
}

export function reportSkipped({ path, because }: SkippedFile, cwd: string): Skipped {
  return { file: displayPath(path, cwd), reason: `it ${because}` };
}

/** A suggested command is run in `cwd`, and the paths of the report count from `pathsFrom`. */
interface ReportScope extends CommandScope {
  readonly pathsFrom: string;
  readonly accept: readonly Acceptance[];
  readonly isPlan: boolean;
}

function reportObject(result: ObjectResult, usual: Origin, scope: ReportScope): ReportObject {
  const { identity, applier, verdict, analysis, origin = usual, findings, causes: [cause] = [] } = judgementOf(result);
  const plan = isOfFile(result) ? result.plan : undefined;
  const confirmation = confirmationOf(analysis);
  const hook = analysis && hookOf(analysis.request);
  return {
    apiVersion: identity?.apiVersion ?? null,
    kind: identity?.kind ?? null,
    namespace: identity?.namespace ?? null,
    name: identity === undefined || identity.name === "" ? null : identity.name,
    manager: applier?.manager ?? null,
    mode: applier?.mode ?? null,
    verdict,
    source: sourceLabelOf(result, scope.pathsFrom),
    context: nonEmpty(origin.context) ?? null,
    ...(hook && { hook: hook.phase }),
    ...(cause && { causedBy: kindAndName(cause) }),
    ...(scope.isPlan && { changes: plan?.changes.map((change) => reportChange(change, scope.pathsFrom)) ?? [] }),
    ...(scope.isPlan && verdict !== "unchanged" && result.when !== undefined && { when: result.when }),
    ...(plan?.restarts && { restarts: true }),
    ...(confirmation ? { server: confirmation } : {}),
    findings: findings.map(({ finding, place, related = [], confirmed = true }) => ({
      ...(place ? findingInFile({ finding, place, related, confirmed }, scope) : findingFacts(finding, scope)),
      ...acceptedIf(acceptancesOf(result, finding, scope.accept).length > 0),
      ...(isNewIn(result, finding) !== undefined && { new: isNewIn(result, finding) }),
    })),
  };
}

export function findingFacts(found: Finding, scope: CommandScope): FindingFacts {
  const { code, path, managers } = found;
  return { code, severity: severityOf(found), path, managers, message: fullMessage(found, scope) };
}

function findingInFile({ finding: found, place, related, confirmed }: Located, scope: ReportScope): FindingInFile {
  const { message, ...facts } = findingFacts(found, scope);
  const others = related.map((other) => ({
    ...reportPlace(other, scope.pathsFrom),
    message: `Also see ${other.role}.`,
  }));
  return {
    ...facts,
    ...reportPlace(place, scope.pathsFrom),
    message,
    ...(confirmed ? {} : { lineConfirmed: false }),
    ...(others.length > 0 ? { related: others } : {}),
  };
}

function reportPlace({ file, lines, span }: Place, cwd: string): ReportPlace {
  const end = lines.at(span.end);
  return { file: displayPath(file, cwd), ...lines.at(span.start), endLine: end.line, endColumn: end.column };
}
