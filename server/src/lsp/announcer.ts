import type { ClientCapabilities, Connection } from "vscode-languageserver";
import type { Clock } from "../system/clock";

const DELAY_MS = 100;
const REMINDER_MS = 2000;
const SHORTEST_TICK_MS = 5000;
const LONGEST_TICK_MS = 600_000;

/** Tells the editor to ask again for what it shows, once for a burst of changes. */
export class Announcer {
  private isScheduled = false;
  private mustRefresh = false;
  private cancelReminder: (() => void) | undefined;
  private cancelTick: (() => void) | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly capabilities: ClientCapabilities,
    private readonly clock: Clock,
    /** When the newest data that shows its age was read, if any does. */
    private readonly latestAgedRead: () => number | undefined,
  ) {}

  /** After an edit, the editor asks for lenses and hints by itself. */
  announce(byEdit: boolean): void {
    this.mustRefresh ||= !byEdit;
    if (!this.isScheduled) this.clock.after(DELAY_MS, () => this.send());
    this.isScheduled = true;
  }

  private send(): void {
    const { mustRefresh } = this;
    this.isScheduled = false;
    this.mustRefresh = false;
    whileConnected(() => this.connection.sendNotification("fieldwise/changed", {}));
    if (mustRefresh) {
      this.refresh("codeLens");
      this.refresh("inlayHint");
      this.keepAgesCounting();
    }
    // VS Code drops a pending update of the lenses when the editor loses the focus, and would keep the old ones.
    this.cancelReminder?.();
    this.cancelReminder = this.clock.after(REMINDER_MS, () => this.refresh("codeLens"));
  }

  private refresh(feature: "codeLens" | "inlayHint"): void {
    if (this.capabilities.workspace?.[feature]?.refreshSupport)
      whileConnected(() => this.connection.sendRequest(`workspace/${feature}/refresh`));
  }

  /** An age such as "9 seconds ago" moves on with no news at all. The greater it is, the less often its words change. */
  private keepAgesCounting(): void {
    this.cancelTick?.();
    const readAt = this.latestAgedRead();
    if (readAt === undefined) return;
    const delay = Math.min(Math.max((this.clock.now() - readAt) / 10, SHORTEST_TICK_MS), LONGEST_TICK_MS);
    this.cancelTick = this.clock.after(delay, () => this.announce(false));
  }
}

function whileConnected(send: () => Promise<unknown>): void {
  try {
    send().catch(() => undefined);
  } catch {
    // The editor has gone meanwhile.
  }
}
