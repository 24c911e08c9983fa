import { relative } from "node:path";
import { ignoring } from "../../../base/errors";
import { cached } from "../../../base/memo";
import { listOf, plainText, quoted } from "../../../base/wording";
import { unlessForbidden } from "../../../cluster/failure";
import type { Files } from "../../../system/files";
import { rootAround } from "../../../system/git";
import { displayPath, isInside } from "../../../system/paths";
import { CONFIG_NAME } from "../../declaration";
import type { SourceSearch } from "../../source-kind";
import type { Unchecked } from "../../unchecked";
import { chartName, isInEveryRelease } from "../chart";
import { currentEntries, DamagedRecord, type RecordStore, type Revision, type RevisionEntry } from "../record/record";
import type { Upgrade } from "../upgrade";
import { chartOfRecord, recognizerOf, type ChartOfRecord, type Kinship } from "./chart-identity";
import { RecordCharts } from "./record-charts";
import type { ValuesFiles } from "./values-files";
import { ValuesHistory } from "./values-history";
import { matchValues, worthLookingBack, type ValuesFile } from "./values-match";

/** The releases that records were found for, and whether those of every namespace could be read. */
export interface RecordedSearch {
  readonly releases: readonly Upgrade[];
  readonly isComplete: boolean;
}

type GivenValues = Pick<Revision, "namespace" | "values" | "valuesGivenAt"> & { readonly kinship?: Kinship };

/** What the search needs of a record. */
interface Summary {
  readonly chart: ChartOfRecord;
  readonly given: GivenValues;
}

/** The installed releases, as all the charts of one search share them. */
interface Installed {
  readonly current: readonly RevisionEntry[];
  readonly isEverywhere: boolean;
  /** By uid. Undefined for a record that is forbidden or damaged, which must not hide the other releases. */
  readonly reads: Map<string, Promise<Summary | undefined>>;
}

/** Finds the releases of a chart from Helm's records, each with the files that gave it its values. */
export class RecordedReleases {
  // A record's chart and values never change, so they are remembered. Those of charts with other names are not kept.
  private readonly summaries = new Map<string, Summary>();
  private readonly installed = new WeakMap<SourceSearch, Promise<Installed>>();
  private readonly charts = new RecordCharts();
  private readonly history = new ValuesHistory();

  constructor(private readonly disk: Files) {}

  async find(store: RecordStore, chart: string, files: ValuesFiles, search: SourceSearch): Promise<RecordedSearch> {
    const { current, isEverywhere, reads } = await cached(this.installed, search, () =>
      listIn(store, search, this.charts),
    );
    const [name, kinshipOf] = [chartName(this.disk, chart), recognizerOf(this.disk, chart, search.tools.env)];
    const found = await Promise.all(
      current
        .filter((entry) => this.charts.mayBeOf(entry, name))
        .map(async (entry) => {
          const summary =
            this.summaries.get(entry.uid) ?? (await cached(reads, entry.uid, () => summaryOf(store, entry)));
          return summary && { entry, summary, kinship: await kinshipOf(summary.chart) };
        }),
    );
    const read = found.filter((one) => one !== undefined);
    await this.charts.learn(read.map(({ entry, summary }) => [entry.uid, summary.chart.name]));
    for (const { entry, summary } of read) if (summary.chart.name === name) this.summaries.set(entry.uid, summary);
    const installed = read
      .filter(({ kinship }) => kinship !== "foreign")
      .map(({ entry, summary, kinship }) => ({ entry, given: { ...summary.given, kinship } }));
    const isNear = ({ namespace }: RevisionEntry): number => Number(namespace === search.namespace);
    installed.sort(
      (a, b) => isNear(b.entry) - isNear(a.entry) || (b.given.valuesGivenAt ?? 0) - (a.given.valuesGivenAt ?? 0),
    );
    const releases = await Promise.all(
      installed.map(({ entry, given }) => this.withFiles(chart, entry, given, files, search)),
    );
    return { releases, isComplete: isEverywhere && read.length === found.length };
  }

  private async withFiles(
    chart: string,
    entry: RevisionEntry,
    { namespace, values, valuesGivenAt, kinship }: GivenValues,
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
      const isDefaults = isInEveryRelease(this.disk, path);
      const givenAt = isDefaults ? Infinity : valuesGivenAt;
      const versions = this.history.seenVersions(this.disk.saved ?? this.disk, path, givenAt);
      return { path, words, affinity, versions, isDefaults };
    });
    const inDoubt = worthLookingBack(values, candidates);
    const withHistory = candidates.map(async (file): Promise<ValuesFile> => {
      const committed = inDoubt.includes(file)
        ? await this.history.committedVersions(file.path, entry.uid, search.tools.env)
        : [];
      return { ...file, versions: [...file.versions, ...committed] };
    });
    const { files: used, tied, ...stored } = matchValues(values, await Promise.all(withHistory), hints);
    const subject = `release ${quoted(release)} in namespace ${quoted(namespace)}`;
    const names = tied.map((path) => displayPath(path, rootAround(chart, this.disk)));
    const guesses = [
      tied.length > 0 &&
        guess(`which values file ${subject} takes`, `${listOf(names)} fit its stored values equally well`),
      kinship === "unproven" &&
        guess(
          `whether ${subject} is of this chart`,
          "It has the chart's name, but templates that are not in this repository's history",
        ),
    ].filter((one) => one !== false);
    return {
      disk: this.disk,
      chart,
      release,
      namespace,
      recordNamespace: entry.namespace,
      values: used,
      stored,
      unchecked: guesses,
    };
  }
}

async function listIn(
  store: RecordStore,
  { namespace, tools }: SourceSearch,
  charts: RecordCharts,
): Promise<Installed> {
  const everywhere = await unlessForbidden(store.entries(undefined));
  const current = currentEntries(everywhere ?? (await unlessForbidden(store.entries(namespace))) ?? []);
  await charts.load(tools.env, store.server, current);
  return { current, isEverywhere: everywhere !== undefined, reads: new Map() };
}

async function summaryOf(store: RecordStore, entry: RevisionEntry): Promise<Summary | undefined> {
  const revision = await unlessForbidden(store.read(entry).catch(ignoring(DamagedRecord)));
  if (!revision) return undefined;
  const { namespace, values, valuesGivenAt } = revision;
  return { chart: chartOfRecord(revision), given: { namespace, values, valuesGivenAt } };
}

function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
}

function guess(what: string, why: string): Unchecked {
  const reason = `${why}. Declare the chart's releases, each with its values files, in ${CONFIG_NAME}.`;
  return { cause: "guess", what: plainText(what), reason: plainText(reason) };
}
