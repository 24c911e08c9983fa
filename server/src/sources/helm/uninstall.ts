import type { ClusterReader } from "../../cluster/reader";
import { NOTHING_DELETED, type Deletions } from "../source";
import type { Gap } from "../unchecked";
import { isKept } from "./record/marks";
import { PastObjects } from "./record/past-objects";
import { RecordStore, type RecordName } from "./record/record";
import { historyIn } from "./render/build-release";

/** What an uninstall deletes. A controller has no `env`, since the user's HELM_DRIVER is not its own. Rejects with a ClusterError. */
export async function uninstall(
  name: RecordName,
  reader: ClusterReader,
  env: NodeJS.ProcessEnv = {},
): Promise<Deletions | Gap> {
  const history = await historyIn(RecordStore.open(reader, env), name);
  if (history.kind === "none") return NOTHING_DELETED;
  if (history.kind === "unreadable")
    return { cause: history.mayPass ? "request" : "helm-record", reason: history.reason };
  const past = new PastObjects(history.last.manifest, history.last.namespace, await reader.resources());
  // Unlike an upgrade, an uninstall goes by the annotation in the stored manifest.
  return { dropped: past.droppedBy([]), spares: (live) => isKept(past.find(live)) };
}
