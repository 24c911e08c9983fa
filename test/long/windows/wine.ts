// Fieldwise under Windows' own Node, which Wine runs. conda-forge has no git, Helm or kustomize for Windows, so a .cmd
// script of each name passes its arguments to the Linux program.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { LspClient } from "../../support/lsp-client";
import { run, temporaryFolder, writeFiles, type Ran } from "../../support/process";
import { CLI, type Sandbox } from "../../support/sandbox";

/** Wine shows the whole file system as drive Z:. Its temporary folder is on C:. */
export function onWindows(path: string, drive = "Z"): string {
  return `${drive}:${resolve(path).replaceAll("/", "\\")}`;
}

export interface Start {
  /** A Windows path. */
  cwd: string;
  env?: Record<string, string>;
}

export class Wine {
  private readonly prefix = temporaryFolder();
  private readonly env = {
    PATH: process.env.PATH,
    HOME: this.prefix,
    WINEPREFIX: this.prefix,
    WINEDEBUG: "-all",
    WINEDLLOVERRIDES: "mscoree,mshtml=",
  };

  private constructor(readonly node: string) {}

  static async start(node: string): Promise<Wine> {
    const wine = new Wine(node);
    // Node refuses to start on the Windows release that Wine claims by default.
    await wine.exec("wine", "winecfg", "-v", "win10");
    return wine;
  }

  async stop(): Promise<void> {
    await this.exec("wineserver", "--kill");
    await this.exec("wineserver", "--wait");
    rmSync(this.prefix, { recursive: true });
  }

  /** A batch file that runs a script with Windows' Node. */
  script(path: string, ...args: string[]): string {
    return `@"${onWindows(this.node)}" "${onWindows(path)}" ${args.join(" ")} %*\r\n`;
  }

  /** Makes the .cmd scripts, and gives the environment of a user who has them on the PATH. */
  async environmentFor(box: Sandbox): Promise<Record<string, string>> {
    const bridge = createServer(async (socket) => {
      // A cancelled script goes away without a word.
      const [line] = await once(
        createInterface(socket.on("error", () => {})).on("error", () => {}),
        "line",
      );
      const { program, args, env } = JSON.parse(line);
      const passed = Object.entries<string>(env).filter(([name]) => /^(HELM_|GIT_|KUBE)/.test(name));
      const variables = Object.fromEntries(passed.map(([name, value]) => [name, this.onLinux(value)]));
      const words = args.map((word: string) => this.onLinux(word));
      socket.end(JSON.stringify(await run(program, words, { env: { ...box.env, ...variables } })));
    });
    await once(bridge.listen(0, "127.0.0.1"), "listening");
    box.onClose(async () => void bridge.close());
    const port = String((bridge.address() as AddressInfo).port);
    for (const program of ["git", "helm", "kustomize"])
      writeFiles(box.home, {
        [`Program Files/${program}.cmd`]: this.script("test/long/windows/bridge.mjs", port, program),
      });
    const certificate = JSON.stringify(box.info.certificate);
    const kubeconfig = readFileSync(box.kubeconfig, "utf8");
    writeFiles(box.home, { config: kubeconfig.replace(certificate, JSON.stringify(onWindows(box.info.certificate))) });
    return {
      Path: `C:\\windows\\system32;${onWindows(join(box.home, "Program Files"))}`,
      KUBECONFIG: onWindows(join(box.home, "config")),
    };
  }

  async fieldwise(box: Sandbox, args: string[], start: Start): Promise<Ran> {
    const answer = join(temporaryFolder(box.home), "answer.json");
    await this.host(box, { ...start, args: [onWindows(CLI), ...args], answerFile: onWindows(answer) });
    return JSON.parse(readFileSync(answer, "utf8"));
  }

  /** Its documents have the addresses that VS Code gives them, with a small drive letter and an encoded colon. Its root has a capital. */
  async startLsp(box: Sandbox, settings: object, start: Start): Promise<LspClient> {
    const listener = createServer();
    await once(listener.listen(0, "127.0.0.1"), "listening");
    const { port } = listener.address() as AddressInfo;
    const ended = this.host(box, { ...start, args: [onWindows(CLI), "lsp", "--stdio"], port });
    const [socket] = await once(listener, "connection");
    listener.close();
    box.onClose(() => (socket.destroy(), ended));
    const uriOf = (path: string) => `file:///${path === box.cwd ? "Z:" : "z%3A"}${encodeURI(path)}`;
    return LspClient.start({ cwd: box.cwd, env: {}, remote: { socket, uriOf } }, settings);
  }

  private host(box: Sandbox, request: object): Promise<void> {
    const file = join(temporaryFolder(box.home), "request.json");
    writeFileSync(file, JSON.stringify(request));
    return this.exec("wine", this.node, onWindows("test/long/windows/host.mjs"), onWindows(file));
  }

  private async exec(program: string, ...args: string[]): Promise<void> {
    await once(spawn(program, args, { env: this.env, stdio: "ignore" }), "exit");
  }

  private onLinux(word: string): string {
    if (word === "\\\\.\\nul") return "/dev/null";
    const rootOf = (drive: string) => (/z/i.test(drive) ? "" : join(this.prefix, "drive_c"));
    return word.replace(/(?<![a-z])([cz]):(\\.*)/i, (_, drive, rest) => rootOf(drive) + rest.replaceAll("\\", "/"));
  }
}
