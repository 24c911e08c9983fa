import { listOf, plainText, quoted } from "../../base/wording";
import type { Cluster } from "../../cluster/cluster";
import { describeIdentity } from "../../findings/identity";
import { planApply } from "../../operations/apply/apply";
import { commit } from "../../operations/commit";
import { UsageError } from "../../operations/errors";
import type { Supervision } from "../../operations/in-turns";
import { planBulk } from "../../operations/ownership/bulk";
import { planMigrate } from "../../operations/ownership/migrate";
import { planRelease } from "../../operations/ownership/release";
import { planRetire } from "../../operations/ownership/retire";
import { actionOf, type Plan, type Refusal } from "../../operations/plan";
import { isProtected } from "../../workspace/settings";
import type { TextChange } from "../../workspace/text-ranges";
import type { Workspace } from "../../workspace/workspace";
import type { Preview, Progress, Refused, WriteAccount } from "../answers";
import { removalOfField } from "../fixes/text-changes";
import type { LiveWrite } from "../live/cluster-scans";
import { refusalOfPlans, rowsOf } from "./refusals";
import { onlyAnalysis, requireTrust, type Selection } from "./selection";
import { accountOf, notWritten, refusalsAmong } from "./write-account";
import { previewOf, type WriteOperation } from "./write-preview";

export interface WriteOutcome extends WriteAccount {
  /** A change to the text that goes with the write. */
  readonly change?: TextChange;
}

interface PendingWrite {
  readonly id: number;
  readonly selection: Selection;
  readonly operation: WriteOperation;
  readonly plans: readonly Plan[];
  readonly approvals: readonly Approval[];
}

/** Something that needs consent only the first time in a window, such as a server or an inferred manager. */
interface Approval {
  readonly key: string;
  readonly why: string;
}

/** Previews and commits the editor's writes. Only the latest preview can be committed. */
export class Writes {
  private readonly approved = new Set<string>();
  private pending: PendingWrite | undefined;
  private lastId = 0;

  constructor(private readonly workspace: Workspace) {}

  preview(selection: Selection, operation: WriteOperation, supervision: Supervision = {}): Promise<Preview | Refused> {
    const names = selection.prerequisites.flatMap(({ analysis }) =>
      analysis ? describeIdentity(analysis.identity) : [],
    );
    const notes =
      operation.verb === "apply" && names.length > 0
        ? [`The object needs ${listOf(names)}, which will be applied first.`]
        : [];
    return this.previewPlans(
      { ...selection, notes: [...selection.notes, ...notes] },
      operation,
      supervision,
      (cluster) => plansFor(cluster, selection, operation, supervision),
    );
  }

  previewLive(selection: Selection, write: LiveWrite, supervision: Supervision): Promise<Preview | Refused> {
    const { change, scopes, isChosen } = write;
    const operation = change.verb === "retire" ? change : ({ verb: "migrate" } as const);
    return this.previewPlans(selection, operation, supervision, async (cluster) => {
      const { plans } = await planBulk(cluster, scopes, change, { ...supervision, isChosen });
      if (plans.length > 0) return plans;
      throw new UsageError("Nothing needs this change any more. Scan again.");
    });
  }

  private async previewPlans(
    selection: Selection,
    operation: WriteOperation,
    { isCancelled }: Supervision,
    makePlans: (cluster: Cluster) => Promise<readonly (Plan | Refusal)[]>,
  ): Promise<Preview | Refused> {
    const { commandScope } = selection.state;
    requireTrust(selection.state);
    const cluster = selection.connection.requireLive();
    const previewed = await makePlans(cluster);
    const refusals = previewed.filter((plan) => plan.kind === "refused");
    const rows = await rowsOf(refusals, commandScope);
    // A cancelled preview must not replace the one that the user may have asked for since.
    if (isCancelled?.()) throw new UsageError("The preview was cancelled.");
    if (selection.isCurrent()) this.workspace.showRefusals(rows);
    if (refusals.length > 0) return refusalOfPlans(refusals, previewed.length, commandScope);

    const plans = previewed.filter((plan) => plan.kind === "ready");
    const changing = plans.filter((plan) => actionOf(plan) !== "unchanged");
    const approvals = approvalsFor(cluster.server, changing).filter(({ key }) => !this.approved.has(key));
    this.pending = changing.length > 0 ? { id: ++this.lastId, selection, operation, plans, approvals } : undefined;
    const reasons = approvals.map(({ why }) => why);
    const now = this.workspace.environment.clock.now();
    return { ...previewOf(selection, operation, plans, reasons, now), id: this.pending?.id };
  }

