import { spawn, type ChildProcess } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import { Api } from "./api";
import { eventually, freePort, temporaryFolder } from "./process";
import type { KubernetesPrograms } from "./programs";

/** How to reach a running control plane. It is plain data, so it can cross into test workers. */
export interface ClusterInfo {
  folder: string;
  server: string;
  /** The server's certificate and key; the certificate is also its own authority. */
  certificate: string;
  key: string;
  /** `admin` may do anything; `viewer` may only get, list and watch. */
  tokens: Record<"admin" | "viewer", string>;
  kubectl: string;
}

export interface ControlPlane extends ClusterInfo {
  /** `meanwhile` runs while the server is down. */
  restartApiServer(meanwhile?: () => Promise<unknown>): Promise<void>;
  /** From then on, the built-in controllers write too. An autoscaler acts every second. `chosen` names only some. */
  startControllers(controllerManager: string, chosen?: string): void;
  stop(): Promise<void>;
}

/** A real etcd and kube-apiserver on loopback. Until controllers are started, nothing but the tests writes. */
export async function startControlPlane(
  programs: KubernetesPrograms,
  extraFlags: string[] = [],
): Promise<ControlPlane> {
  const folder = temporaryFolder();
  const [client, peer, secure] = [await freePort(), await freePort(), await freePort()];
  const info: ClusterInfo = {
    folder,
    server: `https://127.0.0.1:${secure}`,
    certificate: join(folder, "certs", "apiserver.crt"),
    key: join(folder, "certs", "apiserver.key"),
    tokens: { admin: randomUUID(), viewer: randomUUID() },
    kubectl: programs.kubectl,
  };
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(join(folder, "sa.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
  writeFileSync(
    join(folder, "tokens.csv"),
    `${info.tokens.admin},admin,1,system:masters\n${info.tokens.viewer},viewer,2,viewers\n`,
  );

  const children = new Set<ChildProcess>();
  // Go programs then spend memory, of which there is more, in place of processor time.
  const env = { ...process.env, GOGC: "300" };
  const launch = (program: string, args: string[]) => {
    const log = openSync(join(folder, `${parse(program).name}.log`), "a");
    const child = spawn(program, args, { cwd: folder, env, stdio: ["ignore", log, log] });
    children.add(child.once("exit", () => children.delete(child)));
    return child;
  };
  const kill = async (child: ChildProcess) =>
    children.has(child) && child.kill("SIGKILL") && (await once(child, "exit"));
  const killAll = () => children.forEach((child) => child.kill("SIGKILL"));
  process.once("exit", killAll);

  const [etcdUrl, peerUrl] = [client, peer].map((port) => `http://127.0.0.1:${port}`);
  launch(programs.etcd, [
    "--data-dir=etcd",
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
    "--unsafe-no-fsync",
  ]);
  const startApiServer = async () => {
    const child = launch(programs["kube-apiserver"], [
      `--etcd-servers=${etcdUrl}`,
      "--cert-dir=certs",
      `--secure-port=${secure}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      "--service-account-key-file=sa.key",
      "--service-account-signing-key-file=sa.key",
      "--service-account-issuer=https://localhost",
      "--token-auth-file=tokens.csv",
      "--authorization-mode=RBAC",
      "--service-cluster-ip-range=10.0.0.0/16",
      "--disable-admission-plugins=ServiceAccount",
      ...extraFlags,
    ]);
    await eventually(async () => {
      const api = new Api(info);
      await api.must("GET", "/readyz");
      await api.must("GET", "/api/v1/namespaces/default");
    }, 120_000).catch((error) => {
      killAll();
      throw new Error(
        `The API server did not start (${error.message}):\n${readFileSync(join(folder, "kube-apiserver.log"), "utf8").slice(-2000)}`,
      );
    });
    return child;
  };
  let apiServer = await startApiServer();
  await new Api(info).grant({ kind: "Group", name: "viewers" }, [
    { apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] },
  ]);

  return {
    ...info,
    async restartApiServer(meanwhile) {
      await kill(apiServer);
      await meanwhile?.();
      apiServer = await startApiServer();
    },
    startControllers(controllerManager, chosen = "*") {
      writeFileSync(join(folder, "controllers.kubeconfig"), kubeconfigFor(info, "default"));
      launch(controllerManager, [
        "--kubeconfig=controllers.kubeconfig",
        "--secure-port=0",
        "--leader-elect=false",
        `--controllers=${chosen}`,
        "--kube-api-qps=200",
        "--kube-api-burst=400",
        "--use-service-account-credentials",
        "--service-account-private-key-file=sa.key",
        `--root-ca-file=${info.certificate}`,
        "--horizontal-pod-autoscaler-sync-period=1s",
      ]);
    },
    async stop() {
      process.off("exit", killAll);
      await Promise.all([...children].map(kill));
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** A kubeconfig with the contexts `admin` and `viewer`, and one for each of `users`, who have no rights of their own. */
export function kubeconfigFor(
  info: ClusterInfo,
  namespace: string,
  { server = info.server, users = [] as string[] } = {},
): string {
  const entries = [
    ...Object.entries(info.tokens).map(([name, token]) => ({ name, user: { token } })),
    ...users.map((name) => ({ name, user: { token: info.tokens.admin, as: name } })),
  ];
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": "admin",
    clusters: [{ name: "local", cluster: { server, "certificate-authority": info.certificate } }],
    users: entries,
    contexts: entries.map(({ name }) => ({ name, context: { cluster: "local", user: name, namespace } })),
  });
}
