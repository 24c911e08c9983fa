import { count } from "../base/wording";
import type { Checked } from "../check/check";
import type { LocatedItem } from "../check/report/locate";
import { uncheckedOfPruned, type LiveObjectResult } from "../check/report/result";
import { uncheckedIn, uncheckedOfBuild } from "../check/report/unchecked";
import type { CheckedDeploy } from "../check/run";
import { identityKey } from "../fields/identity";
import type { Lines } from "../manifest/lines";
import { distinctDeploys, type Source } from "../sources/source";
import type { Unchecked } from "../sources/unchecked";
import type { ClusterConnection } from "./connection/connection";
import type { Override } from "./settings";
import type { SyntaxFault } from "./unsaved-texts";

/** A whole document, or one object of it: by the key that a lens or view was given, or by a line (from 0). */
export interface CommandTarget {
  readonly uri: string;
  readonly object?: string;
  readonly line?: number;
}

export interface DocumentVersion {
  readonly uri: string;
  readonly version: number;
  readonly text: string;
}

export interface OpenFile extends DocumentVersion {
  /** The URI itself for a document that is not on disk. */
  readonly path: string;
  readonly lines: Lines;
  readonly override: Override;
  readonly content: FileContent;
  /** What could not be found out about the repository, and may bear on this file. */
  readonly doubts: readonly Unchecked[];
}

/** How an open file is checked. All kinds but the first two are for a file that is only a part of a source. */
export type FileContent =
  | { readonly kind: "not-kubernetes" }
  | {
      readonly kind: "manifest";
      readonly connection: ClusterConnection;
      readonly checked: readonly Checked[];
      /** The check that these objects are a part of, with those of other files that bear on them. */
      readonly result: CheckedDeploy | undefined;
      readonly unchecked: readonly Unchecked[];
    }
  | { readonly kind: "finding-source"; readonly connection: ClusterConnection }
  | { readonly kind: "no-source"; readonly connection: ClusterConnection; readonly problem: string }
  | SourcePart;

export interface SourcePart {
  readonly kind: "source-part";
  readonly connection: ClusterConnection;
  /** The source that commands act on, which is one of `choices`. */
  readonly source: Source;
  readonly choices: readonly Source[];
  readonly render: RenderState;
  /** The other sources that use the file. Their findings are shown too. */
  readonly others: readonly SourceRender[];
  /** Whether a newer render or trace is on its way. */
  readonly isBusy: boolean;
  /** Set while the text is no YAML. The renders are then those of its last version that was. */
  readonly fault: SyntaxFault | undefined;
}

export interface SourceRender {
  readonly source: Source;
  readonly render: RenderState;
}

export type Rendered = Extract<RenderState, { kind: "rendered" }>;

export type RenderState =
  | { readonly kind: "not-yet" }
  | { readonly kind: "failed"; readonly problem: string }
  | (CheckedDeploy & { readonly kind: "rendered"; readonly located: readonly LocatedItem[] });

export function connectionOf({ content }: OpenFile): ClusterConnection | undefined {
  return content.kind === "not-kubernetes" ? undefined : content.connection;
}

/** The latest render of the source that the file is part of. */
export function renderOf({ content }: OpenFile): Rendered | undefined {
  return content.kind === "source-part" && content.render.kind === "rendered" ? content.render : undefined;
}

/** Every source whose findings the file shows, the one for commands first. */
export function sourcesOf({ content }: OpenFile): SourceRender[] {
  return content.kind === "source-part" ? [content, ...content.others] : [];
}

export function rendersOf(file: OpenFile): Rendered[] {
  return sourcesOf(file).flatMap(({ render }) => (render.kind === "rendered" ? [render] : []));
}

/** The objects of the file, or those of all its sources. */
export function checkedInAll(file: OpenFile): readonly Checked[] {
  return file.content.kind === "manifest" ? file.content.checked : rendersOf(file).flatMap(({ checked }) => checked);
}

