import { groupBy } from "../base/groups";
import { collectionPath, objectPath } from "./api-paths";
import type { ObjectRef, Resource } from "./reader";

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

/** From this many namespaces on, one list of the whole cluster is tried before a request in each. */
const MANY_NAMESPACES = 17;

/** Starts `read` for each kind that is wanted in many namespaces. The result gives that answer for an object of such a kind. */
export function widely<T>(
  groups: readonly (readonly ObjectRef[])[],
  read: (resource: Resource, wanted: readonly ObjectRef[]) => Promise<T>,
): (ref: ObjectRef) => Promise<T> | undefined {
  const kindOf = ({ resource }: ObjectRef): string => collectionPath({ resource, namespace: undefined });
  const answers = new Map<string, Promise<T>>();
  for (const [kind, refs] of groupBy(groups.flat(), kindOf))
    if (new Set(refs.map(({ namespace }) => namespace)).size >= MANY_NAMESPACES)
      answers.set(kind, read(refs[0].resource, refs));
  return (ref) => (answers.size > 0 && ref.namespace !== undefined ? answers.get(kindOf(ref)) : undefined);
}
