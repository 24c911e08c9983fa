// Tries out entries for `.fieldwise.yaml`: each is checked against the cluster just as it would be once it is declared.
import { join } from "node:path";
import { stringifyJson, type JsonObject } from "../../base/json";
import { hookOf, type Analysis } from "../../check/analysis";
import { buildWith, runCheck, type CheckedDeploy, type CheckRun } from "../../check/run";
import type { ClusterReader } from "../../cluster/reader";
import { AUTO } from "../../managers/applier";
import { optionsUnder } from "../../repository/declared";
import type { RepositoryHistory } from "../../repository/history";
import { RepositoryIndex, type Discovery } from "../../repository/repository-index";
import { CONFIG_NAME } from "../../sources/declaration";
import type { Tools } from "../../sources/program";
import type { FoundSource } from "../../sources/source-kind";
import { withUnsaved, type Files } from "../../system/files";
import type { Job } from "../../system/jobs";
import { samePath } from "../../system/paths";

/** One repository and one cluster. */
export interface Setting {
  readonly disk: Files;
  readonly root: string;
  readonly reader: ClusterReader;
  readonly tools: Tools;
  readonly job: Job;
}

/** The repository as it would be with this text in `.fieldwise.yaml`. */
export function indexWith({ disk, root, reader, tools }: Setting, text: string): RepositoryIndex {
  const isConfig = (path: string): boolean => samePath(path, join(root, CONFIG_NAME));
  const saved: Files = {
    ...withUnsaved(disk, (path) => (isConfig(path) ? text : undefined)),
    stat: (path) =>
      isConfig(path) ? { kind: "file", size: text.length, modifiedMs: 0, stamp: text } : disk.stat(path),
  };
  const clusters = { usual: reader, namespace: undefined, readerFor: () => undefined };
  return new RepositoryIndex({ folders: [root], saved, tools, clusters: () => clusters });
}

export function checkSources(
  { reader, tools, job }: Setting,
  sources: Discovery["sources"],
  history?: RepositoryHistory,
): Promise<CheckRun> {
  const deploys = sources.map(({ source, isPresumed }) => ({
    ...{ source, isPresumed, reader },
    options: optionsUnder(source.stated, {}, { manager: AUTO, mode: AUTO }),
  }));
  return runCheck({ deploys, history, build: buildWith(tools) }, job);
}

/** An entry, and how its objects compare with the live ones. */
export interface Trial {
  readonly entry: JsonObject;
  readonly results: readonly CheckedDeploy[];
  /** Without hooks, and without what the deployer does not send. */
  readonly objects: readonly Analysis[];
  readonly existing: readonly Analysis[];
  readonly unchanged: readonly Analysis[];
  /** Why the entry is a guess. */
  readonly doubt?: string;
}

export async function tryOut(setting: Setting, entries: readonly JsonObject[]): Promise<Trial[]> {
  const sourcesOf = async (entry: JsonObject): Promise<readonly FoundSource[]> =>
    indexWith(setting, stringifyJson({ sources: [entry] })).declaredHere();
  const all = await Promise.all(entries.map(async (entry) => ({ entry, sources: await sourcesOf(entry) })));
  const run = await checkSources(
    setting,
    all.flatMap(({ sources }) => sources),
  );
  return all.map(({ entry, sources }) => {
    const results = run.results.filter((result) => sources.some(({ source }) => source === result.source));
    const objects = results
      .flatMap(({ checked }) => checked)
      .flatMap(({ analysis, input }) => (analysis && !input.isWithheld && !hookOf(analysis.request) ? analysis : []));
    const existing = objects.filter((analysis) => liveOf(analysis) !== undefined);
    return { entry, results, objects, existing, unchanged: existing.filter(({ verdict }) => verdict === "unchanged") };
  });
}

export function liveOf({ request: { facts } }: Analysis): JsonObject | undefined {
  return facts?.kind === "known" ? facts.live : undefined;
}
