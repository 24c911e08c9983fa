import { expect } from "vitest";
import { initRepository } from "../controllers/replay";
import { test } from "../support/fixtures";
import { configMap } from "../support/objects";

const MAP = configMap({ a: "1" });
const TYPO = "sources:\n  - { files: prod, contxt: production }\n";
const MISTAKE = '.fieldwise.yaml:2: A "files" entry has no key "contxt".';

test("while .fieldwise.yaml has a mistake, the editor writes nothing and is not green", async ({ box, startLsp }) => {
  const file = box.write("prod/map.yaml", MAP);
  box.write(".fieldwise.yaml", TYPO);
  const lsp = await startLsp({ fieldManager: "ci" });
  const refused = { kind: "refused", message: expect.stringContaining(MISTAKE) };
  expect(await lsp.preview(file)).toEqual(refused);
  const { unchecked } = await lsp.open(file, box.read(file));
  expect([unchecked, (await lsp.status(file)).state]).toEqual([
    [{ cause: "build", what: "the declared sources", reason: expect.stringContaining(MISTAKE) }],
    "unknown",
  ]);
  expect(await lsp.preview(file)).toEqual(refused);

  // Nobody reports these changes to the server.
  box.write(".fieldwise.yaml", TYPO.replace("contxt", "context"));
  expect((await lsp.preview(file)).message).toContain('deploys this file only to "production"');
  box.write(".fieldwise.yaml", "sources: []\n");
  const preview = await lsp.preview(file);
  expect(preview.id).toBeDefined();
  box.write(".fieldwise.yaml", TYPO);
  expect(await lsp.commit(preview)).toMatchObject({ written: 0 });
  expect(await box.live(MAP)).toBeUndefined();
});

test("the setting is read by the same parser, and its mistake stops a write too", async ({ box, startLsp }) => {
  const file = box.write("prod/map.yaml", MAP);
  const lsp = await startLsp({ sources: [{ files: "prod", contxt: "production" }] });
  await lsp.open(file, box.read(file));
  expect((await lsp.preview(file)).message).toContain('The setting fieldwise.sources: A "files" entry has no key');
  await lsp.configure({ sources: [{ files: "prod", manager: "pipeline" }] });
  expect((await lsp.check(file)).objects).toMatchObject([{ manager: "pipeline", verdict: "create" }]);
});

test("nor does any command write, from inside the repository or from outside", async ({ box }) => {
  await initRepository(box);
  const file = box.write("prod/map.yaml", configMap({ a: "2" }));
  box.write(".fieldwise.yaml", TYPO);
  const before = await box.apply(MAP, "ci");
  for (const [command, cwd] of [
    [`apply ${file} --field-manager ci`, box.cwd],
    [`apply manifests/${file} --field-manager ci`, box.home],
    [`migrate ${file}`, box.cwd],
    ["release configmap/settings --field .data.a --field-manager ci", box.cwd],
    ["retire configmap/settings ci", box.cwd],
    ["retire configmaps ci", box.cwd],
  ])
    expect(await box.fieldwise(`${command} --yes`, { cwd }), command).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/has no key "contxt".* Nothing is written until that is corrected/),
    });
  expect(await box.live(MAP)).toEqual(before);
});
