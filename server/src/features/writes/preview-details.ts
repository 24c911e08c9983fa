// The lines of the question before a write.
import { groupBy } from "../../base/groups";
import { isObject, stringAt, stringifyJson, type Json } from "../../base/json";
import { count, plainText, quoted, shortListOf, showChange, showValue } from "../../base/wording";
import { applyOf } from "../../check/analysis";
import { describeUnchecked, uncheckedIn } from "../../check/report/unchecked";
import { below, topMembers } from "../../fields/field-set";
import { fieldsOf } from "../../fields/managed-fields";
import { fieldPath, overlap, pathId, shortName, type Path } from "../../fields/path";
import { valueAt } from "../../fields/typed-value";
import { isHidden, rivalsBelow } from "../../findings/apply-context";
import { isClash } from "../../findings/finding";
import { reasonsToAskAbout } from "../../findings/registry";
import { changesOfWrite } from "../../operations/dry-run/diff";
import { subjectOf, type WriteDraft } from "../../operations/write-draft";
import { innerChanges, type InnerChange } from "./lost-parts";

export interface PreviewDetails {
  /** What is lost comes first, and no other kind of line can push it out. */
  readonly lines: readonly string[];
  /** Whether any of them needs consent. A plain change of a value does not. */
  readonly mustAsk: boolean;
}

const MAX_LOSSES = 10;
const MAX_OF_A_KIND = 4;
/** A finding shows a value of this length whole. */
const SHOWN_WIDTH = 60;
const PART_WIDTH = 240;
const MAX_ITEMS = 30;

/** `drafts` are those that change something. `reasons` are further ones to ask, which do not come from the drafts. */
export function detailsOf(drafts: readonly WriteDraft[], reasons: readonly string[]): PreviewDetails {
  const isInOneNamespace = new Set(drafts.flatMap(({ ref }) => ref.namespace ?? [])).size <= 1;
  const linesOf = (describe: (draft: WriteDraft, subject: string) => readonly string[]): string[] => [
    ...new Set(drafts.flatMap((draft) => describe(draft, isInOneNamespace ? nameOf(draft) : subjectOf(draft)))),
  ];
  const [losses, cautions, creations] = [linesOf(lossesOf), linesOf(cautionsOf), creationsOf(drafts)];
  const lines = [
    ...atMost(
      MAX_LOSSES,
      losses,
      (left) => `Deletes or replaces ${count(left, "more value")}. The diff shows them first.`,
    ),
    ...atMost(MAX_OF_A_KIND, cautions, (left) => `There are ${left} more notes like these.`),
    ...atMost(MAX_OF_A_KIND, linesOf(plainChangesOf), (left) => `Changes ${count(left, "more value")}; see the diff.`),
    ...atMost(MAX_OF_A_KIND, creations, (left) => `Creates objects in ${count(left, "more namespace")}; see the diff.`),
    ...reasons,
  ];
  return {
    lines: lines.map(plainText),
    mustAsk: losses.length + cautions.length + creations.length + reasons.length > 0,
  };
}

/** The values that the write deletes, or takes from another manager. */
export function lossesOf(draft: WriteDraft, subject: string): string[] {
  const { checked, before, after } = draft;
  const apply = applyOf(checked?.analysis);
  if (!apply) return [];
  const findings = checked?.analysis?.findings ?? [];
  const removed = findings.flatMap(({ code, steps }) => (code === "removal" && steps ? [steps] : []));
  const parts = partsOf(draft, removed);
  const gone = groupBy(
    parts.filter((part) => part.after === undefined),
    ({ field, at }) => field + at,
  );
  return [
    ...reasonsToAskAbout(findings, { apply, subject, before, after }),
    ...Array.from(gone, ([place, items]) => `Removes ${describeItems(items)} from ${place} in ${subject}.`),
    ...parts
      .filter((part) => part.isRivalled && part.after !== undefined)
      .map((part) => `Replaces ${part.field}${part.at} in ${subject}: ${showChange(part.before, part.after)}.`),
  ];
}

/** Several items of a list go by their names, so that all of them fit. */
function describeItems(items: readonly InnerChange[]): string {
  const nameIn = (item: Json): string | undefined => (items.length > 1 ? stringAt(item, "name") : undefined);
  return shortListOf(
    items.map(({ before }) => nameIn(before) ?? showValue(before, false, PART_WIDTH)),
    MAX_ITEMS,
  );
}

interface ChangedPart extends InnerChange {
  readonly field: string;
  readonly path: Path;
  /** Whether another manager owns the field. */
  readonly isRivalled: boolean;
}

