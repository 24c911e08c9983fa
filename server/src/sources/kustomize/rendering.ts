import { resolve } from "node:path";
import { isSameList } from "../../base/groups";
import { dig, equal, stringAt, type Json, type Pointer } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { once } from "../../base/memo";
import { annotationOf, nameOf } from "../../fields/identity";
import type { ManifestObject } from "../../manifest/document";
import type { ManifestFile } from "../../manifest/manifest-file";
import { samePath } from "../../system/paths";
import { NO_CHANGES, regionsOf, sourceFileOf, type Changes, type Region } from "../source-file";
import { placeOfConfirmedSite, Prober, rewriteTowards, type ConfirmedSite } from "../trace/prober";
import { couldFeed, differsFrom, namesKey, ranked } from "../trace/ranking";
import type { Edit, FixKind, Place, RenderedField, Rendering, Trace, Uncertainty } from "../trace/rendering";
import {
  counterpart,
  holdsVariable,
  insertIn,
  isFilledIn,
  kindSitesAmong,
  placeOfSite,
  spanIn,
  spellingsOf,
  type Rewrite,
  type Site,
} from "../trace/site";
import { isInBase, patchesFor } from "./patches";
import { ORIGIN_ANNOTATION, type Recipe } from "./recipe";
import { generatorEntry, ROLES, sitesOfLayer, steersOverlay } from "./sites";

/** The document that an object starts from and, for a generated one, its entry in there. */
interface Origin {
  readonly region: Region;
  readonly generator?: Pointer;
}

/** The output of layers of files, traced back to their lines. */
export class OverlayRendering implements Rendering {
  private readonly allSites = once(() => [...this.recipe.outerSites(), ...this.recipe.layers.flatMap(sitesOfLayer)]);
  private readonly prober: Prober;
  private annotated: Promise<readonly ManifestObject[] | undefined> | undefined;

  constructor(
    readonly recipe: Recipe,
    readonly manifest: ManifestFile,
  ) {
    this.prober = new Prober(manifest, (changed) => recipe.render(changed), {
      steering: once(() => steersOverlay(this.sites)),
    });
  }

  /** The last writer first. */
  get sites(): readonly Site[] {
    return this.allSites();
  }

  uncertainties(): readonly Uncertainty[] {
    return [];
  }

  renderWith(changed: Changes): Promise<ManifestFile> {
    return this.recipe.render(changed);
  }

  async trace(field: RenderedField, live: Json | undefined): Promise<Trace> {
    const confirmed = await this.siteFeeding(field, live);
    if (!confirmed)
      return { ...(await this.origin({ ...field, pointer: field.pointer.slice(0, -1) })), confirmed: false };
    const place = placeOfConfirmedSite(confirmed, field.pointer);
    const related = (await this.overridden(field, confirmed))
      .map((site) => placeOfConfirmedSite({ ...confirmed, site }, field.pointer))
      .filter(({ file, span }) => !samePath(file, place.file) || span.start !== place.span.start);
    return { place, confirmed: true, related };
  }

  async origin(field: RenderedField): Promise<Trace> {
    const place = this.placeIn(await this.originOf(field.object), field);
    return { place, confirmed: (await this.annotated) !== undefined, related: [] };
  }

  likelyPlace(field: RenderedField, live: Json | undefined): Place {
    const place = this.prober.likelyPlace(field, live, (leaf) => this.candidates(field.object, leaf, live));
    return place ?? this.likelyOrigin(field);
  }

  likelyOrigin(field: RenderedField): Place {
    return this.placeIn(this.likelyOriginOf(field.object), field);
  }

  private placeIn(origin: Origin | undefined, { object, pointer }: RenderedField): Place {
    const { region, generator } = origin ?? {};
    if (!region) return this.recipe.place;
    const span = spanIn(region, generator ?? counterpart(region.root.value, object.value, pointer));
    return placeOfSite({ file: region.file, span, role: generator ? ROLES.generator : ROLES.base });
  }

  fieldsAt(file: string, offset: number): Promise<RenderedField[]> {
    return this.prober.fieldsAt(this.sites, file, offset);
  }

  async edit(field: RenderedField, live: Json | undefined, how: FixKind): Promise<Edit> {
    if (how === "add") return this.addition(field, live ?? null);
    const confirmed = await this.siteFeeding(field, live);
    if (!confirmed) return { whyNot: "the line that sets it could not be confirmed." };
    if (how === "use-live" && isFilledIn(confirmed.site, dig(field.object.value, ...field.pointer)))
      return { whyNot: "its line holds a variable. Change the variable where it is set." };
    const value = how === "remove" ? undefined : live;
    const rewrites = spellingsOf(value).map((spelled): Rewrite => [
      confirmed.site.file,
      rewriteTowards(confirmed, field.pointer, spelled),
    ]);
    return this.prober.verifiedEdit(field, value, rewrites);
  }

  async override(field: RenderedField, live: Json, how: FixKind): Promise<Edit | undefined> {
    const { object, pointer } = field;
    const origin = await this.originOf(object);
    const file = how === "add" ? origin?.region.file : (await this.siteFeeding(field, live))?.site.file;
    if (file && !isInBase(this.recipe, file.path)) return undefined;
    const { region, generator = ["metadata", "name"] } = origin ?? {};
    const about = {
      pointer,
      writtenName: stringAt(region?.root.value, ...generator) ?? nameOf(object.value),
      isNew: how === "add",
    };
    const rewrites = spellingsOf(live).flatMap((spelled) =>
      patchesFor(this.recipe, { ...about, object: withValue(object.value, pointer, spelled) }),
    );
    return this.prober.verifiedEdit(field, live, rewrites);
  }

