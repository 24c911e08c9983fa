import { ok } from "node:assert";
import { duration, peakMegabytes, sideBySide, timed } from "./measure";
import type { Rig } from "./rig";
import { faster, row } from "./table";
import { asYaml } from "./workload";

export async function checkRows(rig: Rig): Promise<void> {
  const { box, check, dryRun, counter } = rig;
  for (const [index, object] of (await rig.thousand()).entries()) box.write(`files/${index}.yaml`, asYaml([object]));

  // Both tools keep a cache on disk, which is filled before each measurement.
  const warm = () => sideBySide(1, check("1000.yaml"), dryRun("1.yaml"));
  await warm();
  const [one, kubectlOne] = await sideBySide(21, check("1.yaml"), dryRun("1.yaml"));
  row(
    "`check`, one object",
    `${duration(one)} against ${duration(kubectlOne)}: ${(one / kubectlOne).toFixed(2)}× kubectl's time`,
    "at most 1.4×",
    one / kubectlOne <= 1.4,
  );
  const [local, kubectlLocal] = await sideBySide(3, check("1000.yaml"), dryRun("1000.yaml"));
  row("`check`, 1,000 objects, loopback", faster(local, kubectlLocal), "5×", kubectlLocal / local >= 5);

  rig.use(counter.url);
  counter.seen.length = 0;
  await check("1000.yaml")();
  const requests = counter.seen.length;
  rig.use(rig.link.url);
  await warm();
  const [[remote], kubectlRemote] = [await sideBySide(5, check("1000.yaml", "plan")), await timed(dryRun("1000.yaml"))];
  row(
    "`plan`, 1,000 objects, 30 ms",
    `${faster(remote, kubectlRemote)}; ${requests} requests with no cache`,
    "35×; at most 30 requests",
    kubectlRemote / remote >= 35 && requests <= 30,
  );

  const [files, diff] = await sideBySide(
    1,
    check("files"),
    rig.kubectl("diff --server-side --concurrency=16 -f files"),
  );
  row("1,000 files, 30 ms, against `kubectl diff --server-side --concurrency=16`", faster(files, diff));
  await rig.deploy(
    "spread.yaml",
    rig.workload(1000, (index) => `spread-${Math.floor(index / 10)}`),
  );
  const [[spread], kubectlSpread] = [
    await sideBySide(5, check("spread.yaml", "plan")),
    await timed(dryRun("spread.yaml")),
  ];
  row(
    "`plan`, 1,000 objects in 100 namespaces, 30 ms",
    faster(spread, kubectlSpread),
    "25×",
    kubectlSpread / spread >= 25,
  );
}

/** The same file for both commands. As the administrator, the plan also dry-runs its ten changes. */
export async function planRows({ box, link, plane, thousand, use }: Rig): Promise<void> {
  const objects = structuredClone(await thousand());
  for (const { spec } of objects.filter(({ kind }) => kind === "Deployment").slice(0, 10))
    spec.template.spec.containers[0].image += "-next";
  box.write("ten-changes.yaml", asYaml(objects));
  for (const [where, server] of Object.entries({ loopback: plane.server, "30 ms": link.url })) {
    use(server);
    for (const user of ["viewer", "admin"]) {
      const run = (command: string) => async () => {
        const { code, stdout, stderr } = await box.fieldwise(`${command} ten-changes.yaml --context ${user}`);
        ok(code === 0 && stdout.includes("10 to update"), stdout + stderr);
      };
      await run("check")();
      const [plan, check] = await sideBySide(11, run("plan"), run("check"));
      row(
        `\`plan\`, 1,000 objects with ten changes, ${where}, ${user === "viewer" ? "read-only" : "with dry runs"}`,
        `${duration(plan)} against ${duration(check)}: ${(plan / check).toFixed(2)}× the time of \`check\``,
        "at most 1.2×",
        plan / check <= 1.2,
      );
    }
  }
}

export async function largeCheckRows({ box, check, deploy, thousand, workload }: Rig): Promise<void> {
  await thousand();
  await deploy(
    "10000.yaml",
    workload(10_000, () => "ten-thousand"),
  );
  const megabytes = await peakMegabytes(box, check("10000.yaml"));
  const [large, small] = await sideBySide(3, check("10000.yaml"), check("1000.yaml"));
  row(
    "`check`, 10,000 objects",
    `${duration(large)}: ${(large / small).toFixed(1)}× the time of 1,000; ${megabytes.toFixed(0)} MB`,
    "at most 12×; under 600 MB",
    large / small <= 12 && megabytes < 600,
  );
}
