import { join, normalize } from "node:path";
import { parseAllDocuments } from "yaml";
import * as z from "zod/mini";
import { causeOf, codeOf, tried } from "../../base/errors";
import { nonEmpty } from "../../base/json";
import { findProgram } from "../../system/child-process";
import { DISK } from "../../system/files";
import { homeFolder } from "../../system/paths";
import { ClusterError } from "../failure";
import { TEXT } from "../go-values";
import { YAML_OPTIONS } from "./kubeconfig";

const POLICIES = ["AllowAll", "DenyAll", "Allowlist"];
const PREFERENCE = z.looseObject({
  apiVersion: z.string().check(z.startsWith("kubectl.config.k8s.io/")),
  kind: z.literal("Preference"),
});
const POLICY = z.object({
  credentialPluginPolicy: TEXT,
  // kubectl 1.35 calls an entry's key `name`, and later releases call it `command`.
  credentialPluginAllowlist: z.nullish(z.array(z.object({ command: TEXT, name: TEXT }))),
});

const DEFAULTS = z.object({
  defaults: z.array(
    z.object({ command: z.string(), options: z.array(z.object({ name: z.string(), default: z.string() })) }),
  ),
});

/** Undefined where preferences are switched off. */
function preferencesFile(env: NodeJS.ProcessEnv): string | undefined {
  if (env.KUBERC === "off" || env.KUBECTL_KUBERC === "false") return undefined;
  return nonEmpty(env.KUBERC) ?? join(homeFolder(env), ".kube", "kuberc");
}

/** The flags that kubectl's preferences file adds to one of its commands. */
export function defaultFlagsFor(command: string, env: NodeJS.ProcessEnv): string[] {
  const file = preferencesFile(env);
  const { defaults = [] } = DEFAULTS.safeParse(file && tried(() => readPreferences(file))).data ?? {};
  return defaults
    .filter((entry) => entry.command === command)
    .flatMap(({ options }) => options.map((option) => `--${option.name}=${option.default}`));
}

/** Throws unless the `credentialPluginPolicy` of kubectl's preferences file lets this command run. */
export function checkPluginPolicy(command: string, env: NodeJS.ProcessEnv, warn: (text: string) => void): void {
  const [named, file] = [nonEmpty(env.KUBERC), preferencesFile(env)];
  if (file === undefined) return;
  const refuse = (why: string): never => {
    throw new ClusterError("credentials", `The credential program "${command}" is not allowed to run: ${why}`);
  };
  let preferences: object | undefined;
  try {
    preferences = readPreferences(file);
  } catch (error) {
    // kubectl requires the file that KUBERC names, but the default file is optional.
    if (named !== undefined)
      refuse(`KUBERC names ${file}, which cannot be read (${causeOf(error)}). Correct KUBERC or that file.`);
    if (codeOf(error) !== "ENOENT") warn(`Ignoring ${file}, which cannot be read (${causeOf(error)}).\n`);
  }
  if (!preferences) return;

  // A policy with a mistake in it allows nothing, since it was meant to forbid something.
  const { credentialPluginPolicy: policy = "AllowAll", credentialPluginAllowlist: entries } =
    POLICY.safeParse(preferences).data ??
    refuse(`${file} has a policy or an allowlist of the wrong type. Correct that file.`);
  const allowlist = entries?.map((entry) => entry.command ?? entry.name ?? "");
  const mistake = mistakeIn(policy, allowlist);
  if (mistake !== undefined) refuse(`${file} ${mistake}. Correct that file.`);
  if (policy === "DenyAll")
    refuse(`${file} sets credentialPluginPolicy to DenyAll. Change that policy, or choose another context.`);
  if (policy === "Allowlist" && !allowlist?.some((entry) => isSameProgram(entry, command, env)))
    refuse(`it is not in the credentialPluginAllowlist of ${file}. Add it there, or choose another context.`);
}

/** The first document that kubectl knows. Undefined for a file with no documents. */
function readPreferences(file: string): object | undefined {
  const documents = parseAllDocuments(DISK.read(file), YAML_OPTIONS);
  const valid = documents.filter(({ errors }) => errors.length === 0);
  const [preferences] = valid.flatMap((document) => PREFERENCE.safeParse(document.toJS()).data ?? []);
  if (!preferences && documents.length > 0) throw new Error("it contains no valid Preference");
  return preferences;
}

function mistakeIn(policy: string, allowlist: readonly string[] | undefined): string | undefined {
  if (!POLICIES.includes(policy))
    return `has the credentialPluginPolicy "${policy}", not one of ${POLICIES.join(", ")}`;
  if (policy !== "Allowlist") return allowlist && `has an allowlist, but its policy is ${policy}`;
  if (!allowlist?.length) return "has the policy Allowlist, but no credentialPluginAllowlist";
  return allowlist.includes("") ? "has an allowlist entry that names no command" : undefined;
}

/** Either may be a bare name, which stands for the file that the PATH leads to. */
function isSameProgram(entry: string, command: string, env: NodeJS.ProcessEnv): boolean {
  if (normalize(entry) === normalize(command)) return true;
  const program = findProgram(command, env);
  return program !== undefined && program === findProgram(entry, env);
}
