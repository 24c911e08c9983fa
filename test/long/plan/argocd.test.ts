// What Argo CD refuses, holds back and generates, beyond the generated histories. Each plan is held against the real controllers.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import {
  application,
  ARGO_API,
  deploy,
  IN_CLUSTER,
  installArgo,
  pressSync,
  publish,
  refresh,
  startArgo,
} from "../../controllers/argocd";
import { initRepository, originOf } from "../../controllers/replay";
import { argoTest as test } from "../../support/fixtures";
import { configMap } from "../../support/objects";
import { eventually } from "../../support/process";
import type { Sandbox } from "../../support/sandbox";

const PROJECT = { apiVersion: ARGO_API, kind: "AppProject", metadata: { name: "default" } };
const codesOf = (object: any) => object.findings.map(({ code }: any) => code);
const modeOf = async (box: Sandbox) => (await box.live(configMap({}))).data.mode;

async function deployedAndEdited(box: Sandbox, extra = configMap({}, "extra")) {
  await Promise.all([installArgo(box), initRepository(box)]);
  box.write("synced/settings.yaml", configMap({ mode: "calm" }));
  box.write("synced/extra.yaml", extra);
  const app = application(box, "shop", { path: "synced" });
  await deploy(box, app);
  box.write("synced/settings.yaml", configMap({ mode: "loud" }));
  return app;
}

test("each limit of a project is refused, and the sync passes once the advice is followed", async ({ box }) => {
  const app = await deployedAndEdited(box);
  await publish(box);
  const limits = {
    destinations: [{ server: IN_CLUSTER, namespace: "elsewhere" }],
    namespaceResourceWhitelist: [{ group: "apps", kind: "*" }],
    namespaceResourceBlacklist: [{ group: "", kind: "Config*" }],
    sourceRepos: ["https://git.example.com/*"],
  };
  const { spec } = await box.live(PROJECT);
  for (const [key, limit] of Object.entries(limits)) {
    await box.patch(PROJECT, "admin", { spec: { [key]: limit } });
    await refresh(box, app);
    const { code, findings } = await box.plan("--context viewer");
    expect([key, code, findings[0]?.message]).toEqual([key, 1, expect.stringContaining(`the project's ${key}`)]);
    expect([(await pressSync(box, app)).phase, await modeOf(box)]).toEqual([
      expect.not.stringMatching("Succeeded"),
      "calm",
    ]);
    await box.patch(PROJECT, "admin", { spec: { [key]: spec[key] ?? null } });
  }
  await refresh(box, app);
  expect([(await box.plan()).code, (await pressSync(box, app)).phase, await modeOf(box)]).toEqual([
    0,
    "Succeeded",
    "loud",
  ]);
});

test("an automated change waits for its sync window, and an excluded kind never arrives", async ({ box }) => {
  const app = await deployedAndEdited(box);
  const windowOf = (applications: string[]) => ({
    spec: { syncWindows: [{ kind: "deny", schedule: "* * * * *", duration: "1h", applications }] },
  });
  await box.patch(PROJECT, "admin", windowOf(["sh*"]));
  await box.patch(app, "argocd-server", { spec: { syncPolicy: { automated: {} } } });
  await publish(box);
  const waiting = (await box.plan()).the["ConfigMap/settings"];
  expect([codesOf(waiting), waiting.when]).toEqual([["not-applied"], "once a sync window permits it"]);
  const { status, operation } = await refresh(box, app);
  expect([status.sync.status, operation, await modeOf(box)]).toEqual(["OutOfSync", undefined, "calm"]);

  await box.patch(PROJECT, "admin", windowOf(["other"]));
  await refresh(box, app);
  await eventually(async () =>
    expect([await modeOf(box), (await box.live(app)).operation]).toEqual(["loud", undefined]),
  );

  await box.patch(configMap({}, "argocd-cm"), "admin", {
    data: { "resource.exclusions": '[{ apiGroups: [""], kinds: [ConfigMap] }]' },
  });
  box.write("synced/settings.yaml", configMap({ mode: "quiet" }));
  expect(codesOf((await box.plan()).the["ConfigMap/settings"])).toEqual(["not-applied"]);
  await publish(box);
  await refresh(box, app);
  expect([(await pressSync(box, app)).phase, await modeOf(box)]).toEqual(["Succeeded", "loud"]);
});

test("one deletion that needs confirming holds up the other changes", async ({ box }) => {
  const annotations = { "argocd.argoproj.io/sync-options": "Prune=confirm" };
  const app = await deployedAndEdited(box, configMap({}, "extra", { annotations }));
  rmSync(join(box.cwd, "synced/extra.yaml"));
  const { report } = await box.plan();
  expect(report.objects.map(({ when }: any) => when)).toEqual(Array(2).fill("once the deletions are confirmed"));
  await publish(box);
  await box.patch(app, "argocd-server", { operation: { sync: { prune: true } } });
  await eventually(async () => expect((await box.live(app)).status.operationState.message).toContain("confirmation"));
  expect([await modeOf(box), await box.isGone(configMap({}, "extra"))]).toEqual(["calm", false]);
});

