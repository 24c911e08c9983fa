// What only shows when the sources of one cluster are seen together: an object that two send, or that moves between them.
import { groupBy } from "../base/groups";
import { listOf, plainText } from "../base/wording";
import { keyInContext, type ClusterReader } from "../cluster/reader";
import type { Identity } from "../fields/identity";
import { duplicateFinding } from "../findings/codes/duplicate";
import { toolOf } from "../managers/deployer";
import type { Source } from "../sources/source";
import { rootAround } from "../system/git";
import { applyOf, type Analysis } from "./analysis";
import { verdictOfItem, withFinding, type Checked, type Checker, type Item } from "./check";
import type { LiveObjectResult } from "./report/result";

interface Sender {
  readonly source: Source;
  readonly reader: ClusterReader;
}

interface BuiltSender extends Sender {
  readonly items: readonly Item[];
  readonly checker: Checker;
}

interface CheckedSender extends Sender {
  readonly checked: readonly Checked[];
  readonly pruned: readonly LiveObjectResult[];
}

/** `others` send objects too, but are not reported on. */
export function compareSenders<Result extends CheckedSender>(
  results: readonly Result[],
  others: readonly BuiltSender[],
): readonly Result[] {
  if (results.length + others.length < 2) return results;
  const keyIn = ({ reader }: Sender, identity: Identity): string => keyInContext(reader.origin, identity);
  const deletions = groupBy(
    results.flatMap((sender) =>
      sender.pruned
        .filter(({ verdict }) => verdict === "delete")
        .map(({ identity, causes }) => ({ key: keyIn(sender, identity), causes })),
    ),
    ({ key }) => key,
  );
  const isEnding = ({ source }: Sender): boolean => source.definition !== undefined && deletions.has(source.definition);
  const sent = [
    ...results.flatMap((sender) =>
      sender.checked.flatMap(({ analysis }) =>
        isSent(analysis) ? { key: keyIn(sender, analysis.identity), sender } : [],
      ),
    ),
    // These were not looked up, so it is not known which of their kinds have no namespace.
    ...others.flatMap((sender) =>
      sender.checker
        .queriesFor(sender.items.filter(({ input }) => !input.isWithheld))
        .flatMap((identity) => [identity, { ...identity, namespace: undefined }])
        .map((identity) => ({ key: keyIn(sender, identity), sender })),
    ),
  ];
  const senders = groupBy(
    sent.filter(({ sender }) => !isEnding(sender)),
    ({ key }) => key,
  );
  return results.map((result) => {
    // A source whose definition is deleted goes on deploying only until then, so just its changes are of interest.
    if (isEnding(result))
      return {
        ...result,
        checked: result.checked.filter((item) => verdictOfItem(item) !== "unchanged"),
        pruned: result.pruned.filter(
          (one) =>
            one.causes?.length || !deletions.get(keyIn(result, one.identity))?.some(({ causes }) => causes?.length),
        ),
      };
    const rivalsFor = (identity: Identity): string[] => {
      const sources = senders.get(keyIn(result, identity))?.map(({ sender }) => sender.source) ?? [];
      const rivals = sources.filter(({ deployId }) => deployId !== result.source.deployId);
      return [...new Set(rivals.map((source) => source.label(rootAround(source.path))))];
    };
    const checked = result.checked.map((item) => {
      const rivals = isSent(item.analysis) ? rivalsFor(item.analysis.identity) : [];
      return rivals.length > 0 ? withFinding(item, duplicateFinding(rivals)) : item;
    });
    return { ...result, checked, pruned: result.pruned.map((one) => movingTo(one, rivalsFor(one.identity))) };
  });
}

function isSent(analysis: Analysis | undefined): analysis is Analysis {
  const apply = applyOf(analysis);
  return apply !== undefined && !apply.target.isLeftAlone;
}

function movingTo(deleted: LiveObjectResult, heirs: readonly string[]): LiveObjectResult {
  if (heirs.length === 0 || deleted.verdict !== "delete") return deleted;
  const note = plainText(`It moves to ${listOf(heirs)}, but that does not save it if this source is deployed first.`);
  const findings = deleted.findings.map((found) => ({
    ...found,
    message: found.message.replace(". ", () => `. ${note} `),
  }));
  return { ...deleted, findings };
}

/** Whether the deploy puts its own marks on an object that bears another deploy's, which may go on sending it. */
export function takesFromOtherSource({ analysis }: Checked): boolean {
  const apply = analysis?.verdict === "unchanged" ? undefined : applyOf(analysis);
  if (!apply?.target.live) return false;
  const { manifest, target } = apply;
  const [before, after] = [apply.target.live, manifest].map((object) => toolOf(object, target.owners)?.tool);
  return before !== undefined && before !== after;
}
