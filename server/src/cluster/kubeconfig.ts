import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import { arrayAt, isObject, objectAt, stringAt, type JsonObject } from "../fields/json";
import { causeOf, ClusterError } from "./failure";

/** A cluster, user or context, with the folder against which its relative paths count. */
export interface KubeconfigEntry {
  readonly values: JsonObject;
  readonly folder: string;
}

export interface Kubeconfig {
  readonly files: readonly string[];
  readonly currentContext: string | undefined;
  readonly contexts: ReadonlyMap<string, KubeconfigEntry>;
  readonly clusters: ReadonlyMap<string, KubeconfigEntry>;
  readonly users: ReadonlyMap<string, KubeconfigEntry>;
}

export interface ContextConfig {
  readonly name: string;
  readonly namespace: string;
  readonly server: URL;
  readonly cluster: KubeconfigEntry;
  readonly user: KubeconfigEntry;
}

/** The files that kubectl would read. There is no fallback address: with none of them there is no cluster. */
export function kubeconfigFiles(explicit: string | undefined, env: NodeJS.ProcessEnv): string[] {
  const listed = [explicit, env.KUBECONFIG].find(Boolean)?.split(delimiter).filter(Boolean) ?? [];
  const home = env.HOME ?? homedir();
  const paths = listed.length > 0 ? listed : [join(home, ".kube", "config")];
  return [...new Set(paths.map((path) => resolve(path.replace(/^~(?=[/\\])/, home))))];
}

/** Merges the files as kubectl does: the first to set a name or the current context wins. */
export function loadKubeconfig(files: readonly string[]): Kubeconfig {
  const loaded = files.flatMap((file) => {
    const values = readConfigFile(file);
    return values ? [{ values, folder: dirname(file) }] : [];
  });
  if (loaded.length === 0) {
    const message = `No kubeconfig found at ${files.join(", ")}. Set KUBECONFIG, or name the file with --kubeconfig or the kubeconfig setting.`;
    throw new ClusterError("no-cluster", message);
  }
  const sections = (name: "context" | "cluster" | "user"): Map<string, KubeconfigEntry> => {
    const found = new Map<string, KubeconfigEntry>();
    for (const { values, folder } of loaded) {
      for (const item of arrayAt(values, `${name}s`)) {
        const key = stringAt(item, "name");
        if (key !== undefined && !found.has(key)) found.set(key, { values: objectAt(item, name), folder });
      }
    }
    return found;
  };
  const currentContext = loaded.map(({ values }) => stringAt(values, "current-context")).find(Boolean);
  return {
    files,
    currentContext,
    contexts: sections("context"),
    clusters: sections("cluster"),
    users: sections("user"),
  };
}

function readConfigFile(file: string): JsonObject | undefined {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw new ClusterError(
      "no-cluster",
      `Cannot read the kubeconfig ${file}: ${causeOf(error)}. Check the path and its permissions.`,
    );
  }
  let values: unknown;
  try {
    // Numbers stay text, since account ids and the like are common as names.
    values = parse(text, {
      schema: "failsafe",
      customTags: ["bool", "null"],
      uniqueKeys: false,
      merge: true,
      logLevel: "error",
    });
  } catch {
    // The parser's message would quote the file, credentials included.
    values = text;
  }
  if (values === null || values === undefined) return undefined;
  if (isObject(values)) return values;
  throw new ClusterError(
    "no-cluster",
    `The kubeconfig ${file} is not valid YAML. Run "kubectl config view" to find the line, and correct it.`,
  );
}

/** Validates the chosen context alone: a broken one that nobody uses is no error. */
export function chooseContext(config: Kubeconfig, wanted: string | undefined): ContextConfig {
  const refuse = (message: string): never => {
    throw new ClusterError("no-cluster", message);
  };
  const names = [...config.contexts.keys()];
  const choices =
    names.length > 0
      ? `Choose one of: ${names.slice(0, 10).join(", ")}${names.length > 10 ? ", …" : "."}`
      : "Add one with kubectl.";
  const name =
    [wanted, config.currentContext].find(Boolean) ?? refuse(`The kubeconfig has no current context. ${choices}`);
  const context = config.contexts.get(name)?.values ?? refuse(`The kubeconfig has no context "${name}". ${choices}`);
  const broken = (what: string): never =>
    refuse(`The context "${name}" ${what}. Correct the kubeconfig or choose another context.`);
  const cluster =
    config.clusters.get(stringAt(context, "cluster") ?? "") ?? broken("names no cluster that the kubeconfig defines");
  const address = stringAt(cluster.values, "server") ?? "";
  const url = address.includes("://") ? address : `https://${address}`;
  if (!URL.canParse(url) || !/^https?:/.test(url)) broken("has no valid server address");
  const userName = stringAt(context, "user") ?? "";
  const user =
    userName === ""
      ? { values: {}, folder: cluster.folder }
      : (config.users.get(userName) ?? broken(`names the user "${userName}", which is not defined`));
  return {
    name,
    namespace: [stringAt(context, "namespace")].find(Boolean) ?? "default",
    server: new URL(url),
    cluster,
    user,
  };
}

/** The program that this context runs to get credentials, if any. */
export function credentialProgram({ user }: ContextConfig): string | undefined {
  return stringAt(user.values, "exec", "command") ?? stringAt(user.values, "auth-provider", "config", "cmd-path");
}
