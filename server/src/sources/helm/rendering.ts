import { basename, dirname, join } from "node:path";
import { differences, isWithin } from "../../fields/differences";
import { dig, equal, type Json, type Pointer } from "../../fields/json";
import type { ManifestObject } from "../../manifest/document";
import type { ManifestFile } from "../../manifest/manifest-file";
import type { SourceNode } from "../../manifest/source-node";
import { readSourceFile, regionsOf, type SourceFile } from "../disk";
import { isInside, samePath } from "../paths";
import {
  couldFeed,
  differsFrom,
  namesKey,
  placeOfConfirmedSite,
  Prober,
  ranked,
  rewriteTowards,
  siteOfField,
  type ConfirmedSite,
} from "../trace/prober";
import type { FileEdit, Place, RenderedField, Rendering, Trace, Uncertainty } from "../trace/rendering";
import { placeOfSite, sitesIn, wholeLine, type Site, type SiteRole } from "../trace/site";
import { isChart, templatePath } from "./chart";
import type { Release } from "./template";
import { linesAlong, markLines } from "./template-marks";

const ROLES = {
  template: { label: "the template" },
  chart: { label: "the chart" },
  values: { label: "the values file" },
  defaults: { label: "the chart's defaults" },
} as const satisfies Record<string, SiteRole>;
const UNSTABLE =
  "This value differs from one render of the chart to the next, so what an upgrade sends cannot be known. Set it in the values to get a prediction.";
const LOOKS_UP =
  "This template calls lookup, which finds nothing outside a real upgrade, so the upgrade may send other values than were checked.";
const UNTRIED =
  "The chart uses the time or the revision, and finding the fields that depend on them takes a temporary copy, which could not be made. Set TMPDIR to a writable folder.";

/** A chart's output, traced back to its values files and templates. */
export class ReleaseRendering implements Rendering {
  private readonly prober: Prober;
  /** The last values file first, then the chart's defaults, then those of its subcharts. */
  private readonly sites: readonly Site[];
  private readonly marked = new Map<SourceFile, Promise<readonly ManifestObject[] | undefined>>();

  constructor(
    private readonly source: Release,
    readonly manifest: ManifestFile,
    files: readonly string[],
    private readonly templates: readonly SourceFile[],
    private readonly unstable: ReadonlyMap<ManifestObject, readonly Pointer[]>,
    /** The templates that use the time or the revision, if it could not be found out in which fields. */
    private readonly untried: readonly string[],
    renderWith: (changed: ReadonlyMap<string, string>) => Promise<ManifestFile>,
  ) {
    this.prober = new Prober(manifest, renderWith, (field) => this.isUnstable(field));
    const defaults = files
      .filter((file) => basename(file) === "values.yaml" && isChart(dirname(file)))
      .sort((a, b) => a.length - b.length);
    const sitesOf = (file: string, role: SiteRole): Site[] =>
      regionsOf(readSourceFile(file)).flatMap((region) => sitesIn(region, role));
    this.sites = [
      ...source.values.toReversed().flatMap((file) => sitesOf(file, ROLES.values)),
      ...defaults.flatMap((file) => sitesOf(file, ROLES.defaults)),
    ];
  }

