import { ok } from "node:assert";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installFlux, kustomization } from "../test/controllers/flux";
import { commit, groupOf, initRepository, remoteOf, runIn } from "../test/controllers/replay";
import { LspClient } from "../test/support/lsp-client";
import { configMap } from "../test/support/objects";
import { run, writeFiles } from "../test/support/process";
import { fluxProgram, renderPrograms } from "../test/support/programs";
import { countRuns } from "../test/support/runs";
import { Sandbox } from "../test/support/sandbox";
import { cpuDuring, duration, sideBySide, timed } from "./measure";
import type { Rig } from "./rig";
import { faster, row } from "./table";
import { asYaml } from "./workload";

/** Each group checks a whole repository, so it needs a folder of its own. */
export async function newBox({ plane }: Rig): Promise<Sandbox> {
  return Sandbox.create(plane, { ...(await renderPrograms()), flux: await fluxProgram() });
}

export function writeKustomization(box: Sandbox, folder: string, content: object): void {
  box.write(`${folder}/kustomization.yaml`, content);
}

async function tracingRow(box: Sandbox, what: string, args: string, takeRenders: () => number): Promise<void> {
  takeRenders();
  let findings: any[] = [];
  const time = await timed(async () => ({ findings } = await box.check(args)));
  const renders = takeRenders();
  const traced = findings.filter(({ code, lineConfirmed }) => code === "conflict" && lineConfirmed !== false);
  const lines = new Set(traced.map(({ file, line }) => `${file}:${line}`));
  ok(lines.size === 60 && !/templates/.test([...lines].join()), JSON.stringify(findings));
  row(`Tracing 60 findings, ${what}`, `${renders} renders; ${duration(time)}`, "at most 8 renders", renders <= 8);
}

export async function tracingRows(rig: Rig): Promise<void> {
  const box = await newBox(rig);
  const deployments = rig.workload(2000, () => box.namespace).filter(({ kind }) => kind === "Deployment");
  const [sixty, scaled] = [deployments.slice(0, 60), { spec: { replicas: 7 } }];
  const fileOf = ({ metadata }: any) => `${metadata.name}.yaml`;
  const patched = sixty.filter((_, index) => index % 3 === 0);
  for (const object of sixty) box.write(`base/${fileOf(object)}`, object);
  for (const { apiVersion, kind, metadata } of patched)
    box.write(`prod/${fileOf({ metadata })}`, { apiVersion, kind, metadata, spec: { replicas: 3 } });
  writeKustomization(box, "base", { resources: sixty.map(fileOf) });
  writeKustomization(box, "prod", { resources: ["../base"], patches: patched.map((one) => ({ path: fileOf(one) })) });
  await Promise.all(sixty.map((object) => box.apply(object, "ci").then(() => box.patch(object, "oncall", scaled))));
  const takeRenders = countRuns(box, { kustomize: ["build"], helm: ["template", "upgrade", "install"] });
  await tracingRow(box, "an overlay", "-k prod --field-manager ci", takeRenders);

  const released = deployments.slice(60, 120);
  box.write("chart/Chart.yaml", { apiVersion: "v2", name: "shop", version: "0.1.0" });
  for (const [index, object] of released.entries()) {
    const file = box.write(`chart/templates/${fileOf(object)}`, object);
    box.write(file, box.read(file).replace("replicas: 2", `replicas: {{ .Values.service${index}.replicas }}`));
  }
  const values = (step: number, replicas: number) =>
    Object.fromEntries(released.flatMap((_, index) => (index % step ? [] : [[`service${index}`, { replicas }]])));
  box.write("chart/values.yaml", values(1, 2));
  box.write("prod.yaml", values(3, 3));
  await runIn(box, "helm", ["install", "shop", "chart", "--values=prod.yaml"]);
  await Promise.all(released.map((object) => box.patch(object, "oncall", scaled)));
  await tracingRow(box, "a chart", "--helm chart --release shop --values prod.yaml", takeRenders);
}

/** Writes one file for each object, ten to a folder. */
function writeEach(box: Sandbox, folder: string, objects: any[]): string[] {
  return objects.map((object, index) => box.write(`${folder}/${Math.floor(index / 10)}/${index}.yaml`, object));
}

