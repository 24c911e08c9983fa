import type { Json } from "../../base/json";
import { has } from "../../fields/field-set";
import { isClientSideEntry } from "../../fields/last-applied";
import type { Owner } from "../../fields/managed-fields";
import type { Path } from "../../fields/path";
import { profileOf } from "../../managers/catalog";
import { appliesClientSide, KUBECTL_CLIENT_SIDE } from "../../managers/client-side-entries";
import { isHidden, liveAt, writtenAt, type ApplyContext } from "../apply-context";
import { causeOfClash } from "../clash-cause";
import type { Finding } from "../finding";
import { obstacleToWriting } from "../write-obstacle";
import { isNeededForInstall } from "./fresh-install";
import { releaseRemedy, retireRemedy, type FixKind, type Remedy } from "./remedy";

/** The ways out of a conflict or an overwrite. One that forces is never preferred. */
export function clashRemedies(found: Finding, apply: ApplyContext): Remedy[] {
  const { manager, mode } = apply.applier;
  const rivals = apply.target.owners.filter((owner) => found.managers.includes(owner.manager));
  const remedies = found.steps ? leaveTheField(apply, found.steps, rivals) : [];
  if (mode !== "client-side" && manager !== KUBECTL_CLIENT_SIDE && rivals.some(isClientSideEntry))
    remedies.push({ verb: "migrate", into: manager });
  const hasNamesake = rivals.some((owner) => owner.manager === manager && owner.subresource === "");
  if (hasNamesake && !appliesClientSide(manager, apply.target.owners)) remedies.push(retireRemedy(apply, manager));
  if (!obstacleToWriting(apply)) remedies.push({ verb: "take-over", from: found.managers });
  return remedies;
}

/** The remedies that let the rival's value stand. */
function leaveTheField(apply: ApplyContext, path: Path, rivals: readonly Owner[]): Remedy[] {
  if (writtenAt(apply, path) === undefined) return [];
  const preferred = preferredFix(apply, path, rivals);
  const edit = (kind: FixKind, value?: Json): Remedy => ({
    verb: "edit",
    kind,
    path,
    value,
    preferred: kind === preferred,
  });
  const live = isHidden(apply, path) ? undefined : liveAt(apply, path);
  const isAutoscaled = rivals.some((owner) => profileOf(owner).role === "autoscaler");
  const useLive = live === undefined ? [] : [edit("use-live", live)];
  if (isNeededForInstall(apply, path)) return useLive;
  return [edit("remove"), ...useLive, releaseRemedy(apply, path, { thenRemove: true, preferred: isAutoscaled })];
}

/** An autoscaler or injector should have the field to itself. Otherwise the cause decides, and then who the owner is. */
function preferredFix(apply: ApplyContext, path: Path, rivals: readonly Owner[]): FixKind | undefined {
  const roles = rivals.filter(({ fields }) => has(fields, path)).map((owner) => profileOf(owner).role);
  if (roles.includes("autoscaler") || roles.includes("injector")) return "remove";
  const byOwner = roles.includes("person") || roles.includes("controller") ? "use-live" : undefined;
  return causeOfClash(apply, path)?.remedy?.fix ?? byOwner;
}
