import { Composer, isCollection, isScalar, Lexer, Parser, visit, type Document, type YAMLError } from "yaml";
import { LIMITS, ReadError, TOO_DEEP, TOO_MANY_NODES } from "./limits";

export interface Syntax {
  readonly document: Document.Parsed | undefined;
  /** Maps an offset of the tree back to the text that was given. */
  readonly offsetOf: (offset: number) => number;
}

const MAX_REPAIRS = 50;

/** Only the syntax tree is taken from the library: scalars, keys and aliases are resolved as kubectl does. */
export function parseSyntax(text: string): Syntax {
  let current = text;
  let offsetOf = (offset: number): number => offset;
  for (let round = 0; ; round++) {
    const document = compose(current);
    const error = document?.errors.find(({ code }) => code !== "TAG_RESOLVE_FAILED");
    if (!document || !error) return { document, offsetOf };
    const repair = round < MAX_REPAIRS ? indentContinuation(current, document, error) : undefined;
    if (!repair) throw new ReadError(explain(error), offsetOf(error.pos[0]));
    const outer = offsetOf;
    offsetOf = (offset) => outer(repair.offsetOf(offset));
    current = repair.text;
  }
}

// Each value follows at most one colon and one of the others.
const ITEM_MARKS = new Set([",", "-", "?", "[", "{"]);

function compose(text: string): Document.Parsed | undefined {
  const parser = new Parser();
  // Limits are held while lexing, before a huge or deep document has cost time or stack.
  function* tokens(): ReturnType<Parser["parse"]> {
    let [items, colons] = [0, 0];
    for (const lexeme of new Lexer().lex(text)) {
      if (lexeme === ":") colons++;
      else if (ITEM_MARKS.has(lexeme)) items++;
      if (Math.max(items, colons) > LIMITS.nodes) throw new ReadError(TOO_MANY_NODES, parser.offset);
      if (parser.stack.length > LIMITS.depth + 2) throw new ReadError(TOO_DEEP, parser.offset);
      yield* parser.next(lexeme);
    }
    yield* parser.end();
  }
  const composer = new Composer({
    schema: "failsafe",
    uniqueKeys: false,
    keepSourceTokens: true,
    resolveKnownTags: false,
  });
  for (const document of composer.compose(tokens())) return document;
  return undefined;
}

function explain({ code, message }: YAMLError): string {
  if (code === "TAB_AS_INDENT") return "YAML does not allow tabs for indentation. Use spaces.";
  if (code === "BAD_DQ_ESCAPE")
    return "Invalid escape in a double-quoted string. Double the backslash, or use single quotes.";
  if (code === "BLOCK_AS_IMPLICIT_KEY" || code === "MULTILINE_IMPLICIT_KEY") {
    return 'Invalid YAML: a key is out of place. Check the indentation and the colon of each key, and quote a value that holds ": ".';
  }
  // The library quotes the offending text after a colon.
  const cause = message.replace(/:\s.*$/s, "").replace(/\.$/, "");
  return `Invalid YAML: ${cause}. Check the indentation, quotes and brackets here.`;
}

interface Repair {
  readonly text: string;
  readonly offsetOf: (offset: number) => number;
}

/** kubectl accepts quoted and flow text that continues without indentation, so such lines are indented for the library. */
function indentContinuation(text: string, document: Document.Parsed, error: YAMLError): Repair | undefined {
  let start: number | undefined;
  visit(document, (_key, node) => {
    const opens = isCollection(node) ? node.flow : isScalar(node) && node.type?.startsWith("QUOTE");
    const range = opens && (isCollection(node) || isScalar(node)) ? node.range : undefined;
    if (!range || range[0] > error.pos[0]) return undefined;
    const end = endOfFlow(text, range[0]);
    if (end !== undefined && end > range[2]) start = range[0];
    return start === undefined ? visit.SKIP : visit.BREAK;
  });
  const end = start === undefined ? undefined : endOfFlow(text, start);
  if (start === undefined || end === undefined) return undefined;
  const from = start;
  const padding = " ".repeat(from - text.lastIndexOf("\n", from) + deepestIndent(text.slice(0, from)));
  const insertions: number[] = [];
  const body = text.slice(from, end).replace(/\n(?=[^\r\n])/g, (lineBreak, index: number) => {
    insertions.push(from + index + 1 + insertions.length * padding.length);
    return lineBreak + padding;
  });
  if (insertions.length === 0) return undefined;
  return {
    text: text.slice(0, from) + body + text.slice(end),
    offsetOf: (offset) =>
      offset - insertions.reduce((sum, at) => sum + Math.min(Math.max(offset - at, 0), padding.length), 0),
  };
}

function deepestIndent(text: string): number {
  return (text.slice(-2000).match(/^[ -]*/gm) ?? []).reduce((deepest, indent) => Math.max(deepest, indent.length), 0);
}

const FLOW_TOKEN = /(?<![^\s,:[{])(?:"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*')|(?<=\s)#.*|[[\]{}]/g;

/** Where the quoted string or bracketed collection that opens at `start` closes. */
export function endOfFlow(text: string, start: number): number | undefined {
  let depth = 0;
  FLOW_TOKEN.lastIndex = start;
  for (let match; (match = FLOW_TOKEN.exec(text));) {
    if (depth === 0 && match.index !== start) return undefined;
    if (match[0] === "[" || match[0] === "{") depth++;
    else if (match[0] === "]" || match[0] === "}") depth--;
    if (depth === 0) return FLOW_TOKEN.lastIndex;
  }
  return undefined;
}

/** Whether `{{` stands where YAML reads it as structure, rather than inside a string. */
export function hasTemplateSyntax(text: string): boolean {
  if (!text.includes("{{")) return false;
  let previous = "";
  for (const lexeme of new Lexer().lex(text)) {
    if (lexeme === "{" && previous === "{") return true;
    previous = lexeme;
  }
  return false;
}
