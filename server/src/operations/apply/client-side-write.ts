import type { JsonObject } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { quoted } from "../../base/wording";
import type { Cluster } from "../../cluster/cluster";
import { attempt, ClusterError } from "../../cluster/failure";
import { hasStatus } from "../../cluster/reader";
import { uidOf } from "../../fields/identity";
import { isApplierEntry, recordedOwners, type Owner } from "../../fields/managed-fields";
import type { Message } from "../../findings/advice/remedy";
import { boundTo, despiteStatusChanges, isStale, mayHaveArrived, ownersPatch } from "../bound-write";
import { sameButForStatus } from "../effects";
import { StoppedWrite } from "../errors";
import { differsFromPreview } from "../write-draft";
import { hasIntendedValues, type ClientSideChange } from "./client-side-change";
import { finishedOwners, needsStaging, stagedOwners, unstagedOwners } from "./client-side-owners";

const MAX_RACES = 25;
const MAX_FAILURES = 3;

export const INEXACT =
  'Fieldwise writes with server-side apply, which here gives a different result than a client-side kubectl apply. This happens when a list has duplicate keys or an admission webhook treats the two differently. Deploy this change with "kubectl apply".';

/**
 * Leaves an object as `kubectl apply` would, in up to three requests: an ownership patch that stages the deletions,
 * the server-side apply, and an ownership patch that turns its entry into the client-side one.
 */
export class ClientSideWrite {
  constructor(
    private readonly cluster: Cluster,
    private readonly change: ClientSideChange,
  ) {}

  /** Whether a dry run of the apply gives kubectl's values. Deletions show in it only once they are staged. */
  async isExact(live: JsonObject | undefined): Promise<boolean> {
    const { ref, body, applyAs } = this.change;
    const sent = withValue(body, ["metadata", "uid"], uidOf(live));
    const reply = await this.cluster.write(ref, sent, { type: "apply", manager: applyAs, dryRun: true, force: true });
    return hasIntendedValues(this.change, reply.body);
  }

  /** Resolves to a warning, if there is one. Rejects with a ClusterError only if the object is left as it was. */
  async send(live: JsonObject | undefined): Promise<Message | undefined> {
    const isStaged = live !== undefined && needsStaging(this.change, recordedOwners(live));
    const applied = isStaged ? await this.stageAndApply(live) : await this.applyDirectly(live);
    const finish = (now: readonly Owner[]): Owner[] => finishedOwners(this.change, recordedOwners(applied), now);
    const failure = await this.dropTemporaryEntry(applied, finish);
    if (failure) {
      const left = `${this.temporaryEntry} is still there`;
      throw new StoppedWrite("unfinished", `written, but ${left}. Apply again to repair that. ${failure.message}`);
    }
    return hasIntendedValues(this.change, applied) ? undefined : differsFromPreview("show-diff");
  }

  private get temporaryEntry(): string {
    return `the temporary Apply entry of ${quoted(this.change.applyAs)}`;
  }

  private async applyDirectly(live: JsonObject | undefined): Promise<JsonObject> {
    const reply = await attempt(this.apply(live));
    if (!(reply instanceof ClusterError)) return reply;
    if (!mayHaveArrived(reply)) throw reply;
    const now = await this.reread(live);
    if (now && this.isApplied(now)) return now;
    throw this.uncertain(reply);
  }

  private async stageAndApply(live: JsonObject): Promise<JsonObject> {
    const staged = await attempt(this.patchOwners(live, stagedOwners(this.change, recordedOwners(live))));
    if (staged instanceof ClusterError) throw mayHaveArrived(staged) ? await this.undo(live, staged) : staged;
    const isExact = await attempt(this.isExact(staged));
    if (isExact !== true) throw await this.undo(live, isExact === false ? undefined : isExact);

    const reply = await attempt(this.apply(staged));
    if (!(reply instanceof ClusterError)) return reply;
    if (!mayHaveArrived(reply)) throw await this.undo(live, reply);
    const now = await this.reread(live);
    if (!now) throw this.uncertain(reply);
    if (!sameButForStatus(staged, now, hasStatus(this.change.ref))) {
      if (this.isApplied(now)) return now;
      throw this.uncertain(reply);
    }
    // The undo changes the object's version, so once it is stored the apply can no longer arrive late.
    const undone = await attempt(this.patchOwners(now, this.unstaged(live, recordedOwners(now))));
    throw undone instanceof ClusterError ? this.uncertain(reply) : notWritten(reply);
  }

