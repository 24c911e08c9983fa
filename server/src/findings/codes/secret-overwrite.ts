import { dig, type JsonObject } from "../../base/json";
import { listOf, quoted } from "../../base/wording";
import { fieldPath, shortName } from "../../fields/path";
import { describeOwners } from "../../managers/wording";
import { withStringDataStored } from "../../predict/stored/rewrites";
import { findingAt, type ApplyContext } from "../apply-context";
import type { Finding } from "../finding";
import { acceptedMerge, type FindingRule } from "../rule";
import { stringDataOverRivals } from "../uncertainties";

/** The server looks for conflicts before it moves `stringData` into `data`, so it never sees this one. */
export const SECRET_OVERWRITE: FindingRule = {
  severity: "warning",
  meaning: "stringData replaces a key that another manager owns, which the server allows",
  verdict: undefined,
  standsOn: "field",
  countedAs: "secret overwrite",
  predict(apply, prediction): Finding[] {
    // A snapshot has no values to compare with, which `unknown` reports.
    if (!acceptedMerge(apply, prediction) || apply.origin.recordedAt !== undefined) return [];
    return replacedKeys(apply, withStringDataStored(apply.manifest));
  },
  afterDryRun: (predicted, { apply, answer }) => (answer.result ? replacedKeys(apply, answer.result) : predicted),
  remedies: ({ steps: path = [] }) => [{ verb: "edit", kind: "remove", path, value: undefined, preferred: true }],
  reasonsToAsk: (found, { subject }) =>
    found.map(
      ({ steps = [], managers }) =>
        `Replaces the value of ${shortName(steps)} in ${subject}, which ${listOf(managers.map(quoted))} set.`,
    ),
};

function replacedKeys(apply: ApplyContext, stored: JsonObject): Finding[] {
  return stringDataOverRivals(apply)
    .filter(({ key }) => dig(stored, "data", key) !== dig(apply.target.live, "data", key))
    .map(({ key, owners }) => {
      const message = `${key} in stringData replaces the value that ${describeOwners(owners)} set, and the server reports no conflict for that. If that value was rotated, this apply restores an old one. Remove the key from the file to keep the live value, or write it under data, where the server checks its owner.`;
      return findingAt(apply, "secret-overwrite", fieldPath("stringData", key), message, owners);
    });
}
