import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { itemsOf } from "../../server/src/check/check";
import { chooseContext, loadKubeconfig } from "../../server/src/cluster/kubeconfig/kubeconfig";
import { LiveCluster } from "../../server/src/cluster/live/live-cluster";
import { readManifest } from "../../server/src/manifest/manifest-file";
import { draftApply } from "../../server/src/operations/apply/apply";
import { commit } from "../../server/src/operations/commit";
import { draftRelease } from "../../server/src/operations/ownership/release";
import type { WriteDraft } from "../../server/src/operations/write-draft";
import { inputOfText } from "../../server/src/sources/registry";
import { test } from "../support/fixtures";
import { configMap, deployment, imageOf } from "../support/objects";
import type { Sandbox } from "../support/sandbox";

function connect(box: Sandbox) {
  return new LiveCluster(chooseContext(loadKubeconfig([box.kubeconfig]), undefined), { env: box.env });
}

async function preview(cluster: LiveCluster, object: object): Promise<WriteDraft> {
  const items = itemsOf([inputOfText("-", readManifest(JSON.stringify(object)))]);
  const [draft] = await draftApply(cluster, items, { flags: { manager: "ci" }, settings: {}, mode: "auto" }, "all");
  expect(draft.kind).toBe("ready");
  return draft as WriteDraft;
}

type Race = (box: Sandbox, object: any) => Promise<unknown>;
const remove: Race = async (box, object) => box.api.must("DELETE", await box.urlOf(object));

// The preview shows `forced` going from "theirs" and `mine` from "old", both to "new", and `dropped` going away.
const HARMFUL: Record<string, Race> = {
  "changes the forced field again": (box, object) => box.patch(object, "racer", { data: { forced: "raced" } }),
  "takes a field that the preview left alone": (box, object) => box.patch(object, "racer", { data: { same: "raced" } }),
  "takes the changing field": (box, object) => box.patch(object, "racer", { data: { mine: "raced" } }),
  "writes under the same name": (box, object) =>
    box.apply({ ...object, data: { mine: "raced", same: "raced", dropped: "raced" } }, "ci"),
  "deletes the object": remove,
  "deletes it and creates it anew": (box, object) =>
    remove(box, object).then(() => box.apply({ ...object, data: { forced: "raced" } }, "racer")),
};
const HARMLESS: Record<string, Race> = {
  "adds a key": (box, object) => box.patch(object, "racer", { data: { other: "raced" } }),
  "adds a label": (box, object) => box.patch(object, "racer", { metadata: { labels: { seen: "raced" } } }),
};

test("in 200 races between preview and write, only what was shown is overwritten", async ({ box, proxy }) => {
  const cluster = connect(box);
  const races = { ...HARMFUL, ...HARMLESS };
  // The second writer comes right after the preview, or at the last moment: with the first or second request on its way.
  const rounds = fc.sample(fc.tuple(fc.constantFrom(...Object.keys(races)), fc.constantFrom(0, 1, 2)), {
    seed: 1,
    numRuns: 200,
    unbiased: true,
  });
  for (const [round, [name, moment]] of rounds.entries()) {
    const object = configMap({ mine: "old", same: "same", dropped: "old" }, `round-${round}`);
    await box.apply(object, "ci");
    await box.patch(object, "other", { data: { forced: "theirs" } });
    const draft = await preview(cluster, { ...object, data: { mine: "new", same: "same", forced: "new" } });

    let raced: any = "not yet";
    const race = async () => void (raced = await races[name](box, object).then(() => box.live(object)));
    let writes = 0;
    proxy.intercept = async ({ isWrite }) => void (isWrite && ++writes === moment && (await race()));
    if (moment === 0) await race();
    if (moment === 2) await box.patch(object, "bystander", { metadata: { annotations: { touched: "yes" } } });
    const [{ state }] = await commit(cluster, [draft]);

    const live = await box.live(object);
    expect(raced, name).not.toBe("not yet");
    if (name in HARMFUL) expect([name, state === "written", live]).toEqual([name, false, raced]);
    else
      expect([name, state, live.data, live.metadata.labels]).toEqual([
        name,
        "written",
        { ...raced.data, mine: "new", forced: "new", dropped: undefined },
        raced.metadata.labels,
      ]);
  }
  cluster.close();
});

test("an object that appears after a create was previewed is left alone", async ({ box }) => {
  const cluster = connect(box);
  const draft = await preview(cluster, configMap({ level: "info" }));
  const theirs = await box.apply(configMap({ level: "debug" }), "ci");
  expect(await commit(cluster, [draft])).toMatchObject([{ state: "changed" }]);
  expect(await box.live(configMap({}))).toEqual(theirs);
  cluster.close();
});

test("under constant status churn, applies and releases succeed and lose no status", async ({ box }) => {
  const cluster = connect(box);
  const web = deployment();
  await box.apply(web, "ci");
  let [churning, updates] = [true, 0];
  const churn = (async () => {
    for (; churning; await sleep(15)) await box.patch(web, "controller", { status: { replicas: ++updates } }, "status");
  })();
  try {
    for (let round = 0; round < 25; round++) {
      const apply = await preview(cluster, deployment({ image: `web:${round}` }));
      await sleep(30);
      expect(await commit(cluster, [apply])).toMatchObject([{ state: "written" }]);
      const release = await draftRelease(
        cluster,
        { apiVersion: "apps/v1", kind: "Deployment", namespace: box.namespace, name: "web" },
        "ci",
        [".spec.replicas"],
      );
      await sleep(30);
      expect(await commit(cluster, [release])).toMatchObject([{ state: "written" }]);
    }
  } finally {
    churning = false;
    await churn;
    cluster.close();
  }
  const live = await box.live(web);
  expect([imageOf(live), live.status.replicas, await box.owners(web)]).toEqual([
    "web:24",
    updates,
    ["ci", "controller"],
  ]);
});
