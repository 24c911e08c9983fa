import { rmSync } from "node:fs";
import { expect } from "vitest";
import { bootstrap, DECRYPTED, installFlux, kustomization, reconcile, reconcileAll } from "../controllers/flux";
import { checkout, commit, initRepository } from "../controllers/replay";
import { fluxTest as test } from "../support/fixtures";
import { autoscaler, configMap, deployment } from "../support/objects";
import { lineOf, type Sandbox } from "../support/sandbox";

const PASSWORD = "hazel-stoat-19";
const SECRET = {
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "vars" },
  stringData: { PASSWORD, SUFFIX: "blue" },
};

/** Deploys gitops/app. Without a remote, another test's workspace would take a folder of a usual name for its own. */
async function deployApp(box: Sandbox, spec: object = {}) {
  await Promise.all([installFlux(box), initRepository(box)]);
  await commit(box);
  return bootstrap(box, { path: "./gitops/app", targetNamespace: box.namespace, ...spec });
}

function edit(box: Sandbox, file: string, old: string, text: string) {
  expect(box.read(file)).toContain(old);
  box.write(file, box.read(file).replace(old, text));
}

test("what Go's types add to an object or drop from it is no finding, in sync and on the server", async ({ box }) => {
  const container = {
    ports: [{ containerPort: 8080, hostPort: 0 }],
    resources: { limits: { cpu: 0.5, memory: "1024Mi" } },
    env: [{ name: "EMPTY", value: "" }],
    readinessProbe: { httpGet: { port: 8080 }, initialDelaySeconds: 0 },
    securityContext: { privileged: false },
    volumeMounts: [{ name: "cache", mountPath: "/cache", readOnly: false }],
    args: [],
    noSuchField: true,
  };
  const web = deployment({ container });
  web.spec.template.spec.volumes = [{ name: "cache", emptyDir: {} }];
  const { selector, template } = deployment({ name: "db" }).spec;
  const claim = {
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  };
  const job = { template: { spec: { ...template.spec, restartPolicy: "Never" } } };
  box.write(
    "gitops/app/all.yaml",
    web,
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "web" },
      spec: { selector: { app: "web" }, ports: [{ port: 80 }] },
    },
    {
      apiVersion: "apps/v1",
      kind: "StatefulSet",
      metadata: { name: "db" },
      spec: { selector, template, volumeClaimTemplates: [claim] },
    },
    {
      apiVersion: "batch/v1",
      kind: "CronJob",
      metadata: { name: "nightly" },
      spec: { schedule: "0 3 * * *", jobTemplate: { spec: job } },
    },
    { ...SECRET, metadata: { name: "plain" } },
  );
  await deployApp(box);
  expect(await box.owners(web, "spec", "strategy")).toEqual(["kustomize-controller"]);
  for (const args of [[], ["--server"], ["gitops/app/all.yaml", "--field-manager", "auto"]]) {
    const { code, brief, report } = await box.check(args);
    const changed = report.objects.filter(({ verdict }: any) => verdict !== "unchanged").map(({ kind }: any) => kind);
    expect([code, brief, report.objects.length, changed], args.join(" ")).toEqual([0, [], 5, []]);
  }
});

