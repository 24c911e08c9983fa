import type { CancellationToken, WorkspaceEdit } from "vscode-languageserver";
import type { Analysis } from "../check/analysis";
import { withFieldRemoved } from "../check/fixes";
import { displayPath } from "../check/report";
import type { Cluster } from "../cluster/cluster";
import { count, listOf, plainText, quoted } from "../fields/wording";
import { shellWords } from "../findings/clash";
import { isClash } from "../findings/finding";
import { planApply } from "../operations/apply";
import { commit, isDone } from "../operations/commit";
import { changeOf } from "../operations/diff";
import { planMigrate } from "../operations/migrate";
import { actionOf, subjectOf, UsageError, type Plan, type Refusal } from "../operations/plan";
import { planRelease } from "../operations/release";
import { planRetire } from "../operations/retire";
import { upgradeArguments } from "../sources/helm/template";
import { documentEdit, sourceEdit } from "./code-actions";
import type { Committed, Notifications, Operation, Preview, Refused } from "./messages";
import { diffSides, reasonsToAsk } from "./preview-text";
import type { Selection } from "./selection";
import { isProtected } from "./settings";
import type { Workspace } from "./workspace";

export type Progress = (progress: Notifications["fieldwise/progress"]) => void;

interface Pending {
  readonly selection: Selection;
  readonly operation: Operation;
  readonly plans: readonly Plan[];
  /** What consent to this write also covers, for the rest of this window's life. */
  readonly approvals: readonly string[];
}

const BUTTONS = { apply: "Apply", diff: "", migrate: "Migrate", release: "Release", retire: "Retire" };
const MAX_DETAILS = 12;

export function onlyAnalysis({ checked }: Selection): Analysis {
  const [only, ...others] = checked;
  if (
    !only?.analysis ||
    others.some(
      ({ analysis }) =>
        analysis?.identity.name !== only.analysis?.identity.name ||
        analysis?.identity.kind !== only.analysis?.identity.kind,
    )
  ) {
    throw new UsageError("This works on one object. Put the cursor in it, and try again.");
  }
  return only.analysis;
}

/** Previews and commits the editor's writes, and knows which of them need asking. */
export class Writes {
  private readonly approved = new Set<string>();
  private pending: (Pending & { readonly id: number }) | undefined;
  private lastId = 0;

  constructor(private readonly workspace: Workspace) {}

  async preview(selection: Selection, operation: Operation, progress: Progress): Promise<Preview | Refused> {
    if (!this.workspace.settings.trusted)
      throw new UsageError("An untrusted workspace gets no writes. Trust the workspace first.");
    const cluster = selection.link.requireLive();
    const previewed = await this.plan(cluster, selection, operation, progress);
    const refusals = previewed.filter((plan) => plan.kind === "refused");
    if (refusals.length > 0) return refused(refusals);

    const all = previewed.filter((plan) => plan.kind === "ready");
    const plans = all.filter((plan) => actionOf(plan) !== "unchanged");
    const {
      origin: { context: name },
      server,
    } = cluster;
    const inferred = [
      ...new Set(plans.filter(({ checked }) => checked?.analysis?.applier.inferred).map(({ manager }) => manager)),
    ];
    const firsts = [
      { key: server.href, why: `This is the first write to ${server.origin} from this window.` },
      ...inferred.map((manager) => ({
        key: `${server.href} ${manager}`,
        why: `It writes as ${quoted(manager)}, a name taken from the live object.`,
      })),
    ].filter(({ key }) => !this.approved.has(key));
    const details = [...firsts.map(({ why }) => why), ...new Set(plans.flatMap(reasonsToAsk)), ...selection.notes].map(
      plainText,
    );
    const mustType = isProtected(name, this.workspace.settings) ? name : undefined;
    const [first = all[0]] = plans;
    const subject =
      first && (plans.length === 1 || all.length === 1)
        ? subjectOf(first)
        : count(plans.length || all.length, "object");
    const asWhom =
      operation.verb === "apply" ? ` as ${listOf([...new Set(plans.map(({ manager }) => quoted(manager)))])}` : "";
    const what =
      operation.verb === "release"
        ? `${operation.field} of ${subject}`
        : operation.verb === "retire"
          ? `${quoted(operation.manager)} from ${subject}`
          : subject;
    const id = plans.length > 0 ? ++this.lastId : undefined;
    this.pending =
      id === undefined ? undefined : { id, selection, operation, plans: all, approvals: firsts.map(({ key }) => key) };
    return {
      kind: "preview",
      id,
      title: plainText(
        id === undefined ? `Nothing to write: ${subject} unchanged.` : `${subject}: live ↔ after ${operation.verb}`,
      ),
      ...diffSides(plans.map((plan) => ({ subject: subjectOf(plan), change: changeOf(plan), notes: plan.notes }))),
      question: plainText(`${BUTTONS[operation.verb]} ${what}${asWhom} in context ${quoted(name)}?`),
      button: BUTTONS[operation.verb],
      details:
        details.length > MAX_DETAILS
          ? [...details.slice(0, MAX_DETAILS), `…and ${details.length - MAX_DETAILS} more; see the diff.`]
          : details,
      mustAsk: details.length > 0 || mustType !== undefined || operation.verb !== "apply",
      mustType,
    };
  }

