import { dig, field, isJson, isObject, stringAt, type Json, type JsonObject } from "../base/json";
import { readDirectives, type Directives } from "./directive";
import { LIMITS, ReadError, TOO_LARGE } from "./limits";
import { cutValueIn, mayBeSecret, withoutMalformedKeys } from "./secret-keys";
import { isInsideString, markOf, nearestNode, type SourceNode, type Span } from "./source-node";
import { readTree, type Dialect } from "./source-tree";
import type { Chunk } from "./split";
import { hasTemplateSyntax } from "./syntax";

/** The text that an entry came from. Spans count from its start, so an edit elsewhere in the file leaves them valid. */
export interface DocumentText {
  readonly text: string;
  readonly dialect: Dialect;
}

export interface ManifestObject {
  readonly type: "object";
  readonly apiVersion: string;
  readonly kind: string;
  readonly value: JsonObject;
  readonly node: SourceNode;
  /** Whether it is a Secret or may be a mistyped one, so that its values are hidden. */
  readonly mayBeSecret: boolean;
  /** Where the object stands in its document: nowhere, or among the items of a List. */
  readonly listIndex?: number;
  readonly directives: Directives;
  readonly document: DocumentText;
}

export interface Unreadable {
  readonly type: "unreadable";
  readonly cause: "syntax" | "template" | "not-an-object";
  /** Whether it was plainly meant as a Kubernetes object, and so deserves a finding even alone in its file. */
  readonly meantAsObject: boolean;
  readonly message: string;
  readonly span: Span;
  readonly document: DocumentText;
}

export type Entry = ManifestObject | Unreadable | { readonly type: "kustomization" };

// eslint-disable-next-line no-control-regex -- these are what YAML forbids
const CONTROL_CHARACTER = /[\u0000-\u0008\u000b\u000c\u000e-\u001f\u007f-\u0084\u0086-\u009f\ufffe\uffff]/;
const BAD_TEXTS = [
  [/\0/, "The file holds NUL bytes: it is binary, or UTF-16 without a byte order mark. Save it as UTF-8."],
  [CONTROL_CHARACTER, "YAML does not allow control characters. Remove it, or escape it in double quotes."],
  [/^(?![^]*\n)[^]*\r./, "The lines end in CR alone, so kubectl would miss each ---. Save the file with LF or CRLF."],
  [/^%(YAML|TAG) /m, "kubectl does not accept % directives. Remove this line."],
] as const;

const CUT_VALUE =
  "A value of this Secret has a comma and no quotes, so YAML cuts it there and reads the rest as a key. Put the value in quotes.";

/** The objects of one document, with a List replaced by its items. */
export function readDocument(chunk: Chunk): Entry[] {
  const document: DocumentText = { text: chunk.text, dialect: chunk.dialect };
  try {
    refuseBadText(chunk);
    // To kubectl a stray CR is a line break; to the library it is text.
    const root = readTree(chunk.text.replace(/\r(?!\n)/g, "\n"), chunk.dialect);
    return root ? entriesOf(root, document) : [];
  } catch (error) {
    if (!(error instanceof ReadError)) throw error;
    return [unparsed(document, error)];
  }
}

