import { ignoring } from "../../base/errors";
import { dig, equal, keysOf, type Json, type Pointer } from "../../base/json";
import { withoutField, withValue } from "../../base/json-edits";
import { differences, isWithin, type Difference } from "../../fields/differences";
import { nameOf, qualifiedName } from "../../fields/identity";
import { textsIn } from "../../fields/secret";
import type { ManifestObject } from "../../manifest/document";
import { objectsOf, type ManifestFile } from "../../manifest/manifest-file";
import { pointerAt } from "../../manifest/source-node";
import { pathKey } from "../../system/paths";
import { SourceError } from "../program";
import type { Changes } from "../source-file";
import { isChecksum, type Frame } from "./markers";
import { Probes, type ProbeRules } from "./probes";
import type { Edit, Place, RenderedField } from "./rendering";
import { lastKey, placeOfSite, siteAt, type Rewrite, type Site } from "./site";

const MAX_CANDIDATES = 8;

/** For each object, the same one in another render. One whose name changed is known by its place, if the count is the same. */
export function twinsOf(
  objects: readonly ManifestObject[],
  others: readonly ManifestObject[],
): (ManifestObject | undefined)[] {
  const keyOf = ({ kind, value }: ManifestObject): string => `${kind} ${qualifiedName(value)}`;
  const byKey = new Map(others.map((other) => [keyOf(other), other]));
  return objects.map(
    (object, index) => byKey.get(keyOf(object)) ?? (others.length === objects.length ? others[index] : undefined),
  );
}

/** Lists the sites that may feed a leaf, the likeliest first. */
export type Candidates = (leaf: Pointer) => readonly Site[];

/** A site that a trial render has shown to feed a field, and the value inside that field which changed with it. */
export interface ConfirmedSite {
  readonly site: Site;
  readonly leaf: Pointer;
  readonly frame?: Frame;
}

/** What the site must hold for the string to become `wanted`. Undefined if that takes a change outside the site. */
function partWithin([before, after]: Frame, wanted: string): string | undefined {
  const fits = wanted.length >= before.length + after.length && wanted.startsWith(before) && wanted.endsWith(after);
  return fits ? wanted.slice(before.length, wanted.length - after.length) : undefined;
}

/** An empty site holds none, and nor does one whose part stands in the same place in the wanted string. */
function holdsDifference({ value }: Site, [before, after]: Frame, wanted: string): boolean {
  if (value === "" || typeof value === "object") return false;
  const part = String(value);
  const startsAlike = after !== "" && wanted.startsWith(before + part + after.slice(0, 1));
  return !startsAlike && !(before !== "" && wanted.endsWith(before.slice(-1) + part + after));
}

/** Finds out which site feeds which field, by putting a unique value into a copy of the sources and rendering again. */
export class Prober {
  readonly objects: readonly ManifestObject[];
  readonly probes: Probes;

  constructor(
    manifest: ManifestFile,
    private readonly renderWith: (changed: Changes) => Promise<ManifestFile>,
    private readonly rules: ProbeRules = {},
  ) {
    this.objects = objectsOf(manifest);
    this.probes = new Probes(this.objects, (changed) => this.trial(changed), rules);
  }

  /** Renders with some files changed. The objects come back in the order of the originals; undefined if the render fails. */
  trial(changed: Changes): Promise<readonly ManifestObject[] | undefined> {
    return this.twinsIn(this.renderWith(changed));
  }

  async twinsIn(render: Promise<ManifestFile>): Promise<readonly ManifestObject[] | undefined> {
    const manifest = await render.catch(ignoring(SourceError));
    const objects = manifest && objectsOf(manifest);
    if (objects?.length !== this.objects.length) return undefined;
    return twinsOf(this.objects, objects).flatMap((twin) => twin ?? []);
  }

  /**
   * Of the candidates that are seen to feed the field, the first at which an edit can give it the live value, or else
   * the first whose part differs from that.
   */
  async siteFeeding(
    { object, pointer }: RenderedField,
    live: Json | undefined,
    candidates: Candidates,
  ): Promise<ConfirmedSite | undefined> {
    const leaf = leafToTrace({ object, pointer }, live);
    const wanted = dig(live, ...leaf.slice(pointer.length));
    let first: ConfirmedSite | undefined;
    const sites = candidates(leaf).slice(0, MAX_CANDIDATES);
    for (const [index, site] of sites.entries()) {
      // The likeliest is mostly right. If it is not, all the others share the next render.
      const fields = await this.probes.fedBy(site, object, index === 0 ? [] : sites.slice(index + 1));
      const fed = fields.find((field) => equal([...field.pointer], [...leaf]));
      if (!fed) continue;
      const { frame } = fed;
      if (!frame || typeof wanted !== "string" || partWithin(frame, wanted) !== undefined) return { site, leaf, frame };
      if (holdsDifference(site, frame, wanted)) first ??= { site, leaf, frame };
    }
    return first;
  }

