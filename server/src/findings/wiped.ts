// A field that another manager added, and that the deployer deletes because it takes over that manager's entry.
import { isObject, type Json } from "../base/json";
import { withValue } from "../base/json-edits";
import { isEmptyCollection } from "../base/zero-values";
import { fieldPath, samePath, shortName, type Path } from "../fields/path";
import { briefOwners, describeOwners } from "../managers/wording";
import type { Prediction } from "../predict/prediction";
import type { Remedy } from "./advice/remedy";
import { additionOf } from "./advice/restore";
import { findingAt, isHidden, liveAt, withLiveValue, writtenAt, type ApplyContext } from "./apply-context";
import type { Finding } from "./finding";
import { acceptedMerge } from "./rule";

export function wipedFindings(apply: ApplyContext, prediction: Prediction): Finding[] {
  const wiped = acceptedMerge(apply, prediction)?.wiped ?? [];
  return wiped.map(({ path, owners }) => {
    const { because = "", howToRestart } = apply.target.takeover ?? {};
    if (isRestartMark(apply, path)) {
      const fact = "The deploy removes the mark of kubectl rollout restart, and so restarts the pods again.";
      const message = `${fact} It does that because ${because}. The mark does not belong in Git. ${howToRestart ?? ""}`;
      return findingAt(apply, "overwrite", path, message.trimEnd(), owners);
    }
    const standsFor = `${withLiveValue(apply, path)} was added by ${describeOwners(owners)}.`;
    const message = `${standsFor} It will be deleted with no error, because ${because}. To keep it, copy it into the file.`;
    const text = `The deploy deletes ${shortName(path)}, which ${briefOwners(owners)} added.`;
    return findingAt(apply, "overwrite", path, { message, headline: { text, standsFor } }, owners);
  });
}

const RESTART_KEY = "kubectl.kubernetes.io/restartedAt";
const POD_ANNOTATIONS = fieldPath("spec", "template", "metadata", "annotations");

function withoutRestartMark(path: Path, live: Json | undefined): Json | undefined {
  if (samePath(path, [...POD_ANNOTATIONS, ...fieldPath(RESTART_KEY)])) return undefined;
  if (!samePath(path, POD_ANNOTATIONS) || !isObject(live)) return live;
  const others = withValue(live, [RESTART_KEY], undefined);
  return isEmptyCollection(others) ? undefined : others;
}

function isRestartMark(apply: ApplyContext, path: Path): boolean {
  const live = liveAt(apply, path);
  return live !== undefined && withoutRestartMark(path, live) === undefined;
}

export function isWiped(apply: ApplyContext, { code, steps }: Finding): boolean {
  if (code !== "overwrite" || !apply.target.takeover || !steps) return false;
  return writtenAt(apply, steps) === undefined;
}

export function wipedRemedies({ steps: path = [] }: Finding, apply: ApplyContext): Remedy[] {
  const live = isHidden(apply, path) ? undefined : withoutRestartMark(path, liveAt(apply, path));
  const addition = live === undefined ? undefined : additionOf(apply, path, live);
  return addition ? [addition] : [];
}
