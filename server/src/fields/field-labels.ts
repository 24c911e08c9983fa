import { groupBy } from "../base/groups";
import { stringifyJson } from "../base/json";
import type { Path, Step } from "./path";

/** The key of a label or an annotation, such as `app.kubernetes.io/name`. */
const PREFIXED_KEY = /^([a-z][\w-]*\.[\w.-]+)\/([^/]+)$/;

/**
 * A short label for each path, with the field's own name first. Where several share a name, what tells them apart
 * follows it, as in `cpu (limits)` and `cpu (requests)`.
 */
export function labelsOf(paths: readonly Path[]): string[] {
  const all = paths.map(namesAlong);
  const byName = groupBy(all, (names) => names.at(-1));
  const shared = new Map(Array.from(byName, ([name, namesakes]) => [name, sharedEnds(namesakes)]));
  return all.map((names) => {
    const own = names.at(-1);
    const { start = 0, end = 0 } = shared.get(own) ?? {};
    const [, prefix = "", name = own ?? ""] = PREFIXED_KEY.exec(own ?? "") ?? [];
    const notes = [prefix, names.slice(start, names.length - end).join(".")].filter((note) => note !== "");
    return notes.length === 0 ? name : `${name} (${notes.join(", ")})`;
  });
}

/** The `name` and the `value` of a list item, such as a variable, go by the name of that item. */
function namesAlong(path: Path): string[] {
  const [parent, last] = [path.at(-2), path.at(-1)];
  const standsForItem = parent?.kind === "key" && last?.kind === "field" && ["name", "value"].includes(last.name);
  return (standsForItem ? path.slice(0, -1) : path).map(nameOfStep);
}

function nameOfStep(step: Step): string {
  if (step.kind === "field") return step.name;
  if (step.kind === "index") return `[${step.index}]`;
  const values = step.kind === "key" ? Object.values(step.fields) : [step.value];
  return values.map((value) => (typeof value === "string" ? value : stringifyJson(value))).join("/");
}

/** How many names all the lists share at their start, and how many at their end. */
function sharedEnds(lists: readonly (readonly string[])[]): { start: number; end: number } {
  const [first = []] = lists;
  const shortest = lists.reduce((least, names) => Math.min(least, names.length), Infinity);
  const isShared = (index: number): boolean => lists.every((names) => names.at(index) === first.at(index));
  let [start, end] = [0, 0];
  while (end < shortest && isShared(-1 - end)) end++;
  while (start + end < shortest && isShared(start)) start++;
  return { start, end };
}
