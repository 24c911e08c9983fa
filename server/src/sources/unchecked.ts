import { plainText } from "../base/wording";
import { ClusterError, failedWith } from "../cluster/failure";
import { displayPath } from "../system/paths";

/** Why something was not checked. These are public, since an `accept` entry can name one. */
export const CAUSES = [
  "build",
  "request",
  "permission",
  "helm-record",
  "not-at-hand",
  "setting",
  "guess",
  "unread-file",
  "limit",
] as const;

export type UncheckedCause = (typeof CAUSES)[number];

/** A source, or a file or folder that stands for itself. */
export interface Subject {
  readonly path: string;
  /** That of a release or a definition. */
  readonly name?: string;
  /** Its name for a person who works in `cwd`. */
  label(cwd: string): string;
}

/** A kind of effect that a check did not look at. */
export interface Unchecked {
  readonly cause: UncheckedCause;
  readonly what: string;
  /** Sentences with the cause and the remedy. */
  readonly reason: string;
  /** What it belongs to, unless it concerns the whole check. */
  readonly of?: Subject;
  /** Set where it can have no effect as long as the deploy changes nothing. */
  readonly needsChange?: boolean;
}

/** Why something could not be checked, for a caller that knows what to call it. */
export type Gap = Pick<Unchecked, "cause" | "reason">;

export const UNTRUSTED_CONTROLLER: Gap = {
  cause: "build",
  reason: "That takes a build, and an untrusted workspace runs no program. Trust the workspace to check it.",
};

export function causeOfFailure(error: unknown): UncheckedCause {
  if (failedWith(error, "forbidden", "not-recorded")) return "permission";
  return error instanceof ClusterError ? "request" : "build";
}

/** `what` could not be checked, because a request failed. */
export function uncheckedFrom(failure: ClusterError, what: string): Unchecked {
  return { cause: causeOfFailure(failure), what, reason: failure.message };
}

export function subjectAt(path: string): Subject {
  return { path, label: (cwd) => displayPath(path, cwd) };
}

export function unmodelled(what: string, needsChange = false): Unchecked {
  const reason = "Fieldwise does not know what this setting does to the deploy. Review the change with that in mind.";
  return { cause: "setting", what: plainText(what), reason, needsChange };
}