test("FailOnSharedResource refuses the newcomer, and a Job that exists cannot be replaced", async ({ box }) => {
  await deployedAndEdited(box);
  const pod = { restartPolicy: "Never", containers: [{ name: "run", image: "example.com/run:1" }] };
  box.write("synced-jobs/job.yaml", {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: "once" },
    spec: { template: { spec: pod } },
  });
  const jobs = application(box, "jobs", { path: "synced-jobs" }, { syncPolicy: { syncOptions: ["Replace=true"] } });
  await deploy(box, jobs);
  const twin = application(
    box,
    "twin",
    { path: "synced" },
    { syncPolicy: { syncOptions: ["FailOnSharedResource=true"] } },
  );
  await box.apply(twin, "argocd-server");
  const { report } = await box.plan();
  const refused = report.objects
    .filter(({ verdict }: any) => verdict === "invalid")
    .map(({ source }: any) => source.split("/").at(-1));
  expect([...new Set(refused)].sort()).toEqual(["jobs", "twin"]);
  await refresh(box, twin);
  for (const app of [jobs, twin]) expect((await pressSync(box, app)).phase).toBe("Failed");
});

test("the generators give the Applications that the real controller makes", async ({ box }) => {
  await Promise.all([installArgo(box), initRepository(box)]);
  for (const name of ["north", "south", "old_west"])
    box.write(`sites/${name}/site.json`, JSON.stringify({ site: { size: name.length } }));
  const git = (chosen: object) => ({ git: { repoURL: originOf(box), revision: "main", ...chosen } });
  const folders = git({ directories: [{ path: "sites/*" }, { path: "sites/south", exclude: true }] });
  const list = (...elements: object[]) => ({ list: { elements } });
  const sets: [name: string, generator: object, goTemplate?: true][] = [
    ["files-{{path.basenameNormalized}}-{{site.size}}", git({ files: [{ path: "sites/**/site.json" }] })],
    [
      "matrix-{{ .path.basenameNormalized }}-{{ .tier | lower }}",
      { matrix: { generators: [folders, list({ tier: "A" }, { tier: "B" })] } },
      true,
    ],
    [
      "merge-{{id}}-{{tier}}",
      {
        merge: {
          mergeKeys: ["id"],
          generators: [
            list({ id: "a", tier: "low" }, { id: "b", tier: "low" }),
            list({ id: "b", tier: "high" }, { id: "c", tier: "high" }),
          ],
        },
      },
    ],
    ["cluster-{{name}}-{{values.zone}}", { clusters: { values: { zone: "one" } } }],
    ["chosen-{{id}}", { ...list({ id: "a" }, { id: "b" }), selector: { matchLabels: { id: "b" } } }],
  ];
  box.write("synced-nothing/README.md", "Nothing is deployed from here.\n");
  await Promise.all([startArgo(box, { withSets: true }), publish(box)]);
  const { spec } = application(box, "", { path: "synced-nothing" });
  for (const [index, [name, generator, goTemplate]] of sets.entries())
    await box.apply(
      {
        apiVersion: ARGO_API,
        kind: "ApplicationSet",
        metadata: { name: `set-${index}` },
        spec: { goTemplate, generators: [generator], template: { metadata: { name }, spec } },
      },
      "argocd-server",
    );
  const names = async () =>
    (await box.kubectl("get applications -o name"))
      .trim()
      .split("\n")
      .map((line) => line.split("/")[1]);
  await eventually(async () => expect(await names()).toHaveLength(11));
  // A name that Fieldwise got wrong would be a deletion.
  expect((await box.plan()).report).toMatchObject({ objects: [], unchecked: [] });

  rmSync(join(box.cwd, "sites/north"), { recursive: true });
  const { report } = await box.plan("--context viewer");
  expect(report.objects.map(({ name, verdict }: any) => `${verdict} ${name}`).sort()).toEqual(
    (await names()).filter((name) => name.includes("north")).map((name) => `delete ${name}`),
  );
});

test("a server-side sync fails on Force, and replaces the object once the advice is followed", async ({ box }) => {
  await Promise.all([installArgo(box), initRepository(box)]);
  const frozen = (mode: string, options: string) => ({
    ...configMap({ mode }, "settings", { annotations: { "argocd.argoproj.io/sync-options": options } }),
    immutable: true,
  });
  box.write("synced/settings.yaml", frozen("calm", "Force=true"));
  const app = application(box, "shop", { path: "synced" }, { syncPolicy: { syncOptions: ["ServerSideApply=true"] } });
  await expect(deploy(box, app)).rejects.toThrow("--force cannot be used with --server-side");
  expect((await box.plan()).findings[0].message).toContain("ServerSideApply=false");

  box.write("synced/settings.yaml", frozen("calm", "Force=true,ServerSideApply=false"));
  await deploy(box, app);
  box.write("synced/settings.yaml", frozen("loud", "Force=true,ServerSideApply=false"));
  expect((await box.plan()).verdicts).toEqual(["replace"]);
  await deploy(box, app);
  expect(await modeOf(box)).toBe("loud");
});
