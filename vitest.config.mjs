import { defineConfig } from "vitest/config";

// The projects run one after another, since an API server and an editor each need the whole of a small machine.
const project = (name, groupOrder, folder, options) => ({
  test: { name, include: [`test/${folder}/**/*.test.ts`], sequence: { groupOrder }, ...options },
});
const CLUSTER = { globalSetup: "test/support/setup.ts", maxWorkers: 2, testTimeout: 240_000, hookTimeout: 120_000 };
const EDITOR = { ...CLUSTER, maxWorkers: 1, hookTimeout: 240_000 };

export default defineConfig({
  test: {
    projects: [
      // Loading the sources again for each file would take longer than the unit tests themselves.
      project("unit", 0, "unit", { isolate: false, maxWorkers: 2, testTimeout: 120_000 }),
      project("cluster", 1, "cluster", CLUSTER),
      project("editor", 2, "editor", EDITOR),
      // The long tier has two parts, because its editors too must run one at a time.
      project("long", 3, "long", { ...CLUSTER, maxWorkers: 3, exclude: ["test/long/editor/**"] }),
      project("long-editor", 4, "long/editor", EDITOR),
    ],
  },
});
