// Holds a plan against what Argo CD then did. It shares no code with the product.
import { wrongChanges } from "../support/real-changes";
import type { Played } from "./player";

export interface Judgement {
  disagreements: string[];
  /** What happened, one entry for each time. */
  counts: string[];
}

const BY_ITSELF = ["at once", "at the next commit"];

function fateOf(before: any, after: any): string {
  if (!before || !after) return before ? "delete" : after ? "create" : "unchanged";
  if (before.metadata.uid !== after.metadata.uid) return "replace";
  return wrongChanges([], before, after).length > 0 ? "update" : "unchanged";
}

function fateIn({ verdict, changes, findings }: any): string {
  if (["create", "delete"].includes(verdict)) return verdict;
  if (findings.some(({ code }: any) => code === "replace")) return "replace";
  return changes.length > 0 ? "update" : "unchanged";
}

export function judge({ report, exitCode, before, automated, after, failures }: Played): Judgement {
  const disagreements: string[] = [];
  const counts = ["histories"];
  const applicationOf = (object: any): string => /\/(t-\S+)/.exec(object.source)?.[1] ?? "";
  // An object that moves is listed by the source that gives it up and by the one that takes it.
  const idOf = ({ kind, name }: any) => `${kind}/${name}`;
  // The player has an Application deleted before it can sync again.
  const objects: any[] = report.objects.filter(
    (object: any) => !before[`Application/${applicationOf(object)}`] || after[`Application/${applicationOf(object)}`],
  );
  const refused = new Set(objects.filter(({ verdict }: any) => verdict === "invalid").map(applicationOf));
  if (report.unchecked.length > 0 || report.objects.some(({ verdict }: any) => verdict === "unknown")) {
    if (exitCode === 0) disagreements.push("Green, although something was not checked");
    return { disagreements, counts: [...counts, "with something unchecked, so not compared"] };
  }
  for (const name of new Set([...refused, ...Object.keys(failures)]) as Set<string>) {
    counts.push("refused syncs");
    if (!refused.has(name)) disagreements.push(`The failure of ${name} was not predicted: ${failures[name]}`);
    else if (!failures[name]) disagreements.push(`${name} was synced, although the plan said that it is refused`);
    else if (exitCode === 0) disagreements.push(`Green, although ${name} is refused`);
  }

  for (const id of new Set([...Object.keys({ ...before, ...after }), ...objects.map(idOf)])) {
    const entries = objects.filter((object) => idOf(object) === id);
    // What a refused sync still writes depends on the step at which it fails, and the plan claims nothing about that.
    if (entries.some((entry) => refused.has(applicationOf(entry)) || failures[applicationOf(entry)])) continue;
    const sent = entries.filter(({ when }) => !when?.startsWith("once "));
    const entry =
      sent.find(({ verdict }) => !["delete", "unchanged"].includes(verdict)) ??
      sent.find(({ verdict }) => verdict === "delete");
    const isDeleted = sent.some(({ verdict }) => verdict === "delete");
    const told = entry ? fateIn(entry) : "unchanged";
    const planned = isDeleted && told !== "delete" ? "replace" : told;
    const fate = fateOf(before[id], after[id]);
    // A generated Application is listed only when it goes. What changes in it is listed in its ApplicationSet.
    if (after[id]?.metadata.ownerReferences && planned === "unchanged") continue;
    counts.push(`objects: ${fate}`, ...(sent.length < entries.length ? ["changes that were held back"] : []));
    if (planned !== fate) disagreements.push(`${id}: the plan said ${planned}, and it was ${fate}.`);
    // The controller writes an ApplicationSet again, with the empty fields of its Go type.
    else if (fate === "update" && entry.kind !== "ApplicationSet") {
      counts.push(...entry.changes.map(() => "changed values"));
      disagreements.push(...wrongChanges(entry.changes, before[id], after[id]).map((line) => `${id}: ${line}`));
    }
    const losesData = id.startsWith("PersistentVolumeClaim/") && ["delete", "replace"].includes(fate);
    if (losesData) counts.push("lost claims");
    if (losesData && exitCode === 0) disagreements.push(`Green, although ${id} was lost`);

    // The player syncs the root, and so the definitions, before it lets automation act.
    const isOfChild =
      entry && !entry.apiVersion.startsWith("argoproj.io") && !entry.causedBy && !isDeleted === (fate !== "delete");
    const cameByItself = fateOf(before[id], automated[id]) !== "unchanged";
    if (isOfChild && planned === fate && fate !== "unchanged" && BY_ITSELF.includes(entry.when) !== cameByItself)
      disagreements.push(
        `${id}: planned for "${entry.when}", and automation ${cameByItself ? "did" : "did not do"} it`,
      );
  }
  return { disagreements, counts };
}
