// Runs inside a network namespace that has only loopback, because Argo CD's controller serves metrics on every interface.
// Usage: node argocd-programs.mjs PORT NAMESPACE [--sets]. The API server is reached through api.sock. Everything ends with standard input.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

const [port, namespace, withSets] = process.argv.slice(2);
const children = [];
process.on("exit", () => children.forEach((child) => child.kill("SIGKILL")));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());
process.stdin.on("end", () => process.exit()).resume();

async function start(program, listensOn, flags) {
  const log = openSync(`${program}.log`, "a");
  children.push(spawn(program, flags.split(" "), { stdio: ["ignore", log, log] }).on("exit", () => process.exit(1)));
  for (; ; await sleep(25)) {
    const probe = connect(listensOn, "127.0.0.1");
    if (await once(probe, "connect").catch(() => undefined)) return probe.destroy();
  }
}

execFileSync("ip", ["link", "set", "lo", "up"]);
const relay = createServer({ noDelay: true }, (client) => pipeline(client, connect("api.sock"), client, () => {}));
await once(relay.listen(Number(port), "127.0.0.1"), "listening");
await start("redis-server", 6379, "--bind 127.0.0.1 --appendonly no");
const redis = "--redis=127.0.0.1:6379";
await Promise.all([
  start("./argocd-repo-server", 8081, `${redis} --disable-tls --revision-cache-expiration=1s`),
  start(
    "./argocd-application-controller",
    8082,
    `${redis} --namespace=${namespace} --repo-server=127.0.0.1:8081 --repo-server-plaintext`,
  ),
  withSets &&
    start(
      "./argocd-applicationset-controller",
      8087,
      `--namespace=${namespace} --metrics-addr=:8085 --probe-addr=:8087 --argocd-repo-server=127.0.0.1:8081 --repo-server-plaintext --enable-scm-providers=false`,
    ),
]);
console.log("ready");
