import { ignoring } from "../../base/errors";
import { sortedBy } from "../../base/groups";
import { applyOf } from "../../check/analysis";
import { itemsOf, type Checked, type Item } from "../../check/check";
import { checkItems, type Deploy } from "../../check/run";
import { groupKindOf, nameOf, type Identity } from "../../fields/identity";
import type { Path } from "../../fields/path";
import { pointerFor } from "../../findings/apply-context";
import { orName } from "../../findings/finding";
import { SourceError } from "../../sources/program";
import type { Job } from "../../system/jobs";
import { deploysOfRepository } from "../../workspace/deploys";
import { uriOf, type FileRange } from "../../workspace/places";
import type { Workspace } from "../../workspace/workspace";
import { placeIn } from "../owners/ownership-view";

/** The line from which a live object is deployed: that of a field, or of its name. Undefined if no source sends it. */
export async function findSourceLine(
  workspace: Workspace,
  identity: Identity,
  path: Path | undefined,
  job: Job,
): Promise<FileRange | undefined> {
  const state = workspace.freshState();
  const all = await deploysOfRepository(state, workspace.connections.for());
  for (const [done, deploy] of likeliestFirst(all, identity, state.root).entries()) {
    if (job.signal.aborted) return undefined;
    job.report({ done, total: all.length, message: "Looking for its source" });
    const build = await state.index.buildOf(deploy.source).catch(ignoring(SourceError));
    const found = build && (await itemFor(identity, itemsOf(build.inputs), deploy));
    if (found) return placeOf(found, path);
  }
  return undefined;
}

/** Plain files come first, since they take no render. */
function likeliestFirst(deploys: readonly Deploy[], { name, namespace = name }: Identity, root: string): Deploy[] {
  const hints = (label: string): number => [name, namespace].filter((word) => label.includes(word)).length;
  return sortedBy(deploys, ({ source }) => (source.isPlain ? -3 : -hints(source.label(root))));
}

/** Only a check tells the namespace that an object goes to. */
async function itemFor(
  wanted: Identity,
  items: readonly Item[],
  { reader, options }: Deploy,
): Promise<Checked | undefined> {
  const namesakes = items.filter(
    ({ entry }) =>
      entry.type === "object" && groupKindOf(entry) === groupKindOf(wanted) && nameOf(entry.value) === wanted.name,
  );
  const checked = await checkItems(reader, namesakes, options);
  return checked.find(({ analysis }) => analysis?.identity.namespace === wanted.namespace);
}

function placeOf(item: Checked, path: Path | undefined): Promise<FileRange | undefined> {
  const apply = applyOf(item.analysis);
  const pointer = apply && path ? pointerFor(apply, path) : [];
  return placeIn(item, orName(pointer), uriOf(item.input.path));
}
