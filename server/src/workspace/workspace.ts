import { attempt } from "../cluster/failure";
import { listLabelled } from "../cluster/watch/listings";
import { RepositoryIndex } from "../repository/repository-index";
import type { Source } from "../sources/source";
import { Batcher, Debouncer } from "../system/debouncer";
import { UNATTENDED, unlessCancelled } from "../system/jobs";
import { includesPath, isInside, PathMap, samePath } from "../system/paths";
import { Connections } from "./connection/connections";
import { clustersOf } from "./deploys";
import type { Environment } from "./environment";
import { FileSession, type ChangeCause, type SessionHost } from "./file-session";
import type { ManifestCheck } from "./manifest-check";
import { connectionOf, isAwaited, type DocumentVersion } from "./open-file";
import { pathOf } from "./places";
import { RenderedSource } from "./rendered-source";
import type { CheckSetup } from "./running-check";
import { commandScopeIn, toolsOf, type Settings } from "./settings";
import { fileAt, refusalsWhere, type WorkspaceState } from "./state";
import { UnsavedTexts } from "./unsaved-texts";
import { WorkspaceCheck } from "./workspace-check";

export interface WorkspaceEvents {
  /** There is a new state, in which the answers for these files changed. `byEdit` if typing caused it. */
  readonly onChange: (uris: readonly string[], byEdit: boolean) => void;
  readonly onPluginOutput: (text: string) => void;
}

/** A save reaches the server twice, from the editor and from its file watcher. */
const SAVE_DELAY_MS = 150;
/** A source takes in an edit of one of its files once the typing pauses. */
export const EDIT_DELAY_MS = 300;

/** Turns edits, settings and news from the cluster into a series of immutable states. */
export class Workspace {
  readonly connections: Connections;
  private current: WorkspaceState;
  private readonly sessions = new Map<string, FileSession>();
  private readonly renderedSources = new Map<string, RenderedSource>();
  private readonly unsaved = new UnsavedTexts();
  /** Each is called once with the next state. */
  private readonly waiting: (() => void)[] = [];
  private readonly host: SessionHost;
  private readonly saves: Batcher<string>;
  private readonly edits: Batcher<string>;
  /** Repeats a search for Flux and Argo CD that the cluster did not answer. */
  private readonly searchRetry: Debouncer;
  readonly check = new WorkspaceCheck({
    state: () => this.current,
    connection: () => this.connections.for(),

    onResults: (checkedOnDisk) => {
      this.current = { ...this.current, checkedOnDisk };
      this.events.onChange([], false);
    },
  });

  constructor(
    readonly environment: Environment,
    private roots: readonly string[],
    settings: Settings,
    private readonly events: WorkspaceEvents,
  ) {
    const { clock, timing } = environment;
    this.saves = new Batcher(clock, SAVE_DELAY_MS, (paths) => this.changedOnDisk(paths));
    this.edits = new Batcher(clock, EDIT_DELAY_MS, (paths) => this.takeInEdits(paths));
    this.searchRetry = new Debouncer(clock, timing.pollMs, () => this.searchAgain());
    this.current = { ...this.configured(settings), files: new Map(), checkedOnDisk: [], refusals: new PathMap() };
    this.connections = new Connections(
      environment,
      () => this.current.root,
      () => this.current.settings,
      {
        onFacts: () => this.takeInFacts(),
        onDeploys: () => this.takeInDeploys(),
        onReplaced: () => this.reset(),
        onPluginOutput: events.onPluginOutput,
      },
    );
    this.host = {
      environment,
      state: () => this.current,
      connectionFor: (uri) => this.connections.for(uri),
      isInUse: ({ id }) => [...this.sessions.values()].some(({ renderedSource }) => renderedSource?.source.id === id),
      renderedSource: (source, setup, former) => this.renderedSource(source, setup, former),
      onChange: (session, cause) => this.show([session], cause),
    };
  }

  /** The latest state. In it, a large document that is being typed in may still have an older text. */
  get state(): WorkspaceState {
    return this.current;
  }

