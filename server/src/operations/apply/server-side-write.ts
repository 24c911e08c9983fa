import { stringAt, type JsonObject } from "../../base/json";
import { withValue } from "../../base/json-edits";
import type { Cluster } from "../../cluster/cluster";
import { attempt, ClusterError } from "../../cluster/failure";
import { LAST_APPLIED_POINTER } from "../../fields/last-applied";
import type { Message } from "../../findings/advice/remedy";
import type { ApplyContext } from "../../findings/apply-context";
import { ANNOTATION_KEEPER, KUBECTL } from "../../managers/client-side-entries";
import { addressedTo, boundTo, despiteStatusChanges } from "../bound-write";

export interface ServerSideChange {
  readonly apply: ApplyContext;
  /** The dry run of the apply. */
  readonly after: JsonObject;
  readonly force: boolean;
}

/** Sends the apply, bound to `live`. Resolves to a warning, if there is one. */
export async function sendServerSide(
  cluster: Cluster,
  { apply, after, force }: ServerSideChange,
  live: JsonObject | undefined,
): Promise<Message | undefined> {
  const { ref } = apply;
  const { manager } = apply.applier;
  const options = { type: "apply", manager, dryRun: false, force } as const;
  const reply = await cluster.write(ref, boundTo(apply.manifest, live), options);
  const record = stringAt(after, ...LAST_APPLIED_POINTER);
  if (manager !== KUBECTL || record === undefined) return undefined;

  // For `kubectl` the server copies the request into the annotation, with the uid and resourceVersion that bind it.
  const body = addressedTo(ref, withValue({}, LAST_APPLIED_POINTER, record));
  const asKeeper = { ...options, manager: ANNOTATION_KEEPER, force: true };
  const restore = async (now: JsonObject): Promise<JsonObject> =>
    (await cluster.write(ref, boundTo(body, now), asKeeper)).body;
  const restored = await attempt(despiteStatusChanges(cluster, ref, reply.body, restore));
  if (!(restored instanceof ClusterError)) return undefined;
  const left = "Its last-applied annotation may still hold a resourceVersion, which breaks a client-side apply.";
  return { message: `${left} Apply again to repair that. ${restored.message}` };
}
