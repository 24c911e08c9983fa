import { basename, dirname } from "node:path";
import type { JsonObject } from "../../../base/json";
import { cached } from "../../../base/memo";
import type { Files } from "../../../system/files";
import { tryGit } from "../../../system/git";
import { PathMap } from "../../../system/paths";
import { readSourceFile, sourceFileOf } from "../../source-file";
import { valuesIn } from "../upgrade";
import type { FileVersion, ValuesFile } from "./values-match";

const MAX_COMMITS = 10;
const MAX_SEEN = 20;

interface Seen {
  readonly values: JsonObject;
  readonly modifiedAt: number;
}

/** What values files hold now and have held: as they were seen here, and as git has them. */
export class ValuesHistory {
  /** The newest first. */
  private readonly seen = new PathMap<readonly Seen[]>();
  private readonly committed = new Map<string, Promise<JsonObject[]>>();

  /** `givenAt` is when the stored values were given to Helm, if that is known. */
  seenVersions(disk: Files, path: string, givenAt: number | undefined): ValuesFile["versions"] {
    const [now, ...before] = this.look(disk, path);
    const asVersion = ({ values, modifiedAt }: Seen): FileVersion => ({
      values,
      isLaterEdit: givenAt === undefined || !(modifiedAt <= givenAt),
    });
    return [asVersion(now), ...before.map(asVersion)];
  }

  /** Git is asked once for each deploy, since a later commit cannot be what was deployed. */
  async committedVersions(path: string, deployId: string, env: NodeJS.ProcessEnv): Promise<FileVersion[]> {
    const committed = cached(this.committed, `${deployId} ${path}`, () => committedValues(path, env));
    return (await committed).map((values) => ({ values, isLaterEdit: false }));
  }

  private look(disk: Files, path: string): readonly [Seen, ...Seen[]] {
    const modifiedAt = disk.stat(path)?.modifiedMs ?? 0;
    const [latest, ...older] = this.seen.get(path) ?? [];
    if (latest?.modifiedAt === modifiedAt) return [latest, ...older];
    // The first that was seen is always kept, since it is the likeliest to be the one that was deployed.
    const before = latest ? [latest, ...older] : [];
    const kept = before.filter((_version, index) => index < MAX_SEEN || index === before.length - 1);
    const versions = [{ values: valuesIn(readSourceFile(disk, path)), modifiedAt }, ...kept] as const;
    this.seen.set(path, versions);
    return versions;
  }
}

/** The newest first. There are none without git, or outside a repository. */
async function committedValues(path: string, env: NodeJS.ProcessEnv): Promise<JsonObject[]> {
  const git = async (...args: string[]): Promise<string> => (await tryGit(dirname(path), args, env)) ?? "";
  const commits = await git("rev-list", `--max-count=${MAX_COMMITS}`, "HEAD", "--", basename(path));
  const texts = commits
    .split("\n")
    .filter((commit) => commit !== "")
    .map((commit) => git("cat-file", "blob", `${commit}:./${basename(path)}`));
  return (await Promise.all(texts)).map((text) => valuesIn(sourceFileOf(path, text)));
}
