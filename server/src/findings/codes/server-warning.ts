import type { JsonObject } from "../../base/json";
import { redactAnswer, type ApplyContext } from "../apply-context";
import { finding, orName, type Finding } from "../finding";
import type { FindingRule } from "../rule";
import { locateValidationError } from "../server-paths";

export const SERVER_WARNING: FindingRule = {
  severity: "warning",
  meaning: "The server's dry run gave a warning",
  verdict: undefined,
  standsOn: "field",
  countedAs: undefined,
  predict: () => [],
  afterDryRun: (_predicted, { apply, answer, merged }) =>
    answer.warnings.map((warning) => warningFinding(apply, merged, warning)),
  remedies: () => [],
  reasonsToAsk: () => [],
};

function warningFinding(apply: ApplyContext, merged: JsonObject, warning: string): Finding {
  const name = /^([a-z][^\s:]*[.[][^\s:]*):/.exec(warning)?.[1];
  const { path, pointer } = name === undefined ? { path: "", pointer: [] } : locateValidationError(apply, merged, name);
  const message = `The server warns: ${redactAnswer(apply, warning).replace(/\.$/, "")}.`;
  return finding("server-warning", path, orName(pointer), message);
}
