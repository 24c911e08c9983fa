import {
  CodeActionKind,
  CodeActionTriggerKind,
  DidChangeConfigurationNotification,
  LogMessageNotification,
  MessageType,
  TextDocuments,
  TextDocumentSyncKind,
  type CancellationToken,
  type Connection,
  type InitializeParams,
  type InitializeResult,
  type Range,
} from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";
import { field, isObject, objectAt, type Json, type JsonObject } from "../base/json";
import { closeFile } from "../features/problems";
import { latestAgedRead } from "../features/summary";
import { sendLogTo } from "../system/log";
import type { Environment } from "../workspace/environment";
import { rendersOf, type OpenFile } from "../workspace/open-file";
import { pathOf } from "../workspace/places";
import { readSettings, type Settings } from "../workspace/settings";
import type { WorkspaceState } from "../workspace/state";
import { Workspace } from "../workspace/workspace";
import { Announcer, whileConnected } from "./announcer";
import { jobOf, outdated, pausing, rejectIfCancelled } from "./cancellation";
import { provideCodeActions, resolveEdit, type ActionRequest, type DeferredEdit } from "./code-actions";
import { provideCodeLenses } from "./code-lenses";
import { provideHover, provideInlayHints } from "./owners";
import { Publisher } from "./publisher";
import { customHandlers } from "./requests";

const CAPABILITIES: InitializeResult["capabilities"] = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  hoverProvider: true,
  inlayHintProvider: true,
  codeLensProvider: { resolveProvider: false },
  codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix], resolveProvider: true },
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};

export function serve(connection: Connection, environment: Environment): void {
  const documents = new TextDocuments(TextDocument);
  documents.listen(connection);
  connection.onInitialize((params): InitializeResult => {
    start(connection, documents, environment, params);
    return { capabilities: CAPABILITIES, serverInfo: { name: "Fieldwise" } };
  });
  connection.listen();
}

function pathsOf(resources: readonly { readonly uri: string }[]): string[] {
  return resources.flatMap(({ uri }) => pathOf(uri) ?? []);
}

