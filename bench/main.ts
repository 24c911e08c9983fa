// npm run bench: Fieldwise and kubectl side by side, on a real API server. docs/performance.md explains the rows.
import { ok } from "node:assert";
import { cpus } from "node:os";
import { startControlPlane } from "../test/support/control-plane";
import { LspClient } from "../test/support/lsp-client";
import { OVER_THE_LIMITS, runUnderSmallHeap } from "../test/support/oversized";
import { eventually, mustRun } from "../test/support/process";
import { kubernetesPrograms } from "../test/support/programs";
import { FaultProxy } from "../test/support/proxy";
import { Sandbox } from "../test/support/sandbox";
import { duration, median, peakMegabytes, residentMegabytes, sideBySide, timed } from "./measure";
import { scanAgainstKubectl } from "./scan";
import { slowLink } from "./slow-link";
import { asYaml, workload } from "./workload";

const plane = await startControlPlane(await kubernetesPrograms());
const box = await Sandbox.create(plane);
const link = await slowLink(plane.server, 30);
const counter = await FaultProxy.start(plane);
const use = (server: string) => box.configure({ server });

function row(work: string, measured: string, target = "", met?: boolean): void {
  console.log(`| ${work} | ${measured} | ${target} | ${met === undefined ? "" : met ? "met" : "MISSED"} |`);
  if (met === false) process.exitCode = 1;
}

function faster(ours: number, theirs: number): string {
  return `${duration(ours)} against ${duration(theirs)}: ${(theirs / ours).toFixed(1)}× faster`;
}

async function deploy(file: string, objects: any[]): Promise<void> {
  await Promise.all(
    [...new Set(objects.map(({ metadata }) => metadata.namespace))].map((name) => box.api.createNamespace(name)),
  );
  await Promise.all(objects.map((object) => box.api.apply(object, "kubectl")));
  box.write(file, asYaml(objects));
}

const kubectl = (args: string) => () =>
  mustRun(plane.kubectl, args.split(" "), { cwd: box.cwd, env: box.env, timeout: 900_000 });
const dryRun = (file: string) => kubectl(`apply --server-side --dry-run=server -f ${file}`);
const check =
  (file: string) =>
  async (env = {}) => {
    const { code, stdout, stderr } = await box.fieldwise(`check ${file}`, { env });
    ok(code === 0 && /: \d+ unchanged\.\n$/.test(stdout), stdout + stderr);
    return stderr;
  };

/** Types over one replica count, so that each keystroke raises or clears a conflict. */
async function typist(file: string) {
  const lsp = await LspClient.start(box, { fieldManager: "ci" }, { records: false });
  await lsp.open(file, box.read(file));
  const before = lsp
    .text(file)
    .slice(0, lsp.text(file).indexOf("replicas: 2", lsp.text(file).length / 2 - 1000) + "replicas: ".length)
    .split("\n");
  const start = { line: before.length - 1, character: before.at(-1)!.length };
  let strokes = 0;
  const type = async (amount: number) => {
    const samples = [];
    for (let i = 0; i < amount; i++) {
      let sentAt = 0;
      const digit = ++strokes % 2 === 0 ? 2 : 3 + (strokes % 7);
      const diagnostics = await lsp.change(
        file,
        { start, end: { ...start, character: start.character + 1 } },
        String(digit),
        () => (sentAt = performance.now()),
      );
      samples.push(performance.now() - sentAt);
      ok(diagnostics.length === (digit === 2 ? 0 : 1));
    }
    return median(samples);
  };
  return { lsp, type };
}

async function keystrokes(file: string, label: string, kubectlTime: number, factor: number): Promise<void> {
  use(counter.url);
  const { lsp, type } = await typist(file);
  await eventually(() => ok(counter.watches.size > 0));
  await type(20);
  counter.seen.length = 0;
  const time = await type(200);
  const requests = counter.seen.length;
  row(
    `Keystroke to diagnostics, ${label}`,
    `${faster(time, kubectlTime)}; ${requests} requests`,
    `${factor}× kubectl on one object; no request`,
    kubectlTime / time >= factor && requests === 0,
  );
  await lsp.stop();
}

