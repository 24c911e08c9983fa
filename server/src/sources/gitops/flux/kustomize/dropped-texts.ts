import type { JsonObject } from "../../../../base/json";
import { members } from "../../../../fields/field-set";
import { fieldsOf } from "../../../../fields/managed-fields";
import { spell, type Path } from "../../../../fields/path";
import { textsIn } from "../../../../fields/secret";
import { isGranular, reach, valueAt } from "../../../../fields/typed-value";
import { KUSTOMIZE_CONTROLLER } from "../../../../managers/deployer";
import type { ApplyTarget } from "../../../../predict/prediction";
import { withStringDataStored } from "../../../../predict/stored/rewrites";
import { KUSTOMIZE_GROUP } from "../marks";

/** The texts that Flux has applied and the manifest no longer has. Any of them may have held a variable from a Secret. */
export function droppedTexts(manifest: JsonObject, { live = {}, owners, schema: { type } }: ApplyTarget): Path[] {
  const holdsText = (path: Path): boolean => {
    const reached = reach(live, type, path);
    return !isGranular(reached.value, reached.type) && textsIn(valueAt(live, type, path)).length > 0;
  };
  const isAddedByFlux = (path: Path): boolean =>
    spell(path).includes(KUSTOMIZE_GROUP) || spell(path).endsWith("].protocol");
  const applied = members(fieldsOf(owners.filter(({ manager }) => manager === KUSTOMIZE_CONTROLLER)));
  const stored = withStringDataStored(manifest);
  return applied.filter((path) => valueAt(stored, type, path) === undefined && holdsText(path) && !isAddedByFlux(path));
}
