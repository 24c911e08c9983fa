// Runs one check from the built bundle, and saves the bytecode that V8 compiled for it. server/src/system/launcher.ts loads it.
// Bytecode for the whole bundle would be three times as large, and most of it would go unused.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { Script } from "node:vm";

// The example's snapshot is served on loopback, so that the check also runs the code that reads a cluster.
const { namespace, resources, objects, lists, schemas } = JSON.parse(readFileSync("examples/snapshot.json", "utf8"));
const groups = resources.map(({ apiVersion, kind, plural, namespaced }) => {
  const [version, name] = apiVersion.split("/").reverse();
  const resource = { resource: plural, responseKind: { kind }, scope: namespaced ? "Namespaced" : "Cluster" };
  return { metadata: { name }, versions: [{ version, resources: [resource] }] };
});
const [autoscalers] = Object.keys(lists);
const replies = {
  ...objects,
  [autoscalers]: { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscalerList", metadata: {}, items: [] },
  "/api": { kind: "APIGroupDiscoveryList" },
  "/apis": { kind: "APIGroupDiscoveryList", items: groups },
  "/openapi/v3": { paths: { "apis/apps/v1": { serverRelativeURL: "/openapi/v3/apis/apps/v1?hash=1" } } },
  "/openapi/v3/apis/apps/v1": { openapi: "3.0.0", components: { schemas: schemas["apps/v1"] } },
};
const server = createServer(({ url }, response) => response.end(JSON.stringify(replies[url.split("?")[0]])));
await once(server.listen(0, "127.0.0.1"), "listening");

const folder = mkdtempSync(join(tmpdir(), "fieldwise-build-"));
const kubeconfig = {
  clusters: [{ name: "example", cluster: { server: `http://127.0.0.1:${server.address().port}` } }],
  contexts: [{ name: "example", context: { cluster: "example", namespace } }],
};
writeFileSync(join(folder, "kubeconfig"), JSON.stringify(kubeconfig));
Object.assign(process.env, { KUBECONFIG: join(folder, "kubeconfig"), XDG_CACHE_HOME: folder });

const filename = resolve("dist/commands.js");
const commands = new Script(readFileSync(filename, "utf8"), { filename });
const { version, platform, arch } = process;
process.on("exit", () => {
  rmSync(folder, { recursive: true, force: true });
  writeFileSync(`dist/commands-${version}-${platform}-${arch}.bytecode`, commands.createCachedData());
});
process.argv.push("check", "examples/web.yaml", "--context", "example");
commands.runInThisContext()(createRequire(filename), dirname(filename));
