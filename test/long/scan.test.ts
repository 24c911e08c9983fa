import { cpSync } from "node:fs";
import { describe, expect, inject } from "vitest";
import { application, deploy, installArgo, sync } from "../controllers/argocd";
import { initRepository, runIn } from "../controllers/replay";
import { install } from "../support/docs";
import { argoTest, fluxTest, renderTest, test } from "../support/fixtures";
import { pasteRemedies, scanOf } from "../support/inventory";
import { configMap, deployment, IMAGE, imageOf, widgets } from "../support/objects";
import { leaksIn, PLANTED } from "../support/planted";
import { eventually } from "../support/process";
import { answer } from "../support/proxy";
import { hotfixRelease, installChart, playFluxStory } from "../support/story";
import { inTerminal, onLinux } from "../support/terminal";

const CLIENT_SIDE = "kubectl-client-side-apply";
const TYPES = "deployments,configmaps";

describe("hand edits", () => {
  test("are the fields of a person's tool, and the advised command lets the next deploy undo them", async ({ box }) => {
    await box.apply(deployment(), "ci");
    await box.kubectl("set image deployment/web web=example.com/web:hotfix");
    await box.kubectl("set env deployment/web DEBUG=1");
    await box.kubectl("scale deployment/web --replicas=7");
    const { code, brief, report } = await scanOf(box);
    expect(brief).toEqual([
      "Deployment/web hand-edit .spec.replicas kubectl",
      `Deployment/web hand-edit .spec.template.spec.containers[name="web"].env[name="DEBUG"] kubectl-set`,
      `Deployment/web hand-edit ${IMAGE} kubectl-set`,
    ]);
    expect([code, (await scanOf(box, `${TYPES} --strict`)).code]).toEqual([0, 1]);
    expect(report.managers.map(({ name, objects }: any) => `${name} ${objects}`)).toEqual([
      "ci 1",
      "kubectl 1",
      "kubectl-set 1",
    ]);

    const { spec } = await box.live(deployment());
    expect(await pasteRemedies(box, TYPES)).toHaveLength(2);
    expect([(await box.live(deployment())).spec, (await scanOf(box, TYPES)).brief]).toEqual([spec, []]);
    const deployed = await box.apply(deployment(), "ci");
    expect([deployed.spec.replicas, imageOf(deployed), deployed.spec.template.spec.containers[0].env]).toEqual([
      2,
      "example.com/web:1",
      undefined,
    ]);
  });

  test("cannot be seen where the server records no owner, but a diff shows them", async ({ box }) => {
    await box.apply(deployment({ metadata: { labels: { team: "shop" } } }), "ci");
    await box.kubectl("scale deployment/web --replicas=0");
    await box.kubectl("label deployment/web team-");
    expect([await box.owners(deployment()), (await scanOf(box, TYPES)).brief]).toEqual([["ci"], []]);
    box.write("web.yaml", deployment({ metadata: { labels: { team: "shop" } } }));
    expect((await box.fieldwise("diff web.yaml --field-manager ci")).stdout).toMatch(
      /\+ +team: shop[^]*\+ +replicas: 2/,
    );
  });

  test("are not status writes, autoscalers, controllers, restarts or edits with no deployer", async ({ box }) => {
    await box.apply(deployment(), "ci");
    await box.autoscale(deployment(), 10);
    await box.patch(deployment(), "kubectl-edit", { status: { replicas: 10 } }, "status");
    await box.patch(deployment(), "mesh-operator", { metadata: { labels: { mesh: "on" } } });
    await box.apply({ ...deployment({ metadata: { labels: { cost: "7" } } }), spec: undefined }, "labeller");
    await box.kubectl("rollout restart deployment/web");
    await box.kubectl("create configmap made-by-hand --from-literal=a=1");
    await box.kubectl("label configmap/made-by-hand team=shop");
    expect(await scanOf(box, `${TYPES} --strict`)).toMatchObject({ code: 0, brief: [], report: { scanned: 2 } });
  });

  renderTest("are found on a Helm release, whose upgrade works after the advised command", async ({ box }) => {
    await installChart(box);
    expect((await scanOf(box, TYPES)).brief).toEqual([]);
    await hotfixRelease(box);
    expect((await scanOf(box, TYPES)).warnings).toHaveLength(3);
    const upgrade = "upgrade shop ./chart --values chart/values-prod.yaml";
    expect((await box.helm(upgrade)).stderr).toContain("conflict");
    await pasteRemedies(box, TYPES);
    expect([(await box.helm(upgrade)).code, (await scanOf(box, TYPES)).brief]).toEqual([0, []]);
  });

  test("on a client-side deployer's object are undone by its next run, after the advised command", async ({ box }) => {
    const pipeline = `apply -f ${box.write("map.yaml", configMap({ a: "1" }))}`;
    await box.kubectl(pipeline);
    await box.kubectl('patch configmap/settings -p {"data":{"a":"2","added":"1"}}');
    const { stdout } = await box.fieldwise(`scan ${TYPES}`);
    expect((await box.fieldwise(`${/fieldwise (retire .*)/.exec(stdout)![1]} --yes`)).code).toBe(0);
    await box.kubectl(pipeline);
    expect((await box.live(configMap({}))).data).toEqual({ a: "1" });
  });

  renderTest("include a kubectl apply over a Helm release", async ({ box }) => {
    await installChart(box);
    const { stdout: manifest } = await box.helm("get manifest shop");
    await box.kubectl("apply -f -", manifest.replace("checkout:3.4.0", "checkout:hotfix"));
    const { brief } = await scanOf(box, "deployments");
    expect(brief).toContainEqual(expect.stringMatching(/hand-edit .*\.image kubectl-client-side-apply$/));
    expect(brief.filter((line) => !line.includes(" hand-edit "))).toEqual([]);
  });

  test.skipIf(!inject("render")?.helm3)("lose only their record where Helm 3 cannot inherit them", async ({ box }) => {
    cpSync("examples/chart", `${box.cwd}/chart`, { recursive: true });
    await runIn(box, inject("render")!.helm3!, ["install", "shop", "./chart"]);
    expect((await scanOf(box, TYPES)).brief).toEqual([]);
    await hotfixRelease(box);
    expect((await scanOf(box, TYPES)).warnings).toHaveLength(3);
    expect((await pasteRemedies(box, TYPES)).join()).not.toContain("--into");
    expect((await scanOf(box, TYPES)).brief).toEqual([]);
  });

  argoTest.for([[[]], [["ServerSideApply=true"]]])(
    "are found on what Argo CD deploys with the options %j, whose sync undoes them after the advised command",
    async ([syncOptions], { box }) => {
      await Promise.all([installArgo(box), initRepository(box)]);
      box.write("web/web.yaml", deployment());
      const app = application(box, "web", { path: "web" }, { syncPolicy: { syncOptions } });
      await deploy(box, app);
      expect((await scanOf(box, TYPES)).brief).toEqual([]);
      await box.kubectl("label deployment/web incident=4711");
      expect((await scanOf(box, TYPES)).brief).toEqual([
        "Deployment/web hand-edit .metadata.labels.incident kubectl-label",
      ]);
      await pasteRemedies(box, TYPES);
      await sync(box, app);
      expect((await box.live(deployment())).metadata.labels?.incident).toBeUndefined();
    },
  );

  fluxTest("are found on what Flux deploys", async ({ box }) => {
    await playFluxStory(box);
    expect((await scanOf(box, TYPES)).brief).toEqual([
      "Deployment/search hand-edit .spec.replicas kubectl",
      "Deployment/storefront hand-edit .spec.replicas kubectl",
      expect.stringMatching(/^Deployment\/storefront hand-edit .*env\[name="MAINTENANCE"\] kubectl-set$/),
    ]);
  });
});

