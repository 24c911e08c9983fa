import { causeOf } from "../base/errors";
import { equal } from "../base/json";
import type { Checked } from "../check/check";
import type { Located } from "../check/report/locate";
import { describeUnchecked } from "../check/report/unchecked";
import { failedWith } from "../cluster/failure";
import { Lines } from "../manifest/lines";
import { readManifest, type ManifestFile } from "../manifest/manifest-file";
import { SourceError } from "../sources/program";
import { readIfKubernetes } from "../sources/registry";
import type { Source, Statement } from "../sources/source";
import type { Unchecked } from "../sources/unchecked";
import { Debouncer } from "../system/debouncer";
import { JobQueue, throwIfCancelled, unlessCancelled } from "../system/jobs";
import { log } from "../system/log";
import { samePath } from "../system/paths";
import type { ClusterConnection } from "./connection/connection";
import { UNTRUSTED } from "./deploys";
import type { Environment } from "./environment";
import { ManifestCheck } from "./manifest-check";
import { checkedOf, isLookingUp, type DocumentVersion, type FileContent, type OpenFile } from "./open-file";
import { pathOf } from "./places";
import type { RenderedSource } from "./rendered-source";
import type { CheckSetup } from "./running-check";
import { applyOptionsOf, type Override } from "./settings";
import { sourcesToShow } from "./source-choice";
import type { WorkspaceState } from "./state";
import { hasLargeDocument, UnreadText } from "./unread-text";
import type { SyntaxFault } from "./unsaved-texts";

/** What a file's session needs from its workspace. */
export interface SessionHost {
  readonly environment: Environment;
  state(): WorkspaceState;
  connectionFor(uri: string): ClusterConnection;
  /** Whether an open file is already checked through this source. */
  isInUse(source: Source): boolean;
  /** Files that are checked through one source with one override share its renders. `former` is its last version. */
  renderedSource(source: Source, setup: CheckSetup, former: RenderedSource | undefined): RenderedSource;
  onChange(session: FileSession, cause: ChangeCause): void;
}

/** `edit` is the user's typing, and `progress` a change in which no finding moves. */
export type ChangeCause = "edit" | "answer" | "progress";

/** The work that keeps each kind of `FileContent` current. */
type Checking =
  | Extract<FileContent, { kind: "not-kubernetes" | "finding-source" | "no-source" }>
  | { readonly kind: "manifest"; readonly check: ManifestCheck }
  | {
      readonly kind: "source-part";
      readonly choices: readonly Source[];
      readonly rendered: RenderedSource;
      readonly others: readonly RenderedSource[];
    };

/** Follows one open document, and keeps its check running. Others see it only as the immutable `view()`. */
export class FileSession {
  readonly uri: string;
  readonly unread: UnreadText;
  readonly path: string;
  private manifest: ManifestFile = readManifest("");
  private checking: Checking = { kind: "not-kubernetes" };
  /** What "Predict as…" chose, by context. Another cluster may well have another deployer. */
  private readonly overrides = new Map<string, Override>();
  /** What "Choose Overlay or Release…" chose. */
  private sourceLabel: string | undefined;
  /** The questions to the index. A newer one cancels the older. */
  private readonly searches = new JobQueue();
  private readonly retry: Debouncer;
  private doubts: readonly Unchecked[] = [];
  private closed = false;
  /** Whether the text has been edited since the file's sources last took it in. */
  private isAhead = false;
  private fault: SyntaxFault | undefined;
  /** What `.fieldwise.yaml` says about the file, if it is a plain one. */
  private stated: Statement | undefined;

  constructor(
    private document: DocumentVersion,
    private readonly host: SessionHost,
  ) {
    this.uri = document.uri;
    this.path = pathOf(document.uri) ?? document.uri;
    this.retry = new Debouncer(host.environment.clock, host.environment.timing.pollMs, () => this.findSources());
    this.unread = new UnreadText(host.environment.clock, (newest) => this.read(newest, "edit"));
  }

  get renderedSource(): RenderedSource | undefined {
    return this.checking.kind === "source-part" ? this.checking.rendered : undefined;
  }

  /** The one for commands, and the others that use the file. */
  get renderedSources(): readonly RenderedSource[] {
    return this.checking.kind === "source-part" ? [this.checking.rendered, ...this.checking.others] : [];
  }

