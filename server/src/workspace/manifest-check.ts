import { causeOf } from "../base/errors";
import type { Checked } from "../check/check";
import type { ManifestFile } from "../manifest/manifest-file";
import { inputOfText } from "../sources/registry";
import type { Source, Unchecked } from "../sources/source";
import { Debouncer } from "../system/debouncer";
import { JobQueue, throwIfCancelled } from "../system/jobs";
import { isInside, samePath } from "../system/paths";
import { RunningCheck, type CheckSetup } from "./running-check";
import type { FileContent } from "./state";

/** A name that is still being typed is not looked up. */
const TYPING_PAUSE_MS = 500;

/** A plain manifest that is open. It is checked at each keystroke, together with the other files of its source. */
export class ManifestCheck {
  private readonly check: RunningCheck;
  private readonly jobs = new JobQueue();
  private readonly typing: Debouncer;
  private readonly alone: Source;
  /** Undefined until the index has answered. Until then, nothing is said about the objects. */
  private source: Source | undefined;
  private failure: Unchecked[] = [];

  constructor(
    readonly setup: CheckSetup & { readonly file: string },
    private manifest: ManifestFile,
    private readonly onAnswer: () => void,
  ) {
    this.check = new RunningCheck(setup);
    this.typing = new Debouncer(setup.clock, TYPING_PAUSE_MS, () => this.run());
    // Its text is not on disk, and takes the place of what a build has read.
    const { source } = inputOfText(setup.file, manifest);
    this.alone = { ...source, build: () => Promise.resolve({ source, inputs: [], skipped: [] }) };
    this.takeInText();
    this.check.prefetch();
  }

  get content(): Extract<FileContent, { kind: "manifest" }> {
    const { checked, result } = this.check;
    return { kind: "manifest", connection: this.setup.connection, checked, result, unchecked: this.failure };
  }

  /** Without a source, the file is checked by itself. */
  belongTo(source = this.alone): void {
    if (source.id === this.source?.id && !this.check.usesOthers) return;
    this.source = source;
    this.check.forgetBuilds();
    this.takeInText();
    this.run();
  }

  type(manifest: ManifestFile): void {
    this.manifest = manifest;
    if (this.takeInText()) this.typing.afterPause();
  }

  /** Other files were saved or edited. */
  filesChanged(paths: readonly string[]): void {
    const { source, setup } = this;
    if (!source || !paths.some((path) => isInside(path, source.path) && !samePath(path, setup.file))) return;
    this.check.forgetBuilds();
    this.run();
  }

  recheck(): void {
    if (!this.check.recheck()) return;
    this.onAnswer();
    this.run();
  }

  remember(answers: readonly Checked[]): void {
    this.check.remember(answers);
    this.recheck();
  }

  /** Waits for the freshest answer, for which the other files are read again too. */
  async settle(): Promise<void> {
    this.typing.cancel();
    this.check.forgetBuilds();
    this.run();
    await this.jobs.untilIdle();
    await this.check.refreshFacts();
    this.recheck();
    await this.jobs.untilIdle();
  }

  close(): void {
    this.typing.cancel();
    this.jobs.cancel();
    this.check.close();
  }

  private takeInText(): boolean {
    const { manifest, source = this.alone } = this;
    // A half-typed document keeps its check, so that its watches are not closed and opened with each keystroke.
    const shown = manifest.role === "manifest" ? manifest : { ...manifest, entries: [] };
    return this.check.type({ source, path: this.setup.file, manifest: shown });
  }

  private run(): void {
    // A slow run for an older text must not hold this one up.
    this.jobs.cancel();
    this.jobs.start(async (job) => {
      const { source } = this;
      if (!source || this.typing.isPending) return;
      const before = this.content;
      this.failure = await this.check.run(source, job, source === this.alone).then(
        () => [],
        async (error: unknown) => {
          throwIfCancelled(job);
          await this.check.run(this.alone, job, true);
          return [{ what: "the other files of this file's source", reason: causeOf(error) }];
        },
      );
      const { checked } = this.check;
      const isSame = checked.every(({ analysis }, i) => analysis === before.checked[i]?.analysis);
      if (!isSame || this.failure.length + before.unchecked.length > 0) this.onAnswer();
    });
  }
}