test("what the server filled in for objects that Flux adopts from kubectl is no loss", async ({ box }) => {
  const { selector, template } = deployment({ name: "db", container: { ports: [{ containerPort: 5432 }] } }).spec;
  const object = (apiVersion: string, kind: string, spec: object, name = "adopted") => ({
    apiVersion,
    kind,
    metadata: { name },
    spec,
  });
  const job = { template: { spec: { ...template.spec, restartPolicy: "Never" } } };
  const objects = [
    object("v1", "Namespace", {}, box.namespace),
    deployment({ container: { livenessProbe: { httpGet: { port: 80 } } } }),
    object("v1", "Service", { type: "NodePort", selector: { app: "web" }, ports: [{ port: 80 }] }),
    object("v1", "PersistentVolumeClaim", {
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "1Gi" } },
    }),
    object("apps/v1", "StatefulSet", { selector, template }),
    object("apps/v1", "DaemonSet", { selector, template }),
    object("batch/v1", "CronJob", { schedule: "0 3 * * *", jobTemplate: { spec: job } }),
    object("batch/v1", "Job", job),
    autoscaler("elsewhere"),
    SECRET,
  ];
  await box.kubectl(`apply -f ${box.write("gitops/app/all.yaml", ...objects)}`);
  await Promise.all([installFlux(box), initRepository(box)]);
  box.write(".fieldwise.yaml", "sources: [{ flux: gitops/app }]\n");
  const valuesNow = () => Promise.all(objects.map(async (one) => (await box.live(one)).spec));
  const before = await valuesNow();
  expect((await box.check([])).brief).toEqual([]);
  await bootstrap(box, { path: "./gitops/app", targetNamespace: box.namespace });
  expect([await valuesNow(), (await box.check([])).brief]).toEqual([before, []]);
});

test("a hand edit is found on the variable, the patch or the image entry that Flux resets it to", async ({ box }) => {
  box.write(
    "gitops/app/web.yaml",
    deployment({
      replicas: "${COUNT}" as any,
      container: {
        env: [
          { name: "MODE", value: "calm" },
          { name: "ZONE", value: "${ZONE}" },
        ],
      },
    }),
  );
  const patch = "- op: replace\n  path: /spec/template/spec/containers/0/env/0/value\n  value: busy\n";
  const child = kustomization("web", box.namespace, {
    path: "./gitops/app",
    targetNamespace: box.namespace,
    images: [{ name: "example.com/web", newTag: "v2" }],
    patches: [{ target: { kind: "Deployment" }, patch }],
    postBuild: { substitute: { COUNT: "3" }, substituteFrom: [{ kind: "ConfigMap", name: "settings" }] },
  });
  box.write("gitops/root/web.yaml", child);
  box.write("gitops/root/settings.yaml", configMap({ ZONE: "north" }));
  const root = await deployApp(box, { path: "./gitops/root" });
  await box.kubectl("scale deployment/web --replicas=8");
  await box.kubectl("set image deployment/web web=example.com/web:v3");
  await box.kubectl("set env deployment/web MODE=loud ZONE=south");

  const { code, findings } = await box.check([]);
  expect([code, ...findings.map((found) => `${found.code} ${lineOf(box, found).replace(/:\d+/, "")}`).sort()]).toEqual([
    1,
    "overwrite gitops/root/settings.yaml ZONE: north",
    'overwrite gitops/root/web.yaml COUNT: "3"',
    "overwrite gitops/root/web.yaml newTag: v2",
    "overwrite gitops/root/web.yaml value: busy",
  ]);
  await reconcileAll(box, root);
  expect((await box.live(deployment())).spec.replicas).toBe(3);
  expect((await box.check([])).brief).toEqual([]);
});

test("apply writes a Flux folder as its controller would, unless that would delete a hand edit", async ({ box }) => {
  box.write("gitops/app/web.yaml", deployment({ image: "example.com/web:${TAG}" }));
  box.write(
    "gitops/app/seed.yaml",
    configMap({ mode: "calm" }, "seed", { labels: { "kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent" } }),
  );
  const root = await deployApp(box, { postBuild: { substitute: { TAG: "v1" } } });
  edit(box, "gitops/app/seed.yaml", "calm", "loud");
  edit(box, "gitops/app/web.yaml", "replicas: 2", "replicas: 3");
  const apply = () => box.fieldwise("apply gitops/app --field-manager auto --yes");
  expect((await box.fieldwise("apply gitops/app --field-manager auto --yes -n another")).code).toBe(1);
  expect((await box.live(deployment())).spec.replicas).toBe(2);
  expect((await apply()).code).toBe(0);
  const written = await box.live(deployment());
  expect([written.spec.replicas, written.spec.template.spec.containers[0].image]).toEqual([3, "example.com/web:v1"]);
  expect((await box.live(configMap({}, "seed"))).data.mode).toBe("calm");
  await reconcile(box, root);
  expect((await box.live(deployment())).spec).toEqual(written.spec);

  await box.kubectl("set env deployment/web HOTFIX=on");
  edit(box, "gitops/app/web.yaml", "replicas: 3", "replicas: 4");
  const refused = await apply();
  expect(refused.stdout + refused.stderr).toMatch(/would also delete fields that were added by hand/);
  expect((await box.live(deployment())).spec.replicas).toBe(3);
});

