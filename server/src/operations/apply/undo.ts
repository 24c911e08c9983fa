// Puts back the values that an apply has changed. It is an apply itself, as the same deployer.
import { objectAt, stringAt, type JsonObject } from "../../base/json";
import { withoutField, withValue } from "../../base/json-edits";
import { listOf, quoted, shortListOf } from "../../base/wording";
import { applyOf } from "../../check/analysis";
import { changesOf } from "../../check/plan/changes";
import type { Cluster } from "../../cluster/cluster";
import { hasStatus } from "../../cluster/reader";
import { setOf, unionOf } from "../../fields/field-set";
import { uidOf } from "../../fields/identity";
import { withoutNoise } from "../../fields/last-applied";
import { isApplierEntry, managersOf, ownersAt, recordedOwners, type Owner } from "../../fields/managed-fields";
import { shortName } from "../../fields/path";
import { claimedBy } from "../../fields/typed-value";
import { valueChanges } from "../../fields/value-changes";
import type { ApplyContext } from "../../findings/apply-context";
import { isClash } from "../../findings/finding";
import { withStringDataStored } from "../../predict/stored/rewrites";
import { inTurns, type Job } from "../../system/jobs";
import { addressedTo } from "../bound-write";
import { changedOwners } from "../effects";
import { UsageError } from "../errors";
import { ownedValues } from "../ownership/extract";
import { changesOfWrite } from "../dry-run/diff";
import { subjectOf, type Refusal, type WriteDraft } from "../write-draft";
import { draftApply } from "./apply";

/** Fieldwise never deletes, so an object that was created has nothing to put back. */
export function hasValuesToPutBack(written: WriteDraft): boolean {
  return applyOf(written.checked?.analysis) !== undefined && changesOfWrite(written).length > 0;
}

/** Rejects with a UsageError if someone has written one of the objects since. */
export async function draftUndo(
  cluster: Cluster,
  written: readonly WriteDraft[],
  job: Job,
): Promise<(WriteDraft | Refusal)[]> {
  const drafts = await inTurns(job, { message: "Previewing" }, written, (one) => draftOne(cluster, one));
  return drafts.flat().toReversed();
}

async function draftOne(cluster: Cluster, written: WriteDraft): Promise<(WriteDraft | Refusal)[]> {
  const { before, checked, ref } = written;
  const apply = applyOf(checked?.analysis);
  if (!before || !apply || !checked?.analysis || checked.entry.type !== "object") return [];
  if (apply.secretFields.length > 0)
    throw new UsageError(
      `Some earlier values of ${subjectOf(written)} may have come from a Secret, so Fieldwise does not write them. Let its deployer deploy the earlier files.`,
    );
  requireUntouched(written, apply, await cluster.getOne(ref));
  const { entry, input, offset, analysis } = checked;
  const item = {
    offset,
    entry: { ...entry, value: earlierManifest(written, before, apply) },
    input: { ...input, rendering: undefined },
  };
  const bound = (draft: WriteDraft | Refusal): WriteDraft | Refusal => {
    // Its findings would stand on lines that have other values.
    if (draft.kind === "refused") return { ...draft, item: undefined, checked: undefined };
    requireUntouched(written, apply, draft.before);
    if (draft.manager !== written.manager)
      throw new UsageError(
        `The deployer of ${subjectOf(written)} is no longer ${quoted(written.manager)}. Edit the file and apply it.`,
      );
    return { ...draft, notes: notesOn(written, before, draft), renew: async () => bound(await draft.renew()) };
  };
  return (await draftApply(cluster, [item], analysis.request.options, [])).map(bound);
}

/** What the apply sent, changed or dropped, with the values that the object had before. */
function earlierManifest(written: WriteDraft, before: JsonObject, { manifest, target, ref }: ApplyContext): JsonObject {
  const { type } = target.schema;
  const old = withoutNoise(before, hasStatus(ref));
  const changed = valueChanges(old, withoutNoise(written.after, hasStatus(ref)), type).filter(({ order }) => !order);
  const fields = unionOf([
    claimedBy(withStringDataStored(manifest), type),
    ...recordedOwners(before).flatMap((owner) => (isApplierEntry(owner, written.manager) ? owner.fields : [])),
    setOf(...changed.map(({ path }) => path)),
  ]);
  const values = addressedTo(ref, { metadata: {}, ...objectAt(ownedValues(old, type, fields)) });
  return Object.keys(objectAt(manifest, "stringData")).reduce(asStringData, values);
}

/** A key that the file has under `stringData` goes back there, so that its owner's entry stays as it is. */
function asStringData(secret: JsonObject, key: string): JsonObject {
  const encoded = stringAt(secret, "data", key);
  const text = Buffer.from(encoded ?? "", "base64").toString();
  if (Buffer.from(text).toString("base64") !== encoded) return secret;
  return withValue(withoutField(secret, ["data", key]), ["stringData", key], text);
}

/** A controller writes through `status` at any time, as when it counts a Deployment's revisions in an annotation. */
function requireUntouched(written: WriteDraft, { target }: ApplyContext, now: JsonObject | undefined): void {
  const subject = subjectOf(written);
  const remedy = "so its earlier values are not put back. Change the file, and apply it.";
  if (!now || uidOf(now) !== uidOf(written.before))
    throw new UsageError(`${subject} has been deleted since, ${remedy}`);
  const writersOf = (object: JsonObject): Owner[] =>
    recordedOwners(object).filter(({ subresource }) => subresource !== "status");
  const [then, owners] = [writersOf(written.after), writersOf(now)];
  const bare = (object: JsonObject): JsonObject => withoutNoise(object, hasStatus(written.ref));
  const ofValues = valueChanges(bare(written.after), bare(now), target.schema.type).flatMap(({ path }) =>
    ownersAt(owners, path),
  );
  const [gained, lost] = [changedOwners(owners, then), changedOwners(then, owners)];
  if (ofValues.length + gained.length + lost.length === 0) return;
  const others = managersOf([...ofValues, ...gained]).filter((name) => name !== written.manager);
  throw new UsageError(`${listOf(others.map(quoted)) || "Someone"} has written ${subject} since, ${remedy}`);
}

function notesOn(written: WriteDraft, before: JsonObject, { after, ref, checked }: WriteDraft): string[] {
  const apply = applyOf(checked?.analysis);
  const left = changesOf({ before, after, hasStatusSubresource: hasStatus(ref), secrecy: apply }).filter(({ path }) =>
    ownersAt(recordedOwners(after), path).every(({ subresource }) => subresource !== "status"),
  );
  const losers = [...new Set(written.checked?.analysis?.findings.filter(isClash).flatMap(({ managers }) => managers))];
  const names = shortListOf(
    left.map(({ path }) => shortName(path)),
    3,
  );
  return [
    ...(left.length > 0 ? [`An apply cannot put back ${names} in ${subjectOf(written)}.`] : []),
    ...(losers.length > 0
      ? [
          `${quoted(written.manager)} goes on owning what it took from ${listOf(losers.map(quoted))}, so its next deploy meets no conflict there.`,
        ]
      : []),
  ];
}
