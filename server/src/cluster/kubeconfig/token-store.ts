import { randomUUID } from "node:crypto";
import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { isAlias, isMap, isSeq, parseDocument, type Document, type YAMLMap } from "yaml";
import { codeOf } from "../../base/errors";
import { withFileLock } from "./file-lock";
import { YAML_OPTIONS, type KubeconfigEntry } from "./kubeconfig";

/** kubectl holds its lock only while it writes. */
const KUBECTL_LOCK = { waitMs: 3000 };

/** Throws if `storeTokens` would, so that a refresh token that works only once is not spent in vain. */
export function checkTokensCanBeStored(user: KubeconfigEntry): Promise<void> {
  return withFileLock(`${user.file}.lock`, KUBECTL_LOCK, () => {
    accessSync(user.file, constants.W_OK);
    textWithTokens(user, {});
  });
}

/** Sets keys in the auth provider of one user. The file's other content, comments and permissions stay. */
export function storeTokens(user: KubeconfigEntry, tokens: Readonly<Record<string, string>>): Promise<void> {
  return withFileLock(`${user.file}.lock`, KUBECTL_LOCK, () => replaceFile(user.file, textWithTokens(user, tokens)));
}

function textWithTokens({ name, file }: KubeconfigEntry, tokens: Readonly<Record<string, string>>): string {
  const text = readFileSync(file, "utf8");
  const document = parseDocument(text, YAML_OPTIONS);
  const config = document.errors.length === 0 ? providerConfigOf(document, name) : undefined;
  if (!config) throw new Error(`it does not define the auth provider of user "${name}" directly`);
  for (const [key, token] of Object.entries(tokens)) config.set(key, token);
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

/** Writes a draft and renames it, so that neither a full disk nor another reader meets half a kubeconfig. */
function replaceFile(path: string, text: string): void {
  const file = realpathSync(path);
  const { mode, uid, gid } = statSync(file);
  const draft = `${file}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    chownSync(draft, uid, gid);
    chmodSync(draft, mode);
    renameSync(draft, file);
  } catch (error) {
    // A file that is mounted into a container, or that belongs to someone else, can be written only in place.
    if (!["EBUSY", "EXDEV", "EPERM", "EACCES"].includes(codeOf(error) ?? "")) throw error;
    writeFileSync(file, text);
  } finally {
    rmSync(draft, { force: true });
  }
}
