import { collectionPath, type ObjectRef } from "./reader";

/**
 * Gathers the objects asked for in one turn of the event loop, so that one decision can be made for all of them.
 * `plan` gets them grouped by collection, and returns how to look each one up.
 */
export function batched<T>(
  plan: (groups: readonly (readonly ObjectRef[])[]) => (ref: ObjectRef) => Promise<T>,
): (ref: ObjectRef) => Promise<T> {
  let open:
    { groups: Map<string, Map<string, ObjectRef>>; lookup: Promise<(ref: ObjectRef) => Promise<T>> } | undefined;
  return async (ref) => {
    if (!open) {
      const groups = new Map<string, Map<string, ObjectRef>>();
      const lookup = new Promise((resolve) => setImmediate(resolve)).then(() => {
        open = undefined;
        return plan(Array.from(groups.values(), (group) => [...group.values()]));
      });
      open = { groups, lookup };
    }
    const key = collectionPath(ref);
    open.groups.set(key, (open.groups.get(key) ?? new Map<string, ObjectRef>()).set(ref.name, ref));
    return (await open.lookup)(ref);
  };
}
