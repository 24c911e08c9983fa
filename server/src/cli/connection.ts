import { podKubeconfig } from "../cluster/kubeconfig/client-node";
import { chooseContext, kubeconfigFiles, loadKubeconfig } from "../cluster/kubeconfig/kubeconfig";
import { LiveCluster } from "../cluster/live/live-cluster";
import { readerOrReason, type ClusterReader } from "../cluster/reader";
import { openSnapshot } from "../cluster/snapshots/snapshot";
import type { Flags } from "./flags";

export function connect({ kubeconfig, context, inCluster, requestTimeout }: Flags): LiveCluster {
  const config = inCluster
    ? podKubeconfig(context)
    : loadKubeconfig(kubeconfigFiles(kubeconfig, process.env), "--kubeconfig");
  return new LiveCluster(chooseContext(config, context), {
    env: process.env,
    interactive: process.stdin.isTTY && process.stderr.isTTY,
    onPluginOutput: (text) => process.stderr.write(text),
    timeoutMs: requestTimeout,
  });
}

/** The snapshot or the cluster. If there is neither, every read fails with the reason. */
export function openReader(flags: Flags): ClusterReader {
  return readerOrReason(() => (flags.snapshot === undefined ? connect(flags) : openSnapshot(flags.snapshot)));
}
