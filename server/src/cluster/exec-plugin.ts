import { spawn } from "node:child_process";
import { resolve } from "node:path";
import { arrayAt, dig, field, objectAt, stringAt, stringsAt, type Json, type JsonObject } from "../fields/json";
import { causeOf, ClusterError } from "./failure";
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

export interface PluginCredential {
  readonly token: string | undefined;
  readonly cert: string | undefined;
  readonly key: string | undefined;
  readonly expiresAt: number;
}

function execInfo({ cluster, user }: ContextConfig, interactive: boolean, ca: Buffer | undefined): JsonObject {
  const spec: JsonObject = { interactive };
  if (dig(user.values, "exec", "provideClusterInfo") === true) {
    const shared = ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"];
    const extension = arrayAt(cluster.values, "extensions").find(
      (item) => field(item, "name") === "client.authentication.k8s.io/exec",
    );
    spec.cluster = {
      ...Object.fromEntries(Object.entries(cluster.values).filter(([key]) => shared.includes(key))),
      ...(ca ? { "certificate-authority-data": ca.toString("base64") } : {}),
      config: field(extension, "extension") ?? null,
    };
  }
  return { kind: "ExecCredential", apiVersion: dig(user.values, "exec", "apiVersion") ?? null, spec };
}

/** Runs the context's credential program as kubectl does. Its standard output is never shown. */
export async function runPlugin(
  context: ContextConfig,
  ca: Buffer | undefined,
  options: PluginOptions,
): Promise<PluginCredential> {
  const exec = objectAt(context.user.values, "exec");
  const command = stringAt(exec, "command") ?? "";
  const failure = (what: string, remedy = "Run it in a terminal to sign in, then try again."): ClusterError =>
    new ClusterError(
      "credentials",
      `The credential program "${command}" of context "${context.name}" ${what}. ${remedy}`,
    );
  const interactive = options.interactive && exec.interactiveMode !== "Never";
  if (exec.interactiveMode === "Always" && !interactive) {
    throw failure("needs a terminal", "Set its interactiveMode to IfAvailable, or run fieldwise in a terminal.");
  }
  const env: NodeJS.ProcessEnv = {
    ...options.env,
    KUBERNETES_EXEC_INFO: JSON.stringify(execInfo(context, interactive, ca)),
  };
  for (const item of arrayAt(exec, "env")) env[stringAt(item, "name") ?? ""] = stringAt(item, "value");

  const output = await new Promise<string>((succeed, fail) => {
    const program = /[/\\]/.test(command) ? resolve(context.user.folder, command) : command;
    const stdin = interactive ? "inherit" : "ignore";
    const child = spawn(program, stringsAt(exec, "args"), {
      env,
      stdio: [stdin, "pipe", "pipe"],
      signal: options.signal,
      killSignal: "SIGKILL",
    });
    let stdout = "";
    const stop = (error: ClusterError): void => {
      clearTimeout(timer);
      child.kill("SIGKILL");
      // A grandchild may hold the pipes open.
      child.stdout.destroy();
      child.stderr.destroy();
      fail(error);
    };
    const timer = setTimeout(() => stop(failure(`did not answer in ${options.timeoutMs / 1000} s`)), options.timeoutMs);
    child.stdout.setEncoding("utf8").on("data", (text: string) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", options.onOutput);
    child.on("error", (error: NodeJS.ErrnoException) => {
      const hint = stringAt(exec, "installHint")?.trim() ?? "Install it, or put it on the PATH.";
      stop(error.code === "ENOENT" ? failure("was not found", hint) : failure(`could not run (${causeOf(error)})`));
    });
    child.on("close", (code) => {
      clearTimeout(timer);
      if (code === 0) succeed(stdout);
      else fail(failure(`failed with exit code ${code ?? "none"}`));
    });
  });

  const status = objectAt(parseQuietly(output), "status");
  const [token, cert, key] = ["token", "clientCertificateData", "clientKeyData"].map((name) => stringAt(status, name));
  if (!token && !(cert && key)) throw failure("printed no credential");
  const expiry = Date.parse(stringAt(status, "expirationTimestamp") ?? "");
  return { token, cert, key, expiresAt: Number.isNaN(expiry) ? Infinity : expiry };
}

function parseQuietly(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return null;
  }
}
