import {
  DidChangeConfigurationNotification,
  CodeActionKind,
  TextDocuments,
  TextDocumentSyncKind,
  type CancellationToken,
  type Connection,
  type InitializeParams,
  type InitializeResult,
} from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";
import { field, isObject, objectAt, type Json, type JsonObject } from "../fields/json";
import { actionsAt } from "./code-actions";
import { lensesOf } from "./code-lenses";
import { hoverAt } from "./hover";
import { hintsIn } from "./inlay-hints";
import type { Environment } from "./link";
import type { Settings } from "./messages";
import { pathOf, type OpenFile } from "./open-file";
import { Publisher } from "./publisher";
import { customHandlers } from "./requests";
import { readSettings } from "./settings";
import { Workspace } from "./workspace";

const CAPABILITIES: InitializeResult["capabilities"] = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  hoverProvider: true,
  inlayHintProvider: true,
  codeLensProvider: { resolveProvider: false },
  codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
};

const ANNOUNCE_DELAY_MS = 100;
/** A save reaches the server twice, from the editor and from its file watcher. */
const DISK_DELAY_MS = 150;

export function serve(connection: Connection, environment: Environment): void {
  const documents = new TextDocuments(TextDocument);
  documents.listen(connection);
  connection.onInitialize((params): InitializeResult => {
    start(connection, documents, environment, params);
    return { capabilities: CAPABILITIES, serverInfo: { name: "Fieldwise" } };
  });
  connection.listen();
}

function start(
  connection: Connection,
  documents: TextDocuments<TextDocument>,
  environment: Environment,
  params: InitializeParams,
): void {
  const supports = params.capabilities.workspace;
  const initial = objectAt(params.initializationOptions as Json);
  const settingsWith = (section: JsonObject): Settings => {
    const { settings, problems } = readSettings({ ...initial, ...section });
    for (const problem of problems) connection.console.warn(problem);
    return settings;
  };
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- clients without workspace folders send only this
  const rootUris = params.workspaceFolders?.map(({ uri }) => uri) ?? [params.rootUri ?? ""];

  const announce = announcer(connection, params);
  const publisher: Publisher = new Publisher(connection, () => workspace);
  const workspace: Workspace = new Workspace(
    environment,
    rootUris.flatMap((uri) => pathOf(uri) ?? []),
    settingsWith({}),
    {
      onChange(files, byEdit): void {
        for (const file of files) publisher.publish(file, byEdit);
        if (!byEdit) publisher.publishClosedFiles();
        announce(!byEdit);
      },
      onReset: () => publisher.showWorkspaceCheck(new Map()),
      onPluginOutput: (text) => void connection.sendNotification("fieldwise/signIn", { text }),
    },
  );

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
    for (const document of documents.all()) workspace.changed(document);
  };
  connection.onInitialized(() => {
    if (supports?.didChangeConfiguration?.dynamicRegistration)
      void connection.client.register(DidChangeConfigurationNotification.type);
    ready = configure();
  });
  connection.onDidChangeConfiguration(({ settings }) => void (ready = configure(field(settings as Json, "fieldwise"))));

  const disk = diskChanges(workspace, publisher);
  documents.onDidChangeContent(({ document }) => configured && workspace.changed(document));
  documents.onDidSave(({ document }) => disk.note([document.uri]));
  connection.onDidChangeWatchedFiles(({ changes }) => disk.note(changes.map(({ uri }) => uri)));
  documents.onDidClose(({ document }) => {
    workspace.closed(document.uri);
    publisher.clear(document.uri);
    publisher.publishClosedFiles();
  });
  connection.onShutdown(() => workspace.close());

  const withFile = async <T>(
    { uri }: { uri: string },
    answer: (file: OpenFile) => T | Promise<T>,
  ): Promise<T | null> => {
    await ready;
    const file = workspace.file(uri);
    return file ? answer(file) : null;
  };
  connection.onHover(({ textDocument, position }) =>
    withFile(textDocument, (file) => hoverAt(file, position, Date.now())),
  );
  connection.onCodeAction(({ textDocument, range }) =>
    withFile(textDocument, (file) => actionsAt(workspace, file, range)),
  );
  connection.onCodeLens(({ textDocument }) => withFile(textDocument, (file) => lensesOf(workspace, file, Date.now())));
  connection.languages.inlayHint.on(({ textDocument, range }) =>
    withFile(textDocument, (file) => hintsIn(file, range, workspace.settings.inlayHints, Date.now())),
  );
  for (const [method, handle] of Object.entries(
    customHandlers(connection, workspace, publisher, () => announce(true)),
  )) {
    connection.onRequest(method, async (request: unknown, token: CancellationToken) => {
      await ready;
      disk.flush();
      return handle(request as never, token);
    });
  }
}

/** Tells the editor to ask again for what it shows. After an edit it asks for lenses and hints by itself. */
function announcer(
  connection: Connection,
  { capabilities: { workspace } }: InitializeParams,
): (refresh: boolean) => void {
  let timer: NodeJS.Timeout | undefined;
  let mustRefresh = false;
  return (refresh) => {
    mustRefresh ||= refresh;
    timer ??= setTimeout(() => {
      const requests = mustRefresh
        ? (["codeLens", "inlayHint"] as const).filter((feature) => workspace?.[feature]?.refreshSupport)
        : [];
      [timer, mustRefresh] = [undefined, false];
      try {
        const sent = [
          connection.sendNotification("fieldwise/changed", {}),
          ...requests.map((feature) => connection.sendRequest(`workspace/${feature}/refresh`)),
        ];
        void Promise.allSettled(sent);
      } catch {
        // The editor has gone meanwhile.
      }
    }, ANNOUNCE_DELAY_MS).unref();
  };
}

function diskChanges(
  workspace: Workspace,
  publisher: Publisher,
): { note(uris: readonly string[]): void; flush(): void } {
  const paths = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  const flush = (): void => {
    const changed = [...paths];
    paths.clear();
    if (changed.length === 0) return;
    publisher.forget(changed);
    workspace.changedOnDisk(changed);
    publisher.publishClosedFiles();
  };
  const note = (uris: readonly string[]): void => {
    for (const path of uris.flatMap((uri) => pathOf(uri) ?? [])) paths.add(path);
    clearTimeout(timer);
    timer = setTimeout(flush, DISK_DELAY_MS).unref();
  };
  return { note, flush };
}
