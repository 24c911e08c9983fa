import type { Item } from "../check/check";
import type { Origin } from "../cluster/reader";
import type { ApplyOptions } from "../managers/applier";
import type { Source } from "../sources/source";
import { UsageError } from "./errors";

/** Throws unless the source says that Fieldwise may write its objects. */
export function requireWritable({ writePolicy }: Source, { context }: Origin): void {
  if (writePolicy.kind === "allowed") return;
  const remedy = { verb: "deploy", policy: writePolicy, context } as const;
  throw new UsageError(writePolicy.reason, { lead: "To deploy it, run", remedy });
}

/**
 * The options with which to check items that are about to be written. Every write that takes a source's objects gets
 * its options here, and so cannot pass over a source that may not be applied.
 */
export function optionsForWriting(items: readonly Item[], options: ApplyOptions, origin: Origin): ApplyOptions {
  for (const { input } of items) requireWritable(input.source, origin);
  return { ...options, forWrite: true };
}
