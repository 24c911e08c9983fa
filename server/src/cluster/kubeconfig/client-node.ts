// All that @kubernetes/client-node does at run time. scripts/build.mjs leaves the rest of it out of the bundles.
import type { RequestOptions } from "node:https";
import { dirname } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { newClusters, newUsers } from "@kubernetes/client-node/dist/config_types.js";
import { nonEmpty, stringAt, type Json, type JsonObject } from "../../base/json";
import { DISK, isFile } from "../../system/files";
import type { Credential } from "../http/http-client";
import { refuse, type ContextConfig, type Kubeconfig } from "./kubeconfig";

const IN_CLUSTER = "in-cluster";

/** The TLS options of a context, and the credentials that its user holds outright. Throws if a file cannot be read. */
export async function staticCredential({ server, cluster, user }: ContextConfig): Promise<Credential> {
  // Like kubectl, send no password or token over plain HTTP.
  const unsent = server.protocol === "https:" ? {} : { username: undefined, token: undefined };
  const config = new KubeConfig();
  config.loadFromOptions({
    // The library refuses plain HTTP when it makes its agent, which is not used.
    clusters: newClusters([{ name: "it", cluster: { ...cluster.values, server: "https:", "proxy-url": null } }]),
    users: newUsers([{ name: "it", user: { ...user.values, ...unsent, exec: null, "auth-provider": null } }]),
    contexts: [{ name: "it", cluster: "it", user: "it" }],
    currentContext: "it",
  });
  const options: RequestOptions = { rejectUnauthorized: true };
  await config.applyToHTTPSOptions(options);
  return options as Credential;
}

/** Holds one context, that of the pod in which this process runs. A source may ask for another. */
export function podKubeconfig(wanted = IN_CLUSTER): Kubeconfig {
  if (wanted !== IN_CLUSTER)
    refuse(
      `With --in-cluster there is no context "${wanted}". Set the source's context to "${IN_CLUSTER}", or use a kubeconfig.`,
    );
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = process.env;
  const unset = "KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT is not set";
  if (!host || !port) refuse(`--in-cluster works only in a pod, and ${unset}. Leave out the flag to use a kubeconfig.`);
  const pod = new KubeConfig();
  pod.loadFromCluster();
  const { server = "", caFile = "" } = pod.getCurrentCluster() ?? {};
  const tokenFile = stringAt(pod.getCurrentUser()?.authProvider as Json, "config", "tokenFile") ?? "";
  const missing = [tokenFile, caFile].find((file) => !isFile(DISK, file));
  if (missing) refuse(`--in-cluster needs ${missing}. Set automountServiceAccountToken to true for this pod.`);
  const namespace = nonEmpty(POD_NAMESPACE) ?? pod.getContexts()[0]?.namespace?.trim() ?? "";
  const only = (values: JsonObject): Kubeconfig["users"] =>
    new Map([[IN_CLUSTER, { name: IN_CLUSTER, values, file: dirname(tokenFile) }]]);
  const contexts = only({ cluster: IN_CLUSTER, user: IN_CLUSTER, namespace });
  // The library takes some ports for plain HTTP, and kubectl takes none.
  const clusters = only({ server: server.replace(/^http:/, "https:"), "certificate-authority": caFile });
  return { contexts, clusters, users: only({ tokenFile }), currentContext: IN_CLUSTER };
}
