import {
  EventEmitter,
  Hover,
  InlayHint,
  languages,
  MarkdownString,
  ViewColumn,
  window,
  workspace,
  type ExtensionContext,
  type Position,
  type TextDocument,
  type Uri,
} from "vscode";
import type { LiveDocument, LiveObjectSummary, LiveTarget } from "../../../server/src/lsp/messages";
import type { Server } from "../server";
import { columnWith } from "../tabs";
import { LIVE_SCHEME, originOf, ownUri } from "./own-documents";
import type { OwnerBars } from "./owner-bars";

/** `from` is the file whose cluster is meant, or empty for the current context. A glance reuses one tab. */
export async function showLiveObject(live: LiveObjectSummary, from: string, isGlance = false): Promise<void> {
  const { object, kind, name, namespace } = live;
  // The editor tells two tabs of one name apart by their folders.
  const folder = namespace === undefined ? "" : `/${namespace}`;
  const uri = ownUri(LIVE_SCHEME, `${folder}/${kind} ${name} (live).yaml`, { object, from });
  // Beside a file, the live objects share one group.
  const beside = columnWith((other) => other.scheme === LIVE_SCHEME && originOf(other)?.from !== "");
  const viewColumn = from === "" ? ViewColumn.Active : (beside ?? ViewColumn.Beside);
  await window.showTextDocument(uri, { viewColumn, preview: isGlance });
}

/** The documents of Show Live Object: plain YAML that follows the cluster, with its owners as hints and bars. */
export class LiveObjects {
  private readonly answers = new Map<string, LiveDocument>();
  private readonly textChanged = new EventEmitter<Uri>();
  private readonly ownersChanged = new EventEmitter<void>();
  readonly registrations: ExtensionContext["subscriptions"];

  constructor(
    private readonly server: Server,
    private readonly bars: OwnerBars,
  ) {
    const selector = { scheme: LIVE_SCHEME };
    this.registrations = [
      this.textChanged,
      this.ownersChanged,
      workspace.registerTextDocumentContentProvider(LIVE_SCHEME, {
        onDidChange: this.textChanged.event,
        provideTextDocumentContent: (uri) => this.read(uri),
      }),
      languages.registerInlayHintsProvider(selector, {
        onDidChangeInlayHints: this.ownersChanged.event,
        provideInlayHints: (document) => this.hintsIn(document),
      }),
      languages.registerHoverProvider(selector, { provideHover: (document, at) => this.hoverIn(document, at) }),
      server.onDidChange(() => {
        for (const { uri } of workspace.textDocuments) if (uri.scheme === LIVE_SCHEME) this.textChanged.fire(uri);
      }),
      workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === LIVE_SCHEME && this.showOwners()),
      window.onDidChangeVisibleTextEditors(() => this.showOwners()),
      workspace.onDidCloseTextDocument(({ uri }) => {
        if (this.answers.delete(uri.toString())) void server.ask("fieldwise/closeLiveDocument", targetOf(uri));
      }),
    ];
  }

  private async read(uri: Uri): Promise<string> {
    const before = this.answers.get(uri.toString());
    const answer = await this.server.ask("fieldwise/liveDocument", targetOf(uri));
    this.answers.set(uri.toString(), answer);
    // Owners can change while the text stays. Otherwise they are shown once the editor has the new text.
    if (before?.text === answer.text) this.showOwners();
    return answer.text;
  }

  /** None while the editor still has another text than the one that they are for. */
  private ownersIn(document: TextDocument): LiveDocument["owners"] {
    const answer = this.answers.get(document.uri.toString());
    return answer?.text === document.getText() ? answer.owners : [];
  }

  private showOwners(): void {
    const editors = window.visibleTextEditors.filter(({ document }) => document.uri.scheme === LIVE_SCHEME);
    for (const editor of editors) this.bars.draw(editor, this.ownersIn(editor.document));
    this.ownersChanged.fire();
  }

  private hintsIn(document: TextDocument): InlayHint[] {
    return this.ownersIn(document).map(({ firstLine, label }) =>
      Object.assign(new InlayHint(document.lineAt(firstLine).range.end, label), { paddingLeft: true }),
    );
  }

  private hoverIn(document: TextDocument, { line }: Position): Hover | undefined {
    const block = this.ownersIn(document).find(({ firstLine, lastLine }) => firstLine <= line && line <= lastLine);
    return block && new Hover(block.details.map((detail) => new MarkdownString().appendCodeblock(detail, "text")));
  }
}

function targetOf(uri: Uri): LiveTarget {
  const { object = "", from = "" } = originOf(uri) ?? {};
  return { object, from };
}
