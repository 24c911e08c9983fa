import { isAbsolute } from "node:path";
import type { Connection } from "vscode-languageserver";
import { cached } from "../base/memo";
import { diagnosticsOfClosedFiles, diagnosticsOfOpenFile } from "../features/problems";
import type { Clock } from "../system/clock";
import { PathMap } from "../system/paths";
import { awaitsFirstRender, checkedOf, isLookingUp } from "../workspace/open-file";
import { uriOf } from "../workspace/places";
import { fileAt, type FileDiagnostic, type WorkspaceState } from "../workspace/state";
import { toDiagnostic } from "./diagnostics";

/** Most lookups answer within this, which spares a newly opened file a flicker of "looking up". */
export const FIRST_LOOKUP_MS = 1000;

/** Sends diagnostics: for open files, and for closed ones that an open overlay or a workspace check has findings in. */
export class Publisher {
  /** The open files that have had diagnostics, by URI. */
  private readonly published = new Set<string>();
  /** For each file whose first diagnostics wait for a lookup, a function that ends the wait. */
  private readonly held = new Map<string, () => void>();
  /** The files whose diagnostics wait for a request to end, each with whether it has new ones. */
  private readonly paused = new Map<string, { hasNews: boolean }>();
  /** What was last sent for each closed file, by path. */
  private closedFiles = new PathMap<string>();

  constructor(
    private readonly connection: Connection,
    private readonly clock: Clock,
    private readonly state: () => WorkspaceState,
  ) {}

  publish(uri: string, evenIfLoading = false): void {
    const state = this.state();
    const file = state.files.get(uri);
    if (!file) return;
    const pause = this.paused.get(uri);
    if (pause && !evenIfLoading) return void (pause.hasNews = true);
    if (!this.published.has(uri)) {
      // An empty list would read as clean while a source is still being rendered for the first time.
      if (awaitsFirstRender(file)) return;
      if (!evenIfLoading && isLookingUp(checkedOf(file))) return this.hold(uri);
      this.stopHolding(uri);
      this.published.add(uri);
    }
    this.send(uri, diagnosticsOfOpenFile(state, file), file.version);
  }

  holdDuring(uri: string, request: Promise<unknown>): void {
    const pause = cached(this.paused, uri, () => ({ hasNews: false }));
    void Promise.allSettled([request]).then(() => {
      if (this.paused.delete(uri) && pause.hasNews) this.publish(uri);
    });
  }

  closed(uri: string): void {
    this.stopHolding(uri);
    this.published.delete(uri);
    this.send(uri, []);
    this.publishClosedFiles();
  }

  publishClosedFiles(): void {
    const state = this.state();
    const cleared = Array.from(this.closedFiles, ([path]) => [path, []] as const);
    const sent = new PathMap<string>();
    for (const [path, diagnostics] of new PathMap([...cleared, ...diagnosticsOfClosedFiles(state)])) {
      if (fileAt(state, path) || !isAbsolute(path)) continue;
      const text = JSON.stringify(diagnostics);
      if (text !== this.closedFiles.get(path)) this.send(uriOf(path), diagnostics);
      if (diagnostics.length > 0) sent.set(path, text);
    }
    this.closedFiles = sent;
  }

  private hold(uri: string): void {
    const giveUp = (): void => {
      this.held.delete(uri);
      this.publish(uri, !this.paused.has(uri));
    };
    cached(this.held, uri, () => this.clock.after(FIRST_LOOKUP_MS, giveUp));
  }

  private stopHolding(uri: string): void {
    this.held.get(uri)?.();
    this.held.delete(uri);
  }

  private send(uri: string, diagnostics: readonly FileDiagnostic[], version?: number): void {
    void this.connection.sendDiagnostics({ uri, version, diagnostics: diagnostics.map(toDiagnostic) });
  }
}
