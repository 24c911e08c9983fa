import { sortedBy } from "../../base/groups";
import { equal, type Json, type Pointer } from "../../base/json";
import { readings } from "./markers";
import { lastKey, type Site } from "./site";

export function couldFeed(site: Pick<Site, "value">, rendered: Json | undefined): boolean {
  if (typeof site.value === "object" || site.value === "") return equal(site.value, rendered);
  const part = String(site.value);
  return typeof rendered !== "object" && readings(rendered).some((text) => text.includes(part));
}

/** Orders by a list of tests, the first of which weighs most. Ties keep their order. */
export function ranked(sites: readonly Site[], ...tests: readonly ((site: Site) => boolean)[]): Site[] {
  const score = (site: Site): number => tests.reduce((sum, test) => 2 * sum + Number(test(site)), 0);
  return sortedBy(sites, (site) => -score(site));
}

/** Whether the site's part of the value is what differs from the live one. */
export function differsFrom(live: Json | undefined): (site: Site) => boolean {
  return (site) => typeof live !== "string" || !couldFeed(site, live);
}

export function namesKey(leaf: Pointer): (site: Site) => boolean {
  return ({ key }) => key === lastKey(leaf);
}
