import { resolve } from "node:path";
import { ClusterError } from "../../cluster/failure";
import { contextIdentity, signInIdentity } from "../../cluster/kubeconfig/identity";
import {
  chooseContext,
  credentialProgram,
  kubeconfigFiles,
  loadKubeconfig,
  type ContextConfig,
} from "../../cluster/kubeconfig/kubeconfig";
import { DISK } from "../../system/files";
import type { Settings } from "../settings";

/** Where answers should come from. Two destinations with one key are the same. */
export type Destination = {
  readonly key: string;
  readonly files: readonly string[];
  /** All those of the kubeconfig. */
  readonly contextNames?: readonly string[];
} & (
  | { readonly kind: "snapshot"; readonly file: string }
  | { readonly kind: "cluster"; readonly context: ContextConfig }
  | {
      readonly kind: "waiting";
      readonly context: ContextConfig;
      readonly approval: string;
      readonly error: ClusterError;
    }
  | { readonly kind: "none"; readonly error: ClusterError; readonly context?: ContextConfig }
);

export function snapshotDestination(file: string): Destination {
  return { kind: "snapshot", file, files: [file], key: `${file} ${DISK.stat(file)?.modifiedMs ?? ""}` };
}

export function destinationOf(
  settings: Settings,
  root: string,
  env: NodeJS.ProcessEnv,
  approved: ReadonlySet<string>,
): Destination {
  if (settings.snapshot !== undefined) return snapshotDestination(resolve(root, settings.snapshot));
  const files = kubeconfigFiles(settings.kubeconfig, env);
  try {
    const config = loadKubeconfig(files);
    const context = chooseContext(config, settings.context);
    return { ...destinationIn(context, files, settings, approved), contextNames: [...config.contexts.keys()] };
  } catch (error) {
    if (error instanceof ClusterError) return { kind: "none", error, files, key: error.message };
    throw error;
  }
}

function destinationIn(
  context: ContextConfig,
  files: readonly string[],
  settings: Settings,
  approved: ReadonlySet<string>,
): Destination {
  const key = contextIdentity(context);
  if (settings.connect === "never") {
    const error = new ClusterError(
      "no-cluster",
      'Fieldwise sends no request while fieldwise.connect is "never". Change that, or set fieldwise.snapshot.',
    );
    return { kind: "none", error, context, files, key: `never ${key}` };
  }
  const program = credentialProgram(context);
  const approval = JSON.stringify([context.name, signInIdentity(context)]);
  if (program === undefined || settings.connect === "always" || approved.has(approval))
    return { kind: "cluster", context, files, key };
  const error = new ClusterError(
    "no-cluster",
    `The context "${context.name}" runs "${program}" to sign in, so Fieldwise waits for your approval. Click Connect, or set fieldwise.connect to "always".`,
  );
  return { kind: "waiting", context, approval, error, files, key: `waiting ${key}` };
}
