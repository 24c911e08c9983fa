// Findings that share a remedy are shown as one, with commands that act on exactly their objects.
import { chunksOf, groupBy } from "../base/groups";
import { typeFor, type ObjectChoice } from "../findings/advice/command-line";
import type { LiveRemedy } from "../findings/advice/remedy";
import { CODES, type Code } from "../findings/finding";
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
  const all = objects.flatMap((object) => object.findings.map((found) => ({ object, found })));
  const byRemedy = groupBy(all, ({ found: { code, summary, advice } }) =>
    JSON.stringify([code, summary, advice.lead, advice.remedy.into]),
  );
  const groups = Array.from(byRemedy.values(), (group): FindingGroup => {
    const { code, managers, summary, advice } = group[0].found;
    const members = Array.from(
      groupBy(group, ({ object }) => object),
      ([object, own]) => ({ object, findings: own.map(({ found }) => found) }),
    );
    return { code, manager: managers[0] ?? "", summary, advice, members };
  });
  return groups.sort((a, b) => CODES.indexOf(a.code) - CODES.indexOf(b.code) || b.members.length - a.members.length);
}

/** A type alone selects its objects only where the command would touch none outside the group. The largest comes first. */
export function portionsOf({ advice: { remedy }, members }: FindingGroup, { objects, read }: Scan): Portion[] {
  const inGroup = new Set(members.map(({ object }) => object));
  const outsiders = objects.filter((object) => !inGroup.has(object) && isTouchedBy(remedy, object));
  const mixedScopes = new Set(outsiders.map(({ scope }) => scope));
  const placeOf = ({ identity }: Scanned): string => JSON.stringify([typeFor(remedy, identity), identity.namespace]);
  const mixedPlaces = new Set(outsiders.map(placeOf));

  const chosen = Array.from(inGroup, (object) => {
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
    return { flags, name: byType ? type : `${type}/${identity.name}` };
  });
  const portions = [...groupBy(chosen, ({ flags }) => JSON.stringify(flags)).values()].flatMap((alike) =>
    chunksOf([...groupBy(alike, ({ name }) => name)], NAMES_PER_COMMAND).map((chunk) => ({
      choice: { ...alike[0].flags, names: chunk.map(([name]) => name) },
      objects: chunk.reduce((sum, [, named]) => sum + named.length, 0),
    })),
  );
  return portions.sort((a, b) => b.objects - a.objects);
}

function isTouchedBy(remedy: LiveRemedy, { writers, hasKubectlRecord }: Scanned): boolean {
  return remedy.verb === "retire" ? writers.some(({ manager }) => manager === remedy.manager) : hasKubectlRecord;
}
