import { locate, type LocatedItem } from "../check/report";
import { causeOf } from "../cluster/failure";
import type { ApplyOptions } from "../managers/applier";
import { renderInput } from "../sources/registry";
import type { Rendering, Source, Tools } from "../sources/source";
import type { ClusterConnection } from "./link";
import { Unit } from "./unit";

/** An overlay or release that some open file is part of: rendered on save, and traced whenever its findings change. */
export class RenderedSource {
  readonly unit: Unit;
  rendering: Rendering | undefined;
  /** Why the latest render failed. */
  failure: string | undefined;
  located: readonly LocatedItem[] = [];
  private work: Promise<void> = Promise.resolve();
  private waiting = 0;
  private closed = false;

  constructor(
    readonly source: Source,
    link: ClusterConnection,
    options: ApplyOptions,
    private readonly tools: Tools,
    private readonly onChange: () => void,
  ) {
    this.unit = new Unit(link, options);
    this.render();
  }

  get isBusy(): boolean {
    return this.waiting > 0;
  }

  render(): void {
    this.enqueue(async () => {
      try {
        const input = await renderInput(this.source, this.unit.link.reader, this.tools);
        if (this.closed) return;
        [this.rendering, this.failure] = [input.rendering, undefined];
        this.unit.setInput(input, false);
        await this.unit.settle();
      } catch (error) {
        [this.rendering, this.failure] = [undefined, causeOf(error)];
      }
    });
  }

  /** Traces the findings again if they changed, or if `anyway`. */
  recheck(anyway = false): void {
    if (this.unit.recheck() || anyway) this.enqueue(() => Promise.resolve());
  }

  async settle(): Promise<void> {
    this.enqueue(() => this.unit.settle());
    while (this.isBusy) await this.work;
  }

  close(): void {
    this.closed = true;
    this.unit.close();
  }

  private enqueue(step: () => Promise<void>): void {
    this.waiting++;
    this.work = this.work.then(async () => {
      try {
        if (!this.closed) await step();
        // Only the last of several queued steps is worth tracing.
        if (this.waiting === 1 && !this.closed)
          this.located = this.rendering ? await Promise.all(this.unit.checked.map(locate)) : [];
      } catch (error) {
        [this.located, this.failure] = [
          [],
          `Cannot trace the findings: ${causeOf(error)}. Save the file to try again.`,
        ];
      }
      if (--this.waiting === 0 && !this.closed) this.onChange();
    });
  }
}
