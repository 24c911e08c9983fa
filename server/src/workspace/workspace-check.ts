import { basename } from "node:path";
import { causeOf } from "../base/errors";
import { equal } from "../base/json";
import { locateAll } from "../check/report/locate";
import { uncheckedOfPruned } from "../check/report/result";
import { uncheckedIn, uncheckedOfBuild } from "../check/report/unchecked";
import { buildWith, builtFrom, runCheck, type Built, type CheckRun, type Deploy } from "../check/run";
import type { RepositoryIndex } from "../repository/repository-index";
import { CONFIG_NAME } from "../sources/declaration";
import { SourceError } from "../sources/program";
import { homeOf } from "../sources/registry";
import type { Source } from "../sources/source";
import type { LeftOut } from "../sources/source-kind";
import { inTurns, JobQueue, throwIfCancelled, unlessCancelled, type Job } from "../system/jobs";
import { coveredBy, samePath } from "../system/paths";
import type { ClusterConnection } from "./connection/connection";
import { deploysOf, historyOf, UNTRUSTED } from "./deploys";
import type { DiskResult, WorkspaceState } from "./state";

export interface CheckHost {
  state(): WorkspaceState;
  connection(): ClusterConnection;
  onResults(results: readonly DiskResult[]): void;
}

/** Check Workspace. It opens no watch. Its findings stay until they are fixed: whatever may have changed one is checked again. */
export class WorkspaceCheck {
  private readonly jobs = new JobQueue();
  /** Tells the files that the last run was asked to check. Undefined while there are no findings to keep current. */
  private isAsked: ((path: string) => boolean) | undefined;
  private readonly changed = new Set<string>();

  constructor(private readonly host: CheckHost) {}

  /** Checks every source that reads one of these files, and resolves to all their objects. */
  run(paths: readonly string[], caller: Job): Promise<readonly DiskResult[]> {
    this.jobs.cancel();
    return this.jobs.add(async (job) => {
      const isAsked = coveredBy(paths);
      const results = await this.check(isAsked, [], job);
      this.isAsked = isAsked;
      return results;
    }, caller);
  }

  /** The findings were for another context, or for other settings. */
  forget(): void {
    this.jobs.cancel();
    this.isAsked = undefined;
  }

  /** What reads one of these files is checked again. */
  recheck(paths: readonly string[]): void {
    if (!this.isAsked && this.jobs.size === 0) return;
    for (const path of paths) this.changed.add(path);
    this.jobs.start(async (job) => {
      const { isAsked } = this;
      const changed = [...this.changed];
      this.changed.clear();
      if (!isAsked || changed.length === 0) return;
      const isChanged = coveredBy(changed);
      const restates = changed.some((path) => basename(path) === CONFIG_NAME);
      const kept = this.host.state().checkedOnDisk.filter(({ files }) => !restates && !files.some(isChanged));
      // A file that is new in the workspace joins those that were asked for.
      this.isAsked = (path) => isChanged(path) || isAsked(path);
      await this.check(this.isAsked, kept, job);
    });
  }

  /** A write may have fixed any finding, and so may a change on the cluster while a file was open. */
  recheckFindings(path?: string): void {
    const results = this.host.state().checkedOnDisk.filter(hasFindings);
    const files = results.flatMap((result) => result.files);
    this.recheck(path === undefined ? files : files.filter((file) => samePath(file, path)));
  }

  private async check(
    isAsked: (path: string) => boolean,
    kept: readonly DiskResult[],
    job: Job,
  ): Promise<DiskResult[]> {
    const [state, connection] = [this.host.state(), this.host.connection()];
    const { index, tools, settings } = state;
    const { sources, leftOut } = await unlessCancelled(job, index.all());
    const all = deploysOf(sources, state, connection);
    const wanted = all.filter(({ source }) => index.inputsOf(source).some(isAsked));
    const keptFor = ({ source }: Deploy): DiskResult | undefined =>
      kept.find((one) => one.source?.id === source.id && equal([...one.files], [...index.inputsOf(source)]));
    const deploys = wanted.filter((deploy) => !keptFor(deploy));
    const build = async (deploy: Deploy): Promise<Built> => {
      if (!settings.trusted && !deploy.source.isPlain) throw new SourceError(UNTRUSTED);
      return deploys.includes(deploy)
        ? buildWith(tools)(deploy)
        : builtFrom(deploy, await index.buildOf(deploy.source));
    };
    const others = (): Promise<Deploy[]> => Promise.resolve(all.filter((deploy) => !deploys.includes(deploy)));
    const run = await runCheck({ deploys, others, build, history: historyOf(state) }, job);
    const results = await inTurns(job, { message: "Tracing", atATime: 4 }, wanted, async (deploy) => {
      const known = keptFor(deploy);
      return known ?? resultOf(deploy.source, index.inputsOf(deploy.source), run);
    });
    results.push(...leftOut.flatMap((one) => resultOfLeftOut(one, results, isAsked, index)));
    throwIfCancelled(job);
    // Objects without a finding would only take up memory.
    this.host.onResults(
      results.map((one) => ({ ...one, located: one.located.filter(({ findings }) => findings.length > 0) })),
    );
    return results;
  }
}

const NOTHING = { located: [], pruned: [], unchecked: [] };

async function resultOf(source: Source, files: readonly string[], run: CheckRun): Promise<DiskResult> {
  const where = { source, files, home: homeOf(source, files) };
  if (run.elsewhere.some((one) => one.source === source)) return { ...where, ...NOTHING };
  const result = run.results.find((one) => one.source === source);
  try {
    if (!result) throw run.failures.find((one) => one.source === source)?.error;
    const { checked, pruned, build, when } = result;
    return {
      ...where,
      located: await locateAll(checked),
      pruned,
      when,
      unchecked: uncheckedIn(checked, [...uncheckedOfBuild(build), ...uncheckedOfPruned(pruned)]),
    };
  } catch (error) {
    return { ...where, ...NOTHING, problem: causeOf(error) };
  }
}

/** What cannot be checked from here is said once, on the first of its files. */
function resultOfLeftOut(
  { paths, concernsAll, definedIn = [], whyElsewhere, ...unchecked }: LeftOut,
  results: readonly DiskResult[],
  isAsked: (path: string) => boolean,
  index: RepositoryIndex,
): DiskResult[] {
  const home = concernsAll ? results[0]?.home : [...definedIn, ...index.filesIn(paths)].find(isAsked);
  return home === undefined || whyElsewhere !== undefined
    ? []
    : [{ ...NOTHING, files: [home], home, unchecked: [unchecked] }];
}

function hasFindings({ located, pruned, unchecked, problem }: DiskResult): boolean {
  return located.length + pruned.length + unchecked.length > 0 || problem !== undefined;
}
