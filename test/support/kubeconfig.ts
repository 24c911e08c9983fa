import { configMap } from "./objects";
import { run, writeFiles } from "./process";
import type { Sandbox } from "./sandbox";

export interface KubeconfigParts {
  cluster?: object;
  user?: object;
  context?: object;
}

/** A kubeconfig whose one usable context reaches the sandbox's server as its admin, but for these parts. */
export function kubeconfigOf(
  box: Sandbox,
  { cluster = {}, user = { token: box.info.tokens.admin }, context = {} }: KubeconfigParts = {},
): string {
  return JSON.stringify({
    "current-context": "c",
    clusters: [
      { name: "c", cluster: { server: box.info.server, "certificate-authority": box.info.certificate, ...cluster } },
    ],
    users: [{ name: "u", user }],
    contexts: [
      { name: "c", context: { cluster: "c", user: "u", ...context } },
      { name: "unused", context: { cluster: "gone" } },
    ],
  });
}

export function useKubeconfig(box: Sandbox, parts: KubeconfigParts): void {
  writeFiles(box.home, { kubeconfig: kubeconfigOf(box, { context: { namespace: box.namespace }, ...parts }) });
}

/** Whether Fieldwise and then kubectl can read from the cluster, and what Fieldwise says. */
export async function whoConnects(box: Sandbox, { args = [] as string[], env = {} } = {}) {
  const ours = await box.fieldwise(["check", box.write("probe.yaml", configMap({}, "probe")), ...args], { env });
  const theirs = await run(box.info.kubectl, ["get", "--raw=/api/v1/namespaces/default", ...args], {
    cwd: box.cwd,
    env: { ...box.env, ...env },
  });
  return { kubectl: theirs.code === 0, fieldwise: ours.code === 0, said: ours.stdout + ours.stderr };
}

/** An unsigned JSON Web Token. */
export function tokenWith(claims: object): string {
  return [{ alg: "none" }, claims, "signature"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
}
