import { listOf, quoted, shortListOf } from "../../base/wording";
import { subjectsOf } from "../../check/check";
import type { Cluster } from "../../cluster/cluster";
import { draftApply } from "../../operations/apply/apply";
import { forceFor } from "../../operations/apply/force";
import { draftUndo, hasValuesToPutBack } from "../../operations/apply/undo";
import { commit, wasWritten } from "../../operations/commit";
import { UsageError } from "../../operations/errors";
import { draftBulk } from "../../operations/ownership/bulk";
import { draftMigrate } from "../../operations/ownership/migrate";
import { draftRelease } from "../../operations/ownership/release";
import { draftRetire } from "../../operations/ownership/retire";
import { actionOf, subjectOf, type Refusal, type WriteDraft } from "../../operations/write-draft";
import { describeMistakes, NOTHING_IS_WRITTEN, requireNoMistake } from "../../repository/config";
import { stoppedAlsoBy, throwIfCancelled, UNATTENDED, type Job } from "../../system/jobs";
import { displayPath } from "../../system/paths";
import type { TextChange } from "../../workspace/places";
import { isProtected } from "../../workspace/settings";
import type { Workspace } from "../../workspace/workspace";
import type { Preview, Refused, WriteAccount } from "../answers";
import { removalOfField } from "../fixes/text-changes";
import type { LiveWrite } from "../live/cluster-scans";
import { showRefusals } from "../problems";
import { refusalOfDrafts, rowsOf } from "./refusals";
import { onlyAnalysis, requireTrust, type Selection } from "./selection";
import { accountOf, notWritten, refusalsAmong } from "./write-account";
import { planOfWrite, previewOf, type WriteOperation } from "./write-preview";

export interface WriteOutcome extends WriteAccount {
  /** A change to the text that goes with the write. */
  readonly change?: TextChange;
}

type FileOperation = Exclude<WriteOperation, { verb: "undo" }>;

interface PendingWrite {
  readonly id: number;
  readonly selection: Selection;
  readonly operation: WriteOperation;
  readonly drafts: readonly WriteDraft[];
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
  private lastApply: Pick<PendingWrite, "selection" | "drafts"> | undefined;
  private lastId = 0;

  constructor(private readonly workspace: Workspace) {}

  async preview(chosen: Selection, asked: WriteOperation, job = UNATTENDED): Promise<Preview | Refused> {
    if (asked.verb === "undo") return this.previewUndo(chosen, job);
    const [selection, operation] = asWholeSource(chosen, asked);
    if (operation.verb === "apply") requireSavedForDeployer(selection);
    const names = subjectsOf(selection.prerequisites);
    const notes =
      operation.verb === "apply" && names.length > 0
        ? [`The object needs ${listOf(names)}, which will be applied first.`]
        : [];
    return this.previewDrafts({ ...selection, notes: [...selection.notes, ...notes] }, operation, job, (cluster) =>
      draftsFor(cluster, selection, operation, job),
    );
  }

  private previewUndo(selection: Selection, job: Job): Promise<Preview | Refused> {
    const { selection: earlier, drafts = [] } = this.lastApply ?? {};
    const changed = drafts.filter(hasValuesToPutBack);
    if (earlier?.connection !== selection.connection || changed.length === 0)
      throw new UsageError("There is nothing to undo: no apply from this window has changed a value in this context.");
    const created = drafts.filter(({ before }) => !before).map(subjectOf);
    const notes = [
      ...(created.length > 0 ? [`It leaves ${shortListOf(created, 3)} in place, since Fieldwise never deletes.`] : []),
      "Your files keep the new values.",
    ];
    return this.previewDrafts({ ...selection, notes }, { verb: "undo" }, job, (cluster) =>
      draftUndo(cluster, changed, job),
    );
  }

  previewLive(selection: Selection, write: LiveWrite, job: Job): Promise<Preview | Refused> {
    const { change, scopes, isChosen } = write;
    const operation = change.verb === "retire" ? change : ({ verb: "migrate" } as const);
    return this.previewDrafts(selection, operation, job, async (cluster) => {
      const { drafts } = await draftBulk(cluster, scopes, change, job, isChosen);
      if (drafts.length > 0) return drafts;
      throw new UsageError("Nothing needs this change any more. Scan again.");
    });
  }

  private async previewDrafts(
    selection: Selection,
    operation: WriteOperation,
    job: Job,
    makeDrafts: (cluster: Cluster) => Promise<readonly (WriteDraft | Refusal)[]>,
  ): Promise<Preview | Refused> {
    const { commandScope } = selection.state;
    requireTrust(selection.state);
    requireNoMistake(selection.state.index.readConfigs(), selection.state.root, NOTHING_IS_WRITTEN);
    const cluster = selection.connection.requireLive();
    const previewed = await makeDrafts(cluster);
    const refusals = previewed.filter((draft) => draft.kind === "refused");
    const rows = await rowsOf(refusals, commandScope);
    // A cancelled preview must not replace the one that the user may have asked for since.
    throwIfCancelled(job);
    if (selection.isCurrent()) showRefusals(this.workspace, rows);
    if (refusals.length > 0) return refusalOfDrafts(refusals, previewed.length, commandScope);

    const drafts = previewed.filter((draft) => draft.kind === "ready");
    const changing = drafts.filter((draft) => actionOf(draft) !== "unchanged");
    const approvals = approvalsFor(cluster.server, changing).filter(({ key }) => !this.approved.has(key));
    this.pending = changing.length > 0 ? { id: ++this.lastId, selection, operation, drafts, approvals } : undefined;
    const reasons = approvals.map(({ why }) => why);
    const now = this.workspace.environment.clock.now();
    return { ...previewOf(selection, operation, drafts, reasons, now), id: this.pending?.id };
  }

