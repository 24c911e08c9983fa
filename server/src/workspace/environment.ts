import type { Cluster } from "../cluster/cluster";
import type { ContextConfig } from "../cluster/kubeconfig/kubeconfig";
import { LiveCluster } from "../cluster/live/live-cluster";
import { TIMING, type Timing } from "../cluster/watch/timing";
import { SYSTEM_CLOCK, type Clock } from "../system/clock";

/** What a workspace takes from the world around it. A test passes its own clock and cluster. */
export interface Environment {
  readonly env: NodeJS.ProcessEnv;
  readonly clock: Clock;
  readonly timing: Timing;
  /** Sends no request yet. `onPluginOutput` gets what a credential program prints. */
  openCluster(context: ContextConfig, onPluginOutput: (text: string) => void): Cluster;
}

export function systemEnvironment(env: NodeJS.ProcessEnv, requestTimeoutMs?: number): Environment {
  return {
    env,
    clock: SYSTEM_CLOCK,
    timing: TIMING,
    openCluster: (context, onPluginOutput) =>
      new LiveCluster(context, { env, onPluginOutput, timeoutMs: requestTimeoutMs }),
  };
}
