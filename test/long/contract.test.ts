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

test("the language server still answers fieldwise/check, and gives other editors what the docs promise", async ({
  box,
}) => {
  expect(lostFacts(released.languageServer, await languageServerFacts(CLI, box))).toEqual([]);
});