  /** A guess at what `siteFeeding` will find. It takes no render. */
  likelyPlace(field: RenderedField, live: Json | undefined, candidates: Candidates): Place | undefined {
    const leaf = leafToTrace(field, live);
    const [site] = candidates(leaf);
    return site && placeOfConfirmedSite({ site, leaf }, field.pointer);
  }

  /** The fields fed from a place in a file. A key that opens a block stands for what its first value feeds. */
  async fieldsAt(sites: readonly Site[], file: string, offset: number): Promise<RenderedField[]> {
    const key = pathKey(file);
    const inFile = sites.filter((site) => pathKey(site.file.path) === key);
    const exact = inFile.find(({ span }) => offset >= span.start && offset <= span.end);
    if (exact) return this.probes.fedBy(exact);
    for (const site of inFile) {
      const { region, pointer = [] } = site.within ?? {};
      const block = region ? pointerAt(region.root, offset - region.offset) : [];
      if (block.length === 0 || !isWithin(pointer, block)) continue;
      const fields = await this.probes.fedBy(site);
      const depth = pointer.length - block.length;
      return fields
        .filter((field) => endsAlike(field.pointer, pointer, depth))
        .map((field) => ({ ...field, pointer: field.pointer.slice(0, field.pointer.length - depth) }));
    }
    return [];
  }

  /** The first of the texts with which the output differs in exactly this field, checksums of it aside. */
  async verifiedEdit(
    { object, pointer, mayRepeat }: RenderedField,
    value: Json | undefined,
    attempts: readonly Rewrite[],
  ): Promise<Edit> {
    const wanted = value === undefined ? withoutField(object.value, pointer) : withValue(object.value, pointer, value);
    const isTheField = (field: RenderedField): boolean =>
      field.object === object && (isWithin(field.pointer, pointer) || isWithin(pointer, field.pointer));
    const isRepetition = ({ left, right }: Difference): boolean =>
      mayRepeat === true && equal(right, value) && equal(textsIn(left), textsIn(dig(object.value, ...pointer)));
    let whyNot = "no single-line edit produces that value.";
    for (const [file, after] of attempts) {
      const changed = after === undefined ? undefined : await this.trial(new Map([[file.path, after]]));
      if (after === undefined || !changed) continue;
      const unwanted = this.objects.flatMap((original, index) =>
        differences(original === object ? wanted : original.value, changed[index]?.value)
          .map((difference) => ({ ...difference, object: original }))
          .filter(
            (field) =>
              !this.rules.isUnstable?.(field) && (isTheField(field) || !(isChecksum(field) || isRepetition(field))),
          ),
      );
      const [other] = unwanted;
      if (!other) return { file: file.path, before: file.text, after };
      if (!unwanted.some(isTheField))
        whyNot = `the same line also sets ${lastKey(other.pointer)} of ${other.object.kind}/${nameOf(other.object.value)}.`;
    }
    return { whyNot };
  }
}

/** The single value that stands for a field, which may be a list or map. */
function leafToTrace({ object, pointer }: RenderedField, live: Json | undefined): Pointer {
  return [...pointer, ...firstDifferingLeaf(dig(object.value, ...pointer), live)];
}

/** In a list or map, the first value that differs from the live one, or else the first. */
function firstDifferingLeaf(value: Json | undefined, live: Json | undefined): Pointer {
  const keys = keysOf(value);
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
function siteOfField({ site, leaf }: ConfirmedSite, pointer: Pointer): Site {
  const depth = leaf.length - pointer.length;
  if (depth === 0 || !site.within || !endsAlike(leaf, site.within.pointer, depth)) return site;
  return siteAt(site.within.region, site.within.pointer.slice(0, -depth), site.role);
}

export function placeOfConfirmedSite(feeder: ConfirmedSite, pointer: Pointer): Place {
  return placeOfSite(siteOfField(feeder, pointer));
}

/** The text of the site's file, changed so that the field gets the value or goes. A site may supply just a part, such as a tag. */
export function rewriteTowards(
  confirmed: ConfirmedSite,
  pointer: Pointer,
  value: Json | undefined,
): string | undefined {
  const { site, leaf, frame } = confirmed;
  if (!frame || leaf.length > pointer.length || typeof value !== "string")
    return siteOfField(confirmed, pointer).rewrite(value);
  const part = partWithin(frame, value);
  return part === undefined ? undefined : site.rewrite(part);
}
