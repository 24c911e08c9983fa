// What the deploy does to the values of one object, and which lines cause that.
import type { JsonObject } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { hasStatus } from "../../cluster/reader";
import type { Path } from "../../fields/path";
import { exactPointer, pathAlong, reach, valueAt } from "../../fields/typed-value";
import { valueChanges } from "../../fields/value-changes";
import { liveAt, type ApplyContext } from "../../findings/apply-context";
import { isRefused } from "../../findings/finding";
import { isMasked } from "../../findings/uncertainties";
import { allocatedFields, withStringDataStored } from "../../predict/stored/rewrites";
import { storesAs } from "../../predict/stored/stored-form";
import type { Place } from "../../sources/trace/rendering";
import { hasApply, outcomeOf, type ApplyAnalysis } from "../analysis";
import type { Checked } from "../check";
import { placeInText } from "../report/locate";
import { changesOf, spellingsOf, type Change } from "./changes";
import { restarts } from "./restarts";

export interface LocatedChange extends Change {
  /** Absent where no line is confirmed to cause it, as for a default or a field that was taken out. */
  readonly place?: Place;
}

export interface ObjectPlan {
  readonly changes: readonly LocatedChange[];
  readonly restarts: boolean;
}

const NO_CHANGE: ObjectPlan = { changes: [], restarts: false };

export async function planOf(checked: Checked): Promise<ObjectPlan> {
  const { analysis } = checked;
  const live = hasApply(analysis) ? analysis.apply.target.live : undefined;
  if (!hasApply(analysis) || !live || analysis.verdict === "unchanged") return NO_CHANGE;
  const answer = analysis.stage === "confirmed" ? analysis.result : undefined;
  const after = answer ?? outcomeOf(analysis)?.stored;
  const changes = after ? changesTo(analysis, after) : attemptedChanges(analysis, live);
  const located = changes.map(async (change) => ({ ...change, place: await causeOf(checked, analysis.apply, change) }));
  const isRecreated = analysis.findings.some(({ code }) => code === "replace");
  return {
    changes: await Promise.all(located),
    restarts: after !== undefined && !isRefused(analysis.verdict) && restarts(live, after, changes, isRecreated),
  };
}

/** The changes from the live object to `after`, which is the predicted one or that of a dry run. */
export function changesTo(analysis: ApplyAnalysis, after: JsonObject, before = analysis.apply.target.live): Change[] {
  const { apply } = analysis;
  if (!before) return [];
  const { manifest, target, uncertainties, origin } = apply;
  const { type } = target.schema;
  // A dry run allocates nothing, so its numbers are not those of the deploy either.
  const stored = outcomeOf(analysis)?.stored ?? after;
  const allocated = allocatedFields(stored).map((pointer) => pathAlong(stored, type, pointer));
  const completed = allocated.reduce((object, path) => withStandIn(object, path, apply), after);
  const masked =
    origin.recordedAt === undefined
      ? []
      : valueChanges(before, after, type).flatMap((change) => (isMasked(change.before?.value) ? [change.path] : []));
  const opaque = uncertainties.flatMap(({ pointer }) =>
    pointer.length > 0 ? [pathAlong(manifest, type, pointer)] : [],
  );
  const unknown = [...allocated, ...masked, ...opaque];
  return changesOf({ before, after: completed, hasStatusSubresource: hasStatus(apply.ref), secrecy: apply, unknown });
}

function withStandIn(object: JsonObject, path: Path, { target }: ApplyContext): JsonObject {
  const [parent, last] = [exactPointer(object, target.schema.type, path.slice(0, -1)), path.at(-1)];
  return parent && last?.kind === "field" ? withValue(object, [...parent, last.name], "") : object;
}

/** A manifest that cannot be merged has no result. What it tries to set is still known. */
function attemptedChanges(analysis: ApplyAnalysis, live: JsonObject): Change[] {
  const { manifest, target } = analysis.apply;
  const { type, custom } = target.schema;
  const sent = withStringDataStored(manifest);
  return changesTo(analysis, sent).filter(({ path, order }) => {
    const value = valueAt(sent, type, path);
    if (value === undefined || order) return false;
    return !storesAs(value, valueAt(live, type, path), reach(sent, type, path).type, custom);
  });
}

async function causeOf(checked: Checked, apply: ApplyContext, { path }: Change): Promise<Place | undefined> {
  const { entry, input } = checked;
  if (entry.type !== "object") return undefined;
  const pointer = spellingsOf(apply.manifest, path)
    .map((own) => exactPointer(entry.value, apply.target.schema.type, own))
    .findLast((found) => found !== undefined);
  if (!pointer) return undefined;
  if (!input.rendering) return placeInText(checked, pointer);
  const { place, confirmed } = await input.rendering.trace({ object: entry, pointer }, liveAt(apply, path));
  return confirmed ? place : undefined;
}
