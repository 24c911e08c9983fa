import { basename, join } from "node:path";
import { dig, equal, stringifyJson, type Json, type Pointer } from "../../../base/json";
import { once, perObject } from "../../../base/memo";
import { isWithin } from "../../../fields/differences";
import type { ManifestObject } from "../../../manifest/document";
import type { ManifestFile } from "../../../manifest/manifest-file";
import type { SourceNode } from "../../../manifest/source-node";
import { includesPath, isInside, samePath } from "../../../system/paths";
import { NO_CHANGES, readSourceFile, regionsOf, type Changes, type SourceFile } from "../../source-file";
import { placeOfConfirmedSite, Prober, rewriteTowards, type Candidates, type ConfirmedSite } from "../../trace/prober";
import { couldFeed } from "../../trace/ranking";
import type { Edit, FixKind, Place, RenderedField, Rendering, Trace, Uncertainty } from "../../trace/rendering";
import {
  isFilledIn,
  lastKey,
  placeOfSite,
  sitesIn,
  spellingsOf,
  wholeLine,
  type Rewrite,
  type Site,
} from "../../trace/site";
import { isInEveryRelease, placeOfUpgrade, templatePath } from "../chart";
import type { ReleaseRender } from "../render/render-release";
import { spellKeys, valueLeaves, type Upgrade, type ValueKeys } from "../upgrade";
import { candidatesAmong, scopeOf } from "./candidates";
import { steersTemplates } from "./conditions";
import { MarkedTemplates, type MarkedObject } from "./marked-templates";
import { guessedOverrides, overrideOfSite, ownValuesFile, rewritesFor } from "./overrides";
import { ROLES, sitesOfUpgrade } from "./sites";

const UNSTABLE =
  "This value is random, or depends on the time or on something that could not be read, so Fieldwise cannot know which value the upgrade sends. Set it in the values to get a prediction.";
const FROM_OPAQUE =
  "This value is random, or depends on one that comes from a Secret, so Fieldwise cannot know which value its deployer sends.";
const AT_DEPLOY_TIME =
  "This depends on a value that is set at deploy time, so Fieldwise cannot know which value the upgrade sends.";
const UNTRIED =
  "The chart uses the current time. Fieldwise needs a temporary copy to find the fields that depend on it, but could not create one. Set TMPDIR to a writable folder.";

/** A chart's output, traced back to its values files and templates. */
export class ReleaseRendering implements Rendering {
  readonly manifest: ManifestFile;
  private readonly exact: Tracer;
  private readonly steering = once(() => steersTemplates(this.render.templates.map(({ text }) => text)));
  private readonly quick = once(async () => {
    const quick = await this.render.quick();
    return quick && { faithful: quick.faithful, tracer: this.tracerWith(quick.again) };
  });
  private readonly templateOf = perObject(({ document }: ManifestObject): SourceFile | undefined => {
    const source = /^# Source: (.*)$/m.exec(document.text)?.[1];
    const path = source === undefined ? undefined : templatePath(this.source.disk, this.source.chart, source);
    return this.render.templates.find((template) => path !== undefined && samePath(template.path, path));
  });
  private readonly allSites = once(() => sitesOfUpgrade(this.source));

  constructor(
    private readonly source: Upgrade,
    private readonly render: ReleaseRender,
  ) {
    this.manifest = render.manifest;
    this.exact = this.tracerWith((changed) => render.again({ changed }));
  }

  get sites(): readonly Site[] {
    return this.allSites();
  }

  uncertainties(object: ManifestObject): readonly Uncertainty[] {
    const pointers = this.render.unstable.get(object) ?? [];
    // What varies may be made from an opaque value, as its checksum is.
    const cause = this.source.driver?.hasOpaqueValues
      ? ({ why: FROM_OPAQUE, isSecret: true } as const)
      : { why: UNSTABLE, isFresh: this.render.sawEverything };
    const isSecret = this.source.deployTime?.some((value) => value.isSecret) ? true : undefined;
    const isSetLater = (pointer: Pointer): boolean =>
      this.render.setAtDeployTime.get(object)?.includes(pointer) ?? false;
    if (pointers.length > 0)
      return pointers.map((pointer) => ({
        pointer,
        ...(isSetLater(pointer) ? { why: AT_DEPLOY_TIME, isSecret } : cause),
      }));
    // Any template may include a file whose name starts with an underscore.
    const mayUseTime = (path: string): boolean =>
      path === this.templateOf(object)?.path || basename(path).startsWith("_");
    return this.render.untried.some(mayUseTime) ? [{ pointer: [], why: UNTRIED }] : [];
  }

  renderWith(changed: Changes): Promise<ManifestFile> {
    return this.render.again({ changed });
  }

