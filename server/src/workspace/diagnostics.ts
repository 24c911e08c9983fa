import { basename, dirname, isAbsolute } from "node:path";
import { applyOf, soleFailureOf, type Analysis } from "../check/analysis";
import type { Checked } from "../check/check";
import { locateInText, type Located, type LocatedItem } from "../check/locate";
import type { LiveObjectResult } from "../check/result";
import { describeUnchecked } from "../check/unchecked";
import { plainText } from "../fields/wording";
import { fullMessage } from "../findings/command-line";
import type { Code, Severity } from "../findings/finding";
import { describeIdentity } from "../findings/identity";
import { severityOf } from "../findings/registry";
import type { Lines } from "../manifest/lines";
import type { SourceFile } from "../sources/disk";
import { PathMap, samePath } from "../sources/paths";
import { CONFIG_NAME, readConfig } from "../sources/repository/config";
import type { CommandScope, Source } from "../sources/source";
import { renderOf, rendersOf, sourcesOf, uncheckedFor, type OpenFile, type WorkspaceState } from "./state";
import { fileRangeOf, followEdit, rangeOf, type FileRange, type TextRange } from "./text-ranges";

/** A finding as an editor draws it in one file. */
export interface FileDiagnostic {
  readonly range: TextRange;
  readonly severity: Severity;
  readonly code: Code | "unchecked";
  readonly message: string;
  readonly related: readonly (FileRange & { readonly message: string })[];
}

/** A diagnostic with the finding and the object that it stands for. */
export interface ShownFinding {
  readonly checked: Checked;
  readonly located: Located;
  readonly diagnostic: FileDiagnostic;
}

export function locatedItemsOf(file: OpenFile): readonly LocatedItem[] {
  return file.content.kind === "manifest" ? file.content.checked.map(locateInText) : (renderOf(file)?.located ?? []);
}

export function findingsShownIn(file: OpenFile, scope: CommandScope): ShownFinding[] {
  const { content, path, lines } = file;
  if (content.kind !== "manifest")
    return shownIn(
      rendersOf(file).flatMap(({ located }) => located),
      path,
      scope,
      lines,
      sourcesOf(file).length > 1,
    );
  // This runs at each keystroke, and most objects of a large file have no finding to locate.
  const withFindings = content.checked.filter(({ analysis }) => analysis?.findings.length !== 0);
  return shownIn(withFindings.map(locateInText), path, scope);
}

export function diagnosticsOf(file: OpenFile, scope: CommandScope): FileDiagnostic[] {
  const { content, path } = file;
  if (basename(path) === CONFIG_NAME) return diagnosticsOfConfig(file);
  if (content.kind === "no-source") return [noteOnFile(file, "unknown", content.problem)];
  const sources = sourcesOf(file);
  const failures = sources.flatMap(({ source, render }) =>
    render.kind === "failed" ? [(sources.length > 1 ? labelOf(source, scope) : "") + render.problem] : [],
  );
  return [
    ...failures.map((problem) => noteOnFile(file, "unknown", problem)),
    ...uncheckedFor(file).map((item) => noteOnFile(file, "unchecked", describeUnchecked(item))),
    ...diagnosticsOfPruned(
      rendersOf(file).flatMap(({ pruned }) => pruned),
      file,
    ),
    ...findingsShownIn(file, scope).map(({ diagnostic }) => diagnostic),
  ];
}

function diagnosticsOfConfig(file: SourceFile): FileDiagnostic[] {
  return readConfig(dirname(file.path), file).problems.map(({ message, span }) => ({
    range: rangeOf({ lines: file.lines, span }),
    severity: "error",
    code: "invalid",
    message: plainText(message),
    related: [],
  }));
}

/** No line holds an object that the deploy deletes, so these stand on its definition, or are about the whole file. */
export function diagnosticsOfPruned(pruned: readonly LiveObjectResult[], file: SourceFile): FileDiagnostic[] {
  return pruned.flatMap(({ identity, findings, place }) =>
    findings.map((found) => ({
      ...noteOnFile(file, found.code, `${describeIdentity(identity)}: ${found.message}`),
      ...(place &&
        samePath(place.file, file.path) && {
          range: rangeOf({ lines: file.lines, span: followEdit(place.span, place.lines.text, file.text) }),
        }),
      severity: severityOf(found),
    })),
  );
}

