import type { Cluster } from "../cluster/cluster";
import { count, plainText, quoted } from "../fields/wording";
import { planApply } from "../operations/apply";
import { planBulk } from "../operations/bulk";
import { commit, isDone, wasWritten, type WriteResult } from "../operations/commit";
import { UsageError } from "../operations/errors";
import { planMigrate } from "../operations/migrate";
import { actionOf, type Plan, type Refusal } from "../operations/plan";
import { planRelease } from "../operations/release";
import { planRetire } from "../operations/retire";
import type { Preview, Progress, Refused, WriteAccount } from "./answers";
import type { LiveWrite } from "./cluster-scans";
import { onlyAnalysis, type Selection } from "./selection";
import { isProtected } from "./settings";
import { removalOfField } from "./text-changes";
import type { TextChange } from "./text-ranges";
import type { Workspace } from "./workspace";
import { previewOf, refusalOfPlans, type WriteOperation } from "./write-preview";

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

  preview(
    selection: Selection,
    operation: WriteOperation,
    onProgress: (progress: Progress) => void,
  ): Promise<Preview | Refused> {
    return this.previewPlans(selection, operation, (cluster) => plansFor(cluster, selection, operation, onProgress));
  }

  previewLive(
    selection: Selection,
    write: LiveWrite,
    onProgress: (progress: Progress) => void,
  ): Promise<Preview | Refused> {
    const { change, scopes, isChosen } = write;
    return this.previewPlans(selection, change.verb === "retire" ? change : { verb: "migrate" }, async (cluster) => {
      const step = (done: number, total: number): void => onProgress({ done, total, message: "Dry-running" });
      const { plans } = await planBulk(cluster, scopes, change, { onProgress: step, isChosen });
      if (plans.length > 0) return plans;
      throw new UsageError("Nothing needs this change any more. Scan again.");
    });
  }

  private async previewPlans(
    selection: Selection,
    operation: WriteOperation,
    makePlans: (cluster: Cluster) => Promise<readonly (Plan | Refusal)[]>,
  ): Promise<Preview | Refused> {
    const { settings, commandScope } = selection.state;
    if (!settings.trusted) throw new UsageError("An untrusted workspace gets no writes. Trust the workspace first.");
    const cluster = selection.connection.requireLive();
    const previewed = await makePlans(cluster);
    const refusals = previewed.filter((plan) => plan.kind === "refused");
    if (refusals.length > 0) return refusalOfPlans(refusals, commandScope);

    const plans = previewed.filter((plan) => plan.kind === "ready");
    const changing = plans.filter((plan) => actionOf(plan) !== "unchanged");
    const approvals = approvalsFor(cluster.server, changing).filter(({ key }) => !this.approved.has(key));
    this.pending = changing.length > 0 ? { id: ++this.lastId, selection, operation, plans, approvals } : undefined;
    return {
      ...previewOf(
        selection,
        operation,
        plans,
        approvals.map(({ why }) => why),
      ),
      id: this.pending?.id,
    };
  }

  /** `typed` is what the user typed as the name of a protected context. */
  async commit(
    id: number,
    typed: string | undefined,
    isCancelled: () => boolean,
    onProgress: (progress: Progress) => void,
  ): Promise<WriteOutcome> {
    const { pending, workspace } = this;
    if (pending?.id !== id) return notWritten("a newer preview has replaced this one.");
    this.pending = undefined;
    const { selection, plans, approvals } = pending;
    if (!workspace.state.settings.trusted) return notWritten("the workspace is no longer trusted. Trust it first.");
    if (!selection.isCurrent())
      return notWritten("the text or the context changed after the preview. Run the command again.");
    const cluster = selection.connection.requireLive();
    const { context } = cluster.origin;
    if (isProtected(context, workspace.state.settings) && typed !== context)
      return notWritten(`the context ${quoted(context)} is protected, and its name was not typed.`);
    for (const { key } of approvals) this.approved.add(key);

    const mustStop = (): boolean => isCancelled() || selection.connection !== workspace.connections.for();
    const results = await commit(cluster, plans, mustStop, (done, subject) =>
      onProgress({ done, total: plans.length, message: plainText(subject) }),
    );
    const account = accountOf(results);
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
  onProgress: (progress: Progress) => void,
): Promise<(Plan | Refusal)[]> {
  const { items, options } = selection;
  switch (operation.verb) {
    case "apply": {
      let done = 0;
      const step = (): void => onProgress({ done: ++done, total: items.length, message: "Dry-running" });
      return planApply(cluster, items, options, operation.force ?? [], step);
    }
    case "migrate": {
      const { plans } = await planMigrate(cluster, items, options);
      if (plans.length > 0) return plans;
      throw new UsageError("There is nothing to migrate: no object here is owned by client-side apply.");
    }
    case "release": {
      const { identity, applier } = onlyAnalysis(selection);
      return [await planRelease(cluster, identity, applier.manager, [operation.field])];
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

function notWritten(why: string): WriteAccount {
  return { outcome: "stopped", message: `Nothing was written: ${why}`, account: [], written: 0 };
}

function accountOf(results: readonly WriteResult[]): WriteAccount {
  const lineOf = ({ subject, message }: WriteResult): string => plainText(`${subject}: ${message}`);
  const account = results.map(lineOf);
  const written = results.filter(wasWritten).length;
  const stop = results.find(({ state }) => !isDone(state));
  if (!stop)
    return {
      outcome: "done",
      message: account.length === 1 ? account.join("") : `${count(written, "object")} written.`,
      account,
      written,
    };
  const message = `${written} of ${count(results.length, "object")} written. ${lineOf(stop)}`;
  return { outcome: stop.state === "changed" ? "changed" : "stopped", message, account, written };
}
