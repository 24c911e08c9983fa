import { sep } from "node:path";

export interface VariableValues {
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  /** Undefined in an untrusted workspace, which may not choose credentials. */
  readonly workspace: { readonly folder: string; readonly name: string } | undefined;
  /** A setting as the user, and not the workspace, has set it. */
  readonly userSetting: (key: string) => unknown;
}

/**
 * Expands the variables that the Kubernetes extension allows in a path. One that has no value stays as it is, and the
 * language server reports it: left out, it could lead to the kubeconfig of another cluster.
 */
export function expandVariables(text: string, values: VariableValues): string {
  return text.replace(/\$\{([^}]*)\}/g, (variable, name: string) => valueOf(name, values) ?? variable);
}

function valueOf(name: string, { home, env, workspace, userSetting }: VariableValues): string | undefined {
  if (name.startsWith("env:")) return env[name.slice("env:".length)];
  if (name.startsWith("config:")) {
    const setting = userSetting(name.slice("config:".length));
    return typeof setting === "string" ? setting : undefined;
  }
  const fixed = new Map([
    ["userHome", home],
    ["pathSeparator", sep],
    ["/", sep],
    ["workspaceFolder", workspace?.folder],
    ["workspaceFolderBasename", workspace?.name],
  ]);
  return fixed.get(name);
}
