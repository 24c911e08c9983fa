// The parts of the released contract that need no cluster. test/long has the flags, and test/cluster the rest.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { collectionPath, objectPath } from "../../server/src/cluster/api-paths";
import { openSnapshot } from "../../server/src/cluster/snapshots/snapshot";
import { lostFacts, releasedContract } from "../support/contract/contract";
import { extensionFacts } from "../support/contract/extension";

test("every documented setting and command is declared, and the extension registers each command", () => {
  expect(lostFacts(releasedContract().extension, extensionFacts(resolve(".")))).toEqual([]);
});

test("the released example snapshot gives back everything that it holds", async () => {
  const file = "test/fixtures/snapshot-v1.json";
  const recorded = JSON.parse(readFileSync(file, "utf8"));
  const snapshot = openSnapshot(file);
  const resources = await snapshot.resources();
  const inShop = (apiVersion: string, kind: string) => ({
    resource: resources.find((resource) => resource.apiVersion === apiVersion && resource.kind === kind)!,
    namespace: "shop",
  });
  const web = { ...inShop("apps/v1", "Deployment"), name: "web" };
  const autoscalers = inShop("autoscaling/v2", "HorizontalPodAutoscaler");

  expect(snapshot.origin).toMatchObject({ context: "example", namespace: "shop", recordedAt: recorded.recordedAt });
  expect(await snapshot.version()).toBe(recorded.kubernetes);
  expect(resources).toMatchObject(recorded.resources);
  expect({ [objectPath(web)]: await snapshot.get(web) }).toEqual(recorded.objects);
  expect({ [collectionPath(autoscalers)]: await snapshot.list(autoscalers) }).toEqual(recorded.lists);
  expect({ "apps/v1": await snapshot.definitions("apps/v1", "Deployment") }).toEqual(recorded.schemas);
});
