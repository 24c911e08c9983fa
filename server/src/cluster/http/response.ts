import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { stringAt, type JsonObject } from "../../base/json";
import { ClusterError } from "../failure";

export function decoded(response: IncomingMessage): Readable {
  if (response.headers["content-encoding"] !== "gzip") return response;
  const unzipped = createGunzip();
  response.on("error", (error) => unzipped.destroy(error));
  return response.pipe(unzipped);
}

export async function readText(response: IncomingMessage): Promise<string> {
  return Buffer.concat(await decoded(response).toArray()).toString();
}

/** The texts of the `Warning` headers, which come from admission and from deprecated APIs. */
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
  // Admission also answers 403, to refuse an object. Only the wording of the authorizer tells the two apart.
  const [, verb, resource] = /cannot (\w+) (?:resource|path) "([^"]*)"/.exec(said) ?? [];
  if (code === 403 && (verb !== undefined || !status)) {
    const namespace = /in the namespace "([^"]*)"/.exec(said)?.[1];
    const where = namespace === undefined ? "" : ` in namespace "${namespace}"`;
    const what = verb === undefined ? "do this" : `${verb} ${resource ?? ""}${where}`;
    return new ClusterError(
      "forbidden",
      `You are not allowed to ${what} in context "${context}" (403). Ask for that permission, or choose another context.`,
      status,
    );
  }
  if (code === 404) return new ClusterError("not-found", said, status);
  if (isRefusal(code, status)) return new ClusterError("refused", said, status);
  return new ClusterError(
    "server-error",
    `The cluster of context "${context}" answered with an error (${said}). Try again in a moment.`,
    status,
  );
}

function isRefusal(code: number, status: JsonObject | undefined): boolean {
  if (code !== 500) return code >= 400 && code < 500 && code !== 429;
  // The merge reports a bad object as 500 with no reason. A failure of the server has one, unless it is etcd's.
  return status !== undefined && !status.reason && !stringAt(status, "message")?.includes("etcd");
}
