import { plainText } from "../base/wording";
import { applyOf } from "../check/analysis";
import type { Cluster } from "../cluster/cluster";
import { attempt, ClusterError } from "../cluster/failure";
import { hasStatus } from "../cluster/reader";
import { resourceVersionOf, uidOf } from "../fields/identity";
import { hiddenTexts, withoutTexts } from "../fields/secret";
import type { Message } from "../findings/advice/remedy";
import { UNATTENDED, type Job } from "../system/jobs";
import { mayHaveArrived } from "./bound-write";
import { sameButForStatus } from "./effects";
import { StoppedWrite, UsageError } from "./errors";
import { actionOf, showsTheSame, subjectOf, type WriteDraft, type Refusal } from "./write-draft";

export type WriteState =
  | "written"
  | "unchanged"
  /** The object is no longer what the preview showed. */
  | "changed"
  | "refused"
  | "failed"
  /** The request was sent, but no answer came. */
  | "uncertain"
  /** The values are written, but the owners are not yet as previewed. */
  | "unfinished"
  | "not-attempted";

export interface WriteResult extends Message {
  readonly subject: string;
  readonly state: WriteState;
  /** With the state `changed`: what happened to the object. */
  readonly meanwhile?: Meanwhile;
}

type Meanwhile = "changed" | "was created" | "was deleted" | "was deleted and created again";

const MAX_ATTEMPTS = 25;

/** Writes the drafts in order and stops at the first that fails. Every draft gets a result. */
export async function commit(
  cluster: Cluster,
  drafts: readonly WriteDraft[],
  job = UNATTENDED,
  onResult?: (result: WriteResult) => void,
): Promise<WriteResult[]> {
  const results: WriteResult[] = [];
  let stopped: string | undefined;
  for (const draft of drafts) {
    const subject = subjectOf(draft);
    if (stopped === undefined && job.signal.aborted) stopped = "cancelled";
    if (stopped === undefined) job.report({ done: results.length, total: drafts.length, message: plainText(subject) });
    const [state, message, more]: Ending =
      stopped === undefined
        ? await write(cluster, draft, job).catch(endingOf)
        : ["not-attempted", `not written: ${stopped}`];
    const asSecret = applyOf(draft.checked?.analysis)?.mayBeSecret;
    const hidden = [draft.before, draft.after].flatMap((object) => hiddenTexts(object, asSecret));
    const result = { ...more, subject, state, message: plainText(withoutTexts(message, hidden)) };
    results.push(result);
    onResult?.(result);
    if (!isDone(state)) stopped ??= state === "not-attempted" ? "cancelled" : "an earlier object stopped the run";
  }
  return results;
}

export function isDone(state: WriteState): boolean {
  return state === "written" || state === "unchanged";
}

export function wasWritten({ state }: WriteResult): boolean {
  return state === "written" || state === "unfinished";
}

type Ending = readonly [WriteState, string, Pick<WriteResult, "hint" | "meanwhile">?];

function changed(meanwhile: Meanwhile): Ending {
  return ["changed", `not written: it ${meanwhile} on the cluster after the preview`, { meanwhile }];
}

function endingOf(error: unknown): Ending {
  if (error instanceof StoppedWrite) return [error.state, error.message];
  throw error;
}

async function write(cluster: Cluster, shown: WriteDraft, job: Job): Promise<Ending> {
  let draft = shown.source === "local" ? await renew(shown) : shown;
  if (!("kind" in draft)) return draft;
  let live = draft.before;
  for (let attempts = 1; ; attempts++) {
    if (job.signal.aborted) return ["not-attempted", "not written: cancelled"];
    const action = actionOf(draft);
    const sent = action === "unchanged" ? undefined : await attempt(draft.send(live));
    if (action !== "unchanged" && !(sent instanceof ClusterError))
      return ["written", `${action}d${sent ? `. ${sent.message}` : ""}`, sent?.hint && { hint: sent.hint }];
    if (sent instanceof ClusterError && !["refused", "not-found"].includes(sent.kind)) return failure(sent);

    const now = await attempt(cluster.getOne(draft.ref));
    if (now instanceof ClusterError) return ["failed", `not written: ${now.message}`];
    if (draft.before && !now) return changed("was deleted");
    const onlyStatusMoved =
      now !== undefined && draft.before !== undefined && sameButForStatus(draft.before, now, hasStatus(draft.ref));
    if (!sent && onlyStatusMoved) return ["unchanged", "unchanged"];
    const hasMoved = resourceVersionOf(now) !== resourceVersionOf(live);
    if (sent && !hasMoved) return ["refused", `not written, the server refused it: ${sent.message}`];
    if (attempts >= MAX_ATTEMPTS) return ["failed", "not written: the object keeps changing. Try again."];
    if (!onlyStatusMoved) {
      draft = await renew(shown);
      if (!("kind" in draft)) return draft;
    }
    live = onlyStatusMoved ? now : draft.before;
    // An occasional random pause avoids losing every race against a writer that comes at a steady pace.
    if (attempts % 5 === 0) await cluster.clock.sleep(Math.random() * 100);
  }
}

/** The draft against today's object, if it still does only what was shown. */
async function renew(shown: WriteDraft): Promise<WriteDraft | Ending> {
  let now: WriteDraft | Refusal;
  try {
    now = await shown.renew();
  } catch (error) {
    if (error instanceof UsageError) return changed("changed");
    if (error instanceof ClusterError) return ["failed", `not written: ${error.message}`];
    throw error;
  }
  if (now.kind === "refused") {
    const message = `not written: ${now.reasons.map(({ message }) => message).join(" ")}`;
    return [now.forFinding ? "refused" : "failed", message, { hint: now.reasons.at(-1)?.hint }];
  }
  if (showsTheSame(shown, now)) return now;
  const [then, uid] = [shown, now].map(({ before }) => uidOf(before));
  if (then === uid) return changed("changed");
  return changed(
    then === undefined ? "was created" : uid === undefined ? "was deleted" : "was deleted and created again",
  );
}

function failure(error: ClusterError): Ending {
  return mayHaveArrived(error)
    ? ["uncertain", `may or may not be written; check it. ${error.message}`]
    : ["failed", `not written: ${error.message}`];
}