  async trace(field: RenderedField, live: Json | undefined): Promise<Trace> {
    const template = await this.inTemplate(field);
    const confirmed = await this.siteFeeding(field, live, template);
    if (!confirmed) {
      const remark = this.whyNoSite(field, template)?.replace(/^the/, "The");
      const place = (template.file ? undefined : await this.whereToOverride(field, live)) ?? template.place;
      return { place, confirmed: template.exact, related: [], remark };
    }
    const keys = confirmed.site.within?.pointer ?? [];
    // A parent chart sets a subchart's value under the subchart's name.
    const setsTheSame = ({ within, file }: Site): boolean =>
      within !== undefined &&
      file !== confirmed.site.file &&
      [keys, keys.slice(1)].some(
        (pointer, i) =>
          equal([...pointer], [...within.pointer]) &&
          (i === 0) === !isInside(file.path, join(this.source.chart, "charts")),
      );
    const others = this.sites
      .filter(setsTheSame)
      .map((site) => placeOfConfirmedSite({ ...confirmed, site }, field.pointer));
    const related = template.file ? [...others, template.place] : others;
    return { place: placeOfConfirmedSite(confirmed, field.pointer), confirmed: true, related };
  }

  /** A packed chart has no line for its default, so the finding stands in the file to which its fix is added. */
  private async whereToOverride(field: RenderedField, live: Json | undefined): Promise<Place | undefined> {
    const { source, render } = this;
    const path = source.driver ? undefined : ownValuesFile(source);
    if (path === undefined || live === undefined) return undefined;
    if (guessedOverrides(field, live, "", await render.packedDefaults()).length === 0) return undefined;
    const file = readSourceFile(source.disk, path);
    return placeOfSite({ file, span: wholeLine(file, 1), role: ROLES.values });
  }

  likelyPlace(field: RenderedField, live: Json | undefined): Place {
    return this.exact.prober.likelyPlace(field, live, this.candidates(field, live, "")) ?? this.likelyOrigin(field);
  }

  likelyOrigin(field: RenderedField): Place {
    return this.templateLine(field, []).place;
  }

  async origin(field: RenderedField): Promise<Trace> {
    const { place } = await this.inTemplate(field);
    return { place, confirmed: (await this.markedOf(field.object)) !== undefined, related: [] };
  }

  async fieldsAt(file: string, offset: number): Promise<RenderedField[]> {
    const template = this.render.templates.find(({ path }) => samePath(path, file));
    if (!template) return this.exact.prober.fieldsAt(this.sites, file, offset);
    const { line } = template.lines.at(offset);
    const fields = this.exact.prober.objects
      .filter((object) => this.templateOf(object) === template)
      .map(async (object) => {
        const marked = await this.markedOf(object);
        const search = (node: SourceNode, pointer: Pointer): Pointer[] => {
          const deeper = Array.from(node.children).flatMap(([key, child]) => search(child, [...pointer, key]));
          return deeper.length > 0 || !marked || marked.linesAlong(pointer).at(-1) !== line ? deeper : [pointer];
        };
        return marked ? search(marked.node, []).map((pointer) => ({ object, pointer })) : [];
      });
    return (await Promise.all(fields)).flat();
  }

  async edit(field: RenderedField, live: Json | undefined, how: FixKind): Promise<Edit> {
    if (how === "add") return { whyNot: "the chart does not render this field. Add it to a template or the values." };
    const template = await this.inTemplate(field);
    const confirmed = await this.siteFeeding(field, live, template);
    if (how === "use-live" && confirmed && isFilledIn(confirmed.site, dig(field.object.value, ...field.pointer)))
      return { whyNot: "its line contains a variable. Change the variable where it is set." };
    const value = how === "remove" ? undefined : live;
    const { file, place, exact } = template;
    const attempts: Rewrite[] = [];
    if (confirmed)
      for (const spelled of spellingsOf(value))
        attempts.push([confirmed.site.file, rewriteTowards(confirmed, field.pointer, spelled)]);
    else if (file && exact) attempts.push([file, literalSite(template)?.rewrite(value)]);
    if (value === undefined && file && exact) {
      const { line } = file.lines.at(place.span.start);
      const [start, end] = [file.lines.line(line)?.start, file.lines.line(line + 1)?.start ?? file.text.length];
      attempts.push([file, file.text.slice(0, start) + file.text.slice(end)]);
    }
    const edit = await this.exact.prober.verifiedEdit(field, value, attempts);
    if ("whyNot" in edit) return confirmed ? edit : { whyNot: this.whyNoSite(field, template) ?? edit.whyNot };
    const isBroken = await this.breaksInstall(edit.file, edit.after);
    return isBroken ? { whyNot: "the chart would no longer install with its defaults." } : edit;
  }

  async override(field: RenderedField, live: Json, how: FixKind): Promise<Edit | undefined> {
    if (how === "add") return undefined;
    const { source, render } = this;
    const template = await this.inTemplate(field);
    const confirmed = await this.siteFeeding(field, live, template);
    const overrides = confirmed
      ? [overrideOfSite(source, confirmed, field, live)].filter((one) => one !== undefined)
      : guessedOverrides(field, live, template.text, template.file ? "" : await render.packedDefaults());
    const rewrites = overrides.flatMap((one) => rewritesFor(source, one));
    const isInPlace = confirmed !== undefined && rewrites[0]?.[0].path === confirmed.site.file.path;
    return rewrites.length === 0 || isInPlace ? undefined : this.exact.prober.verifiedEdit(field, live, rewrites);
  }

