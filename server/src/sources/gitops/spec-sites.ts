// The values in a definition's files, as candidates for the fields of what it deploys.
import { stringAt, stringifyJson, type Json } from "../../base/json";
import { kindOf } from "../../fields/identity";
import type { Files } from "../../system/files";
import { inlinePatchSites, regionsInText, ROLES } from "../kustomize/sites";
import type { Definition } from "../source";
import { regionsAt, regionsOf } from "../source-file";
import { sitesIn, type Site } from "../trace/site";

const ROLE_OF = {
  variable: { label: "the variable" },
  values: { label: "the values" },
  override: { label: "the override file" },
  parameter: { label: "the parameter" },
} as const;

export function specSites(definition: Definition): Site[] {
  const role = { label: `the ${kindOf(definition.value)}` };
  return definition.sites().flatMap((site): Site[] => {
    const { pointer = [], region } = site.within ?? {};
    if (pointer[0] === "spec") return sitesOfSetting({ ...site, role });
    // What stands in a JSON patch or in a variable may end up anywhere in the spec.
    return !region || Array.isArray(region.root.value) ? [site] : [];
  });
}

/** The values in a file that overrides the source of an Application. */
export function overrideSites(disk: Files, path: string): Site[] {
  return regionsAt(disk, path).flatMap((region) => sitesIn(region, ROLE_OF.override).flatMap(sitesOfSetting));
}

function sitesOfSetting(site: Site): Site[] {
  if (!site.within) return [site];
  const { region, pointer } = site.within;
  // It does not stand under the same keys as in the output, nor is it meant for the object whose name it has.
  const loose = { ...site, within: undefined, objectName: undefined };
  const holder = pointer.slice(0, -1);
  const name = stringAt(region.root.value, ...holder, "name");
  if (site.key === "values" && typeof site.value === "string" && holder.at(-1) === "helm")
    return regionsInText(region, pointer).flatMap((values) => sitesIn(values, ROLE_OF.values));
  if (pointer.includes("values") || pointer.includes("valuesObject")) return [{ ...site, role: ROLE_OF.values }];
  if (site.key === "patch") return inlinePatchSites(region, pointer);
  if (holder.at(-1) === "substitute") return [asVariable({ ...loose, role: ROLE_OF.variable })];
  if (holder.at(-2) === "parameters" && site.key === "value")
    return [asVariable({ ...loose, role: ROLE_OF.parameter, key: name?.split(".").at(-1) ?? "" })];
  if (pointer.includes("images")) return site.key === "name" ? [] : [imageSite(loose)];
  return [site.key === "count" ? { ...loose, key: "replicas", role: ROLES.replicasEntry, objectName: name } : loose];
}

/** The values of a ConfigMap that holds variables, or whole values files. */
export function dataSites(definition: Definition, holds: "variables" | "values"): Site[] {
  return definition.sites().flatMap((site): Site[] => {
    const isData = site.role === ROLES.generator || site.within?.pointer[0] === "data";
    if (!isData) return [];
    const documents = holds === "variables" ? [] : documentsAt(site);
    if (documents.length > 0) return documents;
    return [asVariable({ ...site, within: undefined, objectName: undefined, role: ROLE_OF.variable })];
  });
}

function documentsAt({ within, file, value }: Site): Site[] {
  const regions = within ? regionsInText(within.region, within.pointer) : value === file.text ? regionsOf(file) : [];
  return regions.flatMap((region) => sitesIn(region, ROLE_OF.values));
}

/** A variable holds text, whatever the field that it feeds holds. */
function asVariable(site: Site): Site {
  const asText = (value: Json | undefined): string | undefined =>
    value === undefined || typeof value === "string" ? value : stringifyJson(value);
  return { ...site, isVariable: true, rewrite: (value) => site.rewrite(asText(value)) };
}

/** Argo CD writes an entry as one text, `old=new:tag`. */
function imageSite(site: Site): Site {
  const entry = { ...site, key: "image", role: ROLES.imagesEntry };
  const text = stringAt(site.value);
  if (site.key !== "images" || text === undefined) return entry;
  // After `=` stands the whole new image, unless a `*` keeps the name.
  const start = /=[^*]/.test(text) ? text.indexOf("=") + 1 : text.search(/(?<=[:@])[^/]*$/);
  if (start < 0) return entry;
  const rewrite: Site["rewrite"] = (value) =>
    site.rewrite(value === undefined ? undefined : text.slice(0, start) + (stringAt(value) ?? ""));
  return { ...entry, value: text.slice(start), rewrite };
}
