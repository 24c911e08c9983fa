import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join, relative } from "node:path";
import { PassThrough } from "node:stream";
import { fileURLToPath, pathToFileURL } from "node:url";
import { TextDocument } from "vscode-languageserver-textdocument";
import {
  createConnection,
  createMessageConnection,
  StreamMessageReader,
  StreamMessageWriter,
  type CancellationToken,
  type MessageConnection,
} from "vscode-languageserver/node";
import { TIMING, type Timing } from "../../server/src/cluster/watch/timing";
import { serve } from "../../server/src/lsp/server";
import { systemEnvironment } from "../../server/src/workspace/environment";
import { CLI } from "./sandbox";

interface Place {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The program to start, if it is not this build's. */
  cli?: string;
  /** A server that runs already, on a system that spells paths in another way. */
  remote?: { socket: Socket; uriOf: (path: string) => string };
}

/** What VS Code says about itself: it asks for the edit of a quick fix only when the fix is chosen. */
export const RESOLVES_EDITS = {
  textDocument: { codeAction: { dataSupport: true, resolveSupport: { properties: ["edit"] } } },
};

/** An editor as the language server sees one. */
export class LspClient {
  readonly published: any[] = [];
  /** Everything that the server sent, as text. */
  transcript = "";
  pid: number | undefined;
  private readonly documents = new Map<string, TextDocument>();
  private readonly latest = new Map<string, any>();
  private readonly listeners = new Set<(params: any) => void>();
  private connection!: MessageConnection;
  private kill = () => {};

  private constructor(
    private readonly place: Place,
    private readonly records: boolean,
  ) {}

  /** Starts `fieldwise lsp --stdio`. Given `inProcess`, the server runs here instead, with that timing. */
  static async start(
    place: Place,
    settings: object = {},
    {
      inProcess = undefined as { timing?: Timing; requestTimeoutMs?: number } | undefined,
      records = true,
      capabilities = {},
    } = {},
  ) {
    const client = new LspClient(place, records);
    let [input, output]: [NodeJS.WritableStream, NodeJS.ReadableStream] = [new PassThrough(), new PassThrough()];
    if (place.remote) [input, output] = [place.remote.socket, place.remote.socket];
    else if (inProcess)
      serve(
        createConnection(new StreamMessageReader(input as PassThrough), new StreamMessageWriter(output as PassThrough)),
        { ...systemEnvironment(place.env, inProcess.requestTimeoutMs), timing: inProcess.timing ?? TIMING },
      );
    else {
      const child = spawn(process.execPath, [place.cli ?? CLI, "lsp", "--stdio"], { cwd: place.cwd, env: place.env });
      [input, output, client.pid, client.kill] = [child.stdin, child.stdout, child.pid, () => child.kill()];
      child.stderr.on("data", (chunk) => (client.transcript += chunk));
    }
    if (records) output.on("data", (chunk) => (client.transcript += chunk));
    client.connection = createMessageConnection(new StreamMessageReader(output), new StreamMessageWriter(input));
    client.connection.onNotification("textDocument/publishDiagnostics", (params: any) => client.receive(params));
    client.connection.listen();
    await client.request("initialize", {
      processId: null,
      rootUri: client.uri(""),
      capabilities,
      initializationOptions: settings,
    });
    await client.notify("initialized", {});
    return client;
  }

  private receive(params: any): void {
    if (this.records) this.published.push(params);
    this.latest.set(params.uri, params);
    for (const listener of this.listeners) listener(params);
  }

  uri(name: string): string {
    const path = join(this.place.cwd, name);
    return this.place.remote?.uriOf(path) ?? pathToFileURL(path).href;
  }

  request(method: string, params?: object, token?: CancellationToken): Promise<any> {
    if (token) return this.connection.sendRequest(method, params, token);
    return params ? this.connection.sendRequest(method, params) : this.connection.sendRequest(method);
  }

  notify(method: string, params: object): Promise<void> {
    return this.connection.sendNotification(method, params);
  }

  configure(fieldwise: object): Promise<void> {
    return this.notify("workspace/didChangeConfiguration", { settings: { fieldwise } });
  }

  /** Opens a document and waits for its report. */
  async open(name: string, text: string): Promise<any> {
    const uri = this.uri(name);
    this.documents.set(name, TextDocument.create(uri, "yaml", 1, text));
    await this.notify("textDocument/didOpen", { textDocument: { uri, languageId: "yaml", version: 1, text } });
    return this.check(name);
  }

  close(name: string): Promise<void> {
    this.documents.delete(name);
    return this.notify("textDocument/didClose", { textDocument: { uri: this.uri(name) } });
  }

  check(name: string): Promise<any> {
    return this.request("fieldwise/check", { uri: this.uri(name) });
  }

  text(name: string): string {
    return this.documents.get(name)!.getText();
  }

  positionOf(name: string, text: string) {
    const offset = this.text(name).indexOf(text);
    if (offset < 0) throw new Error(`${name} does not hold "${text}"`);
    return this.documents.get(name)!.positionAt(offset);
  }