  uncertainties(object: ManifestObject): readonly Uncertainty[] {
    const pointers = this.unstable.get(object) ?? [];
    if (pointers.length > 0) return pointers.map((pointer) => ({ pointer, why: UNSTABLE }));
    // Any template may include a file whose name starts with an underscore.
    if (this.untried.some((path) => path === this.templateOf(object)?.path || basename(path).startsWith("_")))
      return [{ pointer: [], why: UNTRIED }];
    return /\{\{[^}]*[\s({]lookup\s/.test(this.templateOf(object)?.text ?? "") ? [{ pointer: [], why: LOOKS_UP }] : [];
  }

  async trace(field: RenderedField, live: Json | undefined): Promise<Trace> {
    const template = await this.inTemplate(field);
    const confirmed = await this.siteFeeding(field, live, template.text);
    if (!confirmed) return { place: template.place, confirmed: template.exact, related: [] };
    const keys = confirmed.site.within?.pointer ?? [];
    // A parent chart sets a subchart's value under the subchart's name.
    const setsTheSame = ({ within, file }: Site): boolean =>
      file !== confirmed.site.file &&
      [keys, keys.slice(1)].some(
        (pointer, i) =>
          equal([...pointer], [...(within?.pointer ?? [])]) &&
          (i === 0) === !isInside(file.path, join(this.source.chart, "charts")),
      );
    const others = this.sites
      .filter(setsTheSame)
      .map((site) => placeOfConfirmedSite({ ...confirmed, site }, field.pointer));
    return {
      place: placeOfConfirmedSite(confirmed, field.pointer),
      confirmed: true,
      related: [...others, template.place],
    };
  }

  async origin(field: RenderedField): Promise<Trace> {
    const { place } = await this.inTemplate(field);
    return { place, confirmed: (await this.withMarks(field.object)) !== undefined, related: [] };
  }

  async fieldsAt(file: string, offset: number): Promise<RenderedField[]> {
    const template = this.templates.find(({ path }) => samePath(path, file));
    if (!template) return this.prober.fieldsAt(this.sites, file, offset);
    const { line } = template.lines.at(offset);
    const fields = this.prober.objects
      .filter((object) => this.templateOf(object) === template)
      .map(async (object) => {
        const marked = await this.withMarks(object);
        const search = (node: SourceNode, pointer: Pointer): Pointer[] => {
          const deeper = Array.from(node.children).flatMap(([key, child]) => search(child, [...pointer, key]));
          return deeper.length > 0 || !marked || linesAlong(marked, pointer).at(-1) !== line ? deeper : [pointer];
        };
        return marked ? search(marked.node, []).map((pointer) => ({ object, pointer })) : [];
      });
    return (await Promise.all(fields)).flat();
  }

  async edit(field: RenderedField, live: Json | undefined, how: "remove" | "use-live"): Promise<FileEdit | undefined> {
    const template = await this.inTemplate(field);
    const confirmed = await this.siteFeeding(field, live, template.text);
    const value = how === "remove" ? undefined : live;
    const rendered = dig(field.object.value, ...field.pointer);
    const attempts: [SourceFile, string | undefined][] = [];
    const site = confirmed ? siteOfField(confirmed, field.pointer) : template.exact ? literalSite(template) : undefined;
    if (site)
      attempts.push([site.file, value === undefined ? site.rewrite(undefined) : rewriteTowards(site, rendered, value)]);
    if (value === undefined && template.exact) {
      const { file, place } = template;
      const { line } = file.lines.at(place.span.start);
      attempts.push([
        file,
        file.text.slice(0, file.lines.line(line)?.start) +
          file.text.slice(file.lines.line(line + 1)?.start ?? file.text.length),
      ]);
    }
    return this.prober.verifiedEdit(field, value, attempts);
  }

  private isUnstable({ object, pointer }: RenderedField): boolean {
    return this.unstable.get(object)?.some((unstable) => isWithin(pointer, unstable)) ?? false;
  }

  private siteFeeding(
    field: RenderedField,
    live: Json | undefined,
    templateLine: string,
  ): Promise<ConfirmedSite | undefined> {
    return this.prober.siteFeeding(field, live, (leaf) => {
      const rendered = dig(field.object.value, ...leaf);
      const isMentioned = ({ key }: Site): boolean => templateLine.includes(`.${key}`);
      const plausible = this.sites.filter((site) => couldFeed(site, rendered));
      return ranked(
        plausible,
        (site) => isMentioned(site) || namesKey(leaf)(site),
        differsFrom(live),
        (site) => equal(site.value, rendered),
      );
    });
  }

  private templateOf({ document }: ManifestObject): SourceFile | undefined {
    const source = /^# Source: (.*)$/m.exec(document.text)?.[1];
    const path = source === undefined ? undefined : templatePath(this.source.chart, source);
    return this.templates.find((template) => path !== undefined && samePath(template.path, path));
  }

  /** The object rendered with line marks, if the marks changed nothing else in it. */
  private async withMarks(object: ManifestObject): Promise<ManifestObject | undefined> {
    const template = this.templateOf(object);
    if (!template) return undefined;
    const rendered = this.marked.get(template) ?? this.prober.trial(template, markLines(template.text));
    this.marked.set(template, rendered);
    const marked = (await rendered)?.[this.prober.objects.indexOf(object)];
    return differences(object.value, marked?.value).every(({ pointer }) => this.isUnstable({ object, pointer }))
      ? marked
      : undefined;
  }

  private async inTemplate({ object, pointer }: RenderedField): Promise<TemplateLine> {
    const template = this.templateOf(object);
    const file = template ?? readSourceFile(join(this.source.chart, "Chart.yaml"));
    const marked = await this.withMarks(object);
    const lines = marked ? linesAlong(marked, pointer) : [];
    const span = wholeLine(file, lines.findLast((line) => line !== undefined) ?? 1);
    const exact = lines[pointer.length] !== undefined;
    return {
      file,
      place: placeOfSite({ file, span, role: template ? ROLES.template : ROLES.chart }),
      exact,
      text: file.text.slice(span.start, span.end),
    };
  }
}

interface TemplateLine {
  readonly file: SourceFile;
  readonly place: Place;
  /** Whether it is the field's own line, not that of a parent. */
  readonly exact: boolean;
  readonly text: string;
}

/** A value that the template spells out itself. */
function literalSite({ file, place: { span }, text }: TemplateLine): Site | undefined {
  const sites = text.includes("{{")
    ? []
    : regionsOf(file, span.start, span.end).flatMap((region) => sitesIn(region, ROLES.template));
  return sites.length === 1 ? sites[0] : undefined;
}
