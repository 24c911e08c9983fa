import { textAt, type Pointer } from "../../base/json";
import { ago, plainText } from "../../base/wording";
import { hasApply } from "../../check/analysis";
import type { Item } from "../../check/check";
import { describeEntry, fieldsOwnedBy, withHeldOwners, type OwnedField } from "../../check/owners/ownership";
import { labelsOf } from "../../fields/field-labels";
import { describeIdentity, identityKey, kindAndName } from "../../fields/identity";
import { isItemKey, pathId, spell } from "../../fields/path";
import { describeApplier } from "../../managers/applier";
import { ownerLabel } from "../../managers/wording";
import { markOf, nearestNode, shifted } from "../../manifest/source-node";
import { checkedOf, itemsFor, keyOf, type CommandTarget, type OpenFile } from "../../workspace/open-file";
import { fileRangeOf, rangeOf, type FileRange } from "../../workspace/places";
import type { ManagerSummary, ObjectSummary } from "../answers";
import { namerAmong, outlookOf, shownVerdictOf, summarize } from "../summary";

export function objectsIn(file: OpenFile, target: CommandTarget): ObjectSummary[] {
  const nameOf = namerAmong(checkedOf(file));
  return itemsFor(file, target).flatMap((item) => {
    const { analysis } = item;
    if (!analysis) return [];
    const { identity, object, options, origin } = analysis.request;
    const namesNamespace = (textAt(object.value, "metadata", "namespace") ?? object.directives.namespace) !== undefined;
    const isInDefault = !namesNamespace && identity.namespace === (options.settings.namespace ?? origin.namespace);
    const summary = summarize([item]);
    return [
      {
        object: keyOf(item) ?? "",
        liveObject: identityKey(isInDefault ? { ...identity, namespace: undefined } : identity),
        kind: analysis.identity.kind,
        name: analysis.identity.name,
        namespace: isInDefault ? undefined : identity.namespace,
        qualifier: nameOf(identity).replace(kindAndName(identity), identity.kind),
        label: plainText(describeIdentity(analysis.identity)),
        description: plainText(`${summary} as ${describeApplier(analysis.applier)}`),
        manager: analysis.applier.manager,
        summary,
        verdict: shownVerdictOf(item),
        state: outlookOf([item]),
      },
    ];
  });
}

export function managersIn(file: OpenFile, target: CommandTarget, now: number): ManagerSummary[] {
  const analysis = itemsFor(file, target)[0]?.analysis;
  if (!hasApply(analysis)) return [];
  const apply = withHeldOwners(analysis);
  const entries = apply.target.owners.map((owner) => ({ owner, fields: fieldsOwnedBy(apply, owner) }));
  // The labels tell the fields of the whole object apart, whoever owns them.
  const listed = entries.flatMap(({ fields }) => withoutImpliedKeys(fields));
  const labels = new Map(labelsOf(listed.map(({ steps }) => steps)).map((label, at) => [listed[at], plainText(label)]));
  return entries.map(({ owner, fields }) => ({
    manager: owner.manager,
    label: plainText(ownerLabel(owner)),
    description: plainText(describeEntry(owner, apply.target, now)),
    lastWrite: owner.time === undefined ? undefined : ago(Date.parse(owner.time), now),
    fields: fields.map((field) => {
      const { steps, ...rest } = field;
      return { ...rest, path: spell(steps), label: labels.get(field) };
    }),
  }));
}

/** The key of a list item is worth a row only where no other field of that item has one. */
function withoutImpliedKeys(fields: readonly OwnedField[]): OwnedField[] {
  const others = fields.filter(({ steps }) => !isItemKey(steps));
  const holders = new Set(others.flatMap(({ steps }) => steps.map((_, length) => pathId(steps.slice(0, length)))));
  return fields.filter(({ steps }) => !isItemKey(steps) || !holders.has(pathId(steps.slice(0, -1))));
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
