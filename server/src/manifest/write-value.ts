import { Document, visit } from "yaml";
import { stringifyJson, type Json } from "../base/json";
import { resolvePlain } from "./scalars";
import type { SourceNode } from "./source-node";

/** Text to kubectl, but a time of day, a date or a number to other YAML readers. */
const NOT_TEXT_ELSEWHERE = /^\d+(:\d+)+(\.\d*)?$|^\d{4}-\d\d?-\d\d?|^\d*e[-+]?\d+$|^\.$/i;

/** Whether the text, unquoted, is the same string to kubectl and to other YAML readers, in any position. */
function isSafePlain(text: string): boolean {
  return (
    /^[\w/][\w./@+=-]*(?::[\w./@+=-]+)*$/.test(text) && resolvePlain(text) === text && !NOT_TEXT_ELSEWHERE.test(text)
  );
}

function isPrintable(text: string): boolean {
  return !/[^\n\x20-\x7e\u00a0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]/u.test(text);
}

/** A value on one line, in the quoting of the text it replaces where that is safe. */
export function inlineYaml(value: Json, like: SourceNode["style"] = "plain"): string {
  if (Array.isArray(value)) return `[${value.map((item) => inlineYaml(item)).join(", ")}]`;
  if (typeof value === "object" && value !== null) {
    return `{${Object.entries(value)
      .map(([key, item]) => `${inlineYaml(key)}: ${inlineYaml(item)}`)
      .join(", ")}}`;
  }
  if (typeof value !== "string" || like === "double-quoted") return stringifyJson(value);
  if (like === "single-quoted" && isPrintable(value) && !value.includes("\n"))
    return `'${value.replaceAll("'", "''")}'`;
  return isSafePlain(value) ? value : stringifyJson(value);
}

/** A value in block style, written so that kubectl reads it back the same. */
export function blockYaml(value: Json, sortMapEntries = false): string {
  const document = new Document(value, { aliasDuplicateObjects: false, sortMapEntries });
  visit(document, {
    Scalar(_key, node) {
      const text = node.value;
      if (typeof text !== "string") return;
      if (
        !isPrintable(text) ||
        resolvePlain(text) !== text ||
        text === "<<" ||
        /^\s/.test(text) ||
        NOT_TEXT_ELSEWHERE.test(text)
      )
        node.type = "QUOTE_DOUBLE";
    },
  });
  const yaml = document.toString({ lineWidth: 0, doubleQuotedMinMultiLineLength: Infinity });
  // These stand only inside double quotes by now, where kubectl would refuse them or take them for line breaks.
  return yaml.replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, (character) =>
    stringifyJson(character).slice(1, -1),
  );
}
