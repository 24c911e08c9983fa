import { basename, resolve } from "node:path";
import { arrayAt, dig, stringAt, stringsAt, type Pointer } from "../../base/json";
import { nearestNode } from "../../manifest/source-node";
import { readSourceFile, regionsAt, regionsOf, type Region } from "../source-file";
import { leafPointers, rewriteIn, siteAt, sitesIn, wholeLine, type Site, type SiteRole } from "../trace/site";
import type { Kustomization } from "./kustomization";

export const ROLES = {
  base: { label: "the base" },
  patch: { label: "the patch" },
  generator: { label: "the generator" },
  kustomization: { label: "the kustomization" },
  imagesEntry: { label: "the images entry" },
  replicasEntry: { label: "the replicas entry" },
} as const satisfies Record<string, SiteRole>;

const GENERATORS = ["configMapGenerator", "secretGenerator"];

/** Every value in one layer that may end up in the output, the last writer first. */
export function sitesOfLayer(layer: Kustomization): Site[] {
  const inFiles = (paths: readonly string[]): Region[] => paths.flatMap((path) => regionsAt(layer.disk, path));
  return [
    ...(layer.region ? [...ownSites(layer.region), ...generatorFileSites(layer, layer.region)] : []),
    ...inFiles(layer.patches.toReversed()).flatMap(patchSites),
    ...inFiles(layer.resources).flatMap((region) => sitesIn(region, ROLES.base)),
  ];
}

function ownSites(region: Region): Site[] {
  const value = region.root.value;
  const sites = leafPointers(region.root).flatMap((pointer): Site[] => {
    const [section = "", index = 0] = pointer;
    const site = { ...siteAt(region, pointer, ROLES.kustomization), within: undefined, objectName: undefined };
    const objectName = stringAt(value, section, index, "name");
    if (section === "images") return site.key === "name" ? [] : [{ ...site, key: "image", role: ROLES.imagesEntry }];
    if (section === "replicas") {
      const rewrite: Site["rewrite"] = (count) =>
        rewriteIn(region, count === undefined ? [section, index] : pointer, count);
      return site.key === "count" ? [{ ...site, key: "replicas", role: ROLES.replicasEntry, objectName, rewrite }] : [];
    }
    if (site.key === "literals") return [{ ...assignment(site), role: ROLES.generator, objectName }];
    return site.key === "patch" || site.key === "patchesStrategicMerge" ? inlinePatchSites(region, pointer) : [site];
  });
  // Within a layer, patches apply in order, and the images and replicas entries after them.
  const isEntry = ({ role }: Site): boolean => role === ROLES.imagesEntry || role === ROLES.replicasEntry;
  return [...sites.filter(isEntry), ...sites.filter((site) => !isEntry(site)).toReversed()];
}

