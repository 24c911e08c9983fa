import { causeOf } from "../base/errors";
import { count } from "../base/wording";
import { locate, locateAll } from "../check/report/locate";
import { uncheckedIn } from "../check/report/unchecked";
import type { Cluster } from "../cluster/cluster";
import { fullMessage } from "../findings/advice/command-line";
import { isDone, wasWritten } from "../operations/commit";
import { changeOf } from "../operations/dry-run/diff";
import { actionOf, subjectOf, type WriteDraft, type Refusal } from "../operations/write-draft";
import { NOTHING_IS_WRITTEN, readConfigs, requireNoMistake } from "../repository/config";
import type { CommandScope } from "../sources/source";
import { DISK } from "../system/files";
import { commandScopeOf, type Flags } from "./flags";
import { diffText } from "./formats/diff-text";
import { findingsText, generalFailures, uncheckedText } from "./formats/text-report";
import { commitAndReport } from "./interruptible-commit";
import { outputFailure } from "./output";
import { ask, canAsk, complain, headline, print, terminalSafe, wrap } from "./terminal";

async function printRefusals(refusals: readonly Refusal[], scope: CommandScope): Promise<void> {
  const items = await Promise.all(refusals.flatMap(({ checked }) => checked ?? []).map(locate));
  print(findingsText(items, scope));
  generalFailures(items).forEach(complain);
  const unexplained = refusals.filter(
    ({ checked }) => !items.some((item) => item.checked === checked && item.findings.length > 0),
  );
  for (const { subject, reasons } of unexplained)
    print([terminalSafe(`${subject}: ${reasons.map((reason) => fullMessage(reason, scope)).join(" ")}`)]);
}

async function printPreview(draft: WriteDraft, scope: CommandScope): Promise<void> {
  const action = actionOf(draft);
  if (action === "unchanged") return;
  const heading = `${action === "create" ? "Create" : "Update"} ${subjectOf(draft)}`;
  // Accepted conflicts are in the notes already.
  const located = (await locateAll(draft.checked ? [draft.checked] : [])).map((item) => ({
    ...item,
    findings: item.findings.filter(({ finding }) => finding.code !== "conflict"),
  }));
  print([
    headline(draft.checked ? `${heading}, as ${draft.manager}` : heading),
    ...diffText(changeOf(draft), draft.source === "server" ? "the server's dry run" : "local prediction"),
    ...draft.notes.flatMap((note) => wrap(terminalSafe(note), "")),
    "",
    ...findingsText(located, scope),
  ]);
}

/** How a write to many live objects differs. */
export interface BulkStyle {
  /** The preview, in place of a diff for each object. */
  readonly summarize: (drafts: readonly WriteDraft[]) => string[];
  /** What to say if the run stops early. */
  readonly toFinish: string;
}

/** Previews, asks, writes and accounts for it. Returns the exit code. */
export async function runWrite(
  cluster: Cluster,
  flags: Flags,
  preview: () => Promise<readonly (WriteDraft | Refusal)[]>,
  bulk?: BulkStyle,
): Promise<number> {
  const { yes = false } = flags;
  const scope = commandScopeOf(flags);
  const where = `context "${cluster.origin.context}" (${cluster.server.origin})`;
  for (let isFirst = true; ; isFirst = false) {
    const nothing = isFirst ? "Nothing was written." : "Nothing more was written.";
    requireNoMistake(readConfigs(DISK, [process.cwd()]), process.cwd(), NOTHING_IS_WRITTEN);
    const previewed = await preview();
    const refusals = previewed.filter((draft) => draft.kind === "refused");
    if (refusals.length > 0) {
      await printRefusals(refusals, scope);
      complain(nothing);
      return refusals.some(({ forFinding }) => forFinding) ? 1 : 2;
    }
    const drafts = previewed.filter((draft) => draft.kind === "ready");
    if (bulk && drafts.length > 1) print(bulk.summarize(drafts));
    else for (const draft of drafts) await printPreview(draft, scope);
    const changing = drafts.filter((draft) => actionOf(draft) !== "unchanged").length;
    if (changing === 0) {
      print([
        drafts.length > 0 ? `Nothing to write: ${count(drafts.length, "object")} unchanged.` : "Nothing to write.",
      ]);
      return 0;
    }
    print(uncheckedText(uncheckedIn(drafts.flatMap(({ checked }) => checked ?? []))));
    const lost = await outputFailure();
    if (lost) {
      complain(`${nothing} The preview could not be printed (${causeOf(lost)}). Send the output where it can be read.`);
      return 2;
    }
    if (!yes && !(canAsk() && (await ask(`Write ${count(changing, "object")} to ${where}?`)))) {
      const howToAgree = " There is no terminal to ask for confirmation; add --yes to write what the preview shows.";
      complain(nothing + (canAsk() ? "" : howToAgree));
      return 2;
    }
    const results = await commitAndReport(cluster, drafts);
    const stop = results.find(({ state }) => !isDone(state));
    if (!stop) return 0;
    // --yes was given for the preview above, not for whatever the object has become.
    if (stop.state === "changed" && !yes) continue;
    const next = stop.state === "changed" ? "Run the command again for a new preview." : bulk?.toFinish;
    complain(`${results.filter(wasWritten).length} of ${count(changing, "object")} written.${next ? ` ${next}` : ""}`);
    return stop.state === "refused" ? 1 : 2;
  }
}
