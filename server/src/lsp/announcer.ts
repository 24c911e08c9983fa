import type { ClientCapabilities, Connection } from "vscode-languageserver";
import type { Clock } from "../cluster/clock";

const DELAY_MS = 100;

/** Tells the editor to ask again for what it shows, once for a burst of changes. */
export class Announcer {
  private isScheduled = false;
  private mustRefresh = false;

  constructor(
    private readonly connection: Connection,
    private readonly capabilities: ClientCapabilities,
    private readonly clock: Clock,
  ) {}

  /** After an edit, the editor asks for lenses and hints by itself. */
  announce(byEdit: boolean): void {
    this.mustRefresh ||= !byEdit;
    if (!this.isScheduled) this.clock.after(DELAY_MS, () => this.send());
    this.isScheduled = true;
  }

  private send(): void {
    const features = this.mustRefresh ? (["codeLens", "inlayHint"] as const) : [];
    const supported = features.filter((feature) => this.capabilities.workspace?.[feature]?.refreshSupport);
    this.isScheduled = false;
    this.mustRefresh = false;
    try {
      void Promise.allSettled([
        this.connection.sendNotification("fieldwise/changed", {}),
        ...supported.map((feature) => this.connection.sendRequest(`workspace/${feature}/refresh`)),
      ]);
    } catch {
      // The editor has gone meanwhile.
    }
  }
}
