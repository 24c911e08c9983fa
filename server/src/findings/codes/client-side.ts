import { quoted } from "../../base/wording";
import { KUBECTL } from "../../managers/client-side-entries";
import { isKubectlRecord } from "../../managers/live-deployer";
import { finding } from "../finding";
import { WITHOUT_APPLY, type FindingRule } from "../rule";
import type { ScanFinding, ScannedObject } from "../scanned-object";

export const CLIENT_SIDE: FindingRule = {
  severity: "information",
  meaning: "The object is still applied client-side by kubectl",
  standsOn: "object",
  countedAs: "client-side object",
  ...WITHOUT_APPLY,
};

export function clientSideApplies({ identity, deployment }: ScannedObject): ScanFinding[] {
  return deployment.entries.filter(isKubectlRecord).map(({ manager }) => {
    const message = `${quoted(manager)} applies it client-side, which replaces other managers' values without a conflict.`;
    // A pipeline that has a name of its own keeps it.
    const into = manager.startsWith("kubectl-") ? KUBECTL : manager;
    const lead =
      "To move to server-side apply, add --server-side to the command that applies it, and run this with that command's field manager";
    const advice = { lead, remedy: { verb: "migrate-live", object: identity, into } } as const;
    return { ...finding("client-side", "", [], message, [manager]), summary: message, advice };
  });
}