async function checkWorkspaceRow({ counter }: Rig, box: Sandbox, files: string[]): Promise<void> {
  const takeCounts = () => {
    const reads = counter.seen.splice(0).filter(({ url }) => url.includes(`/namespaces/${box.namespace}/`));
    return { reads: reads.length, pages: reads.filter(({ url }) => url.includes("limit=")).length };
  };
  box.configure({ server: counter.url });
  ok((await box.check("deployed --recursive")).verdicts.length === files.length);
  const command = takeCounts();
  const lsp = await LspClient.start(box, {}, { records: false });
  const { message } = await lsp.request("fieldwise/checkWorkspace", { uris: files.map((file) => lsp.uri(file)) });
  ok(/^Checked 2,?000 objects/.test(message), message);
  const editor = takeCounts();
  await lsp.stop();
  row(
    "Check Workspace, 2,000 files",
    `${editor.pages} list pages in ${editor.reads} reads; the command line takes ${command.pages} in ${command.reads}`,
    "as the command line",
    editor.reads <= command.reads,
  );
}

/** Makes a Node.js process write one byte to a log whenever it lists a folder, or looks at or reads a file. */
const COUNT_FILE_CALLS = `const fs = require("fs");
const log = fs.openSync(process.env.FILE_CALLS, "a");
for (const name of ["readdirSync", "statSync", "readFileSync"]) {
  const real = fs[name];
  fs[name] = (...args) => (fs.writeSync(log, "x"), real(...args));
}`;

async function unrelatedChangeRow(box: Sandbox, unrelated: string): Promise<void> {
  const open = box.write("base/map.yaml", configMap({ mode: "calm" }));
  writeKustomization(box, "base", { resources: ["map.yaml"] });
  writeKustomization(box, "prod", { resources: ["../base"] });
  await initRepository(box);
  await commit(box);
  const takeListings = countRuns(box, { git: ["ls-files"] });
  const log = join(box.home, "file-calls");
  writeFiles(box.home, { "count.cjs": COUNT_FILE_CALLS });
  const env = { ...box.env, FILE_CALLS: log, NODE_OPTIONS: `--require ${join(box.home, "count.cjs")}` };
  const lsp = await LspClient.start({ cwd: box.cwd, env }, {}, { records: false });
  await lsp.open(open, box.read(open));
  takeListings();
  writeFileSync(log, "");
  const cpu = await cpuDuring(lsp.pid!, async () => {
    box.write(unrelated, `${box.read(unrelated)}# edited\n`);
    await lsp.notify("workspace/didChangeWatchedFiles", { changes: [{ uri: lsp.uri(unrelated), type: 2 }] });
    await lsp.check(open);
  });
  const [calls, listings] = [readFileSync(log).length, takeListings()];
  await lsp.stop();
  row(
    "An unrelated file changes, among 5,000",
    `${calls} file system calls and ${listings} listings by git; ${duration(cpu)} of CPU`,
    "no walk",
    calls < 100 && listings === 0,
  );
}

export async function workspaceRows(rig: Rig): Promise<void> {
  const box = await newBox(rig);
  const objects = rig.workload(5000, () => box.namespace);
  const deployed = objects.slice(0, 2000);
  await Promise.all(deployed.map((object) => box.apply(object, "kubectl")));
  await checkWorkspaceRow(rig, box, writeEach(box, "deployed", deployed));
  const [unrelated] = writeEach(box, "other", objects.slice(2000));
  await unrelatedChangeRow(box, unrelated);
}

/** Leaves on the cluster what kustomize-controller would, which takes far less time than a replay with `flux build`. */
async function deployAsFlux(box: Sandbox, owner: any, objects: any[]): Promise<void> {
  const { name, namespace } = owner.metadata;
  const marks = { "kustomize.toolkit.fluxcd.io/name": name, "kustomize.toolkit.fluxcd.io/namespace": namespace };
  await Promise.all(
    objects.map(({ metadata, ...rest }) =>
      box.apply(
        { ...rest, metadata: { ...metadata, labels: { ...metadata.labels, ...marks } } },
        "kustomize-controller",
      ),
    ),
  );
  const entries = objects.map((object) => ({
    id: [namespace, object.metadata.name, groupOf(object), object.kind].join("_"),
    v: object.apiVersion.split("/").at(-1),
  }));
  await box.patch(owner, "kustomize-controller", { status: { inventory: { entries } } }, "status");
}

