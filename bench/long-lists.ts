import { ok } from "node:assert";
import { LspClient } from "../test/support/lsp-client";
import { withVariables } from "../test/support/objects";
import type { Sandbox } from "../test/support/sandbox";
import { cpuDuring, cpuOfCommand, duration, mediansOf } from "./measure";
import type { Rig } from "./rig";
import { row } from "./table";

/** The processor time of each kind of work on a Deployment with that many variables, a tenth of which conflict. */
async function costsOf(box: Sandbox, count: number): Promise<Record<string, number>> {
  const [name, file] = [`long-${count}`, `long-${count}.yaml`];
  await box.apply(withVariables(Array(count).fill("live"), name), "hotfix");
  box.write(
    file,
    withVariables(
      Array.from({ length: count }, (_, i) => (i % 10 ? "live" : "mine")),
      name,
    ),
  );
  const command = (verb: string, exitCode: number) =>
    mediansOf(5, () =>
      cpuOfCommand(box, async (env) => {
        const { code, stderr } = await box.fieldwise(`${verb} ${file} --field-manager ci`, { env });
        ok(code === exitCode, stderr);
        return stderr;
      }),
    );
  const [check] = await command("check", 1);
  const [blame] = await command("blame", 0);

  const lsp = await LspClient.start(box, { fieldManager: "ci" }, { records: false });
  await lsp.open(file, box.read(file));
  const inServer = (action: () => Promise<void>) => mediansOf(9, () => cpuDuring(lsp.pid!, action));
  const [typing] = await inServer(async () => {
    ok((await lsp.replace(file, "value: mine", "value: mine-")).length === Math.ceil(count / 10));
  });
  const [view] = await inServer(async () => {
    const [{ fields }] = await lsp.request("fieldwise/managers", { uri: lsp.uri(file) });
    ok(fields.length > count);
  });
  await lsp.stop();
  return { "`check`": check, "`blame`": blame, typing, "the Ownership view": view };
}

export async function longListRows({ box }: Rig): Promise<void> {
  const [fixed, short, long] = [await costsOf(box, 1), await costsOf(box, 400), await costsOf(box, 4000)];
  for (const work of Object.keys(fixed)) {
    const [shortCost, longCost] = [short[work] - fixed[work], long[work] - fixed[work]];
    row(
      `A keyed list of 4,000 items against 400: ${work}`,
      `${duration(longCost)} against ${duration(shortCost)} of CPU: ${(longCost / shortCost).toFixed(1)}×`,
      "at most 12×",
      shortCost > 0 && longCost / shortCost <= 12,
    );
  }
}
