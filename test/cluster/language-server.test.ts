import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { stringify } from "yaml";
import { MAX_WATCHES } from "../../server/src/cluster/watch/watched-cluster";
import { test } from "../support/fixtures";
import { configMap, deployment, imageOf } from "../support/objects";
import { eventually } from "../support/process";

const web = deployment();
const WEB = stringify(web);

test("the editor and the command line give the same report", async ({ box, startLsp }) => {
  await box.apply(deployment({ container: { args: ["--old"] } }), "ci");
  await box.autoscale(web, 10);
  box.write("all.yaml", `${WEB}---\n${stringify(configMap({ port: 80 }))}---\nkind: [\n`);
  const lsp = await startLsp({ fieldManager: "ci" });
  expect(await lsp.open("all.yaml", box.read("all.yaml"))).toEqual(
    (await box.check("all.yaml --field-manager ci")).report,
  );
  expect(lsp.brief("all.yaml")).toEqual(["6 conflict", "16 removal", "24 invalid", "26 invalid"]);
});

test("a change on the cluster moves the diagnostics without an edit", async ({ box, startLsp }) => {
  const lsp = await startLsp();
  expect((await lsp.open("web.yaml", WEB)).objects).toMatchObject([{ verdict: "create", manager: "kubectl" }]);
  await box.apply(web, "ci");
  await box.kubectl("scale deployment/web --replicas=10");
  await eventually(() => expect(lsp.brief("web.yaml")).toEqual(["6 conflict"]));
  expect((await lsp.status("web.yaml")).applier).toBe("ci");
  await box.kubectl("delete deployment/web");
  await eventually(() => expect(lsp.brief("web.yaml")).toEqual([]));
});

test("typing sends no request; a new name is looked up once, after a pause", async ({ box, proxy, startLsp }) => {
  await box.apply(web, "ci");
  await box.autoscale(web, 10);
  const lsp = await startLsp();
  await lsp.open("web.yaml", WEB);
  await eventually(() => expect(proxy.watches.size).toBeGreaterThanOrEqual(2));
  const before = proxy.seen.length;
  expect(await lsp.replace("web.yaml", "replicas: 2", "replicas: 10")).toEqual([]);
  expect(await lsp.replace("web.yaml", "replicas: 10", "replicas: [")).toMatchObject([{ code: "invalid" }]);
  expect(await lsp.replace("web.yaml", "replicas: [", "replicas: 3")).toMatchObject([{ code: "conflict" }]);
  await Promise.all([
    lsp.hover("web.yaml", "replicas"),
    lsp.actions("web.yaml", "replicas"),
    lsp.lenses("web.yaml"),
    lsp.hints("web.yaml"),
  ]);
  await sleep(800);
  expect(proxy.seen.slice(before).map(({ url }) => url)).toEqual([]);

  const typed = ["web", "web-", "web-t", "web-tw"].map((name, i) =>
    lsp.replace("web.yaml", `name: ${name}\n`, `name: ${name}${"-two"[i]}\n`),
  );
  expect((await Promise.all(typed))[0]).toMatchObject([{ code: "unknown" }]);
  await eventually(() => expect(lsp.brief("web.yaml")).toEqual([]));
  expect(new Set(proxy.seen.slice(before).flatMap(({ url }) => url.match(/web-\w*/) ?? []))).toEqual(
    new Set(["web-two"]),
  );
});

test("an edit to one object reaches the later ones that depend on it", async ({ startLsp }) => {
  const lsp = await startLsp();
  await lsp.open(
    "twice.yaml",
    [configMap({ first: "1" }), configMap({ first: "1" }), configMap({ port: "x" }, "other")]
      .map((map) => stringify(map))
      .join("---\n"),
  );
  expect(await lsp.replace("twice.yaml", 'first: "1"', 'first: "1"\n  second: "2"')).toMatchObject([
    { code: "removal" },
  ]);
  await lsp.replace("twice.yaml", "port: x", "port: 80");
  expect(lsp.brief("twice.yaml")).toEqual(["13 removal", "21 invalid"]);
});

