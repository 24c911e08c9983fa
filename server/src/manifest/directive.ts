import type { Span } from "./source-node";

/** What `# fieldwise: manager=ci namespace=shop` comments say about their document. */
export interface Directives {
  readonly manager?: string;
  readonly namespace?: string;
  /** A word that is no known setting. Guessing past it could write to the wrong place. */
  readonly misspelled?: Span;
}

const COMMENT = /(?<=^|\s)#[ \t]*fieldwise:(.*)/gm;

export function readDirectives(text: string, isInsideString: (offset: number) => boolean): Directives {
  let directives: Directives = {};
  if (!text.includes("fieldwise:")) return directives;
  for (const comment of text.matchAll(COMMENT)) {
    if (isInsideString(comment.index)) continue;
    const words = comment[1] ?? "";
    for (const word of words.replace(/\s#.*/, "").matchAll(/\S+/g)) {
      const [, name, value] = /^(manager|namespace|ignore)=(.+)$/.exec(word[0]) ?? [];
      const start = comment.index + comment[0].length - words.length + word.index;
      if (name === undefined) directives = { misspelled: { start, end: start + word[0].length }, ...directives };
      else if (name !== "ignore") directives = { ...directives, [name]: value };
    }
  }
  return directives;
}

/** The finding codes that a `# fieldwise: ignore=CODE` comment silences on this line. */
export function ignoredCodes(line: string): string[] {
  const words = Array.from(line.matchAll(COMMENT), (comment) => comment[1] ?? "").join(" ");
  return Array.from(words.matchAll(/(?<!\S)ignore=(\S+)/g)).flatMap(([, codes = ""]) => codes.split(","));
}
