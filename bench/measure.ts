import { ok } from "node:assert";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { run, writeFiles } from "../test/support/process";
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
  for (let turn = 0; turn < runs; turn++) {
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

/** `command` starts a command with that environment, and gives its standard error. */
async function usageOf(box: Sandbox, command: Command): Promise<NodeJS.ResourceUsage> {
  writeFiles(box.home, {
    "usage.cjs": "process.on('exit', () => require('fs').writeSync(2, JSON.stringify(process.resourceUsage())));",
  });
  return JSON.parse(await command({ NODE_OPTIONS: `--require ${join(box.home, "usage.cjs")}` }));
}

export async function cpuOfCommand(box: Sandbox, command: Command): Promise<number> {
  const { userCPUTime, systemCPUTime } = await usageOf(box, command);
  return (userCPUTime + systemCPUTime) / 1000;
}

/** The processor time of a program together with those that it starts, in milliseconds. */
export async function cpuOfProgram({ cwd, env }: Sandbox, command: string[], exitCode = 0): Promise<number> {
  const script = 'TIMEFORMAT="%U %S"; time "$@" >/dev/null';
  const { code, stderr } = await run("bash", ["-c", script, "bash", ...command], { cwd, env });
  ok(code === exitCode, stderr);
  const [user, system] = stderr.trim().split(/\s/).slice(-2).map(Number);
  return 1000 * (user + system);
}

export async function peakMegabytes(box: Sandbox, command: Command): Promise<number> {
  return (await usageOf(box, command)).maxRSS / 1024;
}

export function duration(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;
}