  get manifestCheck(): ManifestCheck | undefined {
    return this.checking.kind === "manifest" ? this.checking.check : undefined;
  }

  get text(): string {
    return (this.unread.document ?? this.document).text;
  }

  view(): OpenFile {
    const { uri, version, text } = this.document;
    const lines = this.manifest.text === text ? this.manifest.lines : new Lines(text);
    const override = this.overrideWith(this.renderedSource?.source.stated ?? this.stated);
    return { uri, version, text, path: this.path, lines, override, content: this.content(), doubts: this.doubts };
  }

  edit(document: DocumentVersion): void {
    this.isAhead = true;
    if (hasLargeDocument(this.manifest)) this.unread.hold(document);
    else this.read(document, "edit");
  }

  /** The file's sources now have its text, unless it has a fault. */
  takenIn(fault: SyntaxFault | undefined): void {
    const isNews = this.isAhead || fault !== this.fault;
    [this.isAhead, this.fault] = [false, fault];
    if (isNews && this.checking.kind === "source-part") this.answered();
  }

  untilFound(): Promise<void> {
    return this.searches.untilIdle();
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
    this.searches.cancel();
    this.stated = this.findStatement();
    if (!this.isPartOfSource()) this.checking = { kind: "not-kubernetes" };
    else {
      const connection = this.host.connectionFor(this.uri);
      if (!this.wasPartOfSource() || this.awaitsControllers()) this.checking = { kind: "finding-source", connection };
      this.manifest = readManifest("");
      this.findSources();
    }
    this.read(this.unread.document ?? this.document, "answer");
    // The old check is closed last, so that the watches which both need stay open.
    if (previous.kind === "manifest") previous.check.close();
  }

  /** The index has changed, which can make a file a part of a source, or of another one, or change what is stated about it. */
  indexChanged(): void {
    const isRestated = JSON.stringify(this.findStatement()) !== JSON.stringify(this.stated);
    if (this.wasPartOfSource() || this.isPartOfSource() || isRestated) this.restart();
    else if (this.checking.kind === "manifest") this.findSources();
  }

  /** Lets go of a source that was found under other settings or in another context. */
  forgetSource(): void {
    if (this.wasPartOfSource()) this.checking = { kind: "not-kubernetes" };
  }

  /** Shows the server's answers in place of the predictions. */
  remember(answers: readonly Checked[]): void {
    (this.manifestCheck ?? this.renderedSource)?.remember(answers);
  }

  /** Waits for the file's render and live data. An edit or a switch of context meanwhile starts the wait anew. */
  async settle(): Promise<void> {
    // A release may have been installed a moment ago, and not been announced yet.
    if (this.checking.kind === "no-source") this.restart();
    let awaited: Checking;
    do {
      this.unread.readNow();
      await this.searches.untilIdle();
      awaited = this.checking;
      if (awaited.kind === "source-part") await Promise.all(this.renderedSources.map((rendered) => rendered.settle()));
      if (awaited.kind === "manifest") await awaited.check.settle();
      this.unread.readNow();
    } while (
      !this.closed &&
      (awaited !== this.checking || this.searches.size > 0 || isLookingUp(checkedOf(this.view())))
    );
  }

  close(): void {
    this.closed = true;
    this.searches.cancel();
    this.retry.cancel();
    this.unread.release();
    this.manifestCheck?.close();
  }

  private content(): FileContent {
    const { checking } = this;
    if (checking.kind === "manifest") return checking.check.content;
    if (checking.kind !== "source-part") return checking;
    const { setup, source, state: render } = checking.rendered;
    const others = checking.others.map((other) => ({ source: other.source, render: other.state }));
    const [{ choices }, { fault }] = [checking, this];
    const isBusy = this.isAhead || this.renderedSources.some((rendered) => rendered.isBusy);
    return { kind: "source-part", connection: setup.connection, source, choices, render, others, isBusy, fault };
  }

  private context(): string {
    return this.host.connectionFor(this.uri).reader.origin.context;
  }

  private findStatement(): Statement | undefined {
    if (!this.document.text.includes("apiVersion")) return undefined;
    return this.host.state().index.declaredFor(this.path)?.stated;
  }

  private overrideWith(stated: Statement | undefined): Override {
    const chosen = (this.overrides.size > 0 ? this.overrides.get(this.context()) : undefined) ?? {};
    return stated ? { ...chosen, stated } : chosen;
  }

