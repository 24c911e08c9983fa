import { defineConfig } from "vitest/config";

// The tiers run one after another, since an API server and an editor each need the whole of a small machine.
const tier = (name, groupOrder, options) => ({
  test: { name, include: [`test/${name}/**/*.test.ts`], sequence: { groupOrder }, ...options },
});
const globalSetup = "test/support/setup.ts";

export default defineConfig({
  test: {
    projects: [
      // Loading the sources again for each file would take longer than the unit tests themselves.
      tier("unit", 0, { isolate: false, maxWorkers: 2, testTimeout: 120_000 }),
      tier("slow", 1, { maxWorkers: 2, testTimeout: 240_000 }),
      tier("cluster", 2, { globalSetup, maxWorkers: 2, testTimeout: 240_000, hookTimeout: 120_000 }),
      tier("editor", 3, { globalSetup, maxWorkers: 1, testTimeout: 240_000, hookTimeout: 240_000 }),
      tier("screen", 4, { globalSetup, maxWorkers: 1, testTimeout: 240_000, hookTimeout: 240_000 }),
      tier("long", 5, { globalSetup, maxWorkers: 2, testTimeout: 240_000, hookTimeout: 120_000 }),
      tier("generated", 6, { globalSetup, maxWorkers: 2, testTimeout: 240_000, hookTimeout: 120_000 }),
    ],
  },
});
