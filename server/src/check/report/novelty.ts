// Tells the findings that a change brings from those that the files gave before it.
import { stringifyJson } from "../../base/json";
import { keyInContext } from "../../cluster/reader";
import { writtenAt, type ApplyContext } from "../../findings/apply-context";
import type { Finding } from "../../findings/finding";
import { isOpaque } from "../../findings/uncertainties";
import { rootAround } from "../../system/git";
import { displayPath } from "../../system/paths";
import { applyOf } from "../analysis";
import { findingsOfItem, type Checked } from "../check";
import type { LiveObjectResult } from "./result";

/** The objects of one check, before their findings are traced to lines. */
export interface Judged {
  readonly checked: readonly Checked[];
  readonly pruned: readonly LiveObjectResult[];
}

/** An object has one finding for each code and path. */
export function slotOf({ code, path }: Pick<Finding, "code" | "path">): string {
  return `${code} ${path}`;
}

/** A finding is another one if the change gives its field another value, or the server another reason to refuse. */
function fingerprint(subject: string, found: Finding, apply?: ApplyContext): string {
  const { code, steps, message } = found;
  const written = apply && steps && !isOpaque(apply, steps) ? writtenAt(apply, steps) : undefined;
  return stringifyJson([subject, slotOf(found), written ?? null, code === "invalid" ? message : ""]);
}

/** By their slots. */
function fingerprintsOf(one: Checked | LiveObjectResult): [string, string][] {
  if (!("entry" in one))
    return one.findings.map((found) => [slotOf(found), fingerprint(keyInContext(one.origin, one.identity), found)]);
  const { analysis, input } = one;
  return findingsOfItem(one).map((found) => {
    const subject = analysis
      ? keyInContext(analysis.request.origin, analysis.identity)
      : displayPath(input.path, rootAround(input.path));
    return [slotOf(found), fingerprint(subject, found, applyOf(analysis))];
  });
}

export function fingerprintsIn({ checked, pruned }: Judged): Set<string> {
  return new Set([...checked, ...pruned].flatMap(fingerprintsOf).map(([, print]) => print));
}

export function withOldMarked({ checked, pruned }: Judged, old: ReadonlySet<string>): Judged {
  const marked = <One extends Checked | LiveObjectResult>(one: One): One => ({
    ...one,
    oldSlots: new Set(fingerprintsOf(one).flatMap(([slot, print]) => (old.has(print) ? slot : []))),
  });
  return { checked: checked.map(marked), pruned: pruned.map(marked) };
}
