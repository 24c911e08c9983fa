import fs from "node:fs";
import pidusage from "pidusage";
import { expect, test, vi } from "vitest";
import { runToEnd } from "../../server/src/system/child-process";

// A descriptor that is closed during a read is closed again later, when its number belongs to a pipe or a socket.
test("the watch on a program's memory closes no descriptor between its readings", async ({ onTestFinished }) => {
  // The readings of earlier tests must not expire during this one.
  pidusage.clear();
  const close = vi.spyOn(fs, "close");
  onTestFinished(() => close.mockRestore());
  const options = { env: process.env, timeoutMs: 60_000, onErrorOutput: () => {} };
  const outcome = await runToEnd(process.execPath, ["-e", "setTimeout(() => console.log('done'), 1500)"], options);
  expect(outcome).toEqual({ kind: "succeeded", output: "done\n" });
  expect(close).not.toHaveBeenCalled();
});
