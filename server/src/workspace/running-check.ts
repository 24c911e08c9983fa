import { hasApply, soleFailureOf, type Analysis, type ApplyAnalysis } from "../check/analysis";
import { Checker, itemsOf, type Checked, type FactsFor, type KeyedQuery } from "../check/check";
import { builtFrom, judge, runCheck, type Built, type CheckedDeploy } from "../check/run";
import { consolidate } from "../findings/finding";
import type { ApplyOptions } from "../managers/applier";
import { sameButForStatus } from "../operations/effects";
import { buildOf, type Build, type Input, type Source } from "../sources/source";
import type { Clock } from "../system/clock";
import { JobQueue, type Job } from "../system/jobs";
import { samePath } from "../system/paths";
import type { ClusterConnection } from "./connection/connection";
import { deploysOfRepository, historyOf } from "./deploys";
import type { Configuration } from "./state";

/** What a check of an open file takes from its workspace. */
export interface CheckSetup {
  readonly connection: ClusterConnection;
  readonly options: ApplyOptions;
  readonly state: Configuration;
  readonly clock: Clock;
  /** Set for a plain manifest: its objects alone are shown. */
  readonly file?: string;
}

/** Runs the check of one source on watched facts, and keeps its builds and its result for the next change. */
export abstract class RunningCheck {
  protected readonly jobs = new JobQueue();
  private readonly checker: Checker;
  private readonly builds = new Map<string, Promise<Build>>();
  private readonly confirmations = new WeakMap<object, ApplyAnalysis>();
  private hasConfirmations = false;
  private latest: CheckedDeploy | undefined;
  private text: Input | undefined;
  private hasRun = false;
  private rendering = new AbortController();
  /** Whether the last run looked at the repository's other sources, so that a change to those matters. */
  usesOthers = false;

  constructor(readonly setup: CheckSetup) {
    this.checker = new Checker(setup.options, setup.connection.reader.origin);
  }

  get result(): CheckedDeploy | undefined {
    return this.latest;
  }

  /** The objects that are shown. */
  get checked(): readonly Checked[] {
    const { file } = this.setup;
    const all = this.latest?.checked ?? [];
    if (file === undefined) return all;
    return all.filter(({ input }) => (this.text ? input === this.text : samePath(input.path, file)));
  }

  protected forgetBuilds(): void {
    this.builds.clear();
  }

  /** Ends the run that is under way, with the programs that render or trace its build. */
  protected stop(): void {
    this.jobs.cancel();
    this.rendering.abort();
    this.rendering = new AbortController();
  }

  /** Rejects if the source cannot be built. With `isAlone`, no other source of the repository counts. */
  protected async runOn(source: Source, job: Job, isAlone = false): Promise<void> {
    const { connection, options, state, file } = this.setup;
    const { facts, reader } = connection;
    // What is typed from now on is not looked up before the next pause.
    const { text } = this;
    const tools = { ...state.tools, signal: this.rendering.signal };
    let needed: readonly KeyedQuery[] = [];
    this.usesOthers = false;
    const { results, failures } = await runCheck(
      {
        deploys: [{ source, reader, options }],
        file,
        history: historyOf(state),
        others: async () => {
          if (isAlone) return [];
          this.usesOthers = true;
          const others = await deploysOfRepository(state, connection);
          return others.flatMap((other) => (other.source.deployId === source.deployId ? [] : { ...other, reader }));
        },
        build: async (deploy) => {
          if (deploy.source.deployId !== source.deployId)
            return builtFrom(deploy, await state.index.buildOf(deploy.source));
          const build = this.builds.get(deploy.source.id) ?? deploy.source.build(reader, tools);
          this.builds.set(deploy.source.id, build);
          const built = withText(builtFrom(deploy, await build, this.checker), text);
          // One slow lookup should not hold back the other objects of a file that has just been opened.
          if (!this.hasRun) this.latest = { checked: [], pruned: [], ...this.latest, ...built };
          this.hasRun = true;
          return built;
        },
        lookUp: async (_reader, queries) => {
          await facts.include(this, (needed = queries));
          return this.factsFor;
        },
      },
      job,
    );
    facts.want(this, needed);
    if (failures[0]) throw failures[0].error;
    this.adopt(results[0], this.text !== text);
  }

