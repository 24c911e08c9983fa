import fs, { renameSync, rmSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { checkWorkspace } from "../../../server/src/features/problems";
import { UNATTENDED } from "../../../server/src/system/jobs";
import { MemoryEditor } from "../../support/memory-editor";
import { configMap } from "../../support/objects";
import { writeFiles } from "../../support/process";

const MAP = stringify(configMap({ a: "1" }));
const OPEN = "base/map.yaml";
const FLUX = stringify({
  apiVersion: "kustomize.toolkit.fluxcd.io/v1",
  kind: "Kustomization",
  metadata: { name: "apps" },
  spec: { path: "./apps", sourceRef: { kind: "GitRepository", name: "deploy" } },
});
const OTHERS = Array.from({ length: 20 }, (_, n) => `other/${n}/map.yaml`);

/** A workspace in which a base of the overlay `prod` is open. */
async function editorWith(files: Record<string, string> = {}) {
  const editor = new MemoryEditor();
  const { root, workspace } = editor;
  writeFiles(root, {
    kustomize: `#!/bin/sh\ncat "${root}/${OPEN}"\n`,
    [OPEN]: MAP,
    "base/kustomization.yaml": "resources: [map.yaml]\n",
    "prod/kustomization.yaml": "resources: [../base]\n",
    "jobs/kustomization.yaml": "resources: [map.yaml, later.yaml]\n",
    "jobs/map.yaml": MAP,
    "apps/map.yaml": MAP,
    ...Object.fromEntries(OTHERS.map((name) => [name, MAP])),
    ...files,
  });
  editor.configure({ kustomizePath: join(root, "kustomize") });
  await editor.open(OPEN, MAP);
  const settled = () => workspace.settledState(editor.uri(OPEN));
  await settled();
  return {
    editor,
    isPart: (name: string) => workspace.state.index.isPart(join(root, name)),
    overlays: () => {
      const { content } = workspace.state.files.get(editor.uri(OPEN))!;
      return content.kind === "source-part" ? content.choices.map((source) => source.label(root)) : [];
    },
    /** Writes files, or with null deletes them, and reports that. */
    change: async (changes: Record<string, string | null>) => {
      for (const [name, text] of Object.entries(changes))
        if (text === null) rmSync(join(root, name), { recursive: true });
        else writeFiles(root, { [name]: text });
      workspace.changedOnDisk(Object.keys(changes).map((name) => join(root, name)));
      await settled();
    },
  };
}

/** Gives the paths that have been listed, read or looked at since this call. */
function spyOnDisk(): () => string[] {
  const spies = (["readdirSync", "readFileSync", "statSync"] as const).map((name) => vi.spyOn(fs, name));
  syncBuiltinESMExports();
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
    syncBuiltinESMExports();
  });
  return () => spies.flatMap((spy) => spy.mock.calls.map(([path]) => String(path)));
}

describe.skipIf(process.platform === "win32")("a change on disk", () => {
  const sources = "sources: [{ flux: apps }]\n";

  test.each<[string, Record<string, string | null>]>([
    ["an edit of a plain manifest", { "other/0/map.yaml": `${MAP}# edited\n` }],
    ["an edit in another overlay", { "jobs/map.yaml": `${MAP}# edited\n` }],
    ["an edit in a folder that Flux deploys", { "apps/map.yaml": `${MAP}# edited\n` }],
    ["a new file", { "package.json": "{}" }],
    ["a deleted file", { "other/0/map.yaml": null }],
  ])("takes no walk of the tree after %s", async (_name, changes) => {
    const { editor, change, overlays } = await editorWith({ ".fieldwise.yaml": sources });
    const paths = OTHERS.map((name) => join(editor.root, name));
    await checkWorkspace(editor.workspace, paths, UNATTENDED);
    const touched = spyOnDisk();
    await change(changes);
    await editor.clock.advance(0);
    expect(touched()).not.toEqual([]);
    expect(touched().filter((path) => /other\/[1-9]/.test(path))).toEqual([]);
    expect(overlays()).toEqual(["prod"]);
  });

  test("is followed where it makes or ends an overlay", async () => {
    const { change, overlays, isPart } = await editorWith();
    await change({ "test/kustomization.yaml": "resources: [../base]\n" });
    expect(overlays()).toEqual(["prod", "test"]);
    await change({ prod: null });
    expect(overlays()).toEqual(["test"]);
    expect(isPart("jobs/later.yaml")).toBe(false);
    await change({ "jobs/later.yaml": MAP });
    expect(isPart("jobs/later.yaml")).toBe(true);
  });

  test("is followed where it changes what Flux deploys", async () => {
    const { change, isPart } = await editorWith({ ".fieldwise.yaml": sources });
    await change({ "apps/new.yaml": MAP });
    expect([isPart("apps/new.yaml"), isPart("other/3/map.yaml")]).toEqual([true, false]);
    await change({ "other/0/map.yaml": FLUX.replace("./apps", "./other/3") });
    await change({ ".fieldwise.yaml": "sources: [{ flux: other/3 }]\n" });
    expect([isPart("apps/new.yaml"), isPart("other/3/map.yaml"), isPart("other/0/map.yaml")]).toEqual([
      false,
      true,
      true,
    ]);
    await change({ "other/0/map.yaml": MAP });
    expect(isPart("other/0/map.yaml")).toBe(false);
    await change({ "other/1/map.yaml": FLUX.replace("./apps", "./other/3") });
    expect(isPart("other/1/map.yaml")).toBe(true);
  });

  test("that nobody reported is found when an open file is saved", async () => {
    const { editor, change, overlays } = await editorWith();
    renameSync(join(editor.root, "prod"), join(editor.root, "live"));
    await change({ [OPEN]: MAP });
    expect(overlays()).toEqual(["live"]);
  });
});
