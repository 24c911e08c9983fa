// Short ways to call operations/ on an in-memory cluster.
import { expect } from "vitest";
import { identityOfRef } from "../../server/src/fields/identity";
import type { ApplyOptions } from "../../server/src/managers/applier";
import { draftApply } from "../../server/src/operations/apply/apply";
import type { Force } from "../../server/src/operations/apply/force";
import { commit } from "../../server/src/operations/commit";
import type { WriteDraft, Refusal } from "../../server/src/operations/write-draft";
import { UNATTENDED } from "../../server/src/system/jobs";
import { itemsIn } from "./in-memory";
import type { MemoryCluster } from "./memory-cluster";

export const AS_CI: ApplyOptions = { flags: { manager: "ci" }, settings: {}, mode: "auto" };

export function identityIn(cluster: MemoryCluster, object: object) {
  return identityOfRef(cluster.store.refOf(object));
}

export function previewApply(cluster: MemoryCluster, objects: string | object[], force: Force = []) {
  return draftApply(cluster, itemsIn(objects), AS_CI, force);
}

export function ready(drafts: (WriteDraft | Refusal)[]): WriteDraft[] {
  expect(drafts.flatMap((draft) => (draft.kind === "refused" ? draft.reasons : []))).toEqual([]);
  expect(drafts).not.toEqual([]);
  return drafts as WriteDraft[];
}

/** Commits the drafts, and gives the state in which each ended. */
export async function statesAfter(
  cluster: MemoryCluster,
  drafts: (WriteDraft | Refusal)[],
  signal = UNATTENDED.signal,
) {
  return (await commit(cluster, ready(drafts), { ...UNATTENDED, signal })).map(({ state }) => state);
}

/** Lets another writer get in just before the next matching requests. */
export function raceWith(cluster: MemoryCluster, verb: "dry-run" | "write", rival: () => unknown, times = 1): void {
  cluster.intercept(
    { verb },
    (_request, proceed) => {
      rival();
      return proceed();
    },
    times,
  );
}