test("secret variables and encrypted values are opaque in every output, names included", async ({ box, startLsp }) => {
  const cipher = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]";
  box.write(
    "gitops/app/all.yaml",
    configMap({ url: "redis://:${PASSWORD}@cache", old: "${PASSWORD}", mode: "calm" }),
    configMap({ mode: "calm" }, "theme-${SUFFIX}"),
  );
  box.write("gitops/app/login.yaml", {
    ...SECRET,
    metadata: { name: "login" },
    stringData: { key: cipher },
    sops: { mac: cipher, version: "3.9.0", encrypted_regex: "^stringData$" },
  });
  await box.apply(SECRET, "vault");
  await deployApp(box, {
    decryption: { provider: "sops" },
    postBuild: { substituteFrom: [{ kind: "Secret", name: "vars" }] },
  });
  const inSync = await box.check([]);
  expect([inSync.code, inSync.brief, new Set(inSync.verdicts)]).toEqual([0, [], new Set(["unchanged"])]);
  expect(inSync.report.objects.map(({ name }: any) => name).sort()).toEqual(["login", "settings", "theme-blue"]);

  edit(box, "gitops/app/all.yaml", "  old: ${PASSWORD}\n", "");
  edit(box, "gitops/app/all.yaml", "mode: calm", "mode: loud");
  box.write("gitops/app/new.yaml", configMap({}, "new-${SUFFIX}"));
  const changed = await box.check([]);
  expect([changed.brief, changed.report.unchecked.map(({ what }: any) => what)]).toEqual([
    ["removal .data.old"],
    [`ConfigMap/new-* of the Flux Kustomization ${box.namespace}/root`],
  ]);
  const snapshot = await box.fieldwise("snapshot");
  box.write("../snapshot.json", snapshot.stdout);
  expect((await box.check("--snapshot ../snapshot.json")).brief).toEqual(changed.brief);

  const lsp = await startLsp();
  await lsp.open("gitops/app/all.yaml", box.read("gitops/app/all.yaml"));
  await lsp.check("gitops/app/all.yaml");
  expect(await lsp.hover("gitops/app/all.yaml", "url")).toContain("Live: `(hidden)`");
  const commands = [
    "check",
    "check --server",
    "check gitops/app/all.yaml --field-manager auto",
    "diff gitops/app/all.yaml",
    "check -o markdown",
    "diff",
    "blame gitops/app --field-manager auto",
    "apply gitops/app --field-manager auto --yes",
  ];
  const outputs = await Promise.all(commands.map((command) => box.fieldwise(command)));
  const said = [snapshot, ...outputs].map(({ stdout, stderr }) => stdout + stderr).join() + lsp.transcript;
  for (const secret of [PASSWORD, DECRYPTED, btoa(DECRYPTED), "fieldwiseopaque"])
    expect(said.match(new RegExp(`.{0,80}${secret}`))?.[0]).toBeUndefined();
  expect((await box.live(configMap({}))).data.mode).toBe("calm");
});

