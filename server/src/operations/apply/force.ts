import { listOf } from "../../base/wording";
import { hasApply } from "../../check/analysis";
import type { ObjectRef } from "../../cluster/reader";
import { describeIdentity, type Identity } from "../../fields/identity";
import { isClash, type Finding } from "../../findings/finding";
import type { Previewed } from "../dry-run/server-check";
import { UsageError } from "../errors";
import { matchesType } from "../named-object";

/** Which conflicts the user accepts: all of the preview's, or those with these paths. */
export type Force = "all" | readonly string[];

/** What accepts the conflict on this path of exactly this object. */
export function forceFor({ kind, namespace, name }: Identity, path: string): string {
  return `${[kind, namespace, name].filter(Boolean).join("/")}:${path}`;
}

/** Matches each `PATH`, `TYPE/NAME:PATH` or `TYPE/NAMESPACE/NAME:PATH` as text. Matching nothing, or several objects, is an error. */
export function acceptedConflicts(previews: readonly Previewed[], force: Force): Set<Finding> {
  const analyses = previews.map(({ checked }) => checked.analysis);
  const conflicts = analyses
    .filter(hasApply)
    .flatMap(({ findings, identity, apply }) =>
      findings.filter(isClash).map((found) => ({ found, identity, ref: apply.ref })),
    );
  if (force === "all") return new Set(conflicts.map(({ found }) => found));
  // An object that could not be checked stops the write anyway, and is the better thing to report.
  const isComplete = analyses.every((one) => one && one.verdict !== "unknown" && one.verdict !== "invalid");
  return new Set(
    force.flatMap((wanted) => {
      const [, type, name, path = wanted] = /^([^./][^/]*)\/(.+?):(\..*)$/.exec(wanted) ?? [];
      const isNamed = (ref: ObjectRef): boolean =>
        !type ||
        ([ref.name, `${ref.namespace ?? ""}/${ref.name}`].includes(name ?? "") && matchesType(ref.resource, type));
      const matches = conflicts.filter(({ found, ref }) => found.path === path && isNamed(ref));
      if (matches.length === 0 && isComplete) {
        const known = [...new Set(conflicts.map(({ found }) => found.path))];
        const message = `No conflict has the path ${wanted}.`;
        if (known.length > 0) throw new UsageError(`${message} The conflicts are: ${known.join(", ")}`);
        throw new UsageError(`${message} There are no conflicts.`, [{ action: "apply-unforced" }, "."]);
      }
      if (matches.length > 1) {
        const remedy = `Name one as ${type === undefined ? "TYPE/NAME" : "TYPE/NAMESPACE/NAME"}:${path}`;
        const objects = listOf(matches.map(({ identity }) => describeIdentity(identity)));
        throw new UsageError(`${wanted} conflicts in ${objects}. ${remedy}`);
      }
      return matches.map(({ found }) => found);
    }),
  );
}
