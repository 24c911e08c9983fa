// A field that another manager added, and that the deployer deletes because it takes over that manager's entry.
import { describeOwners } from "../managers/wording";
import type { Prediction } from "../predict/prediction";
import type { Remedy } from "./advice/remedy";
import { additionOf } from "./advice/restore";
import { findingAt, isHidden, liveAt, withLiveValue, writtenAt, type ApplyContext } from "./apply-context";
import type { Finding } from "./finding";
import { acceptedMerge } from "./rule";

export function wipedFindings(apply: ApplyContext, prediction: Prediction): Finding[] {
  const wiped = acceptedMerge(apply, prediction)?.wiped ?? [];
  return wiped.map(({ path, owners }) => {
    const message = `${withLiveValue(apply, path)} was added by ${describeOwners(owners)}. It will be deleted with no error, because ${apply.target.takeover?.because ?? ""}. To keep it, copy it into the file.`;
    return findingAt(apply, "overwrite", path, message, owners);
  });
}

export function isWiped(apply: ApplyContext, { code, steps }: Finding): boolean {
  if (code !== "overwrite" || !apply.target.takeover || !steps) return false;
  return writtenAt(apply, steps) === undefined;
}

export function wipedRemedies({ steps: path = [] }: Finding, apply: ApplyContext): Remedy[] {
  const live = isHidden(apply, path) ? undefined : liveAt(apply, path);
  const addition = live === undefined ? undefined : additionOf(apply, path, live);
  return addition ? [addition] : [];
}
