import { quoted } from "../../base/wording";
import type { Path } from "../../fields/path";
import { isOtherTool } from "../../managers/catalog";
import { KUBECTL_CLIENT_SIDE } from "../../managers/client-side-entries";
import { namesOf } from "../../managers/wording";
import { migrationLosses } from "../../predict/server-side/migration";
import { findingAt, rivalsBelow, withLiveValue, type ApplyContext } from "../apply-context";
import type { Finding } from "../finding";
import { acceptedMerge, type FindingRule } from "../rule";

export const MIGRATION: FindingRule = {
  severity: "warning",
  meaning: "kubectl apply --server-side would take over the client-side manager's fields and delete this field",
  verdict: undefined,
  standsOn: "object",
  countedAs: undefined,
  predict(apply, prediction): Finding[] {
    const { manager, mode } = apply.applier;
    const outcome = acceptedMerge(apply, prediction);
    if (!outcome || mode === "client-side" || isOtherTool(manager)) return [];
    return migrationLosses(apply.manifest, apply.target, outcome, manager).map((path) => lossFinding(apply, path));
  },
  // The loss comes from kubectl's second request, which a dry run does not make.
  afterDryRun: (predicted) => predicted,
  remedies: (_found, { applier }) =>
    applier.manager === KUBECTL_CLIENT_SIDE ? [] : [{ verb: "migrate", into: applier.manager }],
  reasonsToAsk: () => [],
};

function lossFinding(apply: ApplyContext, path: Path): Finding {
  const rivals = rivalsBelow(apply, path);
  const message = `${withLiveValue(apply, path)} would be deleted by kubectl apply --server-side, although its dry run keeps it: kubectl transfers the fields of ${namesOf(rivals)} to ${quoted(apply.applier.manager)} and applies again, and this file does not have the field. Add it to the file to keep it.`;
  return findingAt(apply, "migration", path, message, rivals);
}
