import { homedir } from "node:os";

export function homeFolder(env: NodeJS.ProcessEnv): string {
  return env.HOME ?? homedir();
}
