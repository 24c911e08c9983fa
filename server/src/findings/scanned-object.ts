import { quoted } from "../base/wording";
import type { Identity } from "../fields/identity";
import { isClientSideEntry } from "../fields/last-applied";
import { isApplierEntry, type Owner } from "../fields/managed-fields";
import type { Deployer } from "../managers/deployer";
import type { Deployment } from "../managers/live-deployer";
import type { LiveRemedy } from "./advice/remedy";
import type { Finding } from "./finding";

/** A live object with no file, as far as its metadata tells. */
export interface ScannedObject {
  readonly identity: Identity;
  readonly owners: readonly Owner[];
  readonly deployment: Deployment;
  /** Whether the cluster is known not to serve the object's kind in this version. */
  isUnserved(apiVersion: string): boolean;
}

export interface ScanFinding extends Finding {
  readonly advice: { readonly lead: string; readonly remedy: LiveRemedy };
  /** The message without what is particular to this object and field, so that it fits all that share a remedy. */
  readonly summary: string;
}

export function describeDeployer({ tool, manager }: Deployer): string {
  return tool ?? quoted(manager);
}

/** The deployer's name, if handing it a field makes its next deploy replace or delete that field. */
export function heirOf({ deployer, entries }: Deployment): string | undefined {
  const inherits = (entry: Owner): boolean =>
    entry.manager === deployer?.manager && (isApplierEntry(entry, entry.manager) || isClientSideEntry(entry));
  return entries.find(inherits)?.manager;
}
