import { X509Certificate } from "node:crypto";
import { statSync } from "node:fs";
import {
  arrayAt,
  dig,
  objectAt,
  stringAt,
  stringifyJson,
  stringsAt,
  textAt,
  type Json,
  type JsonObject,
} from "../../base/json";
import { parseObject } from "../http/response";
import { loadKubeconfig, pathFrom, signInMethod, type ContextConfig, type KubeconfigEntry } from "./kubeconfig";

const CLUSTER_SETTINGS = ["certificate-authority-data", "tls-server-name", "proxy-url"];
const PROVIDER_SETTINGS = ["idp-issuer-url", "client-id", "cmd-path", "cmd-args", "tokenFile"];

/**
 * Says which cluster a context reaches and as whom, and holds no secret that rotates. Two contexts with one identity
 * are one connection. It names each setting, so that the defaults and key order of a rewritten file do not count.
 */
export function contextIdentity(context: ContextConfig): string {
  const { name, namespace, server, cluster, user } = context;
  return stringifyJson([
    name,
    namespace,
    server.href,
    textsOf(cluster.values, CLUSTER_SETTINGS),
    pathsOf(cluster, ["certificate-authority"]),
    cluster.values["insecure-skip-tls-verify"] === true,
    user.name,
    textsOf(user.values, ["username", "as", "as-uid"]),
    stringsAt(user.values, "as-groups"),
    Object.entries(objectAt(user.values, "as-user-extra")).sort(([a], [b]) => a.localeCompare(b)),
    pathsOf(user, ["tokenFile", "client-certificate"]),
    holderOfToken(textAt(user.values, "token") ?? textAt(user.values, "auth-provider", "config", "id-token")),
    holderOfCertificate(textAt(user.values, "client-certificate-data")),
    signInIdentity(context),
  ]);
}

/** Says what a context runs or contacts in order to sign in. */
export function signInIdentity(context: ContextConfig): string {
  const method = signInMethod(context);
  if (method.kind === "static") return method.kind;
  if (method.kind !== "exec") return stringifyJson([method.kind, textsOf(method.config, PROVIDER_SETTINGS)]);
  const variables = arrayAt(method.exec, "env").map((variable) => textsOf(variable, ["name", "value"]));
  const command = commandPath(context, stringAt(method.exec, "command") ?? "");
  return stringifyJson([command, stringsAt(method.exec, "args"), variables, pluginConfigOf(context) ?? null]);
}

/** A command with a separator in it counts from the kubeconfig's folder. Any other is looked up on the PATH. */
export function commandPath({ user }: ContextConfig, command: string): string {
  return /[/\\]/.test(command) ? pathFrom(user, command) : command;
}

/** The settings that the cluster's entry holds for a credential program. */
export function pluginConfigOf({ cluster }: ContextConfig): Json | undefined {
  const extensions = arrayAt(cluster.values, "extensions");
  return dig(
    extensions.find((item) => stringAt(item, "name") === "client.authentication.k8s.io/exec"),
    "extension",
  );
}

/** The context with the credentials that its kubeconfig holds now, unless those belong to someone else. */
export function withCurrentCredentials(context: ContextConfig): ContextConfig {
  try {
    // A kubeconfig may also come through a pipe, which can be read only once.
    if (!statSync(context.user.file).isFile()) return context;
    const user = loadKubeconfig([context.user.file]).users.get(context.user.name);
    const current = { ...context, user: user ?? context.user };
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
  return textsOf(claimsOf(token), ["iss", "sub"]);
}

function holderOfCertificate(data: string | undefined): Json {
  if (data === undefined) return null;
  try {
    return new X509Certificate(Buffer.from(data, "base64")).subject;
  } catch {
    return data;
  }
}

function textsOf(values: Json | undefined, names: readonly string[]): Json {
  return names.map((name) => textAt(values, name) ?? null);
}

function pathsOf(entry: KubeconfigEntry, names: readonly string[]): Json {
  return names.map((name) => {
    const path = textAt(entry.values, name);
    return path === undefined ? null : pathFrom(entry, path);
  });
}
