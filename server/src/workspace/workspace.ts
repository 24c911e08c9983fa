import type { Checked } from "../check/check";
import { asRefusalsIn, refusalsAfterClosing, refusalsWhere } from "../features/problems";
import { RepositoryFinder } from "../repository/repository-finder";
import type { Controlled } from "../sources/gitops/find/controlled";
import type { Source } from "../sources/source";
import { includesPath, isInside, PathMap, samePath } from "../system/paths";
import type { ClusterConnection } from "./connection/connection";
import { Connections } from "./connection/connections";
import { ControllerSearch } from "./controller-search";
import type { Environment } from "./environment";
import { FileSession, type ChangeCause, type SessionHost } from "./file-session";
import { RenderedSource } from "./rendered-source";
import { applyOptionsOf, commandScopeIn, toolsOf, type Override, type Settings } from "./settings";
import { connectionOf, fileAt, type DocumentVersion, type WorkspaceState } from "./state";
import { pathOf } from "./uris";
import { WorkspaceCheck } from "./workspace-check";

export interface WorkspaceEvents {
  /** There is a new state, in which the answers for these files changed. `byEdit` if typing caused it. */
  readonly onChange: (uris: readonly string[], byEdit: boolean) => void;
  readonly onPluginOutput: (text: string) => void;
}

