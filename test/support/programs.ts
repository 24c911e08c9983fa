import { createHash } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { mustRun, run } from "./process";

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "fieldwise");
const KUBERNETES = process.env.K8S_VERSION ?? "1.34.3";
const OLDEST_KUBERNETES = "1.29.4";
const CODE_SERVER = "4.114.0";
const FLUX = "2.8.8";
const HELMFILE = "1.5.2";
const ARGO_CD = "3.4.3";
const ENVTEST = "1.34.1";

// From envtest-releases.yaml in kubernetes-sigs/controller-tools.
const ENVTEST_SHA512: Record<string, string> = {
  "darwin-amd64":
    "d9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0",
  "darwin-arm64":
    "43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809",
  "linux-amd64":
    "c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd",
  "linux-arm64":
    "bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903",
  "windows-amd64":
    "54bfbe2960a0a47a4c26c0ff5a22b1b0c71cb03c48608f68cdd17ffc36af4e70479fc7b2248b5c5a82865a62a473cc46be6fb830b6eabbf5e301c7154fdf2b0b",
};

/** Something that a tier of tests needs cannot be had. The message gives the remedy. */
export class Unavailable extends Error {}

export function onPath(name: string, folders = (process.env.PATH ?? "").split(delimiter)): string | undefined {
  return folders.map((folder) => join(folder, process.platform === "win32" ? `${name}.exe` : name)).find(existsSync);
}

function allIn<Name extends string>(names: readonly Name[], folders?: string[]): Record<Name, string> | undefined {
  const found = names.map((name) => [name, onPath(name, folders)]);
  return found.every(([, path]) => path) ? Object.fromEntries(found) : undefined;
}

/** The folder into which the packages are installed, or undefined without micromamba. */
async function fromCondaForge(name: string, packages: string[], flags: string[] = []): Promise<string | undefined> {
  const prefix = join(CACHE, name);
  const done = join(prefix, ".installed");
  if (existsSync(done)) return prefix;
  if (!onPath("micromamba")) return undefined;
  console.error(`Installing ${packages.join(", ")} from conda-forge, once.`);
  try {
    await mustRun("micromamba", ["create", "-y", "-q", "-p", prefix, "-c", "conda-forge", ...flags, ...packages], {
      timeout: 900_000,
    });
  } catch (error) {
    console.error((error as Error).message);
    return undefined;
  }
  writeFileSync(done, "");
  return prefix;
}

