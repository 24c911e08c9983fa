import { plainText } from "../../base/wording";
import type { Origin } from "../../cluster/reader";
import { describeIdentity } from "../../fields/identity";
import type { Verdict } from "../../findings/finding";
import { deploysOthers } from "../../sources/registry";
import type { CommandScope, Source } from "../../sources/source";
import type { Place } from "../../sources/trace/rendering";
import type { Unchecked } from "../../sources/unchecked";
import { displayPath } from "../../system/paths";
import type { Analysis } from "../analysis";
import { verdictOfItem } from "../check";
import type { Located, LocatedItem } from "./locate";
import { uncheckedIn } from "./unchecked";

/** What a report says about one object: one in the user's files, or one that exists only on the cluster. */
export type ObjectResult = LocatedItem | LiveObjectResult;

/** Findings on a live object that no file holds. */
export interface LiveObjectResult extends Pick<Analysis, "identity" | "applier" | "verdict" | "findings"> {
  readonly source: Source;
  readonly origin: Origin;
  /** The definition that deletes it, where a file holds that. */
  readonly place?: Place;
}

/** What both kinds of result tell. A document that could not be read has only its verdict and its findings. */
export interface Judgement extends Partial<Pick<LiveObjectResult, "identity" | "applier" | "origin">> {
  readonly analysis?: Analysis;
  readonly verdict: Verdict;
  /** A finding on a live object has a place only if a file holds the definition that deletes it. */
  readonly findings: readonly (Partial<Located> & Pick<Located, "finding">)[];
}

export function isOfFile(result: ObjectResult): result is LocatedItem {
  return "checked" in result;
}

export function judgementOf(result: ObjectResult): Judgement {
  if (!isOfFile(result))
    return { ...result, findings: result.findings.map((finding) => ({ finding, place: result.place })) };
  const { checked, findings } = result;
  const { identity, applier, request } = checked.analysis ?? {};
  const verdict = verdictOfItem(checked);
  return { identity, applier, origin: request?.origin, analysis: checked.analysis, verdict, findings };
}

/** `others` is what was left out altogether, so that no result speaks of it. */
export function uncheckedOf(results: readonly ObjectResult[], others: readonly Unchecked[] = []): Unchecked[] {
  const items = results.filter(isOfFile).map(({ checked }) => checked);
  const deleted = results.flatMap((result) => (isOfFile(result) ? [] : result));
  return uncheckedIn(items, [...others, ...uncheckedOfPruned(deleted)]);
}

/** A deleted definition may take along all that it has deployed. */
export function uncheckedOfPruned(pruned: readonly LiveObjectResult[]): Unchecked[] {
  return pruned
    .filter(({ identity, verdict }) => verdict === "delete" && deploysOthers(identity))
    .map(({ identity, source }) => ({
      cause: "setting",
      what: plainText(`what is deleted together with ${describeIdentity(identity)}`),
      reason:
        "Its controller may delete all that it has deployed. Make sure that none of those objects is still needed.",
      of: source,
    }));
}

/** A plain file is its own source. */
export function sourceLabelOf(result: ObjectResult, cwd: string): string {
  if (!isOfFile(result)) return result.source.label(cwd);
  const { rendering, source, path } = result.checked.input;
  return rendering ? source.label(cwd) : displayPath(path, cwd);
}

/** A command that is suggested for an object in another context than the usual one has to name that context. */
export function scopeFor<Scope extends CommandScope>(result: ObjectResult, scope: Scope, usual: Origin): Scope {
  const { context } = judgementOf(result).origin ?? usual;
  return context === usual.context ? scope : { ...scope, context };
}