test("a Secret that is generated from an encrypted file is matched through the inventory, whatever its hash", async ({
  box,
}) => {
  box.write("gitops/app/web.yaml", deployment({ container: { envFrom: [{ secretRef: { name: "login" } }] } }));
  box.write("gitops/app/kustomization.yaml", {
    resources: ["web.yaml"],
    secretGenerator: [{ name: "login", envs: ["login.env"] }],
  });
  // Flux builds from the decrypted file.
  box.write("gitops/app/login.env", `PASSWORD=${PASSWORD}\n`);
  await deployApp(box, { decryption: { provider: "sops" } });
  box.write(
    "gitops/app/login.env",
    "PASSWORD=ENC[AES256_GCM,data:AAAA,type:str]\nsops_mac=ENC[AES256_GCM,data:AAAA,type:str]\n",
  );
  const { code, brief, report } = await box.check([]);
  const { name } = (await box.live(deployment())).spec.template.spec.containers[0].envFrom[0].secretRef;
  expect([code, brief, report.unchecked]).toEqual([0, [], []]);
  expect(report.objects).toMatchObject([
    { name, verdict: "unchanged" },
    { name: "web", verdict: "unchanged" },
  ]);
});

test("a path in an ArtifactGenerator's artifact leads to its folder, also for Check Workspace", async ({
  box,
  startLsp,
}) => {
  box.write("gitops/apps/prod/settings.yaml", configMap({ mode: "calm" }));
  const copy = [{ from: "@repo/gitops/apps/prod/**", to: "@artifact/prod/" }];
  const spec = {
    sources: [{ alias: "repo", kind: "GitRepository", name: "deploy" }],
    artifacts: [{ name: "apps", copy }],
  };
  const generator = {
    apiVersion: "source.extensions.fluxcd.io/v1beta1",
    kind: "ArtifactGenerator",
    metadata: { name: "apps" },
    spec,
  };
  const apps = kustomization("apps", box.namespace, {
    path: "./prod",
    targetNamespace: box.namespace,
    sourceRef: { kind: "ExternalArtifact", name: "apps" },
  });
  box.write("gitops/app/generator.yaml", generator);
  const root = await deployApp(box);
  box.write("gitops/app/apps.yaml", apps);
  await reconcile(box, root);
  await reconcile(box, apps, { root: `${checkout(box)}/gitops/apps` });
  await box.kubectl('patch configmap settings -p {"data":{"added":"1"}}');
  expect((await box.check([])).findings.map((found) => lineOf(box, found))).toEqual([
    "gitops/apps/prod/settings.yaml:5 data:",
  ]);

  const lsp = await startLsp();
  const uris = ["gitops/app/apps.yaml", "gitops/apps/prod/settings.yaml"].map((name) => lsp.uri(name));
  expect(JSON.stringify(await lsp.request("fieldwise/checkWorkspace", { uris }))).toContain(
    "Checked 3 objects: 1 overwrite",
  );
});

test("what Flux refuses is refused here, and what only a stand-in makes the server refuse is not", async ({ box }) => {
  box.write("gitops/app/map.yaml", configMap({ mode: "calm" }, "map", { namespace: box.namespace }));
  await box.apply(SECRET, "vault");
  await deployApp(box, {
    targetNamespace: undefined,
    postBuild: { substituteFrom: [{ kind: "Secret", name: "vars" }] },
  });
  const spec = { externalIPs: ["${ADDRESS}"], ports: [{ port: "${PORT}" }] };
  box.write(
    "gitops/app/new.yaml",
    { apiVersion: "v1", kind: "Service", metadata: { name: "web", namespace: box.namespace }, spec },
    configMap({}, "homeless"),
  );
  const { report } = await box.check("--server");
  expect(
    Object.fromEntries(
      report.objects.map(({ name, verdict, findings }: any) => [
        name,
        [verdict, ...findings.map(({ message }: any) => message)],
      ]),
    ),
  ).toEqual({
    map: ["unchanged"],
    web: ["create"],
    homeless: ["invalid", expect.stringContaining("set spec.targetNamespace")],
  });

  box.write("gitops/app/kustomization.yaml", {
    configMapGenerator: [{ name: "copy", files: [`config=${box.kubeconfig}`] }],
  });
  const outside = await box.fieldwise("diff");
  expect([outside.code, outside.stdout]).toEqual([2, expect.stringContaining("which is outside the repository")]);
});

