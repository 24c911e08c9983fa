// The definitions in the files that no deploy to this cluster leads to.
import { dirname } from "node:path";
import { groupBy } from "../../../base/groups";
import { quoted, shortListOf } from "../../../base/wording";
import { nameOf } from "../../../fields/identity";
import { displayPath, keySetOf, pathKey, samePath } from "../../../system/paths";
import { CONFIG_NAME } from "../../declaration";
import type { LeftOut } from "../../source-kind";
import { subjectAt } from "../../unchecked";
import { isSource } from "../controller";
import { FLUX_KUSTOMIZATION } from "../flux/kustomization";
import type { LiveDefinitions } from "./live-definitions";
import { fileOf, pathsOf, rootsAmong, withDescendants, type Resolved } from "./roots";

const MAX_NAMED = 3;

export function unreachedAmong(written: readonly Resolved[], reached: readonly Resolved[]): Resolved[] {
  const read = keySetOf(
    reached.flatMap(({ source, files, definition }) => (isSource(source) ? files() : definition.files())),
  );
  return written.filter(({ definition }) => !read.has(pathKey(fileOf(definition))));
}

/** One entry for each folder of roots. `doubt` is set where it is not known whether this cluster runs them. */
export function describeUnreached(
  unreached: readonly Resolved[],
  doubt: string | undefined,
  root: string,
  context: string,
): LeftOut[] {
  const roots = rootsAmong(unreached);
  const folderOf = ({ definition }: Resolved): string => dirname(fileOf(definition));
  const notHere = `Nothing that runs in context ${quoted(context)} refers to it, so it is new, disabled or meant for another cluster. To check it, use that cluster's context, or declare its root in ${CONFIG_NAME}.`;
  return Array.from(groupBy(roots, folderOf), ([folder, inFolder]) => {
    const names = [...new Set(inFolder.map((one) => `${one.controller.title} ${nameOf(one.definition.value)}`))];
    // Beside the Kustomizations of a cluster stand its other objects.
    const isOfCluster = !samePath(folder, root) && inFolder.some(({ controller }) => controller === FLUX_KUSTOMIZATION);
    const below = withDescendants(inFolder, unreached).flatMap((one) => [fileOf(one.definition), ...pathsOf(one)]);
    return {
      cause: doubt === undefined ? "unread-file" : "guess",
      of: subjectAt(folder),
      what: `what ${displayPath(folder, root)} defines (${shortListOf(names, MAX_NAMED)})`,
      reason: doubt ?? notHere,
      definedIn: inFolder.map(({ definition }) => fileOf(definition)),
      paths: isOfCluster ? [folder, ...below] : below,
      whyElsewhere:
        doubt === undefined ? `holds definitions that nothing in context ${quoted(context)} runs` : undefined,
    };
  });
}

/** Definitions that only the cluster has may point here, and would give other findings than the files taken as they stand. */
export function describeUnlisted(live: readonly LiveDefinitions[]): LeftOut[] {
  return live
    .filter(({ controller, mayPass }) => mayPass === true || !controller.isOptional)
    .flatMap(({ controller: { title }, resource, incompleteBecause, mayPass, isUnasked }): LeftOut[] => {
      if (isUnasked || !(resource ?? mayPass) || incompleteBecause === undefined) return [];
      const reason = `Fieldwise cannot tell, because ${incompleteBecause}. ${mayPass ? "Try again" : "Ask for that permission"}, or declare the sources in ${CONFIG_NAME}.`;
      return [
        {
          cause: mayPass ? "request" : "permission",
          what: `whether any ${title} deploys this repository`,
          reason,
          paths: [],
          concernsAll: true,
        },
      ];
    });
}
