import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { MemoryEditor } from "../../support/memory-editor";
import { configMap } from "../../support/objects";
import { eventually, writeFiles } from "../../support/process";

test("Check Workspace can be cancelled while the cluster keeps it waiting", async () => {
  const { root, workspace, staging, clock } = new MemoryEditor();
  writeFiles(root, { "map.yaml": stringify(configMap({ a: "1" })) });
  staging.hold({ verb: "get" });
  let isCancelled = false;
  const message = workspace.check.run(
    [join(root, "map.yaml")],
    () => isCancelled,
    () => {},
  );
  await eventually(() => expect(staging.requestsLike({ verb: "get" })).toHaveLength(1));
  isCancelled = true;
  await clock.advance(1000);
  expect(await message).toBe("Cancelled after 0 objects.");
});
