import { afterAll, afterEach, beforeAll, inject, test as base } from "vitest";
import type { LaunchOptions } from "./code-server";
import { Editor } from "./editor";
import { Sandbox } from "./sandbox";

export const test = base.skipIf(!inject("editor"));

/** One editor for all the tests of a file, since it is slow to start. `prepare` runs first, and must write a file. */
export function editorSuite(prepare: (box: Sandbox) => Promise<Partial<LaunchOptions> | void>, namespace?: string) {
  const suite = {} as { box: Sandbox; editor: Editor };
  const programs = inject("editor");
  if (!programs) return suite;
  beforeAll(async () => {
    suite.box = await Sandbox.create(inject("cluster")!, inject("render"), namespace);
    suite.editor = await Editor.start(programs, suite.box, (await prepare(suite.box)) ?? {});
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === "fail")
      await suite.editor.screenshot(`failed-${task.name.replace(/\W+/g, "-").slice(0, 40)}`);
  });
  afterAll(() => suite.editor?.stop());
  return suite;
}
