import { run } from "./process";
import type { Sandbox } from "./sandbox";

/** Other systems' `script` takes other flags. */
export const onLinux = process.platform === "linux";

/** Runs a line on a pseudo-terminal, where `typed` answers its question. */
export function inTerminal(box: Sandbox, line: string, typed: string, env = {}) {
  return run("script", ["-qec", line, "/dev/null"], {
    cwd: box.cwd,
    env: { ...box.env, TERM: "xterm", ...env },
    input: typed,
  });
}
