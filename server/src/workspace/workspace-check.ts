import { basename, relative } from "node:path";
import { count } from "../base/wording";
import type { Progress } from "../features/answers";
import { summarize } from "../features/summary";
import { CONFIG_NAME } from "../repository/config";
import { hasManifestExtension, readSourceFile } from "../sources/source-file";
import type { Clock } from "../system/clock";
import { DISK, isFile } from "../system/files";
import { isInside, pathKey } from "../system/paths";
import type { ClusterConnection } from "./connection/connection";
import { DiskCheck } from "./disk-check";
import type { DiskResult, WorkspaceState } from "./state";

export interface CheckHost {
  state(): WorkspaceState;
  /** The state once it is known what Flux and Argo CD deploy. */
  searchedState(): Promise<WorkspaceState>;
  /** The same, but without a search of the tree for changes that nobody reported. */
  refreshedState(): Promise<WorkspaceState>;
  connection(): ClusterConnection;
  clock(): Clock;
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
        clock: this.host.clock(),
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
    const isKnown = isAmong(paths);
    const added = changed.filter((path) => !isKnown(path) && this.isNewManifest(path));
    this.paths = [...paths, ...added];
    this.recheck(changed.some((path) => basename(path) === CONFIG_NAME) ? this.paths : changed);
  }

  /** While the file was open, its findings may have been fixed on the cluster. */
  closed(path: string): void {
    if (
      this.host
        .state()
        .checkedOnDisk.filter(hasFindings)
        .some(readsAnyOf([path]))
    )
      this.recheck([path]);
  }

  /** A write may have fixed any finding. */
  afterWrite(): void {
    const results = this.host.state().checkedOnDisk.filter(hasFindings);
    this.recheck(results.flatMap(({ files }) => files));
  }

  private recheck(changed: readonly string[]): void {
    const { generation } = this;
    if (this.paths) void this.enqueue(() => this.checkAgain(changed, () => generation !== this.generation));
  }

  private async checkAgain(changed: readonly string[], isOvertaken: () => boolean): Promise<void> {
    const before = this.host.state().checkedOnDisk;
    const isOutdated = readsAnyOf(changed);
    const [outdated, kept] = [before.filter(isOutdated), before.filter((result) => !isOutdated(result))];
    // The other files of an outdated source may now stand alone, or belong to another one.
    const paths = [...new Set([...changed, ...outdated.flatMap(({ files }) => files)])]
      .filter(isAmong(this.paths ?? []))
      .filter((path) => isFile(DISK, path));
    if (isOvertaken() || paths.length + outdated.length === 0) return;

    const keptDeploys = new Set(kept.map(({ source }) => source?.deployId));
    const check = new DiskCheck(await this.host.refreshedState(), this.host.connection(), {
      clock: this.host.clock(),
      isCancelled: isOvertaken,
      isWanted: ({ deployId }) => !keptDeploys.has(deployId),
    });
    await check.run(paths.toSorted());
    // A manifest is no longer checked on its own once a source has taken it in.
    const isCovered = isAmong([...paths, ...check.results.flatMap(({ files }) => files)]);
    const stillHolds = ({ source, files }: DiskResult): boolean => source !== undefined || !files.some(isCovered);
    if (!isOvertaken()) this.host.onResults([...kept.filter(stillHolds), ...check.results]);
  }

  private isNewManifest(path: string): boolean {
    const folder = this.host.folders().find((one) => isInside(path, one));
    if (folder === undefined || !hasManifestExtension(path)) return false;
    if (/(^|[\\/])(\.[^\\/]+|node_modules)[\\/]/.test(relative(folder, path))) return false;
    return readSourceFile(DISK, path).text.includes("apiVersion") || this.host.state().finder.isPart(path);
  }

  private enqueue<Result>(step: () => Promise<Result>): Promise<Result> {
    const result = this.work.then(step);
    this.work = result.catch(() => undefined);
    return result;
  }
}

function isAmong(paths: readonly string[]): (path: string) => boolean {
  const keys = new Set(paths.map((path) => pathKey(path)));
  return (path) => keys.has(pathKey(path));
}

/** A source may also read a file that is new in its folder. */
function readsAnyOf(paths: readonly string[]): (result: DiskResult) => boolean {
  const isOne = isAmong(paths);
  return ({ source, files }) =>
    files.some(isOne) || (source !== undefined && paths.some((path) => isInside(path, source.path)));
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
