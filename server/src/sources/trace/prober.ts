import { differences, isWithin } from "../../fields/differences";
import {
  dig,
  equal,
  isObject,
  stringAt,
  stringifyJson,
  withoutField,
  withValue,
  type Json,
  type Pointer,
} from "../../fields/json";
import type { ManifestObject } from "../../manifest/document";
import type { ManifestFile } from "../../manifest/manifest-file";
import { pointerAt } from "../../manifest/source-node";
import type { SourceFile } from "../disk";
import { pathKey } from "../paths";
import { SourceError } from "../source";
import type { FileEdit, Place, RenderedField } from "./rendering";
import { lastKey, placeOfSite, siteAt, type Site } from "./site";

const MAX_PROBES = 8;
const TOKEN = { text: "fieldwiseprobe", number: 7919 };

export function objectsOf(manifest: ManifestFile): ManifestObject[] {
  return manifest.entries.map(({ entry }) => entry).filter((entry) => entry.type === "object");
}

/** The value itself, and what it says if it is base64, as in a Secret. */
function readings(value: Json | undefined): string[] {
  if (typeof value === "string") return [value, Buffer.from(value, "base64").toString()];
  return value === undefined ? [] : [stringifyJson(value)];
}

export function couldFeed(site: Site, rendered: Json | undefined): boolean {
  if (typeof site.value === "object" || site.value === "") return equal(site.value, rendered);
  const part = String(site.value);
  return typeof rendered !== "object" && readings(rendered).some((text) => text.includes(part));
}

/** A site that a trial render has shown to feed a field, and the value inside that field which changed with it. */
export interface ConfirmedSite {
  readonly site: Site;
  readonly leaf: Pointer;
}

/** Finds out which site feeds which field, by putting a unique value into a copy of the sources and rendering again. */
export class Prober {
  readonly objects: readonly ManifestObject[];
  private readonly probes = new Map<Site, Promise<RenderedField[]>>();

  constructor(
    manifest: ManifestFile,
    private readonly renderWith: (changed: ReadonlyMap<string, string>) => Promise<ManifestFile>,
    private readonly isUnstable: (field: RenderedField) => boolean = () => false,
  ) {
    this.objects = objectsOf(manifest);
  }

  /** Renders with one file changed. The objects come back in the order of the originals; undefined if the render fails. */
  async trial(file: SourceFile, text: string): Promise<readonly ManifestObject[] | undefined> {
    try {
      const objects = objectsOf(await this.renderWith(new Map([[file.path, text]])));
      if (objects.length !== this.objects.length) return undefined;
      const nameOf = ({ kind, value }: ManifestObject): string =>
        [kind, stringAt(value, "metadata", "namespace"), stringAt(value, "metadata", "name")].join();
      const byName = new Map(objects.map((object) => [nameOf(object), object]));
      return objects.map((object, index) => byName.get(nameOf(this.objects[index] ?? object)) ?? object);
    } catch (error) {
      if (error instanceof SourceError) return undefined;
      throw error;
    }
  }

  /** The rendered fields in which a value written at the site turns up. */
  fedBy(site: Site): Promise<RenderedField[]> {
    const known = this.probes.get(site) ?? this.probe(site);
    this.probes.set(site, known);
    return known;
  }

  private async probe(site: Site): Promise<RenderedField[]> {
    const { value } = site;
    const token = typeof value === "number" ? TOKEN.number : TOKEN.text;
    const text = site.rewrite(Array.isArray(value) ? [token] : isObject(value) ? { [token]: token } : token);
    const changed = text === undefined ? undefined : await this.trial(site.file, text);
    return (changed ?? []).flatMap((probed, index) => {
      const object = this.objects[index] ?? probed;
      return differences(object.value, probed.value)
        .filter(({ right }) => readings(right).some((reading) => reading.includes(String(token))))
        .map(({ pointer, left }) => ({ object, pointer: left === undefined ? pointer.slice(0, -1) : pointer }));
    });
  }

  /** The first candidate that is seen to feed the field. `candidates` lists the sites for a leaf, the likeliest first. */
  async siteFeeding(
    { object, pointer }: RenderedField,
    live: Json | undefined,
    candidates: (leaf: Pointer) => readonly Site[],
  ): Promise<ConfirmedSite | undefined> {
    const leaf = [...pointer, ...firstDifferingLeaf(dig(object.value, ...pointer), live)];
    for (const site of candidates(leaf).slice(0, MAX_PROBES)) {
      const fed = await this.fedBy(site);
      if (fed.some((field) => field.object === object && equal([...field.pointer], [...leaf]))) return { site, leaf };
    }
    return undefined;
  }

