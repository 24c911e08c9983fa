// Whether the work tree stands for the revision that a definition follows.
import { cached, once } from "../../base/memo";
import { quoted } from "../../base/wording";
import { isGitRoot, tryGit } from "../../system/git";
import type { Files } from "../../system/files";
import { StoredFiles } from "./stored-files";

/** A revision as a definition names it. Argo CD does not say of which kind a name is. */
export interface Followed {
  readonly kind: "branch" | "tag" | "commit" | "range" | "name";
  readonly name: string;
  /** The commit that the controller has resolved it to, where only the controller can. */
  readonly commit?: string;
}

/** A revision that the work tree does not stand for. */
export interface Pin {
  /** Such as `the tag "v1.4.0"`. */
  readonly label: string;
  /** Undefined if the clone does not have it. */
  readonly files: (() => Promise<StoredFiles>) | undefined;
}

interface Refs {
  /** By their full names. */
  readonly commits: ReadonlyMap<string, string>;
  readonly current: string | undefined;
  readonly remoteDefault: string | undefined;
}

const BRANCH = /^refs\/(heads|remotes\/[^/]+)\//;

export class Revisions {
  private readonly refs = once(() => this.readRefs());
  private readonly stored = new Map<string, Promise<StoredFiles>>();

  constructor(
    private readonly disk: Files,
    private readonly root: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Undefined where the change will be merged into that very branch. `since` is the user's word for where it goes. */
  async pinOf({ kind, name, commit }: Followed, since: string | undefined): Promise<Pin | undefined> {
    const { commits, current, remoteDefault } = await this.refs();
    const short = name.replace(/^refs\/(heads|tags)\//, "");
    const tag = kind === "branch" ? undefined : commits.get(`refs/tags/${short}`);
    if (kind === "tag" || tag !== undefined || name.startsWith("refs/tags/"))
      return this.pin(`the tag ${quoted(short)}`, tag);
    if (kind === "commit" || (kind === "name" && /^[0-9a-f]{7,64}$/.test(name)))
      return this.pin(`the commit ${quoted(name)}`, name);
    // A shallow clone has no tags by which to tell a version from a branch.
    if (kind === "range" || (kind === "name" && /^v?\d+\.|[*<>^~]/.test(name)))
      return this.pin(`the version ${quoted(name)}`, commit);

    const branch = name === "HEAD" ? remoteDefault : short;
    const named = [...commits.keys()].find(
      (ref) =>
        BRANCH.test(ref) &&
        since !== undefined &&
        ["", "refs/heads/", "refs/remotes/"].some((start) => ref === start + since),
    );
    const merged = named?.replace(BRANCH, "");
    const targets = merged === undefined || merged === "HEAD" ? [remoteDefault, current] : [merged];
    if (branch === undefined || targets[0] === undefined || targets.includes(branch)) return undefined;
    const tip = commits.get(`refs/remotes/origin/${branch}`) ?? commits.get(`refs/heads/${branch}`);
    return this.pin(`the branch ${quoted(branch)}`, tip);
  }

  private async pin(label: string, revision: string | undefined): Promise<Pin> {
    const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision ?? ""}^{commit}`];
    const commit = revision === undefined ? undefined : (await this.git(args))?.trim();
    if (commit === undefined) return { label, files: undefined };
    return { label, files: () => cached(this.stored, commit, () => StoredFiles.at(this.root, commit, this.env)) };
  }

  private async readRefs(): Promise<Refs> {
    const listing = await this.git(["for-each-ref", "--format=%(refname) %(objectname) %(symref) %(HEAD)"]);
    const rows = (listing ?? "").split("\n").map((line) => line.split(" "));
    return {
      commits: new Map(rows.map(([name = "", commit = ""]) => [name, commit])),
      current: rows.find(([, , , head]) => head === "*")?.[0]?.replace(BRANCH, ""),
      remoteDefault: rows.find(([name]) => name === "refs/remotes/origin/HEAD")?.[2]?.replace(BRANCH, ""),
    };
  }

  private async git(args: readonly string[]): Promise<string | undefined> {
    return isGitRoot(this.root, this.disk) ? tryGit(this.root, args, this.env) : undefined;
  }
}
