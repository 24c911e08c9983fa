import { causeOf } from "../base/errors";
import { ARGO_CONTROLLER, KUSTOMIZE_CONTROLLER } from "../managers/deployer";
import type { ManifestFile } from "../manifest/manifest-file";
import { inputOfText } from "../sources/registry";
import { buildOf, type Source } from "../sources/source";
import { UNTRUSTED_CONTROLLER, type Unchecked } from "../sources/unchecked";
import { Debouncer } from "../system/debouncer";
import { throwIfCancelled } from "../system/jobs";
import { isInside, samePath } from "../system/paths";
import type { FileContent } from "./open-file";
import { RunningCheck, type CheckSetup } from "./running-check";

/** A name that is still being typed is not looked up. */
const TYPING_PAUSE_MS = 500;

/** A plain manifest that is open. It is checked at each keystroke, together with the other files of its source. */
export class ManifestCheck extends RunningCheck {
  private readonly typing: Debouncer;
  private readonly alone: Source;
  /** Undefined until the index has answered. Until then, nothing is said about the objects. */
  private source: Source | undefined;
  private failure: Unchecked[] = [];

  constructor(
    override readonly setup: CheckSetup & { readonly file: string },
    private manifest: ManifestFile,
    private readonly onAnswer: () => void,
  ) {
    super(setup);
    this.typing = new Debouncer(setup.clock, TYPING_PAUSE_MS, () => this.run());
    // Its text is not on disk, and takes the place of what a build has read.
    const { source } = inputOfText(setup.file, manifest);
    this.alone = { ...source, build: () => Promise.resolve(buildOf(source)) };
    this.takeInText();
    this.prefetch();
  }

  get content(): Extract<FileContent, { kind: "manifest" }> {
    const { checked, result } = this;
    const unchecked = [...this.failure, ...this.uncheckedWhileUntrusted()];
    return { kind: "manifest", connection: this.setup.connection, checked, result, unchecked };
  }

  /** Without a search for controllers, only their marks on the live objects tell of them. */
  private uncheckedWhileUntrusted(): Unchecked[] {
    const appliers = this.setup.state.settings.trusted
      ? []
      : this.checked.flatMap(({ analysis }) => analysis?.applier ?? []);
    const tool = appliers.find(({ manager }) => [KUSTOMIZE_CONTROLLER, ARGO_CONTROLLER].includes(manager))?.tool;
    return tool === undefined ? [] : [{ ...UNTRUSTED_CONTROLLER, what: `what ${tool} makes of this file` }];
  }

  /** Without a source, the file is checked by itself. */
  belongTo(source = this.alone): void {
    if (source.id === this.source?.id && !this.usesOthers) return;
    this.source = source;
    this.forgetBuilds();
    this.takeInText();
    this.run();
  }

  type(manifest: ManifestFile): void {
    this.manifest = manifest;
    if (this.takeInText()) this.typing.afterPause();
  }

  /** Files were saved or edited. */
  filesChanged(paths: readonly string[]): void {
    const { source, setup } = this;
    // The file's own text is checked at once, but only a build tells what an object that has left it does.
    const counts = (path: string): boolean => !samePath(path, setup.file) || this.result?.build.pruning !== undefined;
    if (!source || !paths.some((path) => isInside(path, source.path) && counts(path))) return;
    this.forgetBuilds();
    this.run();
  }

  protected onNews(): void {
    this.onAnswer();
    this.run();
  }

  /** Waits for the freshest answer, for which the other files are read again too. */
  async settle(): Promise<void> {
    this.typing.cancel();
    this.forgetBuilds();
    this.run();
    await this.refreshFacts();
    this.recheck();
    await this.jobs.untilIdle();
  }

  override close(): void {
    this.typing.cancel();
    super.close();
  }

  private takeInText(): boolean {
    const { manifest, source = this.alone } = this;
    // A half-typed document keeps its check, so that its watches are not closed and opened with each keystroke.
    const shown = manifest.role === "manifest" ? manifest : { ...manifest, entries: [] };
    return this.takeIn({ source, path: this.setup.file, manifest: shown });
  }

  private run(): void {
    // A slow run for an older text must not hold this one up.
    this.jobs.cancel();
    this.jobs.start(async (job) => {
      const { source } = this;
      if (!source || this.typing.isPending) return;
      const before = this.content;
      this.failure = await this.runOn(source, job, source === this.alone).then(
        () => [],
        async (error: unknown): Promise<Unchecked[]> => {
          throwIfCancelled(job);
          await this.runOn(this.alone, job, true);
          return [{ cause: "build", what: "the other files of this file's source", reason: causeOf(error) }];
        },
      );
      const isSame = this.checked.every(({ analysis }, i) => analysis === before.checked[i]?.analysis);
      const prunes = (this.result?.pruned.length ?? 0) + (before.result?.pruned.length ?? 0) > 0;
      if (!isSame || prunes || this.failure.length + before.unchecked.length > 0) this.onAnswer();
    });
  }
}
