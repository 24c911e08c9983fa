import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { checkWorkspace } from "../../../server/src/features/problems";
import { UNATTENDED } from "../../../server/src/system/jobs";
import { MemoryEditor } from "../../support/memory-editor";
import { configMap } from "../../support/objects";
import { eventually, writeFiles } from "../../support/process";

test("Check Workspace can be cancelled while the cluster keeps it waiting", async () => {
  const { root, workspace, staging } = new MemoryEditor();
  writeFiles(root, { "map.yaml": stringify(configMap({ a: "1" })) });
  staging.hold({ verb: "get" });
  const stop = new AbortController();
  const message = checkWorkspace(workspace, [join(root, "map.yaml")], { ...UNATTENDED, signal: stop.signal });
  await eventually(() => expect(staging.requestsLike({ verb: "get" })).toHaveLength(1));
  stop.abort();
  expect(await message).toBe("The check was cancelled.");
});
