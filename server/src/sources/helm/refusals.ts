// The reasons for which Helm itself refuses an upgrade, whatever the server would say.
import type { JsonObject } from "../../base/json";
import { HIDDEN, quoted } from "../../base/wording";
import type { Resource } from "../../cluster/reader";
import { AUTO, type ApplyOptions } from "../../managers/applier";
import type { ApplyMode } from "../../managers/deployer";
import { MANAGED_BY, markedRelease } from "./record/marks";
import type { PastObjects } from "./record/past-objects";
import type { History, RecordedHistory } from "./record/record";
import type { Upgrade } from "./upgrade";

const REFUSES = "Helm will refuse the whole upgrade";

export function historyRefusals(
  { last, current }: RecordedHistory,
  past: PastObjects | undefined,
  { release }: Upgrade,
): string[] {
  const revision = `revision ${last.number} of release ${quoted(release)}`;
  if (last.status.startsWith("pending-")) {
    const remedy =
      current === last
        ? `uninstall the release with "helm uninstall"`
        : `go back to revision ${current.number} with "helm rollback"`;
    return [
      `${REFUSES}: ${revision} is ${last.status}, which means that another operation is in progress. Wait for it to end. If it was interrupted, ${remedy}.`,
    ];
  }
  if (!["deployed", "failed", "superseded"].includes(current.status))
    return [
      `${REFUSES}: ${revision} is ${last.status}, and no revision is deployed. Finish removing it with "helm uninstall".`,
    ];
  const [gone] = past?.unserved() ?? [];
  if (!gone) return [];
  return [
    `${REFUSES}: revision ${current.number} contains ${gone.kind}/${gone.name} in ${gone.apiVersion}, which the cluster no longer serves. Install its CRD again, or rewrite the record with Helm's mapkubeapis plugin.`,
  ];
}

export function actionRefusals({ action, release, namespace }: Upgrade, { kind, entries = [] }: History): string[] {
  const name = `release ${quoted(release)} in namespace ${quoted(namespace)}`;
  if (action === "upgrade" && kind === "none") return [`${REFUSES}: there is no ${name}. Add --install.`];
  if (action !== "install" || entries.length === 0) return [];
  return [`Helm will refuse the install: there already is a ${name}. Use "helm upgrade --install".`];
}

export function flagRefusals(
  { upgrade, knowsServerSide }: { readonly upgrade: Upgrade; readonly knowsServerSide: boolean },
  mode: ApplyMode,
  options: ApplyOptions,
): string[] {
  if (knowsServerSide) {
    if (!upgrade.forceConflicts || mode !== "client-side") return [];
    return [
      `${REFUSES}: --force-conflicts needs server-side apply, and this upgrade is client-side. Pass --server-side=true, or leave out --force-conflicts, since a client-side upgrade never conflicts.`,
    ];
  }
  if (upgrade.serverSide === undefined && (options.mode === AUTO || options.mode === "client-side")) return [];
  return [
    `${REFUSES}: Helm 3 always applies client-side, and has neither --server-side nor --force-conflicts. Leave them out, or use Helm 4.`,
  ];
}

export function missingNamespaceRefusal({ namespace }: Upgrade): string {
  return `Helm will refuse the install: the namespace ${quoted(namespace)} does not exist. Pass --create-namespace, or create it first.`;
}

export function unservedRefusal({ apiVersion, kind }: Resource): string {
  return `${REFUSES}: the cluster does not serve ${kind} in ${apiVersion} yet, and Helm needs every kind to exist before it sends anything. Install the CRD first. For a first install, the chart's crds folder does that.`;
}

export function adoptionRefusal(live: JsonObject, upgrade: Upgrade): string {
  return `${REFUSES} for "invalid ownership metadata": this object exists, and ${whoseItIs(live, upgrade)}. To adopt it, pass --take-ownership. Otherwise delete it, or have the chart use another name.`;
}

export function adoptionDoubt(live: JsonObject, upgrade: Upgrade): string {
  return `This object exists, and ${whoseItIs(live, upgrade)}. Helm refuses to adopt it unless the last revision contains it, and that record could not be read. With --take-ownership, Helm adopts it in any case.`;
}

function whoseItIs(live: JsonObject, { release, namespace }: Upgrade): string {
  const other = markedRelease(live);
  if (other && other.release !== HIDDEN && (other.release !== release || other.namespace !== namespace))
    return `belongs to release ${quoted(other.release)} in namespace ${quoted(other.namespace)}`;
  return `lacks the label ${MANAGED_BY}=Helm or the meta.helm.sh annotations that mark it as part of release ${quoted(release)}`;
}

const MAX_RECORD_BYTES = 2 ** 20;

export function sizeRefusals(recordBytes = 0): string[] {
  if (recordBytes <= MAX_RECORD_BYTES) return [];
  return [
    `Helm cannot store this release: its record has a size of about ${Math.round(recordBytes / 1024)} KiB, and the server allows 1 MiB. The record has every file of the chart. List large files that no template needs in .helmignore.`,
  ];
}
