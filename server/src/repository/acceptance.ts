// The `accept` entries of `.fieldwise.yaml`: findings and gaps that a team has decided to live with.

import { resolve } from "node:path";
import type { Identity } from "../fields/identity";
import type { Subject, Unchecked, UncheckedCause } from "../sources/unchecked";
import { isInside } from "../system/paths";

/** An entry matches what agrees with every key that it has. */
export interface Acceptance {
  /** A finding's code, or `unchecked`. */
  readonly code: string;
  readonly cause?: UncheckedCause;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly path?: string;
  readonly source?: string;
  /** Its paths count from here. */
  readonly root: string;
  /** Its line in the file. */
  readonly line?: number;
}

export function acceptsFinding(
  entry: Acceptance,
  found: { readonly code: string; readonly path: string },
  identity: Identity | undefined,
  subjects: readonly Subject[],
): boolean {
  const { code, path, cause } = entry;
  const isBelow = path === undefined || [".", "["].some((next) => `${found.path}.`.startsWith(path + next));
  return (
    code === found.code &&
    cause === undefined &&
    isBelow &&
    (["kind", "name", "namespace"] as const).every((key) => (entry[key] ?? identity?.[key]) === identity?.[key]) &&
    subjects.some((subject) => names(entry.source, subject, entry.root))
  );
}

/** For what is unchecked, `path` is that of a file or folder. */
export function acceptsUnchecked(entry: Acceptance, { cause, of }: Unchecked): boolean {
  return (
    entry.code === "unchecked" &&
    (entry.cause ?? cause) === cause &&
    (entry.kind ?? entry.namespace) === undefined &&
    [entry.source, entry.path, entry.name].every((wanted) => names(wanted, of, entry.root))
  );
}

function names(wanted: string | undefined, subject: Subject | undefined, root: string): boolean {
  if (wanted === undefined || !subject) return wanted === undefined;
  return [subject.label(root), subject.name].includes(wanted) || isInside(resolve(subject.path), resolve(root, wanted));
}
