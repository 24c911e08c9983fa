import { hasApply, soleFailureOf, type Analysis, type ApplyAnalysis } from "../check/analysis";
import { Checker, itemsOf, type Checked, type Item } from "../check/check";
import type { Facts } from "../check/facts";
import { prunedObjects, pruneQueries } from "../check/prune";
import type { LiveObjectResult } from "../check/report/result";
import { consolidate } from "../findings/finding";
import type { ApplyOptions } from "../managers/applier";
import { sameButForStatus } from "../operations/effects";
import type { Build, Input } from "../sources/source";
import type { ClusterConnection } from "./connection/connection";

/** Keeps the objects of one file or one build checked against one connection, as their text and the cluster change. */
export class RunningCheck {
  private readonly checker: Checker;
  private readonly confirmations = new WeakMap<object, ApplyAnalysis>();
  private hasConfirmations = false;
  private items: readonly Item[] = [];
  private latest: readonly Checked[] = [];
  private build: Build | undefined;
  private latestPruned: readonly LiveObjectResult[] = [];

  constructor(
    readonly connection: ClusterConnection,
    options: ApplyOptions,
  ) {
    this.checker = new Checker(options, connection.reader.origin);
  }

  get checked(): readonly Checked[] {
    return this.latest;
  }

  /** The objects that the deploy of the build deletes. */
  get pruned(): readonly LiveObjectResult[] {
    return this.latestPruned;
  }

  setBuild(build: Build): void {
    this.build = build;
    this.setInputs(build.inputs, false);
  }

  setInputs(inputs: readonly Input[], isTyping: boolean): void {
    this.items = itemsOf(inputs);
    // The shortcut reuses earlier results, and a server's answer among them must not outlive the edit.
    const edited = isTyping && !this.hasConfirmations ? this.checker.checkEdit(this.items, this.latest) : undefined;
    if (edited) this.latest = edited;
    else {
      const queries = this.checker.queriesFor(this.items);
      this.connection.facts.want(this, this.build ? [...queries, ...pruneQueries(this.build)] : queries, isTyping);
      this.recheck();
    }
  }

  /** Takes in the newest facts, and says whether any answer changed. */
  recheck(): boolean {
    const [before, prunedBefore] = [this.latest, this.latestPruned];
    const factsFor = (key: string): Facts | undefined => this.connection.facts.get(key);
    this.latest = this.checker.check(this.items, factsFor).map((item) => this.withConfirmation(item));
    if (this.build) this.latestPruned = prunedObjects(this.build, this.checker.options, this.checker.origin, factsFor);
    return (
      this.latest.some(({ analysis }, i) => analysis !== before[i]?.analysis) ||
      stateOfPruned(this.latestPruned) !== stateOfPruned(prunedBefore)
    );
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
    if (!confirmed || !stillHolds(confirmed, item.analysis)) return item;
    return { ...item, analysis: withHistoryOf(item.analysis, confirmed) };
  }
}

/** A dry run sees only the present, so what the watch has seen is added to its answer. */
function withHistoryOf(predicted: Analysis | undefined, confirmed: ApplyAnalysis): ApplyAnalysis {
  if (!hasApply(predicted) || !predicted.apply.surroundings.history) return confirmed;
  return {
    ...confirmed,
    apply: { ...confirmed.apply, surroundings: predicted.apply.surroundings },
    findings: consolidate([...confirmed.findings, ...predicted.findings.filter(({ code }) => code === "contested")]),
  };
}

function stateOfPruned(pruned: readonly LiveObjectResult[]): string {
  return JSON.stringify(pruned.map(({ identity, findings }) => [identity, findings]));
}

function stillHolds(confirmed: ApplyAnalysis, now: Analysis | undefined): boolean {
  if (!hasApply(now)) return soleFailureOf(now)?.kind === "no-schema";
  if (now.apply.surroundings.age?.problem !== undefined) return false;
  const [then, live] = [confirmed.apply.target.live, now.apply.target.live];
  return then && live ? sameButForStatus(then, live, true) : then === live;
}
