import { dig } from "../fields/json";
import { LAST_APPLIED_POINTER } from "../fields/managed-fields";
import { fieldPath, startsWith } from "../fields/path";
import { isSecretKind } from "../fields/secret";
import { patchesLikeHelm } from "../managers/applier";
import type { Clash, Prediction } from "../predict/prediction";
import type { Uncertainty } from "../sources/trace/rendering";
import { acceptedMerge, pointerFor, type ApplyContext } from "./apply-context";
import type { Finding } from "./finding";
import type { DryRunReview } from "./rule";
import { stringDataOverRivals } from "./string-data";

const NOT_IN_SNAPSHOT = "A snapshot holds no Secret values, so this cannot be compared. Check against the cluster.";
const HELM_PATCHES_CHANGES_ONLY =
  "This differs from the live value. Client-side, Helm overwrites it in a custom resource only if the chart's value changed since the last release: compare with helm get manifest.";

/** The places at which a comparison with the live value cannot be trusted. Each is `unknown` in place of a clash. */
export function uncertaintiesOf(apply: ApplyContext, prediction: Prediction): Uncertainty[] {
  const { identity, applier, target, origin } = apply;
  const clashes = acceptedMerge(apply, prediction)?.clashes ?? [];
  const doubt =
    (why: string) =>
    ({ path }: Clash) => ({ pointer: pointerFor(apply, path), why });
  const doubts = [...apply.uncertainties];
  if (origin.recordedAt !== undefined && isSecretKind(identity)) {
    doubts.push(...clashes.filter(({ path }) => startsWith(path, fieldPath("data"))).map(doubt(NOT_IN_SNAPSHOT)));
    doubts.push(
      ...stringDataOverRivals(apply).map(({ key }) => ({ pointer: ["stringData", key], why: NOT_IN_SNAPSHOT })),
    );
    if (dig(target.live, ...LAST_APPLIED_POINTER) !== undefined) doubts.push({ pointer: [], why: NOT_IN_SNAPSHOT });
  }
  if (applier.mode === "client-side" && patchesLikeHelm(applier) && target.schema.custom)
    doubts.push(...clashes.map(doubt(HELM_PATCHES_CHANGES_ONLY)));
  return doubts;
}

/** A dry run sends the rendered values, so it cannot settle a doubt about those values themselves. */
export function lastingDoubts({ apply, local }: DryRunReview): Finding[] {
  return apply.uncertainties.length > 0 ? local.findings.filter(({ code }) => code === "unknown") : [];
}
