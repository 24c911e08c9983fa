import { listOf } from "../../base/wording";
import { hasApply } from "../../check/analysis";
import type { Checked } from "../../check/check";
import { isClash, type Finding } from "../../findings/finding";
import { describeIdentity } from "../../findings/identity";
import { UsageError } from "../errors";
import { matchesType } from "../named-object";

/** Which conflicts the user accepts: all of the preview's, or those with these paths. */
export type Force = "all" | readonly string[];

/** Matches each `PATH` or `TYPE/NAME:PATH` as text. Matching nothing, or several objects, is an error. */
export function acceptedConflicts(items: readonly Checked[], force: Force): Set<Finding> {
  const conflicts = items.flatMap(({ analysis }) =>
    hasApply(analysis) ? analysis.findings.filter(isClash).map((found) => ({ analysis, found })) : [],
  );
  if (force === "all") return new Set(conflicts.map(({ found }) => found));
  // An object that could not be checked stops the write anyway, and is the better thing to report.
  const isComplete = items.every(
    ({ analysis }) => analysis && analysis.verdict !== "unknown" && analysis.verdict !== "invalid",
  );
  return new Set(
    force.flatMap((wanted) => {
      const [, type, name, path = wanted] = /^([^./][^/]*)\/(.+?):(\..*)$/.exec(wanted) ?? [];
      const matches = conflicts.filter(
        ({
          analysis: {
            apply: { ref },
          },
          found,
        }) => found.path === path && (type === undefined || (ref.name === name && matchesType(ref.resource, type))),
      );
      if (matches.length === 0 && isComplete) {
        const known = [...new Set(conflicts.map(({ found }) => found.path))];
        const message = `No conflict has the path ${wanted}.`;
        if (known.length > 0) throw new UsageError(`${message} The conflicts are: ${known.join(", ")}`);
        throw new UsageError(`${message} There are no conflicts.`, [{ action: "apply-unforced" }, "."]);
      }
      if (matches.length > 1) {
        const remedy = type === undefined ? `Name one as TYPE/NAME:${path}` : "Apply them one at a time.";
        throw new UsageError(
          `${wanted} conflicts in ${listOf(matches.map(({ analysis }) => describeIdentity(analysis.identity)))}. ${remedy}`,
        );
      }
      return matches.map(({ found }) => found);
    }),
  );
}