describe("a stale manager", () => {
  test.for([CLIENT_SIDE, "old-ci"])(
    "is the former deployer %s, and its fields can go afterwards",
    async (former, { box }) => {
      const old = configMap({ a: "1", b: "1", gone: "1" });
      await (former === CLIENT_SIDE ? box.kubectl("apply -f -", old) : box.apply(old, former));
      await box.apply(configMap({ a: "1", b: "1" }), "ci");
      expect((await scanOf(box, TYPES)).brief).toEqual([`ConfigMap/settings stale-manager ${former}`]);
      await pasteRemedies(box, TYPES);
      expect((await box.live(old)).data).toEqual(old.data);
      expect((await box.apply(configMap({ a: "2", b: "1" }), "ci")).data).toEqual({ a: "2", b: "1" });
    },
  );

  test("is not a second manager that applies its own part", async ({ box }) => {
    await box.apply(configMap({ a: "1", b: "1" }), "ci");
    await box.apply(configMap({ c: "1" }), "platform");
    expect((await scanOf(box, TYPES)).brief).toEqual([]);
  });

  test("is an entry in a version that is no longer served, and applies work again once it is moved", async ({
    box,
  }) => {
    const { crd, widget, type } = widgets(box.namespace);
    const [current] = crd.spec.versions;
    await box.api.install({
      ...crd,
      spec: { ...crd.spec, versions: [{ ...current, name: "v1beta1", storage: false }, current] },
    });
    await box.apply(widget({ size: "s" }), "ci");
    const labels = { metadata: { labels: { seen: "yes" } } };
    await box.patch({ ...widget({}), apiVersion: `${crd.spec.group}/v1beta1` }, "operator", labels);
    expect((await scanOf(box, type)).brief).toEqual([]);
    await box.api.install(crd);
    await eventually(async () => {
      await expect(box.apply(widget({ size: "s" }), "ci")).rejects.toThrow("invalid group/version");
      expect((await scanOf(box, type)).brief).toEqual(["Widget/web stale-manager operator"]);
    });
    await pasteRemedies(box, type);
    expect((await box.apply(widget({ size: "m" }), "ci")).metadata.labels).toEqual({ seen: "yes" });
  });
});

