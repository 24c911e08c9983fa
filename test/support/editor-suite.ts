import { afterAll, afterEach, beforeAll, beforeEach, inject, test as base } from "vitest";
import type { LaunchOptions } from "./code-server";
import { Editor } from "./editor";
import { Sandbox } from "./sandbox";

export const test = base.skipIf(!inject("editor"));

interface Suite {
  box: Sandbox;
  editor: Editor;
  /** Replaces the editor if another test has used it, for a test of what happens only the first time. */
  useNewEditor(): Promise<void>;
}

/**
 * One editor for all the tests of a file, since it is slow to start. `prepare` runs first, and must write a file.
 * Each test starts with no file open, and the test after a failure gets a new editor.
 */
export function editorSuite(prepare: (box: Sandbox) => Promise<Partial<LaunchOptions> | void>, namespace?: string) {
  let options: Partial<LaunchOptions>;
  let state: "new" | "used" | "failed" = "new";
  const start = async () => {
    await suite.editor?.stop();
    suite.editor = await Editor.start(inject("editor")!, suite.box, options);
    state = "new";
  };
  const suite = { useNewEditor: async () => (state === "new" ? undefined : start()) } as Suite;
  if (!inject("editor")) return suite;
  beforeAll(async () => {
    suite.box = await Sandbox.create(inject("cluster")!, inject("render"), namespace);
    options = (await prepare(suite.box)) ?? {};
    await start();
  });
  beforeEach(() => (state === "failed" ? start() : suite.editor.reset()));
  afterEach(async ({ task }) => {
    state = task.result?.state === "fail" ? "failed" : "used";
    if (state === "failed") await suite.editor.screenshot(`failed-${task.name.replace(/\W+/g, "-").slice(0, 40)}`);
  });
  afterAll(() => suite.editor?.stop());
  return suite;
}
