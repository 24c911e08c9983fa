import { setMaxListeners } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { checkServerIdentity, createSecureContext, type PeerCertificate, type SecureContext } from "node:tls";
import pLimit from "p-limit";
import type { JsonObject } from "../fields/json";
import type { Reply } from "./cluster";
import { Credentials, type Credential, type TlsOptions } from "./credentials";
import { causeOf, ClusterError, failedWith } from "./failure";
import type { ContextConfig } from "./kubeconfig";
import { createAgent, proxyFor } from "./proxy";
import { decoded, failureOf, parseObject, readText, warningsOf } from "./response";

export interface TransportOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly interactive?: boolean;
  readonly onPluginOutput?: (text: string) => void;
  /** The deadline of one request. A credential program gets four times as long, since a person may have to sign in. */
  readonly timeoutMs?: number;
}

export interface Request {
  readonly path: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly accept?: string;
  readonly write?: { readonly method: string; readonly contentType: string; readonly body: string };
}

const DEFAULT_TIMEOUT_MS = 20_000;
const PARALLEL_REQUESTS = 16;
const MAX_RETRIES = 4;

interface Channel {
  readonly identity: string;
  readonly agent: Promise<http.Agent>;
  readonly secureContext: SecureContext;
}

/** Raw JSON over kept-alive connections, with deadlines and bounded retries. */
export class Transport {
  private readonly closed = new AbortController();
  private readonly limit = pLimit(PARALLEL_REQUESTS);
  private readonly credentials: Credentials;
  private readonly timeoutMs: number;
  private readonly proxy: string | undefined;
  private readonly channels: Channel[] = [];
  private lastOutage: ClusterError | undefined;

  constructor(
    readonly context: ContextConfig,
    options: TransportOptions,
  ) {
    setMaxListeners(0, this.closed.signal);
    this.proxy = proxyFor(context, options.env);
    this.timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.credentials = new Credentials(context, {
      env: options.env,
      interactive: options.interactive ?? false,
      onOutput: options.onPluginOutput ?? (() => undefined),
      timeoutMs: 4 * this.timeoutMs,
      signal: this.closed.signal,
    });
  }

  close(): void {
    this.closed.abort();
    for (const { agent } of this.channels)
      agent.then(
        (open) => open.destroy(),
        () => undefined,
      );
  }

  send(request: Request): Promise<Reply> {
    const outageBefore = this.lastOutage;
    return this.limit(async () => {
      // An outage met while this request stood in the queue would only be met again, one deadline later.
      if (this.lastOutage && this.lastOutage !== outageBefore) throw this.lastOutage;
      try {
        return await this.exchange(request, this.timeoutMs, this.closed.signal, async (response) => {
          const body = parseObject(await readText(response));
          if (body) return { body, warnings: warningsOf(response) };
          const message = `${this.context.server.origin} did not answer like a Kubernetes API server. Check the context's address and any proxy or sign-in page before it.`;
          throw new ClusterError("unreachable", message);
        });
      } catch (error) {
        if (
          error instanceof ClusterError &&
          (error.affectsEverything || error.kind === "server-error") &&
          !request.write
        )
          this.lastOutage = error;
        throw error;
      }
    });
  }

  /** Hands over each JSON line of a watch, and resolves when the server ends it. */
  stream(
    request: Request,
    deadlineMs: number,
    signal: AbortSignal,
    onEvent: (event: JsonObject) => void,
  ): Promise<void> {
    return this.exchange(request, deadlineMs, signal, async (response) => {
      let pending = "";
      for await (const text of decoded(response).setEncoding("utf8")) {
        const lines = (pending + (text as string)).split("\n");
        pending = lines.pop() ?? "";
        for (const line of lines) onEvent(parseObject(line) ?? { type: "ERROR" });
      }
    });
  }

