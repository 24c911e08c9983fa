import { dirname, join } from "node:path";
import { dig, equal, type Json } from "../../../base/json";
import { nameOf } from "../../../fields/identity";
import type { ManifestObject } from "../../../manifest/document";
import { isInside } from "../../../system/paths";
import { couldFeed, differsFrom, namesKey, ranked } from "../../trace/ranking";
import type { RenderedField } from "../../trace/rendering";
import { holdsVariable, lastKey, type Site } from "../../trace/site";

/** The values that may feed a leaf of a chart's output, the likeliest first. `templateLine` is the line that renders it. */
export function candidatesAmong(
  sites: readonly Site[],
  { object, pointer: leaf }: RenderedField,
  live: Json | undefined,
  templateLine: string,
  isInScope: (site: Site) => boolean = () => true,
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
    isInScope,
    (site) => holding.has(site) || !holdsVariable(site),
    (site) => isMentioned(site) || namesKey(leaf)(site) || site.isVariable === true,
    differsFrom(live),
    (site) => holding.has(site),
    (site) => equal(site.value, rendered),
    isMentionedWithParent,
    isUnderName,
    (site) => keysAbove(site).at(-1) === lastKey(leaf),
    ({ key }) => key === "tag",
  );
}

/** The names of the subcharts in which an object's template lies, the outermost first. */
export function subchartsOf({ document }: ManifestObject): string[] {
  const source = /^# Source: (.*)/m.exec(document.text)?.[1] ?? "";
  return Array.from(source.matchAll(/\/charts\/([^/]+)/g), ([, name = ""]) => name);
}

/** A subchart sees its own defaults, the globals, and what is written under its name. A variable may stand for any of these. */
export function scopeOf(object: ManifestObject, template: string | undefined): (site: Site) => boolean {
  const name = subchartsOf(object).at(-1);
  if (name === undefined) return () => true;
  const isOwnDefault = ({ file }: Site): boolean =>
    template !== undefined && isInside(template, join(dirname(file.path), "templates"));
  return (site) =>
    !site.within ||
    site.isVariable === true ||
    isOwnDefault(site) ||
    keysAbove(site).some((key) => key === name || key === "global");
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
