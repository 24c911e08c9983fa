import { causeOf } from "../base/errors";
import type { Checked } from "../check/check";
import { locate, locateRoughly, type LocatedItem } from "../check/report/locate";
import type { ApplyOptions } from "../managers/applier";
import type { Build, Source, Tools } from "../sources/source";
import type { Clock } from "../system/clock";
import { isInside } from "../system/paths";
import type { ClusterConnection } from "./connection/connection";
import { FilePoller } from "./file-poller";
import { RunningCheck } from "./running-check";
import type { RenderState } from "./state";

export interface RenderEvents {
  /** Called when work starts (`progress`), when findings can be shown on their likely lines, and when all is done. */
  readonly onChange: (cause: "progress" | "answer") => void;
  /** Files that the source reads have changed. */
  readonly onChangeOnDisk: (paths: readonly string[]) => void;
}

/** A source that some open file is part of. It is rendered when its files change, and traced whenever its findings change. */
export class RenderedSource {
  private readonly check: RunningCheck;
  private readonly poller: FilePoller;
  private build: Build | undefined;
  private latest: RenderState = { kind: "not-yet" };
  private work: Promise<void> = Promise.resolve();
  private queued = 0;
  private closed = false;

  constructor(
    readonly source: Source,
    readonly connection: ClusterConnection,
    options: ApplyOptions,
    private readonly tools: Tools,
    private readonly clock: Clock,
    private readonly events: RenderEvents,
  ) {
    this.check = new RunningCheck(connection, options);
    this.poller = new FilePoller(clock, events.onChangeOnDisk);
  }

  get state(): RenderState {
    return this.latest;
  }

  get isBusy(): boolean {
    return this.queued > 0;
  }

  reads(path: string): boolean {
    return this.poller.covers(path);
  }

  /** After a failed render it is not known which files count, so any may. */
  dependsOn(path: string): boolean {
    return isInside(path, this.source.path) || this.reads(path) || !this.build;
  }

  render(): void {
    this.enqueue(() => this.buildAndCheck());
  }

  /** A build that failed may have done so for what was on the cluster, too. */
  renderIfOutdated(): void {
    this.enqueue(async () => (!this.build || (await this.build.isOutdated?.())) && this.buildAndCheck());
  }

  /** Takes in the newest facts, and traces the findings again if they changed. */
  recheck(): void {
    if (this.check.recheck()) this.enqueue(() => this.followCluster());
  }

  remember(answers: readonly Checked[]): void {
    this.check.remember(answers);
    this.recheck();
  }

  async settle(): Promise<void> {
    this.enqueue(() => this.check.settle().then(() => this.followCluster()));
    while (this.isBusy) await this.work;
  }

  close(): void {
    this.closed = true;
    this.poller.stop();
    this.check.close();
  }

  private async buildAndCheck(): Promise<void> {
    try {
      // Taken before the build, so that a change during it is noticed too.
      this.poller.watch(this.source.files());
      this.build = await this.source.build(this.connection.reader, this.tools);
      if (this.closed) return;
      this.check.setBuild(this.build);
      await this.check.settle();
    } catch (error) {
      this.build = undefined;
      this.latest = { kind: "failed", problem: causeOf(error) };
    }
  }

  /** A template may read the very objects that it renders. */
  private async followCluster(): Promise<void> {
    if (await this.build?.isOutdated?.()) await this.buildAndCheck();
  }

  private enqueue(step: () => Promise<unknown>): void {
    this.work = this.work.then(async () => {
      try {
        if (!this.closed) await step();
        // Tracing is slow, so it is done only after the last of several queued steps.
        if (this.queued === 1 && !this.closed) await this.trace();
      } catch (error) {
        this.latest = {
          kind: "failed",
          problem: `Cannot trace the findings to their source lines: ${causeOf(error)}. Save the file to try again.`,
        };
      }
      if (--this.queued === 0 && !this.closed) this.events.onChange("answer");
    });
    if (++this.queued === 1) this.events.onChange("progress");
  }

  private async trace(): Promise<void> {
    const { build } = this;
    const { checked, pruned } = this.check;
    if (!build) return;
    const traced = new Map<Checked, LocatedItem>();
    const withLinesSoFar = (): RenderState => {
      const located = checked.map((item) => traced.get(item) ?? locateRoughly(item));
      return { kind: "rendered", build, pruned, located };
    };
    // Lines that are already known come in before this timer, so only a trace that takes a render is shown in two steps.
    const cancel = this.clock.after(0, () => {
      if (this.closed) return;
      this.latest = withLinesSoFar();
      this.events.onChange("answer");
    });
    await Promise.all(checked.map(async (item) => traced.set(item, await locate(item)))).finally(cancel);
    this.latest = withLinesSoFar();
  }
}
