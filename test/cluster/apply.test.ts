import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { test } from "../support/fixtures";
import { configMap, deployment, IMAGE, imageOf, widgets } from "../support/objects";
import { answer } from "../support/proxy";
import { CLI, type Sandbox } from "../support/sandbox";

const web = deployment();

async function scaledAndHotfixed(box: Sandbox) {
  await box.apply(web, "ci");
  await box.autoscale(web, 10);
  await box.kubectl("set image deployment/web web=hotfix");
  box.write("web.yaml", web);
}

test("without a terminal or --yes, the preview is shown and nothing is written", async ({ box }) => {
  const { code, stdout, stderr } = await box.fieldwise(`apply ${box.write("map.yaml", configMap({ a: "1" }))}`);
  expect(stdout).toContain(`Create ConfigMap/settings in ${box.namespace}, as kubectl`);
  expect([code, stderr, await box.live(configMap({}))]).toEqual([2, expect.stringContaining("add --yes"), undefined]);
});

test("every write follows a dry run, under the user's name, and a repeat writes nothing", async ({ box, proxy }) => {
  const text = "tab\t del\u007f nel\u0085 ls\u2028 é 🎉";
  box.write("map.json", JSON.stringify(configMap({ text })));
  expect((await box.fieldwise("apply map.json --field-manager ci --yes")).code).toBe(0);
  expect(proxy.seen.filter(({ method }) => method !== "GET").map(({ isWrite }) => isWrite)).toEqual([false, true]);
  expect([(await box.live(configMap({}))).data, await box.owners(configMap({}))]).toEqual([{ text }, ["ci"]]);
  expect(await box.fieldwise("apply map.json --field-manager ci")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Nothing to write"),
  });
});

describe("taking over", () => {
  test("goes ahead only if every conflict was accepted", async ({ box }) => {
    await scaledAndHotfixed(box);
    const apply = (...fields: string[]) =>
      box.fieldwise([
        "apply",
        "web.yaml",
        "--field-manager=ci",
        "--yes",
        ...fields.map((field) => `--force-field=${field}`),
      ]);
    expect((await apply(IMAGE)).code).toBe(1);
    expect(await apply(".spec.replica")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("No conflict has the path .spec.replica."),
    });
    expect(imageOf(await box.live(web))).toBe("hotfix");
    const { code, stdout } = await apply(IMAGE, ".spec.replicas");
    expect([code, stdout]).toEqual([0, expect.stringContaining('"kube-controller-manager" will write it back')]);
    const live = await box.live(web);
    expect([live.spec.replicas, imageOf(live), await box.owners(web)]).toEqual([2, "example.com/web:1", ["ci"]]);
  });

  test("needs TYPE/NAME where several objects have the path", async ({ box }) => {
    for (const name of ["a", "b"]) await box.apply(configMap({ level: "debug" }, name), "other");
    box.write("maps.yaml", configMap({ level: "info" }, "a"), configMap({ level: "info" }, "b"));
    expect(await box.fieldwise("apply maps.yaml --yes --force-field .data.level")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("TYPE/NAME:.data.level"),
    });
    expect(
      (
        await box.fieldwise(
          "apply maps.yaml --yes --force-field cm/a:.data.level --force-field configmaps/b:.data.level",
        )
      ).code,
    ).toBe(0);
    expect(await box.owners(configMap({}, "b"))).toEqual(["kubectl"]);
  });

  test("--force-conflicts accepts none that appear after the preview", async ({ box, proxy }) => {
    await box.apply(web, "ci");
    await box.autoscale(web, 10);
    proxy.intercept = async ({ isWrite }) =>
      void (
        isWrite &&
        (await box.patch(web, "oncall", { spec: { template: deployment({ image: "hotfix" }).spec.template } }))
      );
    expect(
      (await box.fieldwise(`apply ${box.write("web.yaml", web)} --field-manager ci --force-conflicts --yes`)).code,
    ).toBe(1);
    const live = await box.live(web);
    expect([live.spec.replicas, imageOf(live)]).toEqual([10, "hotfix"]);
  });
});

