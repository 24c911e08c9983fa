import { ClusterError } from "./failure";
import type { ClusterReader, Origin } from "./reader";

/** A reader that answers everything with the reason why there is no cluster, so that each object is `unknown`. */
export function noCluster(error: ClusterError, origin: Origin = { context: "", namespace: "default" }): ClusterReader {
  const refuse = (): Promise<never> => Promise.reject(error);
  return { origin, version: refuse, resources: refuse, definitions: refuse, get: refuse, list: refuse };
}

export function readerOrReason<Reader extends ClusterReader>(open: () => Reader): Reader | ClusterReader {
  try {
    return open();
  } catch (error) {
    if (error instanceof ClusterError) return noCluster(error);
    throw error;
  }
}