/** Turns edits, settings and news from the cluster into a series of immutable states. */
export class Workspace {
  readonly connections: Connections;
  private current: WorkspaceState;
  private readonly sessions = new Map<string, FileSession>();
  private readonly renderedSources = new Map<string, RenderedSource>();
  private readonly host: SessionHost;
  private readonly controllers = new ControllerSearch({
    state: () => this.current,
    connection: () => this.connections.for(),
    onFound: (controlled) => this.takeInControlled(controlled),
  });
  readonly check = new WorkspaceCheck({
    state: () => this.current,
    searchedState: () => this.searchedState(),
    refreshedState: async () => {
      this.controllers.outdateCluster();
      await this.controllers.refresh();
      return this.current;
    },
    connection: () => this.connections.for(),
    clock: () => this.environment.clock,
    folders: () => this.roots,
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
      renderedSource: (source, connection, override) => this.renderedSource(source, connection, override),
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

  /** The state once the file's render and live data are in. */
  async settledState(uri: string): Promise<WorkspaceState> {
    if (this.needsControllers()) await this.controllers.refresh();
    await this.sessions.get(uri)?.settle();
    const file = this.current.files.get(uri);
    await (file && connectionOf(file))?.access.settle();
    return this.current;
  }

  /** The state once it is known what Flux and Argo CD deploy, for work on files that are not open. */
  async searchedState(): Promise<WorkspaceState> {
    this.controllers.outdate();
    await this.controllers.refresh();
    return this.current;
  }

  /** A document was opened or edited. */
  changed(document: DocumentVersion): void {
    const known = this.sessions.get(document.uri);
    const edited = this.current.files.get(document.uri)?.path;
    // An edit may have fixed any reason for a refusal.
    if (edited !== undefined && this.current.refusals.has(edited))
      this.current = { ...this.current, refusals: refusalsWhere(this.current, (path) => !samePath(path, edited)) };
    if (known) return known.edit(document);
    const session = new FileSession(document, this.host);
    this.sessions.set(document.uri, session);
    session.restart();
  }

  closed(uri: string): void {
    this.sessions.get(uri)?.close();
    this.sessions.delete(uri);
    this.dropUnusedSources();
    const files = new Map(this.current.files);
    const file = files.get(uri);
    files.delete(uri);
    if (file) this.current = { ...this.current, files, refusals: refusalsAfterClosing(this.current, file) };
    this.check.closed(pathOf(uri) ?? uri);
    if (![...this.sessions.values()].some((session) => session.wasPartOfSource())) {
      this.connections.stopFollowingDeploys();
      this.controllers.outdate();
    }
  }

  /** Files were saved, created or deleted: what used them is rendered again. */
  changedOnDisk(paths: readonly string[]): void {
    // The tree is searched for changes that nobody reported only after a change to something that is being checked.
    const change = { paths, mayBeMore: paths.some((path) => this.isBeingChecked(path)) };
    this.current = {
      ...this.current,
      finder: this.current.finder.afterChangeOnDisk(change),
      // The reason for refusing a built source may have been fixed in any of its files.
      refusals: refusalsWhere(this.current, (path, { source }) => source === undefined && !includesPath(paths, path)),
    };
    for (const rendered of this.renderedSources.values())
      if (paths.some((path) => rendered.dependsOn(path))) rendered.render();
    for (const session of this.sessions.values()) session.filesChangedOnDisk();
    this.controllers.outdate(change);
    this.searchControllers();
    this.check.changedOnDisk(paths);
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

  predictAs(uri: string, override: Override): void {
    this.sessions.get(uri)?.predictAs(override);
  }

  chooseSource(uri: string, label: string): void {
    this.sessions.get(uri)?.chooseSource(label);
  }

  /** Renders the file's source again, if it has one. */
  render(uri: string): void {
    this.sessions.get(uri)?.renderedSource?.render();
  }

  /** Shows the server's answers for a file in place of the predictions. */
  showServerAnswers(uri: string, answers: readonly Checked[]): void {
    this.sessions.get(uri)?.remember(answers);
  }

  /** Replaces the reasons for the last refusal. */
  showRefusals(rows: WorkspaceState["refusals"]): void {
    if (rows.size + this.current.refusals.size === 0) return;
    this.current = { ...this.current, refusals: asRefusalsIn(this.current, rows) };
    this.events.onChange([...this.current.files.keys()], false);
  }

  close(): void {
    this.check.forget();
    this.controllers.startOver();
    for (const uri of [...this.sessions.keys()]) this.closed(uri);
    this.connections.close();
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
    return {
      root,
      settings,
      tools: toolsOf(settings, env),
      commandScope: commandScopeIn(root, settings, env),
      finder: RepositoryFinder.open(this.roots, settings.sources, settings.trusted),
    };
  }

  /** Makes a new state with these files as they are now. */
  private show(sessions: readonly FileSession[], cause: ChangeCause): void {
    const views = sessions.map((session) => session.view());
    const files = new Map([...this.current.files, ...views.map((view) => [view.uri, view] as const)]);
    this.current = { ...this.current, files };
    if (cause === "progress") return;
    if (cause === "answer") this.dropUnusedSources();
    this.searchControllers();
    this.events.onChange(
      views.map(({ uri }) => uri),
      cause === "edit",
    );
  }

  private renderedSource(source: Source, connection: ClusterConnection, override: Override): RenderedSource {
    const key = JSON.stringify([source.id, override]);
    const known = this.renderedSources.get(key);
    if (known) return known;
    const { settings, tools } = this.current;
    const options = applyOptionsOf(settings, override);
    const rendered: RenderedSource = new RenderedSource(source, connection, options, tools, this.environment.clock, {
      onChange: (cause) => {
        const users = [...this.sessions.values()].filter((session) => session.renderedSources.includes(rendered));
        this.show(users, cause);
      },
      onChangeOnDisk: (paths) => this.changedOnDisk(paths),
    });
    this.renderedSources.set(key, rendered);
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

  private searchControllers(): void {
    if (this.needsControllers()) void this.controllers.refresh();
  }

  private takeInControlled(controlled: readonly Controlled[] | "searching"): void {
    this.current = { ...this.current, finder: this.current.finder.withControlled(controlled) };
    for (const session of this.sessions.values()) session.filesChangedOnDisk();
  }

  private takeInFacts(): void {
    this.controllers.clusterAnswered();
    for (const rendered of this.renderedSources.values()) rendered.recheck();
    for (const session of this.sessions.values()) session.takeInFacts();
    // A live object that is shown may have changed, although no open file did.
    this.events.onChange([], false);
  }

  /** A file may now have another release, and a release other values. */
  private takeInDeploys(): void {
    this.controllers.outdateCluster();
    this.searchControllers();
    for (const rendered of this.renderedSources.values()) rendered.renderIfOutdated();
    for (const session of this.sessions.values()) if (session.wasPartOfSource()) session.restart();
  }

  /** Answers now come from another context or under other settings, so nothing that was worked out still holds. */
  private reset(): void {
    const { settings, files } = this.current;
    this.current = { ...this.configured(settings), files, checkedOnDisk: [], refusals: new PathMap() };
    this.check.forget();
    this.restartSessions();
  }

  private restartSessions(): void {
    this.controllers.startOver();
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
