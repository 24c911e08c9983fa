import { gunzipSync } from "node:zlib";
import { tried } from "../../../base/errors";
import { cachePath, readCached, writeCached } from "../../../system/cache";
import { sha256 } from "../../../system/digest";
import { NotAtHand, type Tools } from "../../program";
import { fetchChart } from "./chart-runner";

/** A chart in a Helm repository or an OCI registry. */
export interface RemoteChart {
  readonly repository: string;
  /** Empty where the address of the repository is that of the chart. */
  readonly name: string;
  /** An exact version, or a range. */
  readonly version: string | undefined;
  readonly isPlainHttp?: boolean;
}

export function isExactVersion(version: string | undefined): version is string {
  return /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(version ?? "");
}

/** The chart's archive. An exact version is fetched only once. `lack` says what is missing, in case it may not be fetched. */
export async function fetchRemoteChart(remote: RemoteChart, tools: Tools, lack: string): Promise<Buffer> {
  if (!tools.fetchCharts) throw new NotAtHand(`${lack} ${tools.howToFetch ?? ""}`);
  const { repository, name, version, isPlainHttp } = remote;
  const key = sha256(JSON.stringify([repository, name, version]));
  const path = isExactVersion(version) ? cachePath(tools.env, "charts", `${key}.tgz`) : undefined;
  const cached = path === undefined ? undefined : await readCached(path);
  // An archive has a checksum of its own, so a damaged one is fetched again.
  if (cached && tried(() => gunzipSync(cached).length)) return cached;
  const isOci = repository.startsWith("oci://");
  const fetchFlags = [
    ...(isOci ? [] : [`--repo=${repository}`]),
    ...(version === undefined ? [] : [`--version=${version}`]),
    ...(isPlainHttp ? ["--plain-http"] : []),
  ];
  const chart = isOci ? [repository.replace(/\/$/, ""), name].filter((part) => part !== "").join("/") : name;
  const archive = await fetchChart({ chart, fetchFlags }, tools);
  if (path !== undefined) await writeCached(path, archive);
  return archive;
}
