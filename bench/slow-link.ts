import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

/** A TCP relay on loopback that delays each direction by half the round trip. Connecting costs one more, as it would. */
export async function slowLink(server: string, roundTripMs: number) {
  const received = { bytes: 0 };
  const relay = (from: Socket, to: Socket, opensAt: number) => {
    let sent: Promise<unknown> = Promise.resolve();
    const later = (action: () => void) => {
      const due = new Promise((resolve) =>
        setTimeout(resolve, Math.max(opensAt - performance.now(), 0) + roundTripMs / 2),
      );
      sent = sent.then(() => due).then(action);
    };
    from.setNoDelay().on("data", (chunk) => later(() => to.write(chunk)));
    from.on("close", () => later(() => to.destroy())).on("error", () => {});
  };
  const listener = createServer((client) => {
    const upstream = connect(Number(new URL(server).port), "127.0.0.1");
    relay(client, upstream, performance.now() + roundTripMs);
    relay(upstream, client, 0);
    upstream.on("data", (chunk) => (received.bytes += chunk.length));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return {
    url: `https://127.0.0.1:${(listener.address() as AddressInfo).port}`,
    received,
    close: () => listener.close(),
  };
}