  /** Takes in a plain manifest's text. Says whether its objects may be other ones now, which takes a new run. */
  protected takeIn(text: Input): boolean {
    const { connection, options } = this.setup;
    const { source } = text;
    const before = this.latest;
    this.text = text;
    const deploy = { source, reader: connection.reader, options };
    const built = withText(before ?? builtFrom(deploy, buildOf(source), this.checker), text);
    // The shortcut reuses earlier results, and a server's answer among them must not outlive the edit.
    const edited = before && !this.hasConfirmations ? this.checker.checkEdit(built.items, before.checked) : undefined;
    this.latest = { pruned: [], ...built, checked: edited ?? [] };
    if (!edited) this.rejudge();
    return !edited;
  }

  /** Starts the lookups for these objects, or keeps them going, before a run asks for them. */
  protected prefetch(items = this.latest?.items ?? []): void {
    this.setup.connection.facts.want(this, this.checker.queriesFor(items));
  }

  /** Takes in the newest facts. */
  recheck(): void {
    if (this.rejudge()) this.onNews();
  }

  /** Some answer has changed with the facts. */
  protected abstract onNews(): void;

  private rejudge(): boolean {
    const before = this.latest;
    this.adopt(before, true);
    return (
      (this.latest?.checked.some(({ analysis }, i) => analysis !== before?.checked[i]?.analysis) ?? false) ||
      stateOfPruned(this.latest) !== stateOfPruned(before)
    );
  }

  /** Waits for the work under way, and then for the freshest facts that can be had. */
  protected async refreshFacts(): Promise<void> {
    await this.jobs.untilIdle();
    await this.setup.connection.facts.settle(this);
  }

  /** From the next check on, the server's answers replace the predictions until the text or the live object changes. */
  remember(answers: readonly Checked[]): void {
    for (const { entry, analysis } of answers) {
      if (analysis?.stage !== "confirmed") continue;
      this.hasConfirmations = true;
      this.confirmations.set(entry, analysis);
    }
    this.recheck();
  }

  close(): void {
    this.stop();
    this.setup.connection.facts.want(this, []);
  }

  private readonly factsFor: FactsFor = (key) => (this.hasRun ? this.setup.connection.facts.get(key) : undefined);

  private adopt(result: CheckedDeploy | undefined, mayBeOutdated: boolean): void {
    if (!result) return;
    const now = mayBeOutdated ? judge(withText(result, this.text), this.factsFor) : result;
    this.latest = { ...now, checked: now.checked.map((item) => this.withConfirmation(item)) };
  }

  private withConfirmation(item: Checked): Checked {
    const confirmed = this.confirmations.get(item.entry);
    if (!confirmed || !stillHolds(confirmed, item.analysis)) return item;
    return { ...item, analysis: withHistoryOf(item.analysis, confirmed) };
  }
}

/** Puts the newest text of a file in the place of the one that the build read. */
function withText(built: Built, text: Input | undefined): Built {
  if (!text) return built;
  const { inputs } = built.build;
  const index = inputs.findIndex(({ path }) => samePath(path, text.path));
  return { ...built, items: itemsOf(index < 0 ? [...inputs, text] : inputs.with(index, text)) };
}

function stateOfPruned(result: CheckedDeploy | undefined): string {
  return JSON.stringify(result?.pruned.map(({ identity, findings }) => [identity, findings]));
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

function stillHolds(confirmed: ApplyAnalysis, now: Analysis | undefined): boolean {
  if (!hasApply(now)) return soleFailureOf(now)?.kind === "no-schema";
  if (now.apply.surroundings.age?.problem !== undefined) return false;
  const [then, live] = [confirmed.apply.target.live, now.apply.target.live];
  return then && live ? sameButForStatus(then, live, true) : then === live;
}