  async commit(
    id: number,
    typed: string | undefined,
    token: CancellationToken,
    progress: Progress,
  ): Promise<Committed> {
    const { pending } = this;
    const stopped = (why: string): Committed => ({
      outcome: "stopped",
      message: `Nothing was written: ${why}`,
      account: [],
    });
    if (pending?.id !== id) return stopped("a newer preview has replaced this one.");
    this.pending = undefined;
    const { selection, plans, approvals } = pending;
    if (!selection.isCurrent())
      return stopped("the text or the context changed after the preview. Run the command again.");
    const cluster = selection.link.requireLive();
    const name = cluster.origin.context;
    if (isProtected(name, this.workspace.settings) && typed !== name)
      return stopped(`the context ${quoted(name)} is protected, and its name was not typed.`);
    for (const key of approvals) this.approved.add(key);

    const isCancelled = (): boolean => token.isCancellationRequested || selection.link !== this.workspace.links.for();
    const results = await commit(cluster, plans, isCancelled, (done, subject) =>
      progress({ done, total: plans.length, message: plainText(subject) }),
    );
    const account = results.map(({ subject, message }) => plainText(`${subject}: ${message}`));
    const written = results.filter(({ state }) => state === "written").length;
    const stop = results.findIndex(({ state }) => !isDone(state));
    if (stop >= 0) {
      const message = `${written} of ${count(plans.length, "object")} written. ${account[stop] ?? ""}`;
      return { outcome: results[stop]?.state === "changed" ? "changed" : "stopped", message, account };
    }
    const message = account.length === 1 ? account.join("") : `${count(written, "object")} written.`;
    return { outcome: "done", message, account, edit: await this.followingEdit(pending) };
  }

  private async plan(
    cluster: Cluster,
    selection: Selection,
    operation: Operation,
    progress: Progress,
  ): Promise<(Plan | Refusal)[]> {
    const { items, options } = selection;
    if (operation.verb === "release" || operation.verb === "retire") {
      const { identity, applier } = onlyAnalysis(selection);
      return [
        await (operation.verb === "release"
          ? planRelease(cluster, identity, applier.manager, [operation.field])
          : planRetire(cluster, identity, operation.manager, operation.into)),
      ];
    }
    const source = items[0]?.input.rendering?.source;
    if (source?.kind === "helm") {
      const command = [
        ...upgradeArguments(source, (path) => displayPath(path, this.workspace.root)),
        "--kube-context",
        cluster.origin.context,
      ];
      throw new UsageError(`Fieldwise never applies a chart. To deploy it, run: ${shellWords(command)}`);
    }
    if (operation.verb !== "apply") {
      const { plans } = await planMigrate(cluster, items, options);
      if (plans.length === 0)
        throw new UsageError("There is nothing to migrate: no object here is owned by client-side apply.");
      return plans;
    }
    let done = 0;
    return planApply(cluster, items, options, operation.force ?? [], () =>
      progress({ done: ++done, total: items.length, message: "Dry-running" }),
    );
  }

  /** The field that was just released leaves the file. */
  private async followingEdit({
    operation,
    selection: {
      file,
      checked: [item],
    },
  }: Pending): Promise<WorkspaceEdit | undefined> {
    if (operation.verb !== "release" || !operation.thenRemove || !file || !item?.analysis) return undefined;
    const { steps, pointer } = item.analysis.findings.find(({ path }) => path === operation.field) ?? {};
    if (!steps || !pointer) return undefined;
    const { rendering } = item.input;
    if (rendering) {
      const change = await rendering.edit({ object: item.analysis.question.object, pointer }, undefined, "remove");
      return change && sourceEdit(this.workspace, change);
    }
    const fixed = withFieldRemoved(item.analysis, steps);
    return fixed && documentEdit(file.uri, item, fixed);
  }
}

function refused(refusals: readonly Refusal[]): Refused {
  const reasons = [
    ...new Set(
      refusals.flatMap(({ subject, reasons: all, checked }) =>
        all.map((reason) => (checked?.analysis?.failure?.affectsEverything ? reason : `${subject}: ${reason}`)),
      ),
    ),
  ];
  const conflicts = refusals.flatMap(({ subject, checked }) => {
    const { identity, findings = [] } = checked?.analysis ?? {};
    return findings.filter(isClash).map(({ path, managers }) => ({
      force: `${identity?.kind ?? ""}/${identity?.name ?? ""}:${path}`,
      path,
      description: plainText(`${subject}, owned by ${listOf(managers)}`),
    }));
  });
  const more = reasons.length > 1 ? ` (And ${count(reasons.length - 1, "more reason")}.)` : "";
  return { kind: "refused", message: plainText(`Nothing was written. ${reasons[0] ?? ""}${more}`), conflicts };
}
