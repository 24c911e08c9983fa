// A plan as rows of plain text, which the terminal, Markdown and the editor all draw.
import { groupBy, sortedBy } from "../../base/groups";
import type { Json } from "../../base/json";
import { lineDiff } from "../../base/line-diff";
import { count, HIDDEN, listOf, NOT_KNOWN, quoted, showPair, showValue } from "../../base/wording";
import { describeObjects } from "../deletions/prune";
import type { ReportObject } from "./report";
import type { ReportChange } from "./report-change";
import { isRefused } from "../../findings/finding";
import { isSecondName } from "../../managers/deployer";
import { blockYaml } from "../../manifest/write-value";

export interface Row {
  readonly sign: "+" | "-" | "~" | "!" | "?" | " ";
  readonly depth: number;
  readonly text: string;
  /** Where it comes from, and whose it is. */
  readonly aside?: string;
  /** What is left to say beside the name of the object or the field, where there is little room. */
  readonly brief?: string;
  readonly change?: ReportChange;
}

/** The objects of one source that the deploy touches. The first row of each names it. */
export interface Section<Planned = ReportObject> {
  readonly title: string;
  readonly counts: string;
  readonly objects: readonly { readonly object: Planned; readonly rows: readonly Row[] }[];
}

/** In the order in which they are listed: what destroys comes first. */
const ACTIONS = {
  delete: { sign: "-", verb: "Delete" },
  replace: { sign: "!", verb: "Replace" },
  refused: { sign: "!", verb: "Fail on" },
  unknown: { sign: "?", verb: "Cannot tell about" },
  update: { sign: "~", verb: "Update" },
  create: { sign: "+", verb: "Create" },
  hook: { sign: "+", verb: "Run the hook" },
  unchanged: { sign: " ", verb: "Leave" },
} as const;

type Action = keyof typeof ACTIONS;

function actionOf({ verdict, hook, findings }: ReportObject): Action {
  if (findings.some(({ code }) => code === "replace")) return "replace";
  if (isRefused(verdict)) return "refused";
  if (verdict !== "unknown" && hook !== undefined) return "hook";
  return verdict === "overwrite" ? "update" : verdict;
}

/** Such as "1 to update, 1 to restart, 34 unchanged". */
export function planCounts(objects: readonly ReportObject[]): string {
  const byAction = groupBy(objects, actionOf);
  const amountOf = (action: Action): number => byAction.get(action)?.length ?? 0;
  const parts: readonly [number, string][] = [
    ...(["create", "update", "replace", "delete"] as const).map((one): [number, string] => [
      amountOf(one),
      `to ${one}`,
    ]),
    [objects.filter(({ restarts }) => restarts).length, "to restart"],
    [amountOf("hook"), amountOf("hook") === 1 ? "hook to run" : "hooks to run"],
    [amountOf("refused"), "to be refused"],
    [amountOf("unknown"), "unknown"],
    [amountOf("unchanged"), "unchanged"],
  ];
  return parts.flatMap(([amount, words]) => (amount > 0 ? `${amount} ${words}` : [])).join(", ");
}

const losesData = ({ findings }: ReportObject): boolean => findings.some(({ code }) => code === "data-loss");

function rankOf(object: ReportObject): number {
  const removes = object.changes?.some(({ action }) => action === "remove") ?? false;
  return losesData(object) ? -1 : 2 * Object.keys(ACTIONS).indexOf(actionOf(object)) + (removes ? 0 : 1);
}

export function planSections<Planned extends ReportObject>(all: readonly Planned[]): Section<Planned>[] {
  const namesContext = new Set(all.map(({ context }) => context)).size > 1;
  const touched = all.filter((object) => actionOf(object) !== "unchanged");
  const sources = groupBy(touched, ({ source, context, when }) =>
    [source, namesContext && `in context ${quoted(context ?? "")}`, when].filter(Boolean).join(", "),
  );
  const sections = Array.from(sources, ([title, objects]) => {
    const families = familiesOf(objects).map((family) => ({ family, rank: leastOf(family.map(rankOf)) }));
    const rows = sortedBy(families, ({ rank }) => rank).map(({ family }) => ({
      object: family[0],
      rows: familyRows(family),
    }));
    return { title, counts: planCounts(objects), objects: rows, rank: leastOf(families.map(({ rank }) => rank)) };
  });
  return sortedBy(sections, ({ rank }) => rank);
}

function leastOf(numbers: readonly number[]): number {
  return numbers.reduce((least, next) => Math.min(least, next), Infinity);
}

type Family<Planned = ReportObject> = [Planned, ...Planned[]];

/** Each object with those that are deleted because of it. The report lists these right after it. */
function familiesOf<Planned extends ReportObject>(objects: readonly Planned[]): Family<Planned>[] {
  const families: Family<Planned>[] = [];
  for (const object of objects) {
    const cause = object.causedBy === undefined ? undefined : families.findLast(([head]) => head.verdict === "delete");
    if (cause) cause.push(object);
    else families.push([object]);
  }
  return families;
}

