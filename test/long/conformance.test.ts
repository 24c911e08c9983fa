// test/cluster runs the same cases on the current release, through the command line.
import { describe, inject, test } from "vitest";
import { CASE_NAMES } from "../conformance/case";
import { judgeCommandLine, judgeLanguageServer, stageCases } from "../conformance/runner";
import { oldestKubernetesPrograms, orSkip } from "../support/programs";

const programs = inject("render") && (await orSkip("the tests of the oldest Kubernetes", oldestKubernetesPrograms()));
const play = stageCases(programs);

describe.skipIf(!programs).concurrent("conformance on the oldest Kubernetes, through both front ends", () => {
  test.for(CASE_NAMES)("%s", async (name) => {
    const played = await play(name);
    await judgeCommandLine(played);
    await judgeLanguageServer(played);
  });
});
