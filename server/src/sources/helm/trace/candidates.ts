import { dig, equal, type Json } from "../../../base/json";
import { nameOf } from "../../../fields/identity";
import { couldFeed, differsFrom, namesKey, ranked } from "../../trace/ranking";
import type { RenderedField } from "../../trace/rendering";
import { holdsVariable, type Site } from "../../trace/site";

/** The values that may feed a leaf of a chart's output, the likeliest first. `templateLine` is the line that renders it. */
export function candidatesAmong(
  sites: readonly Site[],
  { object, pointer: leaf }: RenderedField,
  live: Json | undefined,
  templateLine: string,
): Site[] {
  const rendered = dig(object.value, ...leaf);
  const isMentioned = ({ key }: Site): boolean => templateLine.includes(`.${key}`);
  // A chart of many services has a `replicas` for each, mostly with the same value. The keys above it tell them apart.
  const isMentionedWithParent = (site: Site): boolean =>
    keysAbove(site)
      .slice(-1)
      .some((parent) => templateLine.includes(`.${parent}.${site.key}`));
  const name = lettersOf(nameOf(object.value));
  const isUnderName = (site: Site): boolean => keysAbove(site).some((key) => name.endsWith(lettersOf(key)));
  const holding = new Set(sites.filter((site) => couldFeed(site, rendered)));
  const parents = new Set(Array.from(holding, parentOf));
  // An empty value, such as `tag: ""`, leaves the field to a fallback, and filling it in is the way to change it.
  const isEmptyBeside = (site: Site): boolean =>
    (site.value === "" || site.value === null) &&
    (isMentioned(site) || namesKey(leaf)(site) || (parentOf(site) !== "" && parents.has(parentOf(site))));
  return ranked(
    sites.filter((site) => holding.has(site) || isEmptyBeside(site) || (holdsVariable(site) && namesKey(leaf)(site))),
    (site) => holding.has(site) || !holdsVariable(site),
    (site) => isMentioned(site) || namesKey(leaf)(site) || site.isVariable === true,
    differsFrom(live),
    (site) => holding.has(site),
    (site) => equal(site.value, rendered),
    isMentionedWithParent,
    isUnderName,
  );
}

/** These are the same in every values file. */
function keysAbove({ within }: Site): string[] {
  return (within?.pointer ?? []).slice(0, -1).map(String);
}

function parentOf(site: Site): string {
  return keysAbove(site).join("\n");
}

/** The values under `cartService` are for the object `shop-cart-service`. */
function lettersOf(text: string): string {
  return text.toLowerCase().replace(/[^a-z\d]/g, "");
}
