import * as z from "zod/mini";
import { parseObject, type JsonObject } from "../../base/json";
import { findProgram, runToEnd } from "../../system/child-process";
import { logStep } from "../../system/log";
import { ClusterError } from "../failure";
import { texts } from "../go-values";
import type { Credential } from "../http/http-client";
import type { Exec } from "./entries";
import { commandPath, expiryOf, pluginConfigOf } from "./identity";
import type { ContextConfig } from "./kubeconfig";

export interface PluginOptions {
  readonly env: NodeJS.ProcessEnv;
  /** Whether the program may read the terminal. Never in an editor. */
  readonly interactive?: boolean;
  /** Gets the program's standard error as it comes, since a device login prints its code there. */
  readonly onPluginOutput?: (text: string) => void;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

/** What a credential program or an auth provider gave. */
export type IssuedCredential = Pick<Credential, "cert" | "key" | "expiresAt"> & { readonly token?: string };

export interface Invocation {
  readonly command: string;
  readonly args: readonly string[];
  readonly variables?: NodeJS.ProcessEnv;
  readonly installHint?: string;
}

const STATUS = texts("token", "clientCertificateData", "clientKeyData", "expirationTimestamp");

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
  { env, interactive, timeoutMs, onPluginOutput = () => undefined, signal }: PluginOptions,
): Promise<JsonObject | undefined> {
  const path = commandPath(context, command);
  const { checkPluginPolicy } = await import("./kuberc");
  const options = { env: { ...env, ...variables }, interactive, timeoutMs, onErrorOutput: onPluginOutput, signal };
  // The user's own PATH comes first, as for kubectl. A program that only the kubeconfig's PATH leads to is held
  // against the policy by its full path, so that it cannot pass for an allowed one of the same name.
  const usual = findProgram(path, env);
  const program = usual ?? findProgram(path, options.env);
  checkPluginPolicy(usual === undefined ? (program ?? path) : path, env, onPluginOutput);
  const finished = logStep(`Credential program ${command}`);
  const outcome = program === undefined ? ({ kind: "not-found" } as const) : await runToEnd(program, args, options);
  finished(outcome.kind);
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
  exec: Exec,
  ca: Buffer | undefined,
  options: PluginOptions,
): Promise<IssuedCredential> {
  const { command, args, apiVersion = null } = exec;
  const interactive = options.interactive === true && exec.interactiveMode !== "Never";
  if (exec.interactiveMode === "Always" && !interactive) {
    const remedy = "Set its interactiveMode to IfAvailable, or run fieldwise in a terminal.";
    throw programFailure(context, command, "needs a terminal", remedy);
  }
  const spec = exec.provideClusterInfo ? { interactive, cluster: clusterInfo(context, ca) } : { interactive };
  const variables: NodeJS.ProcessEnv = {
    KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion, spec }),
  };
  for (const { name, value } of exec.env) variables[name] = value;
  const invocation = { command, args, variables, installHint: exec.installHint?.trim() };

  const output = await runCredentialProgram(context, invocation, { ...options, interactive });
  const status = z.object(STATUS).safeParse(output?.status).data;
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = status ?? {};
  if (!token && !(cert && key)) throw programFailure(context, command, "printed no credential");
  return { token, cert, key, expiresAt: expiryOf(expirationTimestamp) };
}

function clusterInfo(context: ContextConfig, ca: Buffer | undefined): object {
  const data = { "certificate-authority": undefined, "certificate-authority-data": ca?.toString("base64") };
  return { ...context.cluster.values, ...data, extensions: undefined, config: pluginConfigOf(context) };
}
