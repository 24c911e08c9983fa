// Tries out entries for `.fieldwise.yaml`: each is checked against the cluster just as it would be once it is declared.
import { join } from "node:path";
import { causeOf } from "../../base/errors";
import { stringifyJson, type JsonObject } from "../../base/json";
import { hookOf, type Analysis } from "../../check/analysis";
import { describeUnchecked, uncheckedIn, uncheckedOfBuild } from "../../check/report/unchecked";
import { buildWith, runCheck, type CheckedDeploy, type CheckRun, type Deploy } from "../../check/run";
import type { ClusterReader } from "../../cluster/reader";
import { AUTO } from "../../managers/applier";
import { optionsUnder } from "../../repository/declared";
import type { RepositoryHistory } from "../../repository/history";
import { RepositoryIndex, type Discovery } from "../../repository/repository-index";
import { CONFIG_NAME } from "../../sources/declaration";
import type { Tools } from "../../sources/program";
import { withUnsaved, type Files } from "../../system/files";
import type { Job } from "../../system/jobs";
import { displayPath, samePath } from "../../system/paths";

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
  const configured: Files = {
    ...withUnsaved(disk, (path) => (isConfig(path) ? text : undefined)),
    stat: (path) =>
      isConfig(path) ? { kind: "file", size: text.length, modifiedMs: 0, stamp: text } : disk.stat(path),
  };
  const clusters = { usual: reader, namespace: undefined, readerFor: () => undefined };
  return new RepositoryIndex({ folders: [root], disk: configured, tools, clusters: () => clusters });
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

/** An item for `sources`. */
export interface Candidate {
  readonly entry: JsonObject;
  /** Why it is a guess. */
  readonly doubt?: string;
}

/** How the objects of some sources compare with the live ones. */
interface Compared {
  /** Without hooks, and without what the deployer does not send. */
  readonly objects: readonly Analysis[];
  readonly existing: readonly Analysis[];
  readonly unchanged: readonly Analysis[];
}

export interface Trial extends Candidate, Compared {
  readonly results: readonly CheckedDeploy[];
  readonly gaps: readonly string[];
  /** Another sentence for its comment. */
  readonly remark?: string;
}

export function pathInEntry(path: string, root: string): string {
  return samePath(path, root) ? "." : displayPath(path, root);
}

export async function tryOut(setting: Setting, candidates: readonly Candidate[]): Promise<Trial[]> {
  const sources = await Promise.all(
    candidates.map(({ entry }) => indexWith(setting, stringifyJson({ sources: [entry] })).declaredHere()),
  );
  const run = await checkSources(setting, sources.flat());
  return candidates.map((candidate, index) => {
    const isOwn = (deploy: Deploy): boolean => sources[index]?.some(({ source }) => source === deploy.source) ?? false;
    const [results, failures] = [run.results.filter(isOwn), run.failures.filter(isOwn)];
    return { ...candidate, results, gaps: gapsOf({ results, failures }, setting.root), ...objectsIn(results) };
  });
}

/** Sentences about what a check could not look at. */
export function gapsOf({ results, failures }: Omit<CheckRun, "elsewhere">, root: string): string[] {
  return [
    ...failures.map(({ source, error }) => ({ what: source.label(root), reason: causeOf(error) })),
    ...results.flatMap(({ checked, build }) => uncheckedIn(checked, uncheckedOfBuild(build))),
  ].map(describeUnchecked);
}

export function objectsIn(results: readonly CheckedDeploy[]): Compared {
  const objects = results
    .flatMap(({ checked }) => checked)
    .flatMap(({ analysis, input }) => (analysis && !input.isWithheld && !hookOf(analysis.request) ? analysis : []));
  const existing = objects.filter((analysis) => liveOf(analysis) !== undefined);
  return { objects, existing, unchanged: existing.filter(({ verdict }) => verdict === "unchanged") };
}

export function liveOf({ request: { facts } }: Analysis): JsonObject | undefined {
  return facts?.kind === "known" ? facts.live : undefined;
}
