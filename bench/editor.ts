import { ok } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { LspClient, RESOLVES_EDITS } from "../test/support/lsp-client";
import { widgets, withVariables } from "../test/support/objects";
import type { Sandbox } from "../test/support/sandbox";
import { cpuDuring, duration } from "./measure";
import type { Rig } from "./rig";
import { row } from "./table";

async function openedAsCi(box: Sandbox, file: string): Promise<LspClient> {
  const lsp = await LspClient.start(box, { fieldManager: "ci" }, { records: false, capabilities: RESOLVES_EDITS });
  await lsp.open(file, box.read(file));
  return lsp;
}

async function costOfCodeActions(box: Sandbox, conflicts: number): Promise<number> {
  const name = `conflicts-${conflicts}`;
  await box.apply(withVariables(Array(conflicts).fill("live"), name), "hotfix");
  box.write("conflicts.yaml", withVariables(Array(conflicts).fill("mine"), name));
  const lsp = await openedAsCi(box, "conflicts.yaml");
  const cost = await cpuDuring(lsp.pid!, async () => {
    const actions = await lsp.actions("conflicts.yaml", "value: mine");
    ok(actions.some(({ title }) => title.includes(String(conflicts))));
  });
  await lsp.stop();
  return cost;
}

async function codeActionRow(box: Sandbox): Promise<void> {
  const [few, many] = [await costOfCodeActions(box, 100), await costOfCodeActions(box, 1000)];
  row(
    "One code-action request, 100 conflicts",
    `${duration(few)} of CPU; ${(many / few).toFixed(1)}× that for 1,000`,
    "linear",
    many / few <= 12,
  );
}

async function hintRow(box: Sandbox): Promise<void> {
  const described = { type: "string", description: "word ".repeat(32) };
  const properties = Object.fromEntries(Array.from({ length: 5500 }, (_, i) => [`field${i}`, { ...described }]));
  await box.apply(widgets("bench").crd, "installer");
  box.write("crd.yaml", widgets("bench", properties).crd);
  const lsp = await openedAsCi(box, "crd.yaml");
  const start = lsp.positionOf("crd.yaml", "word");
  const typeTwenty = async (afterEachKey: () => unknown) => {
    const answers = [];
    for (const key of "twenty-keys-in-a-row") {
      void lsp.change("crd.yaml", { start, end: start }, key);
      answers.push(afterEachKey());
      await sleep(100);
    }
    await Promise.all([...answers, lsp.check("crd.yaml")]);
  };
  const askForHints = async () => ok((await lsp.hints("crd.yaml", 60)).join().includes("installer"));
  await typeTwenty(() => undefined);
  const alone = await cpuDuring(lsp.pid!, () => typeTwenty(() => undefined));
  const hinted = await cpuDuring(lsp.pid!, () => typeTwenty(askForHints));
  await lsp.stop();
  row(
    `Typing in a ${(box.read("crd.yaml").length / 1e6).toFixed(1)} MB CRD, with hint requests`,
    `${duration(hinted)} against ${duration(alone)} of CPU for typing alone: ${(hinted / alone).toFixed(1)}×`,
    "at most 3×",
    hinted / alone <= 3,
  );
}

export async function editorRows({ box }: Rig): Promise<void> {
  await codeActionRow(box);
  await hintRow(box);
}
