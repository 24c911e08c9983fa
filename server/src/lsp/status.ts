import type { Analysis } from "../check/analysis";
import { findingsOfItem, verdictOfItem } from "../check/report";
import { plainText, quoted } from "../fields/wording";
import { SEVERITIES } from "../findings/finding";
import { defaultApplier, describeApplier, namedManager } from "../managers/applier";
import type { CommandTarget, Status } from "./messages";
import type { OpenFile } from "./open-file";
import { optionsOf } from "./settings";
import { labelOf } from "./source-finder";
import { ageNote, summarize } from "./summary";
import type { Workspace } from "./workspace";

function explainApplier({ applier: { manager, mode, inferred, tool } }: Analysis): string[] {
  return [
    `Predicting a ${mode} apply as ${quoted(manager)}${inferred ? ", which deploys this object" : ""}.`,
    ...(tool === undefined ? [] : [`This object belongs to ${tool}.`]),
    ...(mode === "client-side"
      ? ['Apply writes server-side, as "kubectl".']
      : mode === "forced"
        ? ["Apply forces only the fields that you take over."]
        : []),
  ];
}

function stateOf(file: OpenFile, problem: string | undefined, isWaiting: boolean): Status["state"] {
  const severities = new Set(file.checked.flatMap(findingsOfItem).map(({ code }) => SEVERITIES[code]));
  if (isWaiting) return "waiting";
  if (problem !== undefined) return "unknown";
  if (!file.activeUnit || file.activeUnit.isLoading || file.part?.active?.isBusy) return "loading";
  if (severities.has("error")) return "problems";
  if (file.checked.length === 0 || file.checked.some((item) => verdictOfItem(item) === "unknown")) return "unknown";
  return severities.has("warning") ? "warnings" : "clean";
}

export function statusOf(workspace: Workspace, target: CommandTarget, now: number): Status | null {
  const file = workspace.file(target.uri);
  if (!file || (!file.part && file.checked.length === 0)) return null;
  const { settings, root } = workspace;
  const link = workspace.links.for(file.uri);
  const { part, checked } = file;
  const analyses = file.itemsFor(target).flatMap((item) => item.analysis ?? []);
  const analysis = analyses.find(({ applier }) => applier.inferred) ?? analyses[0];
  const problem = part?.problem ?? part?.active?.failure;
  const state = stateOf(file, problem, link.destination.kind === "waiting");
  const options = optionsOf(settings, file.override);
  const age = checked.map((item) => item.analysis && ageNote(item.analysis, now)).find(Boolean);
  const summary =
    state === "waiting"
      ? "click to connect"
      : state === "loading"
        ? "checking…"
        : problem !== undefined
          ? "unknown"
          : checked.length > 0
            ? summarize(checked)
            : "no objects";
  const reason = problem ?? checked.find((item) => item.analysis?.failure)?.analysis?.failure?.message;
  const source = part?.active?.source;
  return {
    state,
    context: plainText(link.reader.origin.context) || "no cluster",
    applier: plainText(describeApplier(analysis?.applier ?? defaultApplier(namedManager(undefined, options), options))),
    summary: age ? `${summary} (${age})` : summary,
    source: source && labelOf(source, root),
    sourceChoices: part?.choices.map((choice) => labelOf(choice, root)) ?? [],
    details: [
      ...(link.live ? [`Server: ${link.live.server.origin}`] : []),
      ...(analysis?.scene ? explainApplier(analysis) : []),
      ...(reason ? [reason] : []),
    ].map(plainText),
    canApply: settings.trusted && link.live !== undefined && checked.length > 0 && source?.kind !== "helm",
  };
}