  /** `typed` is what the user typed as the name of a protected context. */
  async commit(
    id: number,
    typed: string | undefined,
    isCancelled: () => boolean,
    onProgress: (progress: Progress) => void,
  ): Promise<WriteOutcome> {
    const { pending, workspace } = this;
    if (pending?.id !== id) return notWritten("A newer preview has replaced this one.");
    this.pending = undefined;
    const { selection, plans, approvals } = pending;
    if (!workspace.state.settings.trusted) return notWritten("The workspace is no longer trusted.", "Trust it first.");
    if (!selection.isCurrent())
      return notWritten("The text or the context changed after the preview.", "Run the command again.");
    const cluster = selection.connection.requireLive();
    const { context } = cluster.origin;
    if (isProtected(context, workspace.state.settings) && typed !== context)
      return notWritten(`The context ${quoted(context)} is protected, and its name was not typed.`);
    for (const { key } of approvals) this.approved.add(key);

    const mustStop = (): boolean => isCancelled() || selection.connection !== workspace.connections.for();
    const results = await commit(cluster, plans, mustStop, (done, subject) =>
      onProgress({ done, total: plans.length, message: plainText(subject) }),
    );
    const account = accountOf(results);
    if (account.written > 0) workspace.check.afterWrite();
    const refusals = refusalsAmong(results, plans);
    if (refusals.length > 0 && selection.isCurrent())
      workspace.showRefusals(await rowsOf(refusals, selection.state.commandScope));
    return account.outcome === "done" ? { ...account, change: await this.changeAfter(pending) } : account;
  }

  /** A field that was released in order to leave the file now leaves it. */
  private async changeAfter({ operation, selection: { uri, items } }: PendingWrite): Promise<TextChange | undefined> {
    const [item] = items;
    if (operation.verb !== "release" || !operation.thenRemove || uri === undefined || !item) return undefined;
    return removalOfField(this.workspace.freshState(), uri, item, operation.field);
  }
}

async function plansFor(
  cluster: Cluster,
  selection: Selection,
  operation: WriteOperation,
  supervision: Supervision,
): Promise<(Plan | Refusal)[]> {
  const { items, prerequisites, options } = selection;
  switch (operation.verb) {
    case "apply":
      return planApply(cluster, [...prerequisites, ...items], options, operation.force ?? [], supervision);
    case "migrate": {
      const { plans } = await planMigrate(cluster, items, options, supervision);
      if (plans.length > 0) return plans;
      throw new UsageError("There is nothing to migrate: no object here is owned by client-side apply.");
    }
    case "release": {
      const { identity, applier } = onlyAnalysis(selection);
      return [await planRelease(cluster, identity, operation.manager ?? applier.manager, [operation.field])];
    }
    case "retire":
      return [await planRetire(cluster, onlyAnalysis(selection).identity, operation.manager, operation.into)];
  }
}

function approvalsFor(server: URL, plans: readonly Plan[]): Approval[] {
  const inferred = new Set(
    plans.filter(({ checked }) => checked?.analysis?.applier.inferred).map(({ manager }) => manager),
  );
  return [
    { key: server.href, why: `This is the first write to ${server.origin} from this window.` },
    ...Array.from(inferred, (manager) => ({
      key: `${server.href} ${manager}`,
      why: `It writes as ${quoted(manager)}, a name taken from the live object.`,
    })),
  ];
}
