// What a source reads is what `--since`, the render cache and the editor go by, so none of it may be missing.
import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join, relative } from "node:path";
import { expect, onTestFinished } from "vitest";
import { objectsOf } from "../../server/src/manifest/manifest-file";
import { ARGO_APPLICATION } from "../../server/src/sources/gitops/argocd/application";
import { liveDefinition } from "../../server/src/sources/gitops/definition";
import { FLUX_HELM_RELEASE } from "../../server/src/sources/gitops/flux/helm-release";
import { FLUX_KUSTOMIZATION } from "../../server/src/sources/gitops/flux/kustomization";
import { sourcesFromFlags } from "../../server/src/sources/registry";
import type { Source } from "../../server/src/sources/source";
import { DISK, recording, type Files } from "../../server/src/system/files";
import { sendLogTo } from "../../server/src/system/log";
import { application, installArgo } from "../controllers/argocd";
import { bootstrap, installFlux, kustomization } from "../controllers/flux";
import { commit, initRepository, runIn } from "../controllers/replay";
import { catalogOf, OFFLINE } from "../support/catalog";
import { mustHelm, template } from "../support/charts";
import { fluxTest as test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { freePort } from "../support/process";
import type { Sandbox } from "../support/sandbox";

function link(box: Sandbox, name: string, target: string): void {
  const path = join(box.cwd, name);
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  symlinkSync(relative(dirname(path), join(box.cwd, target)), path);
}

function writeChart(box: Sandbox, folder: string, dependency?: string): void {
  const nameOf = (path: string) => path.replace(/.*\//, "");
  const version = "1.0.0";
  const dependencies = dependency && [{ name: nameOf(dependency), version, repository: `file://${dependency}` }];
  box.write(`${folder}/Chart.yaml`, { apiVersion: "v2", name: nameOf(folder), version, dependencies });
  box.write(`${folder}/templates/map.yaml`, configMap({ mode: "calm" }, nameOf(folder)));
}

const OF_CHART = ["extra", "inner", "lib", "linked", "packed", "text", "umbrella"];

/**
 * A chart that takes an object from everywhere that Helm can. As in most repositories, git ignores what Helm builds.
 * No other test may use its folder's name, since a folder with no git remote matches any definition of that path.
 */
async function writeCharts(box: Sandbox): Promise<void> {
  writeChart(box, "umbrella", "../libs/lib");
  writeChart(box, "libs/lib", "../inner");
  for (const name of ["inner", "linked", "packed"]) writeChart(box, `libs/${name}`);
  box.write(".gitignore", "lib-*.tgz\ninner-*.tgz\nChart.lock\n");
  for (const chart of ["libs/lib", "umbrella"]) await mustHelm(box, `dependency build ${chart}`);
  await mustHelm(box, "package libs/packed --destination libs");
  rmSync(`${box.cwd}/libs/packed`, { recursive: true });
  link(box, "umbrella/charts/packed-1.0.0.tgz", "libs/packed-1.0.0.tgz");
  link(box, "umbrella/charts/linked", "libs/linked");
  for (const name of ["extra", "other"]) box.write(`texts/${name}.txt`, configMap({ name }, "extra"));
  link(box, "libs/linked/templates/extra.yaml", "texts/extra.txt");
  box.write("umbrella/.texts/motd", "hello");
  box.write("texts/note.txt", "noted");
  const data = 'data: {motd: {{ .Files.Get ".texts/motd" | quote }}, note: "{{ .Values.note }}"}';
  box.write("umbrella/templates/text.yaml", template("ConfigMap", "text", data));
}

const helmRelease = (box: Sandbox, chart: string) => ({
  apiVersion: "helm.toolkit.fluxcd.io/v2",
  kind: "HelmRelease",
  metadata: { name: "app", namespace: box.namespace },
  spec: { interval: "10m", chart: { spec: { chart, sourceRef: { kind: "GitRepository", name: "deploy" } } } },
});

const NOTE = { fileParameters: [{ name: "note", path: "/texts/note.txt" }] };

/** The names of the objects that are checked after each edit by itself. */
async function checkedAfter(box: Sandbox, edits: Record<string, () => unknown>): Promise<Record<string, string[]>> {
  const checked: Record<string, string[]> = {};
  for (const [name, edit] of Object.entries(edits)) {
    await commit(box);
    await edit();
    checked[name] = (await box.check("--since HEAD")).report.objects.map((object: any) => object.name).sort();
  }
  return checked;
}

const touch = (box: Sandbox, file: string) => () => box.write(file, `${box.read(file)}# Edited.\n`);

test.for([
  {
    kind: "a release",
    declare: (box: Sandbox) => box.write(".fieldwise.yaml", { sources: [{ helm: "umbrella", release: "app" }] }),
  },
  {
    kind: "a HelmRelease",
    declare: async (box: Sandbox) => {
      await installFlux(box);
      box.write("umbrella-root/map.yaml", configMap({}, "root"));
      await bootstrap(box, { path: "./umbrella-root", targetNamespace: box.namespace });
      await box.apply(helmRelease(box, "./umbrella"), "flux");
    },
  },
  {
    kind: "an Application",
    declare: async (box: Sandbox) => {
      await installArgo(box);
      await box.apply(application(box, "app", { path: "umbrella" }), "argocd");
    },
  },
])("--since checks $kind when a subchart or a linked file changes", async ({ declare }, { box }) => {
  await initRepository(box);
  await declare(box);
  await writeCharts(box);
  const edits = {
    "a file:// dependency": touch(box, "libs/lib/templates/map.yaml"),
    "a dependency of that one": touch(box, "libs/inner/templates/map.yaml"),
    "a linked subchart": touch(box, "libs/linked/templates/map.yaml"),
    "a linked file in that one": touch(box, "texts/extra.txt"),
    "where that link leads": () => link(box, "libs/linked/templates/extra.yaml", "texts/other.txt"),
    "a hidden folder": touch(box, "umbrella/.texts/motd"),
    "a packed subchart": async () => {
      writeChart(box, "../packed");
      box.write("../packed/values.yaml", { edited: true });
      await mustHelm(box, "package ../packed --destination libs");
    },
  };
  expect(await checkedAfter(box, { ...edits, "another file": touch(box, "texts/note.txt") })).toEqual({
    ...Object.fromEntries(Object.keys(edits).map((name) => [name, OF_CHART])),
    "another file": [],
  });
});

test("--since follows the links of an overlay and of a plain folder", async ({ box }) => {
  await initRepository(box);
  box.write(".fieldwise.yaml", { sources: [{ kustomize: "prod" }, { files: "plain" }], exclude: ["shared"] });
  box.write("prod/kustomization.yaml", { resources: ["base"] });
  box.write("shared/base/kustomization.yaml", { resources: ["map.yaml", "../common"] });
  box.write("shared/common/kustomization.yaml", { resources: ["map.yaml"] });
  for (const name of ["base", "common", "plain"]) box.write(`shared/${name}/map.yaml`, configMap({}, name));
  link(box, "prod/base", "shared/base");
  link(box, "plain/map.yaml", "shared/plain/map.yaml");
  const edits = ["base", "common", "plain"].map((name) => [name, touch(box, `shared/${name}/map.yaml`)]);
  expect(await checkedAfter(box, Object.fromEntries(edits))).toEqual({
    base: ["base", "common"],
    common: ["base", "common"],
    plain: ["plain"],
  });
});

async function controlled(box: Sandbox, disk: Files, object: any): Promise<Source> {
  const controller = [FLUX_KUSTOMIZATION, FLUX_HELM_RELEASE, ARGO_APPLICATION].find(({ title }) =>
    title.endsWith(object.kind),
  )!;
  const catalog = catalogOf(box.cwd, disk);
  return (await controller.resolve(liveDefinition(object), catalog, OFFLINE)).source as Source;
}

async function objectsFrom(box: Sandbox, source: Source): Promise<any[]> {
  const { inputs } = await source.build(OFFLINE, { paths: {}, env: box.env });
  return inputs.flatMap(({ manifest }) => objectsOf(manifest).map(({ value }) => value));
}

const named = (disk: Files, flags: object) => sourcesFromFlags([], flags, "shop", disk)[0];
const release = (box: Sandbox, disk: Files, chart: string) =>
  named(disk, { helm: join(box.cwd, chart), release: "app", setFile: [`note=${box.cwd}/texts/note.txt`] });
const flux = (box: Sandbox, disk: Files, path: string) => controlled(box, disk, kustomization("app", "shop", { path }));
const argo = (box: Sandbox, disk: Files, source: object) => controlled(box, disk, application(box, "app", source));

const KINDS: [string, string[], (box: Sandbox, disk: Files) => Source | Promise<Source>][] = [
  ["a plain folder", ["draft", "plain"], (box, disk) => named(disk, { filename: [`${box.cwd}/plain`] })],
  ["an overlay", ["base", "env"], (box, disk) => named(disk, { kustomize: [`${box.cwd}/prod`] })],
  ["a release", OF_CHART, (box, disk) => release(box, disk, "umbrella")],
  ["a packed release", ["packed"], (box, disk) => release(box, disk, "libs/packed-1.0.0.tgz")],
  // Flux's artifact has no links.
  ["a Kustomization of an overlay", ["base"], (box, disk) => flux(box, disk, "./shared/base")],
  ["a Kustomization of a folder", ["plain"], (box, disk) => flux(box, disk, "./shared/plain")],
  ["a HelmRelease", OF_CHART, (box, disk) => controlled(box, disk, helmRelease(box, "./umbrella"))],
  ["a packed HelmRelease", ["packed"], (box, disk) => controlled(box, disk, helmRelease(box, "libs/packed-1.0.0.tgz"))],
  ["an Application of a folder", ["draft", "plain"], (box, disk) => argo(box, disk, { path: "plain" })],
  ["an Application of an overlay", ["base-argo", "env-argo"], (box, disk) => argo(box, disk, { path: "prod" })],
  ["an Application of a chart", OF_CHART, (box, disk) => argo(box, disk, { path: "umbrella", helm: NOTE })],
];

test.for(KINDS)("%s reads no file that it does not list", async ([, names, open], { box }) => {
  await Promise.all([initRepository(box), writeCharts(box)]);
  for (const name of ["base", "plain"]) box.write(`shared/${name}/map.yaml`, configMap({}, name));
  box.write("shared/base/kustomization.yaml", { resources: ["map.yaml"] });
  const generated = { name: "env", envs: ["app.env"], options: { disableNameSuffixHash: true } };
  box.write("prod/kustomization.yaml", { resources: ["base"], configMapGenerator: [generated] });
  box.write("prod/app.env", "MODE=calm\n");
  box.write("prod/.argocd-source.yaml", { kustomize: { nameSuffix: "-argo" } });
  link(box, "prod/base", "shared/base");
  link(box, "plain/map.yaml", "shared/plain/map.yaml");
  for (const folder of ["plain", "shared/plain"]) box.write(`${folder}/draft.yaml`, configMap({}, "draft"));
  box.write(".sourceignore", "draft.yaml\n");

  const { files, wasRead } = recording(DISK);
  const source = await open(box, files);
  const objects = await objectsFrom(box, source);
  expect(objects.map(({ metadata }) => metadata.name).sort()).toEqual(names);
  const inputs = source.files();
  expect([...wasRead].filter((path) => DISK.stat(path) && !inputs.includes(path))).toEqual([]);

  // The programs read by themselves, so they have to get by without the other files.
  const others = readdirSync(box.cwd, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.includes("/.git"))
    .map((entry) => DISK.realPath(join(entry.parentPath, entry.name)))
    .filter((path) => !inputs.includes(path));
  expect(others).toContain(`${box.cwd}/texts/other.txt`);
  for (const path of others) rmSync(path, { force: true });
  expect(await objectsFrom(box, await open(box, DISK))).toEqual(objects);
});

test("a file that was deleted behind a link is still an input", async ({ box }) => {
  await initRepository(box);
  link(box, "plain/map.yaml", "shared/gone.yaml");
  box.write("prod/kustomization.yaml", { resources: ["base"] });
  link(box, "prod/base", "shared/gone.yaml");
  writeChart(box, "umbrella");
  link(box, "umbrella/templates/gone.yaml", "shared/gone.yaml");
  const sources = [
    named(DISK, { filename: [`${box.cwd}/plain`], recursive: true }),
    named(DISK, { kustomize: [`${box.cwd}/prod`] }),
    release(box, DISK, "umbrella"),
    await flux(box, DISK, "./plain"),
    await argo(box, DISK, { path: "plain" }),
    await argo(box, DISK, { path: "plain", directory: { recurse: true } }),
  ];
  for (const source of sources) expect(source.files(), source.deployId).toContain(`${box.cwd}/shared/gone.yaml`);
  // Nor does kubectl pass over such a link.
  await expect(box.kubectl("apply --dry-run=client -R -f plain")).rejects.toThrow("no such file");
  await expect(objectsFrom(box, sources[0])).rejects.toThrow("Cannot read");
});

test("links and dependencies that lead in a circle end", async ({ box }) => {
  writeChart(box, "umbrella", "../lib");
  writeChart(box, "lib", "../umbrella");
  link(box, "umbrella/charts/self", "umbrella");
  link(box, "umbrella/templates/one", "umbrella/templates/two");
  link(box, "umbrella/templates/two", "umbrella/templates/one");
  const source = named(DISK, { helm: `${box.cwd}/umbrella`, release: "app" });
  expect(source.files()).toContain(`${box.cwd}/lib/templates/map.yaml`);
  await expect(objectsFrom(box, source)).rejects.toThrow("Cannot render the chart");
});

test("a build is reused only while nothing of it is remote, and the log says what ran", async ({ box }) => {
  let mode = "calm";
  const port = await freePort();
  const server = createServer((_request, response) => response.end(JSON.stringify(configMap({ mode }, "served"))));
  server.listen(port, "127.0.0.1");
  const lines: string[] = [];
  sendLogTo((line) => lines.push(line.replace(/\d+ ms/, "N ms").replace(box.cwd, ".")));
  onTestFinished(() => (sendLogTo(() => {}), void server.close()));
  await initRepository(box);
  box.write("local/map.yaml", configMap({ mode }));
  box.write("by-http/kustomization.yaml", { resources: [`http://127.0.0.1:${port}/map.json`] });
  box.write("by-git/kustomization.yaml", { resources: [`file://${box.home}/upstream//base?ref=main`] });
  box.write("../upstream/base/kustomization.yaml", { resources: ["map.yaml"] });
  const upstream = { ...box, cwd: `${box.home}/upstream` } as Sandbox;
  await runIn(upstream, "git", ["init", "--quiet", "--initial-branch=main"]);
  const sources = [
    await flux(box, DISK, "./by-http"),
    await flux(box, DISK, "./by-git"),
    await argo(box, DISK, { path: "by-git" }),
  ];
  for (mode of ["calm", "loud"]) {
    box.write("../upstream/base/map.yaml", configMap({ mode }));
    await commit(upstream);
    for (const source of sources) expect(await objectsFrom(box, source)).toMatchObject([{ data: { mode } }]);
  }

  const local = await flux(box, DISK, "./local");
  lines.length = 0;
  expect(await objectsFrom(box, local)).toEqual(await objectsFrom(box, local));
  await expect(
    objectsFrom(
      box,
      named(DISK, { helm: `${box.cwd}/local/map.yaml`, skipCrds: true, release: "app", set: ["password=planted"] }),
    ),
  ).rejects.toThrow();
  expect(lines).toEqual([
    "Ran kustomize build to build the overlay: succeeded (N ms)",
    "Reused the build of ./local, since its files have not changed",
    "Ran helm template to render the chart: failed with exit code 1 (N ms)",
  ]);
});
