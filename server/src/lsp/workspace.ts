import type { TextDocument } from "vscode-languageserver-textdocument";
import { causeOf, failedWith } from "../cluster/failure";
import { TIMING } from "../cluster/resource-watch";
import { isInside } from "../sources/disk";
import { folderOf } from "../sources/registry";
import type { Release, Source } from "../sources/source";
import type { Environment } from "./link";
import { Links } from "./links";
import type { Settings } from "./messages";
import { OpenFile, pathOf } from "./open-file";
import { RenderedSource } from "./rendered-source";
import { optionsOf } from "./settings";
import { labelOf, SourceFinder } from "./source-finder";
import { Unit } from "./unit";

export interface WorkspaceEvents {
  /** The answers for these files changed. `byEdit` if the editor knows already, having caused it. */
  readonly onChange: (files: readonly OpenFile[], byEdit: boolean) => void;
  /** Answers now come from another context or under other settings. */
  readonly onReset: () => void;
  readonly onPluginOutput: (text: string) => void;
}

/** A document this large takes long enough to parse that typing in it should not wait for each result. */
const LARGE_DOCUMENT = 50_000;
const LARGE_DOCUMENT_DELAY_MS = 300;
const UNTRUSTED =
  "This file is part of an overlay or chart, and an untrusted workspace runs no program. Trust the workspace to check it.";

/** The open files, and what each is checked against. */
export class Workspace {
  readonly files = new Map<string, OpenFile>();
  readonly links: Links;
  readonly root: string;
  readonly sources = new Map<string, RenderedSource>();
  finder: SourceFinder;
  private readonly releases = new Map<string, Promise<Release[]>>();

  constructor(
    readonly environment: Environment,
    private readonly roots: readonly string[],
    public settings: Settings,
    private readonly events: WorkspaceEvents,
  ) {
    this.root = roots[0] ?? process.cwd();
    this.finder = this.newFinder();
    this.links = new Links(environment, this.root, () => this.settings, {
      onFacts: () => this.takeInFacts(),
      onReplaced: () => this.reset(),
      onPluginOutput: events.onPluginOutput,
    });
  }

  /** An open file, with its newest text read. */
  file(uri: string): OpenFile | undefined {
    const file = this.files.get(uri);
    if (file?.deferred) this.update(file, true);
    return file;
  }

  /** Waits for the file's render and live data. */
  async settled(uri: string): Promise<OpenFile | undefined> {
    const file = this.file(uri);
    if (!file) return undefined;
    // An edit or a switch of context meanwhile starts the wait anew.
    for (let waited: unknown; waited !== (file.part ?? file.unit) || file.activeUnit?.isLoading;) {
      waited = file.part ?? file.unit;
      await file.search;
      await (file.part ? file.part.active : file.unit)?.settle();
      if (this.file(uri) !== file) return undefined;
    }
    return file;
  }

  changed(document: TextDocument): void {
    const known = this.files.get(document.uri);
    const file = known ?? new OpenFile(document);
    this.files.set(file.uri, file);
    file.document = document;
    if (!known) this.attach(file);
    else if (!file.manifest.entries.some(({ entry }) => entry.document.text.length > LARGE_DOCUMENT))
      this.update(file, true);
    else {
      clearTimeout(file.deferred);
      file.deferred = setTimeout(() => this.update(file, true), LARGE_DOCUMENT_DELAY_MS);
    }
  }

  closed(uri: string): void {
    const file = this.files.get(uri);
    clearTimeout(file?.deferred);
    file?.unit?.close();
    this.files.delete(uri);
    this.dropUnusedSources();
  }

  /** Files were saved, created or deleted: what used them is rendered again. */
  changedOnDisk(paths: readonly string[]): void {
    this.finder = this.newFinder();
    for (const active of this.sources.values()) {
      const isUsed = (path: string): boolean =>
        isInside(path, folderOf(active.source)) || (active.rendering?.files.includes(path) ?? true);
      if (paths.some(isUsed)) active.render();
    }
    for (const file of this.files.values()) if (file.part || this.isPart(file)) this.attach(file);
  }

  configure(settings: Settings): void {
    const before = JSON.stringify({ ...this.settings, inlayHints: "", protectedContexts: "" });
    this.settings = settings;
    this.links.review();
    if (before === JSON.stringify({ ...settings, inlayHints: "", protectedContexts: "" }))
      this.events.onChange([], false);
    else this.reset();
  }

