import { hasApply, soleFailureOf, type Analysis, type ApplyAnalysis } from "../check/analysis";
import { Checker, itemsOf, type Checked, type Item } from "../check/check";
import type { ApplyOptions } from "../managers/applier";
import { sameButForStatus } from "../operations/effects";
import type { Input } from "../sources/source";
import type { ClusterConnection } from "./connection";

/** Keeps the objects of one file or one build checked against one connection, as their text and the cluster change. */
export class RunningCheck {
  private readonly checker: Checker;
  private readonly confirmations = new WeakMap<object, ApplyAnalysis>();
  private hasConfirmations = false;
  private items: readonly Item[] = [];
  private latest: readonly Checked[] = [];

  constructor(
    readonly connection: ClusterConnection,
    options: ApplyOptions,
  ) {
    this.checker = new Checker(options, connection.reader.origin);
  }

  get checked(): readonly Checked[] {
    return this.latest;
  }

  setInputs(inputs: readonly Input[], isTyping: boolean): void {
    this.items = itemsOf(inputs);
    // The shortcut reuses earlier results, and a server's answer among them must not outlive the edit.
    const edited = isTyping && !this.hasConfirmations ? this.checker.checkEdit(this.items, this.latest) : undefined;
    if (edited) this.latest = edited;
    else {
      this.connection.facts.want(this, this.checker.queriesFor(this.items), isTyping);
      this.recheck();
    }
  }

  /** Takes in the newest facts, and says whether any answer changed. */
  recheck(): boolean {
    const before = this.latest;
    this.latest = this.checker
      .check(this.items, (key) => this.connection.facts.get(key))
      .map((item) => this.withConfirmation(item));
    return this.latest.some(({ analysis }, i) => analysis !== before[i]?.analysis);
  }

  /** Waits for the freshest facts that can be had, and says whether any answer changed. */
  async settle(): Promise<boolean> {
    await this.connection.facts.settle(this);
    return this.recheck();
  }

  /** From the next check on, the server's answers replace the predictions until the text or the live object changes. */
  remember(answers: readonly Checked[]): void {
    for (const { entry, analysis } of answers) {
      if (analysis?.stage !== "confirmed") continue;
      this.hasConfirmations = true;
      this.confirmations.set(entry, analysis);
    }
  }

  close(): void {
    this.connection.facts.want(this, [], false);
  }

  private withConfirmation(item: Checked): Checked {
    const confirmed = this.confirmations.get(item.entry);
    return confirmed && stillHolds(confirmed, item.analysis) ? { ...item, analysis: confirmed } : item;
  }
}

function stillHolds(confirmed: ApplyAnalysis, now: Analysis | undefined): boolean {
  if (!hasApply(now)) return soleFailureOf(now)?.kind === "no-schema";
  if (now.apply.surroundings.age?.problem !== undefined) return false;
  const [then, live] = [confirmed.apply.target.live, now.apply.target.live];
  return then && live ? sameButForStatus(then, live, true) : then === live;
}
