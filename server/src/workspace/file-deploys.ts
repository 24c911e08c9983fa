import { itemsOf, type Group } from "../check/check";
import type { ApplyOptions } from "../managers/applier";
import { readIfKubernetes } from "../manifest/manifest-file";
import { inputOfText } from "../sources/registry";
import { SourceError, type Source, type Statement } from "../sources/source";
import type { ClusterConnection } from "./connection/connection";
import { applyOptionsOf } from "./settings";
import { sourceSearchOf, type WorkspaceState } from "./state";

/** What one file of the workspace deploys to a connection's cluster. */
export interface FileDeploys {
  /** Its objects, if it is a manifest of its own. */
  readonly manifest?: Group;
  /** The overlays, releases and controllers' sources that it stands for. */
  readonly sources: readonly Source[];
}

export function optionsFor({ settings }: WorkspaceState, stated: Statement | undefined): ApplyOptions {
  return applyOptionsOf(settings, { stated });
}

export async function deploysOf(
  path: string,
  readText: (path: string) => string,
  state: WorkspaceState,
  connection: ClusterConnection,
): Promise<FileDeploys> {
  const { context } = connection.reader.origin;
  const stated = state.finder.statementFor(path, () => context);
  if (state.finder.isPart(path)) {
    if (!state.settings.trusted)
      throw new SourceError(
        "The workspace is untrusted, so overlays and charts are not rendered. Trust the workspace first.",
      );
    const search = { ...sourceSearchOf(state, connection), requireCluster: () => connection.requireLive() };
    const sources = await state.finder.sourcesOf(path, search, context);
    return { sources: sources.filter((source) => source.isRepresentedBy(path)) };
  }
  if ((stated?.context ?? context) !== context) return { sources: [] };
  const manifest = readIfKubernetes(readText(path));
  const items = manifest.role === "manifest" ? itemsOf([inputOfText(path, manifest)]) : [];
  return { manifest: { items, options: optionsFor(state, stated) }, sources: [] };
}