describe("several objects", () => {
  test("Namespaces and CRDs go first, wherever they stand", async ({ box }) => {
    const { crd, widget } = widgets(box.namespace);
    const name = `${box.namespace}-new`;
    const inside = { ...widget({ size: "s" }), metadata: { name: "web", namespace: name } };
    box.write("app/a.yaml", inside, configMap({}, "settings", { namespace: name }));
    box.write("app/more/z.yaml", crd, { apiVersion: "v1", kind: "Namespace", metadata: { name } });
    expect(await box.fieldwise("apply -R app --yes")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("local prediction"),
    });
    expect((await box.live(inside)).spec).toEqual({ replicas: 1, size: "s" });

    const grown = widgets(box.namespace, {
      replicas: { type: "integer" },
      size: { type: "string" },
      added: { type: "string" },
    }).crd;
    expect(
      (
        await box.fieldwise(
          `apply --yes ${box.write("next.yaml", { ...inside, spec: { size: "s", added: "a" } }, grown)}`,
        )
      ).code,
    ).toBe(0);
    expect((await box.live(inside)).spec.added).toBe("a");
  });

  test("an object whose dry run has to wait is still bound to the values that were shown", async ({ box, proxy }) => {
    const { crd, widget } = widgets(box.namespace);
    await box.api.install(crd);
    await box.apply(widget({ size: "s" }), "kubectl");
    proxy.intercept = async ({ isWrite }) => void (isWrite && (await box.apply(widget({ size: "raced" }), "kubectl")));
    const { code, stdout } = await box.fieldwise(`apply --yes ${box.write("all.yaml", crd, widget({ size: "m" }))}`);
    expect([code, stdout]).toEqual([2, expect.stringContaining("changed on the cluster after the preview")]);
    expect((await box.live(widget({}))).spec.size).toBe("raced");
  });

  test("one refusal in the dry runs means no write at all", async ({ box, proxy }) => {
    box.write("all.yaml", configMap({}), deployment({ container: { imagePullPolicy: "Sometimes" } }));
    expect((await box.fieldwise("apply all.yaml --yes")).code).toBe(1);
    expect(proxy.seen.filter(({ isWrite }) => isWrite)).toEqual([]);
  });

  test("Ctrl+C lets the write under way finish, and stops the rest", async ({ box, proxy }) => {
    box.write("all.yaml", ...["a", "b", "c"].map((name) => configMap({}, name)));
    const child = spawn(process.execPath, [CLI, "apply", "all.yaml", "--yes"], { cwd: box.cwd, env: box.env });
    proxy.intercept = ({ isWrite, url }) => isWrite && url.includes("/b?") && child.kill("SIGINT") && sleep(500);
    const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]);
    expect([code, stdout]).toEqual([
      2,
      expect.stringMatching(/ConfigMap\/b .*: created\nConfigMap\/c .*: not written: cancelled/),
    ]);
    expect(await box.kubectl("get configmaps -o name")).toBe("configmap/a\nconfigmap/b\n");
  });

  test("a failure midway says what was and was not written", async ({ box, proxy }) => {
    box.write("all.yaml", ...["a", "b", "c"].map((name) => configMap({}, name)));
    proxy.intercept = (exchange) => exchange.isWrite && exchange.url.includes("/b?") && answer(exchange, 504);
    const { code, stdout } = await box.fieldwise("apply all.yaml --yes");
    expect(code).toBe(2);
    expect(stdout).toMatch(
      /ConfigMap\/a .*: created\nConfigMap\/b .*: may or may not be written.*\nConfigMap\/c .*: not written/,
    );
    expect(await box.kubectl("get configmaps -o name")).toBe("configmap/a\n");
  });
});

