import { X509Certificate } from "node:crypto";
import { dirname, resolve } from "node:path";
import { tried } from "../../base/errors";
import { parseObject, stringifyJson, textAt, type Json, type JsonObject } from "../../base/json";
import { DISK, isFile } from "../../system/files";
import { USER } from "./entries";
import { decodeEntry, loadKubeconfig, signInMethod, type ContextConfig } from "./kubeconfig";

const PROVIDER_SETTINGS = ["idp-issuer-url", "client-id", "cmd-path", "cmd-args", "tokenFile"];
const USER_SETTINGS = ["username", "as", "as-uid", "as-groups", "tokenFile", "client-certificate"] as const;

/**
 * Says which cluster a context reaches and as whom, and holds no secret that rotates. Two contexts with one identity
 * are one connection. The settings are decoded, so the defaults and key order of a rewritten file do not count.
 */
export function contextIdentity(context: ContextConfig): string {
  const { name, namespace, server, cluster, user } = context;
  return JSON.stringify([
    [name, namespace, user.name],
    { ...cluster.values, server: server.href, extensions: undefined },
    USER_SETTINGS.map((key) => user.values[key]),
    Object.entries(user.values["as-user-extra"] ?? {}).sort(([a], [b]) => a.localeCompare(b)),
    holderOfToken(user.values.token ?? user.values["auth-provider"]?.config?.["id-token"]),
    holderOfCertificate(user.values["client-certificate-data"]),
    signInIdentity(context),
  ]);
}

/** Says what a context runs or contacts in order to sign in. */
export function signInIdentity(context: ContextConfig): string {
  const method = signInMethod(context);
  if (method.kind === "static") return method.kind;
  if (method.kind !== "exec") return JSON.stringify([method.kind, PROVIDER_SETTINGS.map((key) => method.config[key])]);
  const { command, args, env } = method.exec;
  return stringifyJson([commandPath(context, command), args, env, pluginConfigOf(context)]);
}

/** A command with a separator in it counts from the kubeconfig's folder. Any other is looked up on the PATH. */
export function commandPath({ user }: ContextConfig, command: string): string {
  return /[/\\]/.test(command) ? resolve(dirname(user.file), command) : command;
}

/** The settings that the cluster's entry holds for a credential program. */
export function pluginConfigOf({ cluster }: ContextConfig): Json {
  return cluster.values.extensions.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension ?? null;
}

/** The context with the credentials that its kubeconfig holds now, unless those belong to someone else. */
export function withCurrentCredentials(context: ContextConfig): ContextConfig {
  try {
    // A kubeconfig may also come through a pipe, which can be read only once.
    if (!isFile(DISK, context.user.file)) return context;
    const user = loadKubeconfig([context.user.file]).users.get(context.user.name);
    const current = { ...context, user: user ? decodeEntry(USER, user) : context.user };
    return contextIdentity(current) === contextIdentity(context) ? current : context;
  } catch {
    // The file may be in the middle of a rewrite.
    return context;
  }
}

/** The claims of a JSON Web Token, unverified. Undefined for any other kind of token. */
export function claimsOf(token: string | undefined): JsonObject | undefined {
  const [, claims, signature] = token?.split(".") ?? [];
  return claims && signature !== undefined ? parseObject(Buffer.from(claims, "base64url").toString()) : undefined;
}

function holderOfToken(token: string | undefined): Json {
  return ["iss", "sub"].map((claim) => textAt(claimsOf(token), claim) ?? null);
}

function holderOfCertificate(data: string | undefined): Json {
  if (data === undefined) return null;
  return tried(() => new X509Certificate(Buffer.from(data, "base64")).subject) ?? data;
}

/** A credential with no readable expiry lasts until the server rejects it. */
export function expiryOf(timestamp: string | undefined): number {
  const time = Date.parse(timestamp ?? "");
  return Number.isNaN(time) ? Infinity : time;
}
