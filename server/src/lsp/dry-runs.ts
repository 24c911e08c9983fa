import { findingsOfItem } from "../check/report";
import { count, plainText } from "../fields/wording";
import { describeIdentity } from "../findings/identity";
import { dryRunAll } from "../operations/apply";
import { compare } from "../operations/diff";
import type { Preview, Refused, Requests } from "./messages";
import { diffSides } from "./preview-text";
import type { Selection } from "./selection";
import { summarize } from "./summary";

/** The diff of an apply as the predicted deployer, with no write to follow. */
export async function showDiff({ link, items, options }: Selection): Promise<Preview | Refused> {
  const compared = await compare(link.live ?? link.reader, items, options);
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
    .map(({ checked }) => findingsOfItem(checked)[0]?.message ?? "");
  const [first] = sections;
  if (!first) return { kind: "refused", message: `There is no diff to show. ${failed[0] ?? ""}` };
  const right = compared.some(({ localBecause }) => localBecause !== undefined)
    ? "local prediction"
    : "server's dry run";
  const title = plainText(
    `${sections.length === 1 ? first.subject : count(sections.length, "object")}: live ↔ ${right}`,
  );
  const details =
    failed.length > 0 ? [`The diff leaves out ${count(failed.length, "object")}. ${failed[0] ?? ""}`] : [];
  return { kind: "preview", title, ...diffSides(sections), question: "", button: "", details, mustAsk: false };
}

/** Dry-runs the objects, and shows the server's answers in place of the predictions. */
export async function confirmWithServer(selection: Selection): Promise<Requests["fieldwise/confirm"][1]> {
  const answers = await dryRunAll(selection.link.requireLive(), selection.items, selection.options);
  if (!selection.isCurrent())
    return { ok: false, message: "The text or the context changed meanwhile. Confirm again." };
  const checked = answers.map((answer) => answer.checked);
  for (const { analysis } of checked) if (analysis?.confirmation) selection.file?.activeUnit?.remember(analysis);
  const failure = answers.map((answer) => answer.failure ?? answer.checked.analysis?.failure).find(Boolean);
  if (failure) return { ok: false, message: plainText(`The server gave no dry run. ${failure.message}`) };
  const confirmations = checked.flatMap(({ analysis }) => analysis?.confirmation ?? []);
  const disagreements = confirmations.filter(({ agrees }) => !agrees).length;
  const message = [
    `The server's dry run: ${summarize(checked)}.`,
    disagreements > 0 &&
      `It disagrees with the local prediction for ${count(disagreements, "object")}, and its answer is the one shown.`,
    confirmations.length < checked.length &&
      `${count(checked.length - confirmations.length, "document")} could not be sent.`,
  ]
    .filter(Boolean)
    .join(" ");
  return {
    message,
    ok:
      disagreements === 0 &&
      checked.every(({ analysis }) => ["create", "update", "unchanged"].includes(analysis?.verdict ?? "")),
  };
}
