import { basename } from "node:path";
import { equal } from "../../base/json";
import { shortListOf } from "../../base/wording";
import type { Analysis } from "../../check/analysis";
import { itemsOf, subjectsOf, type Checked } from "../../check/check";
import { countsOn } from "../../check/prerequisites";
import type { CheckedDeploy } from "../../check/run";
import type { ApplyOptions } from "../../managers/applier";
import { readManifest } from "../../manifest/manifest-file";
import { UsageError } from "../../operations/errors";
import { CONFIG_NAME } from "../../sources/declaration";
import { inputOfText } from "../../sources/registry";
import type { Input, Statement } from "../../sources/source";
import { readSourceFile } from "../../sources/source-file";
import { DISK } from "../../system/files";
import { displayPath, includesPath, samePath } from "../../system/paths";
import type { ClusterConnection } from "../../workspace/connection/connection";
import { itemsFor, problemOf, resultOf, type CommandTarget, type OpenFile } from "../../workspace/open-file";
import { pathOf } from "../../workspace/places";
import { applyOptionsOf } from "../../workspace/settings";
import { fileAt, type WorkspaceState } from "../../workspace/state";
import type { Workspace } from "../../workspace/workspace";

/** What a command is about, fixed at one moment. */
export interface Selection {
  readonly state: WorkspaceState;
  readonly connection: ClusterConnection;
  readonly options: ApplyOptions;
  readonly items: readonly Checked[];
  /** The objects before them in their source that have to be written first, such as a new Namespace. */
  readonly prerequisites: readonly Checked[];
  /** The check of the open file's source. */
  readonly result?: CheckedDeploy;
  /** Undefined if the command is about several files, or one that is not open. */
  readonly uri: string | undefined;
  /** What a person should know about the choice before a write: files left out, or the overlay that was picked. */
  readonly notes: readonly string[];
  /** Whether the context, the settings and every text are still as they were. */
  isCurrent(): boolean;
}

interface Selected {
  readonly items: readonly Checked[];
  /** The files that the items come from. */
  readonly paths: readonly string[];
  readonly notes: readonly string[];
  /** What `.fieldwise.yaml` says about files that are not open. */
  readonly stated?: Statement;
}

export async function select(workspace: Workspace, targets: readonly CommandTarget[]): Promise<Selection> {
  const [first] = targets;
  const only = targets.length === 1 ? first : undefined;
  workspace.lookAgain(only && workspace.state.files.has(only.uri) ? "config" : "everything");
  if (only) {
    // A file may have changed on disk without notice, and a write must not come from an old render.
    workspace.sessionOf(only.uri)?.renderedSource?.render();
    await workspace.settledState(only.uri);
  }
  if (!only || !workspace.state.files.has(only.uri))
    await workspace.state.index.untilCurrent(targets.flatMap(({ uri }) => pathOf(uri) ?? []));
  const state = workspace.freshState();
  const file = only && state.files.get(only.uri);
  const connection = workspace.connections.for(first?.uri);
  const { items, paths, notes, stated } =
    only && file ? selectInFile(state, file, only) : selectFiles(state, targets, connection.reader.origin.context);
  if (items.length === 0)
    throw new UsageError(
      ["There is no Kubernetes object here. One needs apiVersion, kind and metadata.", ...notes].join(" "),
    );

  // One object of a source is checked as it would be together with the others.
  const neighbour = items.find(({ analysis }) => analysis?.applier.fromNeighbour)?.analysis?.request.options.neighbour;
  const options = { ...applyOptionsOf(state.settings, file?.override ?? { stated }), neighbour };
  const result = file && resultOf(file);
  const prerequisites = prerequisitesOf(items, result?.checked ?? []);
  const read = [...paths, ...prerequisites.flatMap(({ input }) => (input.rendering ? [] : input.path))];
  const basis = basisOf(state, file?.uri, read);
  const isCurrent = (): boolean =>
    workspace.connections.isCurrent(connection, first?.uri) &&
    equal(basisOf(workspace.freshState(), file?.uri, read), basis);
  return { state, connection, options, items, prerequisites, result, uri: file?.uri, notes, isCurrent };
}

/** For a write to live objects. No text goes into it, so only another context outdates it. */
export function selectCluster(workspace: Workspace): Selection {
  const { state, connections } = workspace;
  const connection = connections.for();
  const isCurrent = (): boolean => connections.isCurrent(connection);
  const options = applyOptionsOf(state.settings);
  return { state, connection, options, items: [], prerequisites: [], uri: undefined, notes: [], isCurrent };
}

/** The object of a command that takes exactly one. The same object twice in a file counts as one. */
export function onlyAnalysis({ items }: Pick<Selection, "items">): Analysis {
  const analysis = items[0]?.analysis;
  if (analysis && new Set(subjectsOf(items)).size === 1 && items.every((item) => item.analysis)) return analysis;
  throw new UsageError("This command works on one object. Put the cursor in it, and try again.");
}

