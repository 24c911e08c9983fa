import type { Pointer } from "../../base/json";
import { ago, plainText } from "../../base/wording";
import { hasApply, soleFailureOf, type Analysis } from "../../check/analysis";
import { describeWrite, incomparableOwners, ownershipAt, withHeldOwners } from "../../check/owners/ownership";
import { has } from "../../fields/field-set";
import { isContested, type FieldHistory, type PastChange } from "../../fields/history";
import { describeIdentity } from "../../fields/identity";
import { IDENTITY } from "../../fields/managed-fields";
import { pathId, spell } from "../../fields/path";
import { isHidden } from "../../findings/apply-context";
import { HEADLINE_VALUE_WIDTH } from "../../findings/clash";
import { isClash } from "../../findings/finding";
import { profileOf } from "../../managers/catalog";
import { describeHandover } from "../../managers/wording";
import type { LineColumn } from "../../manifest/lines";
import { markOf, nearestNode, pointerAt, shifted } from "../../manifest/source-node";
import type { ApplyTarget } from "../../predict/prediction";
import { readSourceFile } from "../../sources/source-file";
import { checkedInAll, itemAt, rendersOf, sourcesOf, type OpenFile } from "../../workspace/open-file";
import { followEdit, rangeOf, type TextRange } from "../../workspace/places";
import type { Settings } from "../../workspace/settings";
import type { WorkspaceState } from "../../workspace/state";
import { code } from "../markdown";
import { ageNote } from "../summary";

const MAX_FIELDS = 4;

/** In the extension, a hover stands right below the first line of a diagnostic, whose values it does not repeat. */
function describeField(analysis: Analysis, pointer: Pointer, now: number, { hasCommands }: Settings): string[] {
  const apply = hasApply(analysis) ? withHeldOwners(analysis) : undefined;
  const failure = soleFailureOf(analysis);
  if (!apply)
    return [
      `The owner is unknown. ${failure ? code(plainText(failure.message)) : "The object has not been looked up."}`,
    ];
  const { path, insideLeaf, owners, values, exists, bypassed } = ownershipAt(apply, pointer);
  const unplaced = incomparableOwners(apply.target);
  const isIdentity = has(IDENTITY, path) && owners.length === 0;
  const sharing = owners.length > 1 ? "Shared by" : "Owned by";
  const lead = values ? sharing : "Fields in here are owned by";
  const rows = owners.map(
    (owner) =>
      `- **${code(owner.manager)}**: ${profileOf(owner).who}  \n  ${describeWrite(owner, now).replace(/[^\w\s,]/g, "\\$&")}`,
  );
  const age = ageNote(analysis, now);
  const history = apply.surroundings.history?.get(pathId(path));
  const changes = history ? [describeHistory(history, isHidden(apply, path), now)] : [];
  const isInHeadline = ({ written, live }: NonNullable<typeof values>): boolean =>
    hasCommands &&
    Math.max(written.length, live.length) <= HEADLINE_VALUE_WIDTH &&
    analysis.findings.some((found) => isClash(found) && found.path === spell(path));
  return [
    `${code(spell(path))}${insideLeaf ? " is atomic: it is owned as a whole" : ""}`,
    // In a fight, the changes say more than the owner of the moment, and a hover shows only its first lines.
    ...(isContested(history) ? changes : []),
    ...(owners.length > 0 ? [`${lead}\n${rows.join("\n")}`] : []),
    ...(owners.length + bypassed.length === 0 ? [whyUnowned(apply.target, isIdentity, exists)] : []),
    ...bypassed.map(
      ({ manager }) =>
        `It is stored under \`data\`, where ${code(manager)} owns it. An apply replaces that value with no conflict.`,
    ),
    ...unplaced.map(
      ({ manager, apiVersion }) =>
        `${code(manager)} is recorded in ${code(apiVersion)}, so it is unknown whether it owns this field.`,
    ),
    ...(values && apply.target.live && !isIdentity && !isInHeadline(values)
      ? [`File: ${code(values.written)} · Live: ${code(values.live)}`]
      : []),
    ...(isContested(history) ? [] : changes),
    ...(age ? [`_${age.charAt(0).toUpperCase()}${age.slice(1)}._`] : []),
  ];
}

