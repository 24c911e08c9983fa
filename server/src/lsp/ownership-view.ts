import type { Location } from "vscode-languageserver";
import { describeEntry, fieldsOwnedBy } from "../check/ownership";
import { shifted } from "../check/report";
import type { Pointer } from "../fields/json";
import { plainText } from "../fields/wording";
import { describeIdentity } from "../findings/identity";
import { describeApplier } from "../managers/applier";
import { ownerLabel } from "../managers/wording";
import { markOf, nearestNode } from "../manifest/source-node";
import { rangeOf, uriOf } from "./diagnostics";
import type { CommandTarget, ManagerSummary, ObjectSummary } from "./messages";
import { keyOf, type OpenFile } from "./open-file";
import { summarize } from "./summary";

export function objectsIn(file: OpenFile, target: CommandTarget): ObjectSummary[] {
  return file.itemsFor(target).flatMap((item) => {
    const { analysis } = item;
    if (!analysis) return [];
    const description = plainText(`${summarize([item])} as ${describeApplier(analysis.applier)}`);
    return [
      {
        object: keyOf(item) ?? "",
        label: plainText(describeIdentity(analysis.identity)),
        description,
        manager: analysis.applier.manager,
      },
    ];
  });
}

export function managersIn(file: OpenFile, target: CommandTarget, now: number): ManagerSummary[] {
  const scene = file.itemsFor(target)[0]?.analysis?.scene;
  if (!scene) return [];
  return scene.target.owners.map((owner) => ({
    manager: owner.manager,
    label: plainText(ownerLabel(owner)),
    description: plainText(describeEntry(owner, scene.target, now)),
    fields: fieldsOwnedBy(scene, owner),
  }));
}

export async function reveal(file: OpenFile, target: CommandTarget, pointer: Pointer): Promise<Location | null> {
  const { entry, input, offset = 0 } = file.itemsFor(target)[0] ?? {};
  if (entry?.type !== "object" || !input) return null;
  if (input.rendering) {
    const { place } = await input.rendering.trace({ object: entry, pointer }, undefined);
    return { uri: uriOf(place.file), range: rangeOf(place) };
  }
  const span = shifted(markOf(nearestNode(entry.node, pointer), entry.document.text), offset);
  return { uri: file.uri, range: rangeOf({ lines: input.manifest.lines, span }) };
}
