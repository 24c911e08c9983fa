// Why a write was refused: as a message that starts with the first cause, and as a row for each reason.
import { listOf, plainText } from "../../base/wording";
import { soleFailureOf } from "../../check/analysis";
import type { Checked } from "../../check/check";
import { locate } from "../../check/report/locate";
import { shortName } from "../../fields/path";
import { sentencesOf, type Message } from "../../findings/advice/remedy";
import { redactAnswer } from "../../findings/apply-context";
import { finding, isClash, NAME_POINTER, type Finding } from "../../findings/finding";
import { forceFor } from "../../operations/apply/force";
import type { Refusal } from "../../operations/write-draft";
import { PathMap } from "../../system/paths";
import type { EditorScope } from "../../workspace/settings";
import type { FileDiagnostic } from "../../workspace/state";
import type { Refused } from "../answers";
import { diagnosticsByFile } from "../diagnostics";
import { EDITOR_WORDS, editorMessage, refusedWith } from "../editor-wording";

export function refusalOfDrafts(all: readonly Refusal[], objects: number, scope: EditorScope): Refused {
  const refusals = distinct(all);
  const reasons = refusals.flatMap((refusal) => reasonsOf(refusal).map((reason) => ({ reason, refusal })));
  const [first] = reasons;
  const isInProblems = refusals.every(({ item }) => item !== undefined);
  const sentences = [
    first ? sentencesOf(first.reason, EDITOR_WORDS) : "",
    first && objects > 1 && !isGeneral(first.refusal) ? `This concerns ${first.refusal.subject}.` : "",
    "Nothing was written.",
    reasons.length > 1
      ? `There are ${reasons.length} reasons in all${isInProblems ? ", listed in Problems" : ""}.`
      : "",
  ];
  return {
    ...refusedWith({ message: sentences.filter(Boolean).join(" "), advice: first?.reason.advice }, scope),
    reasons: reasons.map(({ reason, refusal }) => `${plainText(refusal.subject)}: ${editorMessage(reason, scope)}`),
    isInProblems,
    conflicts: refusals.flatMap(conflictsOf),
  };
}

/** By path. */
export async function rowsOf(all: readonly Refusal[], scope: EditorScope): Promise<PathMap<FileDiagnostic[]>> {
  const items = distinct(all).flatMap((refusal) => (refusal.item ? [withReasons(refusal.item, refusal)] : []));
  const byFile = diagnosticsByFile(await Promise.all(items.map(locate)), scope, true);
  const asRow = (row: FileDiagnostic): FileDiagnostic => ({
    ...row,
    severity: "error",
    code: isClash(row) ? row.code : "refused",
  });
  return new PathMap(Array.from(byFile, ([path, rows]) => [path, rows.map(asRow)] as const));
}

/** What stops every object alike is one reason. */
function distinct(refusals: readonly Refusal[]): Refusal[] {
  const general = refusals.find(isGeneral);
  return refusals.filter((refusal) => refusal === general || !isGeneral(refusal));
}

function isGeneral({ checked }: Refusal): boolean {
  return soleFailureOf(checked?.analysis)?.affectsEverything === true;
}

/** Where the server gave no dry run, its answer is the cause. The local prediction has nothing to do with it. */
function reasonsOf({ reasons, checked }: Refusal): readonly (Message | Finding)[] {
  const analysis = checked?.analysis;
  if (analysis?.stage !== "dry-run-failed") return reasons;
  const cause = redactAnswer(analysis.apply, analysis.failure.message);
  return [{ message: cause }, ...reasons.filter(({ message }) => !message.includes(cause))];
}

function withReasons(item: Checked, refusal: Refusal): Checked {
  const findings = reasonsOf(refusal).map((reason) =>
    "code" in reason ? reason : finding("invalid", "", NAME_POINTER, reason),
  );
  return item.analysis ? { ...item, analysis: { ...item.analysis, findings } } : item;
}

function conflictsOf({ subject, checked }: Refusal): NonNullable<Refused["conflicts"]> {
  const { identity, findings = [] } = checked?.analysis ?? {};
  return findings.filter(isClash).map(({ path, steps, managers }) => ({
    force: identity ? forceFor(identity, path) : path,
    path,
    label: plainText(steps ? shortName(steps) : path),
    description: plainText(`${subject}, owned by ${listOf(managers)}`),
  }));
}
