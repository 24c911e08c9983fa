// Deploys a repository to a throw-away control plane, with the real Argo CD or a replay of Flux, and then checks it.
// In sync, any finding but `autoscaled` is a false one. A hand edit is then planted, and has to be found on its line.
import { once } from "node:events";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { installArgo, publish, refresh, startArgo, sync } from "../test/controllers/argocd";
import { installFlux, reconcile } from "../test/controllers/flux";
import { upgradeRelease } from "../test/controllers/flux-helm";
import { commit, documentsIn, initRepository, originOf, standInCrd } from "../test/controllers/replay";
import { startControlPlane } from "../test/support/control-plane";
import { contentsOf, temporaryFolder } from "../test/support/process";
import { fluxProgram, kubernetesPrograms, renderPrograms } from "../test/support/programs";
import { lineOf, Sandbox } from "../test/support/sandbox";

const USAGE = `npm run try-repository -- FOLDER ROOT... [--remote URL] [--chart NAME=FOLDER]... [--edit "KUBECTL ARGUMENTS"]... [--keep]
A ROOT is a file with the root Kustomizations or Applications, and what they refer to. Without a controller's CRDs, schemaless ones stand in.`;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    remote: { type: "string" },
    chart: { type: "string", multiple: true, default: [] },
    edit: { type: "string", multiple: true, default: [] },
    keep: { type: "boolean" },
  },
});
const [folder, ...rootFiles] = positionals;
if (rootFiles.length === 0) {
  console.error(USAGE);
  process.exit(2);
}
const charts = new Map(values.chart.map((entry) => entry.split("=") as [string, string]));
const roots = rootFiles.flatMap((file) => documentsIn(readFileSync(file, "utf8")));
const ofArgo = roots.find(({ kind }) => kind === "Application");
const plane = await startControlPlane(await kubernetesPrograms());
try {
  const box = await Sandbox.create(
    plane,
    { ...(await renderPrograms()), flux: await fluxProgram() },
    ofArgo?.metadata.namespace,
  );
  cpSync(folder, box.cwd, { recursive: true, filter: (path) => !path.endsWith("/.git") });
  // Argo CD can read only the local origin, so that takes the place of the repository's address.
  const local = (text: string) => (ofArgo && values.remote ? text.replaceAll(values.remote, originOf(box)) : text);
  for (const [name, text] of Object.entries(contentsOf(box.cwd)))
    if (local(text) !== text) box.write(name, Buffer.from(local(text), "latin1"));
  await initRepository(box, values.remote);
  await commit(box);
  await Promise.all([installFlux(box), installArgo(box)]);
  if (ofArgo) await Promise.all([startArgo(box, { isAlone: true }), publish(box)]);
  await deployAll(box, JSON.parse(local(JSON.stringify(roots))));
  // Automation would undo the hand edits.
  await box.close();

  const inSync = await summarize(box, "In sync");
  for (const edit of values.edit) await box.kubectl(edit);
  const edited = values.edit.length > 0 ? await summarize(box, "After the hand edits") : undefined;
  process.exitCode = inSync > 0 || (edited !== undefined && edited < values.edit.length) ? 1 : 0;
  if (values.keep) {
    console.log(`KUBECONFIG=${box.kubeconfig}\n${box.cwd}\nPress Ctrl+C to stop.`);
    await Promise.race(["SIGINT", "SIGTERM"].map((signal) => once(process, signal)));
  }
} finally {
  await plane.stop();
}

async function deployAll(box: Sandbox, roots: any[]): Promise<void> {
  const prepare = async (object: any) => {
    const isCluster = /^Cluster|Class$/.test(object.kind) && object.kind !== "Cluster";
    await box
      .urlOf(object)
      .catch(() => box.api.install(standInCrd(object.apiVersion, object.kind, isCluster ? "Cluster" : undefined)));
    const name = object.metadata.namespace;
    if (name && !(await box.live({ apiVersion: "v1", kind: "Namespace", metadata: { name } })))
      await box.api.createNamespace(name);
  };
  for (const root of roots) await prepare(root).then(() => box.apply(root, "bootstrap"));
  const queue = [...roots];
  const seen = new Set<string>();
  for (const object of queue) {
    const id = `${object.kind} ${object.metadata.namespace}/${object.metadata.name}`;
    if (seen.has(id)) continue;
    seen.add(id);
    try {
      if (object.kind === "Application") {
        for (const { group, version, kind, ...metadata } of (await refresh(box, object)).status.resources ?? [])
          await prepare({ apiVersion: [group, version].filter(Boolean).join("/"), kind, metadata });
        queue.push(...(await sync(box, object)));
      }
      if (object.kind === "Kustomization")
        queue.push(...(await reconcile(box, object, { prepare, root: artifactOf(box, object, queue) })));
      const chart = object.kind === "HelmRelease" && charts.get(chartNameOf(object, queue));
      if (chart) await prepare({ ...object, metadata: { namespace: object.spec.targetNamespace } });
      if (chart) await upgradeRelease(box, object, resolve(chart), { prepare });
    } catch (error) {
      console.log(`Not deployed: ${id}: ${(error as Error).message.replace(/\s+/g, " ").slice(-200)}`);
    }
  }
}

function chartNameOf({ metadata, spec }: any, all: any[]): string {
  const isReferenced = (other: any) =>
    other.kind === spec.chartRef?.kind &&
    other.metadata.name === spec.chartRef.name &&
    other.metadata.namespace === metadata.namespace;
  return spec.chart?.spec.chart ?? all.find(isReferenced)?.spec.url?.split("/").at(-1);
}

/** The folder that an ArtifactGenerator makes, by copying as it says. */
function artifactOf(box: Sandbox, { spec: { sourceRef } }: any, all: any[]): string | undefined {
  if (sourceRef.kind !== "ExternalArtifact") return undefined;
  const { copy } = all.flatMap(({ spec }) => spec?.artifacts ?? []).find(({ name }) => name === sourceRef.name);
  const root = temporaryFolder(box.home);
  const inSource = (path: string) => path.replace(/^@[^/]+|\*\*$/g, "");
  for (const { from, to } of copy) cpSync(join(box.cwd, inSource(from)), join(root, inSource(to)), { recursive: true });
  return root;
}

/** Prints the counts, and gives the number of findings about a change. */
async function summarize(box: Sandbox, heading: string): Promise<number> {
  const startedAt = Date.now();
  const { code, report, findings, verdicts } = await box.check([]);
  const tally = (items: string[]) =>
    [...new Set(items)].map((item) => `${items.filter((other) => other === item).length} ${item}`);
  console.log(
    `${heading}: exit ${code} after ${Math.round((Date.now() - startedAt) / 1000)} s, ${verdicts.length} objects: ${tally(verdicts).join(", ")}.`,
  );
  for (const { kind, name, source, findings: own } of report.objects)
    for (const found of own)
      console.log(
        `  ${found.code} ${kind}/${name} ${found.path} (${source}) at ${found.file && existsSync(join(box.cwd, found.file)) ? lineOf(box, found) : found.file}`,
      );
  const updated = report.objects.filter(({ verdict }: any) => verdict === "update").map(({ kind }: any) => kind);
  if (updated.length > 0) console.log(`  To update: ${tally(updated).join(", ")}.`);
  for (const line of tally(
    report.unchecked.map(
      ({ what, reason }: any) => `${what.startsWith("what ") && what.includes(" defines") ? `${what}: ` : ""}${reason}`,
    ),
  ))
    console.log(`  Unchecked: ${line}`);
  return findings.filter((found) => found.code !== "autoscaled").length;
}
