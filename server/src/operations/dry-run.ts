import type { Cluster, WriteOptions } from "../cluster/cluster";
import { attempt, ClusterError, failedWith } from "../cluster/failure";
import type { ObjectRef } from "../cluster/reader";
import { arrayAt, field, isEmptyCollection, stringAt, type Json, type JsonObject } from "../fields/json";
import type { ApplyContext } from "../findings/apply-context";
import { patchesLikeHelm } from "../managers/applier";
import { clientSideRequest } from "../predict/client-side-request";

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

/** Asks the server what the apply would do. Rejects only if it gives no answer about the object. */
export async function dryRun(cluster: Cluster, ref: ObjectRef, scene: ApplyContext): Promise<DryRun> {
  const { manager, mode } = scene.applier;
  const send = async (body: Json, options: Partial<WriteOptions>): Promise<Omit<DryRun, "conflicts">> => {
    const reply = await attempt(cluster.write(ref, body, { type: "apply", manager, dryRun: true, ...options }));
    if (!(reply instanceof ClusterError)) return { result: reply.body, warnings: reply.warnings };
    if (reply.status && failedWith(reply, "refused", "not-found")) return { refusal: reply, warnings: [] };
    throw reply;
  };
  if (mode === "client-side") {
    const request = clientSideRequest(scene.manifest, scene.target, !patchesLikeHelm(scene.applier));
    if (request.kind !== "request") {
      const refusal = new ClusterError("refused", "No client-side patch can be built for this object.");
      return { conflicts: [], refusal, warnings: [] };
    }
    // kubectl sends no empty patch, so not even admission gets to change the object.
    if (isEmptyCollection(request.body)) return { conflicts: [], result: scene.target.live, warnings: [] };
    return { conflicts: [], ...(await send(request.body, { type: request.type })) };
  }
  const plain = await send(scene.manifest, {});
  const conflicts = plain.refusal ? conflictsIn(plain.refusal) : [];
  return { conflicts, ...(conflicts.length > 0 ? await send(scene.manifest, { force: true }) : plain) };
}
