import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { eventually } from "./process";
import { briefly, CLI, type Sandbox } from "./sandbox";

/** The JSON report of a scan, with each finding as "Kind/name code path manager". */
export async function scanOf(box: Sandbox, args = "") {
  const { code, stdout, stderr } = await box.fieldwise(`scan -o json ${args}`.trim());
  if (!stdout.startsWith("{")) throw new Error(`No report (exit ${code}): ${stderr}`);
  const report = JSON.parse(stdout);
  const lines = (wanted: (found: any) => boolean): string[] =>
    report.objects
      .flatMap(({ kind, name, findings }: any) =>
        findings.filter(wanted).map((found: any) => `${kind}/${name} ${briefly(found)}`),
      )
      .sort();
  return { code, report, brief: lines(() => true), warnings: lines(({ severity }) => severity === "warning") };
}

/** Runs each command that the text of a scan offers, as someone who pastes them into a shell. */
export async function pasteRemedies(box: Sandbox, args = ""): Promise<string[]> {
  const { stdout } = await box.fieldwise(`scan ${args}`.trim());
  const commands = Array.from(stdout.matchAll(/^ +fieldwise (.*)$/gm), ([, command]) => command);
  for (const command of commands)
    expect(await box.fieldwise(`${command} --yes`), command).toMatchObject({ code: 0, stderr: "" });
  return commands;
}

/** A running `fieldwise watch`, which has read its objects. It ends with the test. */
export async function startWatch(box: Sandbox, args: string) {
  const child = spawn(process.execPath, [CLI, "watch", ...args.split(" ")], { cwd: box.cwd, env: box.env });
  const ended = once(child, "close");
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = () => watch.stdout.split("\n").slice(0, -1);
  const watch = {
    stdout: "",
    stderr: "",
    /** Waits until that many lines of JSON have come, and gives all that have. */
    changes: (amount: number): Promise<any[]> =>
      eventually(() => {
        expect(lines().length, watch.stdout + watch.stderr).toBeGreaterThanOrEqual(amount);
        return lines().map((line) => JSON.parse(line));
      }, 90_000),
    says: (text: string | RegExp) => eventually(() => expect(watch.stdout + watch.stderr).toMatch(text), 90_000),
    /** Presses Ctrl+C, and gives the exit code. */
    async stop(): Promise<number> {
      child.kill("SIGINT");
      return (await ended)[0];
    },
  };
  child.stdout.setEncoding("utf8").on("data", (chunk) => (watch.stdout += chunk));
  child.stderr.setEncoding("utf8").on("data", (chunk) => (watch.stderr += chunk));
  await watch.says("Press Ctrl+C to stop.");
  return watch;
}

/** One change of `watch -o json` as "path old→new former→present", with "contested" if it is. */
export function briefChange({ event, path, old, new: now, formerManagers, managers, contested }: any): string {
  if (event !== "changed") return event;
  const values = `${JSON.stringify(old)}→${JSON.stringify(now)}`;
  return `${path} ${values} ${formerManagers.toSorted()}→${managers.toSorted()}${contested ? " contested" : ""}`;
}
