import type { ManifestFile } from "../manifest/manifest-file";
import type { Clock } from "../system/clock";
import { Debouncer } from "../system/debouncer";
import type { DocumentVersion } from "./open-file";

const LARGE_DOCUMENT = 50_000;
const PAUSE_MS = 300;

/** Such a document takes long enough to parse that typing in it should not wait for each result. */
export function hasLargeDocument({ entries }: ManifestFile): boolean {
  return entries.some(({ entry }) => entry.document.text.length > LARGE_DOCUMENT);
}

/** The newest text of a file, while reading it is put off until the typing pauses. */
export class UnreadText {
  document: DocumentVersion | undefined;
  private readonly pause: Debouncer;
  private readonly waiting: (() => void)[] = [];

  constructor(clock: Clock, read: (document: DocumentVersion) => void) {
    this.pause = new Debouncer(clock, PAUSE_MS, () => this.document && read(this.document));
  }

  hold(document: DocumentVersion): void {
    this.document = document;
    this.pause.afterPause();
  }

  readNow(): void {
    this.pause.flush();
  }

  /** The text is being read, or its file was closed. */
  release(): void {
    this.pause.cancel();
    this.document = undefined;
    for (const wake of this.waiting.splice(0)) wake();
  }

  untilRead(): Promise<void> {
    return this.document ? new Promise((resolve) => this.waiting.push(resolve)) : Promise.resolve();
  }
}
