import type { ClientCapabilities, Connection } from "vscode-languageserver";
import type { Clock } from "../system/clock";
import { Debouncer } from "../system/debouncer";

const DELAY_MS = 100;
const REMINDER_MS = 2000;
const SHORTEST_TICK_MS = 5000;
const LONGEST_TICK_MS = 600_000;

/** Tells the editor to ask again for what it shows, once for a burst of changes. */
export class Announcer {
  private mustRefresh = false;
  private readonly announcement: Debouncer;
  private readonly reminder: Debouncer;
  private readonly tick: Debouncer;

  constructor(
    private readonly connection: Connection,
    private readonly capabilities: ClientCapabilities,
    private readonly clock: Clock,
    /** When the newest data that shows its age was read, if any does. */
    private readonly latestAgedRead: () => number | undefined,
  ) {
    this.announcement = new Debouncer(clock, DELAY_MS, () => this.send());
    this.reminder = new Debouncer(clock, REMINDER_MS, () => this.refresh("codeLens"));
    this.tick = new Debouncer(clock, SHORTEST_TICK_MS, () => this.announce(false));
  }

  /** After an edit, the editor asks for lenses and hints by itself. */
  announce(byEdit: boolean): void {
    this.mustRefresh ||= !byEdit;
    this.announcement.soon();
  }

  private send(): void {
    const { mustRefresh } = this;

    this.mustRefresh = false;
    whileConnected(() => this.connection.sendNotification("fieldwise/changed", {}));
    if (mustRefresh) {
      this.refresh("codeLens");
      this.refresh("inlayHint");
      this.keepAgesCounting();
    }
    // VS Code drops a pending update of the lenses when the editor loses the focus, and would keep the old ones.
    this.reminder.afterPause();
  }

  private refresh(feature: "codeLens" | "inlayHint"): void {
    if (this.capabilities.workspace?.[feature]?.refreshSupport)
      whileConnected(() => this.connection.sendRequest(`workspace/${feature}/refresh`));
  }

  /** An age such as "9 seconds ago" moves on with no news at all. The greater it is, the less often its words change. */
  private keepAgesCounting(): void {
    this.tick.cancel();
    const readAt = this.latestAgedRead();
    if (readAt === undefined) return;
    const delay = Math.min(Math.max((this.clock.now() - readAt) / 10, SHORTEST_TICK_MS), LONGEST_TICK_MS);
    this.tick.soon(delay);
  }
}

export function whileConnected(send: () => Promise<unknown>): void {
  try {
    send().catch(() => undefined);
  } catch {
    // The editor has gone meanwhile.
  }
}
