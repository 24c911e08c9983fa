// An untrusted workspace runs no program, so all that is known of its controllers is what their definitions spell out.
import { arrayAt, dig, stringAt } from "../../../base/json";
import { nameOf } from "../../../fields/identity";
import type { Files } from "../../../system/files";
import { PathMap } from "../../../system/paths";
import type { LeftOut } from "../../source-kind";
import { UNTRUSTED_CONTROLLER } from "../../unchecked";
import { pathIn } from "../repository";
import type { Controlled } from "./controlled";
import { DefinitionFiles } from "./definition-files";
import { controllerOf } from "./live-definitions";

/** A search that leaves out each folder which a definition in the files points at. There is none if no file has one. */
export function definedWithoutBuilding(disk: Files, root: string, files: readonly string[]): Controlled[] {
  const leftOut = new DefinitionFiles().in(disk, files).flatMap(({ value }): LeftOut[] => {
    const controller = controllerOf(value);
    const paths = [value.spec, dig(value, "spec", "source"), ...arrayAt(value, "spec", "sources")]
      .flatMap((holder) => stringAt(holder, "path") ?? [])
      .map((path) => pathIn({ root }, path));
    if (!controller || paths.length === 0) return [];
    return [{ ...UNTRUSTED_CONTROLLER, what: `what the ${controller.title} ${nameOf(value)} deploys`, paths }];
  });
  const search: Controlled = {
    sources: [],
    filesBySource: new Map(),
    leftOut,
    appliedByHand: [],
    sourcesByFile: () => new PathMap(),
    definitionKinds: [],
    isIncomplete: false,
    usedAsDestination: new Set(),
  };
  return leftOut.length > 0 ? [search] : [];
}
