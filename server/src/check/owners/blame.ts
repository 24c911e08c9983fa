import { objectAt, type JsonObject } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { cached } from "../../base/memo";
import type { Owner } from "../../fields/managed-fields";
import { mapTexts, showOpaque } from "../../fields/opaque";
import { maskSecret, type Masking } from "../../fields/secret";
import { Lines } from "../../manifest/lines";
import type { SourceNode } from "../../manifest/source-node";
import { readTree } from "../../manifest/source-tree";
import { blockYaml } from "../../manifest/write-value";
import type { ApplyTarget } from "../../predict/prediction";
import { comparableOwners, ownedTree, type OwnedNode } from "./ownership";

export interface BlamedLine {
  readonly line: number;
  readonly text: string;
  readonly owners: readonly Owner[];
}

/** The lines of an object in `lines`, each with the owners of the fields on it. `offset` is where its document starts. */
export function blameLines(
  node: SourceNode,
  value: JsonObject,
  target: ApplyTarget,
  lines: Lines,
  offset: number,
): BlamedLine[] {
  const lineAt = (at: number): number => lines.at(at + offset).line;
  const byLine = new Map<number, Set<Owner>>();
  const visit = ({ node: { head, body }, owners, children }: OwnedNode): void => {
    const first = lineAt(head.start);
    // A line that opens a block says more about the fields on it than about the block.
    if (children.some((child) => lineAt(child.node.head.start) === first)) return children.forEach(visit);
    const last = children.length > 0 ? first : lineAt(Math.max(body.end, head.end));
    for (let line = first; line <= last; line++) {
      const known = cached(byLine, line, () => new Set());
      for (const owner of owners) known.add(owner);
    }
    children.forEach(visit);
  };
  ownedTree(node, value, target.schema.type, comparableOwners(target)).children.forEach(visit);
  const first = lineAt(node.body.start);
  return Array.from({ length: lineAt(node.body.end) - first + 1 }, (_, index) => {
    const line = first + index;
    return { line, text: lines.line(line)?.text ?? "", owners: [...(byLine.get(line) ?? [])] };
  });
}

/** An object written out as YAML, with Secret values hidden. */
export function objectAsYaml(
  object: JsonObject,
  masking: Masking,
): { value: JsonObject; lines: Lines; node: SourceNode } | undefined {
  const masked = maskSecret(withValue(object, ["metadata", "managedFields"], undefined), masking);
  const value = objectAt(mapTexts(masked, showOpaque));
  const text = blockYaml(value);
  const node = readTree(text, "yaml");
  return node && { value, lines: new Lines(text), node };
}

/** The same, each line with its owners. */
export function blameValue(object: JsonObject, target: ApplyTarget, masking: Masking = {}): BlamedLine[] {
  const yaml = objectAsYaml(object, masking);
  return yaml ? blameLines(yaml.node, yaml.value, target, yaml.lines, 0) : [];
}
