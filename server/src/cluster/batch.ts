import { groupBy } from "../base/groups";
import { collectionPath, objectPath } from "./api-paths";
import type { ObjectRef } from "./reader";

type Lookup<T> = (ref: ObjectRef) => Promise<T>;

/**
 * Gathers the objects asked for in one turn of the event loop, so that one decision can be made for all of them.
 * `plan` gets them grouped by collection, and returns how to look each one up.
 */
export function batched<T>(plan: (groups: readonly (readonly ObjectRef[])[]) => Lookup<T>): Lookup<T> {
  let asked = new Map<string, ObjectRef>();
  let planned: Promise<Lookup<T>> | undefined;
  return async (ref) => {
    asked.set(objectPath(ref), ref);
    planned ??= new Promise((resolve) => setImmediate(resolve)).then(() => {
      const groups = groupBy(asked.values(), collectionPath);
      [asked, planned] = [new Map<string, ObjectRef>(), undefined];
      return plan([...groups.values()]);
    });
    return (await planned)(ref);
  };
}