/** What was not looked at for the file, in any of its sources. */
export function uncheckedFor(file: OpenFile): Unchecked[] {
  const { content } = file;
  const left = content.kind === "source-part" ? distinctDeploys(content.choices).length - sourcesOf(file).length : 0;
  const beyond: Unchecked = {
    cause: "limit",
    what: `${count(left, "more source")} with this file`,
    reason: "Choose one of them in the status bar, or run Check Workspace.",
  };
  const own =
    content.kind === "manifest"
      ? content.unchecked
      : rendersOf(file).flatMap(({ build, pruned }) => [...uncheckedOfBuild(build), ...uncheckedOfPruned(pruned)]);
  const checked = checkedInAll(file);
  return uncheckedIn(checked, [...(checked.length > 0 ? file.doubts : []), ...own, ...(left > 0 ? [beyond] : [])]);
}

/** Why a part of a source cannot be checked at all. */
export function problemOf({ content }: OpenFile): string | undefined {
  if (content.kind === "no-source") return content.problem;
  return content.kind === "source-part" && content.render.kind === "failed" ? content.render.problem : undefined;
}

/** The objects that the file stands for: its own, or all those of its source. */
export function checkedOf(file: OpenFile): readonly Checked[] {
  if (file.content.kind === "manifest") return file.content.checked;
  return renderOf(file)?.checked ?? [];
}

/** The check of the file's source. */
export function resultOf(file: OpenFile): CheckedDeploy | undefined {
  return file.content.kind === "manifest" ? file.content.result : renderOf(file);
}

export function prunedInAll(file: OpenFile): readonly LiveObjectResult[] {
  return file.content.kind === "manifest" ? prunedOf(file) : rendersOf(file).flatMap(({ pruned }) => pruned);
}

/** The objects that the deploy of the file's source deletes. */
export function prunedOf(file: OpenFile): readonly LiveObjectResult[] {
  return resultOf(file)?.pruned ?? [];
}

export function isLookingUp(items: readonly Checked[]): boolean {
  return items.some(({ analysis }) => analysis?.stage === "looking-up");
}

/** Whether the file is part of a source that has not been found or rendered even once. */
export function awaitsFirstRender(file: OpenFile): boolean {
  return file.content.kind === "finding-source" || sourcesOf(file).some(({ render }) => render.kind === "not-yet");
}

/** Whether an answer for the file is on its way. */
export function isAwaited(file: OpenFile | undefined): boolean {
  if (!file) return false;
  const isBusy = file.content.kind === "source-part" && file.content.isBusy;
  return isBusy || awaitsFirstRender(file) || isLookingUp(checkedOf(file));
}

export function faultOf({ content }: OpenFile): SyntaxFault | undefined {
  return content.kind === "source-part" ? content.fault : undefined;
}

/** The item of a manifest whose text holds `offset`, or else the one before it. */
export function itemAt(file: OpenFile, offset: number): Checked | undefined {
  const { content, text } = file;
  // A definition that is applied by hand is a manifest as well as a part of its source.
  const isAsWritten = ({ input }: Checked): boolean => !input.rendering && input.manifest.text === text;
  const items = content.kind === "manifest" ? content.checked : checkedOf(file).filter(isAsWritten);
  return items.findLast((item) => startOf(item) <= offset) ?? items[0];
}

function startOf({ entry, offset }: Checked): number {
  const isListItem = entry.type === "object" && entry.listIndex !== undefined;
  return offset + (isListItem ? (entry.node.dash ?? entry.node.body.start) : 0);
}

export function itemsFor(file: OpenFile, { object, line }: CommandTarget): readonly Checked[] {
  if (object !== undefined) return checkedOf(file).filter((item) => keyOf(item) === object);
  const item = line === undefined ? undefined : itemAt(file, file.lines.offsetAt({ line: line + 1, column: Infinity }));
  return item ? [item] : checkedOf(file);
}

/** Names an object for a lens or view. Unlike a line, it cannot come to mean another object after an edit. */
export function keyOf({ analysis }: Checked): string | undefined {
  return analysis && identityKey(analysis.request.identity);
}
