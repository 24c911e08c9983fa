import { stringifyJson, type JsonObject } from "../../base/json";
import { showValue } from "../../base/wording";
import { objectPath } from "../../cluster/api-paths";
import type { Revision } from "../../cluster/watch/resource-watch";
import { TIMING } from "../../cluster/watch/timing";
import type { FieldChange } from "../../fields/changes";
import { CONTEST, isContested, type FieldHistory } from "../../fields/history";
import { describeIdentity, identityOfRef } from "../../fields/identity";
import { managersOf, recordedOwners } from "../../fields/managed-fields";
import { pathId, spell } from "../../fields/path";
import { contestedFinding } from "../../findings/codes/contested";
import type { Happening } from "../../inventory/change-history";
import type { WatchNews } from "../../inventory/watch";
import { describeHandover } from "../../managers/wording";
import { colors, headline, safeJson, terminalSafe, wrap } from "../terminal";

/** One line of `watch -o json`. Keys may be added, but none is ever renamed or removed. */
export function changeJson(happening: Happening, { ref, before, after, afterGap }: Revision, now: number): string {
  const ownersOf = (object: JsonObject | undefined): string[] => managersOf(object ? recordedOwners(object) : []);
  const what =
    happening.kind === "changed"
      ? fieldJson(happening.change, happening.history)
      : {
          path: "",
          managers: happening.kind === "created" ? ownersOf(after) : [],
          formerManagers: happening.kind === "deleted" ? ownersOf(before) : [],
          contested: false,
        };
  const { apiVersion, kind, namespace = null, name } = identityOfRef(ref);
  const time = new Date(now).toISOString();
  return safeJson(stringifyJson({ time, event: happening.kind, apiVersion, kind, namespace, name, ...what, afterGap }));
}

function fieldJson({ path, before, after, isHidden }: FieldChange, history: FieldHistory | undefined): JsonObject {
  return {
    path: spell(path),
    managers: managersOf(after.owners),
    formerManagers: managersOf(before.owners),
    ...(isHidden ? {} : { old: before.value ?? null, new: after.value ?? null }),
    contested: isContested(history),
  };
}

/** It explains a fight when it begins, and again only after a while, so that a long one stays readable. */
export class ChangeText {
  private readonly explainedAt = new Map<string, number>();

  linesFor(happening: Happening, { ref, afterGap }: Revision, now: number): string[] {
    const subject = `${colors.dim(timeOfDay(now))} ${headline(describeIdentity(identityOfRef(ref)))}`;
    const late = afterGap ? colors.dim(" (at some time since the last read)") : "";
    if (happening.kind !== "changed") return [`${subject} was ${happening.kind}${late}`];
    const { change, history } = happening;
    const owners = describeHandover(change.before.owners, change.after.owners);
    const line = `${subject} ${terminalSafe(`${spell(change.path)}: ${valuesText(change)}, ${owners}`)}${late}`;
    if (!history || !isContested(history)) return [line];
    const marked = `${line} ${colors.yellow("[contested]")}`;
    for (const [key, time] of this.explainedAt) if (now - time > CONTEST.withinMs) this.explainedAt.delete(key);
    const key = `${objectPath(ref)} ${pathId(change.path)}`;
    if (this.explainedAt.has(key)) return [marked];
    this.explainedAt.set(key, now);
    return [marked, ...wrap(terminalSafe(contestedFinding(history).message), "  ")];
  }
}

function valuesText({ before, after, changesValue, isHidden }: FieldChange): string {
  if (isHidden) return changesValue ? "the hidden value changed" : "the hidden value stays";
  return changesValue ? `${showValue(before.value)} → ${showValue(after.value)}` : `stays ${showValue(after.value)}`;
}

export function newsText(news: WatchNews, what: string, now: number): string {
  switch (news.kind) {
    case "failed":
      return `Since ${timeOfDay(now)}, changes to ${what} cannot be watched. ${news.failure.message}`;
    case "started":
      return `Since ${timeOfDay(now)}, changes to ${what} are being watched.`;
    case "gap":
      return `Changes to ${what} between ${timeOfDay(news.since)} and ${timeOfDay(now)} may have been missed. Any differences from that period are shown as one change, and the watch continues.`;
    case "polling":
      return `You are not allowed to watch ${what}, so Fieldwise polls every ${TIMING.pollMs / 1000} seconds and may miss changes between two polls. Ask for the watch permission.`;
    case "no-schema":
      return `There is no schema for ${what}, so a change inside a list is shown as a change of the whole list.`;
  }
}

/** In the user's time zone. */
function timeOfDay(time: number): string {
  return new Date(time).toTimeString().slice(0, 8);
}
