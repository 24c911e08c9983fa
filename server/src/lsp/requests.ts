import { ErrorCodes, ResponseError } from "vscode-languageserver";
import { plainText, quoted } from "../base/wording";
import { kubeconfigFiles, loadKubeconfig } from "../cluster/kubeconfig/kubeconfig";
import type { Choices, Operation, Preview, Refused } from "../features/answers";
import { proposeSources } from "../features/declaring";
import { sourceOfFindingAt } from "../features/diagnostics";
import { refusedWith } from "../features/editor-wording";
import { reportOf } from "../features/file-report";
import { ClusterScans } from "../features/live/cluster-scans";
import { LiveDocuments } from "../features/live/live-documents";
import { liveDocumentOf } from "../features/live/live-text";
import { findSourceLine } from "../features/live/source-lines";
import { nextFinding } from "../features/next-finding";
import { ownedLinesIn } from "../features/owners/owner-hints";
import { managersIn, objectsIn, placeIn } from "../features/owners/ownership-view";
import { fieldsToRelease, managersToExtract, managersToPredictAs, managersToRetire } from "../features/pickers";
import { planOfFile, planOfWorkspace } from "../features/plan/plans";
import { checkWorkspace } from "../features/problems";
import { statusOf, summarizeContext } from "../features/status";
import { confirmWithServer, showDiff } from "../features/writes/dry-runs";
import { sourcesInFolder } from "../features/writes/folder-sources";
import { onlyAnalysis, select, selectCluster, type Selection } from "../features/writes/selection";
import { Writes } from "../features/writes/writes";
import { identityOfKey } from "../fields/identity";
import { isExpectedFailure, UsageError } from "../operations/errors";
import { extract } from "../operations/ownership/extract";
import type { Job } from "../system/jobs";
import { itemsFor, type CommandTarget, type OpenFile } from "../workspace/open-file";
import { pathOf } from "../workspace/places";
import type { Workspace } from "../workspace/workspace";
import type { Requests } from "./messages";
import { fromRange, toLocation, toWorkspaceEdit } from "./positions";
import type { Publisher } from "./publisher";

type Handlers = {
  readonly [Method in keyof Requests]: (
    params: Requests[Method][0],
    job: Job,
  ) => Requests[Method][1] | Promise<Requests[Method][1]>;
};