describe("as the object's real deployer", () => {
  const MARKS = {
    helm: {
      labels: { "app.kubernetes.io/managed-by": "Helm" },
      annotations: { "meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "shop" },
    },
    "kustomize-controller": {
      labels: { "kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux" },
    },
    "argocd-controller": { annotations: { "argocd.argoproj.io/tracking-id": "shop:/ConfigMap:NAMESPACE/settings" } },
  };

  test.for(Object.entries(MARKS))(
    "the marks of %s are neither reported nor stripped",
    async ([manager, template], { box }) => {
      const marks = JSON.parse(JSON.stringify(template).replace("NAMESPACE", box.namespace));
      await box.apply(configMap({ level: "info" }, "settings", marks), manager);
      box.write("map.yaml", configMap({ level: "debug" }));
      expect(await box.check("map.yaml --field-manager auto")).toMatchObject({
        brief: [],
        report: { objects: [{ manager }] },
      });
      expect((await box.check(`map.yaml --field-manager ${manager}`)).findings[0].code).toBe("removal");
      expect((await box.fieldwise("apply map.yaml --field-manager auto --yes")).code).toBe(0);
      expect(await box.live(configMap({}))).toMatchObject({ metadata: marks, data: { level: "debug" } });
      expect(await box.owners(configMap({}))).toEqual([manager]);
    },
  );

  test("a forced deployer's conflicts are not forced by Apply", async ({ box }) => {
    await box.apply(deployment({ metadata: MARKS["kustomize-controller"] }), "kustomize-controller");
    await box.autoscale(web, 10);
    expect((await box.check(`${box.write("web.yaml", web)} --field-manager auto`)).verdicts).toEqual(["overwrite"]);
    expect((await box.fieldwise("apply web.yaml --field-manager auto --yes")).code).toBe(1);
  });

  test("for a client-side deployer it writes as that deployer, and the next client-side run still works", async ({
    box,
  }) => {
    const { crd, widget } = widgets(box.namespace);
    await box.api.install(crd);
    const budget = (minAvailable: number) => ({
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "web" },
      spec: { minAvailable },
    });
    const version = (n: number) =>
      box.write("all.yaml", budget(n), widget({ replicas: n }), deployment({ replicas: n }));
    await box.kubectl(`apply -f ${version(1)}`);
    expect((await box.fieldwise(`apply ${version(2)} --field-manager auto --yes`)).code).toBe(0);
    expect(await box.owners(budget(0), "spec", "minAvailable")).toEqual(["kubectl-client-side-apply"]);
    await box.kubectl(`apply -f ${version(3)}`);
    expect([
      (await box.live(budget(0))).spec.minAvailable,
      (await box.live(widget({}))).spec.replicas,
      (await box.live(web)).spec.replicas,
    ]).toEqual([3, 3, 3]);
  });
});

describe("diff", () => {
  test("shows values and owners without server noise", async ({ box }) => {
    await scaledAndHotfixed(box);
    const { code, stdout } = await box.fieldwise("diff web.yaml --field-manager ci");
    expect(code).toBe(1);
    expect(stdout.split("\n").filter((line) => /^[-+] /.test(line))).toEqual([
      "-  replicas: 10",
      "+  replicas: 2",
      "-        - image: hotfix",
      "+        - image: example.com/web:1",
    ]);
    expect(stdout).toContain("Ownership: kube-controller-manager (scale) → ci\n  .spec.replicas");
    expect(stdout).not.toMatch(/resourceVersion|managedFields|generation/);
  });

  test("gives a read-only user the local prediction, labelled as that", async ({ box }) => {
    await box.apply(web, "ci");
    const { code, stdout } = await box.fieldwise(
      `diff ${box.write("web.yaml", deployment({ replicas: 3 }))} --field-manager ci --context viewer`,
    );
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/local prediction.*you do not have permission for a dry run[^]*\+ {2}replicas: 3/),
    ]);
  });
});