test("other YAML, templates and connect: never cause no request and no finding", async ({ proxy, startLsp }) => {
  const lsp = await startLsp();
  const others = {
    "compose.yaml": "services: [",
    "template.yaml": WEB.replace("web", "{{ .Name }}"),
    "kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: x}\n",
  };
  for (const [name, text] of Object.entries(others)) {
    await lsp.open(name, text);
    expect([lsp.diagnostics(name), await lsp.lenses(name), await lsp.status(name)]).toEqual([[], [], null]);
  }
  await lsp.configure({ connect: "never" });
  expect((await lsp.open("web.yaml", WEB)).objects).toMatchObject([{ verdict: "unknown" }]);
  expect(proxy.seen).toEqual([]);
});

test("hover and hints name co-owners, and tell unowned from unset", async ({ box, startLsp }) => {
  const shared = deployment({ container: { args: ["--a"] } });
  await box.apply(shared, "ci");
  await box.apply({ ...web, spec: { replicas: 2 } }, "helm");
  const lsp = await startLsp({ fieldManager: "ci" });
  await lsp.open("web.yaml", stringify({ ...shared, spec: { ...shared.spec, revisionHistoryLimit: 3, paused: true } }));
  expect(await lsp.hover("web.yaml", "replicas")).toMatch(
    /Shared by[^]*`ci`[^]*Apply, (just now|.* ago)[^]*`helm`\*\*: Helm[^]*File: `2` · Live: `2`/,
  );
  expect(await lsp.hover("web.yaml", "--a")).toContain("args` is atomic");
  expect(await lsp.hover("web.yaml", "revisionHistoryLimit")).toMatch(
    /No owner: it is a default[^]*File: `3` · Live: `10`/,
  );
  expect(await lsp.hover("web.yaml", "paused")).toContain("not set on the cluster");
  expect(await lsp.hints("web.yaml")).toEqual(["6 ci, helm"]);
  await lsp.configure({ inlayHints: "all" });
  expect(await lsp.hints("web.yaml")).toEqual(["6 ci, helm", "7 ci", "10 ci"]);
});

test("ignore silences a warning on its line, never an error, and changes no verdict", async ({ box, startLsp }) => {
  await box.apply(web, "ci");
  await box.autoscale(web, 10);
  const text = WEB.replace("replicas: 2", "replicas: 2 # fieldwise: ignore=conflict,overwrite");
  const lsp = await startLsp({ applyMode: "forced" });
  expect((await lsp.open("web.yaml", text)).objects).toMatchObject([{ verdict: "overwrite", findings: [] }]);
  await lsp.configure({ applyMode: "server-side" });
  expect((await lsp.check("web.yaml")).objects).toMatchObject([{ findings: [{ code: "conflict" }] }]);
  expect((await box.fieldwise(`check ${box.write("web.yaml", text)} --field-manager ci --force-conflicts`)).code).toBe(
    1,
  );
});

test("watches are shared, bounded, and closed with their files", async ({ box, proxy, startLsp }) => {
  const lsp = await startLsp();
  const maps = Array.from({ length: 30 }, (_, i) => configMap({ n: "1" }, `map-${i}`));
  await Promise.all(maps.map((map) => box.apply(map, "ci")));
  for (const name of ["a.yaml", "b.yaml"]) await lsp.open(name, maps.map((map) => stringify(map)).join("---\n"));
  await eventually(() => expect([proxy.watches.size, proxy.objectWatches.length]).toEqual([2, 1]));
  await lsp.open(
    "secrets.yaml",
    Array.from({ length: 80 }, (_, i) =>
      stringify({ apiVersion: "v1", kind: "Secret", metadata: { name: `s${i}` } }),
    ).join("---\n"),
  );
  await eventually(() => expect(proxy.watches.size).toBe(MAX_WATCHES));
  expect(proxy.seen.filter(({ url }) => url.includes("/secrets?") && !url.includes("fieldSelector"))).toEqual([]);
  for (const name of ["a.yaml", "secrets.yaml"]) await lsp.close(name);
  await eventually(() => expect([proxy.watches.size, proxy.objectWatches.length]).toEqual([2, 1]));
  await lsp.close("b.yaml");
  await eventually(() => expect(proxy.watches.size).toBe(0));
});

