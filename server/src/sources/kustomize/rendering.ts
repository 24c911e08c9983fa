import { resolve } from "node:path";
import { dig, equal, objectAt, stringAt, stringifyJson, type Json, type Pointer } from "../../fields/json";
import type { ManifestObject } from "../../manifest/document";
import { readManifest, type ManifestFile } from "../../manifest/manifest-file";
import { regionsOf, type Region } from "../disk";
import { samePath } from "../paths";
import { MissingProgram, runProgram } from "../program";
import { SourceError, type Tools } from "../source";
import {
  couldFeed,
  differsFrom,
  namesKey,
  placeOfConfirmedSite,
  Prober,
  ranked,
  rewriteTowards,
  type ConfirmedSite,
} from "../trace/prober";
import type { FileEdit, NoEdit, Place, RenderedField, Rendering, Trace, Uncertainty } from "../trace/rendering";
import { inScratchCopy } from "../trace/scratch-copy";
import { counterpart, placeOfSite, spanIn, wholeLine, type Site } from "../trace/site";
import { filesOf, layersOf, safeTextsOfOverlay, type Kustomization } from "./kustomization";
import { generatorEntry, ROLES, sitesOfLayer } from "./sites";

async function build(folder: string, { paths: { kustomize }, env }: Tools): Promise<ManifestFile> {
  const what = "build the overlay";
  const safeTexts = (): string[] => safeTextsOfOverlay(folder);
  const output = await runProgram(kustomize ?? "kustomize", ["build", folder], env, what, safeTexts).catch(
    (error: unknown) => {
      if (!(error instanceof MissingProgram) || kustomize !== undefined) throw error;
      return runProgram("kubectl", ["kustomize", folder], env, what, safeTexts).catch((second: unknown) => {
        throw second instanceof MissingProgram
          ? new SourceError(
              `Cannot ${what}: neither "kustomize" nor "kubectl" was found. Install one and put it on the PATH.`,
            )
          : second;
      });
    },
  );
  return readManifest(output);
}

export async function renderOverlay(folder: string, tools: Tools): Promise<Rendering> {
  const [top, ...below] = layersOf(folder);
  if (!top) throw new SourceError(`${folder} holds no kustomization.yaml. Name the folder of an overlay.`);
  const layers = [top, ...below] as const;
  const sites = layers.flatMap(sitesOfLayer);
  return new OverlayRendering(folder, await build(folder, tools), layers, sites, tools);
}

class OverlayRendering implements Rendering {
  private readonly prober: Prober;
  private annotated: Promise<readonly ManifestObject[] | undefined> | undefined;

  constructor(
    private readonly folder: string,
    readonly manifest: ManifestFile,
    private readonly layers: readonly [Kustomization, ...Kustomization[]],
    private readonly sites: readonly Site[],
    tools: Tools,
  ) {
    const files = filesOf(layers);
    this.prober = new Prober(manifest, (changed) =>
      inScratchCopy(files, changed, (copyOf) => build(copyOf(folder), tools)),
    );
  }

  uncertainties(): readonly Uncertainty[] {
    return [];
  }

  async trace(field: RenderedField, live: Json | undefined): Promise<Trace> {
    const confirmed = await this.siteFeeding(field, live);
    if (!confirmed)
      return { ...(await this.origin({ ...field, pointer: field.pointer.slice(0, -1) })), confirmed: false };
    const place = placeOfConfirmedSite(confirmed, field.pointer);
    const others = (await this.overridden(field, confirmed)).map((site) =>
      placeOfConfirmedSite({ ...confirmed, site }, field.pointer),
    );
    return {
      place,
      confirmed: true,
      related: others.filter(({ file, span }) => !samePath(file, place.file) || span.start !== place.span.start),
    };
  }

  async origin(field: RenderedField): Promise<Trace> {
    const place = await this.placeInOrigin(field);
    return { place, confirmed: (await this.annotated) !== undefined, related: [] };
  }

  private async placeInOrigin({ object, pointer }: RenderedField): Promise<Place> {
    const { region, generator } = (await this.originOf(object)) ?? {};
    const [{ file }] = this.layers;
    if (!region) return placeOfSite({ file, span: wholeLine(file, 1), role: ROLES.kustomization });
    const span = spanIn(region, generator ?? counterpart(region.root.value, object.value, pointer));
    return placeOfSite({ file: region.file, span, role: generator ? ROLES.generator : ROLES.base });
  }

