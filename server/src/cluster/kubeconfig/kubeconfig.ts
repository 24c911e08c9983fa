import { delimiter, dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import * as z from "zod/mini";
import { causeOf, codeOf } from "../../base/errors";
import { nonEmpty, textAt, type JsonObject } from "../../base/json";
import { DISK } from "../../system/files";
import { homeFolder } from "../../system/paths";
import { ClusterError } from "../failure";
import { arrayOf, OBJECT, STRING, TEXT } from "../go-values";
import { CLUSTER, CONTEXT, USER, type Exec, type ProviderConfig } from "./entries";

/** A cluster, user or context, with the file that defines it. */
export interface KubeconfigEntry<Values = JsonObject> {
  readonly name: string;
  readonly values: Values;
  readonly file: string;
}

export interface Kubeconfig extends Record<"contexts" | "clusters" | "users", ReadonlyMap<string, KubeconfigEntry>> {
  readonly currentContext: string | undefined;
}

export interface ContextConfig {
  readonly name: string;
  readonly namespace: string;
  readonly server: URL;
  readonly cluster: KubeconfigEntry<z.infer<typeof CLUSTER>>;
  readonly user: KubeconfigEntry<z.infer<typeof USER>>;
}

/** Numbers stay text, since account ids and the like are common as names. */
export const YAML_OPTIONS = {
  schema: "failsafe",
  customTags: ["bool" as const, "null" as const],
  uniqueKeys: false,
  merge: true,
  logLevel: "error" as const,
};

const BODY = z.nullish(OBJECT);
const ENTRIES = arrayOf(z.object({ name: STRING, context: BODY, cluster: BODY, user: BODY }));
const FILE = z.object({ "current-context": TEXT, contexts: ENTRIES, clusters: ENTRIES, users: ENTRIES });
const FILE_KEYS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];
const MAX_NAMES_SHOWN = 10;

/**
 * The files that the flag or setting names, else those that kubectl would read. It is one file if that exists, and
 * otherwise a list like KUBECONFIG. There is no fallback address: with none of the files there is no cluster.
 */