describe("writes", () => {
  test("ask the first time, and always for another tool's object", async ({ box, startLsp }) => {
    await box.apply(web, "ci");
    const lsp = await startLsp();
    await lsp.open("web.yaml", WEB.replace("web:1", "web:2"));
    expect(await lsp.preview("web.yaml")).toMatchObject({ mustAsk: true });
    const stillFirst = await lsp.preview("web.yaml");
    expect([stillFirst.mustAsk, (await lsp.commit(stillFirst)).outcome]).toEqual([true, "done"]);
    await lsp.replace("web.yaml", "web:2", "web:3");
    expect(await lsp.preview("web.yaml")).toMatchObject({ mustAsk: false });

    const owned = configMap({ a: "1" }, "owned", {
      ownerReferences: [{ apiVersion: "v1", kind: "Cache", name: "main", uid: "1", controller: true }],
    });
    await box.apply(owned, "manager");
    await lsp.open("owned.yaml", stringify(configMap({ b: "2" }, "owned")));
    expect(await lsp.preview("owned.yaml")).toMatchObject({
      mustAsk: true,
      question: expect.stringContaining('as "kubectl"'),
      details: [expect.stringContaining("the operator of Cache/main"), 'Changes b in ConfigMap/owned: not set → "2".'],
    });
  });

  test("are cancelled by a change of text or context, and need a protected context's name", async ({
    box,
    startLsp,
  }) => {
    await box.apply(web, "ci");
    await box.kubectl(`config set-context prod --cluster=local --user=admin --namespace=${box.namespace}`);
    const lsp = await startLsp({ protectedContexts: ["pr*"] });
    await lsp.open("web.yaml", WEB.replace("web:1", "web:2"));
    for (const change of [
      () => lsp.replace("web.yaml", "web:2", "web:3"),
      () => box.kubectl("config use-context prod"),
    ]) {
      const preview = await lsp.preview("web.yaml");
      await change();
      expect((await lsp.commit(preview)).message).toContain("changed after the preview");
    }
    expect((await lsp.commit(await lsp.preview("web.yaml"), "pro")).message).toContain("is protected");
    expect(imageOf(await box.live(web))).toBe("example.com/web:1");
    expect((await lsp.commit(await lsp.preview("web.yaml"), "prod")).outcome).toBe("done");
  });

  test("for a client-side deployer, replicas leave the file only after a release", async ({ box, startLsp }) => {
    await box.kubectl("apply -f -", web);
    await box.autoscale(web, 10);
    const lsp = await startLsp();
    await lsp.open("web.yaml", WEB);
    const [preferred, ...others] = await lsp.actions("web.yaml", "replicas");
    expect(others.map(({ title }) => title)).toEqual([
      "Use the live value of replicas: 10",
      expect.stringContaining("Take over"),
    ]);
    expect(preferred).toMatchObject({ isPreferred: true, command: { command: "fieldwise.release" } });
    const { edit } = await lsp.commit(
      await lsp.preview("web.yaml", { verb: "release", ...preferred.command.arguments[0] }),
    );
    await lsp.applyEdit("web.yaml", edit);
    await box.kubectl("apply -f -", lsp.text("web.yaml"));
    expect([lsp.text("web.yaml").includes("replicas"), (await box.live(web)).spec.replicas]).toEqual([false, 10]);
  });
});
