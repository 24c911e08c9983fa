import type { Item } from "../../check/check";
import type { Origin } from "../../cluster/reader";
import type { DeployRemedy } from "../../findings/advice/remedy";
import type { ApplyOptions } from "../../managers/applier";
import type { DeployerOnly, Source } from "../../sources/source";
import { UsageError } from "../errors";

/** Throws unless the source says that Fieldwise may write its objects. */
export function requireWritable({ writePolicy }: Source, origin: Origin, options: ApplyOptions): void {
  if (writePolicy.kind === "allowed") return;
  const remedy = deployRemedy(writePolicy, origin, options);
  throw new UsageError(writePolicy.reason, undefined, remedy && { lead: "To deploy it, run", remedy });
}

/** The deployer's own command for what was checked, where it can be written out. */
export function deployRemedy(
  { command }: DeployerOnly,
  { context }: Origin,
  { mode }: ApplyOptions,
): DeployRemedy | undefined {
  return command && { verb: "deploy", command, mode, context };
}

/**
 * The options with which to check items that are about to be written. Every write that takes a source's objects gets
 * its options here, and so cannot pass over a source that may not be applied.
 */
export function optionsForWriting(items: readonly Item[], options: ApplyOptions, origin: Origin): ApplyOptions {
  for (const { input } of items) requireWritable(input.source, origin, options);
  return { ...options, forWrite: true };
}

/** Only the deployer runs a hook, at the moment of the deploy that it names. */
export function withoutHooks(items: readonly Item[]): Item[] {
  return items.filter(({ entry, input }) => entry.type !== "object" || !input.source.deployer.hookOf?.(entry.value));
}
