import { field, isObject, type Json, type JsonObject, type Pointer } from "../base/json";
import { mapValues, setField } from "../base/json-edits";
import { isEmptyCollection } from "../base/zero-values";
import { childOf, isEmpty, node, ONLY_SELF, rebuilt, type FieldSet } from "./field-set";
import { defaultOf, FREE_FORM, typeOfKey, type ListType, type MergeType } from "./merge-type";
import { stepId, type Path, type Step } from "./path";

/** A field, entry or item that can be owned apart from its parent. */
export interface Part {
  readonly step: Step;
  readonly at: string | number;
  readonly value: Json;
  readonly type: MergeType;
  readonly declared: boolean;
  /** The values of later items with the same key. Plain writes can store such duplicates. */
  readonly duplicates?: readonly Json[];
}

export function itemStep(item: Json, list: ListType): Step {
  if (list.relation !== "keyed") return { kind: "value", value: item };
  const fields: JsonObject = {};
  for (const key of list.keys) {
    const written = field(item, key);
    const value = written === undefined ? defaultOf(list.items.map?.declared(key)) : written;
    if (value !== undefined) fields[key] = value;
  }
  return { kind: "key", fields };
}

/** Some content of a list item, with the keys that the item spells out. Without those, it could not be addressed. */
export function withItemKeys({ step, value }: Pick<Part, "step" | "value">, content: Json): Json {
  if (step.kind !== "key" || !isObject(content)) return content;
  return { ...mapValues(step.fields, (_, key) => field(value, key)), ...content };
}

/** Whether the value merges part by part, rather than being a leaf. */
export function isGranular(value: Json | undefined, type: MergeType): boolean {
  if (Array.isArray(value)) return type.list !== undefined && type.list.relation !== "atomic";
  return isObject(value) && type.map !== undefined && !type.map.atomic;
}

const NO_PARTS: ReadonlyMap<string, Part> = new Map();
const LONG_LIST = 32;
/** Each path into a list needs its parts, so without this a finding for each item would take quadratic time. */
const partsOfLongLists = new WeakMap<Json[], { readonly type: MergeType; readonly parts: ReadonlyMap<string, Part> }>();

/** The parts of a granular map or list by step id, in order. A leaf has none. */
export function partsOf(value: Json | undefined, type: MergeType): ReadonlyMap<string, Part> {
  if (!isGranular(value, type)) return NO_PARTS;
  if (!Array.isArray(value) || value.length < LONG_LIST) return splitIntoParts(value, type);
  const known = partsOfLongLists.get(value);
  const parts = known?.type === type ? known.parts : splitIntoParts(value, type);
  partsOfLongLists.set(value, { type, parts });
  return parts;
}

function splitIntoParts(value: Json | undefined, type: MergeType): ReadonlyMap<string, Part> {
  const parts = new Map<string, Part>();
  if (isObject(value)) {
    for (const name in value) {
      const child = value[name] ?? null;
      const declared = type.map?.declared(name);
      const childType = declared ?? type.map?.entries ?? FREE_FORM;
      const step: Step = { kind: "field", name };
      parts.set(`f:${name}`, { step, at: name, value: child, type: childType, declared: declared !== undefined });
    }
  } else if (Array.isArray(value) && type.list) {
    for (const [at, item] of value.entries()) {
      const step = itemStep(item, type.list);
      const id = stepId(step);
      const first = parts.get(id);
      if (first) parts.set(id, { ...first, duplicates: [...(first.duplicates ?? []), item] });
      else parts.set(id, { step, at, value: item, type: type.list.items, declared: false });
    }
  }
  return parts;
}

export interface Reached {
  readonly pointer: Pointer;
  readonly value: Json;
  readonly type: MergeType;
}

/** Follows the longest prefix of `path` that exists in `root`. */
export function reach(root: Json, rootType: MergeType, path: Path): Reached {
  const pointer: (string | number)[] = [];
  let reached = { value: root, type: rootType };
  for (const step of path) {
    const next = follow(reached.value, reached.type, step);
    if (!next) break;
    pointer.push(next.at);
    reached = next;
  }
  return { pointer, value: reached.value, type: reached.type };
}

function follow(value: Json, type: MergeType, step: Step): Pick<Part, "at" | "value" | "type"> | undefined {
  if (step.kind === "key" || step.kind === "value") return partsOf(value, type).get(stepId(step));
  const at = step.kind === "field" ? step.name : step.index;
  const child = typeof at === "string" ? field(value, at) : Array.isArray(value) ? value[at] : undefined;
  const childType = typeof at === "string" ? typeOfKey(type, at) : type.list?.items;
  return child === undefined ? undefined : { at, value: child, type: childType ?? FREE_FORM };
}

/** Undefined unless the whole path exists in `root`. */
export function exactPointer(root: Json, type: MergeType, path: Path): Pointer | undefined {
  const { pointer } = reach(root, type, path);
  return pointer.length === path.length ? pointer : undefined;
}

