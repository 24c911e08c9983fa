// Reads ordinary YAML with js-yaml, which is several times faster than `yaml`. Whatever is unusual or wrong is left to
// source-tree.ts, which knows kubectl's rules and explains mistakes. A property test holds that both give the same tree.
import {
  COLLECTION_STYLE,
  EVENT_ID,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
  type Event,
  type ScalarEvent,
} from "js-yaml";
import type { Json, JsonObject } from "../base/json";
import { setField } from "../base/json-edits";
import { LIMITS } from "./limits";
import { resolvePlain } from "./scalars";
import { NO_CHILDREN, type SourceNode, type Span } from "./source-node";

/** Tabs and other rare kinds of space, and a line that ends a document. The libraries differ on these. */
const UNUSUAL_TEXT = /[^\S \r\n]|\u0085|^(?:\.\.\.|---)/m;
/** In double quotes: any escape but the everyday ones. */
const UNUSUAL_ESCAPE = /^(?:[^\\]|\\["\\nrt])*\\[^"\\nrt]/;
const ORDINARY_BLOCK_HEADER = /^[|>]-?\s/;
const MAX_DEPTH = 80;

class Unusual extends Error {}

/** The same as `readFully` gives, or "unusual" if only that can tell. */
export function readQuickly(text: string): SourceNode | undefined | "unusual" {
  if (UNUSUAL_TEXT.test(text)) return "unusual";
  try {
    const events = parseEvents(text, { maxDepth: MAX_DEPTH });
    return events.length > LIMITS.nodes ? "unusual" : new QuickBuilder(text, events).document();
  } catch (error) {
    if (error instanceof Unusual || error instanceof YAMLException) return "unusual";
    throw error;
  }
}

/** The events leave out punctuation, so the builder steps through the text beside them and checks what it finds. */
class QuickBuilder {
  private index = 0;
  private offset = 0;

  constructor(
    private readonly text: string,
    private readonly events: readonly Event[],
  ) {}

  document(): SourceNode | undefined {
    const [opening, first] = this.events;
    if (opening && first?.type !== EVENT_ID.MAPPING) throw new Unusual();
    this.index = 1;
    const root = opening && this.value(undefined, undefined, false);
    if (this.skipGap() < this.text.length) throw new Unusual();
    return root;
  }

  private value(key: Span | undefined, dash: number | undefined, inFlow: boolean): SourceNode {
    const event = this.nextEvent();
    if (event.type === EVENT_ID.SCALAR) return this.scalar(event, key, dash, inFlow);
    const start = this.skipGap();
    if (event.start !== start) throw new Unusual();
    const flow = event.style === COLLECTION_STYLE.FLOW;
    const isMap = event.type === EVENT_ID.MAPPING;
    if (flow) this.expect(isMap ? "{" : "[");
    const children = new Map<string | number, SourceNode>();
    const value = isMap ? this.fields(children, flow) : this.items(children, flow);
    let end = this.offset;
    if (flow) {
      end = this.expect(isMap ? "}" : "]") + 1;
      if (!inFlow && this.text.lastIndexOf("\n", end - 1) > start) throw new Unusual();
    }
    const head = key ?? { start, end: start };
    return {
      value,
      style: flow ? "flow" : "block",
      children,
      repeatedKeys: undefined,
      body: { start, end },
      head,
      dash,
    };
  }

  private fields(children: Map<string | number, SourceNode>, flow: boolean): JsonObject {
    const map: JsonObject = {};
    const column = flow ? 0 : this.column();
    while (this.hasMore()) {
      if (children.size > 0) this.separator(flow, column);
      const event = this.nextEvent();
      if (event.type !== EVENT_ID.SCALAR) throw new Unusual();
      const { value: name, body: head } = this.scalar(event, undefined, undefined, flow);
      const isOrdinary = typeof name === "string" && name !== "<<" && head.end - head.start < 1000;
      if (!isOrdinary || children.has(name) || this.text[this.offset++] !== ":") throw new Unusual();
      const child = this.value(head, undefined, flow);
      children.set(name, child);
      setField(map, name, child.value);
    }
    return map;
  }

  private items(children: Map<string | number, SourceNode>, flow: boolean): Json[] {
    const list: Json[] = [];
    const column = flow ? 0 : this.column();
    while (this.hasMore()) {
      if (list.length > 0) this.separator(flow, column);
      const child = this.value(undefined, flow ? undefined : this.expect("-"), flow);
      children.set(list.length, child);
      list.push(child.value);
    }
    return list;
  }

  private scalar(event: ScalarEvent, key: Span | undefined, dash: number | undefined, inFlow: boolean): SourceNode {
    const { text } = this;
    const { valueStart, valueEnd } = event;
    const isEmpty = valueStart < 0;
    const gapStart = this.offset;
    const start = isEmpty ? this.skipSpaces() : this.skipGap();
    if (start > gapStart + 1 && text.slice(gapStart, start).includes("#")) throw new Unusual();
    let value: Json = getScalarValue(text, event);
    let style: SourceNode["style"] = "plain";
    let end = valueEnd;
    if (isEmpty) {
      if (inFlow) throw new Unusual();
      [value, end] = [null, start];
    } else if (event.style === SCALAR_STYLE.PLAIN) {
      if (start !== valueStart || (inFlow && value.includes("?"))) throw new Unusual();
      value = resolvePlain(value);
      if (Number.isNaN(value)) throw new Unusual();
    } else if (event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED) {
      style = event.style === SCALAR_STYLE.SINGLE_QUOTED ? "single-quoted" : "double-quoted";
      const hasEscapes = style === "double-quoted" && !event.fast;
      if (start !== valueStart - 1 || (hasEscapes && UNUSUAL_ESCAPE.test(text.slice(valueStart, valueEnd))))
        throw new Unusual();
      end = valueEnd + 1;
    } else {
      if (!ORDINARY_BLOCK_HEADER.test(text.slice(start, start + 3))) throw new Unusual();
      style = "multiline";
      end = start + text.slice(start, valueEnd).trimEnd().length;
    }
    this.offset = end;
    const head = key ?? { start, end: start };
    return { value, style, children: NO_CHILDREN, repeatedKeys: undefined, body: { start, end }, head, dash };
  }

  private nextEvent(): Extract<Event, { tagStart: number }> {
    const event = this.events[this.index++];
    if (!event || !("tagStart" in event) || event.tagStart >= 0 || event.anchorStart >= 0) throw new Unusual();
    return event;
  }

  /** Steps over the end of a collection, if that is next. */
  private hasMore(): boolean {
    if (this.events[this.index]?.type !== EVENT_ID.POP) return true;
    this.index++;
    return false;
  }

  /** Steps to the next entry of a collection: over a comma, or to the same column of a later line. */
  private separator(flow: boolean, column: number): void {
    const previousEnd = this.offset;
    if (flow) this.expect(",");
    else if (this.skipGap() - column <= previousEnd || this.column() !== column) throw new Unusual();
  }

  private column(): number {
    return this.offset === 0 ? 0 : this.offset - this.text.lastIndexOf("\n", this.offset - 1) - 1;
  }

  private expect(mark: string): number {
    if (this.text[this.skipGap()] !== mark) throw new Unusual();
    return this.offset++;
  }

  private skipSpaces(): number {
    while (this.text[this.offset] === " ") this.offset++;
    return this.offset;
  }

  /** Steps over spaces, line breaks and comments. */
  private skipGap(): number {
    const { text } = this;
    for (;;) {
      const character = text[this.skipSpaces()];
      if (character !== "\n" && character !== "\r" && character !== "#") return this.offset;
      this.offset = text.indexOf("\n", this.offset) + 1 || text.length;
    }
  }
}
