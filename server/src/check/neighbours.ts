import { perObject } from "../base/memo";
import type { ApplyContext } from "../findings/apply-context";
import { AUTO, namedManager, type Neighbour } from "../managers/applier";
import { commonNeighbour, neighbourOf } from "../managers/neighbours";
import { hasApply, type Analysis } from "./analysis";

const neighbourIn = perObject(({ manifest, target }: ApplyContext) => neighbourOf(manifest, target));

/** Whether the manager is to be inferred, and the live object, if there is one, does not show it. */
export function lacksDeployer(analysis: Analysis | undefined): boolean {
  if (!hasApply(analysis) || analysis.applier.inferred || analysis.applier.tool !== undefined) return false;
  return namedManager(analysis.request.object, analysis.request.options) === AUTO;
}

/** Whether the other objects of the source decide as whom this one is checked. */
export function needsNeighbours(analysis: Analysis | undefined): boolean {
  return lacksDeployer(analysis) || Boolean(analysis?.applier.fromNeighbour);
}

/** The deployer of most of the objects that exist on the cluster. */
export function neighbourAmong(items: readonly { readonly analysis?: Analysis }[]): Neighbour | undefined {
  const analyses = items.map(({ analysis }) => analysis).filter(hasApply);
  return commonNeighbour(
    analyses.flatMap(({ apply, request }) => (request.dependsOnInput ? [] : (neighbourIn(apply) ?? []))),
  );
}
