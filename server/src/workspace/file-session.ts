import { causeOf } from "../base/errors";
import type { Checked } from "../check/check";
import { failedWith } from "../cluster/failure";
import { Lines } from "../manifest/lines";
import { readIfKubernetes, readManifest, type ManifestFile } from "../manifest/manifest-file";
import { whyNotHere } from "../repository/repository-finder";
import { inputOfText } from "../sources/registry";
import { SourceError, type Source, type Statement } from "../sources/source";
import { isInside } from "../system/paths";
import type { ClusterConnection } from "./connection/connection";
import type { Environment } from "./environment";
import type { RenderedSource } from "./rendered-source";
import { RunningCheck } from "./running-check";
import { applyOptionsOf, type Override } from "./settings";
import { sourcesToShow } from "./source-choice";
import {
  checkedOf,
  isLookingUp,
  sourceSearchOf,
  type DocumentVersion,
  type FileContent,
  type OpenFile,
  type WorkspaceState,
} from "./state";
import { hasLargeDocument, UnreadText } from "./unread-text";
import { pathOf } from "./uris";

/** What a file's session needs from its workspace. */
export interface SessionHost {
  readonly environment: Environment;
  state(): WorkspaceState;
  connectionFor(uri: string): ClusterConnection;
  /** Whether an open file is already checked through this source. */
  isInUse(source: Source): boolean;
  /** Files that are checked through one source with one override share its renders. */
  renderedSource(source: Source, connection: ClusterConnection, override: Override): RenderedSource;
  onChange(session: FileSession, cause: ChangeCause): void;
}

/** `edit` is the user's typing, and `progress` a change in which no finding moves. */
export type ChangeCause = "edit" | "answer" | "progress";

/** The work that keeps each kind of `FileContent` current. */
type Checking =
  | Extract<FileContent, { kind: "not-kubernetes" | "finding-source" | "no-source" }>
  | { readonly kind: "manifest"; readonly check: RunningCheck }
  | {
      readonly kind: "source-part";
      readonly choices: readonly Source[];
      readonly rendered: RenderedSource;
      readonly others: readonly RenderedSource[];
    };

const UNTRUSTED =
  "This file is part of an overlay or chart, and an untrusted workspace runs no program. Trust the workspace to check it.";

/** Follows one open document, and keeps its check running. Others see it only as the immutable `view()`. */
export class FileSession {
  readonly uri: string;
  readonly unread: UnreadText;
  private readonly path: string;
  private manifest: ManifestFile = readManifest("");
  private checking: Checking = { kind: "not-kubernetes" };
  /** What "Predict as…" chose, by context. Another cluster may well have another deployer. */
  private readonly overrides = new Map<string, Override>();
  /** What "Choose Overlay or Release…" chose. */
  private sourceLabel: string | undefined;
  private search: Promise<void> = Promise.resolve();
  /** Counts the decisions on how to check the file, so that a search which a later one overtook is dropped. */
  private generation = 0;
  private closed = false;
  /** What `.fieldwise.yaml` says about the file, if it is a plain one. */
  private stated: Statement | undefined;

  constructor(
    private document: DocumentVersion,
    private readonly host: SessionHost,
  ) {
    this.uri = document.uri;
    this.path = pathOf(document.uri) ?? document.uri;
    this.unread = new UnreadText(host.environment.clock, (newest) => this.read(newest, "edit"));
  }

  get renderedSource(): RenderedSource | undefined {
    return this.checking.kind === "source-part" ? this.checking.rendered : undefined;
  }

  /** The one for commands, and the others that use the file. */
  get renderedSources(): readonly RenderedSource[] {
    return this.checking.kind === "source-part" ? [this.checking.rendered, ...this.checking.others] : [];
  }

  view(): OpenFile {
    const { uri, version, text } = this.document;
    const lines = this.manifest.text === text ? this.manifest.lines : new Lines(text);
    return {
      uri,
      version,
      text,
      path: this.path,
      lines,
      override: this.overrideWith(this.renderedSource?.source.stated ?? this.stated),
      content: this.content(),
    };
  }

  edit(document: DocumentVersion): void {
    if (hasLargeDocument(this.manifest)) this.unread.hold(document);
    else this.read(document, "edit");
  }

  predictAs(override: Override): void {
    this.overrides.set(this.context(), override);
    this.restart();
  }

  chooseSource(label: string): void {
    this.sourceLabel = label;
    this.restart();
  }

  /** Decides anew how the file is checked. A part keeps showing its source until the new search has ended. */
  restart(): void {
    const previous = this.checking;
    this.generation++;
    this.stated = this.findStatement();
    const elsewhere =
      this.stated?.context !== undefined && this.stated.context !== this.context() && whyNotHere([this.stated]);
    if (this.isPartOfSource()) {
      const connection = this.host.connectionFor(this.uri);
      if (!this.wasPartOfSource() || this.awaitsControllers()) this.checking = { kind: "finding-source", connection };
      this.manifest = readManifest("");
      if (!this.awaitsControllers()) this.search = this.findSource(connection);
    } else if (elsewhere)
      this.checking = { kind: "no-source", connection: this.host.connectionFor(this.uri), problem: elsewhere };
    else this.checking = { kind: "not-kubernetes" };
    this.read(this.unread.document ?? this.document, "answer");
    // The old check is closed last, so that the watches which both need stay open.
    if (previous.kind === "manifest") previous.check.close();
  }

  /** A change on disk can make a file a part of a source, or of another one, or change what is stated about it. */
  filesChangedOnDisk(): void {
    const isRestated = JSON.stringify(this.findStatement()) !== JSON.stringify(this.stated);
    if (this.wasPartOfSource() || this.isPartOfSource() || isRestated) this.restart();
  }

