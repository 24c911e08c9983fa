import { fileURLToPath } from "node:url";
import type { TextDocument } from "vscode-languageserver-textdocument";
import type { Checked } from "../check/check";
import { identityKey } from "../findings/identity";
import { readManifest, type ManifestFile } from "../manifest/manifest-file";
import type { Source } from "../sources/source";
import type { CommandTarget } from "./messages";
import type { RenderedSource } from "./rendered-source";
import type { Override } from "./settings";
import type { Unit } from "./unit";

/** A file that is only a part of overlays or releases. */
export interface Part {
  readonly choices: readonly Source[];
  readonly active?: RenderedSource;
  /** Why there is no active source. With neither, they are still being looked for. */
  readonly problem?: string;
}

export function pathOf(uri: string): string | undefined {
  try {
    return uri.startsWith("file:") ? fileURLToPath(uri) : undefined;
  } catch {
    return undefined;
  }
}

/** An open document. It is checked as a manifest (`unit`), through a source (`part`), or not at all. */
export class OpenFile {
  readonly uri: string;
  readonly path: string;
  manifest: ManifestFile = readManifest("");
  unit: Unit | undefined;
  part: Part | undefined;
  /** Settles when the search for the file's sources is over. */
  search: Promise<void> = Promise.resolve();
  override: Override = {};
  chosenSource: string | undefined;
  /** Set while reading the newest text is put off. */
  deferred: NodeJS.Timeout | undefined;

  constructor(public document: TextDocument) {
    this.uri = document.uri;
    this.path = pathOf(document.uri) ?? document.uri;
  }

  read(): void {
    const text = this.document.getText();
    // Most YAML and JSON has nothing to do with Kubernetes, and is not worth parsing.
    this.manifest = readManifest(text.includes("apiVersion") ? text : "", this.manifest);
  }

  /** The unit that holds this file's objects. */
  get activeUnit(): Unit | undefined {
    return this.part ? this.part.active?.rendering && this.part.active.unit : this.unit;
  }

  get checked(): readonly Checked[] {
    return this.activeUnit?.checked ?? [];
  }

  /** The item whose text holds `offset`, or else the one before it. */
  itemAt(offset: number): Checked | undefined {
    const items = this.unit?.checked ?? [];
    const startOf = ({ entry, offset: base }: Checked): number =>
      base +
      (entry.type === "object" && entry.listIndex !== undefined ? (entry.node.dash ?? entry.node.body.start) : 0);
    return items.findLast((item) => startOf(item) <= offset) ?? items[0];
  }

  itemsFor({ object, line }: CommandTarget): readonly Checked[] {
    if (object !== undefined) return this.checked.filter((item) => keyOf(item) === object);
    const item =
      line === undefined ? undefined : this.itemAt(this.document.offsetAt({ line: line + 1, character: 0 }) - 1);
    return item ? [item] : this.checked;
  }
}

/** Names an object for a lens or view. Unlike a line, it cannot come to mean another object after an edit. */
export function keyOf({ analysis }: Checked): string | undefined {
  return analysis && identityKey(analysis.question.identity);
}
