import { ErrorCodes, ResponseError, type CancellationToken, type Connection } from "vscode-languageserver";
import { buildReport, displayPath } from "../check/report";
import { ClusterError } from "../cluster/failure";
import { kubeconfigFiles, loadKubeconfig } from "../cluster/kubeconfig";
import { plainText } from "../fields/wording";
import { extract } from "../operations/extract";
import { UsageError } from "../operations/plan";
import { SourceError } from "../sources/source";
import { locatedItemsOf } from "./diagnostics";
import { confirmWithServer, showDiff } from "./dry-runs";
import { LiveDocuments } from "./live-documents";
import type { Refused, Requests } from "./messages";
import type { OpenFile } from "./open-file";
import { managersIn, objectsIn, reveal } from "./ownership-view";
import type { Publisher } from "./publisher";
import { select } from "./selection";
import { statusOf } from "./status";
import type { Workspace } from "./workspace";
import { checkWorkspace } from "./workspace-check";
import { onlyAnalysis, Writes, type Progress } from "./writes";

type Handlers = {
  readonly [Method in keyof Requests]: (
    params: Requests[Method][0],
    token: CancellationToken,
  ) => Requests[Method][1] | Promise<Requests[Method][1]>;
};

/** An expected failure is an answer to show, not an error of the protocol. */
async function orRefused<T>(work: () => T | Promise<T>): Promise<T | Refused> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof UsageError || error instanceof ClusterError || error instanceof SourceError)
      return { kind: "refused", message: plainText(error.message) };
    throw error;
  }
}

export function customHandlers(
  connection: Connection,
  workspace: Workspace,
  publisher: Publisher,
  announce: () => void,
): Handlers {
  const writes = new Writes(workspace);
  const liveDocuments = new LiveDocuments(workspace);
  const progress: Progress = (params) => void connection.sendNotification("fieldwise/progress", params);
  const withFile = <T>(uri: string, action: (file: OpenFile) => T): T | undefined => {
    const file = workspace.file(uri);
    return file && action(file);
  };
  const reattach = (uri: string, change: Partial<Pick<OpenFile, "override" | "chosenSource">>): null => {
    withFile(uri, (file) => workspace.attach(Object.assign(file, change)));
    return null;
  };

  return {
    "fieldwise/check": async ({ uri }) => {
      const file = await workspace.settled(uri);
      if (!file)
        throw new ResponseError(ErrorCodes.InvalidParams, "The document is not open. Send textDocument/didOpen first.");
      publisher.publish(file, true);
      const problem = file.part?.problem ?? file.part?.active?.failure;
      const origin = file.activeUnit?.link.reader.origin ?? { context: "", namespace: "" };
      return buildReport(
        locatedItemsOf(file),
        origin,
        workspace.root,
        problem === undefined ? [] : [{ file: displayPath(file.path, workspace.root), reason: problem }],
      );
    },
    "fieldwise/status": (target) => statusOf(workspace, target, Date.now()),
    "fieldwise/contexts": () =>
      orRefused(() => {
        const config = loadKubeconfig(kubeconfigFiles(workspace.settings.kubeconfig, workspace.environment.env));
        return { names: [...config.contexts.keys()], current: config.currentContext };
      }),
    "fieldwise/connect": () => {
      workspace.links.approve();
      return null;
    },
    "fieldwise/predictAs": ({ uri, manager, mode }) => reattach(uri, { override: { manager, mode } }),
    "fieldwise/chooseSource": ({ uri, source }) => reattach(uri, { chosenSource: source }),
    "fieldwise/confirm": async (target) => {
      const answer = await orRefused(async () => confirmWithServer(await select(workspace, [target])));
      withFile(target.uri, (file) => {
        file.part?.active?.recheck(true);
        file.unit?.recheck();
        publisher.publish(file);
      });
      announce();
      return { ok: false, ...answer };
    },
    "fieldwise/preview": ({ targets, operation }) =>
      orRefused(async () => {
        const selection = await select(workspace, targets);
        const preview = await (operation.verb === "diff"
          ? showDiff(selection)
          : writes.preview(selection, operation, progress));
        if (!selection.isCurrent())
          throw new UsageError("The text or the context changed during the preview. Run the command again.");
        return preview;
      }),
    "fieldwise/commit": ({ id, typed }, token) => writes.commit(id, typed, token, progress),
    "fieldwise/extract": (target) =>
      orRefused(async () => {
        const selection = await select(workspace, [target]);
        const { live, reader } = selection.link;
        return {
          kind: "text" as const,
          text: await extract(live ?? reader, onlyAnalysis(selection).identity, target.manager),
        };
      }),
    "fieldwise/objects": (target) => withFile(target.uri, (file) => objectsIn(file, target)) ?? [],
    "fieldwise/managers": (target) => withFile(target.uri, (file) => managersIn(file, target, Date.now())) ?? [],
    "fieldwise/reveal": (target) => withFile(target.uri, (file) => reveal(file, target, target.pointer)) ?? null,
    "fieldwise/live": ({ object, from, close }) => {
      if (!close) return liveDocuments.text(object, from);
      liveDocuments.close(object);
      return "";
    },
    "fieldwise/checkWorkspace": async ({ uris }, token) => {
      const { message, diagnostics } = await checkWorkspace(workspace, uris, token, progress);
      publisher.showWorkspaceCheck(diagnostics);
      return { message };
    },
  };
}
