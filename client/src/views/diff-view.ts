import { commands, TabInputTextDiff, window, workspace, type ExtensionContext, type Tab, type Uri } from "vscode";
import type { Preview } from "../../../server/src/lsp/messages";
import type { Server } from "../server";
import { ownUri, PREVIEW_SCHEME, QUESTION_SCHEME } from "./own-documents";

const SCHEMES = [PREVIEW_SCHEME, QUESTION_SCHEME];
/** This ending selects the language whose settings fold what is unchanged. */
const FILE_NAME = "objects (preview).yaml";

/** A preview on the screen. */
export interface ShownDiff {
  /** Resolves once its tab has gone, and says whether that was because it no longer held. */
  readonly closed: Promise<"outdated" | "closed">;
  close(): Promise<void>;
}

type Diff = Pick<Preview, "id" | "contextId" | "title" | "before" | "after">;

interface OpenDiff {
  readonly preview: Diff;
  readonly from: string;
  readonly left: Uri;
  readonly right: Uri;
  readonly end: (how: "outdated" | "closed") => void;
  /** False until the editor has opened it. */
  hasTab: boolean;
}

/** Shows previews in the editor's diff view, from memory. A preview of a context that is no longer in use is closed. */
export class DiffView {
  private readonly open = new Set<OpenDiff>();
  private shown = 0;
  readonly registrations: ExtensionContext["subscriptions"];

  constructor(private readonly server: Server) {
    const provider = { provideTextDocumentContent: (uri: Uri): string => this.textOf(uri) };
    this.registrations = [
      ...SCHEMES.map((scheme) => workspace.registerTextDocumentContentProvider(scheme, provider)),
      window.tabGroups.onDidChangeTabs(() => this.forgetClosed()),
      server.onDidChange(() => void this.closeOutdated()),
    ];
    // A window that is reloaded brings back its tabs, but not what they showed.
    void window.tabGroups.close(tabsWith(({ scheme }) => SCHEMES.includes(scheme)));
  }

  /** `from` is the file that it is about, or empty. A glance reuses one tab. */
  async show(preview: Diff, from: string, isGlance = false): Promise<ShownDiff> {
    const path = `/${++this.shown}/${FILE_NAME}`;
    const left = ownUri(PREVIEW_SCHEME, `/live${path}`, { from });
    const right = ownUri(preview.id === undefined ? PREVIEW_SCHEME : QUESTION_SCHEME, `/after${path}`, { from });
    let end: OpenDiff["end"] = () => undefined;
    const closed = new Promise<"outdated" | "closed">((resolve) => (end = resolve));
    const diff: OpenDiff = { preview, from, left, right, end, hasTab: false };
    const replaced = [...this.open].filter((other) => other.from === from && other.preview.title === preview.title);
    this.open.add(diff);
    await commands.executeCommand("vscode.diff", left, right, preview.title, { preview: isGlance });
    diff.hasTab = true;
    await Promise.all([...replaced.map((other) => this.close(other, "closed")), this.closeOutdated()]);
    return { closed, close: () => this.close(diff, "closed") };
  }

  /** After a write, their left sides are no longer what the cluster holds. */
  async closeAll(): Promise<void> {
    await Promise.all(Array.from(this.open, (diff) => this.close(diff, "outdated")));
  }

  private textOf(uri: Uri): string {
    for (const { preview, left, right } of this.open) {
      if (left.toString() === uri.toString()) return preview.before;
      if (right.toString() === uri.toString()) return preview.after;
    }
    return "# This preview has ended. Run the command again for a new one.\n";
  }

  private async closeOutdated(): Promise<void> {
    for (const diff of this.open) {
      const { id } = await this.server.ask("fieldwise/context", { uri: diff.from });
      if (diff.hasTab && id !== diff.preview.contextId) await this.close(diff, "outdated");
    }
  }

  private async close(diff: OpenDiff, how: "outdated" | "closed"): Promise<void> {
    if (!this.open.delete(diff)) return;
    diff.end(how);
    await window.tabGroups.close(tabsOf(diff));
  }

  private forgetClosed(): void {
    for (const diff of this.open) if (diff.hasTab && tabsOf(diff).length === 0) void this.close(diff, "closed");
  }
}

function tabsOf({ right }: OpenDiff): Tab[] {
  return tabsWith((uri) => uri.toString() === right.toString());
}

function tabsWith(isRightSide: (uri: Uri) => boolean): Tab[] {
  const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter(({ input }) => input instanceof TabInputTextDiff && isRightSide(input.modified));
}