test("many objects fit a screen, and one command moves those of the selection only", async ({ box }) => {
  const maps = Array.from({ length: 40 }, (_, at) =>
    configMap({ a: "1" }, `map-${at}`, { labels: { team: at < 30 ? "shop" : "search" } }),
  );
  await box.kubectl(`apply -f ${box.write("maps.yaml", ...maps)}`);
  const { stdout } = await box.fieldwise("scan --strict");
  expect(stdout).toMatch(/^MANAGER +OBJECTS +LAST WRITE +WHO IT IS\nkubectl-client-side-apply +40 /);
  expect(stdout.split("\n").length).toBeLessThan(25);
  expect(await pasteRemedies(box, "configmaps -l team=shop")).toEqual([
    `migrate --live configmap --field-manager kubectl -n ${box.namespace} -l team=shop`,
  ]);
  expect((await scanOf(box, "configmaps")).brief).toEqual(
    maps.slice(30).map(({ metadata }) => `ConfigMap/${metadata.name} client-side ${CLIENT_SIDE}`),
  );
});

test("lists are paged and hold only metadata, and a Secret is read only when named", async ({ box, proxy }) => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, stringData: { password: PLANTED } };
  await box.kubectl("apply -f -", secret);
  await box.kubectl(`patch secret db -p {"stringData":{"token":"${PLANTED}"}}`);
  proxy.seen.length = 0;
  expect((await scanOf(box)).brief).toEqual([]);
  const lists = proxy.seen.filter(({ url }) => url.includes(`/namespaces/${box.namespace}/`));
  expect(lists.length).toBeGreaterThan(20);
  for (const { url, request } of lists) {
    expect(url).not.toMatch(/\/(secrets|events|leases)\?/);
    expect([url, request.headers.accept]).toEqual([
      expect.stringContaining("limit="),
      expect.stringContaining("as=PartialObjectMetadataList"),
    ]);
  }
  expect((await scanOf(box, "secrets")).warnings).toEqual(["Secret/db hand-edit .data.token kubectl-patch"]);
  const commands = [
    "scan secrets",
    "scan secret/db -o json",
    "blame secrets",
    "blame secrets -o json",
    "migrate --live secrets",
    "retire secrets kubectl-patch --yes",
  ];
  for (const command of commands) {
    const { stdout, stderr } = await box.fieldwise(command);
    expect([command, stdout.includes("db"), leaksIn(stdout + stderr)]).toEqual([command, true, []]);
  }
});

describe("what cannot be read", () => {
  test("is unchecked for a user with few rights, and with none the scan exits 2", async ({ box }) => {
    const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["list"] }];
    await box.api.grant({ kind: "User", name: "lister" }, rules, box.namespace);
    box.configure({ users: ["lister", "nobody"] });
    await box.kubectl("apply -f -", configMap({ a: "1" }));
    const { code, brief, report } = await scanOf(box, "--context lister");
    expect([code, brief]).toEqual([0, [`ConfigMap/settings client-side ${CLIENT_SIDE}`]]);
    expect(report.unchecked).toContainEqual({
      cause: "permission",
      what: `deployments.apps in namespace "${box.namespace}"`,
      reason: expect.stringContaining("Ask for the list permission"),
    });
    const strict = await box.fieldwise("scan --context lister --strict");
    expect([strict.code, strict.stdout.split("\n").length < 25]).toEqual([2, true]);
    expect(await box.fieldwise("scan -A --context lister")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("scan one namespace"),
    });
    expect(await box.fieldwise("scan --context nobody")).toMatchObject({ code: 2, stdout: "" });
  });

  test("leaves the other types alone if one list fails", async ({ box, proxy }) => {
    await box.apply(configMap({}), "ci");
    proxy.intercept = (exchange) => exchange.url.includes("/deployments?") && answer(exchange, 500);
    expect((await scanOf(box, TYPES)).report).toMatchObject({
      scanned: 1,
      unchecked: [{ what: expect.stringContaining("deployments.apps") }],
    });
  });

  test("is an error if it was mistyped", async ({ box }) => {
    for (const [args, message] of [
      ["scan -n no-such-namespace configmaps", 'There is no namespace "no-such-namespace"'],
      ["scan gadgets", 'no resource type "gadgets"'],
      ["scan configmap/none", "It does not exist"],
      ["scan configmap/a -l team=shop", "A selector cannot be combined"],
      ["scan configmaps -l team==(", "unable to parse requirement"],
    ])
      expect(await box.fieldwise(args), args).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });
});

test.runIf(onLinux)("a long scan shows progress on a terminal", async ({ box, proxy }) => {
  install(box);
  proxy.intercept = ({ url }) => url.includes("/configmaps?") && new Promise((resolve) => setTimeout(resolve, 1500));
  const { stdout } = await inTerminal(box, `fieldwise scan ${TYPES}`, "");
  expect(stdout).toContain("objects scanned, types 1/2");
});
