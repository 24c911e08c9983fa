import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { mustRun, temporaryFolder, writeFiles } from "./process";
import type { BrowserEditor } from "./programs";

const STEADY_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  // An editor that takes the focus late must not close a picker, and a path must match one file only.
  "workbench.quickOpen.closeOnFocusLost": false,
  "search.quickOpen.includeHistory": false,
  "chat.disableAIFeatures": true,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "editor.stickyScroll.enabled": false,
  "editor.minimap.enabled": false,
  // It would announce the ports of every other program on the machine.
  "remote.autoForwardPorts": false,
  "git.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "security.workspace.trust.startupPrompt": "never",
};

export interface LaunchOptions {
  folder: string;
  /** A .code-workspace file to open in place of the folder. */
  workspace?: string;
  /** Must hold a temporary HOME, which keeps the real kubeconfig out of reach. */
  env: NodeJS.ProcessEnv;
  vsix?: string;
  settings?: object;
  trusted?: boolean;
}

export interface RunningEditor {
  page: Page;
  /** Loads the workbench. `payload` gets a function that turns a path into the editor's URI for it. */
  load(payload?: (remote: (path: string) => string) => string[][]): Promise<unknown>;
  /** The settings files of the user and of the machine, run together. */
  settings(): string;
  stop(): Promise<void>;
}

/** VS Code as code-server, on loopback, in a headless browser. */
export async function launchCodeServer(
  programs: BrowserEditor,
  { folder, workspace, env, vsix, settings, trusted = true }: LaunchOptions,
): Promise<RunningEditor> {
  const data = temporaryFolder(env.HOME);
  // To VS Code this is a remote window, which takes machine settings from a file of their own.
  writeFiles(data, {
    "user/User/settings.json": JSON.stringify(STEADY_SETTINGS),
    "user/Machine/settings.json": JSON.stringify(settings ?? {}),
  });
  const [program, ...entry] = programs.codeServer;
  const common = [
    ...entry,
    "--user-data-dir",
    join(data, "user"),
    "--extensions-dir",
    join(data, "extensions"),
    "--disable-telemetry",
    "--disable-update-check",
  ];
  const options = { env: { ...env, EXTENSIONS_GALLERY: "{}" } };
  if (vsix) await mustRun(program, [...common, "--install-extension", vsix], options);

  const serve = [
    "--auth",
    "none",
    "--bind-addr",
    "127.0.0.1:0",
    "--disable-getting-started-override",
    "--disable-proxy",
    ...(trusted ? ["--disable-workspace-trust"] : []),
  ];
  const server = spawn(program, [...common, ...serve], {
    ...options,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const kill = () => server.exitCode === null && process.kill(-server.pid!, "SIGKILL");
  process.once("exit", kill);
  const address = await new Promise<string>((resolve, reject) => {
    server.once("exit", () => reject(new Error("code-server stopped")));
    server.stdout.on("data", (chunk) => {
      const found = /listening on http:\/\/([\d.:]+)/.exec(String(chunk));
      if (found) resolve(found[1]);
    });
  });

  const quiet = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  const browser = await chromium.launch({
    executablePath: programs.chromium,
    args: quiet,
    chromiumSandbox: process.getuid?.() !== 0,
  });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, locale: "en-US" });
  page.setDefaultTimeout(45_000);
  await page.route(
    (url) => url.protocol.startsWith("http") && url.host !== address,
    (route) => route.abort(),
  );
  return {
    page,
    load: (payload = () => []) => {
      const query = new URLSearchParams({
        ...(workspace ? { workspace } : { folder }),
        payload: JSON.stringify(payload((path) => `vscode-remote://${address}${path}`)),
      });
      return page.goto(`http://${address}/?${query}`);
    },
    settings: () =>
      ["User", "Machine"].map((kind) => readFileSync(join(data, "user", kind, "settings.json"), "utf8")).join(),
    async stop() {
      await browser.close();
      process.off("exit", kill);
      kill();
    },
  };
}
