import { plainText, quoted } from "../base/wording";
import { hasApply, soleFailureOf } from "../check/analysis";
import { describeUnchecked } from "../check/report/unchecked";
import { defaultApplier, describeApplier, namedManager, patchesLikeHelm, type Applier } from "../managers/applier";
import type { ClusterConnection } from "../workspace/connection/connection";
import { whyReadOnly } from "../workspace/connection/write-access";
import {
  awaitsFirstRender,
  checkedInAll,
  checkedOf,
  connectionOf,
  faultOf,
  itemsFor,
  problemOf,
  prunedInAll,
  rendersOf,
  sourcesOf,
  uncheckedFor,
  type CommandTarget,
  type OpenFile,
  type SourceRender,
} from "../workspace/open-file";
import { applyOptionsOf, isOverride, type Settings } from "../workspace/settings";
import type { WorkspaceState } from "../workspace/state";
import type { ContextSummary, Status } from "./answers";
import { ageNote, outlookOf, summarize, summarizeRender } from "./summary";

export function statusOf({ root, settings, files }: WorkspaceState, target: CommandTarget, now: number): Status | null {
  const file = files.get(target.uri);
  const connection = file && connectionOf(file);
  if (!file || !connection) return null;
  const { content } = file;
  const checked = checkedOf(file);
  if (content.kind === "manifest" && checked.length === 0) return null;

  const analyses = itemsFor(file, target).flatMap((item) => item.analysis ?? []);
  const analysis = analyses.find(({ applier }) => applier.inferred) ?? analyses[0];
  const options = applyOptionsOf(settings, file.override);
  const applier = analysis?.applier ?? defaultApplier(namedManager(undefined, options), options);
  const state = stateOf(file, connection);
  const age = checked.flatMap((item) => (item.analysis && ageNote(item.analysis, now)) ?? [])[0];
  const reason = problemOf(file) ?? checked.flatMap((item) => soleFailureOf(item.analysis) ?? [])[0]?.message;
  const part = content.kind === "source-part" ? content : undefined;
  const isWritable = checked.length > 0 && checked.every(({ input }) => input.source.writePolicy.kind === "allowed");
  const denial = isWritable ? whyReadOnly(checked, connection) : undefined;
  const context = summarizeContext(connection, settings);
  return {
    state,
    context: context.name,
    shortContext: context.shortName,
    applier: plainText(describeApplier(applier)),
    isOverride: isOverride(file.override),
    summary: age === undefined ? summaryOf(file, state) : `${summaryOf(file, state)} (${age})`,
    source: part?.source.label(root),
    sourceChoices: part?.choices.map((choice) => choice.label(root)) ?? [],
    details: [
      ...(connection.live ? [`Server: ${connection.live.server.origin}`] : []),
      ...(hasApply(analysis) ? explainApplier(applier) : []),
      ...(isOverride(file.override)
        ? ["You chose this applier with Predict as…. The choice applies only to this file in this context."]
        : []),
      ...(denial === undefined ? [] : [denial]),
      ...(reason === undefined ? [] : [reason]),
      ...(part?.others.length
        ? sourcesOf(file).map(({ source, render }) => `${source.label(root)}: ${summarizeRender(render)}`)
        : []),
      ...rendersOf(file).flatMap(({ build }) => build.notes ?? []),
      ...uncheckedFor(file).map(describeUnchecked),
    ].map(plainText),
    canApply: settings.trusted && connection.live !== undefined && isWritable && denial === undefined,
    isReadOnly: denial !== undefined,
  };
}

function stateOf(file: OpenFile, { destination }: ClusterConnection): Status["state"] {
  const { content } = file;
  const hasFailed = (one: SourceRender): boolean => one.render.kind === "failed";
  if (destination.kind === "waiting") return "waiting";
  if (content.kind === "no-source" || (content.kind === "source-part" && sourcesOf(file).every(hasFailed)))
    return "unknown";
  if (awaitsFirstRender(file) || (content.kind === "source-part" && content.isBusy)) return "loading";
  if (faultOf(file)) return "problems";
  return outlookOf(
    checkedInAll(file),
    prunedInAll(file),
    uncheckedFor(file).length > 0 || sourcesOf(file).some(hasFailed),
  );
}

function summaryOf(file: OpenFile, state: Status["state"]): string {
  if (state === "waiting") return "click to connect";
  if (state === "loading") return "checking…";
  if (faultOf(file)) return "not valid YAML";
  if (problemOf(file) !== undefined && rendersOf(file).length === 0) return "not checked";
  const [checked, pruned] = [checkedInAll(file), prunedInAll(file)];
  const unchecked = uncheckedFor(file);
  if (checked.length + pruned.length > 0) return summarize(checked, pruned, unchecked);
  return unchecked.length > 0 ? "not checked" : "no objects";
}

function explainApplier(applier: Applier): string[] {
  const { manager, mode, inferred, fromNeighbour, tool } = applier;
  const deploys = fromNeighbour ? "the neighbouring objects" : "this object";
  const lines = [`Predicting a ${mode} apply as ${quoted(manager)}${inferred ? `, which deploys ${deploys}` : ""}.`];
  if (tool !== undefined) lines.push(`This object belongs to ${tool}.`);
  if (mode === "client-side")
    lines.push(
      patchesLikeHelm(applier)
        ? "Apply cannot reproduce a client-side Helm upgrade."
        : "Apply leaves the object as kubectl apply would.",
    );
  if (mode === "forced") lines.push("Apply forces only the fields that you take over.");
  return lines;
}

export function summarizeContext(connection: ClusterConnection, { namespace, snapshot }: Settings): ContextSummary {
  const { destination, reader, serial } = connection;
  const isSnapshot = destination.kind === "snapshot";
  return {
    id: JSON.stringify([serial, namespace ?? reader.origin.namespace]),
    name: plainText(reader.origin.context) || "no cluster",
    shortName: plainText(connection.shortName) || "no cluster",
    snapshot: isSnapshot ? (snapshot === undefined ? "example" : "setting") : undefined,
  };
}