test("a user who may not list Kustomizations gets the files' own, and is asked for the root if there are several", async ({
  box,
}) => {
  const name = `reader-${box.namespace}`;
  const spec = { path: "./gitops/app", targetNamespace: box.namespace, postBuild: { substitute: { MODE: "calm" } } };
  box.write("gitops/app/settings.yaml", configMap({ mode: "${MODE}" }));
  box.write("gitops/prod/app.yaml", kustomization("app", box.namespace, spec));
  await deployApp(box, { path: "./gitops/prod" });
  await box.kubectl('patch configmap settings -p {"data":{"mode":"loud"}}');
  await box.api.grant(
    { kind: "User", name },
    [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list"] }],
    box.namespace,
  );
  box.configure({ users: [name] });
  const check = () => box.check(`--context ${name}`);
  const byFiles = await check();
  expect(byFiles.brief).toContain("overwrite .data.mode kubectl-patch");
  expect(byFiles.report.unchecked).toContainEqual(
    expect.objectContaining({ cause: "permission", what: `what the Flux Kustomization ${box.namespace}/app deletes` }),
  );

  box.write(
    "gitops/staging/app.yaml",
    kustomization("app", box.namespace, { ...spec, postBuild: { substitute: { MODE: "loud" } } }),
  );
  const ambiguous = await check();
  expect([ambiguous.code, ambiguous.verdicts]).toEqual([2, []]);
  expect(ambiguous.report.unchecked[0].reason).toMatch(
    /you are not allowed to list Flux Kustomizations.*\.fieldwise\.yaml/,
  );

  box.write(".fieldwise.yaml", "sources: [{ flux: gitops/prod }]\n");
  const stated = await check();
  expect([stated.code, stated.brief]).toEqual([1, ["unknown", "overwrite .data.mode kubectl-patch"]]);
  expect(stated.report.skipped.map(({ file }: any) => file)).toEqual(["gitops/staging"]);

  for (const path of [".fieldwise.yaml", "gitops/prod", "gitops/staging"])
    rmSync(`${box.cwd}/${path}`, { recursive: true });
  expect((await check()).report.unchecked.map(({ what }: any) => what)).toContain(
    "whether any Flux Kustomization deploys this repository",
  );
});

test("a source that fails, or goes to another cluster, is named and stops no other", async ({ box }) => {
  const child = (name: string, spec = {}) =>
    kustomization(name, box.namespace, { path: `./gitops/${name}`, targetNamespace: box.namespace, ...spec });
  for (const name of ["good", "bad", "far"]) box.write(`gitops/${name}/map.yaml`, configMap({}, name));
  box.write("gitops/root/all.yaml", child("good"), child("bad"));
  await deployApp(box, { path: "./gitops/root" });
  box.write("gitops/root/far.yaml", child("far", { kubeConfig: { secretRef: { name: "far" } } }));
  box.write("gitops/bad/notes.yaml", "title: no manifest\n");
  rmSync(`${box.cwd}/gitops/good/map.yaml`);
  const { code, report, findings } = await box.check([]);
  expect(code).toBe(2);
  expect(report.unchecked.map(({ what, reason }: any) => `${what.split("/").at(-1)}: ${reason}`)).toEqual([
    expect.stringMatching(/^bad: Cannot build .*gitops\/bad\/notes.yaml|^bad: Cannot build .*notes.yaml/),
    expect.stringMatching(/^far: It deploys to another cluster/),
  ]);
  expect(report.unchecked[0].reason).not.toContain("fieldwise-copy");
  expect(findings.map((found) => `${found.code} ${lineOf(box, found)}`)).toEqual([
    "prune gitops/root/all.yaml:4 name: good",
  ]);
  const since = await box.check("--since HEAD");
  expect(since.report.objects.at(-1)).toMatchObject({ name: "good", verdict: "delete" });
});
