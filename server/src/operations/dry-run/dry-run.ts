import { arrayAt, field, stringAt, type Json } from "../../base/json";
import { isEmptyCollection } from "../../base/zero-values";
import type { Cluster, WriteOptions } from "../../cluster/cluster";
import { attempt, ClusterError, failedWith } from "../../cluster/failure";
import { withOwners } from "../../fields/managed-fields";
import type { ApplyContext } from "../../findings/apply-context";
import type { DryRun, ServerConflict } from "../../findings/rule";
import { twoWayMergePatch } from "../../predict/client-side/merge-patch";
import { clientSideRequest } from "../../predict/client-side/request";
import type { Outcome } from "../../predict/prediction";

export function conflictsIn({ status }: ClusterError): ServerConflict[] {
  return arrayAt(status, "details", "causes")
    .filter((cause) => field(cause, "reason") === "FieldManagerConflict")
    .map((cause) => {
      const [, name = ""] = /"((?:[^"\\]|\\.)*)"/.exec(stringAt(cause, "message") ?? "") ?? [];
      return { path: stringAt(cause, "field") ?? "", manager: name.replace(/\\(["\\])/g, "$1") };
    });
}

/** Asks the server what the apply would do. Rejects only if it gives no answer about the object. */
export async function dryRun(cluster: Cluster, apply: ApplyContext, predicted?: Outcome): Promise<DryRun> {
  const { manager, mode } = apply.applier;
  const { live, helmPatch, isLenient, absorbed, takeover } = apply.target;
  const send = async (body: Json, options: Partial<WriteOptions>): Promise<Omit<DryRun, "conflicts">> => {
    const reply = await attempt(cluster.write(apply.ref, body, { type: "apply", manager, dryRun: true, ...options }));
    if (!(reply instanceof ClusterError)) return { result: reply.body, warnings: reply.warnings };
    if (reply.status && failedWith(reply, "refused", "not-found")) return { refusal: reply, warnings: [] };
    throw reply;
  };
  if (mode === "client-side") {
    const request = clientSideRequest(apply.manifest, apply.target);
    if (request.kind !== "request") {
      const refusal = new ClusterError("refused", "No client-side patch can be built for this object.");
      return { conflicts: [], refusal, warnings: [] };
    }
    // kubectl sends no empty patch, so not even admission gets to change the object.
    if (isEmptyCollection(request.body)) return { conflicts: [], result: live, warnings: [] };
    return {
      conflicts: [],
      ...(await send(request.body, { type: request.type, ...((helmPatch ?? isLenient) && { lenient: true }) })),
    };
  }
  const plain = await send(apply.manifest, {});
  const conflicts = plain.refusal ? conflictsIn(plain.refusal) : [];
  if ((absorbed || takeover) && live && predicted) {
    const own = absorbed ?? takeover?.entries.filter((entry) => entry.manager === manager) ?? [];
    // No dry run can merge entries first. So the predicted object is sent, for the server to validate and fill in.
    const answer = await send(twoWayMergePatch(live, predicted.result), { type: "merge" });
    return {
      ...answer,
      conflicts: conflicts.filter((conflict) => !own.some((entry) => entry.manager === conflict.manager)),
      result: answer.result && withOwners(answer.result, predicted.owners),
    };
  }
  return { conflicts, ...(conflicts.length > 0 ? await send(apply.manifest, { force: true }) : plain) };
}
