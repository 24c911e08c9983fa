import { dig, equal, stringifyJson, type JsonObject } from "../base/json";
import type { Checked } from "../check/check";
import { hasStatus, type ObjectRef } from "../cluster/reader";
import { differences, type Difference } from "../fields/differences";
import { describeIdentity, identityOfRef, uidOf, type Identity } from "../fields/identity";
import { withoutNoise } from "../fields/last-applied";
import { recordedOwners } from "../fields/managed-fields";
import type { Message } from "../findings/advice/remedy";
import type { Secrecy } from "../findings/apply-context";
import type { Finding } from "../findings/finding";
import type { Action } from "../managers/hint";
import { changesAnything, ownershipChanges, type OwnershipChange } from "./effects";

/** One object's write, previewed and ready to send. */
export interface WriteDraft {
  readonly kind: "ready";
  readonly ref: ObjectRef;
  readonly manager: string;
  readonly before: JsonObject | undefined;
  readonly after: JsonObject;
  /** `local` where the dry run has to wait for an earlier object of the input. */
  readonly source: "server" | "local";
  readonly notes: readonly string[];
  /** The conflicts that are forced and the fields that are removed, spelled out. */
  readonly consequences: readonly string[];
  readonly checked?: Checked;
  /** What to hide of an object that no file holds. */
  readonly secrecy?: Secrecy;
  /** Sends the write, bound to the uid and resourceVersion of `live`. Resolves to a warning, if there is one. */
  send(live: JsonObject | undefined): Promise<Message | undefined>;
  /** Previews the same write against the cluster as it is now. */
  renew(): Promise<WriteDraft | Refusal>;
}

/** An object that will not be written. */
export interface Refusal {
  readonly kind: "refused";
  readonly subject: string;
  /** Whether a conflict or an invalid object is the reason, rather than something that could not be found out. */
  readonly forFinding: boolean;
  readonly reasons: readonly (Message | Finding)[];
  /** The object in its input, if it has one. */
  readonly item?: Checked;
  /** Set where its findings are the reasons. */
  readonly checked?: Checked;
}

export function subjectOf(draft: WriteDraft | Refusal): string {
  return draft.kind === "ready" ? describeIdentity(identityOfRef(draft.ref)) : draft.subject;
}

export function actionOf({ before, after }: Pick<WriteDraft, "before" | "after">): "create" | "update" | "unchanged" {
  return !before ? "create" : changesAnything(before, after) ? "update" : "unchanged";
}

export function ownershipChangesOf({ before, after }: Pick<WriteDraft, "before" | "after">): OwnershipChange[] {
  return before ? ownershipChanges(recordedOwners(before), recordedOwners(after)) : [];
}

function changesOf({ before, after, ref }: WriteDraft): Difference[] {
  return before ? differences(withoutNoise(before, hasStatus(ref)), withoutNoise(after, hasStatus(ref))) : [];
}

/** Whether `now` does nothing that `shown` did not show. */
export function showsTheSame(shown: WriteDraft, now: WriteDraft): boolean {
  const uid = uidOf(shown.before);
  const isSameWrite =
    shown.manager === now.manager &&
    (shown.before === undefined) === (now.before === undefined) &&
    (uid === undefined || uid === uidOf(now.before)) &&
    equal(shown.consequences.toSorted(), now.consequences.toSorted());
  if (!isSameWrite) return false;
  // A local preview lacks the server's defaults, so it binds only the values that are replaced. With no uid, the
  // object is one that this very input creates.
  if (shown.source === "local") {
    return (
      uid === undefined ||
      changesOf(now).every(({ pointer, left }) => left === undefined || equal(left, dig(shown.before, ...pointer)))
    );
  }
  const summary = (draft: WriteDraft): string =>
    stringifyJson(
      changesOf(draft).map(({ pointer, left, right }) => [
        [...pointer],
        ...[left, right].map((side) => (side === undefined ? [] : [side])),
      ]),
    ) + JSON.stringify(ownershipChangesOf(draft));
  return summary(shown) === summary(now);
}

/** For a write that was stored, but not as its dry run was. `action` shows the difference. */
export function differsFromPreview(action: Action): Message {
  return { message: "The result differs from the preview.", hint: ["To see it, ", { action }, "."] };
}

/** A refusal that no finding explains. */
export function refusalFor(identity: Identity, reason: Message, item?: Checked): Refusal {
  return { kind: "refused", subject: describeIdentity(identity), forFinding: false, reasons: [reason], item };
}
