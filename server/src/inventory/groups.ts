// Findings that share a remedy are shown as one, with commands that act on exactly their objects.
import { typeFor, type ObjectChoice } from "../findings/advice/command-line";
import type { LiveRemedy } from "../findings/advice/remedy";
import type { Code } from "../findings/finding";
import { RULES } from "../findings/registry";
import type { ScanFinding } from "../findings/scanned-object";
import type { Scan } from "./scan";
import type { Scanned } from "./scanned";

export interface FindingGroup {
  readonly code: Code;
  readonly manager: string;
  readonly summary: string;
  /** That of the first object. The others' differ only in the object that they name. */
  readonly advice: ScanFinding["advice"];
  readonly members: readonly Member[];
}

export interface Member {
  readonly object: Scanned;
  readonly findings: readonly ScanFinding[];
}

/** One command's worth of a group. */
export interface Portion {
  readonly choice: ObjectChoice;
  readonly objects: number;
}

/** Up to this many objects are named one by one, even where their type alone would select them. */
const ALWAYS_NAMED = 3;
const NAMES_PER_COMMAND = 8;

/** In the order of the codes, and within a code the largest first. */
export function groupFindings(objects: readonly Scanned[]): FindingGroup[] {
  const groups = new Map<string, { first: ScanFinding; members: Map<Scanned, ScanFinding[]> }>();
  for (const object of objects) {
    for (const found of object.findings) {
      const key = JSON.stringify([found.code, found.summary, found.advice.lead, found.advice.remedy.into]);
      const group = groups.get(key) ?? { first: found, members: new Map<Scanned, ScanFinding[]>() };
      groups.set(key, group);
      group.members.set(object, [...(group.members.get(object) ?? []), found]);
    }
  }
  const rank = ({ code }: FindingGroup): number => Object.keys(RULES).indexOf(code);
  return Array.from(groups.values(), ({ first: { code, managers, summary, advice }, members }) => ({
    code,
    manager: managers[0] ?? "",
    summary,
    advice,
    members: Array.from(members, ([object, findings]) => ({ object, findings })),
  })).sort((a, b) => rank(a) - rank(b) || b.members.length - a.members.length);
}

/** A type alone selects its objects only where the command would touch none outside the group. The largest comes first. */
export function portionsOf({ advice: { remedy }, members }: FindingGroup, { objects, read }: Scan): Portion[] {
  const inGroup = new Set(members.map(({ object }) => object));
  const outsiders = objects.filter((object) => !inGroup.has(object) && isTouchedBy(remedy, object));
  const mixedScopes = new Set(outsiders.map(({ scope }) => scope));
  const placeOf = ({ identity }: Scanned): string => JSON.stringify([typeFor(remedy, identity), identity.namespace]);
  const mixedPlaces = new Set(outsiders.map(placeOf));

  const byFlags = new Map<string, { flags: Omit<ObjectChoice, "names">; names: Map<string, number> }>();
  for (const object of inGroup) {
    const { identity, scope } = object;
    const type = typeFor(remedy, identity);
    const byType =
      inGroup.size > ALWAYS_NAMED &&
      scope.name === undefined &&
      read.includes(scope) &&
      !mixedPlaces.has(placeOf(object));
    const allNamespaces =
      byType && scope.resource.namespaced && scope.namespace === undefined && !mixedScopes.has(scope);
    const flags = {
      ...(allNamespaces ? { allNamespaces } : { namespace: identity.namespace }),
      selector: byType ? scope.labelSelector : undefined,
    };
    const key = JSON.stringify(flags);
    const batch = byFlags.get(key) ?? { flags, names: new Map<string, number>() };
    byFlags.set(key, batch);
    const name = byType ? type : `${type}/${identity.name}`;
    batch.names.set(name, (batch.names.get(name) ?? 0) + 1);
  }
  return [...byFlags.values()]
    .flatMap(({ flags, names }) =>
      chunksOf([...names], NAMES_PER_COMMAND).map((chunk) => ({
        choice: { ...flags, names: chunk.map(([name]) => name) },
        objects: chunk.reduce((sum, [, amount]) => sum + amount, 0),
      })),
    )
    .sort((a, b) => b.objects - a.objects);
}

function isTouchedBy(remedy: LiveRemedy, { writers, hasKubectlRecord }: Scanned): boolean {
  return remedy.verb === "retire" ? writers.some(({ manager }) => manager === remedy.manager) : hasKubectlRecord;
}

function chunksOf<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