export function valueAt(root: Json | undefined, type: MergeType, path: Path): Json | undefined {
  if (root === undefined) return undefined;
  const { pointer, value } = reach(root, type, path);
  return pointer.length === path.length ? value : undefined;
}

/** Whether the path ends in a field that the schema names, and not in an entry of a map or an item of a list. */
export function isDeclaredField(root: Json, type: MergeType, path: Path): boolean {
  const last = path.at(-1);
  return last?.kind === "field" && reach(root, type, path.slice(0, -1)).type.map?.declared(last.name) !== undefined;
}

/** The path that owns the value at `pointer`: it stops at a leaf, however deep the pointer goes. */
export function pathTo(value: Json, type: MergeType, [at, ...rest]: Pointer): Path {
  const part = Array.from(partsOf(value, type).values()).find((candidate) => candidate.at === at);
  return part ? [part.step, ...pathTo(part.value, part.type, rest)] : [];
}

/** The path to the value at `pointer`, also where that is inside a leaf or does not exist. */
export function pathAlong(value: Json, type: MergeType, pointer: Pointer): Path {
  const owned = pathTo(value, type, pointer);
  const inside = pointer
    .slice(owned.length)
    .map((key): Step => (typeof key === "number" ? { kind: "index", index: key } : { kind: "field", name: key }));
  return [...owned, ...inside];
}

/** What applying the value claims: leaves, items, entries, and fields that are `null` or `{}`. */
export function claimedBy(value: Json, type: MergeType): FieldSet {
  if (!isGranular(value, type)) return ONLY_SELF;
  const children = new Map<string, FieldSet>();
  partsOf(value, type).forEach((part, id) => {
    const inner = part.duplicates ? ONLY_SELF : claimedBy(part.value, part.type);
    const member = inner.member || !part.declared || (isObject(part.value) && isEmptyCollection(part.value));
    if (member || !isEmpty(inner))
      children.set(id, member === inner.member ? inner : { member, children: inner.children });
  });
  return { member: false, children };
}

/** Every path in the value, containers included. */
export function allPaths(value: Json, type: MergeType): FieldSet {
  const parts = Array.from(partsOf(value, type));
  return node(
    true,
    parts.map(([id, part]) => [id, part.duplicates ? ONLY_SELF : allPaths(part.value, part.type)]),
  );
}

/** A value that has no parts, with its place. */
export interface Leaf {
  readonly path: Path;
  readonly pointer: Pointer;
  readonly value: Json;
}

/** Every leaf and every empty collection below the value, in order. */
export function leavesIn(value: Json | undefined, type: MergeType, path: Path = [], pointer: Pointer = []): Leaf[] {
  return Array.from(partsOf(value, type).values()).flatMap((part) => {
    const place = { path: [...path, part.step], pointer: [...pointer, part.at] };
    const inner = leavesIn(part.value, part.type, place.path, place.pointer);
    return inner.length > 0 ? inner : [{ ...place, value: part.value }];
  });
}

function typeBelow(type: MergeType, id: string): MergeType {
  return (id.startsWith("f:") ? typeOfKey(type, id.slice(2)) : type.list?.items) ?? FREE_FORM;
}

/** Adds every ancestor of a member that is a declared field. Items and entries are not added. */
export function widen(set: FieldSet, type: MergeType, isDeclared = false): FieldSet {
  if (set.children.size === 0) return set;
  const declares = (id: string): boolean => id.startsWith("f:") && type.map?.declared(id.slice(2)) !== undefined;
  return rebuilt(set, set.member || isDeclared, (child, id) => widen(child, typeBelow(type, id), declares(id)));
}

/** Folds members below something that the schema now calls atomic into that leaf. */
export function foldIntoLeaves(set: FieldSet, type: MergeType): FieldSet {
  if (set.children.size === 0) return set;
  if (type.map ? type.map.atomic : type.list?.relation === "atomic") return ONLY_SELF;
  return rebuilt(set, set.member, (child, id) =>
    child.children.size === 0 ? child : foldIntoLeaves(child, typeBelow(type, id)),
  );
}

/** The value without the members of `doomed`. As on the server, a collection that loses everything becomes `null`. */
export function without(value: Json, type: MergeType, doomed: FieldSet): Json {
  if (doomed.children.size === 0 || !isGranular(value, type)) return value;
  const list = type.list;
  if (Array.isArray(value) && list) {
    const items = value.flatMap((item) => {
      const inner = childOf(doomed, stepId(itemStep(item, list)));
      return inner.member ? [] : [without(item, list.items, inner)];
    });
    return items.length > 0 ? items : null;
  }
  const kept: JsonObject = {};
  for (const [id, part] of partsOf(value, type)) {
    const inner = childOf(doomed, id);
    if (!inner.member) setField(kept, String(part.at), without(part.value, part.type, inner));
  }
  return isEmptyCollection(kept) ? null : kept;
}
