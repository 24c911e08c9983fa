import type { Pointer } from "../fields/json";
import type { Owner } from "../fields/managed-fields";
import { spell, type Path } from "../fields/path";
import { plainText } from "../fields/wording";

export const SEVERITIES = {
  conflict: "error",
  invalid: "error",
  overwrite: "warning",
  removal: "warning",
  autoscaled: "warning",
  migration: "warning",
  "server-warning": "warning",
  survives: "information",
  unknown: "information",
} as const;

export type Code = keyof typeof SEVERITIES;
export type Severity = (typeof SEVERITIES)[Code];
export type Verdict = "create" | "update" | "unchanged" | "conflict" | "overwrite" | "invalid" | "unknown";

export interface Finding {
  readonly code: Code;
  /** As the server spells it; empty for the object as a whole. */
  readonly path: string;
  /** Absent where only the server's spelling is known. */
  readonly steps?: Path;
  /** The place in the manifest on which the finding stands. */
  readonly pointer: Pointer;
  readonly managers: readonly string[];
  readonly message: string;
}

export function managersOf(owners: readonly Owner[]): string[] {
  return [...new Set(owners.map(({ manager }) => manager))];
}

export function finding(
  code: Code,
  path: Path | string,
  pointer: Pointer,
  message: string,
  managers: readonly string[] = [],
): Finding {
  const spelled = typeof path === "string" ? { path } : { path: spell(path), steps: path };
  return { code, ...spelled, pointer, managers, message: plainText(message) };
}

/** One finding for each code and path, with each manager named once. */
export function consolidate(findings: readonly Finding[]): Finding[] {
  const merged = new Map<string, Finding>();
  for (const next of findings) {
    const key = `${next.code} ${next.path}`;
    const first = merged.get(key) ?? next;
    const message = first.message.includes(next.message) ? first.message : `${first.message} ${next.message}`;
    merged.set(key, { ...first, message, managers: [...new Set([...first.managers, ...next.managers])] });
  }
  return [...merged.values()];
}

export function isClash({ code }: Pick<Finding, "code">): boolean {
  return code === "conflict" || code === "overwrite";
}

/** The gravest finding decides; with none of these, the verdict is what the write would do. */
export function verdictOf(findings: readonly Finding[], otherwise: Verdict): Verdict {
  const decisive = ["invalid", "conflict", "overwrite", "unknown"] as const;
  return decisive.find((code) => findings.some((found) => found.code === code)) ?? otherwise;
}
