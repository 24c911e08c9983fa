import { finding, NAME_POINTER, type Finding } from "../finding";
import { WITHOUT_APPLY, type FindingRule } from "../rule";

export const PRUNE: FindingRule = {
  severity: "warning",
  meaning: "The deploy deletes this whole object",
  standsOn: "object",
  countedAs: "deletion",
  ...WITHOUT_APPLY,
};

export function pruneFinding(sentences: readonly string[]): Finding {
  return finding("prune", "", NAME_POINTER, sentences.join(" "));
}
