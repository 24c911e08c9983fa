import { shellWords } from "../base/wording";
import { runGit } from "../system/git";
import { outputOf, SourceError } from "./program";

/** The output of git. Undefined without git or outside a repository. Any other failure is a SourceError with git's reason. */
export async function gitOutput(
  root: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  const run = await runGit(root, args, env, "read the repository");
  if (run.outcome.kind === "not-found" || /not a git repository/i.test(run.errorOutput)) return undefined;
  if (run.errorOutput.includes("safe.directory"))
    throw new SourceError(
      `Git refuses this work tree for its dubious ownership. If you trust its owner, run: ${shellWords(["git", "config", "--global", "--add", "safe.directory", root])}`,
    );
  // These commands read no file's text, so their errors cannot quote a Secret.
  return outputOf(run, () => [run.errorOutput]);
}

/** The addresses that the repository fetches from and pushes to. */
export async function remoteUrlsOf(root: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const listed = (await gitOutput(root, ["remote", "--verbose"], env)) ?? "";
  return Array.from(listed.matchAll(/^\S+\t(.+?) \((?:fetch|push)\)/gm), ([, url = ""]) => url);
}
