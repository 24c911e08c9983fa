import type { Cluster, WriteOptions } from "../cluster/cluster";
import { attempt, ClusterError, failedWith } from "../cluster/failure";
import { arrayAt, field, isEmptyCollection, stringAt, type Json } from "../fields/json";
import type { ApplyContext } from "../findings/apply-context";
import type { DryRun, ServerConflict } from "../findings/rule";
import { patchesLikeHelm } from "../managers/applier";
import { clientSideRequest } from "../predict/client-side-request";

export function conflictsIn({ status }: ClusterError): ServerConflict[] {
  return arrayAt(status, "details", "causes")
    .filter((cause) => field(cause, "reason") === "FieldManagerConflict")
    .map((cause) => {
      const [, name = ""] = /"((?:[^"\\]|\\.)*)"/.exec(stringAt(cause, "message") ?? "") ?? [];
      return { path: stringAt(cause, "field") ?? "", manager: name.replace(/\\(["\\])/g, "$1") };
    });
}

/** Asks the server what the apply would do. Rejects only if it gives no answer about the object. */
export async function dryRun(cluster: Cluster, apply: ApplyContext): Promise<DryRun> {
  const { manager, mode } = apply.applier;
  const send = async (body: Json, options: Partial<WriteOptions>): Promise<Omit<DryRun, "conflicts">> => {
    const reply = await attempt(cluster.write(apply.ref, body, { type: "apply", manager, dryRun: true, ...options }));
    if (!(reply instanceof ClusterError)) return { result: reply.body, warnings: reply.warnings };
    if (reply.status && failedWith(reply, "refused", "not-found")) return { refusal: reply, warnings: [] };
    throw reply;
  };
  if (mode === "client-side") {
    const request = clientSideRequest(apply.manifest, apply.target, !patchesLikeHelm(apply.applier));
    if (request.kind !== "request") {
      const refusal = new ClusterError("refused", "No client-side patch can be built for this object.");
      return { conflicts: [], refusal, warnings: [] };
    }
    // kubectl sends no empty patch, so not even admission gets to change the object.
    if (isEmptyCollection(request.body)) return { conflicts: [], result: apply.target.live, warnings: [] };
    return { conflicts: [], ...(await send(request.body, { type: request.type })) };
  }
  const plain = await send(apply.manifest, {});
  const conflicts = plain.refusal ? conflictsIn(plain.refusal) : [];
  return { conflicts, ...(conflicts.length > 0 ? await send(apply.manifest, { force: true }) : plain) };
}
