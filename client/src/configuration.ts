import { homedir } from "node:os";
import { Uri, workspace, type ExtensionContext } from "vscode";
import type { Settings } from "../../server/src/lsp/messages";
import { expandVariables } from "./variables";

const CHOSEN_CONTEXT = "chosenContext";
const TOGGLED_HINTS = "toggledHints";
const MACHINE_KEYS = ["kubeconfig", "connect", "protectedContexts", "kustomizePath", "helmPath", "helmfilePath"];
const TRUSTED_KEYS = ["context", "namespace", "fieldManager", "applyMode", "snapshot", "sources", "fetchCharts"];

export function exampleFiles(context: ExtensionContext): Record<"original" | "copy" | "snapshot", Uri> {
  const { globalStorageUri, extensionUri } = context;
  return {
    original: Uri.joinPath(extensionUri, "examples", "web.yaml"),
    copy: Uri.file(Uri.joinPath(globalStorageUri, "example", "web.yaml").fsPath),
    snapshot: Uri.joinPath(extensionUri, "examples", "snapshot.json"),
  };
}

function userSetting(key: string): unknown {
  return workspace.getConfiguration().inspect(key)?.globalValue;
}

/** The Kubernetes extension's kubeconfig, from the user's settings only: a workspace cannot choose credentials. */
function kubernetesExtensionKubeconfig(): string {
  const section = userSetting("vs-kubernetes") as Record<string, unknown> | undefined;
  const path = section?.["vs-kubernetes.kubeconfig"] ?? section?.kubeconfig;
  return typeof path === "string" ? path : "";
}

function kubeconfigSetting(own: unknown): string {
  const [first] = workspace.isTrusted ? (workspace.workspaceFolders ?? []) : [];
  return expandVariables(typeof own === "string" && own !== "" ? own : kubernetesExtensionKubeconfig(), {
    home: homedir(),
    env: process.env,
    workspace: first && { folder: first.uri.fsPath, name: first.name },
    userSetting,
  });
}

/** The settings as the language server gets them. VS Code keeps a workspace from setting the machine's and, untrusted, the rest. */
export function currentSettings(context: ExtensionContext): Partial<Settings> {
  const configuration = workspace.getConfiguration("fieldwise");
  const { copy, snapshot } = exampleFiles(context);
  const values = Object.fromEntries(
    [...MACHINE_KEYS, ...TRUSTED_KEYS].map((key) => [key, configuration.get(key)]),
  ) as Partial<Settings>;
  return {
    ...values,
    kubeconfig: kubeconfigSetting(values.kubeconfig),
    context: chosenContext(context) ?? values.context,
    inlayHints: currentHints(context),
    trusted: workspace.isTrusted,
    hasCommands: true,
    example: { uri: copy.toString(), snapshot: snapshot.fsPath },
  };
}

/** The context picked in the status item. It lives in the editor's own storage, so the kubeconfig never changes. */
export function chosenContext({ workspaceState }: ExtensionContext): string | undefined {
  return workspaceState.get<string>(CHOSEN_CONTEXT);
}

export function chooseContext({ workspaceState }: ExtensionContext, name: string | undefined): Thenable<void> {
  return workspaceState.update(CHOSEN_CONTEXT, name);
}

type Hints = Settings["inlayHints"];

function hintsSetting(): Hints {
  return workspace.getConfiguration("fieldwise").get<Hints>("inlayHints", "others");
}

/** What Toggle All Owners chose wins over the setting, until that setting is changed. */
export function currentHints({ workspaceState }: ExtensionContext): Hints {
  const toggled = workspaceState.get<{ from: Hints; to: Hints }>(TOGGLED_HINTS);
  return toggled?.from === hintsSetting() ? toggled.to : hintsSetting();
}

export function toggleHints({ workspaceState }: ExtensionContext, showsAll: boolean): Thenable<void> {
  const from = hintsSetting();
  const to = showsAll ? "all" : "others";
  return workspaceState.update(TOGGLED_HINTS, showsAll === (from === "all") ? undefined : { from, to });
}
