import {
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Alias,
  type ParsedNode,
  type Scalar as YamlScalar,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { fromInteger, isObject, type Json, type JsonObject, type Scalar } from "../base/json";
import { setField } from "../base/json-edits";
import { LIMITS, ReadError, TOO_DEEP, TOO_LARGE, TOO_MANY_NODES } from "./limits";
import { readQuickly } from "./quick-tree";
import { keyText, resolvePlain, resolveTagged } from "./scalars";
import { NO_CHILDREN, type SourceNode, type Span } from "./source-node";
import { parseSyntax } from "./syntax";

export type Dialect = "yaml" | "json";

const STYLES = {
  PLAIN: "plain",
  QUOTE_SINGLE: "single-quoted",
  QUOTE_DOUBLE: "double-quoted",
  BLOCK_FOLDED: "multiline",
  BLOCK_LITERAL: "multiline",
} as const;

/** Reads one document as kubectl does. Undefined if it is empty; throws a ReadError if kubectl would refuse it. */
export function readTree(text: string, dialect: Dialect): SourceNode | undefined {
  const quick = dialect === "yaml" ? readQuickly(text) : "unusual";
  return quick === "unusual" ? readFully(text, dialect) : quick;
}

export function readFully(text: string, dialect: Dialect): SourceNode | undefined {
  const { document, offsetOf } = parseSyntax(text);
  if (!document?.contents) return undefined;
  const root = new TreeBuilder(text, dialect, offsetOf).build(document.contents, undefined, 0, false);
  return root.value === null ? undefined : root;
}

type Place = Pick<SourceNode, "head" | "dash"> | undefined;
type Collection = Pick<SourceNode, "value" | "children" | "repeatedKeys">;

interface Anchored {
  readonly value: Json;
  readonly count: number;
  readonly characters: number;
  readonly height: number;
}

class TreeBuilder {
  /** An anchor maps to undefined while its own value is being read. */
  private readonly anchors = new Map<string, Anchored | undefined>();
  // These count what aliases expand to, since everything after the reader meets the expanded value.
  private count = 0;
  private characters = 0;
  private deepest = 0;

  constructor(
    private readonly text: string,
    private readonly dialect: Dialect,
    private readonly offsetOf: (offset: number) => number,
  ) {}

  build(node: ParsedNode, place: Place, depth: number, inFlow: boolean): SourceNode {
    const start = this.offsetOf(node.range[0]);
    const { count, characters, deepest } = this;
    this.deepest = depth;
    this.spend({ count: 1, characters: isScalar(node) ? node.source.length : 0, height: 0 }, depth, start);
    const anchor = isAlias(node) ? undefined : node.anchor;
    if (anchor !== undefined) {
      if (!/^[\w-]+$/.test(anchor))
        throw new ReadError("kubectl allows only letters, digits, - and _ in an anchor's name. Rename it.", start);
      this.anchors.set(anchor, undefined);
    }
    const { value, style, children, repeatedKeys, end } = this.content(node, depth, inFlow);
    if (anchor !== undefined) {
      this.anchors.set(anchor, {
        value,
        count: this.count - count,
        characters: this.characters - characters,
        height: this.deepest - depth,
      });
    }
    this.deepest = Math.max(deepest, this.deepest);
    return {
      value,
      style,
      children,
      repeatedKeys,
      body: { start, end },
      head: place?.head ?? { start, end: start },
      dash: place?.dash,
    };
  }

  private content(
    node: ParsedNode,
    depth: number,
    inFlow: boolean,
  ): Pick<SourceNode, "value" | "style" | "children" | "repeatedKeys"> & { end: number } {
    const { start, end } = this.span(node);
    if (isAlias(node)) return { value: this.aliased(node, depth, start), style: "alias", children: NO_CHILDREN, end };
    if (isScalar(node)) {
      const value = this.scalar(node, inFlow);
      if (Number.isNaN(value)) throw new ReadError("JSON has no infinity or NaN. Quote the value.", start);
      const trimmed = start + this.text.slice(start, end).trimEnd().length;
      return { value, style: STYLES[node.type ?? "PLAIN"], children: NO_CHILDREN, end: trimmed };
    }
    const flow = inFlow || node.flow === true;
    const { value, children, repeatedKeys } = isMap(node) ? this.map(node, depth, flow) : this.list(node, depth, flow);
    if (flow) return { value, children, repeatedKeys, style: "flow", end };
    let last = start;
    for (const { head, body } of children.values()) last = Math.max(last, head.end, body.end);
    return { value, children, repeatedKeys, style: "block", end: last };
  }

  private span(node: ParsedNode): Span {
    return { start: this.offsetOf(node.range[0]), end: this.offsetOf(node.range[1]) };
  }

  private spend({ count, characters, height }: Omit<Anchored, "value">, depth: number, offset: number): void {
    this.count += count;
    this.characters += characters;
    this.deepest = Math.max(this.deepest, depth + height);
    if (this.count > LIMITS.nodes) throw new ReadError(TOO_MANY_NODES, offset);
    if (this.characters > LIMITS.documentBytes) throw new ReadError(TOO_LARGE, offset);
    if (this.deepest > LIMITS.depth) throw new ReadError(TOO_DEEP, offset);
  }

  private aliased(alias: Alias, depth: number, offset: number): Json {
    const target = this.anchors.get(alias.source);
    if (!target) {
      const cause = this.anchors.has(alias.source)
        ? "stands inside its own anchor"
        : "has no anchor before it in this document";
      throw new ReadError(`This alias ${cause}. Define the anchor first, or quote a value that starts with *.`, offset);
    }
    this.spend(target, depth, offset);
    return target.value;
  }

  private scalar(node: YamlScalar.Parsed, inFlow: boolean): Scalar {
    const { start, end } = this.span(node);
    const text = node.source;
    if (this.dialect === "json") {
      if (node.type !== "PLAIN") return JSON.parse(this.text.slice(start, end)) as string;
      return /^-?\d+$/.test(text) ? fromInteger(BigInt(text)) : resolvePlain(text);
    }
    if (node.type === "QUOTE_DOUBLE" && hasJsonOnlyEscape(this.text.slice(start, end))) {
      throw new ReadError("kubectl reads \\/ and surrogate escapes only in JSON. Write the character itself.", start);
    }
    if (node.type === "PLAIN" && inFlow && text.includes("?")) {
      throw new ReadError("kubectl does not allow an unquoted ? inside [] or {}. Quote the value.", start);
    }
    if (node.tag === undefined) return node.type === "PLAIN" ? resolvePlain(text) : text;
    const value = resolveTagged(text, node.tag);
    if (value === undefined)
      throw new ReadError("This value does not fit its tag. Remove the tag or correct the value.", start);
    return value;
  }

  private list(node: YAMLSeq.Parsed, depth: number, flow: boolean): Collection {
    const tokens = node.srcToken?.type === "block-seq" ? node.srcToken.items : [];
    const dashes = tokens.flatMap((item) => item.start.filter((token) => token.type === "seq-item-ind"));
    const children = new Map<number, SourceNode>();
    for (const [index, item] of node.items.entries()) {
      const start = this.offsetOf(item.range[0]);
      const dash = dashes[index] && this.offsetOf(dashes[index].offset);
      children.set(index, this.build(item, { head: { start, end: start }, dash }, depth + 1, flow));
    }
    return { value: Array.from(children.values(), (child) => child.value), children };
  }

  private map(node: YAMLMap.Parsed, depth: number, flow: boolean): Collection {
    const children = new Map<string, SourceNode>();
    let repeatedKeys: string[] | undefined;
    for (const { key, value } of node.items) {
      const head = this.span(key);
      const isMerge = isScalar(key) && key.type === "PLAIN" && key.source === "<<" && key.tag === undefined;
      const name = isMerge ? "" : this.key(key, depth, flow);
      const child: SourceNode = value
        ? this.build(value, { head }, depth + 1, flow)
        : { value: null, head, body: { start: head.end, end: head.end }, style: "plain", children: NO_CHILDREN };
      if (!isMerge && children.has(name)) (repeatedKeys ??= []).push(name);
      if (!isMerge) children.set(name, child);
      else {
        // Unlike the YAML specification, kubectl lets a merge override the keys written above it.
        for (const [inherited, item] of mergedEntries(child, isSeq(value))) {
          children.set(inherited, { value: item, head, body: child.body, style: "merged", children: NO_CHILDREN });
        }
      }
    }
    const value: JsonObject = {};
    for (const [name, child] of children) setField(value, name, child.value);
    return { value, children, repeatedKeys };
  }

  private key(node: ParsedNode, depth: number, flow: boolean): string {
    const value =
      isScalar(node) && node.anchor === undefined
        ? this.scalar(node, flow)
        : this.build(node, undefined, depth + 1, flow).value;
    if (typeof value === "object") {
      throw new ReadError("A key must be text, not null, a list or a map. Quote it.", this.offsetOf(node.range[0]));
    }
    const text = keyText(value, isScalar(node) ? node.source : String(value));
    if (text === undefined)
      throw new ReadError("This number is too large for a key. Quote it.", this.offsetOf(node.range[0]));
    return text;
  }
}

function mergedEntries(source: SourceNode, isList: boolean): [string, Json][] {
  const maps = isList && Array.isArray(source.value) ? source.value.toReversed() : [source.value];
  return maps.flatMap((map) => {
    if (!isObject(map)) throw new ReadError("A merge key (<<) needs a map, or a list of maps.", source.head.start);
    return Object.entries(map);
  });
}

function hasJsonOnlyEscape(quoted: string): boolean {
  return (quoted.match(/\\(?:u[\da-f]{4}|[^])/gi) ?? []).some((escape) => /^\\(\/|ud[89a-f])/i.test(escape));
}
