import type { Remedy, TextRemedy } from "../../findings/advice/remedy";
import type { Finding } from "../../findings/finding";
import { RULES } from "../../findings/registry";
import { hasApply, soleFailureOf, type Analysis } from "../analysis";
import { needsRelease } from "./fixes";

export type ClusterRemedy = Exclude<Remedy, TextRemedy>;

/** The remedies for a finding that go to the cluster, and that work for this object and its source. */
export function clusterRemedies(analysis: Analysis, found: Finding): ClusterRemedy[] {
  if (!hasApply(analysis)) return soleFailureOf(analysis)?.kind === "no-schema" ? [{ verb: "confirm" }] : [];
  const mayApply = analysis.request.source.writePolicy.kind === "allowed";
  const offered = RULES[found.code].remedies(found, analysis.apply).filter((remedy): remedy is ClusterRemedy => {
    switch (remedy.verb) {
      case "edit":
        return false;
      case "release":
        // Helm's client-side patch goes by its own record, which a release does not change.
        if (analysis.apply.target.helmPatch) return false;
        return !remedy.thenRemove || needsRelease(analysis, found);
      case "migrate":
      case "take-over":
        return mayApply;
      case "retire":
      case "confirm":
        return true;
    }
  });
  return [...offered, ...advisedBeside(offered, found)];
}

/** The remedy that the finding's message names, unless it is among those offered. */
function advisedBeside(offered: readonly ClusterRemedy[], { advice }: Finding): ClusterRemedy[] {
  const advised = advice?.remedy;
  if (advised?.verb !== "release" && advised?.verb !== "retire") return [];
  const isOffered = offered.some((one) => one.verb === advised.verb && one.manager === advised.manager);
  return isOffered ? [] : [advised];
}
