import { isAlias, isMap, isSeq, parseDocument, type Document, type YAMLMap } from "yaml";
import { withFileLock } from "../../system/file-lock";
import { DISK } from "../../system/files";
import { replaceFile, requireWritable } from "../../system/replace-file";
import type { ProviderConfig } from "./entries";
import { YAML_OPTIONS, type KubeconfigEntry } from "./kubeconfig";

/** kubectl holds its lock only while it writes. */
const KUBECTL_LOCK = { waitMs: 3000 };

/** Throws if `storeTokens` would, so that a refresh token that works only once is not spent in vain. */
export function checkTokensCanBeStored(user: KubeconfigEntry<unknown>): Promise<void> {
  return withFileLock(`${user.file}.lock`, KUBECTL_LOCK, () => {
    requireWritable(user.file);
    textWithTokens(user, {});
  });
}

/** Sets keys in the auth provider of one user. The file's other content, comments and permissions stay. */
export function storeTokens(user: KubeconfigEntry<unknown>, tokens: ProviderConfig): Promise<void> {
  return withFileLock(`${user.file}.lock`, KUBECTL_LOCK, () => replaceFile(user.file, textWithTokens(user, tokens)));
}

function textWithTokens({ name, file }: KubeconfigEntry<unknown>, tokens: ProviderConfig): string {
  const text = DISK.bytes(file).toString();
  const document = parseDocument(text, YAML_OPTIONS);
  const config = document.errors.length === 0 ? providerConfigOf(document, name) : undefined;
  if (!config) throw new Error(`it does not define the auth provider of user "${name}" directly`);
  for (const [key, token] of Object.entries(tokens)) if (token !== undefined) config.set(key, token);
  const isJson = text.trimStart().startsWith("{");
  if (isJson) return `${JSON.stringify(document.toJS(), undefined, 2)}\n`;
  // kubectl does not indent the items of a list.
  return document.toString({ lineWidth: 0, indentSeq: !/^users:\s*\n- /m.test(text) });
}

function providerConfigOf(document: Document, userName: string): YAMLMap | undefined {
  const child = (parent: unknown, key: string): unknown => {
    const node = isMap(parent) ? parent.get(key) : undefined;
    return isAlias(node) ? node.resolve(document) : node;
  };
  const users = child(document.contents, "users");
  const entry = isSeq(users) ? users.items.find((item) => child(item, "name") === userName) : undefined;
  const config = child(child(child(entry, "user"), "auth-provider"), "config");
  return isMap(config) ? config : undefined;
}
