import { ClusterError } from "../cluster/failure";
import type { Advice, Message } from "../findings/advice/remedy";
import type { Hint } from "../managers/hint";
import { SourceError } from "../sources/program";
import { Cancelled } from "../system/jobs";

/** The user asked for something that cannot be done. The message names the cause and the remedy. */
export class UsageError extends Error implements Message {
  constructor(
    message: string,
    readonly hint?: Hint,
    readonly advice?: Advice,
  ) {
    super(message);
  }
}

/** Ends a write of several requests. The message says in what state that leaves the object. */
export class StoppedWrite extends Error {
  constructor(
    readonly state: "refused" | "failed" | "uncertain" | "unfinished",
    message: string,
  ) {
    super(message);
  }
}

/** Whether the error's message was written for the user. Any other error is a bug. */
export function isExpectedFailure(error: unknown): error is UsageError | ClusterError | SourceError | Cancelled {
  return [UsageError, ClusterError, SourceError, Cancelled].some((kind) => error instanceof kind);
}
