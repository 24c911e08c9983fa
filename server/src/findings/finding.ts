import type { Pointer } from "../base/json";
import { plainText } from "../base/wording";
import { spell, type Path } from "../fields/path";
import type { Message, TextRemedy } from "./advice/remedy";

/** In the order in which findings are listed. Codes are public, so none is renamed or removed. */
export const CODES = [
  "conflict",
  "overwrite",
  "invalid",
  "data-loss",
  "removal",
  "prune",
  "replace",
  "duplicate",
  "not-applied",
  "regenerated",
  "secret-overwrite",
  "drift",
  "autoscaled",
  "migration",
  "survives",
  "server-warning",
  "contested",
  "hand-edit",
  "stale-manager",
  "client-side",
  "unknown",
] as const;

export type Code = (typeof CODES)[number];
export type Severity = "error" | "warning" | "information";
export type Verdict =
  "create" | "update" | "replace" | "unchanged" | "delete" | "conflict" | "overwrite" | "invalid" | "unknown";

export interface Finding extends Message {
  readonly code: Code;
  /** As the server spells it; empty for the object as a whole. */
  readonly path: string;
  /** Absent where only the server's spelling is known. */
  readonly steps?: Path;
  /** Where the finding stands in the object: in its manifest, or in the live object if it has no manifest. */
  readonly pointer: Pointer;
  readonly managers: readonly string[];
  /** Set where it predicts the server's validation. */
  readonly rule?: BrokenRule;
}

export interface BrokenRule {
  /** The fields that the server may name when it refuses the object for this. */
  readonly paths: readonly Path[];
  readonly isUnreadable: boolean;
  /** The edit that takes a refused change back. */
  readonly restore?: TextRemedy;
}

/** Where a finding about a whole object stands. */
export const NAME_POINTER = ["metadata", "name"] as const;

/** A finding that has no field of its own stands on the name. */
export function orName(pointer: Pointer): Pointer {
  return pointer.length > 0 ? pointer : NAME_POINTER;
}

export function finding(
  code: Code,
  path: Path | string,
  pointer: Pointer,
  said: string | Message,
  managers: readonly string[] = [],
): Finding {
  const spelled = typeof path === "string" ? { path } : { path: spell(path), steps: path };
  const { message, headline, hint, advice }: Message = typeof said === "string" ? { message: said } : said;
  return { code, ...spelled, pointer, managers, message: plainText(message), headline, hint, advice };
}

/** One finding for each code and path, with each manager named once. */
export function consolidate(findings: readonly Finding[]): Finding[] {
  const merged = new Map<string, Finding>();
  for (const next of findings) {
    const key = `${next.code} ${next.path}`;
    const first = merged.get(key) ?? next;
    const message = first.message.includes(next.message) ? first.message : `${first.message} ${next.message}`;
    const managers = [...new Set([...first.managers, ...next.managers])];
    const { hint = next.hint, advice = next.advice } = first;
    merged.set(key, { ...next, ...first, message, hint, advice, managers });
  }
  return [...merged.values()];
}

export function isClash({ code }: { readonly code: string }): boolean {
  return code === "conflict" || code === "overwrite";
}

/** Whether the deploy fails on an object with this verdict. */
export function isRefused(verdict: Verdict): verdict is "conflict" | "invalid" {
  return verdict === "conflict" || verdict === "invalid";
}
