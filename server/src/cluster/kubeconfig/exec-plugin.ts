import { arrayAt, objectAt, stringAt, stringsAt, textAt, type JsonObject } from "../../base/json";
import { findProgram, runToEnd } from "../../system/child-process";
import { ClusterError } from "../failure";
import { parseObject } from "../http/response";
import { commandPath, pluginConfigOf } from "./identity";
import type { ContextConfig } from "./kubeconfig";

export interface PluginOptions {
  readonly env: NodeJS.ProcessEnv;
  /** Whether the program may read the terminal. Never in an editor. */
  readonly interactive: boolean;
  readonly timeoutMs: number;
  /** Gets the program's standard error as it comes, since a device login prints its code there. */
  readonly onOutput: (text: string) => void;
  readonly signal: AbortSignal;
}

/** What a credential program or an auth provider gave. */
export interface IssuedCredential {
  readonly token: string | undefined;
  readonly cert?: string;
  readonly key?: string;
  readonly expiresAt: number;
}

export interface Invocation {
  readonly command: string;
  readonly args: readonly string[];
  readonly variables?: NodeJS.ProcessEnv;
  readonly installHint?: string;
}

const SHARED_CLUSTER_SETTINGS = ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"];

export function programFailure(
  context: ContextConfig,
  command: string,
  what: string,
  remedy = "Run it in a terminal to sign in, then try again.",
): ClusterError {
  const message = `The credential program "${command}" of context "${context.name}" ${what}. ${remedy}`;
  return new ClusterError("credentials", message);
}

/** Runs a credential program, if kuberc allows it, and returns the JSON that it prints. That is never shown. */
export async function runCredentialProgram(
  context: ContextConfig,
  { command, args, variables, installHint }: Invocation,
  { env, interactive, timeoutMs, onOutput, signal }: PluginOptions,
): Promise<JsonObject | undefined> {
  const path = commandPath(context, command);
  const { checkPluginPolicy } = await import("./kuberc");
  const options = { env: { ...env, ...variables }, interactive, timeoutMs, onErrorOutput: onOutput, signal };
  // The user's own PATH comes first, as for kubectl. A program that only the kubeconfig's PATH leads to is held
  // against the policy by its full path, so that it cannot pass for an allowed one of the same name.
  const usual = findProgram(path, env);
  const program = usual ?? findProgram(path, options.env);
  checkPluginPolicy(usual === undefined ? (program ?? path) : path, env, onOutput);
  const outcome = program === undefined ? ({ kind: "not-found" } as const) : await runToEnd(program, args, options);
  switch (outcome.kind) {
    case "succeeded":
      return parseObject(outcome.output);
    case "not-found":
      throw programFailure(context, command, "was not found", installHint ?? "Install it, or put it on the PATH.");
    case "timed-out":
      throw programFailure(context, command, `did not answer in ${timeoutMs / 1000} s`);
    case "failed":
      throw programFailure(context, command, outcome.reason);
  }
}

/** Gets a credential from the `exec` section of a user, by the protocol that kubectl speaks. */
export async function runExecPlugin(
  context: ContextConfig,
  exec: JsonObject,
  ca: Buffer | undefined,
  options: PluginOptions,
): Promise<IssuedCredential> {
  const command = stringAt(exec, "command") ?? "";
  const interactive = options.interactive && exec.interactiveMode !== "Never";
  if (exec.interactiveMode === "Always" && !interactive) {
    const remedy = "Set its interactiveMode to IfAvailable, or run fieldwise in a terminal.";
    throw programFailure(context, command, "needs a terminal", remedy);
  }
  const spec = exec.provideClusterInfo === true ? { interactive, cluster: clusterInfo(context, ca) } : { interactive };
  const variables: NodeJS.ProcessEnv = {
    KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion: exec.apiVersion ?? null, spec }),
  };
  for (const item of arrayAt(exec, "env")) variables[stringAt(item, "name") ?? ""] = stringAt(item, "value");
  const installHint = textAt(exec, "installHint")?.trim();
  const invocation = { command, args: stringsAt(exec, "args"), variables, installHint };

  const status = objectAt(await runCredentialProgram(context, invocation, { ...options, interactive }), "status");
  const token = textAt(status, "token");
  const cert = textAt(status, "clientCertificateData");
  const key = textAt(status, "clientKeyData");
  if (!token && !(cert && key)) throw programFailure(context, command, "printed no credential");
  return { token, cert, key, expiresAt: expiryOf(stringAt(status, "expirationTimestamp")) };
}

/** A credential with no readable expiry lasts until the server rejects it. */
export function expiryOf(timestamp: string | undefined): number {
  const time = Date.parse(timestamp ?? "");
  return Number.isNaN(time) ? Infinity : time;
}

function clusterInfo(context: ContextConfig, ca: Buffer | undefined): JsonObject {
  const shared = Object.entries(context.cluster.values).filter(([key]) => SHARED_CLUSTER_SETTINGS.includes(key));
  return {
    ...Object.fromEntries(shared),
    ...(ca ? { "certificate-authority-data": ca.toString("base64") } : {}),
    config: pluginConfigOf(context) ?? null,
  };
}
