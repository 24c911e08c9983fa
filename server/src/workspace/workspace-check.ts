import { basename, relative } from "node:path";
import { count } from "../fields/wording";
import { hasManifestExtension, readSourceFile, statOf } from "../sources/disk";
import { includesPath, isInside, PathMap } from "../sources/paths";
import { CONFIG_NAME } from "../sources/repository/config";
import type { Source } from "../sources/source";
import type { Progress } from "./answers";
import type { ClusterConnection } from "./connection";
import { DiskCheck } from "./disk-check";
import type { DiskResult, WorkspaceState } from "./state";
import { summarize } from "./summary";

export interface CheckHost {
  state(): WorkspaceState;
  /** The state once it is known what Flux and Argo CD deploy. */
  searchedState(): Promise<WorkspaceState>;
  connection(): ClusterConnection;
  folders(): readonly string[];
  onResults(results: readonly DiskResult[]): void;
}

/** Check Workspace. Its findings stay until they are fixed: whatever may have changed one is checked again. */
export class WorkspaceCheck {
  /** The files of the last run, and those found since. Undefined while there are no findings to keep current. */
  private paths: readonly string[] | undefined;
  private work: Promise<unknown> = Promise.resolve();
  private generation = 0;

  constructor(private readonly host: CheckHost) {}

  /** Resolves to a message that sums up the findings. */
  run(paths: readonly string[], isCancelled: () => boolean, onProgress: (progress: Progress) => void): Promise<string> {
    const generation = ++this.generation;
    const isOvertaken = (): boolean => generation !== this.generation;
    this.paths = paths;
    return this.enqueue(async () => {
      const check = new DiskCheck(await this.host.searchedState(), this.host.connection(), {
        isCancelled: () => isCancelled() || isOvertaken(),
        onProgress,
      });
      await check.run(paths.toSorted());
      if (isOvertaken()) return "The context or the settings changed during the check. Run it again.";
      this.host.onResults(check.results);
      return summaryOf(check, isCancelled());
    });
  }

  /** The findings were for another context, or for other settings. */
  forget(): void {
    this.generation++;
    this.paths = undefined;
  }

  changedOnDisk(changed: readonly string[]): void {
    const { paths } = this;
    if (!paths) return;
    const added = changed.filter((path) => !includesPath(paths, path) && this.isNewManifest(path));
    this.paths = [...paths, ...added];
    this.recheck(changed.some((path) => basename(path) === CONFIG_NAME) ? this.paths : changed);
  }

  /** While the file was open, its findings may have been fixed on the cluster. */
  closed(path: string): void {
    if (this.host.state().checkedOnDisk.some((result) => hasFindings(result) && reads(result, path)))
      this.recheck([path]);
  }

  /** A write may have fixed any finding. */
  afterWrite(): void {
    const results = this.host.state().checkedOnDisk.filter(hasFindings);
    this.recheck(results.flatMap(({ files }) => files));
  }

  private recheck(changed: readonly string[]): void {
    const { generation } = this;
    const isOvertaken = (): boolean => generation !== this.generation;
    if (!this.paths) return;
    void this.enqueue(async () => {
      const before = this.host.state().checkedOnDisk;
      const outdated = before.filter((result) => changed.some((path) => reads(result, path)));
      const known = new PathMap((this.paths ?? []).map((path) => [path, true]));
      const seeds = [...new Set([...changed, ...outdated.flatMap(({ files }) => files)])].filter(
        (path) => known.has(path) && statOf(path)?.isFile(),
      );
      if (isOvertaken() || seeds.length + outdated.length === 0) return;

      const state = await this.host.searchedState();
      const kept = before.filter((result) => !outdated.includes(result));
      const isWanted = ({ deployId }: Source): boolean => !kept.some(({ source }) => source?.deployId === deployId);
      const check = new DiskCheck(state, this.host.connection(), { isCancelled: isOvertaken, isWanted });
      await check.run(seeds.toSorted());
      // A manifest is no longer checked on its own once a source has taken it in.
      const covered = new PathMap(
        [...seeds, ...check.results.flatMap(({ files }) => files)].map((path) => [path, true]),
      );
      const stillHolds = ({ source, files }: DiskResult): boolean =>
        source !== undefined || !files.some((path) => covered.has(path));
      if (!isOvertaken()) this.host.onResults([...kept.filter(stillHolds), ...check.results]);
    });
  }

  private isNewManifest(path: string): boolean {
    const folder = this.host.folders().find((one) => isInside(path, one));
    if (folder === undefined || !hasManifestExtension(path)) return false;
    if (/(^|[\\/])(\.[^\\/]+|node_modules)[\\/]/.test(relative(folder, path))) return false;
    return readSourceFile(path).text.includes("apiVersion") || this.host.state().finder.isPart(path);
  }

  private enqueue<Result>(step: () => Promise<Result>): Promise<Result> {
    const result = this.work.then(step);
    this.work = result.catch(() => undefined);
    return result;
  }
}

function reads({ source, files }: DiskResult, path: string): boolean {
  return includesPath(files, path) || (source !== undefined && isInside(path, source.path));
}

function hasFindings({ diagnostics }: DiskResult): boolean {
  return diagnostics.size > 0;
}

function summaryOf({ checked, pruned, leftOut, failures }: DiskCheck, isCancelled: boolean): string {
  const unchecked = [...leftOut, ...failures.map(({ path, cause }) => ({ what: path, reason: cause }))];
  const verdict = checked.length > 0 ? `: ${summarize(checked, pruned, unchecked)}` : "";
  const failed =
    failures.length > 0 ? ` ${count(failures.length, "source")} could not be checked; Problems says why.` : "";
  return `${isCancelled ? "Cancelled after" : "Checked"} ${count(checked.length, "object")}${verdict}.${failed}`;
}