  /** `typed` is what the user typed as the name of a protected context. */
  async commit(id: number, typed: string | undefined, job = UNATTENDED): Promise<WriteOutcome> {
    const { pending, workspace } = this;
    if (pending?.id !== id) return notWritten("A newer preview has replaced this one.");
    this.pending = undefined;
    const { selection, operation, drafts, approvals } = pending;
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

    const results = await commit(cluster, drafts, stoppedAlsoBy(selection.connection.closing.signal, job));
    const written = drafts.filter((_, index) => results[index] && wasWritten(results[index]));
    const account = { ...accountOf(results), ...this.remember(selection, operation, written) };
    const refusals = refusalsAmong(results, drafts);
    if (refusals.length > 0 && selection.isCurrent())
      showRefusals(workspace, await rowsOf(refusals, selection.state.commandScope));
    return account.outcome === "done" ? { ...account, change: await this.changeAfter(pending) } : account;
  }

  private remember(
    selection: Selection,
    operation: WriteOperation,
    drafts: readonly WriteDraft[],
  ): Partial<WriteAccount> {
    if (drafts.length === 0) return {};
    const { check, environment } = this.workspace;
    check.recheckFindings();
    this.lastApply = operation.verb === "apply" ? { selection, drafts } : undefined;
    const plan = planOfWrite(selection, operation, drafts, environment.clock.now());
    return { plan, canUndo: this.lastApply?.drafts.some(hasValuesToPutBack) ?? false };
  }

  /** A field that was released in order to leave the file now leaves it. */
  private async changeAfter({ operation, selection: { uri, items } }: PendingWrite): Promise<TextChange | undefined> {
    const [item] = items;
    if (operation.verb !== "release" || !operation.thenRemove || uri === undefined || !item) return undefined;
    return removalOfField(this.workspace.freshState(), uri, item, operation.field);
  }
}

/** Apply then gives the deployer's own command, which reads the saved files. */
function requireSavedForDeployer({ result, state: { disk, root } }: Selection): void {
  const files = result?.build.source.writePolicy.kind === "deployer-only" ? result.source.files() : [];
  const unsaved = files.find((path) => disk.isAltered?.(path));
  if (unsaved !== undefined)
    throw new UsageError(
      `${displayPath(unsaved, root)} has unsaved changes, which its deployer would not see. Save it, then try again.`,
    );
}

/** The objects of an overlay refer to each other, as by the name of a generated ConfigMap, so it is applied whole. */
function asWholeSource(selection: Selection, operation: FileOperation): [Selection, FileOperation] {
  const { result, items, notes, state } = selection;
  if (operation.verb !== "apply" || !result || result.source.isPlain || items.length >= result.checked.length)
    return [selection, operation];
  const { source, checked } = result;
  const note = `All of ${source.label(state.root)} is applied, since its objects belong together.`;
  const { identity } = onlyAnalysis(selection);
  const force = Array.isArray(operation.force)
    ? operation.force.map((path: string) => (path.startsWith(".") ? forceFor(identity, path) : path))
    : operation.force;
  return [
    { ...selection, items: checked, prerequisites: [], notes: [...notes, note] },
    { ...operation, force },
  ];
}

async function draftsFor(
  cluster: Cluster,
  selection: Selection,
  operation: FileOperation,
  job: Job,
): Promise<(WriteDraft | Refusal)[]> {
  const { items, prerequisites, options } = selection;
  switch (operation.verb) {
    case "apply":
      return draftApply(cluster, [...prerequisites, ...items], options, operation.force ?? [], job);
    case "migrate": {
      const { drafts } = await draftMigrate(cluster, items, options, job);
      if (drafts.length > 0) return drafts;
      throw new UsageError("There is nothing to migrate: no object here is owned by client-side apply.");
    }
    case "release": {
      const { identity, applier } = onlyAnalysis(selection);
      return [await draftRelease(cluster, identity, operation.manager ?? applier.manager, [operation.field])];
    }
    case "retire":
      return [await draftRetire(cluster, onlyAnalysis(selection).identity, operation.manager, operation.into)];
  }
}

function approvalsFor(server: URL, drafts: readonly WriteDraft[]): Approval[] {
  const inferred = new Set(
    drafts.filter(({ checked }) => checked?.analysis?.applier.inferred).map(({ manager }) => manager),
  );
  return [
    { key: server.href, why: `This is the first write to ${server.origin} from this window.` },
    ...Array.from(inferred, (manager) => ({
      key: `${server.href} ${manager}`,
      why: `It writes as ${quoted(manager)}, a name taken from the live object.`,
    })),
  ];
}
