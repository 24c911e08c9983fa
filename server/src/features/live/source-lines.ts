import { stringAt } from "../../base/json";
import { applyOf } from "../../check/analysis";
import { checkItems, itemsOf, type Checked, type Group } from "../../check/check";
import { groupKindOf } from "../../fields/kind-schema";
import type { Path } from "../../fields/path";
import { pointerFor } from "../../findings/apply-context";
import { NAME_POINTER } from "../../findings/finding";
import type { Identity } from "../../findings/identity";
import { isExpectedFailure } from "../../operations/errors";
import type { Source } from "../../sources/source";
import { readSourceFile } from "../../sources/source-file";
import { DISK } from "../../system/files";
import type { ClusterConnection } from "../../workspace/connection/connection";
import { deploysOf, optionsFor } from "../../workspace/file-deploys";
import { fileAt, type WorkspaceState } from "../../workspace/state";
import type { FileRange } from "../../workspace/text-ranges";
import { pathOf, uriOf } from "../../workspace/uris";
import type { Workspace } from "../../workspace/workspace";
import type { Progress } from "../answers";
import { placeIn } from "../owners/ownership-view";

export interface LineSearch {
  readonly identity: Identity;
  /** The field to go to. Without one, it is the object's name. */
  readonly path: Path | undefined;
  /** The files of the workspace. */
  readonly uris: readonly string[];
  readonly isCancelled: () => boolean;
  readonly onProgress: (progress: Progress) => void;
}

/** Builds hold until a file, a setting or the context changes, and each of those makes a new finder. */
interface Builds {
  readonly finder: WorkspaceState["finder"];
  readonly bySource: Map<string, Group | undefined>;
}

/** Finds the line of the workspace from which a live object is deployed. */
export class SourceLines {
  private builds: Builds | undefined;

  constructor(private readonly workspace: Workspace) {}

  /** Undefined if no file deploys it, as far as the sources can be built. */
  async find({ identity, path, uris, isCancelled, onProgress }: LineSearch): Promise<FileRange | undefined> {
    const { workspace } = this;
    if (this.builds?.finder !== workspace.state.finder) await workspace.searchedState();
    const state = workspace.freshState();
    const connection = workspace.connections.for();
    if (this.builds?.finder !== state.finder) this.builds = { finder: state.finder, bySource: new Map() };
    const { builds } = this;

    // Parsing is the slow part, and a manifest of the object has its name in it.
    const readText = (file: string): string => {
      const { text } = fileAt(state, file) ?? readSourceFile(DISK, file);
      return text.includes(identity.name) ? text : "";
    };
    const sources = new Map<string, Source>();
    for (const file of uris.flatMap((uri) => pathOf(uri) ?? []).sort()) {
      if (isCancelled()) return undefined;
      const deploys = await deploysOf(file, readText, state, connection).catch(ignoreExpected);
      const found = await itemFor(identity, deploys?.manifest, connection);
      if (found) return placeOf(found, path);
      for (const source of deploys?.sources ?? [])
        if (!sources.has(source.deployId)) sources.set(source.deployId, source);
    }
    for (const [done, source] of likeliestFirst([...sources.values()], identity, state.root).entries()) {
      if (isCancelled()) return undefined;
      onProgress({ done, total: sources.size, message: "Looking for its source" });
      if (!builds.bySource.has(source.id)) builds.bySource.set(source.id, await groupOf(source, state, connection));
      const found = await itemFor(identity, builds.bySource.get(source.id), connection);
      if (found) return placeOf(found, path);
    }
    return undefined;
  }
}

function ignoreExpected(error: unknown): undefined {
  if (!isExpectedFailure(error)) throw error;
  return undefined;
}

function likeliestFirst(sources: readonly Source[], { name, namespace = name }: Identity, root: string): Source[] {
  const hints = (source: Source): number =>
    [name, namespace].filter((word) => source.label(root).includes(word)).length;
  return sources.toSorted((a, b) => hints(b) - hints(a));
}

async function groupOf(
  source: Source,
  state: WorkspaceState,
  { live, reader }: ClusterConnection,
): Promise<Group | undefined> {
  const build = await source.build(live ?? reader, state.tools).catch(ignoreExpected);
  return build && { items: itemsOf(build.inputs), options: optionsFor(state, source.stated) };
}

/** Only a check tells the namespace that an object goes to. */
async function itemFor(
  wanted: Identity,
  group: Group | undefined,
  { live, reader }: ClusterConnection,
): Promise<Checked | undefined> {
  const namesakes = group?.items.filter(
    ({ entry }) =>
      entry.type === "object" &&
      groupKindOf(entry) === groupKindOf(wanted) &&
      stringAt(entry.value, ...NAME_POINTER) === wanted.name,
  );
  if (!group || !namesakes?.length) return undefined;
  const checked = await checkItems(live ?? reader, namesakes, group.options);
  return checked.find(({ analysis }) => analysis?.identity.namespace === wanted.namespace);
}

function placeOf(item: Checked, path: Path | undefined): Promise<FileRange | undefined> {
  const apply = applyOf(item.analysis);
  const pointer = apply && path ? pointerFor(apply, path) : [];
  return placeIn(item, pointer.length > 0 ? pointer : NAME_POINTER, uriOf(item.input.path));
}
