import { ErrorCodes, ResponseError, type CancellationToken, type Connection } from "vscode-languageserver";
import { kubeconfigFiles, loadKubeconfig } from "../cluster/kubeconfig";
import { identityOfKey } from "../findings/identity";
import { isExpectedFailure, UsageError } from "../operations/errors";
import { extract } from "../operations/extract";
import type { CommandTarget, Operation, Preview, Progress, Refused } from "../workspace/answers";
import { ClusterScans } from "../workspace/cluster-scans";
import { confirmWithServer, showDiff } from "../workspace/dry-runs";
import { reportOf } from "../workspace/file-report";
import { LiveDocuments } from "../workspace/live-documents";
import { managersIn, objectsIn, placeOfField } from "../workspace/ownership-view";
import { onlyAnalysis, select, selectCluster, type Selection } from "../workspace/selection";
import { SourceLines } from "../workspace/source-lines";
import type { OpenFile } from "../workspace/state";
import { statusOf } from "../workspace/status";
import type { Workspace } from "../workspace/workspace";
import { checkWorkspace } from "../workspace/workspace-check";
import { refusedWith } from "../workspace/write-preview";
import { Writes } from "../workspace/writes";
import type { Requests } from "./messages";
import { toLocation, toWorkspaceEdit } from "./positions";
import type { Publisher } from "./publisher";

type Handlers = {
  readonly [Method in keyof Requests]: (
    params: Requests[Method][0],
    token: CancellationToken,
  ) => Requests[Method][1] | Promise<Requests[Method][1]>;
};

export function customHandlers(connection: Connection, workspace: Workspace, publisher: Publisher): Handlers {
  const { clock, env } = workspace.environment;
  const writes = new Writes(workspace);
  const liveDocuments = new LiveDocuments(workspace);
  const scans = new ClusterScans(workspace);
  const sourceLines = new SourceLines(workspace);
  const onProgress = (progress: Progress): void => void connection.sendNotification("fieldwise/progress", progress);
  const fileOf = ({ uri }: CommandTarget): OpenFile | undefined => workspace.freshState(uri).files.get(uri);

  /** An expected failure is an answer to show, not an error of the protocol. */
  async function orRefused<T>(work: () => T | Promise<T>): Promise<T | Refused> {
    try {
      return await work();
    } catch (error) {
      if (isExpectedFailure(error)) return refusedWith(error, workspace.state.commandScope);
      throw error;
    }
  }

  function previewOf(selection: Selection, operation: Operation): Promise<Preview | Refused> {
    if (operation.verb === "diff") return showDiff(selection);
    if (operation.verb === "remedy") return writes.previewLive(selection, scans.writeFor(operation), onProgress);
    return writes.preview(selection, operation, onProgress);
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
    "fieldwise/status": (target) => statusOf(workspace.freshState(target.uri), target, clock.now()),
    "fieldwise/contexts": () =>
      orRefused(() => {
        const config = loadKubeconfig(kubeconfigFiles(workspace.state.settings.kubeconfig, env));
        return { names: [...config.contexts.keys()], current: config.currentContext };
      }),
    "fieldwise/connect": () => {
      workspace.connections.approve();
      return null;
    },
    "fieldwise/predictAs": ({ uri, manager, mode }) => {
      workspace.choose(uri, { override: { manager, mode } });
      return null;
    },
    "fieldwise/chooseSource": ({ uri, source }) => {
      workspace.choose(uri, { sourceLabel: source });
      return null;
    },
    "fieldwise/confirm": async (target) => ({
      ok: false,
      ...(await orRefused(async () => confirmWithServer(workspace, await select(workspace, [target])))),
    }),
    "fieldwise/preview": ({ targets, operation }) =>
      orRefused(async () => {
        const selection = operation.verb === "remedy" ? selectCluster(workspace) : await select(workspace, targets);
        const preview = await previewOf(selection, operation);
        if (!selection.isCurrent())
          throw new UsageError("The text or the context changed during the preview. Run the command again.");
        return preview;
      }),
    "fieldwise/commit": async ({ id, typed }, token) => {
      const { change, ...account } = await writes.commit(id, typed, () => token.isCancellationRequested, onProgress);
      return { ...account, edit: change && toWorkspaceEdit(change) };
    },
    "fieldwise/extract": (target) =>
      orRefused(async () => {
        const selection = await select(workspace, [target]);
        const { live, reader } = selection.connection;
        return {
          kind: "text" as const,
          text: await extract(live ?? reader, onlyAnalysis(selection).identity, target.manager),
        };
      }),
    "fieldwise/objects": (target) => {
      const file = fileOf(target);
      return file ? objectsIn(file, target) : [];
    },
    "fieldwise/managers": (target) => {
      const file = fileOf(target);
      return file ? managersIn(file, target, clock.now()) : [];
    },
    "fieldwise/reveal": async (target) => {
      const file = fileOf(target);
      const place = file && (await placeOfField(file, target, target.pointer));
      return place ? toLocation(place) : null;
    },
    "fieldwise/live": ({ object, from, close }) => {
      if (!close) return liveDocuments.text(object, from);
      liveDocuments.close(object);
      return "";
    },
    "fieldwise/checkWorkspace": async ({ uris }, token) => ({
      message: await checkWorkspace(workspace, uris, () => token.isCancellationRequested, onProgress),
    }),
    "fieldwise/scan": async (target, token) => {
      const id = scans.begin();
      const answer = await orRefused(() => scans.run(id, target, () => token.isCancellationRequested, onProgress));
      const canConnect = workspace.connections.for().destination.kind === "waiting";
      return answer.kind === "refused" ? { ...answer, id, canConnect } : answer;
    },
    "fieldwise/isScanCurrent": ({ id }) => scans.isCurrent(id),
    "fieldwise/namespaces": () => orRefused(() => scans.namespaces()),
    "fieldwise/findSource": async ({ object, path, uris }, token) => {
      const place = await sourceLines.find({
        identity: identityOfKey(object),
        path: scans.stepsOf(object, path),
        uris,
        isCancelled: () => token.isCancellationRequested,
        onProgress,
      });
      return place ? toLocation(place) : null;
    },
  };
}
