import type { ManifestFile } from "../manifest/manifest-file";
import type { Clock } from "../system/clock";
import type { DocumentVersion } from "./state";

const LARGE_DOCUMENT = 50_000;
const PAUSE_MS = 300;

/** Such a document takes long enough to parse that typing in it should not wait for each result. */
export function hasLargeDocument({ entries }: ManifestFile): boolean {
  return entries.some(({ entry }) => entry.document.text.length > LARGE_DOCUMENT);
}

/** The newest text of a file, while reading it is put off until the typing pauses. */
export class UnreadText {
  private held: { readonly document: DocumentVersion; readonly cancel: () => void } | undefined;
  private readonly waiting: (() => void)[] = [];

  constructor(
    private readonly clock: Clock,
    private readonly read: (document: DocumentVersion) => void,
  ) {}

  get document(): DocumentVersion | undefined {
    return this.held?.document;
  }

  hold(document: DocumentVersion): void {
    this.held?.cancel();
    this.held = { document, cancel: this.clock.after(PAUSE_MS, () => this.readNow()) };
  }

  readNow(): void {
    if (this.held) this.read(this.held.document);
  }

  /** The text is being read, or its file was closed. */
  release(): void {
    this.held?.cancel();
    this.held = undefined;
    for (const wake of this.waiting.splice(0)) wake();
  }

  untilRead(): Promise<void> {
    return this.held ? new Promise((resolve) => this.waiting.push(resolve)) : Promise.resolve();
  }
}