export function customHandlers(workspace: Workspace, publisher: Publisher): Handlers {
  const { clock, env } = workspace.environment;
  const writes = new Writes(workspace);
  const liveDocuments = new LiveDocuments(workspace);
  const scans = new ClusterScans(workspace);
  const fileOf = ({ uri }: CommandTarget): OpenFile | undefined => workspace.freshState(uri).files.get(uri);
  /** The views ask by themselves, also in the middle of typing. A file that is not open has no rows. */
  const rowsOf =
    <Row>(rowsIn: (file: OpenFile, target: CommandTarget) => Row[]) =>
    async (target: CommandTarget): Promise<Row[]> => {
      const file = (await workspace.stateAfterTyping(target.uri)).files.get(target.uri);
      return file ? rowsIn(file, target) : [];
    };

  /** An expected failure is an answer to show, not an error of the protocol. */
  async function orRefused<T>(work: () => T | Promise<T>): Promise<T | Refused> {
    try {
      return await work();
    } catch (error) {
      if (isExpectedFailure(error)) return refusedWith(error, workspace.state.commandScope);
      throw error;
    }
  }

  function previewOf(selection: Selection, operation: Operation, job: Job): Promise<Preview | Refused> {
    if (operation.verb === "diff") return showDiff(selection, job, clock.now());
    if (operation.verb === "remedy") return writes.previewLive(selection, scans.writeFor(operation), job);
    return writes.preview(selection, operation, job);
  }

  async function choicesFor({ verb, ...target }: Requests["fieldwise/choices"][0]): Promise<Choices> {
    if (verb === "predictAs") {
      const file = fileOf(target);
      return managersToPredictAs(onlyAnalysis({ items: file ? itemsFor(file, target) : [] }), clock.now());
    }
    const selection = await select(workspace, [target]);
    if (verb === "release") return fieldsToRelease(selection);
    return (verb === "retire" ? managersToRetire : managersToExtract)(selection, clock.now());
  }

  return {
    "fieldwise/check": async ({ uri }) => {
      const state = await workspace.settledState(uri);
      const file = state.files.get(uri);
      if (!file)
        throw new ResponseError(ErrorCodes.InvalidParams, "The document is not open. Send textDocument/didOpen first.");
      publisher.publish(uri, true);
      return reportOf(state, file);
    },
    "fieldwise/status": async (target) => statusOf(await workspace.stateAfterTyping(target.uri), target, clock.now()),
    "fieldwise/contexts": () =>
      orRefused(() => {
        const config = loadKubeconfig(kubeconfigFiles(workspace.state.settings.kubeconfig, env));
        return { names: [...config.contexts.keys()], current: config.currentContext };
      }),
    "fieldwise/context": ({ uri }) => summarizeContext(workspace.connections.for(uri), workspace.state.settings),
    "fieldwise/connect": () => workspace.connections.approve(),
    "fieldwise/predictAs": ({ uri, manager, mode }) => workspace.sessionOf(uri)?.predictAs({ manager, mode }),
    "fieldwise/chooseSource": ({ uri, source }) => workspace.sessionOf(uri)?.chooseSource(source),
    "fieldwise/followFinding": async ({ uri, range }) => {
      if (fileOf({ uri })?.content.kind === "manifest") return;
      const state = await workspace.settledState(uri);
      const file = state.files.get(uri);
      const source = file && sourceOfFindingAt(state, file, fromRange(range));
      if (source !== undefined) workspace.sessionOf(uri)?.chooseSource(source);
    },
    "fieldwise/nextFinding": async ({ uri, line }) => {
      const state = await workspace.answeredState(uri);
      const file = state.files.get(uri);
      const place = file && nextFinding(state, file, line);
      return place ? toLocation(place) : null;
    },
    "fieldwise/plan": async ({ uri }) => {
      await workspace.stateAfterTyping(uri);
      const state = await workspace.answeredState(uri);
      const file = state.files.get(uri);
      return file ? planOfFile(state, file, clock.now()) : null;
    },
    "fieldwise/planWorkspace": ({ uris }, job) => orRefused(() => planOfWorkspace(workspace, pathsOf(uris), job)),
    "fieldwise/folderSources": ({ uri }) => orRefused(() => sourcesInFolder(workspace, pathOf(uri) ?? uri)),
    "fieldwise/choices": (request) => orRefused(() => choicesFor(request)),
    "fieldwise/confirm": async (target, job) => ({
      ok: false,
      ...(await orRefused(async () => confirmWithServer(workspace, await select(workspace, [target]), job))),
    }),
    "fieldwise/preview": ({ targets, operation }, job) =>
      orRefused(async () => {
        const isLive = operation.verb === "remedy" || operation.verb === "undo";
        const selection = isLive ? selectCluster(workspace) : await select(workspace, targets);
        const preview = await previewOf(selection, operation, job);
        if (!selection.isCurrent())
          throw new UsageError("The text or the context changed during the preview. Run the command again.");
        return preview;
      }),
    "fieldwise/commit": async ({ id, typed }, job) => {
      const { change, ...account } = await writes.commit(id, typed, job);
      return { ...account, edit: change && toWorkspaceEdit(change) };
    },
    "fieldwise/extract": (target) =>
      orRefused(async () => {
        const selection = await select(workspace, [target]);
        const { live, reader } = selection.connection;
        const text = await extract(live ?? reader, onlyAnalysis(selection).identity, target.manager);
        const heading = plainText(`# What ${quoted(target.manager)} owned in context ${quoted(reader.origin.context)}`);
        return { kind: "text" as const, text: `${heading}\n${text}` };
      }),
    "fieldwise/objects": rowsOf(objectsIn),
    "fieldwise/managers": rowsOf((file, target) => managersIn(file, target, clock.now())),
    "fieldwise/reveal": async (target) => {
      const file = fileOf(target);
      const [item] = file ? itemsFor(file, target) : [];
      const place = item && (await placeIn(item, target.pointer, target.uri));
      return place ? toLocation(place) : null;
    },
    "fieldwise/ownedLines": rowsOf(ownedLinesIn),
    "fieldwise/closeLiveDocument": (target) => liveDocuments.close(target),
    "fieldwise/liveDocument": async (target) => liveDocumentOf(await liveDocuments.view(target), clock.now()),
    "fieldwise/checkWorkspace": async ({ uris }, job) => ({
      message: await checkWorkspace(workspace, pathsOf(uris), job),
    }),
    "fieldwise/proposeSources": ({ uri }, job) => orRefused(() => proposeSources(workspace, uri, job)),
    "fieldwise/scan": async (target, job) => {
      const id = scans.begin();
      const answer = await orRefused(() => scans.run(id, target, job));
      const canConnect = workspace.connections.for().destination.kind === "waiting";
      return answer.kind === "refused" ? { ...answer, id, canConnect } : answer;
    },
    "fieldwise/isScanCurrent": ({ id }) => scans.isCurrent(id),
    "fieldwise/namespaces": () => orRefused(() => scans.namespaces()),
    "fieldwise/findSource": async ({ object, path }, job) => {
      const place = await findSourceLine(workspace, identityOfKey(object), scans.stepsOf(object, path), job);
      return place ? toLocation(place) : null;
    },
  };
}

function pathsOf(uris: readonly string[]): string[] {
  return uris.flatMap((uri) => pathOf(uri) ?? []);
}
