import type { Connection, Diagnostic } from "vscode-languageserver";
import type { LocatedItem } from "../check/report";
import { diagnosticsOf, shownIn, uriOf } from "./diagnostics";
import type { OpenFile } from "./open-file";
import type { Workspace } from "./workspace";

/** Most lookups answer within this, which spares a newly opened file a flicker of "looking up". */
const FIRST_LOOKUP_MS = 1000;

export function diagnosticsByFile(items: readonly LocatedItem[]): Map<string, Diagnostic[]> {
  const paths = new Set(items.flatMap(({ findings }) => findings.map(({ place }) => place.file)));
  return new Map(Array.from(paths, (path) => [path, shownIn(items, path).map(({ diagnostic }) => diagnostic)]));
}

/** Sends diagnostics: for open files, and for closed ones that an open overlay or a workspace check has findings in. */
export class Publisher {
  private readonly published = new WeakSet<OpenFile>();
  private readonly held = new WeakSet<OpenFile>();
  private checkedOnDisk = new Map<string, Diagnostic[]>();
  private closedFiles = new Map<string, string>();

  constructor(
    private readonly connection: Connection,
    private readonly workspace: () => Workspace,
  ) {}

  publish(file: OpenFile, evenIfLoading = false): void {
    if (this.workspace().files.get(file.uri) !== file) return;
    if (!evenIfLoading && !this.published.has(file) && file.unit?.isLoading) {
      if (!this.held.has(file))
        setTimeout(() => this.published.has(file) || this.publish(file, true), FIRST_LOOKUP_MS).unref();
      this.held.add(file);
      return;
    }
    // An empty list would read as clean while a source is still being rendered for the first time.
    const { part } = file;
    if (
      part &&
      !this.published.has(file) &&
      part.problem === undefined &&
      (!part.active || (part.active.isBusy && part.active.located.length === 0))
    )
      return;
    this.published.add(file);
    this.checkedOnDisk.delete(file.path);
    this.send(file.uri, diagnosticsOf(file), file.document.version);
  }

  clear(uri: string): void {
    this.send(uri, []);
  }

  showWorkspaceCheck(results: Map<string, Diagnostic[]>): void {
    this.checkedOnDisk = results;
    this.publishClosedFiles();
  }

  forget(paths: readonly string[]): void {
    for (const path of paths) this.checkedOnDisk.delete(path);
  }

  publishClosedFiles(): void {
    const { files, sources } = this.workspace();
    const open = new Set(Array.from(files.values(), ({ path }) => path));
    const wanted = new Map([
      ...this.checkedOnDisk,
      ...diagnosticsByFile([...sources.values()].flatMap(({ located }) => located)),
    ]);
    const sent = new Map<string, string>();
    for (const path of new Set([...this.closedFiles.keys(), ...wanted.keys()])) {
      if (open.has(path)) continue;
      const diagnostics = wanted.get(path) ?? [];
      const text = JSON.stringify(diagnostics);
      if (text !== this.closedFiles.get(path)) this.send(uriOf(path), diagnostics);
      if (diagnostics.length > 0) sent.set(path, text);
    }
    this.closedFiles = sent;
  }

  private send(uri: string, diagnostics: Diagnostic[], version?: number): void {
    void this.connection.sendDiagnostics({ uri, version, diagnostics });
  }
}
