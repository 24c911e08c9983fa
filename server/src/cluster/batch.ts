import { collectionPath, type ObjectRef } from "./reader";

type Lookup<T> = (ref: ObjectRef) => Promise<T>;

interface Batch<T> {
  /** The objects asked for, by collection and then by name. */
  readonly groups: Map<string, Map<string, ObjectRef>>;
  readonly lookup: Promise<Lookup<T>>;
}

/**
 * Gathers the objects asked for in one turn of the event loop, so that one decision can be made for all of them.
 * `plan` gets them grouped by collection, and returns how to look each one up.
 */
export function batched<T>(plan: (groups: readonly (readonly ObjectRef[])[]) => Lookup<T>): Lookup<T> {
  let open: Batch<T> | undefined;
  const startBatch = (): Batch<T> => {
    const groups = new Map<string, Map<string, ObjectRef>>();
    const lookup = new Promise((resolve) => setImmediate(resolve)).then(() => {
      open = undefined;
      return plan(Array.from(groups.values(), (group) => [...group.values()]));
    });
    return { groups, lookup };
  };
  return async (ref) => {
    open ??= startBatch();
    const key = collectionPath(ref);
    const group = open.groups.get(key) ?? new Map<string, ObjectRef>();
    group.set(ref.name, ref);
    open.groups.set(key, group);
    const lookup = await open.lookup;
    return lookup(ref);
  };
}