  private async addition(field: RenderedField, value: Json): Promise<Edit> {
    const { region, generator } = (await this.originOf(field.object)) ?? {};
    if (!region || generator) return { whyNot: "the object is in no file of its own. Add the field with a patch." };
    const rewrites = spellingsOf(value).map((spelled): Rewrite => [
      region.file,
      insertIn(region, field.object.value, field.pointer, spelled),
    ]);
    return this.prober.verifiedEdit(field, value, rewrites);
  }

  private siteFeeding(field: RenderedField, live: Json | undefined): Promise<ConfirmedSite | undefined> {
    return this.prober.siteFeeding(field, live, (leaf) => this.candidates(field.object, leaf, live));
  }

  /** The sites that may feed a leaf, the likeliest first. */
  private candidates(object: ManifestObject, leaf: Pointer, live: Json | undefined): Site[] {
    const { value, kind } = object;
    const name = nameOf(value);
    const isForThisObject = ({ objectName, within }: Site): boolean =>
      name.includes(objectName ?? "") && (dig(within?.region.root.value, "kind") ?? kind) === kind;
    const rendered = dig(value, ...leaf);
    const isPlausible = (site: Site): boolean =>
      holdsVariable(site)
        ? namesKey(leaf)(site) || site.isVariable === true
        : (namesKey(leaf)(site) || equal(site.value, rendered) || site.isVariable === true) &&
          couldFeed(site, rendered);
    // Where a line holds a variable, the line to edit is the one that sets the variable.
    const mayHoldIt = (site: Site): boolean => !holdsVariable(site) || couldFeed(site, rendered);
    const standsThere = (site: Site): boolean =>
      !site.within || Array.isArray(site.within.region.root.value) || this.mirrors(site, object, leaf);
    const plausible = this.sites.filter(isPlausible);
    return ranked(plausible, mayHoldIt, namesKey(leaf), isForThisObject, standsThere, differsFrom(live));
  }

  /** Whether the site stands, in a base or patch, at the very path of the rendered leaf. */
  private mirrors({ within }: Site, object: ManifestObject, leaf: Pointer): boolean {
    if (within?.pointer.length !== leaf.length) return false;
    return isSameList(within.pointer, counterpart(within.region.root.value, object.value, leaf));
  }

  /** The other places that set the same field of the same object. */
  private async overridden({ object }: RenderedField, { leaf }: ConfirmedSite): Promise<Site[]> {
    const base = (await this.originOf(object))?.region;
    const names = [base?.root.value, object.value].map((value) => stringAt(value, "metadata", "name"));
    return this.sites.filter((site) => {
      if (site.role === ROLES.replicasEntry) return namesKey(leaf)(site) && names.includes(site.objectName);
      const region = site.within?.region;
      const isSameObject =
        site.role === ROLES.base
          ? region === base
          : names.includes(site.objectName) && dig(region?.root.value, "kind") === object.kind;
      return isSameObject && this.mirrors(site, object, leaf);
    });
  }

  /** The document or generator entry that an object starts from, as kustomize itself reports it. */
  private async originOf(object: ManifestObject): Promise<Origin | undefined> {
    const { folder, layers } = this.recipe;
    this.annotated ??= this.prober.twinsIn(this.recipe.render(NO_CHANGES, true));
    const annotated = await this.annotated;
    if (!annotated) return this.likelyOriginOf(object);
    const note = annotationOf(annotated[this.prober.objects.indexOf(object)]?.value, ORIGIN_ANNOTATION) ?? "";
    const origin = regionsOf(sourceFileOf("", note))[0]?.root.value;
    const path = resolve(folder, stringAt(origin, "path") ?? stringAt(origin, "configuredIn") ?? ".");
    const name = nameOf(object.value);
    const declaring = layers.find((layer) => samePath(layer.file.path, path))?.region;
    if (declaring) return { region: declaring, generator: generatorEntry(declaring, object.kind, name) ?? [] };
    const isInFile = (site: Site): boolean => samePath(site.file.path, path);
    // kustomize may have replaced the name, as it does that of a Namespace.
    const ofKind = this.sites
      .filter(isInFile)
      .find(({ key, value }) => key === "kind" && value === object.kind)?.within;
    return this.documentOf(object, isInFile) ?? (ofKind && { region: ofKind.region });
  }

  /** Where kustomize cannot be asked, as without a temporary folder, the object's kind and name have to do. */
  private likelyOriginOf(object: ManifestObject): Origin | undefined {
    const name = nameOf(object.value);
    const generators = this.recipe.layers.flatMap(({ region }) => {
      const generator = region && generatorEntry(region, object.kind, name);
      return generator ? [{ region, generator }] : [];
    });
    return this.documentOf(object, (site) => site.role === ROLES.base) ?? generators[0];
  }

  /** The document of the object's kind with the longest name that the rendered name holds. */
  private documentOf(object: ManifestObject, isCandidate: (site: Site) => boolean): { region: Region } | undefined {
    const name = nameOf(object.value);
    const [best] = kindSitesAmong(this.sites, object.kind)
      .filter((site) => isCandidate(site) && name.includes(site.objectName ?? ""))
      .sort((a, b) => (b.objectName?.length ?? 0) - (a.objectName?.length ?? 0));
    return best?.within && { region: best.within.region };
  }
}
