import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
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

/** The median of each measurement. They take turns, so that a busy moment hits all alike. */
export async function mediansOf(runs: number, ...measurements: (() => Promise<number>)[]): Promise<number[]> {
  const samples = measurements.map((): number[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, measure] of measurements.entries()) samples[index].push(await measure());
  }
  return samples.map(median);
}

/** The median time of each action. */
export function sideBySide(runs: number, ...actions: (() => Promise<unknown>)[]): Promise<number[]> {
  return mediansOf(runs, ...actions.map((action) => () => timed(action)));
}

export function residentMegabytes(pid: number): number {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) / 1024;
}

/** The processor time that a running process spends on the action, in milliseconds. It needs Linux. */
export async function cpuDuring(pid: number, action: () => Promise<unknown>): Promise<number> {
  const nanosecondsOf = (task: string) => parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8"));
  const total = () => readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + nanosecondsOf(task), 0) / 1e6;
  const before = total();
  await action();
  return total() - before;
}

type Command = (env: NodeJS.ProcessEnv) => Promise<string>;

/** `run` starts a command with that environment, and gives its standard error. */
async function usageOf(box: Sandbox, run: Command): Promise<NodeJS.ResourceUsage> {
  writeFiles(box.home, {
    "usage.cjs": "process.on('exit', () => require('fs').writeSync(2, JSON.stringify(process.resourceUsage())));",
  });
  return JSON.parse(await run({ NODE_OPTIONS: `--require ${join(box.home, "usage.cjs")}` }));
}

export async function cpuOfCommand(box: Sandbox, run: Command): Promise<number> {
  const { userCPUTime, systemCPUTime } = await usageOf(box, run);
  return (userCPUTime + systemCPUTime) / 1000;
}

export async function peakMegabytes(box: Sandbox, run: Command): Promise<number> {
  return (await usageOf(box, run)).maxRSS / 1024;
}

export function duration(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;
}