export function unparsed(document: DocumentText, { message, offset }: ReadError): Unreadable {
  const { text } = document;
  const start = Math.min(offset, Math.max(text.trimEnd().length - 1, 0));
  const length = text.slice(start, start + 200).search(/[\r\n]|$/);
  const sample = text.slice(0, LIMITS.documentBytes);
  const meantAsObject = /(^|[{,"])\s?apiVersion"?\s*:/m.test(sample) && /\bkind\b/.test(sample);
  const cause = hasTemplateSyntax(sample) ? "template" : "syntax";
  const pasted = /^```/m.test(sample)
    ? " Remove the Markdown fence around it."
    : /:\u00a0|^ *\u00a0/m.test(sample)
      ? " It holds a no-break space, which YAML does not count as a space."
      : "";
  return {
    type: "unreadable",
    cause,
    meantAsObject,
    message: message + pasted,
    span: { start, end: start + length },
    document,
  };
}

function refuseBadText({ text, dialect, badSeparator }: Chunk): void {
  if (badSeparator) throw new ReadError("Only a comment may follow ---. Move the rest to the next line.", 0);
  if (text.length > LIMITS.documentBytes / 3 && Buffer.byteLength(text) > LIMITS.documentBytes) {
    throw new ReadError(TOO_LARGE, text.search(/\S/));
  }
  if (dialect === "json") {
    if (isJson(text)) return;
    throw new ReadError(
      "Invalid JSON. After two JSON objects, kubectl expects only JSON. Correct it or move it to its own file.",
      text.search(/\S/),
    );
  }
  for (const [pattern, message] of BAD_TEXTS) {
    const offset = text.search(pattern);
    if (offset >= 0) throw new ReadError(message, offset);
  }
}

function entriesOf(root: SourceNode, document: DocumentText): Entry[] {
  const { text } = document;
  const apiVersion = stringAt(root.value, "apiVersion");
  if (/^kustomize\.config\.k8s\.io\/|^builtin$/.test(apiVersion ?? "")) return [{ type: "kustomization" }];
  const directives = readDirectives(text, (offset) => isInsideString(root, text, offset));
  const refuse = (message: string, span: Span, meantAsObject: boolean): Unreadable => ({
    type: "unreadable",
    cause: "not-an-object",
    meantAsObject,
    message,
    span,
    document,
  });
  const toEntry = (node: SourceNode, value: Json, listIndex?: number): Entry => {
    const [version, kind] = [stringAt(value, "apiVersion"), stringAt(value, "kind")];
    const lacks = [!version && "apiVersion", !kind && "kind", !isObject(field(value, "metadata")) && "metadata"].filter(
      Boolean,
    );
    if (listIndex !== undefined && Array.isArray(field(value, "items"))) {
      return refuse("kubectl does not accept a List inside a List. Move its items up.", markOf(node, text), true);
    }
    if (!isObject(value) || !version || !kind || lacks.length > 0) {
      const message = isObject(value)
        ? `This is not a Kubernetes object: it lacks ${lacks.join(" and ")}. Add what is missing, or move it to another file.`
        : "This is not a Kubernetes object. Write a map with apiVersion, kind and metadata, and part objects with ---.";
      const hasLostOne =
        lacks.length === 1 && (stringAt(value, "metadata", "name") ?? dig(value, "spec")) !== undefined;
      return refuse(message, markOf(node, text), listIndex !== undefined || hasLostOne);
    }
    if (directives.misspelled) {
      return refuse(
        "A fieldwise comment takes only manager=NAME, namespace=NAME and ignore=CODE. Correct this word.",
        directives.misspelled,
        true,
      );
    }
    const isSecret = mayBeSecret(node, value);
    const cut = isSecret ? cutValueIn(node, text) : undefined;
    if (cut) return refuse(CUT_VALUE, cut, true);
    const content = isSecret ? withoutMalformedKeys(node, value) : { node, value };
    return {
      type: "object",
      apiVersion: version,
      kind,
      value: content.value,
      node: content.node,
      mayBeSecret: isSecret,
      listIndex,
      directives,
      document,
    };
  };

  const items = dig(root.value, "items");
  const listKind = stringAt(root.value, "kind");
  if (!Array.isArray(items) || !listKind || !apiVersion) return [toEntry(root, root.value)];
  const inherited = { apiVersion, kind: listKind.replace(/List$/, "") };
  return items.map((item, index) => {
    const inherits = isObject(item) && !item.kind && !item.apiVersion;
    return toEntry(nearestNode(root, ["items", index]), inherits ? { ...item, ...inherited } : item, index);
  });
}
