import { count } from "../base/wording";
import type { Checked } from "../check/check";
import type { LocatedItem } from "../check/report/locate";
import type { LiveObjectResult } from "../check/report/result";
import { uncheckedIn } from "../check/report/unchecked";
import type { ClusterReader } from "../cluster/reader";
import type { CommandTarget } from "../features/answers";
import type { FileDiagnostic } from "../features/diagnostics";
import { identityKey } from "../findings/identity";
import type { Lines } from "../manifest/lines";
import type { RepositoryFinder } from "../repository/repository-finder";
import { distinctDeploys, type Build, type Source, type Tools, type Unchecked } from "../sources/source";
import type { SourceSearch } from "../sources/source-kind";
import { samePath, type PathMap } from "../system/paths";
import type { ClusterConnection } from "./connection/connection";
import type { EditorScope, Override, Settings } from "./settings";

/** Everything that an answer is computed from. It never changes: each change in the workspace makes a new one. */
export interface WorkspaceState {
  readonly root: string;
  readonly settings: Settings;
  readonly tools: Tools;
  readonly commandScope: EditorScope;
  readonly finder: RepositoryFinder;
  /** By URI. */
  readonly files: ReadonlyMap<string, OpenFile>;
  readonly checkedOnDisk: readonly DiskResult[];
  /** The reasons why the last write was refused, in the files that have not changed since. */
  readonly refusals: PathMap<readonly FileDiagnostic[]>;
}

/** What Check Workspace found for one source, or for one file that is not part of any. */
export interface DiskResult {
  readonly source?: Source;
  /** The files that it was made from. */
  readonly files: readonly string[];
  readonly diagnostics: PathMap<readonly FileDiagnostic[]>;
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
}

/** How an open file is checked. All kinds but the first two are for a file that is only a part of a source. */
export type FileContent =
  | { readonly kind: "not-kubernetes" }
  | { readonly kind: "manifest"; readonly connection: ClusterConnection; readonly checked: readonly Checked[] }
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
}

export interface SourceRender {
  readonly source: Source;
  readonly render: RenderState;
}

export type Rendered = Extract<RenderState, { kind: "rendered" }>;

export type RenderState =
  | { readonly kind: "not-yet" }
  | { readonly kind: "failed"; readonly problem: string }
  | {
      readonly kind: "rendered";
      readonly build: Build;
      readonly located: readonly LocatedItem[];
      readonly pruned: readonly LiveObjectResult[];
    };

export function fileAt({ files }: WorkspaceState, path: string): OpenFile | undefined {
  return [...files.values()].find((file) => samePath(file.path, path));
}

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
  return file.content.kind === "manifest" ? file.content.checked : rendersOf(file).flatMap(checkedIn);
}

export function checkedIn({ located }: Rendered): Checked[] {
  return located.map(({ checked }) => checked);
}

/** What was not looked at for the file, in any of its sources. */
export function uncheckedFor(file: OpenFile): Unchecked[] {
  const { content } = file;
  const left = content.kind === "source-part" ? distinctDeploys(content.choices).length - sourcesOf(file).length : 0;
  const beyond = {
    what: `${count(left, "more source")} with this file`,
    reason: "Choose one of them in the status bar, or run Check Workspace.",
  };
  const ofBuilds = rendersOf(file).flatMap(({ build }) => build.unchecked ?? []);
  return uncheckedIn(checkedInAll(file), left > 0 ? [...ofBuilds, beyond] : ofBuilds);
}

/** Why a part of a source cannot be checked at all. */
export function problemOf({ content }: OpenFile): string | undefined {
  if (content.kind === "no-source") return content.problem;
  return content.kind === "source-part" && content.render.kind === "failed" ? content.render.problem : undefined;
}

/** The objects that the file stands for: its own, or all those of its source. */
export function checkedOf(file: OpenFile): readonly Checked[] {
  if (file.content.kind === "manifest") return file.content.checked;
  return renderOf(file)?.located.map(({ checked }) => checked) ?? [];
}

/** The objects that the deploy of the file's source deletes. */
export function prunedOf(file: OpenFile): readonly LiveObjectResult[] {
  return renderOf(file)?.pruned ?? [];
}

export function isLookingUp(items: readonly Checked[]): boolean {
  return items.some(({ analysis }) => analysis?.stage === "looking-up");
}

/** Whether the file is part of a source that has not been found or rendered even once. */
export function awaitsFirstRender(file: OpenFile): boolean {
  return file.content.kind === "finding-source" || sourcesOf(file).some(({ render }) => render.kind === "not-yet");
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

export function sourceSearchOf({ settings, tools }: WorkspaceState, connection: ClusterConnection): SourceSearch {
  return {
    namespace: settings.namespace ?? connection.reader.origin.namespace,
    tools,
    isSnapshot: connection.destination.kind === "snapshot",
    requireCluster(): ClusterReader {
      connection.requireLive();
      return connection.reader;
    },
  };
}
