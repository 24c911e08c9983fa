// A plan as the rows of a view. Its order and its words are those of `fieldwise plan`.
import { count, plainText } from "../../base/wording";
import type { LocatedChange } from "../../check/plan/object-plan";
import { planCounts, planSections, type Row } from "../../check/report/plan-rows";
import type { ReportGap, ReportObject } from "../../check/report/report";
import { labelsOf } from "../../fields/field-labels";
import { identityKey } from "../../fields/identity";
import type { Place } from "../../sources/trace/rendering";
import { fileRangeOf } from "../../workspace/places";
import type { FileDiagnostic } from "../../workspace/state";
import type { ContextSummary, PlanRow, PlanSummary, PlanTarget } from "../answers";
import { diffSides, type DiffSection } from "../writes/preview-text";

/** An object of the report, with what a click on its rows leads to. */
export interface PlanEntry extends ReportObject {
  /** In the order of `changes`. */
  readonly located?: readonly LocatedChange[];
  readonly place?: Place;
  readonly diff?: DiffSection;
  /** Why it fails, or deserves a warning. */
  readonly reasons?: readonly (Pick<FileDiagnostic, "message" | "details" | "severity"> & { readonly place?: Place })[];
}

export interface PlanCircumstances {
  readonly context: ContextSummary;
  readonly now: number;
  readonly gaps?: readonly Pick<ReportGap, "what" | "reason">[];
  readonly notes?: readonly string[];
}

export function summarizePlan(entries: readonly PlanEntry[], about: PlanCircumstances): PlanSummary {
  const { context, gaps = [], notes = [] } = about;
  const sentences = [planCounts(entries), gaps.length > 0 && `${count(gaps.length, "thing")} could not be checked`];
  const gapRows = gaps.map(({ what, reason }) =>
    plainRow({ sign: "?", label: what, description: reason, tooltip: `${what}\n${reason}` }),
  );
  const sources = planSections(entries).map(({ title, counts, objects }) =>
    plainRow({
      sign: "source",
      label: title,
      description: counts,
      tooltip: `${title}\n${counts}`,
      rows: objects.map(({ object, rows }) => objectRow(object, rows, about)),
    }),
  );
  return {
    kind: "plan",
    contextId: context.id,
    shortContext: context.shortName,
    summary: `${sentences.filter(Boolean).join(". ") || "No objects"}.`,
    rows: [
      ...sources,
      ...(gaps.length > 0
        ? [{ sign: "?" as const, label: "Not checked", description: String(gaps.length), rows: gapRows }]
        : []),
      ...notes.map((note) => plainRow({ sign: "note", label: note, tooltip: note })),
    ],
  };
}

function plainRow(row: PlanRow): PlanRow {
  const { label, description, tooltip } = row;
  return {
    ...row,
    label: plainText(label),
    description: description && plainText(description),
    tooltip: tooltip?.split("\n").map(plainText).join("\n"),
  };
}

function objectRow(entry: PlanEntry, [head, ...rest]: readonly Row[], about: PlanCircumstances): PlanRow {
  const { located = [], changes = [], reasons = [] } = entry;
  const labels = labelsOf(located.map(({ path }) => path));
  const target = targetOf(entry, about);
  const below = rest.flatMap((row, at): PlanRow[] => {
    const { sign, depth, text, brief, aside, change } = row;
    if (depth > 1) return [];
    const index = change ? changes.indexOf(change) : -1;
    const place = located[index]?.place;
    // A long value is a few lines of a diff in the terminal, and a click away here.
    const isLong = rest[at + 1]?.depth === 2;
    const tooltip = [text, ...(aside === undefined ? [] : [aside])].join("\n");
    const label = labels[index] ?? text;
    return [
      plainRow({ sign, label, description: brief, tooltip, target: place && !isLong ? fileRangeOf(place) : target }),
    ];
  });
  const reasonRows = reasons.map(({ severity, message, details, place }) =>
    plainRow({
      sign: severity,
      label: message,
      tooltip: `${message}\n${details}`,
      target: place ? fileRangeOf(place) : target,
    }),
  );
  return plainRow({
    // An object whose values are those of the file does not look modified, even if another owner is recorded.
    sign: !head || (entry.verdict === "update" && below.length === 0) ? " " : head.sign,
    label: entry.name ?? "An unreadable document",
    description: head?.brief,
    tooltip: head?.text,
    target,
    rows: [...reasonRows, ...below],
  });
}

function targetOf(entry: PlanEntry, { context, now }: PlanCircumstances): PlanTarget | undefined {
  const { apiVersion, kind, name, namespace, verdict, diff, place } = entry;
  if (diff)
    return { title: plainText(`${context.shortName}: ${diff.subject}`), ...diffSides([diff], context.shortName, now) };
  if (verdict !== "delete") return place && fileRangeOf(place);
  const identity = {
    apiVersion: apiVersion ?? "",
    kind: kind ?? "",
    name: name ?? "",
    namespace: namespace ?? undefined,
  };
  return { ...identity, object: identityKey(identity) };
}
