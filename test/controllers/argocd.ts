// The real Argo CD, for one sandbox: its namespace holds the settings and the Applications.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { connect, createServer } from "node:net";
import { delimiter, dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream";
import pLimit from "p-limit";
import { configMap } from "../support/objects";
import { eventually, temporaryFolder } from "../support/process";
import { argoProgram } from "../support/programs";
import type { Sandbox } from "../support/sandbox";
import { originOf, runIn, standInCrd } from "./replay";

export const ARGO_API = "argoproj.io/v1alpha1";
export const IN_CLUSTER = "https://kubernetes.default.svc";
export const PERMITS_ALL = {
  sourceRepos: ["*"],
  destinations: [{ server: "*", namespace: "*" }],
  clusterResourceWhitelist: [{ group: "*", kind: "*" }],
};
const REFRESH = "argocd.argoproj.io/refresh";

/** The kinds and the settings, without the controllers. The program does not carry its CRDs, so these have no schema. */
export async function installArgo(box: Sandbox): Promise<void> {
  const crds = ["Application", "ApplicationSet", "AppProject"].map((kind) => standInCrd(ARGO_API, kind));
  delete crds[0].spec.versions[0].subresources;
  await Promise.all(crds.map((crd) => box.api.install(crd)));
  const labels = { "app.kubernetes.io/part-of": "argocd" };
  await box.apply(configMap({}, "argocd-cm", { labels }), "installer");
  await box.apply(secret("argocd-secret", labels, { "server.secretkey": "unused" }), "installer");
  await box.apply(
    { apiVersion: ARGO_API, kind: "AppProject", metadata: { name: "default" }, spec: PERMITS_ALL },
    "installer",
  );
}

function secret(name: string, labels: object, stringData: object): object {
  return { apiVersion: "v1", kind: "Secret", metadata: { name, labels }, stringData };
}

const started = new WeakMap<Sandbox, Promise<void>>();

/** The first call starts the controllers. On a shared control plane, they see only the sandbox's namespace. */
export function startArgo(
  box: Sandbox,
  { isAlone = false, withSets = isAlone }: { isAlone?: boolean; withSets?: boolean } = {},
): Promise<void> {
  if (!started.has(box)) started.set(box, launch(box, isAlone, withSets));
  return started.get(box)!;
}

async function launch(box: Sandbox, isAlone: boolean, withSets: boolean): Promise<void> {
  const confined = { name: "in-cluster", server: IN_CLUSTER, namespaces: box.namespace, config: "{}" };
  if (!isAlone)
    await box.apply(secret("in-cluster", { "argocd.argoproj.io/secret-type": "cluster" }, confined), "installer");
  const [program, cwd] = [await argoProgram(), temporaryFolder(box.info.folder)];
  // The name under which the program is called selects the component, and is the manager of writes that name none.
  for (const component of ["repo-server", "application-controller", "applicationset-controller"])
    symlinkSync(program, join(cwd, `argocd-${component}`));
  const empty = join(cwd, "empty");
  mkdirSync(empty);
  const { port } = new URL(box.info.server);
  const relay = createServer((client) =>
    pipeline(client, connect({ port: Number(port), host: "127.0.0.1", noDelay: true }), client, () => {}),
  );
  await once(relay.listen(join(cwd, "api.sock")).unref(), "listening");
  const env = {
    PATH: [dirname(program), box.env.PATH].join(delimiter),
    KUBECONFIG: box.directKubeconfig(),
    HOME: cwd,
    GOGC: "400",
    TMPDIR: cwd,
    ARGOCD_FAKE_IN_CLUSTER: "true",
    ARGOCD_GPG_ENABLED: "false",
    ARGOCD_ASK_PASS_SOCK: "askpass.sock",
    ARGOCD_SSH_DATA_PATH: empty,
    ARGOCD_TLS_DATA_PATH: empty,
    ARGOCD_PLUGINSOCKFILEPATH: empty,
  };
  const script = [
    resolve("test/controllers/argocd-programs.mjs"),
    port,
    box.namespace,
    ...(withSets ? ["--sets"] : []),
  ];
  const child = spawn("unshare", ["--map-root-user", "--net", process.execPath, ...script], {
    cwd,
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const ended = once(child, "exit");
  box.onClose(async () => {
    child.stdin.end();
    await ended;
    relay.close();
  });
  await Promise.race([once(child.stdout, "data"), ended]);
  if (child.exitCode !== null) throw new Error(`Argo CD did not start. Its logs are in ${cwd}.`);
}

export function application(box: Sandbox, name: string, source: object, rest: object = {}): any {
  const destination = { server: IN_CLUSTER, namespace: box.namespace };
  const spec = { project: "default", destination, source: { repoURL: originOf(box), ...source }, ...rest };
  return { apiVersion: ARGO_API, kind: "Application", metadata: { name, namespace: box.namespace }, spec };
}

/** Commits the work tree to the origin, and leaves the sandbox's own history as it is. */
export function publish(box: Sandbox): Promise<void> {
  return onePublicationAtATime(() => commitToOrigin(box));
}

/** Applications are synced side by side, and git lets only one process commit. */
const onePublicationAtATime = pLimit(1);

async function commitToOrigin(box: Sandbox): Promise<void> {
  const origin = join(box.home, "origin.git");
  if (!existsSync(origin)) await runIn(box, "git", ["init", "--quiet", "--bare", "--initial-branch=main", origin]);
  const git = [`--git-dir=${origin}`, "--work-tree=.", "-c", "user.name=Test", "-c", "user.email=test@example.com"];
  await runIn(box, "git", [...git, "add", "--all"]);
  await runIn(box, "git", [...git, "commit", "--quiet", "--allow-empty", "--message=Publish the work tree"]);
}

/** Has Argo CD compare the Application with Git now. It gives the Application afterwards. */
export async function refresh(box: Sandbox, app: any): Promise<any> {
  await box.patch(app, "argocd-server", { metadata: { annotations: { [REFRESH]: "normal" } } });
  return eventually(
    async () => {
      const live = await box.live(app);
      if (live?.metadata.annotations?.[REFRESH]) throw new Error(`${app.metadata.name} was not refreshed`);
      return live;
    },
    60_000,
    150,
  );
}

/** What the Sync button does. It gives the state in which the operation ended. */
export async function pressSync(box: Sandbox, app: any, prune = false): Promise<any> {
  const { syncOptions = [] } = (await box.live(app)).spec.syncPolicy ?? {};
  const operation = { initiatedBy: { username: "admin" }, sync: { prune, syncOptions } };
  await box.patch(app, "argocd-server", { operation, status: { operationState: null } });
  return eventually(
    async () => {
      const { operation: pending, status } = await box.live(app);
      if (pending) throw new Error(`${app.metadata.name} is still syncing: ${status?.operationState?.message}`);
      return status.operationState;
    },
    60_000,
    150,
  );
}

/** Publishes the work tree, and syncs the live Application without pruning. It gives the Applications that this deploys. */
export async function sync(box: Sandbox, app: any): Promise<any[]> {
  await Promise.all([startArgo(box), publish(box)]);
  const { phase, message } = await pressSync(box, app);
  const { resources = [] } = (await refresh(box, app)).status;
  if (phase !== "Succeeded") throw new Error(`The sync of ${app.metadata.name} failed: ${message}`);
  return resources
    .filter(({ kind, requiresPruning }: any) => kind === "Application" && !requiresPruning)
    .map(({ kind, name, namespace }: any) => ({ apiVersion: ARGO_API, kind, metadata: { name, namespace } }));
}

export async function deploy(box: Sandbox, app: any): Promise<any[]> {
  await box.apply(app, "argocd-server");
  return sync(box, app);
}