  /** Decides anew how a file is checked. */
  attach(file: OpenFile): void {
    const previous = file.unit;
    file.unit = undefined;
    file.part = this.isPart(file) ? (file.part ?? { choices: [] }) : undefined;
    if (file.part) file.search = this.findSource(file);
    this.update(file, false);
    // Closing it last keeps the watches that both need.
    previous?.close();
    this.dropUnusedSources();
  }

  close(): void {
    for (const uri of [...this.files.keys()]) this.closed(uri);
    this.links.close();
  }

  private isPart({ uri, path }: OpenFile): boolean {
    return pathOf(uri) !== undefined && this.finder.isPart(path);
  }

  private newFinder(): SourceFinder {
    const { kustomizePath: kustomize, helmPath: helm } = this.settings;
    return new SourceFinder(this.roots, this.settings, { kustomize, helm, env: this.environment.env }, this.releases);
  }

  private update(file: OpenFile, isTyping: boolean): void {
    clearTimeout(file.deferred);
    file.deferred = undefined;
    if (!file.part) {
      file.read();
      const { manifest, path } = file;
      if (manifest.role === "manifest")
        file.unit ??= new Unit(this.links.for(file.uri), optionsOf(this.settings, file.override));
      // A half-typed document keeps its unit, so that its watches are not closed and opened with each keystroke.
      file.unit?.setInput(
        { path, manifest: manifest.role === "manifest" ? manifest : { ...manifest, entries: [] } },
        isTyping,
      );
    }
    this.events.onChange([file], isTyping);
  }

  private async findSource(file: OpenFile): Promise<void> {
    const { finder } = this;
    let choices: readonly Source[] = [];
    let problem = this.settings.trusted ? undefined : UNTRUSTED;
    try {
      if (problem === undefined) choices = await finder.sourcesOf(file.path, this.links.for(file.uri));
    } catch (error) {
      problem = causeOf(error);
      if (failedWith(error, "unreachable", "unauthorized", "credentials", "server-error")) {
        const retry = (): unknown =>
          finder === this.finder && this.files.get(file.uri) === file && (file.search = this.findSource(file));
        setTimeout(retry, (this.environment.timing ?? TIMING).pollMs).unref();
      }
    }
    if (finder !== this.finder || this.files.get(file.uri) !== file) return;
    // With no choice of its own, a file follows the overlay that another open file already shows.
    const inUse = (source: Source): boolean =>
      Array.from(this.sources.values()).some((active) => JSON.stringify(active.source) === JSON.stringify(source));
    const current = JSON.stringify(file.part?.active?.source);
    const source =
      choices.find((choice) => labelOf(choice, this.root) === file.chosenSource) ??
      choices.find((choice) => JSON.stringify(choice) === current) ??
      choices.find(inUse) ??
      choices[0];
    file.part = { choices, problem, active: source && this.activate(source, file) };
    this.dropUnusedSources();
    this.events.onChange([file], false);
  }

  private activate(source: Source, file: OpenFile): RenderedSource {
    const key = JSON.stringify([source, file.override]);
    const showFiles = (): void =>
      this.events.onChange(
        [...this.files.values()].filter(({ part }) => part?.active === active),
        false,
      );
    const active: RenderedSource =
      this.sources.get(key) ??
      new RenderedSource(
        source,
        this.links.for(file.uri),
        optionsOf(this.settings, file.override),
        this.finder.tools,
        showFiles,
      );
    this.sources.set(key, active);
    return active;
  }

  private dropUnusedSources(): void {
    const used = new Set(Array.from(this.files.values(), ({ part }) => part?.active));
    for (const [key, active] of this.sources) {
      if (used.has(active)) continue;
      active.close();
      this.sources.delete(key);
    }
  }

  private takeInFacts(): void {
    for (const active of this.sources.values()) active.recheck();
    // While a large document waits to be read, its old findings would go out under the new version.
    this.events.onChange(
      [...this.files.values()].filter((file) => file.unit?.recheck() && !file.deferred),
      false,
    );
  }

  private reset(): void {
    this.releases.clear();
    this.finder = this.newFinder();
    for (const file of this.files.values()) file.part = undefined;
    this.dropUnusedSources();
    this.events.onReset();
    for (const file of this.files.values()) this.attach(file);
  }
}
