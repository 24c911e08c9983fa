import { shortListOf } from "../../base/wording";
import { finding, NAME_POINTER, type Finding } from "../finding";
import { WITHOUT_APPLY, type FindingRule } from "../rule";

export const DUPLICATE: FindingRule = {
  severity: "warning",
  meaning: "Two sources of one context send this object",
  standsOn: "object",
  countedAs: "duplicate",
  ...WITHOUT_APPLY,
};

/** `others` are the labels of the other sources. */
export function duplicateFinding(others: readonly string[]): Finding {
  const message = `This object is also sent by ${shortListOf(others, 3)}, so one deploy can undo or block the other. Keep it in one source. If the sources are for different clusters, declare each with its context in .fieldwise.yaml.`;
  return finding("duplicate", "", NAME_POINTER, message);
}
