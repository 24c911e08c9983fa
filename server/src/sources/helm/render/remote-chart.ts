import { basename, dirname } from "node:path/posix";
import { gunzipSync } from "node:zlib";
import { tried } from "../../../base/errors";
import { cachePath, readCached, writeCached } from "../../../system/cache";
import { sha256 } from "../../../system/digest";
import { runProgram } from "../../../system/program";
import { fileWrittenBy } from "../../../system/scratch-copy";
import { asSourceError, NotAtHand, outputOf, requireSaved, SourceError, type Tools } from "../../program";
import type { Upgrade } from "../upgrade";
import { FETCH_WORDS } from "./safe-texts";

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

export type ChartReference = Pick<Upgrade, "chart" | "fetchFlags" | "keepsChart">;

export function referenceTo({ repository, name, version, isPlainHttp }: RemoteChart): Required<ChartReference> {
  const isAddress = repository.startsWith("oci://") || name === "";
  const fetchFlags = [
    ...(isAddress ? [] : [`--repo=${repository}`]),
    ...(version === undefined ? [] : [`--version=${version}`]),
    ...(isPlainHttp ? ["--plain-http"] : []),
  ];
  const chart = isAddress ? [repository.replace(/\/$/, ""), name].filter((part) => part !== "").join("/") : name;
  return { chart, fetchFlags, keepsChart: isExactVersion(version) };
}

/** For a chart that a controller would fetch. `lack` says what is missing, in case it may not be fetched. */
export async function fetchRemoteChart(remote: RemoteChart, tools: Tools, lack: string): Promise<Buffer> {
  if (!tools.fetchCharts) throw new NotAtHand(`${lack} ${tools.howToFetch ?? ""}`);
  return fetchChart(referenceTo(remote), tools);
}

/** The chart's archive. */
export async function fetchChart(
  { chart, fetchFlags = [], keepsChart }: ChartReference,
  tools: Tools,
): Promise<Buffer> {
  const { paths, env } = tools;
  const path = keepsChart ? cachePath(env, "charts", `${sha256(JSON.stringify([chart, fetchFlags]))}.tgz`) : undefined;
  const cached = path === undefined ? undefined : await readCached(path);
  // An archive has a checksum of its own, so a damaged one is fetched again.
  if (cached && tried(() => gunzipSync(cached).length)) return cached;
  const words = [chart, dirname(chart), `${dirname(chart)}/`, basename(chart), ...fetchFlags.map(valueOfFlag)];
  requireSaved(
    tools,
    [...words, ...words.map((word) => word.replace(/^oci:\/\//, ""))],
    "The address or the version of its chart has been edited. Save the file to fetch that chart.",
  );
  const shown = fetchFlags.filter((flag) => !flag.startsWith("--password="));
  const safeTexts = (): string[] => [FETCH_WORDS, ...[chart, ...shown].map(withoutCredentials)];
  const archive = await fileWrittenBy(async (folder) => {
    const args = ["pull", ...fetchFlags, `--destination=${folder}`, "--", chart];
    outputOf(await runProgram(paths.helm ?? "helm", args, tools, "fetch the chart"), safeTexts);
  }).catch(asSourceError);
  if (!archive) throw new SourceError('Helm fetched no chart. Run "helm pull" in a terminal to see why.');
  if (path !== undefined) await writeCached(path, archive);
  return archive;
}

function valueOfFlag(flag: string): string {
  return flag.slice(flag.indexOf("=") + 1);
}

export function withoutCredentials(url: string): string {
  return url.replace(/\/\/[^/@]*@/, "//");
}