  /** The state with the newest text of one file, or of all files. */
  freshState(uri?: string): WorkspaceState {
    for (const session of this.sessions.values())
      if (uri === undefined || session.uri === uri) session.unread.readNow();
    return this.current;
  }

  /** The state with the newest text of a file. For a large document, this waits until the typing pauses. */
  async stateAfterTyping(uri: string): Promise<WorkspaceState> {
    await this.sessions.get(uri)?.unread.untilRead();
    return this.freshState(uri);
  }

  /** The state once the work that is under way for the file has ended. This starts no request of its own. */
  async answeredState(uri: string, job = UNATTENDED): Promise<WorkspaceState> {
    while (isAwaited(this.current.files.get(uri)))
      await unlessCancelled(job, new Promise<void>((wake) => this.waiting.push(wake)));
    return this.current;
  }

  /** The state once the file's render and live data are in. */
  async settledState(uri: string): Promise<WorkspaceState> {
    this.edits.flush();
    if (this.needsControllers()) await this.current.index.untilCurrent().catch(() => undefined);
    await this.sessions.get(uri)?.settle();
    const file = this.current.files.get(uri);
    await (file && connectionOf(file))?.access.settle();
    return this.current;
  }

  /** Takes in changes that nobody reported: to `.fieldwise.yaml`, or to any file and on the cluster. */
  lookAgain(at: "config" | "everything"): void {
    const { index } = this.current;
    const restated = index.changedConfigs();
    if (restated.length > 0) this.changedOnDisk(restated);
    if (at === "config") return;
    index.changed({ paths: index.roots, mayBeMore: true });
    index.clusterChanged();
  }

  /** A document was opened or edited. */
  changed(document: DocumentVersion): void {
    const known = this.sessions.get(document.uri);
    const edited = this.current.files.get(document.uri)?.path;
    // An edit may have fixed any reason for a refusal.
    if (edited !== undefined && this.current.refusals.has(edited))
      this.current = { ...this.current, refusals: refusalsWhere(this.current, (path) => !samePath(path, edited)) };
    if (known) {
      this.edits.add([known.path]);
      return known.edit(document);
    }
    const session = new FileSession(document, this.host);
    this.sessions.set(document.uri, session);
    // Some editors do not report a new file before it is opened.
    this.current.index.notice(session.path);
    this.takeInEdits([session.path]);
    session.restart();
  }

  closed(uri: string): void {
    const session = this.sessions.get(uri);
    if (!session) return;
    session.close();
    this.sessions.delete(uri);
    this.dropUnusedSources();
    const files = new Map(this.current.files);
    files.delete(uri);
    this.current = { ...this.current, files };
    this.wakeWaiting();
    // Text that was never saved has counted for the other files.
    this.check.recheck(this.takeInEdits([session.path]));
    this.check.recheckFindings(session.path);
    if (![...this.sessions.values()].some((other) => other.wasPartOfSource())) {
      this.connections.stopFollowingDeploys();
      this.current.index.clusterChanged();
    }
  }

  /** The editor reports files that were saved, created or deleted. They are taken in once a burst of these is over. */
  noteChangesOnDisk(paths: readonly string[]): void {
    this.saves.add(paths);
  }

  flushChangesOnDisk(): void {
    this.saves.flush();
  }

  /** Files were saved, created or deleted: what used them is rendered again. */
  changedOnDisk(paths: readonly string[]): void {
    for (const session of this.sessionsAt(paths))
      session.takenIn(this.unsaved.takeIn(session.path, session.text).fault);
    // The tree is searched for changes that nobody reported only after a change to something that is being checked.
    this.current.index.changed({ paths, mayBeMore: paths.some((path) => this.isBeingChecked(path)) });
    this.current = {
      ...this.current,

      // The reason for refusing a built source may have been fixed in any of its files.
      refusals: refusalsWhere(this.current, (path, { source }) => source === undefined && !includesPath(paths, path)),
    };
    for (const check of this.runningChecks()) check.filesChanged(paths);
    this.takeInIndex();
    this.check.recheck(paths);
    this.events.onChange([], false);
  }