try {
  console.log(
    `${cpus().length} × ${cpus()[0].model}, Node ${process.version}, Kubernetes ${(await box.api.must("GET", "/version")).gitVersion}\n`,
  );
  console.log("| Work | Measured | Target | |\n| --- | --- | --- | --- |");
  const thousand = workload(1000, () => "thousand");
  await deploy("1000.yaml", thousand);
  box.write("1.yaml", asYaml(thousand.slice(0, 1)));
  for (const [index, object] of thousand.entries()) box.write(`files/${index}.yaml`, asYaml([object]));

  // Both tools keep a cache on disk, which is filled before each measurement.
  const warm = () => sideBySide(1, check("1000.yaml"), dryRun("1.yaml"));
  await warm();
  const [one, kubectlOne] = await sideBySide(15, check("1.yaml"), dryRun("1.yaml"));
  row(
    "`check`, one object",
    `${duration(one)} against ${duration(kubectlOne)}: ${(one / kubectlOne).toFixed(1)}× kubectl's time`,
    "at most 2.5×",
    one / kubectlOne <= 2.5,
  );
  const [local, kubectlLocal] = await sideBySide(3, check("1000.yaml"), dryRun("1000.yaml"));
  row("`check`, 1,000 objects, loopback", faster(local, kubectlLocal), "2.5×", kubectlLocal / local >= 2.5);

  use(counter.url);
  await check("1000.yaml")();
  const requests = counter.seen.length;
  use(link.url);
  await warm();
  const [[remote], kubectlRemote] = [await sideBySide(3, check("1000.yaml")), await timed(dryRun("1000.yaml"))];
  row(
    "`check`, 1,000 objects, 30 ms",
    `${faster(remote, kubectlRemote)}; ${requests} requests with no cache`,
    "20×; at most 30 requests",
    kubectlRemote / remote >= 20 && requests <= 30,
  );
  row(
    "1,000 files, 30 ms, against `kubectl diff --server-side --concurrency=16`",
    faster(
      ...((await sideBySide(1, check("files"), kubectl("diff --server-side --concurrency=16 -f files"))) as [
        number,
        number,
      ]),
    ),
  );
  await deploy(
    "spread.yaml",
    workload(1000, (index) => `spread-${index % 100}`),
  );
  row(
    "1,000 objects in 100 namespaces, 30 ms",
    faster(...((await sideBySide(1, check("spread.yaml"), dryRun("spread.yaml"))) as [number, number])),
  );

  await keystrokes("1.yaml", "one object", kubectlOne, 30);
  await keystrokes("1000.yaml", "1,000 objects", kubectlOne, 15);
  use(plane.server);
  const { lsp, type } = await typist("1000.yaml");
  const sizes = [];
  for (let i = 0; i < 20; i++) sizes.push((await type(500), residentMegabytes(lsp.pid!)));
  await lsp.stop();
  const [early, late, peak] = [Math.max(...sizes.slice(0, 10)), Math.max(...sizes.slice(10)), Math.max(...sizes)];
  row(
    "Language server, 1,000 objects, 10,000 edits",
    `at most ${early.toFixed(0)} MB in the first half, ${late.toFixed(0)} MB in the second`,
    "under 250 MB, and flat",
    peak < 250 && late < early * 1.1,
  );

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

  const scan = await scanAgainstKubectl(box);
  row(
    `\`scan -A\`, ${scan.objects.toLocaleString("en")} objects, against \`kubectl get -A -o json --show-managed-fields\``,
    `${faster(scan.ours, scan.theirs)}; ${scan.megabytes.toFixed(0)} MB`,
    "3×; under 200 MB",
    scan.theirs / scan.ours >= 3 && scan.megabytes < 200,
  );

  const refusals = [];
  for (const text of OVER_THE_LIMITS.map((input) => input.text()))
    refusals.push(await timed(async () => ok((await runUnderSmallHeap(box.home, text)).code === 1)));
  row(
    `Slowest refusal of ${refusals.length} oversized inputs, 512 MB heap`,
    duration(Math.max(...refusals)),
    "within 5 s",
    Math.max(...refusals) < 5000,
  );
} finally {
  link.close();
  counter.close();
  await plane.stop();
}
process.exit();
