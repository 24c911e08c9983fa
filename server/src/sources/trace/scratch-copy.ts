import { copyFile, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PathMap } from "../paths";

/** Runs `work` on a private copy of the files, some with other text, and deletes it. The user's files are never touched. */
export async function inScratchCopy<T>(
  files: readonly string[],
  changed: ReadonlyMap<string, string>,
  work: (copyOf: (path: string) => string) => Promise<T>,
): Promise<T> {
  const root = await mkdtemp(join(tmpdir(), "fieldwise-"));
  // The whole path is mirrored, so that relative references between the files still hold.
  const copyOf = (path: string): string => join(root, path.replace(":", ""));
  const texts = new PathMap(changed);
  try {
    for (const folder of new Set(files.map((file) => dirname(copyOf(file))))) await mkdir(folder, { recursive: true });
    await Promise.all(
      files.map((file) => {
        const text = texts.get(file);
        return text === undefined ? copyFile(file, copyOf(file)) : writeFile(copyOf(file), text);
      }),
    );
    return await work(copyOf);
  } finally {
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  }
}
