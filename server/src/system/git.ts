import { join } from "node:path";
import { DISK } from "./files";
import { ancestorsOf } from "./paths";
import { runProgram, type ProgramRun } from "./program";

/** Runs git so that it fetches nothing, which a partial clone otherwise would. */
export function runGit(
  folder: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
  purpose: string,
  encoding?: BufferEncoding,
): Promise<ProgramRun> {
  const offline = { ...env, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", GIT_LITERAL_PATHSPECS: "1", LC_ALL: "C" };
  const words = ["-C", folder, "-c", "core.fsmonitor=false", ...args];
  return runProgram("git", words, { env: offline }, purpose, args[0], encoding);
}

/** The output, or undefined if git fails. It is for questions to the history, which may have no answer. */
export async function tryGit(
  folder: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  const { outcome } = await runGit(folder, args, env, "read the repository");
  return outcome.kind === "succeeded" ? outcome.output : undefined;
}

export function isGitRoot(folder: string, files = DISK): boolean {
  return files.stat(join(folder, ".git")) !== undefined;
}

/** This runs no program, and keeps the spelling of a path that leads through a link. */
export function rootAround(folder: string, files = DISK): string {
  return [folder, ...ancestorsOf(folder)].find((one) => isGitRoot(one, files)) ?? folder;
}
