import { ignoring } from "../base/errors";
import { groupBy } from "../base/groups";
import { equal, type JsonObject } from "../base/json";
import { cached, perObject } from "../base/memo";
import { identityKey, qualifiedName, typeOf } from "../fields/identity";
import type { ApplyContext, CommittedObject } from "../findings/apply-context";
import { DRIFT, unrivalledChanges } from "../findings/codes/drift";
import { notApplied } from "../findings/codes/not-applied";
import { objectValuesOf, readManifest } from "../manifest/manifest-file";
import { RepositoryHistory } from "../repository/history";
import { SourceError } from "../sources/program";
import type { Input } from "../sources/source";
import { readChanged, type Changes } from "../sources/source-file";
import { DISK } from "../system/files";
import { applyOf, hasApply, outcomeOf, type Analysis, type ApplyAnalysis } from "./analysis";
import { withFinding, type Checked } from "./check";

/** For each object that the deploy changes without a conflict, by its key: what git says that it was when last deployed. */
export async function recallCommitted(
  checked: readonly Checked[],
  history: RepositoryHistory,
): Promise<Map<string, CommittedObject>> {
  const changing = checked.filter(({ analysis, input }) => mayHaveDrifted(analysis) && !input.source.isUntoldByHistory);
  const recalled = Array.from(
    groupBy(changing, ({ input }) => input),
    ([input, items]) => {
      const files = history.filesOf(input.source, input);
      const versions = new Map<string, Promise<JsonObject[] | undefined>>();
      const versionAt = (commit: string): Promise<JsonObject[] | undefined> =>
        cached(versions, commit, async () => objectsWith(input, await history.textsAt(input.source, files, commit)));
      return items.map(async ({ analysis }): Promise<[string, CommittedObject][]> => {
        const time = hasApply(analysis) ? lastWriteIn(analysis.apply) : undefined;
        if (!hasApply(analysis) || time === undefined || files.length === 0) return [];
        const { object, identity } = analysis.request;
        const twinAt = async (commit: string | undefined): Promise<JsonObject | undefined> =>
          commit === undefined ? undefined : (await versionAt(commit))?.find((old) => isSameObject(old, object.value));
        const [last, ...before] = await history.commitsBefore(input.source, files, time);
        const deployed = await twinAt(last);
        // An ordinary change is told by the first version alone, which saves the other renders.
        if (!deployed || !hasUnexplainedChange(analysis, deployed)) return [];
        return [[identityKey(identity), { deployed, earlier: await Promise.all(before.map(twinAt)) }]];
      });
    },
  );
  return new Map((await Promise.all(recalled.flat())).flat());
}

/** An object that asks to be left alone gets a finding if the branch edits it, since that edit goes nowhere. */
export function withUnsentEdits(checked: readonly Checked[], history: RepositoryHistory): Promise<Checked[]> {
  const objectsAtBase = perObject(async (input: Input) => {
    const base = await history.baseOf(input.source);
    const files = history.filesOf(input.source, input);
    return objectsWith(input, base === undefined ? undefined : await history.textsAt(input.source, files, base));
  });
  const marked = checked.map(async (item) => {
    const { entry, input, analysis } = item;
    const withheld = applyOf(analysis)?.withheld;
    if (!withheld?.isDeclared || entry.type !== "object") return item;
    const before = (await objectsAtBase(input))?.find((old) => isSameObject(old, entry.value));
    // An edit of the labels or annotations alone may be the one that asks for it.
    const isEdited = before && !equal({ ...before, metadata: null }, { ...entry.value, metadata: null });
    return isEdited ? withFinding(item, notApplied(withheld.because)) : item;
  });
  return Promise.all(marked);
}

function mayHaveDrifted(analysis: Analysis | undefined): boolean {
  if (!hasApply(analysis) || analysis.verdict === "unchanged" || analysis.request.dependsOnInput) return false;
  const outcome = outcomeOf(analysis);
  // A snapshot hides some values, and may be older than the history.
  if (!outcome || analysis.apply.origin.recordedAt !== undefined || lastWriteIn(analysis.apply) === undefined)
    return false;
  return unrivalledChanges(analysis.apply, outcome).length > 0;
}

function hasUnexplainedChange({ apply, prediction }: ApplyAnalysis, deployed: JsonObject): boolean {
  return (
    prediction !== undefined && DRIFT.predict({ ...apply, committed: { deployed, earlier: [] } }, prediction).length > 0
  );
}

function lastWriteIn({ applier, target }: ApplyContext): string | undefined {
  const times = target.owners.flatMap(({ manager, subresource, time }) =>
    manager === applier.manager && subresource === "" ? (time ?? []) : [],
  );
  return times.sort().at(-1);
}

function isSameObject(a: JsonObject, b: JsonObject): boolean {
  return typeOf(a) === typeOf(b) && qualifiedName(a) === qualifiedName(b);
}

/** Undefined where the old files no longer render. */
async function objectsWith(
  { manifest, rendering, path }: Input,
  texts: Changes | undefined,
): Promise<JsonObject[] | undefined> {
  if (!texts) return undefined;
  // An editor's text may be unsaved, so the saved one is what git has compared.
  if (!rendering) return objectValuesOf(readManifest(readChanged(DISK, path, texts).text, manifest));
  const old = texts.size === 0 ? manifest : await rendering.renderWith?.(texts).catch(ignoring(SourceError));
  return old && objectValuesOf(old);
}