  fieldsAt(file: string, offset: number): Promise<RenderedField[]> {
    return this.prober.fieldsAt(this.sites, file, offset);
  }

  async edit(field: RenderedField, live: Json | undefined, how: "remove" | "use-live"): Promise<FileEdit | NoEdit> {
    const confirmed = await this.siteFeeding(field, live);
    if (!confirmed) return { whyNot: "the line that sets it could not be confirmed." };
    const value = how === "remove" ? undefined : live;
    return this.prober.verifiedEdit(field, value, [
      [confirmed.site.file, rewriteTowards(confirmed, field.pointer, value)],
    ]);
  }

  private siteFeeding(field: RenderedField, live: Json | undefined): Promise<ConfirmedSite | undefined> {
    const { value, kind } = field.object;
    const name = stringAt(value, "metadata", "name") ?? "";
    const isForThisObject = ({ objectName, within }: Site): boolean =>
      name.includes(objectName ?? "") && (dig(within?.region.root.value, "kind") ?? kind) === kind;
    return this.prober.siteFeeding(field, live, (leaf) => {
      const rendered = dig(value, ...leaf);
      const plausible = this.sites.filter(
        (site) => couldFeed(site, rendered) && (namesKey(leaf)(site) || equal(site.value, rendered)),
      );
      const standsThere = (site: Site): boolean =>
        !site.within || Array.isArray(site.within.region.root.value) || this.mirrors(site, field.object, leaf);
      return ranked(plausible, namesKey(leaf), isForThisObject, standsThere, differsFrom(live));
    });
  }

  /** Whether the site stands, in a base or patch, at the very path of the rendered leaf. */
  private mirrors({ within }: Site, object: ManifestObject, leaf: Pointer): boolean {
    return (
      within?.pointer.length === leaf.length &&
      equal([...within.pointer], [...counterpart(within.region.root.value, object.value, leaf)])
    );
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
  private async originOf(object: ManifestObject): Promise<{ region: Region; generator?: Pointer } | undefined> {
    const [{ file, region: top }] = this.layers;
    this.annotated ??= this.prober.trial(
      file,
      stringifyJson({ ...objectAt(top?.root.value), buildMetadata: ["originAnnotations"] }),
    );
    const annotated = await this.annotated;
    if (!annotated) return this.likelyOriginOf(object);
    const note =
      stringAt(
        annotated[this.prober.objects.indexOf(object)]?.value,
        "metadata",
        "annotations",
        "config.kubernetes.io/origin",
      ) ?? "";
    const origin = regionsOf({ ...file, text: note })[0]?.root.value;
    const path = resolve(this.folder, stringAt(origin, "path") ?? stringAt(origin, "configuredIn") ?? ".");
    const name = stringAt(object.value, "metadata", "name") ?? "";
    const declaring = this.layers.find((layer) => samePath(layer.file.path, path))?.region;
    if (declaring) return { region: declaring, generator: generatorEntry(declaring, object.kind, name) ?? [] };
    return this.documentOf(object, (site) => samePath(site.file.path, path));
  }

  /** Where kustomize cannot be asked, as without a temporary folder, the object's kind and name have to do. */
  private likelyOriginOf(object: ManifestObject): { region: Region; generator?: Pointer } | undefined {
    const name = stringAt(object.value, "metadata", "name") ?? "";
    const generators = this.layers.flatMap(({ region }) => {
      const generator = region && generatorEntry(region, object.kind, name);
      return generator ? [{ region, generator }] : [];
    });
    return this.documentOf(object, (site) => site.role === ROLES.base) ?? generators[0];
  }

  /** The document of the object's kind with the longest name that the rendered name holds. */
  private documentOf(object: ManifestObject, isCandidate: (site: Site) => boolean): { region: Region } | undefined {
    const name = stringAt(object.value, "metadata", "name") ?? "";
    const [best] = this.sites
      .filter(
        (site) =>
          site.key === "kind" &&
          isCandidate(site) &&
          site.value === object.kind &&
          site.within?.pointer.length === 1 &&
          name.includes(site.objectName ?? ""),
      )
      .sort((a, b) => (b.objectName?.length ?? 0) - (a.objectName?.length ?? 0));
    return best?.within && { region: best.within.region };
  }
}
