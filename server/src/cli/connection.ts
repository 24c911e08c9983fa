import { once } from "../base/memo";
import { isCluster } from "../cluster/cluster";
import { podKubeconfig } from "../cluster/kubeconfig/client-node";
import { chooseContext, contextForServer, kubeconfigFiles, loadKubeconfig } from "../cluster/kubeconfig/kubeconfig";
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

/** Finds the context of a cluster that a definition deploys to. A snapshot and a pod's account are of one cluster. */
export function contextFinder(
  flags: Flags,
  usual: ClusterReader,
): ((server: string) => string | undefined) | undefined {
  if (flags.inCluster || !isCluster(usual)) return undefined;
  const config = once(() => loadKubeconfig(kubeconfigFiles(flags.kubeconfig, process.env)));
  return (server) => contextForServer(config(), server, usual.origin.context);
}

/** The snapshot or the cluster. If there is neither, every read fails with the reason. */
export function openReader(flags: Flags): ClusterReader {
  return readerOrReason(() => (flags.snapshot === undefined ? connect(flags) : openSnapshot(flags.snapshot)));
}
