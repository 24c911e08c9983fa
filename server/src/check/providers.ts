import { once } from "../base/memo";
import { groupKindOf, nameOf } from "../fields/identity";
import { objectsOf } from "../manifest/manifest-file";
import type { Checked, Checker, FactsFor, Item, KeyedQuery } from "./check";
import { definedGroupKind, isCrd, isNamespace, type Provided } from "./dependencies";

/** The objects of one source. */
interface Group {
  readonly items: readonly Item[];
  readonly checker: Checker;
}

/** The Namespaces and CRDs that the sources of one cluster add for each other. */
export class Providers {
  private readonly offers: { readonly from: Group; readonly namespaces: string[]; readonly crds: Item[] }[];

  /** `others` are not checked themselves. */
  constructor(checked: readonly Group[], others: readonly Group[]) {
    const all = checked.length + others.length > 1 ? [...checked, ...others] : [];
    const used = once(() => new Set(checked.flatMap(({ items }) => objectsOf({ entries: items })).map(groupKindOf)));
    const isUsedCrd = ({ entry }: Item): boolean =>
      entry.type === "object" && isCrd(entry) && used().has(definedGroupKind(entry.value));
    this.offers = all
      .map((from) => ({
        from,
        namespaces: objectsOf({ entries: from.items })
          .filter(isNamespace)
          .map(({ value }) => nameOf(value)),
        crds: from.items.filter(isUsedCrd),
      }))
      .filter(({ namespaces, crds }) => namespaces.length + crds.length > 0);
  }

  get areAny(): boolean {
    return this.offers.length > 0;
  }

  queries(): KeyedQuery[] {
    return this.offers.flatMap(({ from, crds }) => from.checker.queriesFor(crds));
  }

  /** A change to a CRD that exists does not count, since either source may be deployed first. */
  providedFor(user: Group, factsFor: FactsFor): Provided {
    const offers = this.offers.filter(({ from }) => from !== user);
    return {
      namespaces: offers.flatMap(({ namespaces }) => namespaces),
      crds: offers
        .flatMap(({ from, crds }) => from.checker.check(crds, factsFor))
        .flatMap(({ analysis }) => (analysis?.verdict === "create" ? analysis : [])),
    };
  }
}

/** Whether another source could still add what the object needs. */
export function lacksProvider({ analysis }: Checked): boolean {
  const facts = analysis?.request.facts;
  return facts?.namespaceState === "missing" || (facts?.kind === "missing" && facts.error.kind === "unknown-kind");
}
