import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { checkServerIdentity, createSecureContext, type PeerCertificate, type SecureContext } from "node:tls";
import { codeOf } from "../../base/errors";
import { cached } from "../../base/memo";
import { logStep } from "../../system/log";
import { createAgent, hostOf, proxyFor } from "./proxy";
import { REDIRECT_CODES, refusalOf } from "./redirect";
import { systemAuthorities } from "./trust-store";

/** How to trust a server, and how to sign in to it. */
export interface Credential {
  /** Undefined for the system's authorities. */
  readonly ca?: Buffer;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
  readonly servername?: string;
  readonly rejectUnauthorized: boolean;
  /** A name and a password. An Authorization header wins over it. */
  readonly auth?: string;
  readonly headers?: HttpRequest["headers"];
  /** Unset for one that is read from files. */
  readonly expiresAt?: number;
}

export interface HttpRequest {
  readonly url: URL;
  readonly method: string;
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly body?: string;
  readonly credential: Credential;
  /** The time for the whole answer, or for each redirect on the way to it. */
  readonly deadlineMs: number;
  readonly signal?: AbortSignal;
}

/** The server had closed an idle connection just as it was used again. */
export class StaleConnection extends Error {}

export class DeadlinePassed extends Error {}

interface ConnectionPool {
  readonly agent: http.Agent;
  readonly secureContext?: SecureContext;
}

type Answer<T> = { readonly value: T } | { readonly next: URL };

/** HTTP over kept-alive connections, with proxies, certificates and redirects as kubectl handles them. */
export class HttpClient {
  private readonly pools = new Map<string, Promise<ConnectionPool>>();

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    /** A proxy for every request, in place of the environment's. */
    private readonly proxyUrl?: string,
  ) {}

  close(): void {
    for (const pool of this.pools.values()) pool.then(({ agent }) => agent.destroy()).catch(() => undefined);
  }

  async send<T>(request: HttpRequest, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const { method, credential } = request;
    let { url } = request;
    for (let earlier = 0; ; earlier++) {
      const from = url;
      const answer = await this.sendOnce({ ...request, url }, async (response): Promise<Answer<T>> => {
        const { statusCode: code = 0, headers } = response;
        if (!REDIRECT_CODES.includes(code) || !headers.location) return { value: await read(response) };
        // Reading the body to its end frees the connection for the next request.
        await response.toArray();
        const to = new URL(headers.location, from);
        const hasOwnAuthority =
          credential.ca !== undefined && credential.rejectUnauthorized && to.protocol === "https:";
        const refusal = refusalOf({ code, from, to, method, earlier, hasOwnAuthority });
        if (refusal) throw refusal;
        return { next: to };
      });
      if ("value" in answer) return answer.value;
      url = answer.next;
    }
  }

  private async sendOnce<T>(request: HttpRequest, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const { url, method, credential, deadlineMs, signal } = request;
    const proxy = this.proxyUrl ?? proxyFor(url, this.env);
    const checkIdentity = (_name: string, peer: PeerCertificate): Error | undefined =>
      checkServerIdentity(credential.servername ?? hostOf(url), peer);
    const options = {
      ...(await this.poolFor(request, proxy)),
      path: url.pathname + url.search,
      method,
      headers: { ...credential.headers, ...request.headers, "accept-encoding": "gzip", "user-agent": "fieldwise" },
      auth: credential.auth,
      servername: credential.servername,
      rejectUnauthorized: credential.rejectUnauthorized,
      // Through a tunnel, Node would check the certificate of an IP address against the name "localhost".
      ...(proxy === undefined ? {} : { checkServerIdentity: checkIdentity }),
      signal,
    };
    let timer: NodeJS.Timeout | undefined;
    let outcome: string | undefined;
    const marks = ["watch", "dryRun"].filter((key) => url.searchParams.has(key));
    const finished = logStep([method, url.pathname, ...marks].join(" "));
    return new Promise<T>((succeed, fail) => {
      const outgoing = (url.protocol === "https:" ? https : http).request(url.origin, options, (response) => {
        outcome = String(response.statusCode);
        read(response).then(succeed, fail);
      });
      timer = setTimeout(() => {
        fail(new DeadlinePassed(`no answer in ${deadlineMs / 1000} s`));
        outgoing.destroy();
      }, deadlineMs);
      outgoing.on("error", (error) => {
        outcome ??= codeOf(error);
        fail(outgoing.reusedSocket && codeOf(error) === "ECONNRESET" ? new StaleConnection(error.message) : error);
      });
      outgoing.end(request.body);
    }).finally(() => {
      clearTimeout(timer);
      finished(outcome ?? "no answer");
    });
  }

  /** A connection keeps the certificate it was opened with, so a rotated one needs new connections. */
  private poolFor({ url, credential }: HttpRequest, proxy: string | undefined): Promise<ConnectionPool> {
    const key = [url.protocol, proxy, credential.ca, credential.cert, credential.key].join("\n");
    return cached(this.pools, key, () => this.openPool(url, credential, proxy));
  }

  private async openPool(url: URL, credential: Credential, proxy: string | undefined): Promise<ConnectionPool> {
    const agent = await createAgent(url, proxy);
    if (url.protocol !== "https:") return { agent };
    const { cert, key, rejectUnauthorized } = credential;
    const ca = credential.ca ?? (rejectUnauthorized ? systemAuthorities(this.env) : undefined);
    // Like Go, trust an intermediate authority without its root.
    return { agent, secureContext: createSecureContext({ ca, cert, key, allowPartialTrustChain: true }) };
  }
}
