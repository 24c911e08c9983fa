import type { Hover, Position } from "vscode-languageserver";
import type { Analysis } from "../check/analysis";
import { describeWrite, incomparableOwners, ownershipAt } from "../check/ownership";
import { shifted } from "../check/report";
import { has } from "../fields/field-set";
import type { Pointer } from "../fields/json";
import { IDENTITY } from "../fields/managed-fields";
import { spell } from "../fields/path";
import { plainText } from "../fields/wording";
import { describeIdentity } from "../findings/identity";
import { profileOf } from "../managers/catalog";
import { markOf, nearestNode, pointerAt } from "../manifest/source-node";
import { readSourceFile } from "../sources/disk";
import { followEdit, rangeOf } from "./diagnostics";
import type { OpenFile } from "./open-file";
import { ageNote } from "./summary";

const MAX_FIELDS = 4;

/** Text from a file or the cluster goes in a code span, where Markdown cannot act on it. */
export function code(text: string): string {
  const safe = plainText(text);
  const fence = "`".repeat(Math.max(0, ...(safe.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const padding = fence.length > 1 || safe === "" ? " " : "";
  return fence + padding + safe + padding + fence;
}

function describeField(analysis: Analysis, pointer: Pointer, now: number): string[] {
  const { scene, failure } = analysis;
  if (!scene)
    return [`The owner is unknown. ${failure ? code(failure.message) : "The object has not been looked up."}`];
  const { path, insideLeaf, owners, values, exists, bypassed } = ownershipAt(scene, pointer);
  const unplaced = incomparableOwners(scene.target);
  const isIdentity = has(IDENTITY, path) && owners.length === 0;
  const nobody = !scene.target.live
    ? "No owner yet: the object is not on the cluster."
    : isIdentity
      ? "This identifies the object, so nobody owns it."
      : unplaced.length > 0
        ? "No known owner."
        : exists
          ? "No owner: it is a default, or its owner let go. Any apply may set it."
          : "No owner: it is not set on the cluster.";
  const lead = values ? (owners.length > 1 ? "Shared by" : "Owned by") : "Fields in here are owned by";
  const rows = owners.map(
    (owner) =>
      `- **${code(owner.manager)}**: ${profileOf(owner).who}  \n  ${describeWrite(owner, now).replace(/[^\w\s,]/g, "\\$&")}`,
  );
  return [
    `${code(spell(path))}${insideLeaf ? " is atomic: it is owned as a whole" : ""}`,
    owners.length > 0 ? `${lead}\n${rows.join("\n")}` : nobody,
    ...bypassed.map(
      ({ manager }) =>
        `It is stored under \`data\`, where ${code(manager)} owns it. An apply replaces that value with no conflict.`,
    ),
    ...unplaced.map(
      ({ manager, apiVersion }) =>
        `${code(manager)} is recorded in ${code(apiVersion)}, so whether it owns this is unknown.`,
    ),
    ...(values && scene.target.live && !isIdentity
      ? [`File: ${code(values.written)} · Live: ${code(values.live)}`]
      : []),
  ];
}

function footer(analysis: Analysis, now: number): string[] {
  const age = analysis.scene && ageNote(analysis, now);
  return age ? [`_${age.charAt(0).toUpperCase()}${age.slice(1)}._`] : [];
}

export async function hoverAt(file: OpenFile, position: Position, now: number): Promise<Hover | null> {
  const offset = file.document.offsetAt(position);
  const markdown = (paragraphs: readonly string[]): Hover["contents"] => ({
    kind: "markdown",
    value: paragraphs.join("\n\n"),
  });
  const rendering = file.part?.active?.rendering;
  if (rendering) {
    const { start } = followEdit(
      { start: offset, end: offset },
      file.document.getText(),
      readSourceFile(file.path).text,
    );
    const fields = await rendering.fieldsAt(file.path, start);
    const paragraphs = fields.slice(0, MAX_FIELDS).flatMap(({ object, pointer }, index) => {
      const analysis = file.checked.find(({ entry }) => entry === object)?.analysis;
      return analysis
        ? [
            ...(index > 0 ? ["---"] : []),
            `**${code(describeIdentity(analysis.identity))}**`,
            ...describeField(analysis, pointer, now),
            ...footer(analysis, now),
          ]
        : [];
    });
    const more = fields.length > MAX_FIELDS ? [`This line also feeds ${fields.length - MAX_FIELDS} more.`] : [];
    return paragraphs.length > 0 ? { contents: markdown([...paragraphs, ...more]) } : null;
  }
  const { entry, analysis, offset: base = 0 } = file.itemAt(offset) ?? {};
  if (entry?.type !== "object" || !analysis) return null;
  const pointer = pointerAt(entry.node, offset - base);
  const node = nearestNode(entry.node, pointer);
  const span = shifted(markOf(node, entry.document.text), base);
  // Between the fields of a block there is nothing to say.
  if (pointer.length === 0 || (node.children.size > 0 && offset > span.end)) return null;
  const range = offset >= span.start && offset <= span.end ? rangeOf({ lines: file.manifest.lines, span }) : undefined;
  return { contents: markdown([...describeField(analysis, pointer, now), ...footer(analysis, now)]), range };
}