  /** The trial had the release's values, which may make up for what the edit takes from the chart. */
  private async breaksInstall(file: string, after: string): Promise<boolean> {
    if (!isInEveryRelease(this.source.disk, file)) return false;
    if (await this.render.installsWithDefaults(new Map([[file, after]]))) return false;
    return (await this.render.installsWithDefaults(NO_CHANGES)) === true;
  }

  /** Where a value comes from that none of the user's files is seen to set, if that can be told. */
  private whyNoSite({ object, pointer }: RenderedField, template: TemplateLine): string | undefined {
    if (template.exact && !template.text.includes("{{")) return undefined;
    if (this.source.driver ?? this.source.feeder)
      return template.file
        ? undefined
        : "the chart sets it, and Fieldwise found no line in the values that changes it.";
    const { values = {} } = this.render;
    const rendered = dig(object.value, ...pointer);
    const mayFeed = (keys: ValueKeys): boolean => {
      const value = dig(values, ...keys) ?? null;
      // A short value, such as 1, is part of many others by chance.
      const isTelling =
        equal(value, rendered) || stringifyJson(value).length > 5 || template.text.includes(`.${lastKey(keys)}`);
      return isTelling && couldFeed({ value }, rendered);
    };
    const isInFile = (keys: ValueKeys): boolean =>
      this.sites.some(
        ({ file, within, value }) =>
          equal([...(within?.pointer ?? [])], [...keys]) &&
          equal(value, dig(values, ...keys)) &&
          includesPath(this.source.values, file.path),
      );
    const given = valueLeaves(values).filter((keys) => mayFeed(keys) && !isInFile(keys));
    if (given.length > 0)
      return `the value is set at deploy time (probably as ${spellKeys(given)}), and not in a file. Change it there.`;
    return template.file ? undefined : "the value comes from a packaged chart. Set it in a values file.";
  }

  private tracerWith(render: (changed: Changes) => Promise<ManifestFile>): Tracer {
    const isUnstable = (field: RenderedField): boolean => this.isUnstable(field);
    const prober = new Prober(this.manifest, render, { isUnstable, steering: this.steering });
    return { prober, marked: new MarkedTemplates(prober, this.templateOf, isUnstable) };
  }

  /** Lines may be found with quick renders. An edit is always tried with the exact one. */
  private async tracerFor(object: ManifestObject): Promise<Tracer> {
    const quick = await this.quick();
    return quick?.faithful.has(object) ? quick.tracer : this.exact;
  }

  private async markedOf(object: ManifestObject): Promise<MarkedObject | undefined> {
    return this.templateOf(object) && (await this.tracerFor(object)).marked.of(object);
  }

  private async siteFeeding(
    field: RenderedField,
    live: Json | undefined,
    { text, exact }: TemplateLine,
  ): Promise<ConfirmedSite | undefined> {
    const value = dig(field.object.value, ...field.pointer);
    const isSpelledOut =
      exact && !text.includes("{{") && typeof value !== "object" && text.endsWith(`: ${String(value)}`);
    // Only a controller's patch could still set such a field.
    if (isSpelledOut && !this.source.driver) return undefined;
    return (await this.tracerFor(field.object)).prober.siteFeeding(field, live, this.candidates(field, live, text));
  }

  private isUnstable({ object, pointer }: RenderedField): boolean {
    return this.render.unstable.get(object)?.some((unstable) => isWithin(pointer, unstable)) ?? false;
  }

  private candidates({ object }: RenderedField, live: Json | undefined, templateLine: string): Candidates {
    const isInScope = scopeOf(object, this.templateOf(object)?.path);
    return (pointer) => candidatesAmong(this.sites, { object, pointer }, live, templateLine, isInScope);
  }

  private async inTemplate({ object, pointer }: RenderedField): Promise<TemplateLine> {
    return this.templateLine({ object, pointer }, (await this.markedOf(object))?.linesAlong(pointer) ?? []);
  }

  private templateLine({ object, pointer }: RenderedField, lines: readonly (number | undefined)[]): TemplateLine {
    const file = this.templateOf(object);
    if (!file) return { file, place: placeOfUpgrade(this.source), exact: false, text: "" };
    const span = wholeLine(file, lines.findLast((line) => line !== undefined) ?? 1);
    const exact = lines[pointer.length] !== undefined;
    const place = placeOfSite({ file, span, role: ROLES.template });
    return { file, place, exact, text: file.text.slice(span.start, span.end) };
  }
}

interface Tracer {
  readonly prober: Prober;
  readonly marked: MarkedTemplates;
}

interface TemplateLine {
  /** Undefined for a template of a packed chart. */
  readonly file: SourceFile | undefined;
  readonly place: Place;
  /** Whether it is the field's own line, not that of a parent. */
  readonly exact: boolean;
  readonly text: string;
}

/** A value that the template spells out itself. */
function literalSite({ file, place: { span }, text }: TemplateLine): Site | undefined {
  if (!file || text.includes("{{")) return undefined;
  const sites = regionsOf(file, span.start, span.end).flatMap((region) => sitesIn(region, ROLES.template));
  return sites.length === 1 ? sites[0] : undefined;
}
