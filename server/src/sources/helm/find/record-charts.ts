// Only a record says which chart its release is of, and a record holds the whole chart. So that a check of one chart need
// not read them all, the answers are kept on disk. The file has only digests, from which no value can be learned.
import { cachePath, MONTH_MS, readCached, writeCached } from "../../../system/cache";
import { sha256 } from "../../../system/digest";
import type { RevisionEntry } from "../record/record";

/** The name of the chart in each record of one cluster, as far as earlier runs have read them. */
export class RecordCharts {
  private readonly digests = new Map<string, string>();
  private path = "";

  /** Takes in what is on disk. Records that are not among `current` are forgotten. */
  async load(env: NodeJS.ProcessEnv, server: URL, current: readonly RevisionEntry[]): Promise<void> {
    this.path = cachePath(env, "records", sha256(server.href));
    const lines = (await readCached(this.path))?.toString().matchAll(/^(\S+) ([0-9a-f]{64})$/gm) ?? [];
    for (const [, uid = "", digest = ""] of lines) this.digests.set(uid, digest);
    const uids = new Set(current.map(({ uid }) => uid));
    for (const uid of this.digests.keys()) if (!uids.has(uid)) this.digests.delete(uid);
  }

  /** True unless the record is known to be of a chart with another name. */
  mayBeOf({ uid }: RevisionEntry, chart: string): boolean {
    return [undefined, sha256(`${uid} ${chart}`)].includes(this.digests.get(uid));
  }

  async learn(names: readonly (readonly [uid: string, chart: string | undefined])[]): Promise<void> {
    const news = names.filter(([uid]) => uid !== "" && !this.digests.has(uid));
    if (news.length === 0) return;
    for (const [uid, chart = ""] of news) this.digests.set(uid, sha256(`${uid} ${chart}`));
    await writeCached(this.path, Array.from(this.digests, (pair) => pair.join(" ")).join("\n"), MONTH_MS);
  }
}
