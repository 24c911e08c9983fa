import type { Deploy } from "../check/run";
import { RepositoryHistory } from "../repository/history";
import type { Clusters } from "../repository/surveyor";
import type { FoundSource } from "../sources/source-kind";
import type { ClusterConnection } from "./connection/connection";
import { applyOptionsOf, type Settings } from "./settings";
import type { Configuration } from "./state";

export const UNTRUSTED =
  "Not checked: an untrusted workspace runs no program, and this file has to be built first. It is part of an overlay, a chart, or a source of Flux or Argo CD. Trust the workspace to check it.";

/** The sources as they go to the connection's cluster. They are read once, and not watched. */
export function deploysOf(
  sources: readonly FoundSource[],
  { settings }: Configuration,
  { live, reader }: ClusterConnection,
): Deploy[] {
  return sources.map(({ source, isPresumed }) => ({
    source,
    isPresumed,
    reader: live ?? reader,
    options: applyOptionsOf(settings, { stated: source.stated }),
  }));
}

/** All that the workspace deploys there, as far as it may be built. */
export async function deploysOfRepository(state: Configuration, connection: ClusterConnection): Promise<Deploy[]> {
  const { sources } = await state.index.all();
  return deploysOf(sources, state, connection).filter(({ source }) => state.settings.trusted || source.isPlain);
}

/** The editor checks one context at a time. */
export function clustersOf(connection: ClusterConnection, { namespace }: Settings): Clusters {
  const { live, reader, destination } = connection;
  return {
    usual: live ?? reader,
    namespace,
    readerFor: () => undefined,
    whyNone: "error" in destination ? destination.error : undefined,
  };
}

/** An untrusted workspace runs no git. */
export function historyOf({ settings, tools, disk }: Configuration): RepositoryHistory | undefined {
  return settings.trusted ? new RepositoryHistory(disk, tools.env) : undefined;
}
