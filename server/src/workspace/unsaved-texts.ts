import { basename } from "node:path";
import { tried } from "../base/errors";
import { shifted } from "../manifest/source-node";
import { CONFIG_NAME } from "../sources/declaration";
import { readManifestAt } from "../sources/registry";
import { hasManifestExtension, readSourceFile } from "../sources/source-file";
import type { Place } from "../sources/trace/rendering";
import { DISK, withUnsaved } from "../system/files";
import { PathMap, samePath } from "../system/paths";

/** Why a text cannot be read as YAML. */
export interface SyntaxFault {
  readonly message: string;
  readonly place: Place;
}

interface Unsaved {
  readonly text: string;
  /** That of the saved file, by which the file is also known behind a link. */
  readonly stamp: string | undefined;
  /** The words that the saved file lacks. */
  readonly newWords: ReadonlySet<string>;
}

/** The texts of open documents that differ from the disk, as they were when the typing last paused. */
export class UnsavedTexts {
  private readonly texts = new PathMap<Unsaved>();
  readonly files = withUnsaved(DISK, (path) => this.textOf(path));

  /**
   * Without `text`, the saved file counts again. A text that has stopped being YAML is not taken in, so that the
   * findings stay while a line is half typed.
   */
  takeIn(path: string, text: string | undefined): { hasChanged: boolean; fault?: SyntaxFault } {
    const [saved, before] = [readSourceFile(DISK, path).text, this.texts.get(path)?.text];
    // This file binds sources to contexts, which must not follow each keystroke.
    if (text === undefined || text === saved || basename(path) === CONFIG_NAME) {
      this.texts.delete(path);
      return { hasChanged: before !== undefined };
    }
    const fault = faultIn(path, text);
    if (fault && !faultIn(path, before ?? saved)) return { hasChanged: false, fault };
    const savedWords = new Set(wordsIn(saved));
    const newWords = new Set(wordsIn(text).filter((word) => !savedWords.has(word)));
    this.texts.set(path, { text, newWords, stamp: DISK.stat(path)?.stamp });
    return { hasChanged: text !== before };
  }

  readonly isOnlyTyped = (word: string): boolean => [...this.texts].some(([, { newWords }]) => newWords.has(word));

  private textOf(path: string): string | undefined {
    if (this.texts.size === 0) return undefined;
    const own = this.texts.get(path);
    if (own) return own.text;
    const stamp = DISK.stat(path)?.stamp;
    const realOf = (file: string): string => tried(() => DISK.realPath(file)) ?? file;
    return [...this.texts].find(([file, one]) => one.stamp === stamp && samePath(realOf(file), realOf(path)))?.[1].text;
  }
}

function wordsIn(text: string): string[] {
  return text.split(/[\s"',[\]{}]+/);
}

function faultIn(file: string, text: string): SyntaxFault | undefined {
  if (!hasManifestExtension(file)) return undefined;
  const { entries, lines } = readManifestAt(file, text);
  return entries.flatMap(({ entry, offset }) =>
    entry.type === "unreadable" && entry.cause === "syntax"
      ? { message: entry.message, place: { file, lines, span: shifted(entry.span, offset), role: "the file" } }
      : [],
  )[0];
}
