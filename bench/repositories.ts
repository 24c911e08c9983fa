// Repositories that are large in one way: in their number of charts, in one chart, or in files that are no manifests.
import { ok } from "node:assert";
import { resolve } from "node:path";
import { commit, initRepository, runIn } from "../test/controllers/replay";
import { configMap } from "../test/support/objects";
import { CLI, type Sandbox } from "../test/support/sandbox";
import { cpuOfProgram, duration, mediansOf, peakMegabytes } from "./measure";
import type { Rig } from "./rig";
import { newBox, writeKustomization } from "./sources";
import { row } from "./table";

const fieldwise = (...args: string[]) => [process.execPath, CLI, ...args];

async function addCharts(box: Sandbox, from: number, to: number): Promise<void> {
  for (let index = from; index < to; index++) {
    const [name, folder] = [`app-${index}`, `charts/${index}`];
    box.write(`${folder}/Chart.yaml`, { apiVersion: "v2", name, version: "0.1.0" });
    box.write(`${folder}/values.yaml`, { mode: "calm" });
    box.write(`${folder}/templates/settings.yaml`, configMap({ mode: "{{ .Values.mode }}" }, name));
    await runIn(box, "helm", ["install", name, folder]);
  }
  await commit(box);
}

export async function manyChartsRows(rig: Rig): Promise<void> {
  const box = await newBox(rig);
  await initRepository(box);
  const requestsOf = async (args: string[], objects: number) => {
    box.configure({ server: rig.counter.url });
    rig.counter.seen.length = 0;
    const { code, verdicts } = await box.check(args);
    ok(code === 0 && verdicts.length === objects);
    box.configure();
    return rig.counter.seen.map(({ url }) => url);
  };
  await addCharts(box, 0, 10);
  const few = (await requestsOf([], 10)).length;
  await addCharts(box, 10, 100);
  const many = (await requestsOf([], 100)).length;
  row(
    "100 charts with a release each, against 10",
    `${many} requests against ${few}: ${(many / few).toFixed(1)}×`,
    "at most 12×",
    many / few <= 12,
  );

  box.write("charts/7/values.yaml", { mode: "loud" });
  const recordsRead = async () =>
    new Set((await requestsOf(["--since", "HEAD"], 1)).filter((url) => url.includes("/sh.helm.release."))).size;
  const warm = await recordsRead();
  box.env.XDG_CACHE_HOME = resolve(box.home, "empty-cache");
  row(
    "The same with `--since`, after an edit in one",
    `reads the records of ${warm} release; of ${await recordsRead()} with no cache`,
    "only that release's",
    warm === 1,
  );
}

export async function largeChartRows(rig: Rig, chart: string | undefined): Promise<void> {
  if (chart === undefined) return row("A large chart", "not measured: name one with --chart");
  const box = await newBox(rig);
  await runIn(box, "helm", ["install", "large", resolve(chart), "--no-hooks"]);
  const args = ["--helm", resolve(chart), "--release", "large"];
  const measure = async (what: string, findings: number, target: number) => {
    const checked = await box.check(args);
    ok(checked.findings.length === findings && checked.findings.every(({ lineConfirmed }) => lineConfirmed !== false));
    const [ours, helm] = await mediansOf(
      3,
      () => cpuOfProgram(box, fieldwise("check", ...args), checked.code),
      () => cpuOfProgram(box, ["helm", "upgrade", "large", resolve(chart), "--dry-run=server"]),
    );
    row(
      `A chart of ${checked.verdicts.length} objects, ${what}, against Helm's server dry run`,
      `${duration(ours)} against ${duration(helm)} of CPU: ${(ours / helm).toFixed(1)}×`,
      `at most ${target}×`,
      ours / helm <= target,
    );
  };
  await measure("no finding", 0, 1.5);
  const [first, second] = (await box.kubectl("get deployments -o name")).split("\n");
  await box.kubectl(["scale", first, "--replicas=7"]);
  await box.kubectl(["scale", second, "--replicas=7"]);
  await measure("two findings", 2, 3);
}

/** Some 2 MB of the cluster's own OpenAPI document. */
async function openApiOf(box: Sandbox): Promise<string> {
  const whole = JSON.parse(await box.kubectl("get --raw /openapi/v2"));
  const paths = Object.entries(whole.paths);
  const withPaths = (count: number) => JSON.stringify({ ...whole, paths: Object.fromEntries(paths.slice(0, count)) });
  let count = paths.length;
  while (count > 0 && withPaths(count).length > 2.1e6) count -= 10;
  return withPaths(Math.max(count, 0));
}

export async function schemaRows(rig: Rig): Promise<void> {
  const [plain, withSchemas] = [await newBox(rig), await newBox(rig)];
  const schema = await openApiOf(plain);
  for (let index = 0; index < 5; index++) withSchemas.write(`schemas/${index}/swagger.json`, schema);
  for (const box of [plain, withSchemas]) {
    box.write("base/map.yaml", configMap({ mode: "calm" }));
    writeKustomization(box, "base", { resources: ["map.yaml"] });
    writeKustomization(box, "prod", { resources: ["../base"] });
    await box.kubectl("apply --server-side -k prod");
    await initRepository(box);
    await commit(box);
    ok((await box.check([])).verdicts.join() === "unchanged");
  }
  const [without, beside] = await mediansOf(
    9,
    ...[plain, withSchemas].map((box) => () => cpuOfProgram(box, fieldwise("check"))),
  );
  const megabytes = await peakMegabytes(
    withSchemas,
    async (env) => (await withSchemas.fieldwise("check", { env })).stderr,
  );
  row(
    `A repository that also holds five OpenAPI files of ${(schema.length / 1e6).toFixed(1)} MB`,
    `${duration(beside)} against ${duration(without)} of CPU: ${(beside / without).toFixed(2)}×; ${megabytes.toFixed(0)} MB`,
    "at most 1.5×",
    beside / without <= 1.5,
  );
}
