import { listOf, quoted } from "../base/wording";
import { managersOf, type Owner } from "../fields/managed-fields";
import { profileOf } from "./catalog";

/** The name, with what tells it apart from the same name's ordinary apply. */
export function ownerLabel({ manager, subresource }: Owner): string {
  return subresource === "" ? manager : `${manager} (${subresource})`;
}

/** Such as `"ci" and "helm"`. */
export function namesOf(owners: readonly Owner[]): string {
  return listOf(managersOf(owners).map(quoted));
}

/** For a headline, where the name of Kubernetes' own controller would say little. */
export function briefOwners(owners: readonly Owner[]): string {
  const names = owners.map((owner) =>
    profileOf(owner).role === "autoscaler" ? "the autoscaler" : quoted(owner.manager),
  );
  return [...new Set(names)]
    .slice(0, 2)
    .map((name, index) => (index === 0 ? name : "others"))
    .join(" and ");
}

export function describeOwners(owners: readonly Owner[]): string {
  return listOf([...new Set(owners.map((owner) => `${quoted(owner.manager)} (${profileOf(owner).who})`))]);
}

/** Whether those who lose a field put their value back. */
export function writeBackNote(owners: readonly Owner[]): string {
  const notes = owners.map((owner) => {
    const { writesBack } = profileOf(owner);
    return `${quoted(owner.manager)} ${writesBack ? `will write it back ${writesBack}` : "will not write it back"}.`;
  });
  return [...new Set(notes)].join(" ");
}

/** Each label once, since a manager can have several entries. */
export function distinctLabels(owners: Iterable<Owner>): string[] {
  return [...new Set(Array.from(owners, ownerLabel))];
}

/** Such as "from ci to hpa", or "still owned by ci". */
export function describeHandover(
  before: readonly Owner[],
  after: readonly Owner[],
  mark = (name: string) => name,
): string {
  const [from = "", to = ""] = [before, after].map((owners) => listOf(distinctLabels(owners).map(mark)) || "no owner");
  return from === to ? `still ${after.length > 0 ? "owned by" : "with"} ${to}` : `from ${from} to ${to}`;
}
