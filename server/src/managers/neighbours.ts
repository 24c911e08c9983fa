import { largestGroups } from "../base/groups";
import { stringAt, type JsonObject } from "../base/json";
import { withValue } from "../base/json-edits";
import type { ApplyTarget } from "../predict/prediction";
import { AUTO, defaultApplier, type Applier, type ApplyOptions, type Neighbour } from "./applier";
import { KUBECTL } from "./client-side-entries";
import { inferDeployer, TRACKING_ID, trackingIdOf, withMarks } from "./deployer";

const TRACKING_POINTER = ["metadata", "annotations", TRACKING_ID] as const;

/** What a live object tells about who deploys its source. An operator's object tells nothing. */
export function neighbourOf(manifest: JsonObject, { live, owners, schema }: ApplyTarget): Neighbour | undefined {
  const deployer = live && inferDeployer(manifest, live, owners, schema.type);
  const isOperated = deployer?.manager === KUBECTL && deployer.tool !== undefined;
  return live && deployer && !isOperated ? { deployer, live, owners } : undefined;
}

/** The deployer of more of the objects than any other. A tie gives none. */
export function commonNeighbour(neighbours: readonly Neighbour[]): Neighbour | undefined {
  const [largest, second] = largestGroups(neighbours, ({ deployer: { manager, mode, tool } }) =>
    JSON.stringify([manager, mode, tool]),
  );
  return largest?.length === second?.length ? undefined : largest?.[0];
}

/** How the neighbour's deployer would send an object that shows no deployer of its own. */
export function resolveAsNeighbour(
  manifest: JsonObject,
  neighbour: Neighbour,
  options: ApplyOptions,
): { applier: Applier; manifest: JsonObject } {
  const { deployer, live, owners } = neighbour;
  const mode = options.mode === AUTO ? deployer.mode : options.mode;
  // The name of a client-side deployer is of no use for a server-side apply.
  if (deployer.mode === "client-side" && mode !== "client-side")
    return { applier: defaultApplier(undefined, options), manifest };
  const applier = defaultApplier(deployer.manager, { ...options, mode });
  return {
    applier: { ...applier, inferred: true, fromNeighbour: true, tool: deployer.tool },
    manifest: withOwnTrackingId(withMarks(manifest, live, owners, deployer), manifest),
  };
}

/** Argo CD's tracking id names the object that carries it, so a copied one has to be rewritten. */
function withOwnTrackingId(marked: JsonObject, manifest: JsonObject): JsonObject {
  const copied = stringAt(marked, ...TRACKING_POINTER);
  const [, application, neighbourNamespace] = /^([^:]+):[^:]*:([^/]*)\//.exec(copied ?? "") ?? [];
  if (application === undefined || copied === stringAt(manifest, ...TRACKING_POINTER)) return marked;
  return withValue(marked, TRACKING_POINTER, trackingIdOf(application, manifest, neighbourNamespace));
}
