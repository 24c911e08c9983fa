import { setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import pLimit from "p-limit";
import { causeOf, codeOf } from "../../base/errors";
import { parseObject, type JsonObject } from "../../base/json";
import { SYSTEM_CLOCK } from "../../system/clock";
import { log } from "../../system/log";
import { ClusterError, CostlyList, failedWith } from "../failure";
import { DeadlinePassed, HttpClient, StaleConnection, type HttpRequest } from "../http/http-client";
import { decoded, failureOf, readText, warningsOf } from "../http/response";
import { Credentials } from "../kubeconfig/credentials";
import type { PluginOptions } from "../kubeconfig/exec-plugin";
import type { ContextConfig } from "../kubeconfig/kubeconfig";
import type { Shape } from "../reply-shapes";

export interface TransportOptions extends Omit<PluginOptions, "timeoutMs" | "signal"> {
  /** The deadline of one request. A credential program gets four times as long, since a person may have to sign in. */
  readonly timeoutMs?: number;
}

export interface Request<Body = unknown> {
  readonly path: string;
  /** What the reply, or each event of a watch, must look like to be believed. */
  readonly shape: Shape<Body>;
  readonly query?: Readonly<Record<string, string>>;
  readonly accept?: string;
  /** For a list that single reads can replace: a shorter deadline, whose passing is a CostlyList and not an outage. */
  readonly patienceMs?: number;
  readonly write?: { readonly method: string; readonly contentType: string; readonly body: string };
}

const DEFAULT_TIMEOUT_MS = 20_000;
const PARALLEL_REQUESTS = 16;
const MAX_RETRIES = 4;
const MAX_RETRY_AFTER_SECONDS = 10;
/** The codes with which Node and OpenSSL reject a certificate or a key. */
const CERTIFICATE_ERROR = /CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$|^ERR_OSSL_|_UNKNOWN_CA$/;

/** Raw JSON to and from one API server, with credentials, deadlines and bounded retries. */
export class Transport {
  readonly credentials: Credentials;
  private readonly closed = new AbortController();
  private readonly limit = pLimit(PARALLEL_REQUESTS);
  private readonly client: HttpClient;
  private readonly timeoutMs: number;
  private lastOutage: ClusterError | undefined;

  constructor(
    readonly context: ContextConfig,
    options: TransportOptions,
  ) {
    setMaxListeners(0, this.closed.signal);
    this.client = new HttpClient(options.env, context.cluster.values["proxy-url"]);
    this.timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    const { signal } = this.closed;
    this.credentials = new Credentials(context, { ...options, timeoutMs: 4 * this.timeoutMs, signal });
  }

  close(): void {
    this.closed.abort();
    this.client.close();
  }

  send<Body>(request: Request<Body>): Promise<{ body: Body; warnings: readonly string[] }> {
    const outageBefore = this.lastOutage;
    return this.limit(async () => {
      // If the cluster went down while this request was queued, fail now instead of after another deadline.
      if (this.lastOutage && this.lastOutage !== outageBefore) throw this.lastOutage;
      const { patienceMs } = request;
      const deadlineMs = patienceMs === undefined ? this.timeoutMs : Math.min(patienceMs, this.timeoutMs / 2);
      try {
        return await this.exchange(request, deadlineMs, this.closed.signal, async (response) => ({
          body: this.believe(await readText(response), request.shape),
          warnings: warningsOf(response),
        }));
      } catch (error) {
        if (!request.write && isOutage(error)) this.lastOutage = error;
        throw error;
      }
    });
  }

  /** Hands over each JSON line of a watch, and resolves when the server ends it. */
  stream(
    request: Request<JsonObject>,
    deadlineMs: number,
    signal: AbortSignal,
    onEvent: (event: JsonObject) => void,
  ): Promise<void> {
    return this.exchange(request, deadlineMs, signal, async (response) => {
      const receive = (line: string): void => {
        if (line.trim() !== "") onEvent(this.believe(line, request.shape));
      };
      let unfinished = "";
      for await (const text of decoded(response).setEncoding("utf8")) {
        const lines = (unfinished + (text as string)).split("\n");
        unfinished = lines.pop() ?? "";
        lines.forEach(receive);
        // A page that is not JSON may never reach the end of a line.
        if (/^\s*[^\s{]/.test(unfinished)) throw this.strangeReply();
      }
      receive(unfinished);
    });
  }

  private believe<Body>(text: string, shape: Shape<Body>): Body {
    const object = parseObject(text);
    const body = object && shape(object);
    if (body === undefined) throw this.strangeReply();
    return body;
  }

  private strangeReply(): ClusterError {
    return new ClusterError(
      "unreachable",
      `${this.context.server.origin} did not answer like a Kubernetes API server. Check the context's address and any proxy or sign-in page in front of it.`,
    );
  }

  private async exchange<T>(
    request: Request,
    deadlineMs: number,
    signal: AbortSignal,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    let signedInAgain = false;
    for (let retries = 0; ; retries++) {
      const credential = this.credentials.current.get();
      let refusal: IncomingMessage | undefined;
      try {
        const outgoing = { credential: await credential, ...this.httpRequest(request), deadlineMs, signal };
        return await this.client.send(outgoing, async (response) => {
          const code = response.statusCode ?? 0;
          if (code !== 401) this.credentials.accept();
          if (code >= 200 && code < 300) return read(response);
          const status = parseObject(await readText(response));
          refusal = response;
          throw failureOf(code, status, this.context.name);
        });
      } catch (error) {
        if (error instanceof DeadlinePassed && request.patienceMs !== undefined) throw new CostlyList();
        const failure = error instanceof ClusterError ? error : this.networkFailure(error);
        if (failedWith(failure, "unauthorized") && !signedInAgain) {
          signedInAgain = true;
          this.credentials.reject(credential);
          log(`Trying ${request.path} again, since the credentials were rejected`);
          continue;
        }
        const pauseMs = retries < MAX_RETRIES ? pauseBeforeRetry(request, error, retries, refusal) : undefined;
        if (pauseMs === undefined || signal.aborted) throw failure;
        log(`Trying ${request.path} again in ${pauseMs} ms`);
        await SYSTEM_CLOCK.sleep(pauseMs, signal);
      }
    }
  }

  private httpRequest({ path, query, accept, write }: Request): Omit<HttpRequest, "deadlineMs" | "credential"> {
    // A URL would drop these from the path, and so address something else.
    if (path.split("/").some((part) => part === "." || part === ".."))
      throw new ClusterError("refused", '"." and ".." cannot be the name of an object or a namespace');
    const { origin, pathname } = this.context.server;
    const search = query ? `?${new URLSearchParams(query).toString()}` : "";
    return {
      url: new URL(origin + pathname.replace(/\/$/, "") + path + search),
      method: write?.method ?? "GET",
      body: write?.body,
      headers: { accept: accept ?? "application/json", ...(write ? { "content-type": write.contentType } : {}) },
    };
  }

  private networkFailure(error: unknown): ClusterError {
    const { server, name } = this.context;
    const remedy = CERTIFICATE_ERROR.test(codeOf(error) ?? "")
      ? "Check the certificates in the kubeconfig."
      : "Check that the cluster is running and that your network, VPN or proxy reaches it.";
    const message = `Cannot reach ${server.origin} for context "${name}": ${causeOf(error)}. ${remedy}`;
    return new ClusterError("unreachable", message);
  }
}

function isOutage(error: unknown): error is ClusterError {
  return error instanceof ClusterError && (error.affectsEverything || error.kind === "server-error");
}

/** Undefined if the request is not to be sent again. */
function pauseBeforeRetry(
  request: Request,
  error: unknown,
  retries: number,
  refusal?: IncomingMessage,
): number | undefined {
  if (refusal?.statusCode === 429) {
    const seconds = Number(refusal.headers["retry-after"]);
    return (seconds > 0 ? Math.min(seconds, MAX_RETRY_AFTER_SECONDS) : 1) * 1000;
  }
  // After any other failure, a write may have been carried out.
  if (request.write && request.query?.dryRun === undefined) return undefined;
  return failedWith(error, "server-error") || error instanceof StaleConnection ? 100 * 2 ** retries : undefined;
}
