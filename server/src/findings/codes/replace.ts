import { listOf } from "../../base/wording";
import { shortName } from "../../fields/path";
import type { Problem } from "../../predict/validate";
import { redactAnswer, safePath, type ApplyContext } from "../apply-context";
import { finding, NAME_POINTER, orName, type Finding } from "../finding";
import { isRecreatedAfter, type FindingRule } from "../rule";

export const REPLACE: FindingRule = {
  severity: "warning",
  meaning: "The deployer deletes this object and creates it again",
  verdict: undefined,
  standsOn: "field",
  countedAs: "replacement",
  predict: (apply, prediction) =>
    prediction.kind === "merged" && prediction.recreatedFor ? [predicted(apply, prediction.recreatedFor)] : [],
  afterDryRun(found, { apply, answer }): readonly Finding[] {
    if (!isRecreatedAfter(apply, answer)) return [];
    if (found.length > 0) return found;
    const refusal = redactAnswer(apply, answer.refusal?.message ?? "").replace(/\.$/, "");
    const message = `${factOf(apply)} The server refuses the change: ${refusal}. If it refuses the new object too, this one stays deleted. ${TO_KEEP}`;
    return [finding("replace", "", NAME_POINTER, message)];
  },
  remedies: () => [],
  // Fieldwise never deletes, so for its own write such an object is invalid.
  reasonsToAsk: () => [],
};

const TO_KEEP = "To keep the object, take the change back.";

function factOf({ target: { recreation } }: ApplyContext): string {
  return `This object will be deleted and created again, because of ${recreation?.setting ?? ""}. What others have added to it is lost.`;
}

function predicted(apply: ApplyContext, problems: readonly Problem[]): Finding {
  const [first] = problems;
  if (!first) return finding("replace", "", NAME_POINTER, `${factOf(apply)} To keep it, remove that setting.`);
  const names = [...new Set(problems.map(({ path }) => shortName(safePath(apply, path)) || "the object"))];
  const message = `${factOf(apply)} The server refuses the change to ${listOf(names)}. ${TO_KEEP}`;
  return finding("replace", safePath(apply, first.path), orName(first.pointer), message);
}
