import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import { causeOf, codeOf } from "../../base/errors";
import { arrayAt, isObject, nonEmpty, objectAt, stringAt, textAt, type JsonObject } from "../../base/json";
import { PHRASES } from "../../fields/phrases";
import { ClusterError } from "../failure";

/** A cluster, user or context, with the file that defines it. */
export interface KubeconfigEntry {
  readonly name: string;
  readonly values: JsonObject;
  readonly file: string;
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

/** Numbers stay text, since account ids and the like are common as names. */
export const YAML_OPTIONS = {
  schema: "failsafe",
  customTags: ["bool" as const, "null" as const],
  uniqueKeys: false,
  merge: true,
  logLevel: "error" as const,
};

const MAX_NAMES_SHOWN = 10;

/** A relative path in a kubeconfig counts from the folder of that file. */
export function pathFrom({ file }: KubeconfigEntry, path: string): string {
  return resolve(dirname(file), path);
}

export function homeFolder(env: NodeJS.ProcessEnv): string {
  return env.HOME ?? homedir();
}

/**
 * The files that the flag or setting names, else those that kubectl would read. It is one file if that exists, and
 * otherwise a list like KUBECONFIG. There is no fallback address: with none of the files there is no cluster.
 */
export function kubeconfigFiles(setting: string | undefined, env: NodeJS.ProcessEnv): string[] {
  // In the name of an unexpanded variable, such as ${env:NAME}, a colon separates nothing.
  if (setting && (existsSync(absolutePath(setting, env)) || unexpandedVariable(setting)))
    return [absolutePath(setting, env)];
  const listed = (nonEmpty(setting) ?? env.KUBECONFIG ?? "").split(delimiter).filter((path) => path !== "");
  if (listed.length === 0) return [join(homeFolder(env), ".kube", "config")];
  return [...new Set(listed.map((path) => absolutePath(path, env)))];
}

function absolutePath(path: string, env: NodeJS.ProcessEnv): string {
  return resolve(path.replace(/^~(?=[/\\])/, () => homeFolder(env)));
}

function unexpandedVariable(path: string): string | undefined {
  return /\$\{[^}]*\}/.exec(path)?.[0];
}

function refuse(message: string): never {
  throw new ClusterError("no-cluster", message);
}

/** Merges the files as kubectl does: the first to set a name or the current context wins. */
export function loadKubeconfig(files: readonly string[]): Kubeconfig {
  const loaded = files.flatMap((file) => {
    const values = readConfigFile(file);
    return values ? [{ values, file }] : [];
  });
  if (loaded.length === 0) {
    refuse(`No kubeconfig found at ${files.join(", ")}. Set KUBECONFIG, or ${PHRASES.nameKubeconfig.terminal}.`);
  }
  const entries = (section: "context" | "cluster" | "user"): Map<string, KubeconfigEntry> => {
    const found = new Map<string, KubeconfigEntry>();
    for (const { values, file } of loaded) {
      for (const item of arrayAt(values, `${section}s`)) {
        const name = stringAt(item, "name");
        if (name !== undefined && !found.has(name)) found.set(name, { name, values: objectAt(item, section), file });
      }
    }
    return found;
  };
  return {
    files,
    currentContext: loaded.flatMap(({ values }) => textAt(values, "current-context") ?? [])[0],
    contexts: entries("context"),
    clusters: entries("cluster"),
    users: entries("user"),
  };
}

function readConfigFile(file: string): JsonObject | undefined {
  const variable = unexpandedVariable(file);
  // Taken literally, the variable would be a relative path, and so lead into the workspace.
  if (variable !== undefined) {
    refuse(
      `The path of the kubeconfig contains ${variable}, which has no value here. Workspace variables work only in a trusted workspace. Trust the workspace, or write the full path.`,
    );
  }
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    refuse(`Cannot read the kubeconfig ${file}: ${causeOf(error)}. Check the path and its permissions.`);
  }
  const invalid = `The kubeconfig ${file} is not valid YAML. Run "kubectl config view" to find the line, and correct it.`;
  let values: unknown;
  try {
    values = parse(text, YAML_OPTIONS);
  } catch {
    // The parser's message would quote the file, credentials included.
    refuse(invalid);
  }
  if (values === null || values === undefined) return undefined;
  return isObject(values) ? values : refuse(invalid);
}

/** Validates the chosen context alone: a broken one that nobody uses is no error. */
export function chooseContext(config: Kubeconfig, wanted: string | undefined): ContextConfig {
  const name = nonEmpty(wanted) ?? config.currentContext;
  if (name === undefined) refuse(`The kubeconfig has no current context. ${contextChoices(config)}`);
  const context = config.contexts.get(name);
  if (!context) refuse(`The kubeconfig has no context "${name}". ${contextChoices(config)}`);
  const broken = (what: string): string =>
    `The context "${name}" ${what}. Correct the kubeconfig or choose another context.`;

  const cluster = config.clusters.get(stringAt(context.values, "cluster") ?? "");
  if (!cluster) refuse(broken("does not refer to a cluster that the kubeconfig defines"));
  const address = stringAt(cluster.values, "server") ?? "";
  const url = address.includes("://") ? address : `https://${address}`;
  if (!URL.canParse(url) || !/^https?:/.test(url)) refuse(broken("has no valid server address"));

  const userName = stringAt(context.values, "user") ?? "";
  const user = userName === "" ? { name: "", values: {}, file: context.file } : config.users.get(userName);
  if (!user) refuse(broken(`names the user "${userName}", which is not defined`));
  return { name, namespace: textAt(context.values, "namespace") ?? "default", server: new URL(url), cluster, user };
}

function contextChoices({ contexts }: Kubeconfig): string {
  if (contexts.size === 0) return "Add one with kubectl.";
  const shown = [...contexts.keys()].slice(0, MAX_NAMES_SHOWN).join(", ");
  return contexts.size > MAX_NAMES_SHOWN ? `Choose one of: ${shown}, …` : `Choose one of: ${shown}.`;
}

export type SignInMethod =
  /** The kubeconfig holds or names all the credentials, if there are any. */
  | { readonly kind: "static" }
  | { readonly kind: "exec"; readonly exec: JsonObject }
  | { readonly kind: "oidc" | "legacy-provider"; readonly config: JsonObject };

/** As for kubectl, a credential that is given outright wins over one that would have to be fetched. */
export function signInMethod({ server, user: { values } }: ContextConfig): SignInMethod {
  const has = (name: string): boolean => textAt(values, name) !== undefined;
  const hasMaterial = (name: string): boolean => has(name) || has(`${name}-data`);
  if (server.protocol !== "https:" || has("token") || has("tokenFile") || has("username")) return { kind: "static" };
  const provider = values["auth-provider"];
  const config = objectAt(provider, "config");
  const exec = values.exec ?? config.exec;
  if (isObject(exec))
    return hasMaterial("client-certificate") && hasMaterial("client-key") ? { kind: "static" } : { kind: "exec", exec };
  if (!isObject(provider)) return { kind: "static" };
  return { kind: provider.name === "oidc" ? "oidc" : "legacy-provider", config };
}

/** The program that this context runs to get credentials, if any. */
export function credentialProgram(context: ContextConfig): string | undefined {
  const method = signInMethod(context);
  if (method.kind === "exec") return stringAt(method.exec, "command");
  return method.kind === "legacy-provider" ? textAt(method.config, "cmd-path") : undefined;
}