  private async apply(live: JsonObject | undefined): Promise<JsonObject> {
    const { ref, body, applyAs } = this.change;
    // The deployer's own Update entry would conflict. What any other owner loses was accepted for this very version.
    const options = { type: "apply", manager: applyAs, dryRun: false, force: true } as const;
    const send = async (now: JsonObject | undefined): Promise<JsonObject> =>
      (await this.cluster.write(ref, boundTo(body, now), options)).body;
    return live ? despiteStatusChanges(this.cluster, ref, live, send) : send(undefined);
  }

  /** The object as it is now. Undefined if it cannot be read, or is not the same object any more. */
  private async reread(live: JsonObject | undefined): Promise<JsonObject | undefined> {
    const now = await attempt(this.cluster.getOne(this.change.ref));
    return now instanceof ClusterError || (live && uidOf(live) !== uidOf(now)) ? undefined : now;
  }

  private isApplied(now: JsonObject): boolean {
    return this.hasTemporaryEntry(now) && hasIntendedValues(this.change, now);
  }

  private hasTemporaryEntry(object: JsonObject): boolean {
    return recordedOwners(object).some((owner) => isApplierEntry(owner, this.change.applyAs));
  }

  private uncertain(cause: ClusterError): StoppedWrite {
    const state = `may or may not be written, and may still have ${this.temporaryEntry}`;
    return new StoppedWrite("uncertain", `${state}. Apply again to finish it. ${cause.message}`);
  }

  private unstaged(original: JsonObject, now: readonly Owner[]): Owner[] {
    return unstagedOwners(this.change, recordedOwners(original), now);
  }

  /** Takes the staging back, and returns the error to report. With no `cause`, the dry run gave other values. */
  private async undo(original: JsonObject, cause: ClusterError | undefined): Promise<Error> {
    const failure = await this.dropTemporaryEntry(original, (now) => this.unstaged(original, now));
    if (failure) {
      const left = `the fields that were to be deleted may still belong to ${this.temporaryEntry}`;
      const message = `not written: no value has changed, but ${left}. Apply again to repair that. ${failure.message}`;
      return new StoppedWrite("failed", message);
    }
    if (cause && mayHaveArrived(cause)) return notWritten(cause);
    const now = await this.reread(original);
    const hasRaced = !now || !sameButForStatus(original, now, hasStatus(this.change.ref));
    // A refusal makes the caller read the object and preview it again.
    if (hasRaced || isStale(cause)) return new ClusterError("refused", "The object changed during the write.");
    return cause ? notWritten(cause) : new StoppedWrite("failed", `not written. ${INEXACT}`);
  }

  /** Replaces the owners with what `settle` makes of them, whatever else happens to the object. Returns any failure. */
  private async dropTemporaryEntry(
    known: JsonObject,
    settle: (owners: readonly Owner[]) => Owner[],
  ): Promise<ClusterError | undefined> {
    const patch = async (isFirst: boolean): Promise<void> => {
      const now = isFirst && this.hasTemporaryEntry(known) ? known : await this.cluster.getOne(this.change.ref);
      if (now && uidOf(known) === uidOf(now) && this.hasTemporaryEntry(now))
        await this.patchOwners(now, settle(recordedOwners(now)));
    };
    let failures = 0;
    for (let attempts = 1; ; attempts++) {
      const error = await attempt(patch(attempts === 1));
      if (!(error instanceof ClusterError)) return undefined;
      if (!isStale(error)) failures++;
      if (failures === MAX_FAILURES || attempts === MAX_RACES) return error;
      if (!isStale(error)) await this.cluster.clock.sleep(200 * failures);
    }
  }

  private async patchOwners(live: JsonObject, owners: readonly Owner[]): Promise<JsonObject> {
    const { ref, manager } = this.change;
    return (await this.cluster.write(ref, ownersPatch(live, owners), { type: "json", manager, dryRun: false })).body;
  }
}

function notWritten(cause: ClusterError): StoppedWrite {
  return cause.kind === "refused"
    ? new StoppedWrite("refused", `not written, the server refused it: ${cause.message}`)
    : new StoppedWrite("failed", `not written: ${cause.message}`);
}
