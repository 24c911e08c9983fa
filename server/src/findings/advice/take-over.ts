// How a preview words a value that a write replaces.
import { showChange } from "../../base/wording";
import { has } from "../../fields/field-set";
import type { Owner } from "../../fields/managed-fields";
import { shortName, type Path } from "../../fields/path";
import { valueAt } from "../../fields/typed-value";
import { writeBackNote } from "../../managers/wording";
import { isHidden, type ApplyContext } from "../apply-context";
import type { Finding } from "../finding";
import type { PreviewedWrite } from "../rule";

/** Such as `10 → 2`. */
export function oldAndNew({ apply, before, after }: PreviewedWrite, path: Path): string {
  const [old, now] = [before, after].map((object) => valueAt(object, apply.target.schema.type, path));
  return showChange(old, now, isHidden(apply, path));
}

export function ownersWhoLose({ target }: ApplyContext, { steps, managers }: Finding): Owner[] {
  return target.owners.filter((owner) => managers.includes(owner.manager) && (!steps || has(owner.fields, steps)));
}

export function describeTakeOvers(clashes: readonly Finding[], write: PreviewedWrite): string[] {
  return clashes.map((found) => {
    const { path, steps } = found;
    const change = steps
      ? `${shortName(steps)} in ${write.subject}: ${oldAndNew(write, steps)}`
      : `${path} in ${write.subject}`;
    return `Takes over ${change}. ${writeBackNote(ownersWhoLose(write.apply, found))}`;
  });
}
