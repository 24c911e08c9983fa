import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheFolder } from "../../../cluster/live/schema-cache";
import { PHRASES } from "../../../fields/phrases";
import type { Tools } from "../../source";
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

export const HOW_TO_FETCH = `To fetch it, ${PHRASES.fetchCharts.terminal}.`;

export function isExactVersion(version: string | undefined): version is string {
  return /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(version ?? "");
}

/** The chart's archive. An exact version is fetched only once, and a range every time. */
export async function fetchRemoteChart(remote: RemoteChart, tools: Tools): Promise<Buffer> {
  const { repository, name, version, isPlainHttp } = remote;
  const key = createHash("sha256")
    .update(JSON.stringify([repository, name, version]))
    .digest("hex");
  const path = isExactVersion(version) ? join(dirname(cacheFolder(tools.env)), "charts", `${key}.tgz`) : undefined;
  const cached = path === undefined ? undefined : await readFile(path).catch(() => undefined);
  if (cached) return cached;
  const isOci = repository.startsWith("oci://");
  const fetchFlags = [
    ...(isOci ? [] : [`--repo=${repository}`]),
    ...(version === undefined ? [] : [`--version=${version}`]),
    ...(isPlainHttp ? ["--plain-http"] : []),
  ];
  const chart = isOci ? [repository.replace(/\/$/, ""), name].filter((part) => part !== "").join("/") : name;
  const archive = await fetchChart({ chart, fetchFlags }, tools);
  // Without a cache, it is only fetched again.
  if (path !== undefined) await store(path, archive).catch(() => undefined);
  return archive;
}

async function store(path: string, archive: Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const partial = `${path}.${randomUUID()}`;
  await writeFile(partial, archive, { mode: 0o600 });
  await rename(partial, path);
}
