// Stands in for the desktop executable, so that @vscode/test-electron can drive code-server.
import { launchCodeServer } from "../../support/code-server";

const args = process.argv.slice(2);
const flag = (name: string) => args.find((arg) => arg.startsWith(`--${name}=`))!.slice(name.length + 3);

async function main() {
  const editor = await launchCodeServer(JSON.parse(process.env.BROWSER_EDITOR!), { folder: args[0], env: process.env });
  let finish: (code: number) => void = () => {};
  const finished = new Promise<number>((resolve) => (finish = resolve));
  setTimeout(() => finish(1), 200_000);
  await editor.page.exposeFunction("codeAutomationExit", finish);
  await editor.page.exposeFunction(
    "codeAutomationLog",
    (level: string, parts: unknown[]) =>
      level === "error" && /Assertion/.test(String(parts)) && console.error(...parts),
  );
  await editor.load((remote) =>
    ["extensionDevelopmentPath", "extensionTestsPath"].map((name) => [name, remote(flag(name))]),
  );
  const code = await finished;
  await editor.stop();
  process.exit(code);
}

void main();