  /** While a newer text waits to be read, findings for the older one would be drawn in the wrong places. */
  private answered(): void {
    if (!this.closed) this.host.onChange(this, this.unread.document ? "progress" : "answer");
  }

  private get isInRepository(): boolean {
    return pathOf(this.uri) !== undefined && this.uri !== this.host.state().settings.example?.uri;
  }

  private isPartOfSource(): boolean {
    if (!this.isInRepository) return false;
    return (this.awaitsControllers() && this.text.includes("apiVersion")) || this.host.state().index.isPart(this.path);
  }

  private awaitsControllers(): boolean {
    return this.host.state().index.isSearching(this.path);
  }

  wasPartOfSource(): boolean {
    return this.checking.kind !== "not-kubernetes" && this.checking.kind !== "manifest";
  }

  private read(document: DocumentVersion, cause: "edit" | "answer"): void {
    this.unread.release();
    this.document = document;
    // A new file has only now become a manifest.
    if (cause === "edit" && !this.stated && this.findStatement()) return this.restart();
    if (!this.wasPartOfSource()) this.checkAsManifest();
    this.host.onChange(this, cause);
  }

  private checkAsManifest(): void {
    const [{ path }, { text }] = [this, this.document];
    this.manifest = readIfKubernetes(path, text, this.manifest);
    if (this.checking.kind === "manifest") return this.checking.check.type(this.manifest);
    if (this.manifest.role !== "manifest") return;
    const check = new ManifestCheck({ ...this.setupFor(this.stated), file: path }, this.manifest, () =>
      this.answered(),
    );
    this.checking = { kind: "manifest", check };
    if (this.isInRepository) this.findSources();
    else check.belongTo(undefined);
  }

  private setupFor(stated: Statement | undefined): CheckSetup {
    const { index, tools, disk, settings } = this.host.state();
    const state = { index, tools, disk, settings };
    const options = applyOptionsOf(settings, this.overrideWith(stated));
    return { state, options, connection: this.host.connectionFor(this.uri), clock: this.host.environment.clock };
  }

  private findSources(): void {
    this.searches.cancel();
    this.retry.cancel();
    this.searches.start(async (job) => {
      const { index, settings } = this.host.state();
      const connection = this.host.connectionFor(this.uri);
      const before = this.checking;
      try {
        if (!settings.trusted && before.kind !== "manifest") throw new SourceError(UNTRUSTED);
        const { sources, doubts } = await unlessCancelled(job, index.sourcesOf(this.path, connection.requireWatched));
        const isAsBefore =
          before.kind === "manifest" && equal(doubts.map(describeUnchecked), this.doubts.map(describeUnchecked));
        this.doubts = doubts;
        if (before.kind === "manifest") before.check.belongTo(sources.find(({ isPlain }) => isPlain));
        else this.checking = this.asPartOf(sources);
        if (isAsBefore) return;
      } catch (error) {
        throwIfCancelled(job);
        log(`${this.path} is not checked. ${causeOf(error)}`);
        if (before.kind === "manifest") before.check.close();
        this.checking = { kind: "no-source", connection, problem: causeOf(error) };
        if (failedWith(error, "unreachable", "unauthorized", "credentials", "server-error")) this.retry.soon();
      }
      this.answered();
    });
  }

  private asPartOf(choices: readonly Source[]): Checking {
    const { root, checkedOnDisk } = this.host.state();
    const isHere = ({ place }: Located): boolean => samePath(place.file, this.path);
    const [first, ...others] = sourcesToShow(choices, {
      path: this.path,
      isChosen: (source) => source.label(root) === this.sourceLabel,
      shownSoFar: this.renderedSource?.source,
      hasFinding: ({ id }) =>
        checkedOnDisk.some(
          ({ source, located }) => source?.id === id && located.some(({ findings }) => findings.some(isHere)),
        ),
      isInUse: (source) => this.host.isInUse(source),
    });
    const render = (source: Source): RenderedSource =>
      this.host.renderedSource(
        source,
        { ...this.setupFor(source.stated), file: source.isPlain && this.path },
        this.renderedSources.find(
          (former) => former.source.deployId === source.deployId && former.source.id !== source.id,
        ),
      );
    return { kind: "source-part", choices, rendered: render(first), others: others.map(render) };
  }
}
