import { confirmationOf, soleFailureOf } from "../check/analysis";
import { findingsOfItem, verdictOfItem } from "../check/check";
import type { LiveObjectResult } from "../check/result";
import { count, listOf, plainText } from "../fields/wording";
import { fullMessage } from "../findings/command-line";
import { describeIdentity } from "../findings/identity";
import { compare } from "../operations/diff";
import { dryRunAll } from "../operations/server-check";
import type { Preview, Refused, ServerAnswer } from "./answers";
import { diffSides } from "./preview-text";
import type { Selection } from "./selection";
import { prunedOf } from "./state";
import { summarize } from "./summary";
import type { Workspace } from "./workspace";

/** The diff of an apply as the predicted deployer, with no write to follow. */
export async function showDiff(selection: Selection): Promise<Preview | Refused> {
  const { state, connection, items, options } = selection;
  const compared = await compare(connection.live ?? connection.reader, items, options);
  const sections = compared.flatMap(({ checked: { analysis }, change, localBecause }) => {
    const notes = [
      ...(localBecause === undefined
        ? []
        : [`This is the local prediction, without defaults or admission: ${localBecause}.`]),
      ...(analysis?.verdict === "conflict"
        ? ["The server refuses this apply. Shown is what it would do if the conflicts were forced."]
        : []),
    ];
    return analysis && change ? [{ subject: describeIdentity(analysis.identity), change, notes }] : [];
  });
  const failed = compared
    .filter(({ change }) => !change)
    .map(({ checked }) => fullMessage(findingsOfItem(checked)[0] ?? { message: "" }, state.commandScope));
  const [first] = sections;
  if (!first) return { kind: "refused", message: `There is no diff to show. ${failed[0] ?? ""}` };
  const right = compared.some(({ localBecause }) => localBecause !== undefined)
    ? "local prediction"
    : "server's dry run";
  const title = plainText(
    `${sections.length === 1 ? first.subject : count(sections.length, "object")}: live ↔ ${right}`,
  );
  const deleted = prunedIn(selection).flatMap(({ verdict, identity }) =>
    verdict === "delete" ? describeIdentity(identity) : [],
  );
  const details = [
    ...(failed.length > 0 ? [`The diff leaves out ${count(failed.length, "object")}. ${failed[0] ?? ""}`] : []),
    ...(deleted.length > 0 ? [plainText(`The deploy also deletes ${listOf(deleted)}.`)] : []),
  ];
  return { kind: "preview", title, ...diffSides(sections), question: "", button: "", details, mustAsk: false };
}

function prunedIn({ state, uri }: Selection): readonly LiveObjectResult[] {
  const file = uri === undefined ? undefined : state.files.get(uri);
  return file ? prunedOf(file) : [];
}

/** Dry-runs the objects, and shows the server's answers in place of the predictions. */
export async function confirmWithServer(workspace: Workspace, selection: Selection): Promise<ServerAnswer> {
  const answers = await dryRunAll(selection.connection.requireLive(), selection.items, selection.options);
  if (!selection.isCurrent())
    return { ok: false, message: "The text or the context changed meanwhile. Confirm again." };
  const checked = answers.map((answer) => answer.checked);
  if (selection.uri !== undefined) workspace.showServerAnswers(selection.uri, checked);
  const [failure] = answers.flatMap((answer) => answer.failure ?? soleFailureOf(answer.checked.analysis) ?? []);
  if (failure) return { ok: false, message: plainText(`The server gave no dry run. ${failure.message}`) };

  const confirmations = checked.flatMap(({ analysis }) => confirmationOf(analysis) ?? []);
  const disagreements = confirmations.filter(({ agrees }) => !agrees).length;
  const unsent = checked.length - confirmations.length;
  const sentences = [`The server's dry run: ${summarize(checked, prunedIn(selection))}.`];
  if (disagreements > 0)
    sentences.push(
      `It disagrees with the local prediction for ${count(disagreements, "object")}, and its answer is the one shown.`,
    );
  if (unsent > 0) sentences.push(`${count(unsent, "document")} could not be sent.`);
  const wouldSucceed = checked.every((item) => ["create", "update", "unchanged"].includes(verdictOfItem(item)));
  return { message: sentences.join(" "), ok: disagreements === 0 && wouldSucceed };
}