/** The value in `KEY=value`. */
function assignment(site: Site): Site {
  const text = stringAt(site.value) ?? "";
  const key = text.slice(0, Math.max(text.indexOf("="), 0));
  const value = text.slice(key.length + 1).replace(/^(["'])(.*)\1$/, "$2");
  return {
    ...site,
    key,
    value,
    rewrite: (next) => site.rewrite(next === undefined ? undefined : `${key}=${stringAt(next) ?? ""}`),
  };
}

export function inlinePatchSites(region: Region, pointer: Pointer): Site[] {
  return regionsInText(region, pointer).flatMap(patchSites);
}

/** The documents in a block of text that stands in another document. */
export function regionsInText(region: Region, pointer: Pointer): Region[] {
  const { style, body } = nearestNode(region.root, pointer);
  const start = region.text.indexOf("\n", body.start) + 1;
  if (style !== "multiline" || start === 0) return [];
  return regionsOf(region.file, region.offset + start, region.offset + body.end);
}

function patchSites(region: Region): Site[] {
  const operations = region.root.value;
  if (!Array.isArray(operations)) return sitesIn(region, ROLES.patch);
  // In a JSON patch, the path names the field that `value` sets.
  return leafPointers(region.root)
    .filter((pointer) => pointer[1] === "value")
    .toReversed()
    .map((pointer) => {
      const site = siteAt(region, pointer, ROLES.patch);
      const [index = 0] = pointer;
      const segments = (stringAt(operations, index, "path") ?? "")
        .split("/")
        .filter((segment) => !/^(\d+|-)$/.test(segment));
      const key = pointer.slice(2).some((step) => typeof step === "string")
        ? site.key
        : (segments.at(-1) ?? "").replaceAll("~1", "/").replaceAll("~0", "~");
      return {
        ...site,
        key,
        rewrite: (value) => rewriteIn(region, value === undefined && pointer.length === 2 ? [index] : pointer, value),
      };
    });
}

function generatorFileSites({ disk, folder }: Kustomization, region: Region): Site[] {
  return GENERATORS.flatMap((section) => arrayAt(region.root.value, section)).flatMap((generator) => {
    const common = { role: ROLES.generator, objectName: stringAt(generator, "name") };
    const variables = [...stringsAt(generator, "envs"), ...stringsAt([dig(generator, "env") ?? null])].flatMap(
      (path) => {
        const file = readSourceFile(disk, resolve(folder, path));
        return Array.from(file.text.matchAll(/^[ \t]*[\w.-]+=.*/gm), ({ 0: line, index: start }) => {
          const end = start + line.length;
          const rewrite: Site["rewrite"] = (next) =>
            file.text.slice(0, start) +
            (next === undefined
              ? file.text.slice(end).replace(/^\r?\n/, "")
              : `${stringAt(next) ?? ""}${file.text.slice(end)}`);
          return assignment({ ...common, file, span: { start, end }, key: "", value: line.trimStart(), rewrite });
        });
      },
    );
    const wholeFiles = stringsAt(generator, "files").map((entry): Site => {
      const path = entry.slice(entry.indexOf("=") + 1);
      const file = readSourceFile(disk, resolve(folder, path));
      const key = entry.includes("=") ? entry.slice(0, entry.indexOf("=")) : basename(path);
      return { ...common, file, span: wholeLine(file, 1), key, value: file.text, rewrite: (next) => stringAt(next) };
    });
    return [...variables, ...wholeFiles];
  });
}

/** The entry that declares a generated object, by the longest name that the rendered one holds. */
export function generatorEntry(region: Region, kind: string, renderedName: string): Pointer | undefined {
  const section = GENERATORS[["ConfigMap", "Secret"].indexOf(kind)] ?? "";
  const names = arrayAt(region.root.value, section).map((generator) => stringAt(generator, "name") ?? "");
  const [best] = names.filter((name) => renderedName.includes(name)).sort((a, b) => b.length - a.length);
  return best === undefined ? undefined : [section, names.indexOf(best), "name"];
}

/** Tells whether a site sets what a patch or an images entry chooses its targets by: a label, an annotation or an image. */
export function steersOverlay(sites: readonly Site[]): (site: Site) => boolean {
  const wordsIn = (texts: readonly (string | undefined)[]): Set<string> =>
    new Set(texts.flatMap((text) => text?.match(/[\w./-]+/g) ?? []));
  const selectors = sites.filter(({ key }) => key === "labelSelector" || key === "annotationSelector");
  const selected = wordsIn(selectors.map(({ value }) => stringAt(value)));
  const withImages = new Set(sites.filter(({ role }) => role === ROLES.imagesEntry).map(({ file }) => file.text));
  const named = wordsIn([...withImages]);
  return ({ key, role, value }) =>
    key === "image"
      ? role !== ROLES.imagesEntry && named.has(/([\w./-]+)(:[\w.-]+)?(@.*)?$/.exec(stringAt(value) ?? "")?.[1] ?? "")
      : selected.has(key);
}
