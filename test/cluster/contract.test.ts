import { expect } from "vitest";
import { lostFacts, releasedContract } from "../support/contract/contract";
import { languageServerFacts } from "../support/contract/language-server";
import { reportFacts } from "../support/contract/reports";
import { renderTest as test } from "../support/fixtures";
import { CLI } from "../support/sandbox";

const released = releasedContract();

test("every released exit code, finding code, verdict and key of the report is still given", async ({ box }) => {
  expect(lostFacts(released.reports, await reportFacts(CLI, box))).toEqual([]);
});

test("every released request and notification of the language server still has its keys", async ({ box }) => {
  expect(lostFacts(released.languageServer, await languageServerFacts(CLI, box))).toEqual([]);
});
