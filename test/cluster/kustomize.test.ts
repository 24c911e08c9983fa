import { expect } from "vitest";
import { renderTest as test } from "../support/fixtures";
import { configMap, deployment, imageOf } from "../support/objects";
import { contentsOf, eventually, writeFiles } from "../support/process";
import { lineOf } from "../support/sandbox";
import { playOverlayStory } from "../support/story";

const PROD = "kustomize/overlays/prod";

test("conflicts stand on the base, patch, images, replicas and generator lines", async ({ box }) => {
  await playOverlayStory(box);
  const before = contentsOf(box.cwd);
  const { code, findings } = await box.check(`-k ${PROD} --field-manager ci`);
  expect(code).toBe(1);
  expect(
    findings
      .map((found) => [lineOf(box, found), ...(found.related ?? []).map((other: any) => lineOf(box, other))])
      .sort(),
  ).toEqual([
    ["kustomize/base/deployment.yaml:20 value: info"],
    ["kustomize/base/kustomization.yaml:6 - REGION=eu"],
    [`${PROD}/kustomization.yaml:11 count: 3`, "kustomize/base/deployment.yaml:6 replicas: 1"],
    [`${PROD}/kustomization.yaml:8 newTag: 2.1.0`, "kustomize/base/deployment.yaml:17 image: example.com/shop/api"],
    [`${PROD}/memory.yaml:12 memory: 512Mi`, "kustomize/base/deployment.yaml:23 memory: 128Mi"],
  ]);
  expect(findings.filter((found) => "lineConfirmed" in found)).toEqual([]);
  expect(await box.check("-k kustomize/overlays/staging --field-manager ci")).toMatchObject({ code: 0, brief: [] });
  expect(contentsOf(box.cwd)).toEqual(before);
});

test("of equal values, the one that really feeds the field is found", async ({ box }) => {
  const same = {
    env: [
      { name: "A", value: "same" },
      { name: "B", value: "same" },
    ],
    args: ["--one", "--two"],
  };
  box.write("base/all.yaml", deployment({ name: "web-admin", container: same }), deployment({ container: same }));
  writeFiles(box.cwd, {
    "base/kustomization.yaml": "resources: [all.yaml]\n",
    "top/app.env": "FIRST=same\nSECOND=same\n",
    "top/kustomization.yaml": `resources: [../base]
labels:
  - pairs: {tier: same}
configMapGenerator:
  - {name: app, envs: [app.env], options: {disableNameSuffixHash: true}}
patches:
  - target: {name: web}
    patch: |-
      - op: replace
        path: /spec/replicas
        value: 2
`,
  });
  await box.kubectl("apply --server-side -k top");
  for (const change of [
    "scale deploy/web --replicas=7",
    "set env deploy/web B=x",
    "label deploy/web tier=x --overwrite",
    'patch cm/app -p {"data":{"SECOND":"x"}}',
  ])
    await box.kubectl(change);
  await box.kubectl([
    "patch",
    "deploy/web",
    "--type=json",
    '-p=[{"op":"replace","path":"/spec/template/spec/containers/0/args/1","value":"--x"}]',
  ]);
  expect((await box.check("-k top")).findings.map((found) => lineOf(box, found)).sort()).toEqual([
    "base/all.yaml:48 value: same",
    "base/all.yaml:49 args:",
    "top/app.env:2 SECOND=same",
    "top/kustomization.yaml:11 value: 2",
    "top/kustomization.yaml:3 - pairs: {tier: same}",
  ]);
});

test("a line that cannot be confirmed is not guessed, and gets no text fix", async ({ box, startLsp }) => {
  writeFiles(box.cwd, { "top/kustomization.yaml": "resources: [map.yaml]\nbuildMetadata: [managedByLabel]\n" });
  box.write("top/map.yaml", configMap({ a: "1" }));
  await box.kubectl(
    "create -f -",
    configMap({ a: "1" }, "settings", { labels: { "app.kubernetes.io/managed-by": "someone" } }),
  );
  const [found] = (await box.check("-k top")).findings;
  expect([lineOf(box, found), found.lineConfirmed, found.message]).toEqual([
    "top/map.yaml:3 metadata:",
    false,
    expect.stringContaining("could not be confirmed"),
  ]);
  const lsp = await startLsp();
  await lsp.open("top/map.yaml", box.read("top/map.yaml"));
  expect((await lsp.actions("top/map.yaml", "metadata")).map(({ edit }) => edit)).toEqual([undefined]);
});