function whyUnowned(target: ApplyTarget, isIdentity: boolean, exists: boolean): string {
  if (!target.live) return "No owner yet: the object is not on the cluster.";
  if (isIdentity) return "This identifies the object, so nobody owns it.";
  if (target.owners.length === 0)
    return "No owner: the cluster records no managers for this object. Its first server-side apply conflicts wherever it changes a value.";
  if (incomparableOwners(target).length > 0) return "No known owner.";
  return exists
    ? "No owner: it is a default, or its owner released it. Any apply may set it."
    : "No owner: it is not set on the cluster.";
}

export interface OwnerHover {
  /** In Markdown. */
  readonly paragraphs: readonly string[];
  readonly range?: TextRange;
}

export async function hoverAt(
  file: OpenFile,
  position: LineColumn,
  now: number,
  state: WorkspaceState,
): Promise<OwnerHover | undefined> {
  const offset = file.lines.offsetAt(position);
  return (await hoverInSource(file, offset, now, state)) ?? hoverInManifest(file, offset, now, state.settings);
}

function hoverInManifest(file: OpenFile, offset: number, now: number, settings: Settings): OwnerHover | undefined {
  const { entry, analysis, offset: base = 0 } = itemAt(file, offset) ?? {};
  if (entry?.type !== "object" || !analysis) return undefined;
  const pointer = pointerAt(entry.node, offset - base);
  const node = nearestNode(entry.node, pointer);
  const span = shifted(markOf(node, entry.document.text), base);
  // Between the fields of a block there is nothing to say.
  if (pointer.length === 0 || (node.children.size > 0 && offset > span.end)) return undefined;
  const range = offset >= span.start && offset <= span.end ? rangeOf({ lines: file.lines, span }) : undefined;
  return { paragraphs: describeField(analysis, pointer, now, settings), range };
}

/** One line of a source can feed fields of several objects. */
async function hoverInSource(
  file: OpenFile,
  offset: number,
  now: number,
  { root, disk, settings }: WorkspaceState,
): Promise<OwnerHover | undefined> {
  const renderings = rendersOf(file).flatMap(({ build }) => build.inputs.flatMap(({ rendering }) => rendering ?? []));
  if (renderings.length === 0) return undefined;
  const asRendered = followEdit({ start: offset, end: offset }, file.text, readSourceFile(disk, file.path).text).start;
  const fields = (await Promise.all(renderings.map((rendering) => rendering.fieldsAt(file.path, asRendered)))).flat();
  const paragraphs = fields.slice(0, MAX_FIELDS).flatMap(({ object, pointer }, index) => {
    const analysis = checkedInAll(file).find(({ entry }) => entry === object)?.analysis;
    if (!analysis) return [];
    const from = sourcesOf(file).length > 1 ? ` from ${code(analysis.request.source.label(root))}` : "";
    const heading = `**${code(describeIdentity(analysis.identity))}**${from}`;
    return [...(index > 0 ? ["---"] : []), heading, ...describeField(analysis, pointer, now, settings)];
  });
  const more = fields.length > MAX_FIELDS ? [`This line also affects ${fields.length - MAX_FIELDS} more.`] : [];
  return paragraphs.length > 0 ? { paragraphs: [...paragraphs, ...more] } : undefined;
}

/** The field's changes since its file was opened, newest first, as a Markdown paragraph. */
export function describeHistory({ changes }: FieldHistory, isSecret: boolean, now: number): string {
  const rows = changes.toReversed().map((change) => `- ${describeChange(change, isSecret, now)}`);
  return `Recent changes:\n${rows.join("\n")}`;
}

function describeChange({ time, from, to, values, afterGap }: PastChange, isSecret: boolean, now: number): string {
  const value = !values
    ? "the value stayed"
    : isSecret
      ? "the hidden value changed"
      : `${code(values.old)} → ${code(values.new)}`;
  const hands = describeHandover(from, to, code);
  return `${ago(time, now)}: ${value}, ${hands}${afterGap ? " (earlier changes may have been missed)" : ""}`;
}
