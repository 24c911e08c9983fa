import {
  CancellationTokenSource,
  Disposable,
  EventEmitter,
  ProgressLocation,
  window,
  workspace,
  type CancellationToken,
  type ExtensionContext,
  type OutputChannel,
  type TextDocument,
} from "vscode";
import { LanguageClient, RevealOutputChannelOn, TransportKind, type Location } from "vscode-languageclient/node";
import { COMMANDS, type Notifications, type Requests } from "../../server/src/lsp/messages";
import { linkToPreview, withoutDetails } from "./commands/finding-help";
import { currentSettings } from "./configuration";
import { asText } from "./notices";
import { columnOf } from "./tabs";

type Progress = Notifications["fieldwise/progress"];

const LANGUAGES = ["yaml", "json", "helm", "helm-template"];

const PROGRESS_DELAY_MS = 400;
/** Words such as "written 2 minutes ago" move on without any news from the server. */
const AGE_TICK_MS = 30_000;

/** The language server, started on first use, with its own messages typed. */
export class Server {
  private readonly changed = new EventEmitter<void>();
  private readonly progressed = new EventEmitter<Progress>();
  readonly onDidChange = this.changed.event;
  readonly onDidProgress = this.progressed.event;
  private readonly files = workspace.createFileSystemWatcher("**/*.{yaml,yml,json,tpl,gotmpl,env,properties}");
  readonly client: LanguageClient;
  private started: Promise<void> | undefined;
  private readonly ticker = setInterval(() => this.changed.fire(), AGE_TICK_MS);
  readonly registrations = [this.changed, this.progressed, this.files, { dispose: () => clearInterval(this.ticker) }];

  constructor(private readonly context: ExtensionContext) {
    const module = context.asAbsolutePath("dist/server.js");
    this.client = new LanguageClient(
      "fieldwise",
      "Fieldwise",
      // Outside the workspace, so that no relative path or lookup of a program can lead into it.
      { module, transport: TransportKind.ipc, options: { cwd: context.extensionPath } },
      {
        documentSelector: LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
        initializationOptions: () => currentSettings(context),
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        synchronize: { fileEvents: this.files },
        markdown: { isTrusted: { enabledCommands: [COMMANDS.runFix] } },
        middleware: {
          handleDiagnostics: (uri, diagnostics, next) =>
            next(
              uri,
              diagnostics.map((one) => linkToPreview(withoutDetails(one, uri))),
            ),
          workspace: { configuration: ({ items }) => items.map(() => currentSettings(context)) },
        },
      },
    );
    this.client.onNotification("fieldwise/changed", () => this.changed.fire());
    this.client.onNotification("fieldwise/progress", (progress: Progress) => this.progressed.fire(progress));
    this.client.onNotification("fieldwise/signIn", ({ text }: Notifications["fieldwise/signIn"]) => {
      this.log.append(text);
      // A device login cannot go on until the person has seen its address and code.
      if (/https?:\/\/|\bcode\b/i.test(text)) this.log.show(true);
    });
  }

  get log(): OutputChannel {
    return this.client.outputChannel;
  }

  get isStarted(): boolean {
    return this.started !== undefined;
  }

  handles({ languageId }: TextDocument): boolean {
    return LANGUAGES.includes(languageId);
  }

  /** Calls the listener when a file that a source may read is saved, created or deleted. */
  onDidChangeFile(listener: () => void): Disposable {
    const { onDidChange, onDidCreate, onDidDelete } = this.files;
    return Disposable.from(...[onDidChange, onDidCreate, onDidDelete].map((event) => event(listener)));
  }

  start(): Promise<void> {
    return (this.started ??= this.client.start());
  }

  async sendSettings(): Promise<void> {
    if (this.started)
      await this.client.sendNotification("workspace/didChangeConfiguration", {
        settings: { fieldwise: currentSettings(this.context) },
      });
  }

  async ask<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method][0],
    token?: CancellationToken,
  ): Promise<Requests[Method][1]> {
    await this.start();
    return token ? this.client.sendRequest(method, params, token) : this.client.sendRequest(method, params);
  }

  /** For a question whose answer is of no use after a click on Cancel. It then resolves at once, to undefined. */
  askUnlessCancelled<Method extends keyof Requests>(
    title: string,
    method: Method,
    params: Requests[Method][0],
  ): Promise<Requests[Method][1] | undefined> {
    const source = new CancellationTokenSource();
    const cancelled = new Promise<undefined>((resolve) =>
      source.token.onCancellationRequested(() => resolve(undefined)),
    );
    return Promise.race([cancelled, this.askWithProgress(title, method, params, source)]);
  }

  /** Asks under a notification that shows progress and has a Cancel button. It appears only if the answer takes a while. */
  async askWithProgress<Method extends keyof Requests>(
    title: string,
    method: Method,
    params: Requests[Method][0],
    source = new CancellationTokenSource(),
  ): Promise<Requests[Method][1]> {
    const answer = this.ask(method, params, source.token);
    let latest: Progress | undefined;
    let report = (): void => undefined;
    const listener = this.progressed.event((progress) => {
      latest = progress;
      report();
    });
    const timer = setTimeout(() => {
      void window.withProgress(
        { location: ProgressLocation.Notification, title, cancellable: true },
        (progress, token) => {
          let shown = 0;
          report = (): void => {
            if (!latest) return;
            const percent = (100 * latest.done) / latest.total;
            progress.report({
              message: asText(`${latest.message} (${latest.done}/${latest.total})`),
              increment: percent - shown,
            });
            shown = percent;
          };
          report();
          token.onCancellationRequested(() => source.cancel());
          return Promise.allSettled([answer]);
        },
      );
    }, PROGRESS_DELAY_MS);
    try {
      return await answer;
    } finally {
      clearTimeout(timer);
      listener.dispose();
    }
  }

  /** Opens a place that the server has named. */
  async reveal({ uri, range }: Location): Promise<void> {
    const convert = this.client.protocol2CodeConverter;
    const document = convert.asUri(uri);
    // Selecting all of a long line would scroll its start out of sight.
    const selection = convert.asRange({ start: range.start, end: range.start });
    await window.showTextDocument(document, { selection, viewColumn: columnOf(document) });
  }
}
