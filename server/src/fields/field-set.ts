import { parseStep, stepId, type Path } from "./path";

/** A set of paths as a tree of step ids. A member says nothing about what lies above or below it. */
export interface FieldSet {
  readonly member: boolean;
  readonly children: ReadonlyMap<string, FieldSet>;
}

export const NO_FIELDS: FieldSet = { member: false, children: new Map() };
export const ONLY_SELF: FieldSet = { member: true, children: NO_FIELDS.children };

export function isEmpty(set: FieldSet): boolean {
  return !set.member && set.children.size === 0;
}

/** Builds a node. Empty children are left out, so every branch leads to a member. */
export function node(member: boolean, children: Iterable<readonly [string, FieldSet]>): FieldSet {
  const kept = new Map<string, FieldSet>();
  for (const [id, child] of children) if (!isEmpty(child)) kept.set(id, child);
  if (kept.size > 0) return { member, children: kept };
  return member ? ONLY_SELF : NO_FIELDS;
}

/** The set with each child changed. Most changes leave most of a tree as it is, and that part is shared, not copied. */
export function rebuilt(set: FieldSet, member: boolean, change: (child: FieldSet, id: string) => FieldSet): FieldSet {
  let copy: Map<string, FieldSet> | undefined;
  set.children.forEach((child, id) => {
    const changed = change(child, id);
    if (isEmpty(changed)) (copy ??= new Map(set.children)).delete(id);
    else if (changed !== child) (copy ??= new Map(set.children)).set(id, changed);
  });
  const children = copy ?? set.children;
  if (children.size === 0) return member ? ONLY_SELF : NO_FIELDS;
  return children === set.children && member === set.member ? set : { member, children };
}

export function childOf(set: FieldSet, id: string): FieldSet {
  return set.children.get(id) ?? NO_FIELDS;
}

export function below(set: FieldSet, path: Path): FieldSet {
  return path.reduce((current, step) => childOf(current, stepId(step)), set);
}

export function has(set: FieldSet, path: Path): boolean {
  return below(set, path).member;
}

export function setOf(...paths: readonly Path[]): FieldSet {
  return unionOf(
    paths.map((path) => path.reduceRight((child, step) => node(false, [[stepId(step), child]]), ONLY_SELF)),
  );
}

export function union(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmpty(a)) return b;
  if (isEmpty(b)) return a;
  const children = new Map(a.children);
  for (const [id, child] of b.children) children.set(id, union(childOf(a, id), child));
  return { member: a.member || b.member, children };
}

export function unionOf(sets: readonly FieldSet[]): FieldSet {
  // A union copies its left side, so adding many sets one by one would take quadratic time.
  const half = sets.length >> 1;
  return half === 0 ? (sets[0] ?? NO_FIELDS) : union(unionOf(sets.slice(0, half)), unionOf(sets.slice(half)));
}

export function difference(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmpty(b)) return a;
  if (isSubset(a, b)) return NO_FIELDS;
  return rebuilt(a, a.member && !b.member, (child, id) => difference(child, childOf(b, id)));
}

export function intersection(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmpty(b)) return NO_FIELDS;
  return rebuilt(a, a.member && b.member, (child, id) => intersection(child, childOf(b, id)));
}

/** `a` without the members of `roots` and without anything below them. */
export function withoutSubtrees(a: FieldSet, roots: FieldSet): FieldSet {
  if (roots.member) return NO_FIELDS;
  if (isEmpty(roots)) return a;
  return rebuilt(a, a.member, (child, id) => withoutSubtrees(child, childOf(roots, id)));
}

function isSubset(a: FieldSet, b: FieldSet): boolean {
  if (a === b) return true;
  if ((a.member && !b.member) || a.children.size > b.children.size) return false;
  for (const id of a.children.keys()) if (!isSubset(childOf(a, id), childOf(b, id))) return false;
  return true;
}

export function sameSet(a: FieldSet, b: FieldSet): boolean {
  return isSubset(a, b) && isSubset(b, a);
}

export function size(set: FieldSet): number {
  let count = set.member ? 1 : 0;
  for (const child of set.children.values()) count += size(child);
  return count;
}

export function members(set: FieldSet, prefix: Path = []): Path[] {
  const deeper = Array.from(set.children).flatMap(([id, child]) => members(child, [...prefix, parseStep(id)]));
  return set.member ? [prefix, ...deeper] : deeper;
}

/** The members that have no member below them. */
export function innermostMembers(set: FieldSet): Path[] {
  return members(set).filter((path) => below(set, path).children.size === 0);
}

/** The members that have no member above them. */
export function topMembers(set: FieldSet, prefix: Path = []): Path[] {
  if (set.member) return [prefix];
  return Array.from(set.children).flatMap(([id, child]) => topMembers(child, [...prefix, parseStep(id)]));
}
