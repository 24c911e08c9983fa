// Sets a value in a release's own values, so that the chart and the files which other releases share stay as they are.
import { basename, join } from "node:path";
import { dig, equal, objectAt, type Json, type JsonObject, type Pointer } from "../../../base/json";
import { withValue } from "../../../base/json-edits";
import { differences, isWithin } from "../../../fields/differences";
import { blockYaml } from "../../../manifest/write-value";
import { isFile } from "../../../system/files";
import { includesPath, isInside, samePath } from "../../../system/paths";
import { readSourceFile, regionsOf, sourceFileOf } from "../../source-file";
import { rewriteTowards, type ConfirmedSite } from "../../trace/prober";
import type { RenderedField } from "../../trace/rendering";
import { settingIn, sitesIn, spellingsOf, type Rewrite } from "../../trace/site";
import { isInEveryRelease, isValuesFile } from "../chart";
import type { Upgrade } from "../upgrade";
import { candidatesAmong, subchartsOf } from "./candidates";

/** One value to give the chart. */
export interface Override {
  readonly keys: Pointer;
  readonly value: Json;
}

const MAX_GUESSES = 4;
const IN_HELM_RELEASE = ["spec", "values"];

/** The rewrites that set the value in the release's last values file, or else in its definition. */
export function rewritesFor(upgrade: Upgrade, { keys, value }: Override): Rewrite[] {
  const path = ownValuesFile(upgrade);
  return spellingsOf(value).flatMap((spelled): Rewrite[] => {
    if (path === undefined) return upgrade.driver?.settingValue?.(keys, spelled) ?? [];
    const [file, values] = [readSourceFile(upgrade.disk, path), withValue({}, keys, spelled)];
    const region = regionsOf(file).at(-1);
    if (region) return [settingIn(region, values, keys)];
    const lineEnd = file.text.includes("\r\n") ? "\r\n" : "\n";
    return [[file, file.text.replace(/(?<=[^\n])$/, lineEnd) + blockYaml(values).replaceAll("\n", lineEnd)]];
  });
}

export function ownValuesFile({ disk, values, feeder }: Upgrade): string | undefined {
  const fed = feeder?.sites.map(({ file }) => file.path).filter(isValuesFile) ?? [];
  return [...values, ...fed.toReversed()].findLast(
    (file) => isFile(disk, file) && !isInEveryRelease(disk, file) && !/secret|sops|\.enc\./i.test(basename(file)),
  );
}

/** The value that has the same effect as an edit of the site. Undefined if the site is the release's own. */
export function overrideOfSite(
  upgrade: Upgrade,
  confirmed: ConfirmedSite,
  field: RenderedField,
  live: Json,
): Override | undefined {
  const { disk, chart, values, driver } = upgrade;
  const { file, within } = confirmed.site;
  const isOfDefinition = driver !== undefined && isWithin(within?.pointer ?? [], IN_HELM_RELEASE);
  const isShared = isInEveryRelease(disk, file.path) || includesPath(values, file.path) || isOfDefinition;
  const text = isShared ? rewriteTowards(confirmed, field.pointer, live) : undefined;
  if (!within || text === undefined || samePath(file.path, ownValuesFile(upgrade) ?? "")) return undefined;
  const edited = regionsOf(sourceFileOf(file.path, text)).find(({ offset }) => offset === within.region.offset);
  const [before, after] = [within.region, edited].map((one) =>
    objectAt(one?.root.value, ...(isOfDefinition ? IN_HELM_RELEASE : [])),
  );
  const [first = [], ...others] = differences(before, after).map(({ pointer }) => pointer);
  const shared = first.filter((_, length) => others.every((other) => isWithin(other, first.slice(0, length + 1))));
  const override = overrideAt(after ?? {}, shared);
  // A parent chart sets a subchart's values under the name that the subchart has in the output.
  const isOfSubchart = isInside(file.path, join(chart, "charts")) && shared[0] !== "global";
  const names = isOfSubchart ? subchartsOf(field.object) : [];
  return override && { ...override, keys: [...names, ...override.keys] };
}

/** Where no file sets the field: the keys that its line in the template names, then the likeliest of a packed chart's defaults. */
export function guessedOverrides(field: RenderedField, live: Json, templateLine: string, defaults: string): Override[] {
  const rendered = dig(field.object.value, ...field.pointer);
  const named = Array.from(templateLine.matchAll(/\.Values((?:\.\w+)+)/g), ([, keys = ""]) => keys.slice(1).split("."));
  const sites = regionsOf(sourceFileOf("", defaults)).flatMap((region) => sitesIn(region, { label: "the defaults" }));
  return [
    ...named.map((keys) => ({ keys, value: keys.at(-1) === "tag" ? (partOf("", rendered, live) ?? live) : live })),
    ...candidatesAmong(sites, field, live, "").flatMap(({ value, within }) => {
      const wanted = partOf(value, rendered, live);
      if (!within || wanted === undefined) return [];
      return overrideAt(withValue(objectAt(within.region.root.value), within.pointer, wanted), within.pointer) ?? [];
    }),
  ].slice(0, MAX_GUESSES);
}

/** What a value that supplies a part of the field has to become. An empty one is taken for the tag of an image. */
function partOf(value: Json, rendered: Json | undefined, live: Json): Json | undefined {
  if (equal(value, rendered) || typeof rendered !== "string" || typeof live !== "string") return live;
  const part = typeof value === "object" || value === "" ? rendered.replace(/.*:/, "") : String(value);
  const start = rendered.lastIndexOf(part);
  const [before, after] = [rendered.slice(0, start), rendered.slice(start + part.length)];
  const fits = start >= 0 && live.startsWith(before) && live.endsWith(after);
  return fits ? live.slice(before.length, live.length - after.length) : undefined;
}

/** Helm replaces a list as a whole, so a change inside one sets all of it. */
function overrideAt(values: JsonObject, pointer: Pointer): Override | undefined {
  const item = pointer.findIndex((key) => typeof key === "number");
  const keys = item < 0 ? pointer : pointer.slice(0, item);
  const value = dig(values, ...keys);
  return keys.length > 0 && value !== undefined ? { keys, value } : undefined;
}
