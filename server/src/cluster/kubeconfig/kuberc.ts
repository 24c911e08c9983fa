import { readFileSync } from "node:fs";
import { join, normalize } from "node:path";
import { parseAllDocuments } from "yaml";
import { causeOf, codeOf } from "../../base/errors";
import { arrayAt, isObject, nonEmpty, textAt, type JsonObject } from "../../base/json";
import { findProgram } from "../../system/child-process";
import { ClusterError } from "../failure";
import { homeFolder, YAML_OPTIONS } from "./kubeconfig";

const POLICIES = ["AllowAll", "DenyAll", "Allowlist"];

/** Throws unless the `credentialPluginPolicy` of kubectl's preferences file lets this command run. */
export function checkPluginPolicy(command: string, env: NodeJS.ProcessEnv, warn: (text: string) => void): void {
  if (env.KUBERC === "off" || env.KUBECTL_KUBERC === "false") return;
  const named = nonEmpty(env.KUBERC);
  const file = named ?? join(homeFolder(env), ".kube", "kuberc");
  const refuse = (why: string): never => {
    throw new ClusterError("credentials", `The credential program "${command}" is not allowed to run: ${why}`);
  };
  let preferences: JsonObject | undefined;
  try {
    preferences = readPreferences(file);
  } catch (error) {
    // kubectl requires the file that KUBERC names, but the default file is optional.
    if (named !== undefined)
      refuse(`KUBERC names ${file}, which cannot be read (${causeOf(error)}). Correct KUBERC or that file.`);
    if (codeOf(error) !== "ENOENT") warn(`Ignoring ${file}, which cannot be read (${causeOf(error)}).\n`);
  }
  if (!preferences) return;

  const policy = textAt(preferences, "credentialPluginPolicy") ?? "AllowAll";
  const mistake = mistakeIn(preferences, policy);
  if (mistake !== undefined) refuse(`${file} ${mistake}. Correct that file.`);
  if (policy === "DenyAll")
    refuse(`${file} sets credentialPluginPolicy to DenyAll. Change that policy, or choose another context.`);
  if (policy === "Allowlist" && !allowlistOf(preferences).some((entry) => isSameProgram(entry, command, env)))
    refuse(`it is not in the credentialPluginAllowlist of ${file}. Add it there, or choose another context.`);
}

/** The first document that kubectl knows. Undefined for a file with no documents. */
function readPreferences(file: string): JsonObject | undefined {
  const documents = parseAllDocuments(readFileSync(file, "utf8"), YAML_OPTIONS);
  if (documents.length === 0) return undefined;
  for (const document of documents) {
    const value: unknown = document.errors.length === 0 ? document.toJS() : undefined;
    if (isObject(value) && value.kind === "Preference" && isKnownVersion(textAt(value, "apiVersion"))) return value;
  }
  throw new Error("it contains no valid Preference");
}

function isKnownVersion(apiVersion: string | undefined): boolean {
  return apiVersion?.startsWith("kubectl.config.k8s.io/") === true;
}

/** kubectl 1.35 calls an entry's key `name`, and later releases call it `command`. */
function allowlistOf(preferences: JsonObject): string[] {
  return arrayAt(preferences, "credentialPluginAllowlist").map(
    (entry) => textAt(entry, "command") ?? textAt(entry, "name") ?? "",
  );
}

/** A policy with a mistake in it allows nothing, since it was meant to forbid something. */
function mistakeIn(preferences: JsonObject, policy: string): string | undefined {
  if (!POLICIES.includes(policy))
    return `has the credentialPluginPolicy "${policy}", not one of ${POLICIES.join(", ")}`;
  const hasAllowlist = (preferences.credentialPluginAllowlist ?? null) !== null;
  if (policy !== "Allowlist") return hasAllowlist ? `has an allowlist, but its policy is ${policy}` : undefined;
  const allowlist = allowlistOf(preferences);
  if (allowlist.length === 0) return "has the policy Allowlist, but no credentialPluginAllowlist";
  return allowlist.includes("") ? "has an allowlist entry that names no command" : undefined;
}

/** Either may be a bare name, which stands for the file that the PATH leads to. */
function isSameProgram(entry: string, command: string, env: NodeJS.ProcessEnv): boolean {
  if (normalize(entry) === normalize(command)) return true;
  const program = findProgram(command, env);
  return program !== undefined && program === findProgram(entry, env);
}
