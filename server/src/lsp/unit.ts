import type { Analysis } from "../check/analysis";
import { Checker, itemsOf, type Checked, type Input, type Item } from "../check/check";
import type { ApplyOptions } from "../managers/applier";
import { sameButForStatus } from "../operations/effects";
import type { ClusterConnection } from "./link";

/** The objects of one file or one render, checked against one link. */
export class Unit {
  private readonly checker: Checker;
  private readonly confirmations = new WeakMap<object, Analysis>();
  private hasConfirmations = false;
  private items: readonly Item[] = [];
  private latest: readonly Checked[] = [];

  constructor(
    readonly link: ClusterConnection,
    readonly options: ApplyOptions,
  ) {
    this.checker = new Checker(options, link.reader.origin);
  }

  get checked(): readonly Checked[] {
    return this.latest;
  }

  get isLoading(): boolean {
    return this.latest.some(({ analysis }) => analysis?.verdict === "unknown" && !analysis.question.facts);
  }

  setInput(input: Input, isTyping: boolean): void {
    this.items = itemsOf([input]);
    // A confirmation stands in for a prediction, and so is nothing to build on.
    const edited = isTyping && !this.hasConfirmations ? this.checker.checkEdit(this.items, this.latest) : undefined;
    if (edited) this.latest = edited;
    else {
      this.link.facts.want(this, this.checker.queriesFor(this.items), isTyping);
      this.recheck();
    }
  }

  /** Takes in the newest facts, and says whether any answer changed. */
  recheck(): boolean {
    const before = this.latest;
    this.latest = this.checker
      .check(this.items, (key) => this.link.facts.get(key))
      .map((item) => this.withConfirmation(item));
    return this.latest.some(({ analysis }, i) => analysis !== before[i]?.analysis);
  }

  async settle(): Promise<void> {
    await this.link.facts.settle(this);
    this.recheck();
  }

  /** Shows the server's answer in place of the prediction, until the text or the live object changes. */
  remember(confirmed: Analysis): void {
    this.hasConfirmations = true;
    this.confirmations.set(confirmed.question.object, confirmed);
  }

  close(): void {
    this.link.facts.want(this, [], false);
  }

  private withConfirmation(item: Checked): Checked {
    const confirmed = this.confirmations.get(item.entry);
    const facts = item.analysis?.question.facts;
    if (!confirmed || !facts || (facts.kind === "known" && facts.age?.problem !== undefined)) return item;
    const [then, now] = [confirmed.scene?.target.live, item.analysis.scene?.target.live];
    const isSameObject = then && now ? sameButForStatus(then, now, true) : then === now;
    const holds = item.analysis.scene ? isSameObject : item.analysis.failure?.kind === "no-schema";
    return holds ? { ...item, analysis: confirmed } : item;
  }
}
