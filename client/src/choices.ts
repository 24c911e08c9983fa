import { commands, ConfigurationTarget, ViewColumn, window, workspace, type ExtensionContext } from "vscode";
import { COMMANDS, type ApplyModeSetting } from "../../server/src/lsp/messages";
import { chooseContext, chosenContext, exampleFiles } from "./configuration";
import { asText, tell, warn } from "./notices";
import type { Server } from "./server";
import { fileTarget, objectTarget, workspaceManifests, type Argument } from "./targets";

const MODES: readonly { label: string; detail: string; mode: ApplyModeSetting }[] = [
  {
    label: "Server-side",
    detail: "kubectl apply --server-side, Helm 4: a conflict stops the apply",
    mode: "server-side",
  },
  { label: "Forced", detail: "--force-conflicts, Argo CD, Flux: other managers' values are replaced", mode: "forced" },
  { label: "Client-side", detail: "Plain kubectl apply, Helm 3: owners are ignored", mode: "client-side" },
];

/** The commands that choose what Fieldwise looks at. None of them writes to a cluster. */
export function choiceCommands(
  server: Server,
  context: ExtensionContext,
): Record<string, (argument: never) => Promise<unknown>> {
  async function switchContext(): Promise<void> {
    const contexts = await server.ask("fieldwise/contexts", {});
    if ("message" in contexts) return warn(contexts.message);
    const chosen = chosenContext(context);
    const setting = workspace.getConfiguration("fieldwise").get<string>("context", "");
    const configured = setting === "" ? contexts.current : setting;
    const items = [
      ...contexts.names.map((name) => ({
        name,
        label: asText(name),
        description: name === chosen ? "in use" : undefined,
      })),
      {
        name: undefined,
        label: "Follow the kubeconfig and settings",
        description: asText(`${configured ?? "none"}${chosen === undefined ? ", in use" : ""}`),
      },
    ];
    const picked = await window.showQuickPick(items, {
      title: "Context for Fieldwise in this workspace. The kubeconfig does not change.",
    });
    if (!picked) return;
    await chooseContext(context, picked.name);
    await server.sendSettings();
  }

  async function predictAs(argument: Argument): Promise<void> {
    const target = await objectTarget(server, argument);
    if (!target) return;
    const managers = await server.ask("fieldwise/managers", target);
    const automatic = { label: "Automatic", description: "as the settings and the live object say" };
    const other = { label: "Another name…" };
    const known = managers.map(({ manager, description }) => ({
      manager,
      label: asText(manager),
      description: asText(description),
    }));
    const picked = await window.showQuickPick([automatic, ...known, other], {
      title: "Predict and apply this file as…",
    });
    if (picked === automatic) {
      await server.ask("fieldwise/predictAs", { uri: target.uri });
      return;
    }
    const manager =
      picked === other
        ? (await window.showInputBox({ title: "The manager's name" }))?.trim()
        : known.find((item) => item === picked)?.manager;
    const how = manager
      ? await window.showQuickPick(MODES, { title: asText(`How does "${manager}" apply?`) })
      : undefined;
    if (how) await server.ask("fieldwise/predictAs", { uri: target.uri, manager, mode: how.mode });
  }

  async function chooseSource(argument: Argument): Promise<void> {
    const target = fileTarget(argument);
    const status = target && (await server.ask("fieldwise/status", target));
    if (!target || !status?.sourceChoices.length)
      return tell("This file is not part of an overlay or release that Fieldwise could find.");
    const items = status.sourceChoices.map((source) => ({
      source,
      label: asText(source),
      description: source === status.source ? "in use" : undefined,
    }));
    const picked = await window.showQuickPick(items, { title: "Check this file as part of…" });
    if (picked) await server.ask("fieldwise/chooseSource", { uri: target.uri, source: picked.source });
  }

  async function checkWorkspace(): Promise<void> {
    const uris = await workspaceManifests();
    const { answer } = await server.askWithProgress("Fieldwise", "fieldwise/checkWorkspace", { uris });
    await commands.executeCommand("workbench.actions.view.problems");
    tell(answer.message);
  }

  async function toggleOwners(): Promise<void> {
    const configuration = workspace.getConfiguration("fieldwise");
    await configuration.update(
      "inlayHints",
      configuration.get("inlayHints") === "all" ? undefined : "all",
      ConfigurationTarget.Global,
    );
  }

  /** The walkthrough edits a fresh copy in the extension's own storage. */
  async function openExample(): Promise<void> {
    const { original, copy } = exampleFiles(context);
    await workspace.fs.writeFile(copy, await workspace.fs.readFile(original));
    await window.showTextDocument(copy, { viewColumn: ViewColumn.Beside });
  }

  return {
    "fieldwise.switchContext": switchContext,
    [COMMANDS.connect]: () => server.ask("fieldwise/connect", {}),
    [COMMANDS.predictAs]: predictAs,
    [COMMANDS.chooseSource]: chooseSource,
    "fieldwise.checkWorkspace": checkWorkspace,
    "fieldwise.toggleOwners": toggleOwners,
    "fieldwise.openExample": openExample,
  };
}
