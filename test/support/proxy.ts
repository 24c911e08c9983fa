import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Agent, createServer, request, type ServerOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { ClusterInfo } from "./control-plane";

export interface Exchange {
  method: string;
  url: string;
  body: string;
  request: IncomingMessage;
  response: ServerResponse;
  isWatch: boolean;
  isWrite: boolean;
}

/** Stands between the product and the API server on loopback, to count requests and to inject faults. */
export class FaultProxy {
  readonly seen: Exchange[] = [];
  readonly watches = new Set<Exchange>();
  /** Runs before each request goes on. If it returns true, it has dealt with the request itself. */
  intercept: (exchange: Exchange) => unknown = () => false;
  url = "";
  private readonly upstream: Agent;
  private readonly server;
  private readonly silencers = new Map<Exchange, () => void>();

  private constructor(
    private readonly info: ClusterInfo,
    options: ServerOptions,
  ) {
    const cert = readFileSync(info.certificate);
    this.upstream = new Agent({ keepAlive: true, ca: cert });
    this.server = createServer({ cert, key: readFileSync(info.key), ...options }, (incoming, response) => {
      this.handle(incoming, response).catch(() => response.destroy());
    });
  }

  static async start(info: ClusterInfo, options: ServerOptions = {}): Promise<FaultProxy> {
    const proxy = new FaultProxy(info, options);
    await new Promise<void>((resolve) => proxy.server.listen(0, "127.0.0.1", resolve));
    proxy.url = `https://127.0.0.1:${(proxy.server.address() as AddressInfo).port}`;
    return proxy;
  }

  private async handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const [method, url] = [incoming.method!, incoming.url!];
    const body = await buffer(incoming);
    const isWrite = method !== "GET" && !url.includes("dryRun");
    const exchange = {
      method,
      url,
      body: body.toString(),
      request: incoming,
      response,
      isWatch: url.includes("watch=true"),
      isWrite,
    };
    this.seen.push(exchange);
    if ((await this.intercept(exchange)) === true) return;
    const outgoing = request(
      this.info.server + exchange.url,
      { method, headers: incoming.headers, agent: this.upstream },
      (reply) => {
        response.writeHead(reply.statusCode!, reply.rawHeaders).flushHeaders();
        reply.on("error", () => response.destroy()).pipe(response);
        if (!exchange.isWatch || reply.statusCode !== 200) return;
        this.watches.add(exchange);
        this.silencers.set(exchange, () => reply.unpipe(response));
      },
    );
    outgoing.on("error", () => response.destroy()).end(body);
    response.on("close", () => {
      this.watches.delete(exchange);
      if (exchange.isWatch) outgoing.destroy();
    });
  }

  /** The open watches, without the one that an editor keeps on the mutating webhooks. */
  get objectWatches(): Exchange[] {
    return [...this.watches].filter(({ url }) => !url.includes("/mutatingwebhookconfigurations"));
  }

  /** The open watches stay open, but nothing comes through them any more. */
  silenceWatches(): void {
    for (const exchange of this.watches) this.silencers.get(exchange)!();
  }

  dropConnections(): void {
    this.server.closeAllConnections();
  }

  close(): void {
    this.server.close();
    this.dropConnections();
    this.upstream.destroy();
  }
}

export function answer({ response }: Exchange, code: number, headers = {}): true {
  response.writeHead(code, { "content-type": "application/json", ...headers });
  response.end(
    JSON.stringify({
      kind: "Status",
      apiVersion: "v1",
      status: "Failure",
      code,
      reason: "Injected",
      message: `injected ${code}`,
    }),
  );
  return true;
}
