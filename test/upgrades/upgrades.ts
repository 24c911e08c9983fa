import pLimit from "p-limit";
import { historyAt, type HelmVersion, type History } from "./history";
import { disagreementsOf, outcomeOf, type Report } from "./oracle";
import { Player, prepare, type Played, type Stage } from "./player";
import { countsOf, emptyTally, type Count, type Tally } from "./tally";

export interface Options {
  seed: number;
  indexes: number[];
  helmVersion: HelmVersion;
  parallel?: number;
  onResult?: (result: Result, tally: Tally) => void;
}

export interface Result {
  index: number;
  history: History;
  played: Played;
  counts: Count[];
  disagreements: string[];
}

/** Plays the histories, and compares each prediction with the real upgrade. A disagreement does not end the run. */
export async function runUpgrades(stage: Stage, options: Options): Promise<Tally> {
  const { seed, indexes, helmVersion, parallel = 3, onResult } = options;
  await prepare(stage);
  const tally = emptyTally();
  async function play(index: number): Promise<void> {
    const history = historyAt(seed, index, helmVersion);
    const played = await new Player(stage).play(history);
    const result = { index, history, played, ...judge(history, played) };
    for (const count of result.counts) tally[count]++;
    onResult?.(result, tally);
  }
  const limit = pLimit(parallel);
  await Promise.all(indexes.map((index) => limit(play, index)));
  return tally;
}

export function judge(history: History, played: Played): Pick<Result, "counts" | "disagreements"> {
  const outcome = outcomeOf(played);
  const counts = countsOf(history, played, outcome);
  const { stdout, stderr } = played.check;
  if (!stdout.startsWith("{"))
    return { counts: [...counts, "disagreements"], disagreements: [`No report: ${stderr.trim().slice(0, 500)}`] };
  const report: Report = JSON.parse(stdout);
  if (report.unchecked?.length) counts.push("with something unchecked");
  if (report.objects.some(({ verdict }) => verdict === "unknown"))
    return { counts: [...counts, "unknown, so not compared"], disagreements: [] };
  const disagreements = disagreementsOf(report, played, outcome);
  const isCompared = !history.askServer && outcome.failures.length === 0;
  for (const { unknown } of isCompared ? report.objects.flatMap(({ changes }) => changes) : [])
    counts.push("changes in read-only plans", ...(unknown ? ["changes not known" as const] : []));
  return { counts: disagreements.length > 0 ? [...counts, "disagreements"] : counts, disagreements };
}

export function describeResult({ index, played, counts, disagreements }: Result): string {
  const errors = outcomeOf(played).failures.map(({ text }) => `Helm: ${text.replaceAll("\n", " ")}`);
  const lines = [...played.log, ...errors, ...disagreements.map((line) => `! ${line}`)];
  return [`History ${index} (${[...new Set(counts.slice(1))].join("; ")})`, ...lines].join("\n  ");
}
