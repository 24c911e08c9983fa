import { withRealPaths, type Files } from "../../system/files";
import { displayPath, pathKey, samePath } from "../../system/paths";
import type { Source } from "../source";
import { readSourceFile } from "../source-file";
import { filesSource, NO_PARTS, readFiles } from "./files";

/**
 * The manifests of a folder that belong to no other source. `candidates` are its files that could be manifests, and
 * `isManifest` is asked only about those that are needed.
 */
export function folderSource(
  disk: Files,
  folder: string,
  candidates: readonly string[],
  isManifest: (file: string) => boolean,
): Source {
  const id = `folder ${candidates.join("\n")}`;
  const partOf = (partId: string, isWanted: (file: string) => boolean): Source => {
    const manifests = (): string[] => candidates.filter((file) => isWanted(file) && isManifest(file));
    const source: Source = {
      ...filesSource(disk, [], false, NO_PARTS),
      id: partId,
      deployId: `folder ${pathKey(folder)}`,
      path: folder,
      label: (cwd) => displayPath(folder, cwd),
      files: () => withRealPaths(disk, manifests()),
      build: (reader) => readFiles(disk, source, manifests(), false, NO_PARTS, reader),
      around: (file, mayBear) =>
        candidates.length === 1
          ? whole
          : partOf(`around ${file}`, (other) => samePath(other, file) || mayBear(readSourceFile(disk, other).text)),
    };
    return source;
  };
  const whole = partOf(id, () => true);
  return whole;
}
