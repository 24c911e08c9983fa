// Schemas on disk, by the server's hash. Each file starts with its checksum, so damage is only a miss.
import { join } from "node:path";
import { parseObject, stringifyJson, type JsonObject } from "../../base/json";
import { cachePath, MONTH_MS, readCached, writeCached } from "../../system/cache";
import { sha256 } from "../../system/digest";

export function cacheFolder(env: NodeJS.ProcessEnv): string {
  // The number changes whenever the compact form of a schema does.
  return cachePath(env, "schemas-2");
}

export async function readSchemas(folder: string, key: string): Promise<JsonObject | undefined> {
  const [checksum, body = ""] = (await readCached(join(folder, sha256(key))))?.toString().split("\n") ?? [];
  return checksum === sha256(key + body) ? parseObject(body) : undefined;
}

export function storeSchemas(folder: string, key: string, definitions: JsonObject): Promise<void> {
  const body = stringifyJson(definitions);
  return writeCached(join(folder, sha256(key)), `${sha256(key + body)}\n${body}`, MONTH_MS);
}
