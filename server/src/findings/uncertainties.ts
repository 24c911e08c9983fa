import { dig, objectAt, type Json, type Pointer } from "../base/json";
import { HIDDEN } from "../base/wording";
import { has } from "../fields/field-set";
import { LAST_APPLIED_POINTER } from "../fields/last-applied";
import type { Owner } from "../fields/managed-fields";
import { fieldPath, overlap, type Path } from "../fields/path";
import { hiddenParts, isSecretKind, textsIn } from "../fields/secret";
import { pathTo } from "../fields/typed-value";
import type { Clash, Prediction } from "../predict/prediction";
import type { Uncertainty } from "../sources/trace/rendering";
import { liveAt, pointerFor, rivalsBelow, type ApplyContext } from "./apply-context";
import type { Finding } from "./finding";
import { acceptedMerge, type DryRunReview } from "./rule";

const NOT_IN_SNAPSHOT = "A snapshot contains no Secret values, so this cannot be compared. Check against the cluster.";
const HELM_PATCHES_CHANGES_ONLY =
  "This differs from the live value. In a custom resource, a client-side Helm upgrade overwrites it only if the chart's value changed since the last release. To find out, compare it with helm get manifest.";

/** The places at which a comparison with the live value cannot be trusted. Each is `unknown` in place of a clash. */
export function uncertaintiesOf(apply: ApplyContext, prediction: Prediction): Uncertainty[] {
  const { target, origin } = apply;
  const { clashes = [], removals = [] } = acceptedMerge(apply, prediction) ?? {};
  const pointersOf = (some: readonly Clash[]): Pointer[] => some.map(({ path }) => pointerFor(apply, path));
  // A value that cannot be known is no trouble while the deployer alone owns its field and goes on setting it.
  const doubts = apply.uncertainties.filter(({ pointer, isUnfilled }) => {
    if (pointer.length === 0 || isUnfilled) return true;
    const path = pathOfPointer(apply, pointer);
    return path !== undefined && (rivalsBelow(apply, path).length > 0 || removals.some((gone) => overlap(gone, path)));
  });
  if (origin.recordedAt !== undefined && target.live) {
    const unrecorded = [
      ...pointersOf(clashes.filter(({ path }) => isMasked(liveAt(apply, path)))),
      ...stringDataOverRivals(apply).map(({ key }) => ["stringData", key]),
      ...pastedMasks(apply),
      ...(dig(target.live, ...LAST_APPLIED_POINTER) === HIDDEN ? [[]] : []),
    ];
    doubts.push(...unrecorded.map((pointer) => ({ pointer, why: NOT_IN_SNAPSHOT })));
  }
  if (target.helmPatch && !target.helmPatch.original && target.schema.custom)
    doubts.push(...pointersOf(clashes).map((pointer) => ({ pointer, why: HELM_PATCHES_CHANGES_ONLY })));
  return doubts;
}

/** Whether the source cannot vouch for the field, or for something inside it. */
export function isOpaque(apply: ApplyContext, path: Path): boolean {
  return apply.uncertainties.some(({ pointer }) => {
    const uncertain = pointer.length > 0 ? pathOfPointer(apply, pointer) : undefined;
    return uncertain !== undefined && overlap(uncertain, path);
  });
}

/** The field at the pointer in the manifest, or else in the live object. */
export function pathOfPointer({ manifest, target }: ApplyContext, pointer: Pointer): Path | undefined {
  const holder = [manifest, target.live].find((object) => dig(object, ...pointer) !== undefined);
  return holder && pathTo(holder, target.schema.type, pointer);
}

export function isMasked(value: Json | undefined): boolean {
  return textsIn(value).some((text) => text.startsWith(HIDDEN));
}

/** A value that was pasted from masked output equals the snapshot's mask, and so gives no clash with its owner. */
function pastedMasks(apply: ApplyContext): Pointer[] {
  const { manifest, target } = apply;
  return hiddenParts(manifest)
    .filter((pointer) => isMasked(dig(manifest, ...pointer)))
    .filter((pointer) => rivalsBelow(apply, pathTo(manifest, target.schema.type, pointer)).length > 0);
}

/** A dry run sends the rendered values, so it cannot settle a doubt about those values themselves. */
export function lastingDoubts({ apply, local }: DryRunReview): Finding[] {
  return apply.uncertainties.length > 0 ? local.findings.filter(({ code, rule }) => code === "unknown" && !rule) : [];
}

/** The keys of a Secret's `stringData` whose stored form, under `data`, another manager owns. */
export function stringDataOverRivals(apply: ApplyContext): { key: string; owners: Owner[] }[] {
  const { identity, manifest, applier, target } = apply;
  if (!isSecretKind(identity)) return [];
  return Object.keys(objectAt(manifest, "stringData")).flatMap((key) => {
    const owners = target.owners.filter(
      ({ manager, fields }) => manager !== applier.manager && has(fields, fieldPath("data", key)),
    );
    return owners.length > 0 ? [{ key, owners }] : [];
  });
}
