import { stringAt, textAt } from "../../base/json";
import { ClusterError } from "../failure";
import type { ProviderConfig } from "./entries";
import { programFailure, runCredentialProgram, type IssuedCredential, type PluginOptions } from "./exec-plugin";
import { expiryOf } from "./identity";
import type { ContextConfig } from "./kubeconfig";

/** The token of a `gcp` or `azure` auth provider: the stored one while it lasts, then one from its command. */
export async function legacyProviderToken(
  context: ContextConfig,
  config: ProviderConfig,
  options: PluginOptions,
): Promise<IssuedCredential> {
  const stored = { token: config["access-token"], expiresAt: storedExpiry(config) };
  if (stored.token !== undefined && stored.expiresAt > Date.now()) return stored;
  const command = config["cmd-path"];
  if (command === undefined) {
    throw new ClusterError(
      "credentials",
      `The auth provider of context "${context.name}" has no valid token. Sign in again, or configure the kubeconfig user with your cloud provider's credential program.`,
    );
  }
  const output = await runCredentialProgram(context, { command, args: wordsOf(config["cmd-args"]) }, options);
  const token = textAt(output, ...keysOf(config["token-key"] ?? "{.access_token}"));
  if (token === undefined) throw programFailure(context, command, "printed no credential");
  return { token, expiresAt: expiryOf(stringAt(output, ...keysOf(config["expiry-key"] ?? "{.token_expiry}"))) };
}

function storedExpiry(config: ProviderConfig): number {
  const seconds = config["expires-on"];
  return seconds === undefined ? expiryOf(config.expiry) : Number(seconds) * 1000;
}

/** Splits at spaces, except between quotes. */
function wordsOf(text = ""): string[] {
  const words = text.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** The keys of a JSONPath such as `{.credential.access_token}`. */
function keysOf(path: string): string[] {
  return path.split(/[{}.]/).filter((key) => key !== "");
}
