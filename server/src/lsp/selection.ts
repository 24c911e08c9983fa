import { itemsOf, type Checked, type Item } from "../check/check";
import { displayPath } from "../check/report";
import type { ApplyOptions } from "../managers/applier";
import { readManifest } from "../manifest/manifest-file";
import { UsageError } from "../operations/plan";
import { readSourceFile } from "../sources/disk";
import { readFileText } from "../sources/files/manifest-text";
import type { ClusterConnection } from "./link";
import type { CommandTarget } from "./messages";
import { pathOf, type OpenFile } from "./open-file";
import { optionsOf } from "./settings";
import { labelOf } from "./source-finder";
import type { Workspace } from "./workspace";

/** What a command is about, fixed at one moment. */
export interface Selection {
  readonly link: ClusterConnection;
  readonly options: ApplyOptions;
  readonly items: readonly Item[];
  /** Set if the command is about one open file. */
  readonly file?: OpenFile;
  readonly checked: readonly Checked[];
  /** What a person should know about the choice before a write: files left out, or the overlay that was picked. */
  readonly notes: readonly string[];
  /** Whether the context, the settings and every text are still as they were. */
  isCurrent(): boolean;
}

export async function select(workspace: Workspace, targets: readonly CommandTarget[]): Promise<Selection> {
  const [first] = targets;
  // A file may have changed on disk without notice, and a write must not come from an old render.
  if (first) workspace.file(first.uri)?.part?.active?.render();
  const file = first && targets.length === 1 ? await workspace.settled(first.uri) : undefined;
  const link = workspace.links.for(first?.uri);
  const optionsNow = (): ApplyOptions => optionsOf(workspace.settings, file?.override);
  const options = optionsNow();
  const openAt = (path: string): OpenFile | undefined =>
    [...workspace.files.values()].find((open) => open.path === path);
  const textOf = (path: string): string => openAt(path)?.document.getText() ?? readSourceFile(path).text;
  const selection = (paths: readonly string[], rest: Pick<Selection, "items" | "checked" | "notes">): Selection => {
    if (rest.items.length === 0)
      throw new UsageError(
        ["There is no Kubernetes object here. One needs apiVersion, kind and metadata.", ...rest.notes].join(" "),
      );
    const texts = paths.map(textOf);
    const isCurrent = (): boolean => {
      workspace.links.review();
      const isSameSource = !file || file.part?.active?.source === source;
      return (
        workspace.links.for(first?.uri) === link &&
        isSameSource &&
        JSON.stringify(optionsNow()) === JSON.stringify(options) &&
        paths.every((path, i) => textOf(path) === texts[i])
      );
    };
    const source = file?.part?.active?.source;
    return { link, options, file, isCurrent, ...rest };
  };

  if (first && file) {
    const problem = file.part?.problem ?? file.part?.active?.failure;
    if (problem !== undefined) throw new UsageError(problem);
    const rendering = file.part?.active?.rendering;
    const unsaved = rendering?.files.find((path) => textOf(path) !== readSourceFile(path).text);
    if (unsaved !== undefined)
      throw new UsageError(
        `${displayPath(unsaved, workspace.root)} has unsaved changes, and a render reads what is saved. Save it, then try again.`,
      );
    const checked = file.itemsFor(first);
    const choices = file.part?.choices.length ?? 0;
    const notes =
      rendering && choices > 1
        ? [`This is ${labelOf(rendering.source, workspace.root)}, one of ${choices} that use this file.`]
        : [];
    return selection(rendering?.files ?? [file.path], { items: checked, checked, notes });
  }
  const paths = targets.flatMap(({ uri }) => pathOf(uri) ?? []).sort();
  const parts = paths.filter((path) => workspace.finder.isPart(path));
  const whole = paths.filter((path) => !parts.includes(path));
  const inputs = whole.map((path) => ({
    path,
    manifest: readManifest(openAt(path)?.document.getText() ?? readFileText(path)),
  }));
  const templates = inputs.filter(({ manifest }) => manifest.role === "template").map(({ path }) => path);
  const notes = [...parts, ...templates].map(
    (path) => `Leaves out ${displayPath(path, workspace.root)}, a template or a part of an overlay or chart.`,
  );
  return selection(whole, { items: itemsOf(inputs), checked: [], notes });
}
