import { applyOf } from "../check/analysis";
import type { Item } from "../check/check";
import { describeEntry, fieldsOwnedBy } from "../check/ownership";
import type { Pointer } from "../fields/json";
import { plainText } from "../fields/wording";
import { describeIdentity } from "../findings/identity";
import { describeApplier } from "../managers/applier";
import { ownerLabel } from "../managers/wording";
import { markOf, nearestNode, shifted } from "../manifest/source-node";
import type { CommandTarget, ManagerSummary, ObjectSummary } from "./answers";
import { itemsFor, keyOf, type OpenFile } from "./state";
import { summarize } from "./summary";
import { fileRangeOf, rangeOf, type FileRange } from "./text-ranges";

export function objectsIn(file: OpenFile, target: CommandTarget): ObjectSummary[] {
  return itemsFor(file, target).flatMap((item) => {
    const { analysis } = item;
    if (!analysis) return [];
    const description = plainText(`${summarize([item])} as ${describeApplier(analysis.applier)}`);
    return [
      {
        object: keyOf(item) ?? "",
        kind: analysis.identity.kind,
        name: analysis.identity.name,
        label: plainText(describeIdentity(analysis.identity)),
        description,
        manager: analysis.applier.manager,
      },
    ];
  });
}

export function managersIn(file: OpenFile, target: CommandTarget, now: number): ManagerSummary[] {
  const apply = applyOf(itemsFor(file, target)[0]?.analysis);
  if (!apply) return [];
  return apply.target.owners.map((owner) => ({
    manager: owner.manager,
    label: plainText(ownerLabel(owner)),
    description: plainText(describeEntry(owner, apply.target, now)),
    fields: fieldsOwnedBy(apply, owner),
  }));
}

/** The line that sets a field of an object. */
export async function placeOfField(
  file: OpenFile,
  target: CommandTarget,
  pointer: Pointer,
): Promise<FileRange | undefined> {
  const [item] = itemsFor(file, target);
  return item && placeIn(item, pointer, file.uri);
}

/** `uri` is that of the item's own text. A rendered item is traced to its source instead. */
export async function placeIn(
  { entry, input, offset }: Item,
  pointer: Pointer,
  uri: string,
): Promise<FileRange | undefined> {
  if (entry.type !== "object") return undefined;
  if (input.rendering) return fileRangeOf((await input.rendering.trace({ object: entry, pointer }, undefined)).place);
  const span = shifted(markOf(nearestNode(entry.node, pointer), entry.document.text), offset);
  return { uri, range: rangeOf({ lines: input.manifest.lines, span }) };
}
