import { listOf, quoted } from "../../base/wording";
import { subjectsOf } from "../../check/check";
import type { Cluster } from "../../cluster/cluster";
import { planApply } from "../../operations/apply/apply";
import { commit } from "../../operations/commit";
import { UsageError } from "../../operations/errors";
import { planBulk } from "../../operations/ownership/bulk";
import { planMigrate } from "../../operations/ownership/migrate";
import { planRelease } from "../../operations/ownership/release";
import { planRetire } from "../../operations/ownership/retire";
import { actionOf, type Plan, type Refusal } from "../../operations/plan";
import { describeMistakes, NOTHING_IS_WRITTEN, requireNoMistake } from "../../repository/config";
import { stoppedAlsoBy, throwIfCancelled, UNATTENDED, type Job } from "../../system/jobs";
import type { TextChange } from "../../workspace/places";
import { isProtected } from "../../workspace/settings";
import type { Workspace } from "../../workspace/workspace";
import type { Preview, Refused, WriteAccount } from "../answers";
import { removalOfField } from "../fixes/text-changes";
import type { LiveWrite } from "../live/cluster-scans";
import { showRefusals } from "../problems";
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

  preview(chosen: Selection, asked: WriteOperation, job = UNATTENDED): Promise<Preview | Refused> {
    const [selection, operation] = asWholeSource(chosen, asked);
    const names = subjectsOf(selection.prerequisites);
    const notes =
      operation.verb === "apply" && names.length > 0
        ? [`The object needs ${listOf(names)}, which will be applied first.`]
        : [];
    return this.previewPlans({ ...selection, notes: [...selection.notes, ...notes] }, operation, job, (cluster) =>
      plansFor(cluster, selection, operation, job),
    );
  }

  previewLive(selection: Selection, write: LiveWrite, job: Job): Promise<Preview | Refused> {
    const { change, scopes, isChosen } = write;
    const operation = change.verb === "retire" ? change : ({ verb: "migrate" } as const);
    return this.previewPlans(selection, operation, job, async (cluster) => {
      const { plans } = await planBulk(cluster, scopes, change, job, isChosen);
      if (plans.length > 0) return plans;
      throw new UsageError("Nothing needs this change any more. Scan again.");
    });
  }

  private async previewPlans(
    selection: Selection,
    operation: WriteOperation,
    job: Job,
    makePlans: (cluster: Cluster) => Promise<readonly (Plan | Refusal)[]>,
  ): Promise<Preview | Refused> {
    const { commandScope } = selection.state;
    requireTrust(selection.state);
    requireNoMistake(selection.state.index.readConfigs(), selection.state.root, NOTHING_IS_WRITTEN);
    const cluster = selection.connection.requireLive();
    const previewed = await makePlans(cluster);
    const refusals = previewed.filter((plan) => plan.kind === "refused");
    const rows = await rowsOf(refusals, commandScope);
    // A cancelled preview must not replace the one that the user may have asked for since.
    throwIfCancelled(job);
    if (selection.isCurrent()) showRefusals(this.workspace, rows);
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
  async commit(id: number, typed: string | undefined, job = UNATTENDED): Promise<WriteOutcome> {
    const { pending, workspace } = this;
    if (pending?.id !== id) return notWritten("A newer preview has replaced this one.");
    this.pending = undefined;
    const { selection, plans, approvals } = pending;
    if (!workspace.state.settings.trusted) return notWritten("The workspace is no longer trusted.", "Trust it first.");
    if (!selection.isCurrent())
      return notWritten("The text or the context changed after the preview.", "Run the command again.");
    const mistakes = describeMistakes(workspace.state.index.readConfigs(), workspace.state.root);
    if (mistakes !== undefined) return notWritten(mistakes);
    const cluster = selection.connection.requireLive();
    const { context } = cluster.origin;
    if (isProtected(context, workspace.state.settings) && typed !== context)
      return notWritten(`The context ${quoted(context)} is protected, and its name was not typed.`);
    for (const { key } of approvals) this.approved.add(key);

    const results = await commit(cluster, plans, stoppedAlsoBy(selection.connection.closing.signal, job));
    const account = accountOf(results);
    if (account.written > 0) workspace.check.recheckFindings();
    const refusals = refusalsAmong(results, plans);
    if (refusals.length > 0 && selection.isCurrent())
      showRefusals(workspace, await rowsOf(refusals, selection.state.commandScope));
    return account.outcome === "done" ? { ...account, change: await this.changeAfter(pending) } : account;
  }

  /** A field that was released in order to leave the file now leaves it. */
  private async changeAfter({ operation, selection: { uri, items } }: PendingWrite): Promise<TextChange | undefined> {
    const [item] = items;
    if (operation.verb !== "release" || !operation.thenRemove || uri === undefined || !item) return undefined;
    return removalOfField(this.workspace.freshState(), uri, item, operation.field);
  }
}

/** The objects of an overlay refer to each other, as by the name of a generated ConfigMap, so it is applied whole. */
function asWholeSource(selection: Selection, operation: WriteOperation): [Selection, WriteOperation] {
  const { result, items, notes, state } = selection;
  if (operation.verb !== "apply" || !result || result.source.isPlain || items.length >= result.checked.length)
    return [selection, operation];
  const { source, checked } = result;
  const note = `All of ${source.label(state.root)} is applied, since its objects belong together.`;
  const { kind, name } = onlyAnalysis(selection).identity;
  const force = Array.isArray(operation.force)
    ? operation.force.map((path: string) => (path.startsWith(".") ? `${kind}/${name}:${path}` : path))
    : operation.force;
  return [
    { ...selection, items: checked, prerequisites: [], notes: [...notes, note] },
    { ...operation, force },
  ];
}

async function plansFor(
  cluster: Cluster,
  selection: Selection,
  operation: WriteOperation,
  job: Job,
): Promise<(Plan | Refusal)[]> {
  const { items, prerequisites, options } = selection;
  switch (operation.verb) {
    case "apply":
      return planApply(cluster, [...prerequisites, ...items], options, operation.force ?? [], job);
    case "migrate": {
      const { plans } = await planMigrate(cluster, items, options, job);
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
