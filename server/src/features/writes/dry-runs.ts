import { count, listOf, plainText, quoted } from "../../base/wording";
import { confirmationOf, soleFailureOf } from "../../check/analysis";
import { findingsOfItem, verdictOfItem, type Checked, type Item } from "../../check/check";
import { affectsOthers } from "../../check/dependencies";
import type { LiveObjectResult } from "../../check/report/result";
import { checkItems } from "../../check/run";
import type { ClusterReader } from "../../cluster/reader";
import { describeIdentity, type Identity } from "../../fields/identity";
import { compare, type Compared } from "../../operations/dry-run/diff";
import { dryRunAll } from "../../operations/dry-run/server-check";
import { UNATTENDED, type Job } from "../../system/jobs";
import { prunedOf } from "../../workspace/open-file";
import type { Workspace } from "../../workspace/workspace";
import type { Preview, Refused, ServerAnswer } from "../answers";
import { editorMessage } from "../editor-wording";
import { summarizeContext } from "../status";
import { namerAmong, summarize } from "../summary";
import { diffSides, type DiffSection } from "./preview-text";
import type { Selection } from "./selection";

/** The diff of an apply as the predicted deployer, with no write to follow. */
export async function showDiff(selection: Selection, job: Job, now: number): Promise<Preview | Refused> {
  const { state, connection, items, prerequisites } = selection;
  const reader = connection.live ?? connection.reader;
  const compared = await compare(reader, await checkAfresh(selection, [...prerequisites, ...items], reader), job);
  const all = compared.flatMap(sectionOf);
  const failed = compared
    .filter(({ change }) => !change)
    .map(({ checked }) => editorMessage(findingsOfItem(checked)[0] ?? { message: "" }, state.commandScope));
  const changing = all.filter(
    ({ change }) => change.before === "" || change.changes.length > 0 || change.ownership.length > 0,
  );
  const sections = changing.length > 0 ? changing : all;
  const [first] = sections;
  if (!first) return { kind: "refused", message: `${failed[0] ?? ""} So there is no diff to show.` };
  const right = compared.some(({ localBecause }) => localBecause !== undefined)
    ? "local prediction"
    : "server's dry run";
  const subject =
    sections.length === 1
      ? namerAmong(selection.result?.checked ?? [])(first.identity)
      : count(sections.length, "object");
  const deleted = prunedIn(selection).flatMap(({ verdict, identity }) =>
    verdict === "delete" ? describeIdentity(identity) : [],
  );
  const details = [
    ...(failed.length > 0 ? [`${failed[0] ?? ""} The diff leaves out ${count(failed.length, "object")}.`] : []),
    ...(deleted.length > 0 ? [plainText(`The deploy also deletes ${listOf(deleted)}.`)] : []),
  ];
  return {
    kind: "preview",
    title: plainText(`${connection.shortName}: ${subject} ↔ ${right}`),
    contextId: summarizeContext(connection, state.settings).id,
    ...diffSides(sections, connection.shortName, now),
    question: "",
    button: "",
    details,
    mustAsk: false,
  };
}

/** Checks some objects against the cluster as it is now, together with what bears on them in their source. */
async function checkAfresh(
  { result, options }: Selection,
  items: readonly Item[],
  reader: ClusterReader,
): Promise<Checked[]> {
  const entries = new Set(items.map(({ entry }) => entry));
  const bearing = result?.items.filter(
    ({ entry }) => entries.has(entry) || (entry.type === "object" && affectsOthers(entry)),
  );
  return (await checkItems(reader, bearing ?? items, options, result?.provided)).filter(({ entry }) =>
    entries.has(entry),
  );
}

export function sectionOf({
  checked: { analysis },
  change,
  localBecause,
}: Compared): (DiffSection & { identity: Identity })[] {
  if (!analysis || !change) return [];
  const { identity, applier, verdict } = analysis;
  const caveats = [
    ...(localBecause === undefined ? [] : [`This is the local prediction, without admission: ${localBecause}.`]),
    ...(verdict === "conflict"
      ? ["The server refuses this apply. The diff shows what it would do if the conflicts were forced."]
      : []),
  ];
  const outcome = `${verdict === "unchanged" ? "Unchanged by" : "After"} an apply as ${quoted(applier.manager)}`;
  return [{ identity, subject: describeIdentity(identity), change, outcome, caveats }];
}

function prunedIn({ state, uri }: Selection): readonly LiveObjectResult[] {
  const file = uri === undefined ? undefined : state.files.get(uri);
  return file ? prunedOf(file) : [];
}

/** Dry-runs the objects, and shows the server's answers in place of the predictions. */
export async function confirmWithServer(
  workspace: Workspace,
  selection: Selection,
  job = UNATTENDED,
): Promise<ServerAnswer> {
  const cluster = selection.connection.requireLive();
  const answers = await dryRunAll(cluster, await checkAfresh(selection, selection.items, cluster), job);
  if (!selection.isCurrent())
    return { ok: false, message: "The text or the context changed during the dry run. Run Confirm with Server again." };
  const checked = answers.map((answer) => answer.checked);
  if (selection.uri !== undefined) workspace.sessionOf(selection.uri)?.remember(checked);
  const [failure] = answers.flatMap((answer) => answer.failure ?? soleFailureOf(answer.checked.analysis) ?? []);
  if (failure) return { ok: false, message: plainText(`${failure.message} So nothing was confirmed.`) };

  const confirmations = checked.flatMap(({ analysis }) => confirmationOf(analysis) ?? []);
  const disagreements = confirmations.filter(({ agrees }) => !agrees).length;
  const unsent = checked.length - confirmations.length;
  const sentences = [`The server's dry run: ${summarize(checked, prunedIn(selection))}.`];
  if (disagreements > 0)
    sentences.push(
      `It disagrees with the local prediction for ${count(disagreements, "object")}, and the server's result is shown.`,
    );
  if (unsent > 0) sentences.push(`${count(unsent, "document")} could not be sent.`);
  const wouldSucceed = checked.every((item) => ["create", "update", "unchanged"].includes(verdictOfItem(item)));
  return { message: sentences.join(" "), ok: disagreements === 0 && wouldSucceed };
}
