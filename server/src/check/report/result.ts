import type { Origin } from "../../cluster/reader";
import type { Identity } from "../../fields/identity";
import type { Finding, Verdict } from "../../findings/finding";
import type { Applier } from "../../managers/applier";
import type { CommandScope, Source, Unchecked } from "../../sources/source";
import type { Place } from "../../sources/trace/rendering";
import { displayPath } from "../../system/paths";
import type { Analysis } from "../analysis";
import type { Located, LocatedItem } from "./locate";
import { uncheckedIn } from "./unchecked";

/** What a report says about one object: one in the user's files, or one that exists only on the cluster. */
export type ObjectResult = LocatedItem | LiveObjectResult;

/** Findings on a live object that no file holds. */
export interface LiveObjectResult extends Judgement {
  readonly identity: Identity;
  readonly findings: readonly Finding[];
  readonly source: Source;
  readonly origin: Origin;
  /** The definition that deletes it, where a file holds that. */
  readonly place?: Place;
}

export interface Judgement {
  /** Undefined for a document that could not be read. */
  readonly identity: Identity | undefined;
  readonly applier: Applier | undefined;
  readonly verdict: Verdict;
}

const UNREADABLE: Judgement = { identity: undefined, applier: undefined, verdict: "invalid" };

export function isOfFile(result: ObjectResult): result is LocatedItem {
  return "checked" in result;
}

export function judgementOf(result: ObjectResult): Judgement {
  return isOfFile(result) ? (result.checked.analysis ?? UNREADABLE) : result;
}

/** A finding on a live object has a place only if a file holds the definition that deletes it. */
export function findingsOfResult(result: ObjectResult): readonly (Partial<Located> & Pick<Located, "finding">)[] {
  return isOfFile(result) ? result.findings : result.findings.map((finding) => ({ finding, place: result.place }));
}

export function analysisOf(result: ObjectResult): Analysis | undefined {
  return isOfFile(result) ? result.checked.analysis : undefined;
}

/** `others` is what was left out altogether, so that no result speaks of it. */
export function uncheckedOf(results: readonly ObjectResult[], others: readonly Unchecked[] = []): Unchecked[] {
  const items = results.filter(isOfFile).map(({ checked }) => checked);
  return uncheckedIn(items, others);
}

/** A plain file is its own source. */
export function sourceLabelOf(result: ObjectResult, cwd: string): string {
  if (!isOfFile(result)) return result.source.label(cwd);
  const { rendering, source, path } = result.checked.input;
  return rendering ? source.label(cwd) : displayPath(path, cwd);
}

/** A command that is suggested for an object in another context than the usual one has to name that context. */
export function scopeFor<Scope extends CommandScope>(result: ObjectResult, scope: Scope, usual: Origin): Scope {
  const { context } = originOf(result) ?? usual;
  return context === usual.context ? scope : { ...scope, context };
}

/** Undefined for a document that could not be read. */
export function originOf(result: ObjectResult): Origin | undefined {
  return isOfFile(result) ? result.checked.analysis?.request.origin : result.origin;
}