/** Downloads an archive and unpacks it, but only if its checksum is the expected one. */
export async function unpackVerified(url: string, sha512: string, folder: string): Promise<void> {
  const response = await fetch(url, { signal: AbortSignal.timeout(600_000) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const archive = Buffer.from(await response.arrayBuffer());
  if (createHash("sha512").update(archive).digest("hex") !== sha512)
    throw new Error(`${url} does not match its checksum`);
  mkdirSync(folder, { recursive: true });
  await mustRun("tar", ["-xzf", "-"], { cwd: folder, input: archive }).catch((error) => {
    rmSync(folder, { recursive: true });
    throw error;
  });
}

async function fromEnvtest(): Promise<string> {
  const platform = `${process.platform.replace("win32", "windows")}-${process.arch.replace("x64", "amd64")}`;
  const folder = join(CACHE, `envtest-${ENVTEST}`);
  const binaries = join(folder, "controller-tools", "envtest");
  if (existsSync(binaries)) return binaries;
  if (!ENVTEST_SHA512[platform]) throw new Error(`there is no envtest archive for ${platform}`);
  const releases = "https://github.com/kubernetes-sigs/controller-tools/releases/download";
  await unpackVerified(
    `${releases}/envtest-v${ENVTEST}/envtest-v${ENVTEST}-${platform}.tar.gz`,
    ENVTEST_SHA512[platform],
    folder,
  );
  return binaries;
}

const KUBERNETES_NAMES = ["etcd", "kube-apiserver", "kubectl"] as const;
export type KubernetesPrograms = Record<(typeof KUBERNETES_NAMES)[number], string>;

function kubernetesFromCondaForge(version: string): Promise<string | undefined> {
  return fromCondaForge(`kubernetes-${version}`, [
    `kubernetes-server=${version}`,
    `kubernetes-client=${version}`,
    "etcd",
  ]);
}

export async function kubernetesPrograms(): Promise<KubernetesPrograms> {
  const assets = process.env.KUBEBUILDER_ASSETS;
  const present = allIn(KUBERNETES_NAMES, [...(assets ? [assets] : []), ...(process.env.PATH ?? "").split(delimiter)]);
  if (present) return present;
  const prefix = await kubernetesFromCondaForge(KUBERNETES);
  try {
    return allIn(KUBERNETES_NAMES, [prefix ? join(prefix, "bin") : await fromEnvtest()])!;
  } catch (error) {
    throw new Unavailable(
      `etcd, kube-apiserver and kubectl were not found, and the envtest download failed (${(error as Error).message}). ` +
        "Set KUBEBUILDER_ASSETS to a folder that holds them, put them on the PATH, or install micromamba.",
    );
  }
}

export async function oldestKubernetesPrograms(): Promise<KubernetesPrograms> {
  const prefix = await kubernetesFromCondaForge(OLDEST_KUBERNETES);
  if (!prefix)
    throw new Unavailable(
      `Kubernetes ${OLDEST_KUBERNETES} could not be installed from conda-forge. Install micromamba.`,
    );
  return allIn(KUBERNETES_NAMES, [join(prefix, "bin")])!;
}

/** An envtest archive does not hold it. */
export async function controllerManagerProgram(): Promise<string> {
  const beside = dirname((await kubernetesPrograms())["kube-apiserver"]);
  const program = onPath("kube-controller-manager", [beside]) ?? onPath("kube-controller-manager");
  if (program) return program;
  throw new Unavailable("kube-controller-manager was not found. Put it on the PATH, or install micromamba.");
}

export interface RenderPrograms {
  /** Helm 4. */
  helm: string;
  kustomize: string;
  /** Absent where Helm 3 cannot be had. Its file is named `helm` too, so it must come after Helm 4 on a PATH. */
  helm3?: string;
  flux?: string;
  helmfile?: string;
}

export async function renderPrograms(): Promise<RenderPrograms> {
  const names = ["helm", "kustomize"] as ("helm" | "kustomize")[];
  const present = allIn(names);
  if (present && (await mustRun(present.helm, ["version", "--short"])).startsWith("v4")) return present;
  const prefix = await fromCondaForge("helm-4-kustomize-5", ["kubernetes-helm=4", "kustomize=5"]);
  if (!prefix)
    throw new Unavailable("Helm 4 and kustomize were not found. Put them on the PATH, or install micromamba.");
  return allIn(names, [join(prefix, "bin")])!;
}

export async function helm3Program(): Promise<string> {
  const prefix = await fromCondaForge("helm-3", ["kubernetes-helm=3"]);
  if (!prefix) throw new Unavailable("Helm 3 could not be installed from conda-forge. Install micromamba.");
  return onPath("helm", [join(prefix, "bin")])!;
}

export async function fluxProgram(): Promise<string> {
  const prefix = await fromCondaForge(`flux-${FLUX}`, [`flux=${FLUX}`]);
  const program = prefix ? onPath("flux", [join(prefix, "bin")]) : onPath("flux");
  if (!program) throw new Unavailable("flux was not found. Put it on the PATH, or install micromamba.");
  return program;
}

export async function helmfileProgram(): Promise<string> {
  const prefix = await fromCondaForge(`helmfile-${HELMFILE}`, [`helmfile=${HELMFILE}`]);
  const program = prefix ? onPath("helmfile", [join(prefix, "bin")]) : onPath("helmfile");
  if (!program) throw new Unavailable("helmfile was not found. Put it on the PATH, or install micromamba.");
  return program;
}

/** The folder with pwsh, and with the .NET that it needs. */
export async function powerShellFolder(): Promise<string> {
  const prefix = await fromCondaForge("powershell", ["powershell"]);
  if (!prefix) throw new Unavailable("PowerShell could not be installed from conda-forge. Install micromamba.");
  return prefix;
}

/** The whole of Argo CD is one program. Beside it are the Redis and the Helm that it uses. */
export async function argoProgram(): Promise<string> {
  const prefix = await fromCondaForge(`argocd-${ARGO_CD}-redis`, [
    `argocd-cli=${ARGO_CD}`,
    "redis-server",
    "kubernetes-helm=3",
  ]);
  if (!prefix) throw new Unavailable("Argo CD could not be installed from conda-forge. Install micromamba.");
  if ((await run("unshare", ["--map-root-user", "--net", "ip", "link", "set", "lo", "up"])).code !== 0)
    throw new Unavailable("Argo CD runs in a network namespace. That needs Linux with unshare, and ip from iproute2.");
  return join(prefix, "bin", "argocd");
}

export interface BrowserEditor {
  /** The command that starts code-server. */
  codeServer: string[];
  chromium: string;
}

export async function browserEditorPrograms(): Promise<BrowserEditor> {
  const chromium =
    process.env.CHROMIUM ?? ["chromium", "chromium-browser", "google-chrome"].map((name) => onPath(name)).find(Boolean);
  if (!chromium) throw new Unavailable("Chromium was not found. Install it, or set CHROMIUM to its path.");
  const prefix = await fromCondaForge(`code-server-${CODE_SERVER}`, [`code-server=${CODE_SERVER}`]);
  // conda-forge's wrapper script splits arguments at spaces and takes any node on the PATH.
  if (prefix)
    return { chromium, codeServer: [join(prefix, "bin", "node"), join(prefix, "share/code-server/out/node/entry.js")] };
  const present = onPath("code-server");
  if (!present) throw new Unavailable("code-server was not found. Put it on the PATH, or install micromamba.");
  return { chromium, codeServer: [present] };
}

/** Undefined, after a loud notice, if the programs cannot be had. With FIELDWISE_NO_SKIP that is a failure instead. */
export async function orSkip<T>(tests: string, programs: Promise<T>): Promise<T | undefined> {
  try {
    return await programs;
  } catch (error) {
    if (!(error instanceof Unavailable) || process.env.FIELDWISE_NO_SKIP) throw error;
    const notice = ["", "!".repeat(100), `SKIPPED: ${tests}`, error.message, "!".repeat(100), ""].join("\n");
    console.error(notice);
    process.once("exit", () => console.error(notice));
    return undefined;
  }
}

export async function neovimProgram(): Promise<string> {
  const prefix = await fromCondaForge("neovim-0.12", ["nvim=0.12"]);
  const program = prefix ? join(prefix, "bin", "nvim") : onPath("nvim");
  if (program && !/^NVIM v0\.(\d|10)\./.test(await mustRun(program, ["--version"]))) return program;
  throw new Unavailable("Neovim 0.11 or later was not found. Put it on the PATH, or install micromamba.");
}

export async function windowsNodeProgram(): Promise<string> {
  if (!onPath("wine")) throw new Unavailable("Wine was not found. On Debian, install the packages wine and wine64.");
  const prefix = await fromCondaForge("windows-node-22", ["nodejs=22"], ["--platform", "win-64"]);
  if (!prefix) throw new Unavailable("Node for Windows could not be installed from conda-forge. Install micromamba.");
  return join(prefix, "node.exe");
}

/** The folder with actionlint, shellcheck and bash-completion. */
export async function shellToolsFolder(): Promise<string> {
  const prefix = await fromCondaForge("shell-tools", ["actionlint=1.7", "shellcheck", "bash-completion"]);
  if (!prefix) throw new Unavailable("actionlint could not be installed from conda-forge. Install micromamba.");
  return prefix;
}
