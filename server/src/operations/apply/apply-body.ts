import { equal, objectAt, type Json, type JsonObject } from "../../base/json";
import { setField } from "../../base/json-edits";
import { childOf, isEmpty, type FieldSet } from "../../fields/field-set";
import type { MergeType } from "../../fields/merge-type";
import { isGranular, partsOf, withItemKeys } from "../../fields/typed-value";

/**
 * The least that a server-side apply must send to turn `before` into `after`, apart from deletions. Values outside
 * `writable` are left to the server, because what a dry run allocates or generates is not what a real write gets.
 *
 * Every map and list on the way to a difference is named, even if nothing in it is sent. That keeps the order of
 * list items, and stops a deletion from taking along a parent whose other content has no owner.
 */
export function applyBody(
  before: Json | undefined,
  after: Json,
  type: MergeType,
  writable: FieldSet,
): Json | undefined {
  if (equal(before, after)) return undefined;
  const isMerged = isGranular(before, type) && isGranular(after, type);
  if (!isMerged && isEmpty(writable)) return undefined;
  if (!isGranular(after, type)) return after;

  const earlier = partsOf(before, type);
  const map: JsonObject = {};
  const items: Json[] = [];
  for (const [id, part] of partsOf(after, type)) {
    // An apply cannot hold two items with one key. It keeps them as long as it does not name that key.
    if (part.duplicates) continue;
    const old = earlier.get(id);
    const content = applyBody(old?.duplicates ? undefined : old?.value, part.value, part.type, childOf(writable, id));
    if (typeof part.at === "number") {
      // An item that is owned as a whole is sent whole.
      const isWhole = part.step.kind !== "key" || !isGranular(part.value, part.type);
      if (old || content !== undefined) items.push(isWhole ? part.value : withItemKeys(part, objectAt(content)));
    } else if (content !== undefined) setField(map, part.at, content);
  }
  return Array.isArray(after) ? items : map;
}
