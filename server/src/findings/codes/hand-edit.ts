import { quoted } from "../../base/wording";
import { below, innermostMembers, isEmpty, setOf, unionOf, withoutSubtrees } from "../../fields/field-set";
import { LAST_APPLIED_PATH } from "../../fields/last-applied";
import { fieldsOf, STATUS, type Owner } from "../../fields/managed-fields";
import { fieldPath, pathId, shortName, spell, type Path } from "../../fields/path";
import { profileOf } from "../../managers/catalog";
import { KUBECTL } from "../../managers/client-side-entries";
import { describeOwners } from "../../managers/wording";
import { finding } from "../finding";
import { WITHOUT_APPLY, type FindingRule } from "../rule";
import { describeDeployer, heirOf, type ScanFinding, type ScannedObject } from "../scanned-object";

export const HAND_EDIT: FindingRule = {
  severity: "warning",
  meaning: "This field was set by hand, on an object that a deployer manages",
  standsOn: "field",
  countedAs: "hand edit",
  ...WITHOUT_APPLY,
};

const NO_EDITS = unionOf([STATUS, setOf(LAST_APPLIED_PATH)]);
const METADATA_MAPS = ["labels", "annotations"].map((name) => pathId(fieldPath("metadata", name)));
/** A restart changes no setting, and Rancher keeps its own keys under the name that its users' edits get. */
const BOOKKEEPING = /\.kubectl\.kubernetes\.io\/restartedAt$|[."]cattle\.io\//;

export function handEdits(object: ScannedObject): ScanFinding[] {
  const { owners, deployment } = object;
  const { deployer, entries, former, appliedByHand } = deployment;
  if (!deployer && appliedByHand.length === 0) return [];
  const isByHand = (owner: Owner): boolean =>
    appliedByHand.includes(owner) ||
    (profileOf(owner).role === "person" && !entries.includes(owner) && !former.includes(owner));
  return owners.filter(isByHand).flatMap((owner) => {
    const who =
      appliedByHand.includes(owner) && profileOf(owner).role !== "person"
        ? `${quoted(owner.manager)} (someone who ran kubectl apply)`
        : describeOwners([owner]);
    const summary = `${who} owns fields that were set by hand.`;
    const advice = adviceFor(object, owner);
    return editedPaths(owner, object).map((path) => {
      const message = `${shortName(path)} was set by hand, by ${who}, but ${deployer ? `${describeDeployer(deployer)} deploys this object` : "another manager created this object, and no longer owns any field"}.`;
      return { ...finding("hand-edit", path, [], message, [owner.manager]), summary, advice };
    });
  });
}

/** An item that was added by hand counts as one field. */
function editedPaths(owner: Owner, { owners, deployment }: ScannedObject): Path[] {
  const others = fieldsOf(owners.filter((other) => other !== owner));
  const isAddedItem = (path: Path): boolean =>
    path.at(-1)?.kind === "key" && below(owner.fields, path).member && isEmpty(below(others, path));
  // An entry keeps a map that it once made, also when all that is in it now belongs to others.
  const isMap = (path: Path): boolean => METADATA_MAPS.includes(pathId(path)) || below(others, path).children.size > 0;
  // A server-side apply of the whole file also comes to share what it did not change.
  const isUnchanged = (path: Path): boolean =>
    owner.operation === "Apply" && !isEmpty(below(fieldsOf(deployment.entries), path));
  const paths = innermostMembers(withoutSubtrees(owner.fields, NO_EDITS))
    .filter((path) => !isMap(path) && !isUnchanged(path) && !BOOKKEEPING.test(spell(path)))
    .map((path) => path.map((_, index) => path.slice(0, index + 1)).find(isAddedItem) ?? path);
  return [...new Map(paths.map((path) => [pathId(path), path])).values()];
}

function adviceFor({ identity, deployment }: ScannedObject, { manager }: Owner): ScanFinding["advice"] {
  const heir = heirOf(deployment);
  // Plain kubectl under its old name cannot inherit from itself.
  const into =
    heir === KUBECTL && manager === KUBECTL && deployment.deployer?.mode === "client-side" ? undefined : heir;
  const lead =
    into === undefined
      ? "Copy the changes that you want to keep into the object's source, and undo the rest. Then, to remove the record of the edit, run"
      : `Copy the changes that you want to keep into the object's source. To have the next deploy by ${quoted(into)} replace or delete the rest, run`;
  return { lead, remedy: { verb: "retire", object: identity, manager, into } };
}
