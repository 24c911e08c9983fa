import type { Origin } from "../../cluster/reader";
import { type Identity } from "../../fields/identity";
import type { Finding, Verdict } from "../../findings/finding";
import type { CommandScope, Source } from "../../sources/source";
import type { Place } from "../../sources/trace/rendering";
import type { Unchecked } from "../../sources/unchecked";
import { displayPath } from "../../system/paths";
import type { Analysis } from "../analysis";
import { verdictOfItem, type Checked } from "../check";
import type { ObjectPlan } from "../plan/object-plan";
import type { Located, LocatedItem } from "./locate";
import { uncheckedIn } from "./unchecked";

/** What a report says about one object: one in the user's files, or one that exists only on the cluster. */
export type ObjectResult = FileObjectResult | LiveObjectResult;

export interface FileObjectResult extends LocatedItem {
  /** Only `plan` works this out. */
  readonly plan?: ObjectPlan;
  /** When its change happens, if a controller decides that. */
  readonly when?: string;
}

/** Findings on a live object that no file holds. */
export interface LiveObjectResult
  extends Pick<Analysis, "identity" | "applier" | "verdict" | "findings">, Pick<Checked, "oldSlots"> {
  readonly source: Source;
  readonly origin: Origin;
  /** The definition that deletes it, where a file holds that. */
  readonly place?: Place;
  /** The deleted object that it goes with, then the one that this goes with, and so on. */
  readonly causes?: readonly Identity[];
  /** Set where more may go with it than is known. */
  readonly unchecked?: Unchecked;
  readonly when?: string;
}

/** What both kinds of result tell. A document that could not be read has only its verdict and its findings. */
export interface Judgement extends Partial<Pick<LiveObjectResult, "identity" | "applier" | "origin" | "causes">> {
  readonly analysis?: Analysis;
  readonly verdict: Verdict;
  /** A finding on a live object has a place only if a file holds the definition that deletes it. */
  readonly findings: readonly (Partial<Located> & Pick<Located, "finding">)[];
}

export function isOfFile(result: ObjectResult): result is FileObjectResult {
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

export function uncheckedOfPruned(pruned: readonly LiveObjectResult[]): Unchecked[] {
  return pruned.flatMap(({ unchecked }) => unchecked ?? []);
}

/** The finding on a deleted object counts those that go with it, so people are not shown one for each of them. */
export function isToldByCause({ code }: Pick<Finding, "code">, hasCause: boolean): boolean {
  return hasCause && code === "prune";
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
