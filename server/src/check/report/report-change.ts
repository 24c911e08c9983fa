import type { Json } from "../../base/json";
import { spell, spellStep } from "../../fields/path";
import { displayPath } from "../../system/paths";
import type { LocatedChange } from "../plan/object-plan";

/** A change as the public report has it. */
export interface ReportChange {
  readonly path: string;
  readonly action: "add" | "change" | "remove";
  readonly old?: Json;
  readonly new?: Json;
  /** Present where `old` and `new` are left out because they may be secret. */
  readonly hidden?: true;
  /** Present where `new` is left out because it is not known before the deploy. */
  readonly unknown?: true;
  /** Present where the items of a list change places. */
  readonly order?: { readonly old: readonly string[]; readonly new: readonly string[] };
  readonly managers: readonly string[];
  readonly file?: string;
  readonly line?: number;
}

export function reportChange(
  { path, before, after, order, managers, place }: LocatedChange,
  cwd: string,
): ReportChange {
  return {
    path: spell(path),
    action: before.kind === "absent" ? "add" : after.kind === "absent" ? "remove" : "change",
    ...(before.kind === "value" && { old: before.value }),
    ...(after.kind === "value" && { new: after.value }),
    ...((before.kind === "hidden" || after.kind === "hidden") && { hidden: true }),
    ...(after.kind === "unknown" && { unknown: true }),
    ...(order && { order: { old: order.before.map(spellStep), new: order.after.map(spellStep) } }),
    managers,
    ...(place && { file: displayPath(place.file, cwd), line: place.lines.at(place.span.start).line }),
  };
}
