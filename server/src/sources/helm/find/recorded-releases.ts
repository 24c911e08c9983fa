import { relative } from "node:path";
import { groupBy } from "../../../base/groups";
import { stringAt } from "../../../base/json";
import { attempt, ClusterError, unlessForbidden } from "../../../cluster/failure";
import type { Files } from "../../../system/files";
import { displayPath, isInside } from "../../../system/paths";
import type { SourceSearch } from "../../source-kind";
import { chartName, filesOfChart, isInEveryRelease } from "../chart";
import { currentOf, DamagedRecord, type RecordStore, type Revision, type RevisionEntry } from "../record/record";
import type { Upgrade } from "../upgrade";
import type { ValuesFiles } from "./values-files";
import { ValuesHistory } from "./values-history";
import { matchValues, worthLookingBack, type ValuesFile } from "./values-match";

/** The releases that records were found for, and whether those of every namespace could be read. */
export interface RecordedSearch {
  readonly releases: readonly Upgrade[];
  readonly isComplete: boolean;
}

type ChartOfRecord = Pick<Revision["chart"], "templates"> & { readonly name: string | undefined };
type GivenValues = Pick<Revision, "namespace" | "values" | "valuesGivenAt">;

/** Finds the releases of a chart from Helm's records, each with the files that gave it its values. */
export class RecordedReleases {
  // A record's chart and values never change, so they are remembered. The values of other charts are not kept.
  private readonly charts = new Map<string, ChartOfRecord>();
  private readonly values = new Map<string, GivenValues>();
  private readonly history = new ValuesHistory();

  constructor(private readonly disk: Files) {}

  async find(store: RecordStore, chart: string, files: ValuesFiles, search: SourceSearch): Promise<RecordedSearch> {
    const everywhere = await unlessForbidden(store.entries(undefined));
    const entries = everywhere ?? (await unlessForbidden(store.entries(search.namespace))) ?? [];
    const isOfChart = recognizerOf(this.disk, chart);
    const current = currentEntries(entries);
    const found = await Promise.all(current.map((entry) => unlessForbidden(this.valuesIfOf(isOfChart, store, entry))));
    const installed = current.flatMap((entry, index) => {
      const given = found[index];
      return given ? [{ entry, given }] : [];
    });
    const isNear = ({ namespace }: RevisionEntry): number => Number(namespace === search.namespace);
    installed.sort(
      (a, b) => isNear(b.entry) - isNear(a.entry) || (b.given.valuesGivenAt ?? 0) - (a.given.valuesGivenAt ?? 0),
    );
    const releases = await Promise.all(
      installed.map(({ entry, given }) => this.withFiles(chart, entry, given, files, search)),
    );
    return { releases, isComplete: everywhere !== undefined && !found.includes(undefined) };
  }

  /** False for the record of another chart. */
  private async valuesIfOf(
    isOfChart: (recorded: ChartOfRecord) => boolean,
    store: RecordStore,
    entry: RevisionEntry,
  ): Promise<GivenValues | false> {
    const [knownChart, knownValues] = [this.charts.get(entry.uid), this.values.get(entry.uid)];
    if (knownChart && !isOfChart(knownChart)) return false;
    if (knownValues) return knownValues;
    const revision = await attempt(store.read(entry));
    // One damaged record must not hide the other releases.
    if (revision instanceof ClusterError) return revision instanceof DamagedRecord ? false : Promise.reject(revision);
    const { chart, namespace, values, valuesGivenAt } = revision;
    const recorded = { name: stringAt(chart.metadata, "name"), templates: chart.templates };
    this.charts.set(entry.uid, recorded);
    if (!isOfChart(recorded)) return false;
    this.values.set(entry.uid, { namespace, values, valuesGivenAt });
    return { namespace, values, valuesGivenAt };
  }

  private async withFiles(
    chart: string,
    entry: RevisionEntry,
    { namespace, values, valuesGivenAt }: GivenValues,
    files: ValuesFiles,
    search: SourceSearch,
  ): Promise<Upgrade> {
    const { release } = entry;
    const hints = [release, namespace, search.requireCluster().origin.context, chartName(this.disk, chart)].flatMap(
      wordsIn,
    );
    const candidates = files.candidatesFor(chart, Object.keys(values)).map((path): ValuesFile => {
      const words = wordsIn(relative(chart, path));
      const affinity = Number(isInside(path, chart)) + new Set(words.filter((word) => hints.includes(word))).size;
      // The defaults agree with many a --set by chance, so a difference from them is not taken for a later edit.
      const givenAt = isInEveryRelease(this.disk, path) ? Infinity : valuesGivenAt;
      return { path, words, affinity, versions: this.history.seenVersions(this.disk, path, givenAt) };
    });
    const inDoubt = worthLookingBack(values, candidates);
    const withHistory = candidates.map(async (file): Promise<ValuesFile> => {
      const committed = inDoubt.includes(file)
        ? await this.history.committedVersions(file.path, entry.uid, search.tools.env)
        : [];
      return { ...file, versions: [...file.versions, ...committed] };
    });
    const { files: used, ...stored } = matchValues(values, await Promise.all(withHistory));
    return { disk: this.disk, chart, release, namespace, recordNamespace: entry.namespace, values: used, stored };
  }
}

function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
}

/** For each release that is installed, the revision that an upgrade starts from. */
function currentEntries(entries: readonly RevisionEntry[]): RevisionEntry[] {
  const byRelease = groupBy(entries, ({ namespace, release }) => `${namespace}/${release}`);
  return [...byRelease.values()].flatMap((revisions) => currentOf(revisions) ?? []);
}

/** Two charts may share a name, such as "app", so they must also share a template. An umbrella chart has none. */
function recognizerOf(disk: Files, chart: string): (recorded: ChartOfRecord) => boolean {
  const name = chartName(disk, chart);
  const own = filesOfChart(disk, chart)
    .map((file) => displayPath(file, chart))
    .filter((path) => path.startsWith("templates/"));
  return (recorded) =>
    recorded.name === name &&
    (own.length === 0 || recorded.templates.length === 0 || recorded.templates.some((path) => own.includes(path)));
}
