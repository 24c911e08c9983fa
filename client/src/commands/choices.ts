import { commands, window, workspace, type ExtensionContext } from "vscode";
import { COMMANDS, type ApplyModeSetting, type CommandTarget } from "../../../server/src/lsp/messages";
import type { ActiveFile } from "../active-file";
import { chooseContext, chosenContext } from "../configuration";
import { asText, showProblems, tell, warn } from "../notices";
import type { Server } from "../server";
import { declareSources } from "./declare-sources";
import { choicesFor, itemOf, pickAgain } from "./pickers";
import { detailsOf, workspaceUris, type Argument, type Targets } from "./targets";
import { openExample } from "./walkthrough";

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
  active: ActiveFile,
  targets: Targets,
  context: ExtensionContext,
): Record<string, (argument: never) => Promise<unknown>> {
  async function switchContext(): Promise<void> {
    const { snapshot } = await server.ask("fieldwise/context", { uri: active.subject?.uri ?? "" });
    if (snapshot === "example")
      return tell(
        "The example is always checked against its own snapshot. Open a manifest of your own to switch the context.",
      );
    if (snapshot === "setting") {
      const openSetting = (): unknown => commands.executeCommand("workbench.action.openSettings", "fieldwise.snapshot");
      return tell(
        "The setting fieldwise.snapshot makes Fieldwise check against a snapshot, so no context is used. Clear it to use a cluster.",
        { "Open the Setting": openSetting },
      );
    }
    const contexts = await server.ask("fieldwise/contexts", {});
    if ("message" in contexts) return warn(contexts.message);
    const chosen = chosenContext(context);
    const setting = workspace.getConfiguration("fieldwise").get<string>("context", "");
    const configured = setting === "" ? contexts.current : setting;
    const items = [
      ...contexts.names.map((name) =>
        itemOf({ name, label: name, description: name === chosen ? "in use" : undefined }),
      ),
      {
        name: undefined,
        label: "Follow the kubeconfig and settings",
        description: asText(`${configured ?? "none"}${chosen === undefined ? ", in use" : ""}`),
      },
    ];
    const picked = await pickAgain(
      items,
      items.find(({ name }) => name === chosen),
      "Context for Fieldwise in this workspace. The kubeconfig does not change.",
    );
    if (!picked) return;
    await chooseContext(context, picked.name);
    await server.sendSettings();
  }

  async function predictAs(argument: Argument): Promise<unknown> {
    const target = await targets.object(argument);
    const choices = target && (await choicesFor(server, { ...target, verb: "predictAs" }));
    if (!target || !choices) return;
    const { uri } = target;
    const automatic = { label: "Automatic", description: "from the settings and the live object" };
    const other = { label: "Another name…" };
    const known = choices.takesName
      ? choices.items.map(itemOf)
      : [itemOf({ value: target.manager, label: target.manager })];
    const { shortName } = await server.ask("fieldwise/context", { uri });
    const picked = await window.showQuickPick([automatic, ...known, ...(choices.takesName ? [other] : [])], {
      title: asText(`In context "${shortName}", predict and apply this file as…`),
    });
    if (picked === automatic) return server.ask("fieldwise/predictAs", { uri });
    const manager =
      picked === other
        ? (await window.showInputBox({ title: "Name of the field manager" }))?.trim()
        : known.find((item) => item === picked)?.value;
    const modes = MODES.filter(({ mode }) => choices.modes?.includes(mode));
    const how = manager
      ? await window.showQuickPick(modes, { title: asText(`How does "${manager}" apply?`) })
      : undefined;
    if (how) await server.ask("fieldwise/predictAs", { uri, manager, mode: how.mode });
  }

  async function chooseSource(argument: Argument<{ source: string }>): Promise<void> {
    const target = targets.file(argument);
    const source = target && (detailsOf(argument).source ?? (await pickSource(target)));
    if (target && source !== undefined) await server.ask("fieldwise/chooseSource", { uri: target.uri, source });
  }

  async function pickSource(target: CommandTarget): Promise<string | undefined> {
    const status = await server.ask("fieldwise/status", target);
    if (!status?.sourceChoices.length) {
      tell("This file is not part of an overlay or release that Fieldwise could find.");
      return undefined;
    }
    const inUse = (source: string): string | undefined => (source === status.source ? "in use" : undefined);
    const items = status.sourceChoices.map((source) => itemOf({ source, label: source, description: inUse(source) }));
    return (
      await pickAgain(
        items,
        items.find(({ source }) => source === status.source),
        "Check this file as part of…",
      )
    )?.source;
  }

  async function checkWorkspace(): Promise<void> {
    const { message } = await server.askWithProgress("Fieldwise", "fieldwise/checkWorkspace", {
      uris: workspaceUris(),
    });
    await showProblems();
    tell(message);
  }

  return {
    "fieldwise.switchContext": switchContext,
    [COMMANDS.connect]: () => server.ask("fieldwise/connect", {}),
    [COMMANDS.predictAs]: predictAs,
    [COMMANDS.chooseSource]: chooseSource,
    [COMMANDS.declareSources]: () => declareSources(server, active.subject?.uri ?? ""),
    "fieldwise.checkWorkspace": checkWorkspace,
    "fieldwise.openExample": () => openExample(context),
  };
}