export function requireTrust({ settings }: WorkspaceState): void {
  if (!settings.trusted)
    throw new UsageError("The workspace is untrusted, so Fieldwise does not write to the cluster. Trust it first.");
}

function prerequisitesOf(items: readonly Checked[], all: readonly Checked[]): Checked[] {
  const [first] = items;
  if (!first || items.length >= all.length) return [];
  const needed = [...items];
  const start = all.findIndex(({ entry }) => entry === first.entry);
  // Going backwards also finds what a prerequisite needs in its turn.
  for (const earlier of all.slice(0, start).toReversed()) {
    const { analysis } = earlier;
    if (analysis && needed.some((item) => item.analysis && countsOn(item.analysis, analysis))) needed.unshift(earlier);
  }
  return needed.slice(0, -items.length);
}

/** Everything besides the connection that a selection was made from, in a form that can be compared. */
function basisOf(state: WorkspaceState, uri: string | undefined, paths: readonly string[]): string[] {
  const file = uri === undefined ? undefined : state.files.get(uri);
  const sourceId = file?.content.kind === "source-part" ? file.content.source.id : "";
  return [
    JSON.stringify(applyOptionsOf(state.settings, file?.override)),
    sourceId,
    ...state.index.readConfigs().map((config) => config.file.text),
    ...paths.map((path) => textOf(state, path)),
  ];
}

function textOf(state: WorkspaceState, path: string): string {
  return fileAt(state, path)?.text ?? readSourceFile(DISK, path).text;
}

function selectInFile(state: WorkspaceState, file: OpenFile, target: CommandTarget): Selected {
  const problem = problemOf(file);
  if (problem !== undefined) throw new UsageError(problem);
  const { content } = file;
  const items = itemsFor(file, target);
  if (content.kind !== "source-part") return { items, paths: [file.path], notes: [] };

  const paths = content.source.isPlain ? [file.path] : content.source.files();
  const unread = [...state.files.values()].find(
    ({ path, text }) => includesPath(paths, path) && text !== readSourceFile(state.disk, path).text,
  );
  if (unread) {
    const why =
      basename(unread.path) === CONFIG_NAME ? "has unsaved changes. Save it" : "is not valid YAML. Correct it";
    throw new UsageError(`${displayPath(unread.path, state.root)} ${why}, then try again.`);
  }
  const { source, choices } = content;
  const unsaved = paths.filter((path) => !samePath(path, file.path) && state.disk.isAltered?.(path));
  const names = unsaved.map((path) => displayPath(path, state.root));
  const notes = [
    ...(choices.length > 1
      ? [`This is ${source.label(state.root)}, one of ${choices.length} that use this file.`]
      : []),
    ...(names.length > 0 ? [`It includes the unsaved changes in ${shortListOf(names, 3)}.`] : []),
  ];
  return { items, paths, notes };
}

function selectFiles(state: WorkspaceState, targets: readonly CommandTarget[], context: string): Selected {
  const all = targets.flatMap(({ uri }) => pathOf(uri) ?? []).sort();
  const statementOf = (path: string): Statement | undefined => state.index.declaredFor(path)?.stated;
  const parts = all.filter((path) => state.index.isBuilt(path));
  const plain = all.filter((path) => !parts.includes(path));

  const here = plain.filter((path) => (statementOf(path)?.context ?? context) === context);
  // One command has one manager, mode and namespace.
  const [stated] = here.map(statementOf);
  const paths = here.filter((path) => statementOf(path) === stated);
  const inputs = paths.map((path): Input => {
    const input = inputOfText(path, readManifest(fileAt(state, path)?.text ?? DISK.read(path)));
    return { ...input, source: state.index.declaredFor(path) ?? input.source };
  });
  const templates = inputs.filter(({ manifest }) => manifest.role === "template").map(({ path }) => path);
  const leavesOut = (left: readonly string[], why: string): string[] => {
    const names = left.map((path) => displayPath(path, state.root));
    return names.length === 0 ? [] : [`Leaves out ${shortListOf(names, 3)}, ${why}.`];
  };
  const whyNotAlone =
    "because templates, and files that belong to an overlay, a chart, or a Flux or Argo CD source, are not applied on their own";
  const others = plain.filter((path) => !paths.includes(path));
  const isDamaged = ({ manifest }: Input): boolean =>
    manifest.role === "manifest" &&
    manifest.entries.every(({ entry }) => entry.type === "unreadable" && entry.cause === "not-an-object");
  const damaged = inputs.filter(isDamaged).map(({ path }) => path);
  const notes = [
    ...leavesOut([...parts, ...templates], whyNotAlone),
    ...leavesOut(damaged, "where no document has all of apiVersion, kind and metadata"),
    ...leavesOut(others, "which .fieldwise.yaml deploys elsewhere or in another way"),
  ];
  return { items: itemsOf(inputs.filter((input) => !isDamaged(input))), paths, notes, stated };
}
