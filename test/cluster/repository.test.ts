import { rmSync } from "node:fs";
import { expect } from "vitest";
import { commit, initRepository } from "../controllers/replay";
import { renderTest as test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { eventually } from "../support/process";
import { installChart, playOverlayStory } from "../support/story";

const BASE = "kustomize/base/deployment.yaml";

test("with no input, each overlay, release and folder of files is checked once, as its own deployer", async ({
  box,
}) => {
  await Promise.all([initRepository(box), playOverlayStory(box)]);
  box.write("plain/settings.yaml", configMap({ mode: "calm" }));
  await box.kubectl("apply -f plain");
  box.write("rendered/out.yaml", configMap({}, "ignored-by-git"));
  box.write(".gitignore", "rendered/\n");
  await installChart(box);
  // Other tests install the same chart, and every release of it would be found.
  box.write(".fieldwise.yaml", "sources:\n  - { helm: chart, release: shop, values: [chart/values-prod.yaml] }\n");
  await commit(box);
  const listed = async (args = "") =>
    JSON.parse((await box.fieldwise(`sources -o json ${args}`.trim())).stdout).sources.map(
      ({ kind, path, manager, mode, objects }: any) => `${kind} ${path} ${manager} ${mode} ${objects}`,
    );
  expect(await listed()).toEqual([
    "helm chart helm server-side 1",
    "kustomize kustomize/overlays/prod ci server-side 2",
    "kustomize kustomize/overlays/staging ci server-side 2",
    "files plain kubectl-client-side-apply client-side 1",
  ]);

  const options = { cwd: `${box.cwd}/plain` };
  const markdown = await box.fieldwise("check -o markdown", options);
  expect(markdown.code).toBe(1);
  expect(markdown.stdout).toMatch(
    /^### Fieldwise: this deploy needs attention\n\n\d+ objects in admin: 2 with conflicts/,
  );
  expect(markdown.stdout).toContain(
    `| **conflict** | Deployment/prod-api | kustomize/overlays/prod (admin) | ${BASE}:`,
  );
  expect((await box.fieldwise("check -o github", options)).stdout).toContain(
    "title=Fieldwise conflict%3A Deployment/prod-api (kustomize/overlays/prod)::",
  );
  const fingerprints = async () =>
    JSON.parse((await box.fieldwise("check -o sarif", options)).stdout).runs[0].results.map(
      (result: any) => result.partialFingerprints.primaryLocationLineHash,
    );
  const before = await fingerprints();
  expect(new Set(before).size).toBe(5);
  box.write(BASE, `# A comment moves every line.\n${box.read(BASE)}`);
  expect(await fingerprints()).toEqual(before);

  await commit(box);
  rmSync(`${box.cwd}/chart/templates/deployment.yaml`);
  expect(await listed("--since HEAD")).toEqual(["helm chart helm server-side 0"]);
  expect(await box.fieldwise("check --since no-such-branch")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('cannot find the commit "no-such-branch"'),
  });
});

test("an empty repository and a faulty .fieldwise.yaml each exit 2, and say what to do", async ({ box, startLsp }) => {
  expect(await box.fieldwise("check")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Nothing to check was found"),
  });
  const text = "sources:\n  - files: .\n    mode: gentle\n";
  box.write(".fieldwise.yaml", text);
  expect(await box.fieldwise("check")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('.fieldwise.yaml:3: "mode" must be one of'),
  });
  const lsp = await startLsp();
  await lsp.open(".fieldwise.yaml", text);
  expect(lsp.diagnostics(".fieldwise.yaml")).toMatchObject([{ severity: 1, range: { start: { line: 2 } } }]);
  expect(await lsp.replace(".fieldwise.yaml", "gentle", "forced")).toEqual([]);
});

test("a command that is suggested for a stated context names that context", async ({ box }) => {
  await box.apply(configMap({ mode: "calm", old: "1" }), "ci");
  box.write("files/settings.yaml", configMap({ mode: "calm" }));
  box.write(".fieldwise.yaml", "sources: [{ files: files, context: viewer, manager: ci }]\n");
  const { report, findings } = await box.check([]);
  expect([report.objects[0].context, findings[0].message]).toEqual([
    "viewer",
    expect.stringMatching(/fieldwise release .* --context viewer$/),
  ]);
  box.write(".fieldwise.yaml", "sources: [{ files: files, context: gone }]\n");
  expect(await box.fieldwise("check")).toMatchObject({ code: 2, stderr: expect.stringContaining('"gone"') });
});

test("in the editor, stated files are checked and applied as stated, and never in another context", async ({
  box,
  startLsp,
}) => {
  const [here, there] = ["here", "there"].map((name) =>
    box.write(`${name}/map.yaml`, configMap({ mode: "calm" }, name)),
  );
  box.write(".fieldwise.yaml", "sources: [{ files: here, manager: nightly }, { files: there, context: other }]\n");
  const lsp = await startLsp();
  const preview = await lsp.request("fieldwise/preview", {
    operation: { verb: "apply" },
    targets: [here, there].map((name) => ({ uri: lsp.uri(name) })),
  });
  expect(JSON.stringify(preview)).toContain("Leaves out there/map.yaml");
  await lsp.commit(preview);
  expect([await box.owners(configMap({}, "here"), "data"), await box.live(configMap({}, "there"))]).toEqual([
    ["nightly"],
    undefined,
  ]);

  await lsp.open("there/new.yaml", "# new\n");
  await lsp.replace("there/new.yaml", "# new", box.read(there));
  await eventually(() => expect(lsp.diagnostics("there/new.yaml")[0].message).toContain('only to "other"'));
});

test("in the editor a base shows the findings of every overlay, each labelled, and follows .fieldwise.yaml", async ({
  box,
  startLsp,
}) => {
  await playOverlayStory(box);
  await box.kubectl("set env deployment/staging-api LOG_LEVEL=trace");
  const lsp = await startLsp();
  await lsp.open(BASE, box.read(BASE));
  await lsp.check(BASE);
  const labels = () =>
    lsp.diagnostics(BASE).map(({ code, message }) => `${code} ${/^.* \[(.*?)\]/.exec(message)?.[1] ?? ""}`);
  await eventually(() =>
    expect(labels()).toEqual(["conflict kustomize/overlays/prod", "conflict kustomize/overlays/staging"]),
  );
  expect(await lsp.status(BASE)).toMatchObject({ state: "problems", summary: "6 conflicts" });
  expect(await lsp.hover(BASE, "value: info")).toMatch(/prod-api[^]*"debug"[^]*staging-api[^]*"trace"/);

  const state = async (text: string) => {
    box.write(".fieldwise.yaml", text);
    await lsp.notify("workspace/didChangeWatchedFiles", { changes: [{ uri: lsp.uri(".fieldwise.yaml"), type: 2 }] });
  };
  await state(
    "sources: [{ kustomize: kustomize/overlays/prod, context: other }, { kustomize: kustomize/overlays/staging, mode: forced }]\n",
  );
  await eventually(() => expect(labels()).toEqual(["overwrite "]));
  const patch = "kustomize/overlays/prod/memory.yaml";
  await lsp.open(patch, box.read(patch));
  await eventually(() => expect(lsp.diagnostics(patch)[0].message).toContain('deploys this file only to "other"'));
});