export function kubeconfigFiles(setting: string | undefined, env: NodeJS.ProcessEnv): string[] {
  // In the name of an unexpanded variable, such as ${env:NAME}, a colon separates nothing.
  if (setting && (DISK.stat(absolutePath(setting, env)) || unexpandedVariable(setting)))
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

export function refuse(message: string): never {
  throw new ClusterError("no-cluster", message);
}

/** Merges the files as kubectl does: the first to set a name or the current context wins. `option` is how the user names a file. */
export function loadKubeconfig(files: readonly string[], option = "the setting fieldwise.kubeconfig"): Kubeconfig {
  const loaded = files.flatMap((file) => {
    const values = readConfigFile(file);
    return values ? [{ values, file }] : [];
  });
  if (loaded.length === 0)
    refuse(`No kubeconfig found at ${files.join(", ")}. Set KUBECONFIG, or name the file with ${option}.`);
  const entries = (section: "context" | "cluster" | "user"): Map<string, KubeconfigEntry> => {
    const found = new Map<string, KubeconfigEntry>();
    for (const { values, file } of loaded) {
      for (const { name, [section]: body } of values[`${section}s`])
        if (!found.has(name)) found.set(name, { name, values: body ?? {}, file });
    }
    return found;
  };
  return {
    currentContext: loaded.flatMap(({ values }) => values["current-context"] ?? [])[0],
    contexts: entries("context"),
    clusters: entries("cluster"),
    users: entries("user"),
  };
}

function readConfigFile(file: string): z.infer<typeof FILE> | undefined {
  const variable = unexpandedVariable(file);
  // Taken literally, the variable would be a relative path, and so lead into the workspace.
  if (variable !== undefined) {
    refuse(
      `The path of the kubeconfig contains ${variable}, which has no value here. Workspace variables work only in a trusted workspace. Trust the workspace, or write the full path.`,
    );
  }
  let text: string;
  try {
    text = DISK.read(file);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    refuse(`Cannot read the kubeconfig ${file}: ${causeOf(error)}. Check the path and its permissions.`);
  }
  let values: unknown;
  try {
    values = parse(text, YAML_OPTIONS);
  } catch {
    // The parser's message would quote the file, credentials included.
    refuse(`The kubeconfig ${file} is not valid YAML. Run "kubectl config view" to find the line, and correct it.`);
  }
  return values === null || values === undefined ? undefined : decode(FILE, values, `The kubeconfig ${file}`);
}

/** The message names the key, and never its value. */
function decode<Values>(schema: z.ZodMiniType<Values>, values: unknown, subject: string): Values {
  const result = schema.safeParse(values);
  if (result.success) return result.data;
  const key = nonEmpty(result.error.issues[0]?.path.join(".")) ?? "the top level";
  refuse(`${subject} has a value of the wrong type at ${key}. Correct that file.`);
}

/** A relative path counts from the folder of the kubeconfig, and a file gives way to the same setting as data. */
export function decodeEntry<Values>(schema: z.ZodMiniType<Values>, entry: KubeconfigEntry): KubeconfigEntry<Values> {
  const { name, file } = entry;
  const values = { ...entry.values };
  for (const key of FILE_KEYS) {
    const path = textAt(values, key);
    if (path !== undefined) values[key] = textAt(values, `${key}-data`) ? null : resolve(dirname(file), path);
  }
  return { name, file, values: decode(schema, values, `The entry "${name}" of the kubeconfig ${file}`) };
}

/** Validates the chosen context alone: a broken one that nobody uses is no error. */
export function chooseContext(config: Kubeconfig, wanted: string | undefined): ContextConfig {
  const name = nonEmpty(wanted) ?? config.currentContext ?? (config.contexts.has("") ? "" : undefined);
  if (name === undefined) refuse(`The kubeconfig has no current context. ${contextChoices(config)}`);
  const context = config.contexts.get(name);
  if (!context) refuse(`The kubeconfig has no context "${name}". ${contextChoices(config)}`);
  const broken = (what: string): never =>
    refuse(`The context "${name}" ${what}. Correct the kubeconfig or choose another context.`);

  const { cluster: clusterName, user: userName, namespace = "default" } = decodeEntry(CONTEXT, context).values;
  const named = config.clusters.get(clusterName);
  const cluster = decodeEntry(CLUSTER, named ?? broken("does not refer to a cluster that the kubeconfig defines"));
  const address = cluster.values.server;
  const url = address.includes("://") ? address : `https://${address}`;
  if (!URL.canParse(url) || !/^https?:/.test(url)) broken("has no valid server address");

  const given = userName === "" ? { name: "", values: {}, file: context.file } : config.users.get(userName);
  const user = decodeEntry(USER, given ?? broken(`names the user "${userName}", which is not defined`));
  return { name, namespace, server: new URL(url), cluster, user };
}

export function isSameServer(a: string, b: string): boolean {
  const plain = (address: string): string =>
    (URL.canParse(address) ? new URL(address).href : address).replace(/\/+$/, "");
  return plain(a) === plain(b);
}

/** A context of the cluster at that address. Of several, it is one with the user of the `usual` context, if there is one. */
export function contextForServer(config: Kubeconfig, server: string, usual: string): string | undefined {
  const keyOf = (context: string, key: string): string => textAt(config.contexts.get(context)?.values, key) ?? "";
  const fitting = [...config.contexts.keys()].filter((name) =>
    isSameServer(textAt(config.clusters.get(keyOf(name, "cluster"))?.values, "server") ?? "", server),
  );
  return server === ""
    ? undefined
    : (fitting.find((name) => keyOf(name, "user") === keyOf(usual, "user")) ?? fitting[0]);
}

function contextChoices({ contexts }: Kubeconfig): string {
  if (contexts.size === 0) return "Add one with kubectl.";
  const shown = [...contexts.keys()].slice(0, MAX_NAMES_SHOWN).join(", ");
  return contexts.size > MAX_NAMES_SHOWN ? `Choose one of: ${shown}, …` : `Choose one of: ${shown}.`;
}

export type SignInMethod =
  /** The kubeconfig holds or names all the credentials, if there are any. */
  | { readonly kind: "static" }
  | { readonly kind: "exec"; readonly exec: Exec }
  | { readonly kind: "oidc" | "legacy-provider"; readonly config: ProviderConfig };

/** As for kubectl, a credential that is given outright wins over one that would have to be fetched. */
export function signInMethod({ server, user: { values } }: ContextConfig): SignInMethod {
  if (server.protocol !== "https:" || (values.token ?? values.tokenFile ?? values.username)) return { kind: "static" };
  const has = (key: "client-certificate" | "client-key"): boolean => Boolean(values[key] ?? values[`${key}-data`]);
  const provider = values["auth-provider"];
  const { exec: providersExec, ...config } = provider?.config ?? { exec: undefined };
  const exec = values.exec ?? providersExec;
  if (exec) return has("client-certificate") && has("client-key") ? { kind: "static" } : { kind: "exec", exec };
  return provider ? { kind: provider.name === "oidc" ? "oidc" : "legacy-provider", config } : { kind: "static" };
}

/** The program that this context runs to get credentials, if any. */
export function credentialProgram(context: ContextConfig): string | undefined {
  const method = signInMethod(context);
  if (method.kind === "exec") return method.exec.command;
  return method.kind === "legacy-provider" ? method.config["cmd-path"] : undefined;
}
