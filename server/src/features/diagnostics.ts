import { basename, dirname, isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { cached, perObject } from "../base/memo";
import { plainText } from "../base/wording";
import { applyOf, soleFailureOf, type Analysis } from "../check/analysis";
import { findingsOfItem, type Checked } from "../check/check";
import { locateInText, type Located, type LocatedItem } from "../check/report/locate";
import { isToldByCause, type LiveObjectResult } from "../check/report/result";
import { describeUnchecked } from "../check/report/unchecked";
import { describeIdentity } from "../fields/identity";
import { severityOf } from "../findings/registry";
import type { Lines } from "../manifest/lines";
import { readConfig } from "../repository/config";
import { CONFIG_NAME } from "../sources/declaration";
import type { SourceFile } from "../sources/source-file";
import { DISK } from "../system/files";
import { PathMap, samePath } from "../system/paths";
import {
  faultOf,
  prunedInAll,
  renderOf,
  rendersOf,
  sourcesOf,
  uncheckedFor,
  type OpenFile,
} from "../workspace/open-file";
import { fileRangeOf, rangeNow, rangeOf, type TextRange } from "../workspace/places";
import type { EditorScope } from "../workspace/settings";
import type { FileDiagnostic, WorkspaceState } from "../workspace/state";
import { briefly, ROW_WIDTH, splitFact } from "./editor-wording";
import { namerAmong } from "./summary";

/** A diagnostic with the finding and the object that it stands for. */
export interface ShownFinding {
  readonly checked: Checked;
  readonly located: Located;
  readonly diagnostic: FileDiagnostic;
}

export function locatedItemsOf(file: OpenFile): readonly LocatedItem[] {
  return file.content.kind === "manifest" ? file.content.checked.map(locateInText) : (renderOf(file)?.located ?? []);
}

export function findingsShownIn(file: OpenFile, scope: EditorScope): ShownFinding[] {
  const { content, path, lines } = file;
  if (content.kind !== "manifest") {
    const located = rendersOf(file).flatMap((render) => render.located);
    const shown = shownIn(located, path, scope, { edited: lines });
    if (sourcesOf(file).length <= 1) return shown;
    return shown.map((one) => ({ ...one, diagnostic: withSourceLabel(one.diagnostic) }));
  }
  // This runs at each keystroke, and most objects of a large file have no finding to locate.
  const withFindings = content.checked.filter((item) => findingsOfItem(item).length > 0);
  return shownIn(withFindings.map(locateInText), path, scope);
}

export function diagnosticsOf(file: OpenFile, scope: EditorScope): FileDiagnostic[] {
  const { content, path } = file;
  if (basename(path) === CONFIG_NAME) return diagnosticsOfConfig(file);
  if (content.kind === "no-source") return [noteOnFile(file, "unknown", content.problem)];
  const sources = sourcesOf(file);
  const failures = sources.flatMap(({ source, render }) =>
    render.kind === "failed"
      ? [{ ...noteOnFile(file, "unknown", render.problem), source: source.label(scope.cwd) }]
      : [],
  );
  return [
    ...diagnosticsOfFault(file),
    ...(sources.length > 1 ? failures.map(withSourceLabel) : failures),
    ...uncheckedFor(file).map((item) => noteOnFile(file, "unchecked", describeUnchecked(item))),
    ...diagnosticsOfPruned(prunedInAll(file), file),
    ...findingsShownIn(file, scope).map(({ diagnostic }) => diagnostic),
  ];
}

function diagnosticsOfConfig(file: SourceFile): FileDiagnostic[] {
  return readConfig(DISK, dirname(file.path), file).problems.map(({ message, span }) => ({
    range: rangeOf({ lines: file.lines, span }),
    severity: "error",
    code: "invalid",
    ...splitFact(plainText(message)),
    related: [],
  }));
}

function diagnosticsOfFault(file: OpenFile): FileDiagnostic[] {
  const fault = faultOf(file);
  if (!fault) return [];
  return [
    { ...noteOnFile(file, "invalid", fault.message), range: rangeNow(fault.place, file.lines), severity: "error" },
  ];
}

/** No line holds an object that the deploy deletes, so these stand on its definition, or are about the whole file. */
export function diagnosticsOfPruned(pruned: readonly LiveObjectResult[], file: SourceFile): FileDiagnostic[] {
  return pruned.flatMap(({ identity, findings, place, causes = [] }) =>
    findings
      .filter((found) => !isToldByCause(found, causes.length > 0))
      .map((found) => ({
        ...noteOnFile(file, found.code, `${describeIdentity(identity)}: ${found.message}`),
        ...(place && samePath(place.file, file.path) && { range: rangeNow(place, file.lines) }),
        severity: severityOf(found),
      })),
  );
}

/** For where the findings of several sources stand side by side. */
export function withSourceLabel(diagnostic: FileDiagnostic): FileDiagnostic {
  return diagnostic.source === undefined ? diagnostic : { ...diagnostic, namesSource: true };
}

/** The first line of a diagnostic. A release is named without its values files, for which there is no room. */
export function headlineOf({ message, source = "", namesSource }: FileDiagnostic): string {
  return namesSource ? `${message} [${plainText(source.replace(/ with .*/, ""))}]` : message;
}

/** What is about the whole file stands on its first line. */
export function noteOnFile(
  { lines }: Pick<OpenFile, "lines">,
  code: FileDiagnostic["code"],
  message: string,
): FileDiagnostic {
  const range = rangeOf({ lines, span: { start: 0, end: lines.line(1)?.text.length ?? 0 } });
  return { range, severity: "information", code, ...splitFact(plainText(message)), related: [] };
}

/** With `namesObject`, each message starts with its object, even where the line shows which that is. */
export function diagnosticsByFile(
  items: readonly LocatedItem[],
  scope: EditorScope,
  namesObject = false,
): PathMap<FileDiagnostic[]> {
  const itemsByFile = new PathMap<Set<LocatedItem>>();
  for (const item of items)
    for (const { place } of item.findings) cached(itemsByFile, place.file, () => new Set()).add(item);
  const worded = ({ checked, diagnostic }: ShownFinding): FileDiagnostic =>
    namesObject && !checked.input.rendering
      ? { ...diagnostic, message: subjectOf(checked, items) + diagnostic.message }
      : diagnostic;
  // A definition that only the cluster has is in no file.
  const inFiles = Array.from(itemsByFile).filter(([path]) => isAbsolute(path) || path.startsWith("untitled:"));
  return new PathMap(
    inFiles.map(([path, inFile]) => [path, shownIn([...inFile], path, scope, { all: items }).map(worded)]),
  );
}

/** The findings that stand in one file. Those that were traced in an older text follow the edits since, in `edited`. */
function shownIn(
  items: readonly LocatedItem[],
  path: string,
  scope: EditorScope,
  { edited, all = items }: { readonly edited?: Lines; readonly all?: readonly LocatedItem[] } = {},
): ShownFinding[] {
  const said = new Set<string>();
  return items.flatMap(({ checked, findings }) =>
    findings.flatMap((located): ShownFinding[] => {
      const { finding: found, place } = located;
      // What stops every object alike is said once.
      const isGeneral = found.code === "unknown" && isAboutTheCluster(checked.analysis);
      if (!samePath(place.file, path) || (isGeneral && said.has(found.message))) return [];
      said.add(found.message);
      const range = rangeNow(place, edited ?? place.lines);
      return [{ checked, located, diagnostic: diagnosticOf(checked, located, range, scope, all) }];
    }),
  );
}

function diagnosticOf(
  checked: Checked,
  { finding: found, related }: Located,
  range: TextRange,
  scope: EditorScope,
  all: readonly LocatedItem[],
): FileDiagnostic {
  const { rendering, source } = checked.input;
  // A line that feeds a render does not show which object it is about.
  const subject = rendering ? subjectOf(checked, all) : "";
  const { message, details } = briefly(found, scope, Math.max(ROW_WIDTH - subject.length, ROW_WIDTH / 2));
  return {
    range,
    severity: severityOf(found),
    code: found.code,
    message: subject + message,
    details,
    source: rendering && source.label(scope.cwd),
    related: related.map((other) => ({ ...fileRangeOf(other), message: `Also see ${other.role}.` })),
  };
}

const namerOf = perObject((items: readonly LocatedItem[]) => namerAmong(items.map(({ checked }) => checked)));

function subjectOf({ analysis }: Checked, all: readonly LocatedItem[]): string {
  return analysis ? `${plainText(namerOf(all)(analysis.identity))}: ` : "";
}

function isAboutTheCluster(analysis: Analysis | undefined): boolean {
  return (
    analysis?.stage === "looking-up" ||
    soleFailureOf(analysis)?.affectsEverything === true ||
    applyOf(analysis)?.surroundings.age?.problem !== undefined
  );
}

/** The source to switch to, when the user goes to a finding that only another of the file's sources has. */
export function sourceOfFindingAt(state: WorkspaceState, file: OpenFile, range: TextRange): string | undefined {
  if (file.content.kind !== "source-part") return undefined;
  const there = diagnosticsOf(file, state.commandScope).filter((found) => isDeepStrictEqual(found.range, range));
  const sources = there.flatMap(({ source }) => source ?? []);
  return sources.includes(file.content.source.label(state.root)) ? undefined : sources[0];
}