/** The changes inside each value that is too long to be shown whole, or that is a list. `removed` go altogether. */
function partsOf(draft: WriteDraft, removed: readonly Path[]): ChangedPart[] {
  const { checked, before, after } = draft;
  const apply = applyOf(checked?.analysis);
  if (!apply || !before) return [];
  const { type } = apply.target.schema;
  const changed = changesOfWrite(draft).flatMap(({ path, order }) =>
    !order && !removed.some((gone) => overlap(gone, path)) ? [path] : [],
  );
  const isCut = (path: Path): boolean => stringifyJson(valueAt(before, type, path) ?? null).length > SHOWN_WIDTH;
  const partsAt = (path: Path, changes: readonly InnerChange[]): ChangedPart[] => {
    const about = { field: shortName(path), path, isRivalled: rivalsBelow(apply, path).length > 0 };
    return isHidden(apply, path) ? [] : changes.map((change) => ({ ...change, ...about }));
  };
  const inside = (path: Path): ChangedPart[] =>
    partsAt(path, innerChanges(valueAt(before, type, path), valueAt(after, type, path)));
  // Of a map that goes, only what others have added is news.
  const addedByOthers = (path: Path): ChangedPart[] =>
    topMembers(below(fieldsOf(rivalsBelow(apply, path)), path), path).flatMap((added) => {
      const value = valueAt(before, type, added) ?? null;
      const holder = added.at(-1)?.kind === "field" ? added : added.slice(0, -1);
      return Array.isArray(value) ? inside(added) : partsAt(holder, [{ at: "", before: value, after: undefined }]);
    });
  return [
    ...removed
      .filter(isCut)
      .flatMap((path) => (isObject(valueAt(before, type, path)) ? addedByOthers(path) : inside(path))),
    ...changed.flatMap(inside),
  ];
}

function nameOf({ ref }: WriteDraft): string {
  return `${ref.resource.kind}/${ref.name}`;
}

function cautionsOf({ checked, notes, source, before }: WriteDraft, subject: string): readonly string[] {
  if (!checked) return notes;
  const tool = checked.analysis?.applier.tool;
  return [
    ...(tool === undefined ? [] : [`${subject} is deployed by ${tool}, which may undo this or fail on it.`]),
    ...uncheckedIn([checked]).map(describeUnchecked),
    ...(source === "local"
      ? [
          `${before ? subject : "An object that needs a new one"} is dry-run only after the objects before it are written.`,
        ]
      : []),
  ];
}

function plainChangesOf(draft: WriteDraft, subject: string): string[] {
  const findings = draft.checked?.analysis?.findings;
  if (!findings) return [];
  const told = findings
    .filter((found) => isClash(found) || found.code === "removal" || found.code === "autoscaled")
    .flatMap(({ steps }) => (steps ? [steps] : []));
  // What is written under stringData changes under data.
  const replaced = findings.filter(({ code }) => code === "secret-overwrite");
  told.push(...replaced.map(({ steps = [] }) => [...fieldPath("data"), ...steps.slice(1)]));
  const parts = partsOf(draft, told);
  return changesOfWrite(draft)
    .filter(({ path, order }) => order !== undefined || !told.some((other) => overlap(other, path)))
    .flatMap((change) => {
      const field = `${shortName(change.path)} in ${subject}`;
      const [old, now] = [change.before, change.after].map((side) => (side.kind === "value" ? side.value : undefined));
      if (change.order) return `Changes the order of ${field}.`;
      if ([change.before.kind, change.after.kind].includes("hidden")) return `Changes the hidden value of ${field}.`;
      if (change.after.kind === "unknown") return `Changes ${field} to a value that is not known before the write.`;
      const inner = parts.filter(({ path }) => pathId(path) === pathId(change.path));
      if (inner.length === 0) return `Changes ${field}: ${showChange(old, now)}.`;
      return inner.flatMap((part) =>
        part.after === undefined
          ? []
          : `Changes ${part.field}${part.at} in ${subject}: ${showChange(part.before, part.after)}.`,
      );
    });
}

/** One line for each namespace. */
function creationsOf(drafts: readonly WriteDraft[]): string[] {
  const created = drafts.filter(({ before }) => !before);
  return Array.from(new Set(created.map(({ ref }) => ref.namespace)), (namespace) => {
    const names = created.filter(({ ref }) => ref.namespace === namespace).map(nameOf);
    return `Creates ${shortListOf(names, 3)} ${namespace === undefined ? "cluster-wide" : `in namespace ${quoted(namespace)}`}.`;
  });
}

function atMost(most: number, lines: readonly string[], rest: (left: number) => string): readonly string[] {
  return lines.length > most + 1 ? [...lines.slice(0, most), rest(lines.length - most)] : lines;
}