function start(
  connection: Connection,
  documents: TextDocuments<TextDocument>,
  environment: Environment,
  params: InitializeParams,
): void {
  const supports = params.capabilities.workspace;
  const initial = objectAt(params.initializationOptions as Json);
  const settingsWith = (section: JsonObject): Settings => readSettings({ ...initial, ...section });
  sendLogTo((line) =>
    whileConnected(() =>
      connection.sendNotification(LogMessageNotification.type, { type: MessageType.Info, message: line }),
    ),
  );
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- clients without workspace folders send only this
  const roots = pathsOf(params.workspaceFolders ?? [{ uri: params.rootUri ?? "" }]);

  const { clock } = environment;
  const announcer: Announcer = new Announcer(connection, params.capabilities, clock, () =>
    latestAgedRead(workspace.state),
  );
  const publisher: Publisher = new Publisher(connection, clock, () => workspace.state);
  const workspace: Workspace = new Workspace(environment, roots, settingsWith({}), {
    onChange(uris, byEdit): void {
      for (const uri of uris) publisher.publish(uri, byEdit);
      if (!byEdit) publisher.publishClosedFiles();
      announcer.announce(byEdit);
    },
    onPluginOutput: (text) => void connection.sendNotification("fieldwise/signIn", { text }),
  });
  const takeIn = (document: TextDocument): void =>
    workspace.changed({ uri: document.uri, version: document.version, text: document.getText() });

  // The configuration may forbid connecting, so no document is looked at before it is in.
  let configured = supports?.configuration !== true;
  let ready: Promise<void> = Promise.resolve();
  const configure = async (pushed?: Json): Promise<void> => {
    const pull = async (): Promise<Json> =>
      (await connection.workspace.getConfiguration("fieldwise").catch(() => null)) as Json;
    const section = isObject(pushed) || !supports?.configuration ? pushed : await pull();
    if (isObject(section)) workspace.configure(settingsWith(section));
    if (configured) return;
    configured = true;
    documents.all().forEach(takeIn);
  };
  connection.onInitialized(() => {
    if (supports?.didChangeConfiguration?.dynamicRegistration)
      void connection.client.register(DidChangeConfigurationNotification.type);
    if (supports?.workspaceFolders)
      connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) =>
        workspace.changeFolders(pathsOf(added), pathsOf(removed)),
      );
    ready = configure();
  });
  connection.onDidChangeConfiguration(({ settings }) => void (ready = configure(field(settings as Json, "fieldwise"))));

  documents.onDidChangeContent(({ document }) => configured && takeIn(document));
  documents.onDidSave(({ document }) => workspace.noteChangesOnDisk(pathsOf([document])));
  connection.onDidChangeWatchedFiles(({ changes }) => workspace.noteChangesOnDisk(pathsOf(changes)));
  documents.onDidClose(({ document }) => {
    closeFile(workspace, document.uri);
    publisher.closed(document.uri);
  });
  connection.onShutdown(() => workspace.close());

  /** For what an editor asks by itself after each keystroke. Most such requests are cancelled by the next key. */
  const afterTyping = async <T>(
    { uri }: { uri: string },
    token: CancellationToken,
    answer: (state: WorkspaceState, file: OpenFile) => T | Promise<T>,
  ): Promise<T | null> => {
    await ready;
    const state = await workspace.stateAfterTyping(uri);
    rejectIfCancelled(token);
    const file = state.files.get(uri);
    return file ? answer(state, file) : null;
  };
  /** The range and the edits of code actions hold for one version of the text only. */
  const withActions = async <T>(
    { uri, range }: { uri: string; range: Range },
    token: CancellationToken,
    answer: (request: ActionRequest) => Promise<T>,
    waitsForLookups = false,
  ): Promise<T | null> => {
    const version = documents.get(uri)?.version;
    const check = (): void => {
      rejectIfCancelled(token);
      if (documents.get(uri)?.version !== version) throw outdated();
    };
    await ready;
    const shown = workspace.state.files.get(uri);
    if (waitsForLookups || shown?.content.kind === "source-part")
      await workspace.answeredState(uri, jobOf(connection, token)).catch(check);
    const result = await afterTyping({ uri }, token, (state, file) => {
      check();
      return answer({ state, file, range, capabilities: params.capabilities, pause: pausing(check) });
    });
    check();
    return result;
  };
  connection.onHover(async ({ textDocument: { uri }, position }, token) => {
    await ready;
    // A render that is being replaced can no longer be traced.
    const shown = workspace.freshState(uri).files.get(uri);
    const state = shown && rendersOf(shown).length > 0 ? await workspace.answeredState(uri) : workspace.state;
    const file = state.files.get(uri);
    const request = { range: { start: position, end: position }, capabilities: params.capabilities };
    return file
      ? provideHover({ ...request, state, file, pause: pausing(() => rejectIfCancelled(token)) }, clock.now())
      : null;
  });
  connection.onCodeAction(({ textDocument: { uri }, range, context }, token) => {
    const isAskedFor = context.triggerKind !== CodeActionTriggerKind.Automatic;
    const actions = withActions({ uri, range }, token, provideCodeActions, isAskedFor);
    // VS Code drops a request for fixes soon after a diagnostic has changed, and its menu then never opens.
    if (context.triggerKind === CodeActionTriggerKind.Invoked) publisher.holdDuring(uri, actions);
    return actions;
  });
  connection.onCodeActionResolve(async (action, token) => {
    const deferred = action.data as DeferredEdit | undefined;
    if (!deferred) return action;
    const edit = await withActions(deferred, token, (request) => resolveEdit(request, deferred));
    if (!edit) throw outdated();
    return { ...action, edit };
  });
  connection.onCodeLens(({ textDocument }, token) =>
    afterTyping(textDocument, token, (state, file) => provideCodeLenses(state, file, clock.now())),
  );
  connection.languages.inlayHint.on(({ textDocument, range }, token) =>
    afterTyping(textDocument, token, (state, file) => provideInlayHints(state, file, range, clock.now())),
  );
  for (const [method, handle] of Object.entries(customHandlers(workspace, publisher))) {
    connection.onRequest(method, async (request: unknown, token: CancellationToken) => {
      await ready;
      workspace.flushChangesOnDisk();
      return handle(request as never, jobOf(connection, token));
    });
  }
}
