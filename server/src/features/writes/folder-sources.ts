import { homeOf } from "../../sources/registry";
import { isInside } from "../../system/paths";
import { uriOf } from "../../workspace/places";
import type { Workspace } from "../../workspace/workspace";
import type { FolderSources } from "../answers";

/** What Apply Folder can apply: the overlays and other built sources in the folder, or else those that use its files. */
export async function sourcesInFolder(workspace: Workspace, folder: string): Promise<FolderSources> {
  workspace.lookAgain("everything");
  const { index, root, settings } = workspace.state;
  const all = settings.trusted ? (await index.all()).sources.map(({ source }) => source) : [];
  const using = all.filter((source) => index.inputsOf(source).some((file) => isInside(file, folder)));
  const built = using.filter(({ isPlain, writePolicy }) => !isPlain && writePolicy.kind === "allowed");
  const inside = built.filter(({ path }) => isInside(path, folder));
  return {
    kind: "sources",
    hasPlainFiles: using.some(({ isPlain }) => isPlain),
    sources: (inside.length > 0 ? inside : built).map((source) => ({
      label: source.label(root),
      noun: source.noun,
      uri: uriOf(homeOf(source, index.inputsOf(source))),
    })),
  };
}