  /** The fields fed from a place in a file. A key that opens a block stands for what its first value feeds. */
  async fieldsAt(sites: readonly Site[], file: string, offset: number): Promise<RenderedField[]> {
    const key = pathKey(file);
    const inFile = sites.filter((site) => pathKey(site.file.path) === key);
    const exact = inFile.find(({ span }) => offset >= span.start && offset <= span.end);
    if (exact) return this.fedBy(exact);
    for (const site of inFile) {
      const { region, pointer = [] } = site.within ?? {};
      const block = region ? pointerAt(region.root, offset - region.offset) : [];
      if (block.length === 0 || !isWithin(pointer, block)) continue;
      const fields = await this.fedBy(site);
      const depth = pointer.length - block.length;
      return fields
        .filter((field) => endsAlike(field.pointer, pointer, depth))
        .map((field) => ({ ...field, pointer: field.pointer.slice(0, field.pointer.length - depth) }));
    }
    return [];
  }

  /** The first of the texts with which the output differs in exactly this field. */
  async verifiedEdit(
    { object, pointer }: RenderedField,
    value: Json | undefined,
    attempts: readonly (readonly [SourceFile, string | undefined])[],
  ): Promise<FileEdit | undefined> {
    const wanted = value === undefined ? withoutField(object.value, pointer) : withValue(object.value, pointer, value);
    for (const [file, after] of attempts) {
      const changed = after === undefined ? undefined : await this.trial(file, after);
      const isAsWanted = (original: ManifestObject, index: number): boolean =>
        differences(original === object ? wanted : original.value, changed?.[index]?.value).every(({ pointer: at }) =>
          this.isUnstable({ object: original, pointer: at }),
        );
      if (after !== undefined && changed && this.objects.every(isAsWanted))
        return { file: file.path, before: file.text, after };
    }
    return undefined;
  }
}

/** In a list or map, the first value that differs from the live one, or else the first. */
function firstDifferingLeaf(value: Json | undefined, live: Json | undefined): Pointer {
  if (typeof value !== "object" || value === null) return [];
  const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(value);
  const key = keys.find((candidate) => !equal(dig(value, candidate), dig(live, candidate))) ?? keys[0];
  return key === undefined ? [] : [key, ...firstDifferingLeaf(dig(value, key), dig(live, key))];
}

function endsAlike(a: Pointer, b: Pointer, depth: number): boolean {
  const ending = (pointer: Pointer): string =>
    pointer
      .slice(pointer.length - depth)
      .map((key) => (typeof key === "number" ? "" : key))
      .join("\n");
  return a.length > depth && b.length > depth && ending(a) === ending(b);
}

/** For a field that is a list or map: the block in the source that holds the feeding value. */
export function siteOfField({ site, leaf }: ConfirmedSite, pointer: Pointer): Site {
  const depth = leaf.length - pointer.length;
  if (depth === 0 || !site.within || !endsAlike(leaf, site.within.pointer, depth)) return site;
  return siteAt(site.within.region, site.within.pointer.slice(0, -depth), site.role);
}

export function placeOfConfirmedSite(feeder: ConfirmedSite, pointer: Pointer): Place {
  return placeOfSite(siteOfField(feeder, pointer));
}

/** The file's text with the site changed so that the field becomes `live`. A site may supply just a part, such as a tag. */
export function rewriteTowards(site: Site, rendered: Json | undefined, live: Json): string | undefined {
  if (
    equal(site.value, rendered) ||
    typeof rendered !== "string" ||
    typeof live !== "string" ||
    typeof site.value === "object"
  )
    return site.rewrite(live);
  const part = String(site.value);
  const at = rendered.lastIndexOf(part);
  const [before, after] = [rendered.slice(0, at), rendered.slice(at + part.length)];
  if (at < 0 || !live.startsWith(before) || !live.endsWith(after)) return undefined;
  return site.rewrite(live.slice(before.length, live.length - after.length));
}

/** Orders by a list of tests, the first of which weighs most. Ties keep their order. */
export function ranked(sites: readonly Site[], ...tests: readonly ((site: Site) => boolean)[]): Site[] {
  const score = (site: Site): number => tests.reduce((sum, test) => 2 * sum + Number(test(site)), 0);
  return sites
    .map((site) => ({ site, score: score(site) }))
    .sort((a, b) => b.score - a.score)
    .map(({ site }) => site);
}

/** Whether the site's part of the value is what differs from the live one. */
export function differsFrom(live: Json | undefined): (site: Site) => boolean {
  return (site) => typeof live !== "string" || !couldFeed(site, live);
}

export function namesKey(leaf: Pointer): (site: Site) => boolean {
  return ({ key }) => key === lastKey(leaf);
}
