import { rmSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { OVER_THE_LIMITS, runUnderSmallHeap } from "../support/oversized";
import { temporaryFolder } from "../support/process";

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

test.each(OVER_THE_LIMITS)("$name is refused under a 512 MB heap", async ({ text, message }) => {
  const { code, stdout } = await runUnderSmallHeap(folder, text());
  expect([code, JSON.parse(stdout).objects[0].findings[0].message]).toEqual([1, expect.stringContaining(message)]);
});
