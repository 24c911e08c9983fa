import { isSameList } from "../../base/groups";
import { arrayAt, keysOf, type Json, type JsonObject, type Pointer } from "../../base/json";
import { ago } from "../../base/wording";
import { childOf, innermostMembers, isEmpty, type FieldSet } from "../../fields/field-set";
import { ownersAt, ownsOnlyStatus, type Owner } from "../../fields/managed-fields";
import type { MergeType } from "../../fields/merge-type";
import { fieldPath, type Path } from "../../fields/path";
import { isSecretKind } from "../../fields/secret";
import { partsOf, pathTo } from "../../fields/typed-value";
import { pointerFor, safePath, show, storedAt, writtenAt, type ApplyContext } from "../../findings/apply-context";
import { profileOf } from "../../managers/catalog";
import type { SourceNode } from "../../manifest/source-node";
import type { ApplyTarget } from "../../predict/prediction";
import type { ApplyAnalysis } from "../analysis";
import { targetOf, type KnownFacts } from "../facts";
import { spellingsOf } from "../plan/changes";

/**
 * The live object with the entries that the cluster holds. A prediction may count on others: those that a deployer
 * merges first, and the one that the server makes up for an object with none.
 */
export function heldTarget(facts: KnownFacts): ApplyTarget {
  const target = targetOf(facts);
  return arrayAt(facts.live, "metadata", "managedFields").length > 0 ? target : { ...target, owners: [] };
}

/** The apply with the entries that the cluster holds, for showing who owns what. */
export function withHeldOwners({ apply, request: { facts } }: ApplyAnalysis): ApplyContext {
  if (facts?.kind !== "known") return apply;
  return { ...apply, target: { ...apply.target, owners: heldTarget(facts).owners } };
}

/** The entries whose paths can be read against the manifest's version. */
export function comparableOwners({ owners, otherVersions, live }: ApplyTarget): Owner[] {
  return owners.filter(
    (owner) => owner.apiVersion === live?.apiVersion || otherVersions.get(owner.apiVersion)?.kind === "same-paths",
  );
}

/** The entries recorded in a version whose paths may differ, so that what they own here is not known. */
export function incomparableOwners(target: ApplyTarget): Owner[] {
  const comparable = comparableOwners(target);
  return target.owners.filter((owner) => !comparable.includes(owner) && !ownsOnlyStatus(owner));
}

/** How and when an entry wrote, such as "Update through scale, 5 minutes ago". */
export function describeWrite({ operation, subresource, time }: Owner, now: number): string {
  const through = subresource === "" ? "" : ` through ${subresource}`;
  // The server stamps no time on a write through scale, nor on an apply that changes no value.
  return `${operation}${through}, ${time === undefined ? "time not recorded" : ago(Date.parse(time), now)}`;
}

export function describeEntry(owner: Owner, target: ApplyTarget, now: number): string {
  const caveat = incomparableOwners(target).includes(owner)
    ? `; recorded in ${owner.apiVersion}, where paths may differ`
    : "";
  return `${describeWrite(owner, now)}; ${profileOf(owner).who}${caveat}`;
}

export interface FieldOwnership {
  readonly path: Path;
  /** Whether the pointer lay inside a leaf, which is owned as a whole. */
  readonly insideLeaf: boolean;
  /** For a container, everyone who owns it or anything in it. */
  readonly owners: readonly Owner[];
  /** Shown for leaves only, with Secret values hidden. */
  readonly values?: { readonly written: string; readonly live: string };
  readonly exists: boolean;
  /** For a key of `stringData`, the owners of the `data` key that it replaces without a conflict. */
  readonly bypassed: readonly Owner[];
}

export function ownershipAt(apply: ApplyContext, pointer: Pointer): FieldOwnership {
  const { type } = apply.target.schema;
  const path = pathTo(apply.manifest, type, pointer);
  const [written, live] = [writtenAt(apply, path), storedAt(apply, path)];
  const isLeaf =
    pathTo(apply.manifest, type, [...pointer.slice(0, path.length), ...keysOf(written).slice(0, 1)]).length ===
    path.length;
  const ownersBelow = (at: Path): Owner[] => ownersAt(comparableOwners(apply.target), at);
  const isStringData = isSecretKind(apply.identity) && pointer.length === 2 && pointer[0] === "stringData";
  return {
    path: safePath(apply, path),
    bypassed: isStringData ? ownersBelow([...fieldPath("data"), ...path.slice(1)]) : [],
    insideLeaf: path.length < pointer.length,
    owners: ownersBelow(path),
    values: isLeaf ? { written: show(apply, path, written, 200), live: show(apply, path, live, 200) } : undefined,
    exists: live !== undefined,
  };
}

/** A field in a text, with its owners. */
export interface OwnedNode {
  readonly node: SourceNode;
  readonly owners: readonly Owner[];
  readonly children: readonly OwnedNode[];
  /** The owners of every leaf below, if all have the same. */
  readonly uniform: readonly Owner[] | undefined;
}

export function ownedTree(node: SourceNode, value: JsonObject, type: MergeType, owners: readonly Owner[]): OwnedNode {
  const holders = owners.map((owner) => ({ owner, fields: owner.fields }));
  return visit(node, value, type, holders);
}

function visit(
  node: SourceNode,
  value: Json,
  type: MergeType,
  holders: readonly { owner: Owner; fields: FieldSet }[],
): OwnedNode {
  const children = Array.from(partsOf(value, type)).flatMap(([id, part]) => {
    const child = node.children.get(part.at);
    const inner = holders
      .map(({ owner, fields }) => ({ owner, fields: childOf(fields, id) }))
      .filter(({ fields }) => !isEmpty(fields));
    return child ? [visit(child, part.value, part.type, inner)] : [];
  });
  const [first, ...others] = children;
  if (!first) {
    const owners = holders.map(({ owner }) => owner);
    return { node, owners, children, uniform: owners };
  }
  const same = ({ uniform }: OwnedNode): boolean => !!uniform && !!first.uniform && isSameList(uniform, first.uniform);
  const owners = holders.filter(({ fields }) => fields.member).map(({ owner }) => owner);
  return { node, owners, children, uniform: others.every(same) ? first.uniform : undefined };
}

/** Each block that has the same owners throughout, once. */
export function uniformBlocks(tree: OwnedNode): { node: SourceNode; owners: readonly Owner[] }[] {
  return tree.children.flatMap((child) =>
    child.uniform ? [{ node: child.node, owners: child.uniform }] : uniformBlocks(child),
  );
}

export interface OwnedField {
  readonly steps: Path;
  /** The field's place in the manifest, or the nearest one if it is only live. */
  readonly pointer: Pointer;
  readonly inFile: boolean;
  readonly value: string;
}

/** The innermost fields that an entry owns, in the file or not. */
export function fieldsOwnedBy(apply: ApplyContext, owner: Owner): OwnedField[] {
  return innermostMembers(owner.fields).map((path) => {
    const written = spellingsOf(apply.manifest, path).find((own) => writtenAt(apply, own) !== undefined);
    return {
      steps: safePath(apply, path),
      pointer: pointerFor(apply, written ?? path),
      inFile: written !== undefined,
      value: show(apply, path, storedAt(apply, path)),
    };
  });
}
