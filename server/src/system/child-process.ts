import { spawnSync, type ChildProcess } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { posix, win32 } from "node:path";
import { causeOf, tried } from "../base/errors";
import { DISK, isFile } from "./files";

export interface RunOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly timeoutMs: number;
  /** Whether the program may read the terminal. Otherwise its input is empty. */
  readonly interactive?: boolean;
  readonly onErrorOutput: (text: string) => void;
  /** With `latin1`, each character of the output is one byte. */
  readonly encoding?: BufferEncoding;
  readonly signal?: AbortSignal;
}

export type RunOutcome =
  | { readonly kind: "succeeded"; readonly output: string }
  | { readonly kind: "not-found" }
  | { readonly kind: "timed-out" }
  /** The reason continues a sentence that starts with the program's name. */
  | { readonly kind: "failed"; readonly reason: string };

const MAX_OUTPUT_MIB = 64;
/** The largest real charts need a few hundred MiB. A template or an alias that expands without end would take all there is. */
const MAX_MEMORY_MIB = 1536;
const MEMORY_POLL_MS = 500;

/** Runs a program without a shell, except for a Windows script such as az.cmd, which needs one. */
export async function runToEnd(command: string, args: readonly string[], options: RunOptions): Promise<RunOutcome> {
  const program = findProgram(command, options.env);
  if (program === undefined) return { kind: "not-found" };
  const { default: spawn } = await import("cross-spawn");
  return new Promise((resolve) => {
    const child = spawn(program, [...args], {
      env: options.env,
      stdio: [options.interactive ? "inherit" : "ignore", "pipe", "pipe"],
      windowsHide: !options.interactive,
    });
    const finish = (outcome: RunOutcome): void => {
      clearTimeout(timer);
      clearInterval(memoryPoll);
      options.signal?.removeEventListener("abort", cancel);
      kill(child);
      // A grandchild may hold the pipes open.
      child.stdout?.destroy();
      child.stderr?.destroy();
      resolve(outcome);
    };
    const cancel = (): void => finish({ kind: "failed", reason: "was not needed any more" });
    const timer = setTimeout(() => finish({ kind: "timed-out" }), options.timeoutMs);
    const memoryPoll = setInterval(() => {
      void memoryOf(child.pid).then((bytes) => {
        if (bytes > MAX_MEMORY_MIB * 2 ** 20)
          finish({ kind: "failed", reason: `took more than ${MAX_MEMORY_MIB} MiB of memory, and was stopped` });
      });
    }, MEMORY_POLL_MS);
    options.signal?.addEventListener("abort", cancel);
    if (options.signal?.aborted) cancel();
    let output = "";
    child.stdout?.setEncoding(options.encoding ?? "utf8").on("data", (text: string) => {
      output += text;
      if (output.length > MAX_OUTPUT_MIB * 2 ** 20)
        finish({ kind: "failed", reason: `printed more than ${MAX_OUTPUT_MIB} MiB` });
    });
    child.stderr?.setEncoding("utf8").on("data", options.onErrorOutput);
    child.on("error", (error) => finish({ kind: "failed", reason: `could not run (${causeOf(error)})` }));
    child.on("close", (code) => {
      if (code === 0) finish({ kind: "succeeded", output });
      else finish({ kind: "failed", reason: `failed with exit code ${code ?? "none"}` });
    });
  });
}

/** On Windows, a script or a package manager's shim starts the real program, which would outlive it. */
function kill(child: ChildProcess): void {
  if (process.platform === "win32" && child.pid !== undefined && child.exitCode === null) {
    const taskkill = win32.join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
    spawnSync(taskkill, ["/pid", String(child.pid), "/t", "/f"], { stdio: "ignore", windowsHide: true });
  }
  child.kill("SIGKILL");
}

/** Zero for a process that has ended, or that the system does not tell about. */
async function memoryOf(pid: number | undefined): Promise<number> {
  // There, pidusage starts PowerShell by its bare name, which a file in the working folder could take.
  if (process.platform === "win32") return 0;
  const { default: usageOf } = await import("pidusage");
  // With a short `maxage`, pidusage closes a descriptor twice, which can abort this process.
  return pid === undefined
    ? 0
    : usageOf(pid).then(
        ({ memory }) => memory,
        () => 0,
      );
}

/** The file that a command names, by its path or on the PATH. */
export function findProgram(command: string, env: NodeJS.ProcessEnv): string | undefined {
  const files = programCandidates(command, env, process.platform).filter((file) => isFile(DISK, file));
  // Starting a file that is not executable gives a more exact error than "not found".
  return files.find((file) => tried(() => (accessSync(file, constants.X_OK), file))) ?? files[0];
}

/**
 * The files that a command may name, in order. On Windows, cross-spawn's own search begins in the working folder,
 * which would let a workspace supply the program.
 */
export function programCandidates(command: string, env: NodeJS.ProcessEnv, platform: NodeJS.Platform): string[] {
  if (platform !== "win32") {
    if (command.includes("/")) return [posix.resolve(command)];
    const folders = (env.PATH ?? "/usr/bin:/bin").split(":").filter((folder) => folder !== "");
    return folders.map((folder) => posix.resolve(folder, command));
  }
  const listIn = (variable: string, fallback: string): string[] => {
    const [, value = fallback] = Object.entries(env).findLast(([name]) => name.toUpperCase() === variable) ?? [];
    return value.split(";").filter((item) => item !== "");
  };
  const extensions = listIn("PATHEXT", ".COM;.EXE;.BAT;.CMD").map((extension) => extension.toLowerCase());
  const hasExtension = extensions.includes(win32.extname(command).toLowerCase());
  const names = hasExtension ? [command] : extensions.map((extension) => command + extension);
  if (/[/\\:]/.test(command)) return names.map((name) => win32.resolve(name));
  return listIn("PATH", "").flatMap((folder) => names.map((name) => win32.resolve(folder.replaceAll('"', ""), name)));
}