  /** Lets go of a source that was found under other settings or in another context. */
  forgetSource(): void {
    if (this.wasPartOfSource()) this.checking = { kind: "not-kubernetes" };
  }

  takeInFacts(): void {
    if (this.checking.kind === "manifest" && this.checking.check.recheck()) this.answered();
  }

  remember(answers: readonly Checked[]): void {
    this.renderedSource?.remember(answers);
    if (this.checking.kind === "manifest") this.checking.check.remember(answers);
    this.takeInFacts();
  }

  /** Waits for the file's render and live data. An edit or a switch of context meanwhile starts the wait anew. */
  async settle(): Promise<void> {
    // A release may have been installed a moment ago, and not been announced yet.
    if (this.checking.kind === "no-source") this.restart();
    let awaited: Checking;
    do {
      this.unread.readNow();
      const { search } = this;
      await search;
      if (search !== this.search) await this.search;
      awaited = this.checking;
      if (awaited.kind === "source-part") await Promise.all(this.renderedSources.map((rendered) => rendered.settle()));
      if (awaited.kind === "manifest" && (await awaited.check.settle())) this.answered();
      this.unread.readNow();
    } while (!this.closed && (awaited !== this.checking || isLookingUp(checkedOf(this.view()))));
  }

  close(): void {
    this.closed = true;
    this.generation++;
    this.unread.release();
    if (this.checking.kind === "manifest") this.checking.check.close();
  }

  private content(): FileContent {
    const { checking } = this;
    if (checking.kind === "manifest")
      return { kind: "manifest", connection: checking.check.connection, checked: checking.check.checked };
    if (checking.kind !== "source-part") return checking;
    const { connection, source, state } = checking.rendered;
    const others = checking.others.map((other) => ({ source: other.source, render: other.state }));
    const isBusy = this.renderedSources.some((rendered) => rendered.isBusy);
    return { kind: "source-part", connection, source, choices: checking.choices, render: state, others, isBusy };
  }

  private context(): string {
    return this.host.connectionFor(this.uri).reader.origin.context;
  }

  private findStatement(): Statement | undefined {
    if (!this.document.text.includes("apiVersion")) return undefined;
    return this.host.state().finder.statementFor(this.path, () => this.context());
  }

  private overrideWith(stated: Statement | undefined): Override {
    const chosen = (this.overrides.size > 0 ? this.overrides.get(this.context()) : undefined) ?? {};
    return stated ? { ...chosen, stated } : chosen;
  }

  /** While a newer text waits to be read, findings for the older one would be drawn in the wrong places. */
  private answered(): void {
    if (!this.closed) this.host.onChange(this, this.unread.document ? "progress" : "answer");
  }

  private isPartOfSource(): boolean {
    if (pathOf(this.uri) === undefined) return false;
    const isManifest = (): boolean => this.document.text.includes("apiVersion");
    return (this.awaitsControllers() && isManifest()) || this.host.state().finder.isPart(this.path);
  }

  private awaitsControllers(): boolean {
    const { isSearching, roots } = this.host.state().finder;
    return isSearching && roots.some((root) => isInside(this.path, root));
  }

  wasPartOfSource(): boolean {
    return this.checking.kind !== "not-kubernetes" && this.checking.kind !== "manifest";
  }

  private read(document: DocumentVersion, cause: "edit" | "answer"): void {
    this.unread.release();
    this.document = document;
    // A new file has only now become a manifest.
    if (cause === "edit" && !this.stated && this.findStatement()) return this.restart();
    if (!this.wasPartOfSource()) this.checkAsManifest(cause === "edit");
    this.host.onChange(this, cause);
  }

  private checkAsManifest(isTyping: boolean): void {
    const manifest = readIfKubernetes(this.document.text, this.manifest);
    this.manifest = manifest;
    if (manifest.role === "manifest" && this.checking.kind !== "manifest") {
      const options = applyOptionsOf(this.host.state().settings, this.overrideWith(this.stated));
      this.checking = { kind: "manifest", check: new RunningCheck(this.host.connectionFor(this.uri), options) };
    }
    // A half-typed document keeps its check, so that its watches are not closed and opened with each keystroke.
    if (this.checking.kind === "manifest")
      this.checking.check.setInputs(manifest.role === "manifest" ? [inputOfText(this.path, manifest)] : [], isTyping);
  }

  private async findSource(connection: ClusterConnection): Promise<void> {
    const { generation } = this;
    const state = this.host.state();
    const isOvertaken = (): boolean => generation !== this.generation;
    try {
      if (!state.settings.trusted) throw new SourceError(UNTRUSTED);
      const choices = await state.finder.sourcesOf(this.path, sourceSearchOf(state, connection), this.context());
      if (isOvertaken()) return;
      const [first, ...others] = sourcesToShow(choices, {
        path: this.path,
        isChosen: (source) => source.label(state.root) === this.sourceLabel,
        shownSoFar: this.renderedSource?.source,
        hasFinding: ({ id }) =>
          state.checkedOnDisk.some(({ source, diagnostics }) => source?.id === id && diagnostics.has(this.path)),
        isInUse: (source) => this.host.isInUse(source),
      });
      const render = (source: Source): RenderedSource =>
        this.host.renderedSource(source, connection, this.overrideWith(source.stated));
      this.checking = { kind: "source-part", choices, rendered: render(first), others: others.map(render) };
    } catch (error) {
      if (isOvertaken()) return;
      this.checking = { kind: "no-source", connection, problem: causeOf(error) };
      const { clock, timing } = this.host.environment;
      if (failedWith(error, "unreachable", "unauthorized", "credentials", "server-error")) {
        clock.after(timing.pollMs, () => {
          if (!isOvertaken()) this.search = this.findSource(connection);
        });
      }
    }
    this.host.onChange(this, "answer");
  }
}