  private async exchange<T>(
    request: Request,
    deadlineMs: number,
    signal: AbortSignal,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    const repeatable = !request.write || request.query?.dryRun !== undefined;
    let signedInAgain = false;
    for (let retries = 0; ; retries++) {
      const credential = this.credentials.get();
      let waitMs = 100 * 2 ** retries;
      try {
        return await this.once(request, await credential, deadlineMs, signal, async (response) => {
          const code = response.statusCode ?? 0;
          if (code !== 401) this.credentials.accept();
          if (code >= 200 && code < 300) return read(response);
          if (code === 429) waitMs = Math.min(Number(response.headers["retry-after"]) || 1, 10) * 1000;
          throw new HttpFailure(code, failureOf(code, parseObject(await readText(response)), this.context.name));
        });
      } catch (error) {
        const failure = error instanceof HttpFailure ? error.failure : this.networkFailure(error);
        if (failedWith(failure, "unauthorized") && !signedInAgain) {
          signedInAgain = true;
          this.credentials.reject(credential);
          continue;
        }
        const throttled = error instanceof HttpFailure && error.code === 429;
        const passing = failure.kind === "server-error" || (error instanceof StaleConnection && repeatable);
        if (retries >= MAX_RETRIES || signal.aborted || !(throttled || (passing && repeatable))) throw failure;
        await sleep(waitMs, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  private async once<T>(
    request: Request,
    credential: Credential,
    deadlineMs: number,
    signal: AbortSignal,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    const { server } = this.context;
    const { agent, secureContext } = this.channel(credential.tls);
    const host = credential.tls.servername ?? server.hostname.replace(/^\[|\]$/g, "");
    const query = request.query ? `?${new URLSearchParams(request.query).toString()}` : "";
    const options = {
      path: server.pathname.replace(/\/$/, "") + request.path + query,
      method: request.write?.method ?? "GET",
      agent: await agent,
      secureContext,
      servername: credential.tls.servername,
      rejectUnauthorized: credential.tls.rejectUnauthorized,
      // Through a tunnel, Node would hold the certificate of an IP address against "localhost".
      ...(this.proxy === undefined
        ? {}
        : { checkServerIdentity: (_name: string, peer: PeerCertificate) => checkServerIdentity(host, peer) }),
      signal,
      headers: {
        ...credential.headers,
        accept: request.accept ?? "application/json",
        "accept-encoding": "gzip",
        "user-agent": "fieldwise",
        ...(request.write ? { "content-type": request.write.contentType } : {}),
      },
    };
    let timer: NodeJS.Timeout | undefined;
    return new Promise<T>((succeed, fail) => {
      const outgoing = (server.protocol === "https:" ? https : http).request(server.origin, options, (response) => {
        read(response).then(succeed, fail);
      });
      timer = setTimeout(() => {
        fail(new Error(`no answer in ${deadlineMs / 1000} s`));
        outgoing.destroy();
      }, deadlineMs);
      outgoing.on("error", (error: NodeJS.ErrnoException) => {
        fail(outgoing.reusedSocket && error.code === "ECONNRESET" ? new StaleConnection(error.message) : error);
      });
      outgoing.end(request.write?.body);
    }).finally(() => clearTimeout(timer));
  }

  /** A connection keeps the certificate it was opened with, so a rotated one needs new connections. */
  private channel({ ca, cert, key }: TlsOptions): Channel {
    const identity = `${ca?.toString() ?? ""}${cert?.toString() ?? ""}`;
    const latest = this.channels.at(-1);
    if (latest?.identity === identity) return latest;
    const secureContext = createSecureContext({ ca, cert, key });
    const channel = {
      identity,
      secureContext,
      agent: createAgent(this.context.server, this.proxy),
    };
    this.channels.push(channel);
    return channel;
  }

  private networkFailure(error: unknown): ClusterError {
    if (error instanceof ClusterError) return error;
    const { server, name } = this.context;
    const cause = causeOf(error);
    const remedy = /certificate|PEM/i.test(cause)
      ? "Check the certificates in the kubeconfig."
      : "Check that the cluster is running and that your network, VPN or proxy reaches it.";
    return new ClusterError("unreachable", `Cannot reach ${server.origin} for context "${name}": ${cause}. ${remedy}`);
  }
}

class HttpFailure extends Error {
  constructor(
    readonly code: number,
    readonly failure: ClusterError,
  ) {
    super(failure.message);
  }
}

/** The server had closed an idle connection just as it was used again. */
class StaleConnection extends Error {}