function labelOf(source: Source, { cwd }: CommandScope): string {
  return `[${plainText(source.label(cwd))}] `;
}

/** What is about the whole file stands on its first line. */
function noteOnFile({ lines }: Pick<OpenFile, "lines">, code: FileDiagnostic["code"], message: string): FileDiagnostic {
  const range = rangeOf({ lines, span: { start: 0, end: lines.line(1)?.text.length ?? 0 } });
  return { range, severity: "information", code, message: plainText(message), related: [] };
}

/** By path. */
export function diagnosticsByFile(items: readonly LocatedItem[], scope: CommandScope): Map<string, FileDiagnostic[]> {
  const itemsByFile = new PathMap<Set<LocatedItem>>();
  for (const item of items) {
    for (const { place } of item.findings)
      itemsByFile.set(place.file, (itemsByFile.get(place.file) ?? new Set()).add(item));
  }
  const sources = new Set(items.flatMap(({ checked: { input } }) => (input.rendering ? [input.source.deployId] : [])));
  // A definition that only the cluster has is in no file.
  const inFiles = Array.from(itemsByFile).filter(([path]) => isAbsolute(path));
  return new Map(
    inFiles.map(([path, inFile]) => [
      path,
      shownIn([...inFile], path, scope, undefined, sources.size > 1).map(({ diagnostic }) => diagnostic),
    ]),
  );
}

/** By path: what Check Workspace, and the sources of open files, have found in files that are not open. */
export function diagnosticsOfClosedFiles({
  files,
  checkedOnDisk,
  commandScope,
}: WorkspaceState): Map<string, readonly FileDiagnostic[]> {
  const renders = new Set([...files.values()].flatMap(rendersOf));
  const located = [...renders].flatMap((render) => render.located);
  const all = new PathMap([...checkedOnDisk, ...diagnosticsByFile(located, commandScope)]);
  for (const { path } of files.values()) all.delete(path);
  return new Map(all);
}

/** The findings that stand in one file. Those that were traced in its saved text follow the edits since, in `edited`. */
function shownIn(
  items: readonly LocatedItem[],
  path: string,
  scope: CommandScope,
  edited?: Lines,
  namesSource = false,
): ShownFinding[] {
  const said = new Set<string>();
  return items.flatMap(({ checked, findings }) =>
    findings.flatMap((located): ShownFinding[] => {
      const { finding: found, place } = located;
      // What stops every object alike is said once.
      const isGeneral = found.code === "unknown" && isAboutTheCluster(checked.analysis);
      if (!samePath(place.file, path) || (isGeneral && said.has(found.message))) return [];
      said.add(found.message);
      const span = edited ? followEdit(place.span, place.lines.text, edited.text) : place.span;
      const range = rangeOf({ lines: edited ?? place.lines, span });
      const diagnostic = diagnosticOf(checked, located, range, scope);
      const label = namesSource && checked.input.rendering ? labelOf(checked.input.source, scope) : "";
      return [{ checked, located, diagnostic: { ...diagnostic, message: label + diagnostic.message } }];
    }),
  );
}

function diagnosticOf(
  { input, analysis }: Checked,
  { finding: found, related }: Located,
  range: TextRange,
  scope: CommandScope,
): FileDiagnostic {
  // A line that feeds a render does not show which object it is about.
  const subject = input.rendering && analysis ? `${plainText(describeIdentity(analysis.identity))}: ` : "";
  return {
    range,
    severity: severityOf(found),
    code: found.code,
    message: subject + fullMessage(found, scope),
    related: related.map((other) => ({ ...fileRangeOf(other), message: `Also see ${other.role}.` })),
  };
}

function isAboutTheCluster(analysis: Analysis | undefined): boolean {
  return (
    analysis?.stage === "looking-up" ||
    soleFailureOf(analysis)?.affectsEverything === true ||
    applyOf(analysis)?.surroundings.age?.problem !== undefined
  );
}
