import { setImmediate as nextTurn } from "node:timers/promises";
import { chunksOf } from "../../base/groups";
import type { Pointer } from "../../base/json";
import type { ManifestObject } from "../../manifest/document";
import type { Changes } from "../source-file";
import { Batches, settleInGroups } from "./batches";
import { arrivalsIn, isPlaceholder, markerAt, MAX_MARKERS, writeMarkers, type Frame, type Marker } from "./markers";
import type { RenderedField } from "./rendering";
import type { Site } from "./site";

export interface FedField extends RenderedField {
  readonly frame?: Frame;
}

/** What the probes need to know of one kind of source. */
export interface ProbeRules {
  /** Whether the field differs in every render. */
  readonly isUnstable?: (field: RenderedField) => boolean;
  /** Gives the test of whether a site's value may decide which other sites are used, as one that a template compares does. */
  readonly steering?: () => (site: Site) => boolean;
}

/** Which fields of this object does the site feed? Without an object, the question is about all of them. */
interface Question {
  readonly site: Site;
  readonly object: ManifestObject | undefined;
}

/** What one render has shown about a site. */
interface Outcome {
  readonly fed: readonly FedField[];
  /** The objects about which it tells nothing, because other markers may have interfered. */
  readonly unclear: ReadonlySet<ManifestObject>;
}

/** Finds the fields that sites feed. The sites that are asked about at the same time share a render, each with its own marker. */
export class Probes {
  private readonly outcomes = new Map<Site, Outcome[]>();
  private readonly batches = new Batches<Question>((questions) => this.answer(questions));

  /** `trial` gives the objects in the order of `objects`, or undefined if the render fails. */
  constructor(
    private readonly objects: readonly ManifestObject[],
    private readonly trial: (changed: Changes) => Promise<readonly ManifestObject[] | undefined>,
    private readonly rules: ProbeRules,
  ) {}

  /** The fields, of one object or of all, that the site feeds. If that takes a render, those of `others` that can share it do. */
  async fedBy(site: Site, object?: ManifestObject, others: readonly Site[] = []): Promise<FedField[]> {
    if (!this.outcomeFor({ site, object })) {
      const sites = [site, ...others.filter((other) => !this.rules.steering?.()(other))];
      await this.batches.add(sites.map((one) => ({ site: one, object })));
    }
    const fed = this.outcomeFor({ site, object })?.fed ?? [];
    return fed.filter((field) => object === undefined || field.object === object);
  }

  private outcomeFor({ site, object }: Question): Outcome | undefined {
    return this.outcomes.get(site)?.find(({ unclear }) => (object ? !unclear.has(object) : unclear.size === 0));
  }

  private record(site: Site, outcome: Outcome): void {
    this.outcomes.set(site, [...(this.outcomes.get(site) ?? []), outcome]);
  }

  private async answer(questions: readonly Question[]): Promise<void> {
    const openSites = (): Set<Site> =>
      new Set(questions.filter((one) => !this.outcomeFor(one)).map(({ site }) => site));
    const settle = async (sites: readonly Site[]): Promise<void> =>
      settleInGroups(await this.markersFor(sites), async (markers) => {
        await this.probe(markers);
        const open = openSites();
        return markers.filter(({ site }) => open.has(site));
      });
    await Promise.all(this.groupsOf([...openSites()]).map(settle));
  }

  /** A marker in an empty site would hide the site that it falls back on, so the two kinds never share a render. */
  private groupsOf(sites: readonly Site[]): Site[][] {
    const steering = new Set(sites.filter((site) => this.rules.steering?.()(site)));
    const others = sites.filter((site) => !steering.has(site));
    const kinds = [others.filter(isPlaceholder), others.filter((site) => !isPlaceholder(site))];
    return [...Array.from(steering, (site) => [site]), ...kinds.flatMap((kind) => chunksOf(kind, MAX_MARKERS))];
  }

  /** A site in which no marker can be written is settled here: it is not seen to feed anything. */
  private async markersFor(sites: readonly Site[]): Promise<Marker[]> {
    const markers: Marker[] = [];
    for (const [index, site] of sites.entries()) {
      // Each marker parses its document, which for many would hold up the editor's other requests.
      if (index > 0) await nextTurn();
      const marker = markerAt(site, index);
      if (marker.edit) markers.push(marker);
      else this.record(site, { fed: [], unclear: new Set() });
    }
    return markers;
  }

  private async probe(markers: readonly Marker[]): Promise<void> {
    const { changed, written } = writeMarkers(markers);
    const marked = await this.trial(changed);
    const isAlone = written.length === 1;
    if (!marked && !isAlone) return;
    const fed = new Map(written.map(({ site }): [Site, FedField[]] => [site, []]));
    const unclear = new Set<ManifestObject>();
    for (const [index, object] of this.objects.entries()) {
      const { value } = marked?.[index] ?? object;
      const isUnstable = (pointer: Pointer): boolean => this.rules.isUnstable?.({ object, pointer }) ?? false;
      const { arrivals, isPlain } = arrivalsIn(object.value, value, written, isUnstable);
      if (!isPlain && !isAlone) unclear.add(object);
      else for (const { site, pointer, frame } of arrivals) fed.get(site)?.push({ object, pointer, frame });
    }
    for (const [site, fields] of fed) this.record(site, { fed: fields, unclear });
  }
}