  /** Folders were added to the workspace or taken out of it. */
  changeFolders(added: readonly string[], removed: readonly string[]): void {
    this.roots = [...this.roots.filter((root) => !includesPath(removed, root)), ...added];
    const isStillIn = (path: string): boolean => this.roots.some((root) => isInside(path, root));
    const checkedOnDisk = this.current.checkedOnDisk.filter(({ files }) => files.some(isStillIn));
    this.current = { ...this.current, ...this.configured(this.current.settings), checkedOnDisk };
    this.connections.review();
    this.restartSessions();
  }

  configure(settings: Settings): void {
    const before = this.current.settings;
    this.current = { ...this.current, settings };
    this.connections.review();
    if (givesSameFindings(before, settings)) this.events.onChange([], false);
    else this.reset();
  }

  /** For the commands that change how one open file is checked. */
  sessionOf(uri: string): FileSession | undefined {
    return this.sessions.get(uri);
  }

  /** Replaces the reasons for the last refusal. */
  showRefusals(rows: WorkspaceState["refusals"]): void {
    if (rows.size + this.current.refusals.size === 0) return;
    this.current = { ...this.current, refusals: rows };
    this.events.onChange([...this.current.files.keys()], false);
  }

  close(): void {
    this.check.forget();
    for (const pending of [this.saves, this.edits, this.searchRetry]) pending.cancel();
    for (const uri of [...this.sessions.keys()]) this.closed(uri);
    this.connections.close();
  }

  private runningChecks(): (RenderedSource | ManifestCheck)[] {
    const manifests = [...this.sessions.values()].flatMap(({ manifestCheck }) => manifestCheck ?? []);
    return [...this.renderedSources.values(), ...manifests];
  }

  private isBeingChecked(path: string): boolean {
    const open = fileAt(this.current, path);
    if (open && open.content.kind !== "not-kubernetes") return true;
    return [...this.renderedSources.values()].some((rendered) => rendered.reads(path));
  }

  /** The part of a state that follows from the settings. */
  private configured(settings: Settings): Omit<WorkspaceState, "files" | "checkedOnDisk" | "refusals"> {
    const root = this.roots[0] ?? process.cwd();
    const { env } = this.environment;
    const { files: disk, isOnlyTyped } = this.unsaved;
    const tools = { ...toolsOf(settings, env), isOnlyTyped };
    const index: RepositoryIndex = new RepositoryIndex({
      folders: this.roots,
      disk,
      tools,
      setting: settings.sources,
      isUntrusted: !settings.trusted,
      needsController: true,
      isLazy: true,
      clusters: () => clustersOf(this.connections.for(), settings),
      onSearch: () => this.current.index === index && this.takeInSearch(),
    });
    return { root, settings, tools, disk, commandScope: commandScopeIn(root, settings, env), index };
  }

  /** Makes a new state with these files as they are now. */
  private show(sessions: readonly FileSession[], cause: ChangeCause): void {
    const views = sessions.map((session) => session.view());
    const files = new Map([...this.current.files, ...views.map((view) => [view.uri, view] as const)]);
    this.current = { ...this.current, files };
    this.wakeWaiting();
    if (cause === "progress") return;
    if (cause === "answer") this.dropUnusedSources();
    this.events.onChange(
      views.map(({ uri }) => uri),
      cause === "edit",
    );
  }

  private wakeWaiting(): void {
    for (const wake of this.waiting.splice(0)) wake();
  }

  private sessionsAt(paths: readonly string[]): FileSession[] {
    return [...this.sessions.values()].filter(
      ({ uri, path }) => pathOf(uri) !== undefined && includesPath(paths, path),
    );
  }

  private renderedSource(source: Source, setup: CheckSetup, former: RenderedSource | undefined): RenderedSource {
    const key = JSON.stringify([source.id, setup.options, setup.file]);
    const known = this.renderedSources.get(key);
    if (known) return known;
    const rendered: RenderedSource = new RenderedSource(source, setup, {
      onChange: (cause) => {
        const users = [...this.sessions.values()].filter((session) => session.renderedSources.includes(rendered));
        this.show(users, cause);
      },
      onChangeOnDisk: (paths) => this.changedOnDisk(paths),
    });
    this.renderedSources.set(key, rendered);
    if (former) rendered.succeed(former);
    rendered.render();
    return rendered;
  }

