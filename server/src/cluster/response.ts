import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { isObject, parseJson, stringAt, type JsonObject } from "../fields/json";
import { ClusterError } from "./failure";

export function decoded(response: IncomingMessage): Readable {
  if (response.headers["content-encoding"] !== "gzip") return response;
  const unzipped = createGunzip();
  response.on("error", (error) => unzipped.destroy(error));
  return response.pipe(unzipped);
}

export async function readText(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of decoded(response)) chunks.push(chunk as Buffer);
  return Buffer.concat(chunks).toString();
}

export function parseObject(text: string): JsonObject | undefined {
  try {
    const value = parseJson(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The texts of the `Warning` headers, in which admission and deprecation speak. */
export function warningsOf(response: IncomingMessage): string[] {
  return (response.headersDistinct.warning ?? []).flatMap((header) =>
    Array.from(header.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g), ([, text = ""]) =>
      Buffer.from(text.replace(/\\(.)/g, "$1"), "latin1").toString(),
    ),
  );
}

export function failureOf(code: number, body: JsonObject | undefined, context: string): ClusterError {
  const status = body?.kind === "Status" ? body : undefined;
  const said = stringAt(status, "message") ?? `HTTP ${code}`;
  if (code === 401) {
    return new ClusterError(
      "unauthorized",
      `The cluster of context "${context}" rejected your credentials (401). Sign in again, or choose another context.`,
    );
  }
  // Admission also answers 403, and that is a refusal of the object, not of the user.
  const [, verb, resource] = /cannot (\w+) (?:resource|path) "([^"]*)"/.exec(said) ?? [];
  if (code === 403 && (verb !== undefined || !status)) {
    const namespace = /in the namespace "([^"]*)"/.exec(said)?.[1];
    const what = verb ? `${verb} ${resource ?? ""}${namespace ? ` in namespace "${namespace}"` : ""}` : "do this";
    return new ClusterError(
      "forbidden",
      `You may not ${what} in context "${context}" (403). Ask for that permission, or choose another context.`,
      status,
    );
  }
  // The server redirects only a request for a schema whose hash has just changed.
  if (code === 404 || code === 301) return new ClusterError("not-found", said, status);
  // The merge itself reports bad objects as 500 with no reason; a real failure of the server has one.
  const isRefusal =
    code === 500
      ? status !== undefined && !status.reason && !said.includes("etcd")
      : code >= 400 && code < 500 && code !== 429;
  if (isRefusal) return new ClusterError("refused", said, status);
  return new ClusterError(
    "server-error",
    `The cluster of context "${context}" answered with an error (${said}). Try again in a moment.`,
    status,
  );
}
