import type { Analysis } from "../check/analysis";
import type { Cluster, WriteOptions } from "../cluster/cluster";
import { attempt, ClusterError, failedWith } from "../cluster/failure";
import type { ObjectRef } from "../cluster/reader";
import { arrayAt, equal, field, isObject, setField, stringAt, type Json, type JsonObject } from "../fields/json";
import type { ApplyContext } from "../findings/apply-context";

export interface ServerConflict {
  readonly path: string;
  readonly manager: string;
}

export interface DryRun {
  /** What stopped the unforced apply. */
  readonly conflicts: readonly ServerConflict[];
  /** The object as it would be stored, with those conflicts forced. */
  readonly result?: JsonObject;
  /** Why the server would not store it, conflicts aside. */
  readonly refusal?: ClusterError;
  readonly warnings: readonly string[];
}

export function conflictsIn({ status }: ClusterError): ServerConflict[] {
  return arrayAt(status, "details", "causes")
    .filter((cause) => field(cause, "reason") === "FieldManagerConflict")
    .map((cause) => {
      const [, name = ""] = /"((?:[^"\\]|\\.)*)"/.exec(stringAt(cause, "message") ?? "") ?? [];
      return { path: stringAt(cause, "field") ?? "", manager: name.replace(/\\(["\\])/g, "$1") };
    });
}

/** The JSON merge patch that turns one object into the other. */
function mergePatch(before: Json | undefined, after: Json): Json {
  if (!isObject(before) || !isObject(after)) return after;
  const patch: JsonObject = {};
  for (const key of Object.keys({ ...before, ...after })) {
    const [old, now] = [field(before, key), field(after, key)];
    if (!equal(old, now)) setField(patch, key, now === undefined ? null : mergePatch(old, now));
  }
  return patch;
}

/** Asks the server what the apply would do. Rejects only if it gives no answer about the object. */
export async function dryRun(
  cluster: Cluster,
  ref: ObjectRef,
  scene: ApplyContext,
  outcome: Analysis["outcome"],
): Promise<DryRun> {
  const { manager, mode } = scene.applier;
  const send = async (body: Json, options: Partial<WriteOptions>): Promise<Omit<DryRun, "conflicts">> => {
    const reply = await attempt(cluster.write(ref, body, { type: "apply", manager, dryRun: true, ...options }));
    if (!(reply instanceof ClusterError)) return { result: reply.body, warnings: reply.warnings };
    if (reply.status && failedWith(reply, "refused", "not-found")) return { refusal: reply, warnings: [] };
    throw reply;
  };
  if (mode === "client-side") {
    // kubectl works the merge out itself, so what the server can confirm is the object that results.
    const { live } = scene.target;
    const result = outcome?.result ?? scene.manifest;
    const answer = live ? send(mergePatch(live, result), { type: "merge" }) : send(scene.manifest, { type: "create" });
    return { conflicts: [], ...(await answer) };
  }
  const plain = await send(scene.manifest, {});
  const conflicts = plain.refusal ? conflictsIn(plain.refusal) : [];
  return { conflicts, ...(conflicts.length > 0 ? await send(scene.manifest, { force: true }) : plain) };
}
