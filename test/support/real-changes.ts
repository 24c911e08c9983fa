// Holds the changes that a plan lists against two real objects. It knows no schema, and shares no code with the product.
import { isDeepStrictEqual } from "node:util";

export interface ListedChange {
  path: string;
  action: string;
  old?: unknown;
  new?: unknown;
  hidden?: boolean;
  unknown?: boolean;
  order?: unknown;
}

const KEPT_BY_THE_SERVER = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"];
const RECORDS = ["kubectl.kubernetes.io/last-applied-configuration", "deprecated.daemonset.template.generation"];
const DEFAULT_KEYS: Record<string, string> = { protocol: "TCP", scheme: "http" };

const isMap = (value: any) => typeof value === "object" && value !== null && !Array.isArray(value);
const without = (map: object, keys: string[]) =>
  Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));

function valuesOf(object: any, hasStatus: boolean): object {
  const annotations = without(object.metadata.annotations ?? {}, RECORDS);
  const metadata = without(object.metadata, [...KEPT_BY_THE_SERVER, "annotations"]);
  return {
    ...without(object, hasStatus ? ["status"] : []),
    metadata: Object.keys(annotations).length > 0 ? { ...metadata, annotations } : metadata,
  };
}

/** The keys in a step such as `[port=53,protocol="UDP"]`. A step such as `[="a"]` has the empty key. */
function keysIn(step: string): [string, unknown][] {
  return Array.from(step.matchAll(/(\w*)=("(?:[^"\\]|\\.)*"|[^,\]]+)/g), ([, key, json]) => [key, JSON.parse(json)]);
}

/** Each line is one way in which the list differs from what became of the object. */
export function wrongChanges(changes: ListedChange[], live: any, result: any, hasStatus = true): string[] {
  const wrong: string[] = [];
  const unmet = new Set(changes);
  // Only a custom resource tells null from a field that is not set.
  const isSet = (value: unknown) => value !== null || live.apiVersion.includes(".example.");
  const own = (map: any, key: string) => (map && Object.hasOwn(map, key) && isSet(map[key]) ? map[key] : undefined);
  const complain = (what: string, path: string, before: unknown, after: unknown) =>
    void wrong.push(`${what} ${path}: really ${JSON.stringify(before)} → ${JSON.stringify(after)}`.slice(0, 600));

  function meet(change: ListedChange, before: any, after: any): void {
    unmet.delete(change);
    const action = before === undefined ? "add" : after === undefined ? "remove" : "change";
    const isOldRight = change.hidden || isDeepStrictEqual(change.old, before);
    const isNewRight = change.hidden || change.unknown || isDeepStrictEqual(change.new, after);
    const isChange = change.unknown || !isDeepStrictEqual(before, after);
    if (action !== change.action || !isOldRight || !isNewRight || !isChange)
      complain(`Listed as ${JSON.stringify(change).slice(0, 300)}, but`, change.path, before, after);
  }

  /** `keys` are those by which a list item is known, and so are told by its path. */
  function walk(path: string, before: any, after: any, keys: string[] = []): void {
    const whole = changes.find((change) => change.path === path && !change.order);
    if (whole) return meet(whole, before, after);
    if (isDeepStrictEqual(before, after)) return;
    const isBelow = (change: ListedChange) =>
      change.path.startsWith(path) && /^[.[]/.test(change.path.slice(path.length));
    const [sides, below] = [[before, after].filter((side) => side !== undefined), changes.filter(isBelow)];
    const order = changes.find((change) => change.path === path && change.order);
    if (below.length === 0 && !order) return complain("Not listed", path, before, after);
    if (sides.every(isMap)) {
      for (const key of Object.keys({ ...before, ...after }))
        if (sides.length === 2 || !keys.includes(key)) walk(`${path}.${key}`, own(before, key), own(after, key));
      return;
    }
    if (!sides.every(Array.isArray)) return complain("Not listed", path, before, after);

    const stepOf = (change: ListedChange) =>
      /^\[("(?:[^"\\]|\\.)*"|[^\]])*\]/.exec(change.path.slice(path.length))?.[0];
    const steps = [...new Set(below.flatMap((change) => stepOf(change) ?? []))];
    const fits = (item: any, step: string) =>
      keysIn(step).every(([key, value]) => (key === "" ? item : (item[key] ?? DEFAULT_KEYS[key])) === value);
    for (const step of steps) {
      const [old, now] = [before, after].map((list) => list?.find((item: any) => fits(item, step)));
      walk(
        path + step,
        old,
        now,
        keysIn(step).map(([key]) => key),
      );
    }
    const idsOf = (list: any[] = []) => list.map((item) => steps.find((step) => fits(item, step)) ?? sortedJson(item));
    const [from, to] = [idsOf(before), idsOf(after)];
    const [left, right] = [from, to].map((ids) =>
      ids.filter((id) => !steps.includes(id) || (from.includes(id) && to.includes(id))),
    );
    if (order) meet(order, before, after);
    if (!isDeepStrictEqual(left.toSorted(), right.toSorted())) complain("Not listed", path, before, after);
    else if (isDeepStrictEqual(left, right) === Boolean(order)) complain("Wrong about the order of", path, left, right);
  }

  walk("", valuesOf(live, hasStatus), valuesOf(result, hasStatus));
  return [...wrong, ...Array.from(unmet, (change) => `Listed in vain: ${JSON.stringify(change).slice(0, 400)}`)];
}

function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_key, item) => (isMap(item) ? Object.fromEntries(Object.entries(item).sort()) : item));
}
