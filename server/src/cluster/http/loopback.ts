import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import type { V1Status } from "@kubernetes/client-node";
import { causeOf } from "../../base/errors";
import { stringifyJson, type JsonObject } from "../../base/json";

export interface LoopbackRequest {
  readonly path: string;
  readonly query: URLSearchParams;
  readonly accept: string;
}

export interface LoopbackReply {
  readonly body: JsonObject;
  readonly contentType?: string;
}

/** Undefined stands for 404. */
export type LoopbackHandler = (request: LoopbackRequest) => Promise<LoopbackReply | undefined>;

/** This machine allows no listening socket on loopback. */
export class NoLoopback extends Error {}

/**
 * Answers a child program's GET requests on loopback for as long as `work` runs. The address holds a random secret,
 * so that other users of the machine can read nothing from it.
 */
export async function serveOnLoopback<T>(handle: LoopbackHandler, work: (address: string) => Promise<T>): Promise<T> {
  const prefix = `/${randomUUID()}`;
  const answer = async ({ method, url = "", headers }: IncomingMessage): Promise<LoopbackReply | undefined> => {
    if (method !== "GET" || !url.startsWith(`${prefix}/`)) return undefined;
    const { pathname, searchParams } = new URL(`http://loopback${url.slice(prefix.length)}`);
    return handle({ path: pathname, query: searchParams, accept: headers.accept ?? "" });
  };
  const server = createServer((request, response) => {
    const send = (code: number, { body, contentType = "application/json" }: LoopbackReply): void =>
      void response.writeHead(code, { "content-type": contentType }).end(stringifyJson(body));
    answer(request).then(
      (reply) => (reply ? send(200, reply) : send(404, failure(404, "NotFound"))),
      () => send(500, failure(500, "InternalError")),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening").catch((error: unknown) => {
    throw new NoLoopback(causeOf(error));
  });
  try {
    return await work(`http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

function failure(code: number, reason: string): LoopbackReply {
  return { body: { apiVersion: "v1", kind: "Status", status: "Failure", reason, code } satisfies Readonly<V1Status> };
}