const OBJECTS_PER_KUSTOMIZATION = 5;

/** A root Kustomization that defines the others, each with a folder of its own. All of it is deployed. */
export async function deployFluxRepository(rig: Rig, sources: number, objectsEach: number) {
  const box = await newBox(rig);
  await Promise.all([installFlux(box), initRepository(box)]);
  const objects = rig.workload(sources * objectsEach, () => box.namespace);
  const root = kustomization("root", box.namespace, { path: "./cluster" });
  const apps = Array.from({ length: sources }, (_, index) => {
    const own = objects.slice(index * objectsEach, (index + 1) * objectsEach);
    const owner = kustomization(`app-${index}`, box.namespace, { path: `./apps/${index}` });
    box.write(`cluster/app-${index}.yaml`, owner);
    for (const [number, object] of own.entries()) box.write(`apps/${index}/${number}.yaml`, asYaml([object]));
    writeKustomization(box, `apps/${index}`, { resources: own.map((_, number) => `${number}.yaml`) });
    return { owner, own };
  });
  await commit(box);
  const spec = { interval: "1m", url: remoteOf(box), ref: { branch: "main" } };
  const source = {
    apiVersion: "source.toolkit.fluxcd.io/v1",
    kind: "GitRepository",
    metadata: { name: "deploy" },
    spec,
  };
  await Promise.all([box.apply(source, "flux"), box.apply(root, "flux")]);
  const owners = apps.map(({ owner }) => owner);
  await deployAsFlux(box, root, owners);
  await Promise.all(apps.map(({ owner, own }) => deployAsFlux(box, owner, own)));
  return { box, objects, apps, owners };
}

export async function fluxRows(rig: Rig): Promise<void> {
  const { box, objects, apps, owners } = await deployFluxRepository(rig, 60, OBJECTS_PER_KUSTOMIZATION);
  box.configure({ server: rig.link.url });
  const check = (args: string[], count: number) => async () => {
    const { code, verdicts, report } = await box.plan(args);
    ok(code === 0 && verdicts.length === count && report.unchecked.length === 0, JSON.stringify(report.unchecked));
  };
  const diff = async ({ metadata: { name, namespace }, spec: { path } }: any) => {
    const args = ["diff", "kustomization", name, `--namespace=${namespace}`, `--path=${path}`, "--progress-bar=false"];
    const { code, stderr } = await run("flux", args, { cwd: box.cwd, env: box.env });
    ok(code === 0 || stderr.includes("identified at least one change"), stderr);
  };
  const checkAll = check([], objects.length + apps.length);
  await Promise.all([checkAll(), diff(owners[0])]);
  const [ours] = await sideBySide(3, checkAll);
  const theirs = await timed(async () => {
    for (const owner of owners) await diff(owner);
  });
  row(
    "`plan`, 60 Flux Kustomizations, 30 ms, against `flux diff kustomization` on each",
    faster(ours, theirs),
    "15×",
    theirs / ours >= 15,
  );

  box.write("apps/7/0.yaml", `${box.read("apps/7/0.yaml")}# edited\n`);
  const checkChange = check(["--since", "HEAD"], OBJECTS_PER_KUSTOMIZATION);
  const [part, whole] = await sideBySide(5, checkChange, checkAll);
  const takeRenders = countRuns(box, { kustomize: ["build"] });
  await checkChange();
  const renders = takeRenders();
  row(
    "The same with `--since`, after an edit in one",
    `${duration(part)} against ${duration(whole)}: ${(part / whole).toFixed(2)} of the whole; ${renders} renders`,
    "under 0.2; only that one, and the root that defines it",
    part / whole < 0.2 && renders <= 2,
  );
}
