import { filesSource, type PartsOfSources } from "../sources/files/files";
import type { FoundSource } from "../sources/found";
import { releaseSource } from "../sources/helm/release";
import { overlaySource } from "../sources/kustomize/overlay";
import type { Source } from "../sources/source";
import { DISK } from "../system/files";
import { displayPath } from "../system/paths";
import { CONFIG_NAME, type StatedEntry } from "./config";

/** The source that an entry states. Undefined for the root of a controller. `namespace` is that of the entry's context. */
export function statedSource(
  entry: StatedEntry,
  root: string,
  namespace: string,
  parts: PartsOfSources,
): FoundSource | undefined {
  const source = sourceOf(entry, entry.statement.namespace ?? namespace, parts);
  const name = entry.kind === "helm" ? entry.release : displayPath(entry.path, root);
  return (
    source && {
      kind: entry.kind,
      name,
      source: { ...source, stated: entry.statement },
      why: `${CONFIG_NAME} declares it.`,
    }
  );
}

function sourceOf(
  { kind, path, release, values, set }: StatedEntry,
  namespace: string,
  parts: PartsOfSources,
): Source | undefined {
  if (kind === "kustomize") return overlaySource(DISK, path);
  if (kind === "files") return filesSource(DISK, [path], true, parts);
  const settings = set.map((argument) => ({ flag: "--set", argument }));
  return kind === "helm" ? releaseSource({ disk: DISK, chart: path, release, namespace, values, settings }) : undefined;
}
