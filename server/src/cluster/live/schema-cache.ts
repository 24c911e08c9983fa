import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { nonEmpty, stringifyJson, type JsonObject } from "../../base/json";
import { parseObject } from "../http/response";
import { homeFolder } from "../kubeconfig/kubeconfig";

const MAX_AGE_MS = 30 * 24 * 3600 * 1000;

export function cacheFolder(env: NodeJS.ProcessEnv): string {
  const base = nonEmpty(env.XDG_CACHE_HOME) ?? nonEmpty(env.LOCALAPPDATA) ?? join(homeFolder(env), ".cache");
  // The number changes whenever the compact form of a schema does.
  return join(base, "fieldwise", "schemas-1");
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** Schemas on disk, by the server's hash. Each file starts with its checksum, so damage is only a miss. */
export class SchemaCache {
  constructor(private readonly folder: string) {}

  async read(key: string): Promise<JsonObject | undefined> {
    const text = await readFile(join(this.folder, digest(key)), "utf8").catch(() => "");
    const [checksum, body = ""] = text.split("\n");
    return checksum === digest(key + body) ? parseObject(body) : undefined;
  }

  async write(key: string, definitions: JsonObject): Promise<void> {
    const body = stringifyJson(definitions);
    const draft = join(this.folder, randomUUID());
    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await writeFile(draft, `${digest(key + body)}\n${body}`);
      await rename(draft, join(this.folder, digest(key)));
      for (const file of (await readdir(this.folder)).map((name) => join(this.folder, name))) {
        if (Date.now() - (await stat(file)).mtimeMs > MAX_AGE_MS) await rm(file);
      }
    } catch {
      // A cache that cannot be written costs only time.
    }
  }
}
