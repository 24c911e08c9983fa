import { basename } from "node:path";
import { CONFIG_NAME } from "../../../repository/config";
import { filesOfRepository, openRepository } from "../../../repository/git";
import { isFolder } from "../../../system/files";
import { ancestorsOf, includesPath, pathKey } from "../../../system/paths";
import { KUSTOMIZATION_NAMES } from "../../kustomize/kustomization";
import { hasManifestExtension, readSourceFile } from "../../source-file";
import type { DiskChange } from "../../source-kind";
import type { Repository } from "../repository";
import { ControlledFinder, type Controlled, type Search } from "./controlled";
import { MENTIONS_CONTROLLER } from "./definition-files";

/** These decide which files a search looks at. */
const SELECTING_NAMES = [CONFIG_NAME, ".gitignore"];
/** These decide what the files around them mean. */
const SHAPING_NAMES = [...KUSTOMIZATION_NAMES, "Chart.yaml", ".sourceignore"];
/** Beyond this, as after a checkout, listing the repository costs less than looking at each change. */
const MAX_CHANGES = 500;

interface Answer {
  readonly repository: Repository;
  readonly controlled: Controlled;
  /** The `pathKey` of each file that was there. */
  readonly existing: Set<string>;
  /** The `pathKey` of each file that the sources read, and of each folder that they deploy. */
  readonly inUse: ReadonlySet<string>;
}

/** What the controllers deploy from one repository, searched again only as far as the changes on disk require. */
export class KeptSearch {
  private readonly finder = new ControlledFinder();
  private readonly changed = new Set<string>();
  private last: Answer | undefined;
  private isClusterCurrent = false;

  constructor(private readonly root: string) {}

  /** Never call this while `find` runs, whose answer would then be kept with the old files. */
  forget(change: DiskChange): void {
    this.finder.forget(change);
    for (const path of change.paths) this.changed.add(path);
    if (change.mayBeMore || this.changed.size > MAX_CHANGES) this.last = undefined;
    if (!this.last) this.changed.clear();
  }

  forgetCluster(): void {
    this.isClusterCurrent = false;
  }

  async find(search: Omit<Search, "repository" | "files">): Promise<Controlled> {
    const { last } = this;
    const changed = [...this.changed];
    this.changed.clear();
    if (last && this.isClusterCurrent && !changed.some((path) => needsSearch(path, last))) return last.controlled;
    this.isClusterCurrent = true;
    // A search that fails leaves nothing to go on from.
    this.last = undefined;
    const kept = last && !changed.some((path) => needsListing(path, last)) ? last : undefined;
    const { env } = search.tools;
    const repository = kept?.repository ?? (await openRepository(this.root, env));
    const listed = kept?.controlled.definingFiles ?? (await filesOfRepository(repository, env));
    const existing = kept?.existing ?? new Set<string>();
    for (const file of kept ? changed : listed) {
      if (kept && !repository.disk.stat(file)) existing.delete(pathKey(file));
      else existing.add(pathKey(file));
    }
    const files = listed.filter((file) => !search.config.isExcluded(file));
    const controlled = await this.finder.find({ ...search, repository, files });
    this.last = { repository, controlled, existing, inUse: pathsInUse(controlled) };
    return controlled;
  }
}

function pathsInUse({ filesBySource, leftOut, definingFiles }: Controlled): ReadonlySet<string> {
  const paths = [
    ...[...filesBySource].flatMap(([source, files]) => [source.path, ...files]),
    ...leftOut.flatMap(({ paths }) => paths),
    ...definingFiles,
  ];
  return new Set(paths.map((path) => pathKey(path)));
}

/** A file that comes or goes may be one that a definition names, or make or end the folder that it names. */
function needsSearch(path: string, last: Answer): boolean {
  if (!last.existing.has(pathKey(path)) || !last.repository.disk.stat(path) || SHAPING_NAMES.includes(basename(path)))
    return true;
  return [path, ...ancestorsOf(path)].some((one) => last.inUse.has(pathKey(one))) || needsListing(path, last);
}

/** Only git can tell whether it ignores a file that has come to hold a definition. */
function needsListing(path: string, { controlled, repository: { disk } }: Answer): boolean {
  if (SELECTING_NAMES.includes(basename(path)) || isFolder(disk, path)) return true;
  if (!hasManifestExtension(path) || includesPath(controlled.definingFiles, path)) return false;
  return MENTIONS_CONTROLLER.test(readSourceFile(disk, path).text);
}
