import { displayPath } from "../../system/paths";
import type { DeployerOnly } from "../source";
import type { Helmfile } from "./program";

/** Only helmfile deploys its releases, with the command that does what was checked. */
export function syncPolicyOf({ path, flags }: Helmfile): DeployerOnly {
  // A state value may be secret.
  const isShown = !flags.some((flag) => flag.startsWith("--state-values-set"));
  const command: DeployerOnly["command"] = ({ cwd, kubeconfig, context }) => [
    ...["helmfile", "--file", displayPath(path, cwd), ...flags],
    ...(kubeconfig ? ["--kubeconfig", kubeconfig] : []),
    ...(context ? ["--kube-context", context] : []),
    "sync",
  ];
  const reason = "Fieldwise never applies a chart, since Helm would lose track of the release.";
  return { kind: "deployer-only", reason, buttonTitle: "Sync Command", command: isShown ? command : undefined };
}
