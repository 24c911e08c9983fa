import { count, shortListOf } from "../../base/wording";
import { describeIdentity } from "../../fields/identity";
import { describeOwnershipChange } from "../../operations/effects";
import { UsageError } from "../../operations/errors";
import { draftBulk, type BulkDraft, type OwnerChange } from "../../operations/ownership/bulk";
import { namedScopes } from "../../operations/ownership/live-selection";
import { ownershipChangesOf, subjectOf, type WriteDraft } from "../../operations/write-draft";
import { connect } from "../connection";
import { choiceOf, type Flags } from "../flags";
import { headline, print, terminalSafe, withProgress, wrap } from "../terminal";
import { runWrite } from "../write-flow";

const MAX_SPARED = 3;

/** `migrate --live`, and `retire` of a selection. */
export async function bulkCommand(names: readonly string[], change: OwnerChange, flags: Flags): Promise<number> {
  if (names.length === 0)
    throw new UsageError("Name the live objects as TYPE or TYPE/NAME, such as configmaps or deployment/web.");
  const cluster = connect(flags);
  const scopes = await namedScopes(cluster, choiceOf(names, flags));
  const preview = async (): Promise<BulkDraft["drafts"]> => {
    const bulk = await withProgress((job) => draftBulk(cluster, scopes, change, job));
    print(leftAloneText(bulk, change));
    return bulk.drafts;
  };
  return runWrite(cluster, flags, preview, { summarize: previewText, toFinish: "Run the command again to finish." });
}

function leftAloneText({ drafts, passedOver, spared }: BulkDraft, change: OwnerChange): string[] {
  if (drafts.length + passedOver + spared.length === 0) return ["No object matches."];
  const why =
    change.verb === "migrate-live"
      ? "with no client-side owner"
      : change.into === change.manager
        ? "with no entry to move or to merge"
        : `without the manager "${change.manager}"`;
  const others = spared.map(({ identity, deployer }) => `${describeIdentity(identity)} (${deployer})`);
  return [
    ...(passedOver > 0 ? [`Skipped ${count(passedOver, "object")} ${why}.`] : []),
    ...(others.length > 0
      ? [`Skipped ${count(others.length, "object")} with another deployer: ${shortListOf(others, MAX_SPARED)}.`]
      : []),
  ].map(terminalSafe);
}

/** One line for each object, and each note once. */
function previewText(drafts: readonly WriteDraft[]): string[] {
  const lineOf = (draft: WriteDraft): string => {
    const changes = ownershipChangesOf(draft).map(
      (change) => `${describeOwnershipChange(change)} (${count(change.paths.length, "field")})`,
    );
    return `${headline(subjectOf(draft))}: ${terminalSafe(changes.join("; ") || "every field keeps its owner")}`;
  };
  const notes = new Set(drafts.flatMap((draft) => draft.notes));
  return [...drafts.map(lineOf), "", ...[...notes].flatMap((note) => wrap(terminalSafe(note), "")), ""];
}
