import type { Pointer } from "../../base/json";
import { plainText } from "../../base/wording";
import { identityKey } from "../../fields/identity";
import type { Finding } from "../../findings/finding";
import { RULES, severityOf } from "../../findings/registry";
import { isWiped } from "../../findings/wiped";
import { ignoredCodes } from "../../manifest/directive";
import { markOf, nearestNode, shifted } from "../../manifest/source-node";
import type { Place, Trace } from "../../sources/trace/rendering";
import { UNATTENDED } from "../../system/jobs";
import { hasApply, liveValueOf } from "../analysis";
import { findingsOfItem, type Checked } from "../check";

/** A finding at the place in the user's files where it is shown. */
export interface Located {
  readonly finding: Finding;
  readonly place: Place;
  readonly related: readonly Place[];
  /** False where a rendered field could not be traced to its exact line. */
  readonly confirmed: boolean;
}

/** An item with its findings on their lines. */
export interface LocatedItem {
  readonly checked: Checked;
  readonly findings: readonly Located[];
  /** The findings that a comment hides. They are not among `findings`. */
  readonly ignored: readonly Located[];
}

const NOT_CONFIRMED = "(The line that sets it could not be confirmed; this is the nearest confirmed place.)";
const STILL_TRACING = "(Still looking for the line that sets it.)";

export function placeInText({ entry, offset, input }: Checked, pointer: Pointer): Place {
  const span = entry.type === "object" ? markOf(nearestNode(entry.node, pointer), entry.document.text) : entry.span;
  return { file: input.path, lines: input.manifest.lines, span: shifted(span, offset), role: "the manifest" };
}

/** The findings of an item at their places in its own text, in the order of that text. */
export function locateInText(checked: Checked): LocatedItem {
  const located = findingsOfItem(checked).map((found) => ({
    finding: found,
    place: placeInText(checked, found.pointer),
    related: [],
    confirmed: true,
  }));
  return withoutIgnored(
    checked,
    located.sort((a, b) => a.place.span.start - b.place.span.start),
  );
}

/** The findings of an item on the lines to edit, which for rendered input takes tracing. */
export async function locate(checked: Checked): Promise<LocatedItem> {
  const { entry, input, analysis } = checked;
  const { rendering } = input;
  if (!rendering || entry.type !== "object") return locateInText(checked);
  const traced = findingsOfItem(checked).map(async (found): Promise<Located> => {
    const field = { object: entry, pointer: found.pointer };
    const trace = await (standsOnObject(checked, found)
      ? rendering.origin(field)
      : rendering.trace(field, liveValueOf(analysis, found)));
    return locatedBy(trace, found);
  });
  return withoutIgnored(checked, await Promise.all(traced));
}

/** All at once, since the fields of one source share their trial renders. */
export function locateAll(items: readonly Checked[], job = UNATTENDED): Promise<LocatedItem[]> {
  let done = 0;
  const step = (): void => job.report({ done: ++done, total: items.length, message: "Tracing" });
  return Promise.all(items.map((item) => locate(item).finally(step)));
}

/** Tells where the same finding on the same object stood before an edit. */
export type EarlierPlace = (checked: Checked, found: Finding) => Located | undefined;

export function earlierPlaces(items: readonly LocatedItem[]): EarlierPlace {
  const keyOf = ({ analysis }: Checked, { code, path }: Finding): string =>
    `${analysis ? identityKey(analysis.identity) : ""} ${code} ${path}`;
  const all = items.flatMap(({ checked, findings, ignored }) =>
    [...findings, ...ignored].filter((one) => one.confirmed).map((one) => [keyOf(checked, one.finding), one] as const),
  );
  const byKey = new Map(all);
  return (checked, found) => byKey.get(keyOf(checked, found));
}

/** The findings of an item on their likely lines, to be shown until `locate` has traced them. It runs no program. */
export function locateRoughly(checked: Checked, earlier: EarlierPlace): LocatedItem {
  const { entry, input, analysis } = checked;
  const { rendering } = input;
  if (!rendering || entry.type !== "object") return locateInText(checked);
  const guessed = findingsOfItem(checked).map((found) => {
    const known = earlier(checked, found);
    if (known) return locatedBy(known, found);
    const field = { object: entry, pointer: found.pointer };
    const place = standsOnObject(checked, found)
      ? rendering.likelyOrigin(field)
      : rendering.likelyPlace(field, liveValueOf(analysis, found));
    return locatedBy({ place, confirmed: false, related: [], remark: STILL_TRACING }, found);
  });
  return withoutIgnored(checked, guessed);
}

function standsOnObject({ analysis }: Checked, found: Finding): boolean {
  const isInOutput = !hasApply(analysis) || !isWiped(analysis.apply, found);
  return found.path === "" || RULES[found.code].standsOn === "object" || !isInOutput;
}

function locatedBy(trace: Trace, found: Finding): Located {
  const remark = trace.remark ?? (trace.confirmed ? undefined : NOT_CONFIRMED);
  return {
    ...trace,
    finding: remark === undefined ? found : { ...found, message: `${found.message} ${plainText(remark)}` },
  };
}

function withoutIgnored(checked: Checked, all: readonly Located[]): LocatedItem {
  const ignored = new Set(all.filter(isIgnored));
  return { checked, findings: all.filter((located) => !ignored.has(located)), ignored: [...ignored] };
}

/** An error cannot be ignored. */
function isIgnored({ finding: found, place }: Located): boolean {
  if (severityOf(found) === "error") return false;
  const line = place.lines.line(place.lines.at(place.span.start).line)?.text ?? "";
  return ignoredCodes(line).includes(found.code);
}
