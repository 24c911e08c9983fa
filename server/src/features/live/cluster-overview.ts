// A scan, worded for the rows of a view.
import { count, plainText, quoted } from "../../base/wording";
import { identityKey } from "../../fields/identity";
import { shortName } from "../../fields/path";
import type { LiveRemedy } from "../../findings/advice/remedy";
import { severityOf } from "../../findings/registry";
import type { FindingGroup } from "../../inventory/groups";
import { describeLastWrite, managerTable } from "../../inventory/manager-table";
import type { Scan } from "../../inventory/scan";
import { summarizeFindings } from "../../inventory/scan-report";
import type { Scanned } from "../../inventory/scanned";
import type { ClusterOverview, LiveObjectSummary } from "../answers";

type Contents = Pick<ClusterOverview, "summary" | "groups" | "managers" | "unchecked" | "leftOut">;

/** `denials` says for each group why its remedy may not be run. */
export function overviewOf(
  scan: Scan,
  groups: readonly FindingGroup[],
  denials: readonly (string | undefined)[],
  now: number,
): Contents {
  return {
    summary: `${count(scan.objects.length, "object")}: ${summarizeFindings(scan)}`,
    groups: groups.map((group, index) => ({
      code: group.code,
      severity: severityOf(group),
      manager: plainText(group.manager),
      deployer: commonDeployerOf(group),
      summary: plainText(group.summary),
      remedy: plainText(describeRemedy(group.advice.remedy)),
      suggestedManager: group.code === "client-side" ? group.advice.remedy.into : undefined,
      whyReadOnly: denials[index],
      objects: group.members.map(({ object, findings }) => ({
        ...summaryOf(object),
        findings: findings.map(({ path, steps, message }) => ({
          path,
          field: plainText(steps ? shortName(steps) : ""),
          message,
        })),
      })),
    })),
    managers: managerTable(scan.objects).map(({ name, who, objects, lastWrite }) => ({
      name: plainText(name),
      who: plainText(who),
      lastWrite: describeLastWrite(lastWrite, now),
      objects: objects.map(summaryOf),
    })),
    unchecked: scan.unchecked,
    leftOut: {
      what: "Secrets are not scanned",
      reason: "This view reads no Secrets, events or leases. The command line scans them when you name their type.",
    },
  };
}

function commonDeployerOf({ manager, members }: FindingGroup): string | undefined {
  const [first, ...others] = new Set(members.map(({ object }) => object.deployer?.manager));
  return first === undefined || first === manager || others.length > 0 ? undefined : plainText(first);
}

function summaryOf({ identity }: Scanned): LiveObjectSummary {
  const { kind, name, namespace } = identity;
  return { object: identityKey(identity), kind, name: plainText(name), namespace };
}

function describeRemedy(remedy: LiveRemedy): string {
  if (remedy.verb === "migrate-live") return "Migrate from client-side apply";
  const { manager, into, movesVersion, object } = remedy;
  if (movesVersion) return `Move the entry of ${quoted(manager)} to ${object.apiVersion}`;
  return into === undefined ? `Retire ${quoted(manager)}` : `Give the fields of ${quoted(manager)} to ${quoted(into)}`;
}