test("a base or patch is never taken for a whole object", async ({ box, proxy }) => {
  await playOverlayStory(box);
  proxy.seen.length = 0;
  for (const command of ["check", "apply --yes"]) {
    for (const input of [`${PROD}/memory.yaml`, "kustomize/base", "-R kustomize"]) {
      expect(await box.fieldwise(`${command} ${input}`)).toMatchObject({
        code: 2,
        stdout: expect.stringMatching(`Skipped .*Kustomize overlay; check that with -k ${PROD}`),
      });
    }
  }
  expect(proxy.seen).toEqual([]);
  expect(
    (await box.fieldwise("apply -k kustomize/overlays/prod --field-manager ci --force-conflicts --yes")).code,
  ).toBe(0);
  expect(imageOf(await box.live(deployment({ name: "prod-api" })))).toBe("example.com/shop/api:2.1.0");
});

test("kubectl stands in for kustomize, and absence or failure is told in the tool's words", async ({ box }) => {
  await playOverlayStory(box);
  writeFiles(box.home, { "bin/kubectl": `#!/bin/sh\nexec "${box.info.kubectl}" "$@"\n` });
  expect((await box.fieldwise(`check -k ${PROD}`, { env: { PATH: `${box.home}/bin` } })).stdout).toContain(
    `${PROD}/memory.yaml:12:`,
  );
  expect(await box.fieldwise(`check -k ${PROD}`, { env: { PATH: box.home } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('neither "kustomize" nor "kubectl" was found'),
  });
  box.write(`${PROD}/kustomization.yaml`, "resources: [missing.yaml]\n");
  expect(await box.fieldwise(`check -k ${PROD}`)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/kustomize says: .*missing\.yaml/),
  });
});

test("in the editor: findings in each file of the overlay, with fixes that a trial render has passed", async ({
  box,
  startLsp,
}) => {
  await playOverlayStory(box);
  const lsp = await startLsp({ fieldManager: "ci" });
  const file = `${PROD}/kustomization.yaml`;
  await lsp.open(file, box.read(file));
  expect(lsp.brief(file).sort()).toEqual(["11 conflict", "8 conflict"]);
  await eventually(() => expect(lsp.brief(`${PROD}/memory.yaml`)).toEqual(["12 conflict"]));
  expect(await lsp.hover(file, "count")).toMatch(/prod-api[^]*\.spec\.replicas[^]*File: `3` · Live: `8`/);
  // Without the entry, the base's own replicas would conflict, so removing it is no fix.
  expect((await lsp.actions(file, "count")).filter(({ edit }) => edit).map(({ title }) => title)).toEqual([
    "Use the live value of replicas: 8",
  ]);

  await lsp.applyEdit(file, (await lsp.actions(file, "newTag")).find(({ isPreferred }) => isPreferred).edit);
  await lsp.replace(file, "namePrefix", "# a new first line\nnamePrefix");
  expect([lsp.text(file).includes("newTag: 2.1.1"), lsp.brief(file).sort()]).toEqual([
    true,
    ["12 conflict", "9 conflict"],
  ]);
  box.write(file, lsp.text(file));
  await lsp.notify("textDocument/didSave", { textDocument: { uri: lsp.uri(file) } });
  await eventually(() => expect(lsp.brief(file)).toEqual(["12 conflict"]));
  await lsp.close(file);
  await eventually(() => expect(lsp.brief(`${PROD}/memory.yaml`)).toEqual([]));
});

test("fieldwise.sources says which overlay a base is checked through", async ({ box, startLsp }) => {
  await playOverlayStory(box);
  const lsp = await startLsp({ sources: [{ kustomize: "kustomize/overlays/staging" }] });
  const file = "kustomize/base/deployment.yaml";
  expect((await lsp.open(file, box.read(file))).objects).toMatchObject([
    { name: "staging-settings" },
    { name: "staging-api", verdict: "unchanged" },
  ]);
  expect((await lsp.status(file)).sourceChoices).toEqual(["kustomize/overlays/staging", PROD]);
});
