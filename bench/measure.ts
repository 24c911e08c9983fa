import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { writeFiles } from "../test/support/process";
import type { Sandbox } from "../test/support/sandbox";

export function median(samples: number[]): number {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1];
}

export async function timed(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** The median time of each action. They take turns, so that a busy moment hits all alike. */
export async function sideBySide(runs: number, ...actions: (() => Promise<unknown>)[]): Promise<number[]> {
  const samples = actions.map((): number[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, action] of actions.entries()) samples[index].push(await timed(action));
  }
  return samples.map(median);
}

export function residentMegabytes(pid: number): number {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) / 1024;
}

/** The most memory that a command held. `run` starts it with that environment, and gives its standard error. */
export async function peakMegabytes(box: Sandbox, run: (env: NodeJS.ProcessEnv) => Promise<string>): Promise<number> {
  writeFiles(box.home, {
    "peak.cjs": "process.on('exit', () => require('fs').writeSync(2, String(process.resourceUsage().maxRSS)));",
  });
  return Number(await run({ NODE_OPTIONS: `--require ${join(box.home, "peak.cjs")}` })) / 1024;
}

export function duration(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;
}