  /** Replaces text as an editor would, and resolves to the diagnostics published for that version. */
  replace(name: string, old: string, text: string): Promise<any[]> {
    const start = this.positionOf(name, old);
    const document = this.documents.get(name)!;
    return this.change(name, { start, end: document.positionAt(document.offsetAt(start) + old.length) }, text);
  }

  /** `onSend` is called when only the server's work is left. */
  change(name: string, range: any, text: string, onSend = () => {}): Promise<any[]> {
    const document = this.documents.get(name)!;
    const [uri, version] = [document.uri, document.version + 1];
    TextDocument.update(document, [{ range, text }], version);
    return new Promise((resolve) => {
      const listener = (params: any) => {
        if (params.uri !== uri || params.version !== version) return;
        this.listeners.delete(listener);
        resolve(params.diagnostics);
      };
      this.listeners.add(listener);
      onSend();
      void this.notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ range, text }] });
    });
  }

  diagnostics(name: string): any[] {
    return this.latest.get(this.uri(name))?.diagnostics ?? [];
  }

  /** The latest diagnostics as "line code", with lines from 1. */
  brief(name: string): string[] {
    return this.diagnostics(name).map(({ range, code }) => `${range.start.line + 1} ${code}`);
  }

  /** For a user who may not list definitions. Whether the cluster serves any depends on the tests that ran before. */
  briefWithoutControllers(name: string): string[] {
    return this.brief(name).filter((_, n) => !/^Not checked: whether any /.test(this.diagnostics(name)[n].message));
  }

  async hover(name: string, text: string): Promise<string | undefined> {
    return (
      await this.request("textDocument/hover", {
        textDocument: { uri: this.uri(name) },
        position: this.positionOf(name, text),
      })
    )?.contents.value;
  }

  actions(name: string, text: string, token?: CancellationToken): Promise<any[]> {
    const start = this.positionOf(name, text);
    return this.request(
      "textDocument/codeAction",
      {
        textDocument: { uri: this.uri(name) },
        range: { start, end: start },
        context: { diagnostics: [] },
      },
      token,
    );
  }

  async hints(name: string, lastLine = 10_000): Promise<string[]> {
    const range = { start: { line: 0, character: 0 }, end: { line: lastLine, character: 0 } };
    const hints = await this.request("textDocument/inlayHint", { textDocument: { uri: this.uri(name) }, range });
    return hints.map(({ position, label }: any) => `${position.line + 1} ${label}`);
  }

  async lenses(name: string): Promise<any[]> {
    return (await this.request("textDocument/codeLens", { textDocument: { uri: this.uri(name) } })).map(
      ({ command }: any) => command,
    );
  }

  status(name: string): Promise<any> {
    return this.request("fieldwise/status", { uri: this.uri(name) });
  }

  applyEdit(name: string, edit: any): Promise<any[]> {
    const [{ range, newText }] = edit.changes[this.uri(name)];
    return this.change(name, range, newText);
  }

  /** Makes the edit of a quick fix in whichever file, and saves that. Gives the file's name. */
  async saveFix(name: string, at: string, title: string | RegExp): Promise<string> {
    const actions = await this.actions(name, at);
    const action = actions.find((one) => one.edit && one.title.match(title));
    if (!action) throw new Error(`No fix is titled ${title}, only: ${actions.map((one) => one.title).join("; ")}`);
    const [[uri, edits]] = Object.entries<any>(action.edit.changes);
    const path = fileURLToPath(uri);
    const edited = relative(this.place.cwd, path);
    const before = this.documents.get(edited) ?? TextDocument.create(uri, "yaml", 0, readFileSync(path, "utf8"));
    writeFileSync(path, TextDocument.applyEdits(before, edits));
    if (this.documents.has(edited)) await this.applyEdit(edited, action.edit);
    await this.notify("workspace/didChangeWatchedFiles", { changes: [{ uri, type: 2 }] });
    await this.check(name);
    return edited;
  }

  /** The plan of the file, once the typing has paused and its sources have answered. */
  plan(name: string): Promise<any> {
    return this.request("fieldwise/plan", { uri: this.uri(name) });
  }

  preview(name: string, operation: object = { verb: "apply" }): Promise<any> {
    return this.request("fieldwise/preview", { targets: [{ uri: this.uri(name) }], operation });
  }

  commit({ id }: any, typed?: string): Promise<any> {
    return this.request("fieldwise/commit", { id, typed });
  }

  /** What the server sees when its editor crashes. */
  closeInput(): void {
    this.connection.end();
  }

  async stop(): Promise<void> {
    await this.request("shutdown");
    this.connection.dispose();
    this.kill();
  }
}

/** The rows of a plan as indented lines. */
export function linesOf({ rows = [] }: any, indent = ""): string[] {
  return rows.flatMap((row: any) => [
    `${indent}${row.sign} ${row.label}${row.description ? ` | ${row.description}` : ""}`,
    ...linesOf(row, `${indent}  `),
  ]);
}
