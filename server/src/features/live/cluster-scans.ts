import type { Cluster } from "../../cluster/cluster";
import { unlessForbidden } from "../../cluster/failure";
import { identityKey, nameOf, type Identity } from "../../fields/identity";
import type { Path } from "../../fields/path";
import { groupFindings, type FindingGroup } from "../../inventory/groups";
import { scan, type Scan } from "../../inventory/scan";
import type { Scope } from "../../cluster/scope";
import { UsageError } from "../../operations/errors";
import type { OwnerChange } from "../../operations/ownership/bulk";
import { forEachObject, namedScopes, requireNamespace, scopesToScan } from "../../operations/ownership/live-selection";
import { JobQueue, stoppedAlsoBy, type Job } from "../../system/jobs";
import type { ClusterConnection } from "../../workspace/connection/connection";
import type { Workspace } from "../../workspace/workspace";
import type { ClusterOverview, GroupRemedy, ScanTarget } from "../answers";
import { overviewOf } from "./cluster-overview";

interface KeptScan {
  readonly id: number;
  readonly connection: ClusterConnection;
  readonly namespaceSetting: string | undefined;
  /** Absent while it runs, and if it failed. */
  result?: { readonly scan: Scan; readonly groups: readonly FindingGroup[] };
}

/** A change of owners for the objects of a scan. */
export interface LiveWrite {
  readonly change: OwnerChange;
  readonly scopes: readonly Scope[];
  readonly isChosen: (identity: Identity) => boolean;
}

/** Runs the scans of the Cluster view, and keeps the latest, to which its rows refer. It opens no watch. */
export class ClusterScans {
  private latest: KeptScan | undefined;
  private lastId = 0;
  private readonly jobs = new JobQueue();

  constructor(private readonly workspace: Workspace) {}

  /** Gives the id of a new scan, which outdates the last one. A scan that fails is also bound to its context. */
  begin(): number {
    const { connections, state } = this.workspace;
    this.jobs.cancel();
    this.latest = { id: ++this.lastId, connection: connections.for(), namespaceSetting: state.settings.namespace };
    return this.lastId;
  }

  async run(id: number, target: ScanTarget, job: Job): Promise<ClusterOverview> {
    const connection = this.workspace.connections.for();
    const cluster = requireCluster(connection);
    const { allNamespaces, namespace = this.workspace.state.settings.namespace ?? cluster.origin.namespace } = target;
    await cluster.refreshKinds();
    const scopes = await scopesToScan(cluster, { names: [], namespace, allNamespaces });
    const found = await this.jobs.add(
      (own) => scan(cluster, scopes, true, own),
      stoppedAlsoBy(connection.closing.signal, job),
    );
    if (found.read.length === 0) throw new UsageError(`Nothing could be read. ${found.unchecked[0]?.reason ?? ""}`);
    if (found.objects.length === 0) await requireNamespace(cluster, scopes);
    const groups = groupFindings(found.objects);
    if (this.latest?.id === id) this.latest.result = { scan: found, groups };
    const denials = await Promise.all(groups.map((group) => whyReadOnly(group, connection)));
    return {
      kind: "scan",
      id,
      context: cluster.origin.context,
      shortContext: connection.shortName,
      namespace: allNamespaces ? undefined : namespace,
      ...overviewOf(found, groups, denials, cluster.clock.now()),
    };
  }

  /** Whether it is the latest scan, and of the context and namespace that are now chosen. */
  isCurrent(id: number): boolean {
    const { latest, workspace } = this;
    const { connections, state } = workspace;
    if (latest && (latest.connection !== connections.for() || latest.namespaceSetting !== state.settings.namespace))
      this.latest = undefined;
    return this.latest?.id === id;
  }

  /** Empty for a user who may not list them. */
  async namespaces(): Promise<string[]> {
    const cluster = requireCluster(this.workspace.connections.for());
    const names: string[] = [];
    const scopes = await namedScopes(cluster, { names: ["namespaces"] });
    await unlessForbidden(forEachObject(cluster, scopes, (namespace) => names.push(nameOf(namespace))));
    return names;
  }

  /** The steps of a finding's path, which a row knows only as text. */
  stepsOf(object: string, path: string | undefined): Path | undefined {
    const scanned = this.latest?.result?.scan.objects.find(({ identity }) => identityKey(identity) === object);
    return scanned?.findings.find((found) => found.path === path)?.steps;
  }

  writeFor({ scan: id, group: index, object, into }: GroupRemedy): LiveWrite {
    const group = this.isCurrent(id) ? this.latest?.result?.groups[index] : undefined;
    if (!group) throw new UsageError("The context has changed, or a newer scan has replaced this one. Scan again.");
    const chosen = group.members
      .map((member) => member.object)
      .filter(({ identity }) => object === undefined || identityKey(identity) === object);
    const keys = new Set(chosen.map(({ identity }) => identityKey(identity)));
    const scopes =
      object === undefined
        ? [...new Set(chosen.map(({ scope }) => scope))]
        : chosen.map(({ scope, identity: { namespace, name } }) => ({ ...scope, namespace, name }));
    const { remedy } = group.advice;
    const change = group.code === "client-side" && into !== undefined ? { ...remedy, into } : remedy;
    return { change, scopes, isChosen: (identity) => keys.has(identityKey(identity)) };
  }
}

/** One object that may not be written stops a group's remedy, and asking about every namespace would take too long. */
async function whyReadOnly(
  { members: [first] }: FindingGroup,
  { access }: ClusterConnection,
): Promise<string | undefined> {
  if (!first) return undefined;
  const { scope, identity } = first.object;
  return access.whyNotPatch({ resource: scope.resource, namespace: identity.namespace, name: identity.name });
}

function requireCluster(connection: ClusterConnection): Cluster {
  if (connection.destination.kind === "snapshot")
    throw new UsageError(
      "A snapshot contains only the objects of some files. Clear fieldwise.snapshot to scan a cluster.",
    );
  return connection.requireLive();
}
