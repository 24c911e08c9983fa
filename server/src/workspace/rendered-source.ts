import { dirname } from "node:path";
import { causeOf } from "../base/errors";
import type { Checked } from "../check/check";
import { earlierPlaces, locate, locateRoughly, type LocatedItem } from "../check/report/locate";
import { SourceError } from "../sources/program";
import type { Source } from "../sources/source";
import { throwIfCancelled, unlessCancelled, type Job } from "../system/jobs";
import { isInside } from "../system/paths";
import { FilePoller } from "./file-poller";
import type { RenderState } from "./open-file";
import { RunningCheck, type CheckSetup } from "./running-check";

export interface RenderEvents {
  /** Called when work starts (`progress`), when findings can be shown on their likely lines, and when all is done. */
  readonly onChange: (cause: "progress" | "answer") => void;
  /** Files that the source reads have changed. */
  readonly onChangeOnDisk: (paths: readonly string[]) => void;
}

/** A source that some open file is part of. It is rendered when its files are edited or saved, and traced whenever its findings change. */
export class RenderedSource extends RunningCheck {
  private readonly poller: FilePoller;
  state: RenderState = { kind: "not-yet" };
  private mustRender = true;
  private isWaitingToRun = false;
  /** Resolves once it is known that this source is still wanted after an edit. */
  private found: Promise<void> | undefined;
  isBusy = false;

  constructor(
    readonly source: Source,
    setup: CheckSetup,
    private readonly events: RenderEvents,
  ) {
    super(setup);
    this.poller = new FilePoller(setup.clock, events.onChangeOnDisk);
  }

  reads(path: string): boolean {
    return this.poller.covers(path);
  }

  /** Shows the findings of the same deploy's last version, and keeps its watches, until there are new ones. */
  succeed({ state, result }: RenderedSource): void {
    this.state = state;
    this.prefetch(result?.items);
  }

  /** After a failed render it is not known which files count, so any may. */
  filesChanged(paths: readonly string[]): void {
    if (this.state.kind !== "rendered" || paths.some((path) => this.mayRead(path))) this.render();
    else if (this.usesOthers) this.run();
  }

  filesEdited(paths: readonly string[], found: Promise<void>): void {
    if (paths.some((path) => this.mayRead(path))) {
      this.stop();
      [this.isWaitingToRun, this.found] = [false, found];
      this.render();
    } else if (this.usesOthers) this.run();
  }

  private mayRead(path: string): boolean {
    return this.reads(path) || isInside(path, this.source.path);
  }

  render(): void {
    this.mustRender = true;
    this.run();
  }

  /** A build that failed may have done so for what was on the cluster, too. */
  renderIfOutdated(): void {
    this.mustRender ||= this.state.kind === "failed";
    this.run();
  }

  /** The findings have to be traced again. */
  protected onNews(): void {
    this.run();
  }

  async settle(): Promise<void> {
    await this.refreshFacts();
    this.run();
    await this.jobs.untilIdle();
  }

  override close(): void {
    this.isWaitingToRun = true;
    this.poller.stop();
    super.close();
  }

  private run(): void {
    if (this.isWaitingToRun) return;
    this.isWaitingToRun = true;
    this.jobs.start(async (job) => {
      this.isWaitingToRun = false;
      await this.update(job).catch((error: unknown) => {
        throwIfCancelled(job);
        this.state = { kind: "failed", problem: causeOf(error) };
      });
      throwIfCancelled(job);
      this.isBusy = this.jobs.size > 1;
      if (!this.isBusy) this.events.onChange("answer");
    });
    if (this.isBusy) return;
    this.isBusy = true;
    this.events.onChange("progress");
  }

  private async update(job: Job): Promise<void> {
    if (this.found) await unlessCancelled(job, this.found);
    // A template may read the very objects that it renders.
    if (this.mustRender || (this.state.kind !== "failed" && (await this.result?.build.isOutdated?.()))) {
      throwIfCancelled(job);
      this.mustRender = false;
      this.forgetBuilds();
      // Taken before the build, so that a change during it is noticed too. A folder shows a file that is new in it.
      const files = this.source.files();
      this.poller.watch([...new Set([...files, ...files.map((file) => dirname(file))])]);
    }
    await this.runOn(this.source, job);
    // Tracing is slow, so it is left to a run that is already waiting.
    if (this.jobs.size === 1) await this.trace(job);
  }

  private async trace(job: Job): Promise<void> {
    const { checked, result } = this;
    if (!result) return;
    const traced = new Map<Checked, LocatedItem>();
    const earlier = earlierPlaces(this.state.kind === "rendered" ? this.state.located : []);
    const withLinesSoFar = (): RenderState => {
      const located = checked.map((item) => traced.get(item) ?? locateRoughly(item, earlier));
      return { kind: "rendered", ...result, checked, located };
    };
    // Lines that are already known come in before this timer, so only a trace that takes a render is shown in two steps.
    const cancel = this.setup.clock.after(0, () => {
      if (job.signal.aborted) return;
      this.state = withLinesSoFar();
      this.events.onChange("answer");
    });
    await Promise.all(checked.map(async (item) => traced.set(item, await locate(item))))
      .catch((error: unknown) => {
        throw new SourceError(
          `Cannot trace the findings to their source lines: ${causeOf(error)}. Save the file to try again.`,
        );
      })
      .finally(cancel);
    throwIfCancelled(job);
    this.state = withLinesSoFar();
  }
}