function subjectOf({ kind, name, namespace }: ReportObject): string {
  if (kind === null) return "an unreadable document";
  return `${kind}/${name ?? ""}${namespace === null ? "" : ` in ${namespace}`}`;
}

function familyRows([object, ...along]: Family): Row[] {
  const { hook, restarts, changes = [], manager } = object;
  const action = actionOf(object);
  const keepsValues = action === "update" && changes.length === 0;
  const remarks = [
    hook !== undefined && ` (${hook})`,
    restarts && ", which restarts its pods",
    losesData(object) && ", which loses data",
    keepsValues && ", of which only the owners or the deployer's record change",
  ];
  const { sign, verb } = ACTIONS[action];
  const others = along
    .filter((one) => !losesData(one))
    .map(({ kind, name }) => ({ kind: kind ?? "", name: name ?? "" }));
  const alongTexts = [
    ...along.filter(losesData).map((one) => `${subjectOf(one)}, which loses data`),
    ...(others.length > 0 ? [describeObjects(others)] : []),
  ];
  const effects = [
    losesData(object) && "loses data",
    restarts && "restarts",
    action === "replace" && "replaced",
    keepsValues && "no value changes",
  ];
  const brief = [object.kind, ...effects, object.namespace && `in ${object.namespace}`].filter(Boolean).join(", ");
  return [
    { sign, depth: 0, text: `${verb} ${subjectOf(object)}${remarks.filter(Boolean).join("")}`, brief },
    ...alongTexts.map((text): Row => ({ sign: "-", depth: 1, text: `With it: ${text}` })),
    ...sortedBy(changes, (change) => (change.action === "remove" ? 0 : 1)).flatMap((one) => changeRows(one, manager)),
  ];
}

const SIGNS = { add: "+", change: "~", remove: "-" } as const;
const LINE_WIDTH = 100;
const EXCERPT_WIDTH = 200;
const MAX_DIFF_LINES = 80;

function changeRows(change: ReportChange, deployer: string | null): Row[] {
  const { path, action, old, new: now, order, managers, file, line } = change;
  const others = managers.filter((manager) => manager !== deployer && !isSecondName(manager, deployer ?? ""));
  const asides = [
    ...(file === undefined ? [] : [`${file}:${line ?? 1}`]),
    ...(others.length > 0 ? [`owned by ${listOf(others.map(quoted))}`] : []),
  ];
  const aside = asides.join(", ") || undefined;
  const row = (text: string, brief: string): Row => ({ sign: SIGNS[action], depth: 1, text, aside, brief, change });
  if (order) return [row(`the order of ${path}: ${order.old.join("")} → ${order.new.join("")}`, "another order")];
  const container = /[cC]ontainers\[name="([^"]+)"\]\.image$/.exec(path)?.[1];
  if (container !== undefined && typeof old === "string" && typeof now === "string")
    return [row(`image of ${container}: ${old} → ${withoutSharedFolder(now, old)}`, briefImages(old, now))];
  if (!change.hidden && !change.unknown && [old, now].some(isLong))
    return [row(`${path}:`, "see the diff"), ...diffRows(old, now)];

  const [before, after] = showPair(old, now, false, EXCERPT_WIDTH);
  const sides = [
    ...(action === "add" ? [] : [change.hidden ? HIDDEN : before]),
    ...(action === "remove" ? [] : [change.unknown ? NOT_KNOWN : change.hidden ? HIDDEN : after]),
  ];
  return [row(`${path}: ${sides.join(" → ")}`, sides.join(" → "))];
}

/** Only the tags, where nothing else differs. */
function briefImages(old: string, now: string): string {
  const name = /^.*[:@]/.exec(old)?.[0] ?? "";
  return [old, now].map((image) => (now.startsWith(name) ? image.slice(name.length) : image)).join(" → ");
}

/** A long registry path is said once, so that the two tags stand close together. */
function withoutSharedFolder(image: string, other: string): string {
  const folder = image.slice(0, image.lastIndexOf("/") + 1);
  return folder.length > 20 && other.startsWith(folder) ? `…/${image.slice(folder.length)}` : image;
}

function isLong(value: Json | undefined): boolean {
  if (typeof value === "string") return value.trimEnd().includes("\n");
  return value !== undefined && showValue(value, false, Infinity).length > LINE_WIDTH;
}

function diffRows(old: Json | undefined, now: Json | undefined): Row[] {
  const textOf = (value: Json | undefined): string =>
    value === undefined ? "" : typeof value === "string" ? value : blockYaml(value, true);
  const lines = lineDiff(textOf(old), textOf(now), 2);
  const rows = lines.slice(0, MAX_DIFF_LINES).map((text): Row => {
    const sign = (["+", "-", " "] as const).find((one) => text.startsWith(one));
    return { sign: sign ?? " ", depth: 2, text: sign ? text.slice(1) : text };
  });
  const left = lines.length - rows.length;
  const rest: Row = { sign: " ", depth: 2, text: `… and ${count(left, "more line")}; -o json has the whole value.` };
  return left > 0 ? [...rows, rest] : rows;
}
