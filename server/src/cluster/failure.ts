import type { JsonObject } from "../base/json";

export type FailureKind =
  /** No usable kubeconfig, context or snapshot, or told not to connect. */
  | "no-cluster"
  | "credentials"
  | "unreachable"
  | "unauthorized"
  | "forbidden"
  | "not-found"
  /** The server understood the request and said no. */
  | "refused"
  | "server-error"
  | "unknown-kind"
  | "no-schema"
  | "not-recorded";

/** A failure whose message names the cause and the remedy, ready to be shown. */
export class ClusterError extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    /** The server's Status object, if it sent one. */
    readonly status?: JsonObject,
  ) {
    super(message);
  }

  /** Whether every other request would fail the same way. */
  get affectsEverything(): boolean {
    return ["no-cluster", "credentials", "unreachable", "unauthorized"].includes(this.kind);
  }
}

/** A list that was given up, because reading the wanted objects one by one costs less. */
export class CostlyList extends ClusterError {
  constructor() {
    super("refused", "The list was too large or too slow, so Fieldwise reads the objects one by one.");
  }
}

export function failedWith(error: unknown, ...kinds: readonly FailureKind[]): error is ClusterError {
  return error instanceof ClusterError && kinds.includes(error.kind);
}

/** Turns a cluster failure into a value. Any other error is a bug and stays one. */
export async function attempt<T>(work: Promise<T>): Promise<T | ClusterError> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof ClusterError) return error;
    throw error;
  }
}

/** For an answer that the caller can do without. */
export function unlessFailed<T>(answer: T | ClusterError): T | undefined {
  return answer instanceof ClusterError ? undefined : answer;
}

/** Undefined where the user may not make the request. Any other failure stays one. */
export function unlessForbidden<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => (failedWith(error, "forbidden") ? undefined : Promise.reject(error as Error)));
}

/** Some lookups are optional: a user may lack the right to make them, and that user's snapshot then lacks them too. */
export function isOptionalFailure({ kind }: ClusterError): boolean {
  return kind === "forbidden" || kind === "not-recorded" || kind === "unknown-kind";
}