  private dropUnusedSources(): void {
    const used = new Set([...this.sessions.values()].flatMap((session) => session.renderedSources));
    for (const [key, rendered] of this.renderedSources) {
      if (used.has(rendered)) continue;
      rendered.close();
      this.renderedSources.delete(key);
    }
  }

  /** Nothing is read from the cluster until a Kubernetes file is open. */
  private needsControllers(): boolean {
    const { files, settings } = this.current;
    return [...files.values()].some(
      ({ uri, content }) => content.kind !== "not-kubernetes" && uri !== settings.example?.uri,
    );
  }

  private takeInIndex(): void {
    for (const session of this.sessions.values()) session.indexChanged();
  }

  /** The search for what Flux and Argo CD deploy has begun to build, or has ended. */
  private takeInSearch(): void {
    const { index } = this.current;
    if (index.isWorthRepeating) this.searchRetry.soon();
    // Where a controller deploys this workspace, its definitions are watched for new and changed ones.
    for (const resource of this.needsControllers() ? index.definitionKinds : []) {
      const definitions = { resource, namespace: undefined, labelSelector: "", followsSpec: true as const };
      void attempt(listLabelled(this.connections.for().reader, definitions));
    }
    this.takeInIndex();
  }

  /** Open files keep their answers meanwhile, and `takeInSearch` hears of the new one. */
  private searchAgain(): void {
    this.current.index.clusterChanged();
    this.current.index.untilCurrent().catch(() => undefined);
  }

  /** Gives the files that now read differently. */
  private takeInEdits(paths: readonly string[]): string[] {
    const taken = paths.map((path) => {
      const [session] = this.sessionsAt([path]);
      return { path, session, ...this.unsaved.takeIn(path, session?.text) };
    });
    const changed = taken.flatMap(({ path, hasChanged }) => (hasChanged ? path : []));
    if (changed.length > 0) {
      this.current.index.edited(changed);
      const found = this.untilSourcesAreFound();
      for (const rendered of this.renderedSources.values()) rendered.filesEdited(changed, found);
      for (const session of this.sessions.values()) session.manifestCheck?.filesChanged(changed);
    }
    for (const { session, fault } of taken) session?.takenIn(fault);
    return changed;
  }

  /** An edit of a definition puts a new source in the place of the old one, which is then not worth rendering. */
  private async untilSourcesAreFound(): Promise<void> {
    if (this.needsControllers()) await this.current.index.untilCurrent().catch(() => undefined);
    await Promise.all(Array.from(this.sessions.values(), (session) => session.untilFound()));
  }

  private takeInFacts(): void {
    this.searchRetry.flush();
    for (const check of this.runningChecks()) check.recheck();
    // A live object that is shown may have changed, although no open file did.
    this.events.onChange([], false);
  }

  /** A file may now have another release, and a release other values. */
  private takeInDeploys(): void {
    for (const rendered of this.renderedSources.values()) rendered.renderIfOutdated();
    this.current.index.clusterChanged();
    this.takeInIndex();
  }

  /** Answers now come from another context or under other settings, so nothing that was worked out still holds. */
  private reset(): void {
    const { settings, files } = this.current;
    this.current = { ...this.configured(settings), files, checkedOnDisk: [], refusals: new PathMap() };
    this.check.forget();
    this.restartSessions();
  }

  private restartSessions(): void {
    for (const session of this.sessions.values()) session.forgetSource();
    this.dropUnusedSources();
    for (const session of this.sessions.values()) session.restart();
    this.events.onChange([], false);
  }
}

function givesSameFindings(a: Settings, b: Settings): boolean {
  const relevant = (settings: Settings): string =>
    JSON.stringify({ ...settings, inlayHints: "", protectedContexts: "" });
  return relevant(a) === relevant(b);
}
