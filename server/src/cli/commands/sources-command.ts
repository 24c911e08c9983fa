import { largestGroups } from "../../base/groups";
import { nonEmpty } from "../../base/json";
import { count, listOf, quoted } from "../../base/wording";
import { hasApply } from "../../check/analysis";
import type { Checked } from "../../check/check";
import { reportGap, reportSkipped } from "../../check/report/report";
import type { Deploy } from "../../check/run";
import { describeApplier, namedManager, type Applier } from "../../managers/applier";
import { rootAround } from "../../system/git";
import { displayPath } from "../../system/paths";
import { openReader } from "../connection";
import type { Flags } from "../flags";
import { skippedText, uncheckedText } from "../formats/text-report";
import { checkInputs, NO_SOURCES } from "../inputs";
import { complain, headline, jsonText, print, terminalSafe } from "../terminal";

/** One source, as `-o json` gives it. Keys may be added, but none is ever renamed or removed. */
interface ListedSource {
  readonly kind: string;
  readonly name: string;
  readonly path: string;
  readonly context: string | null;
  /** Those of most of its objects. */
  readonly manager: string;
  readonly mode: string;
  readonly objects: number;
  readonly why: string;
}

/** Shows what a check with no input would cover. The objects are read too, since they tell who deploys a source. */
export async function sourcesCommand(_args: readonly string[], flags: Flags): Promise<number> {
  const inputs = await checkInputs([], flags, openReader(flags));
  const root = rootAround(process.cwd());
  const rows = (inputs.discovery?.sources ?? []).flatMap(({ kind, name, why, source }) => {
    const isIt = (one: Deploy): boolean => one.source === source;
    const result = inputs.results.find(isIt);
    const deploy = result ?? inputs.failures.find(isIt);
    if (!deploy) return [];
    const { checked = [] } = result ?? {};
    const appliers = appliersOf(deploy, checked);
    const [{ manager, mode }] = appliers;
    const [path, context] = [displayPath(deploy.source.path, root), nonEmpty(deploy.reader.origin.context) ?? null];
    return { listed: { kind, name, path, context, manager, mode, objects: checked.length, why }, appliers };
  });
  const { unchecked } = inputs;
  const skipped = inputs.skipped.map((one) => reportSkipped(one, root));
  if (flags.output === "json")
    print([
      jsonText({
        sources: rows.map(({ listed }) => listed),
        unchecked: unchecked.map((one) => reportGap(one, root)),
        skipped,
      }),
    ]);
  else
    print([
      ...rows.flatMap(({ listed, appliers }) => sourceText(listed, appliers)),
      ...skippedText(inputs.skipped),
      ...uncheckedText(unchecked),
    ]);
  const isEmpty = rows.length === 0 && !inputs.isUntouched;
  if (isEmpty && unchecked.length === 0) complain(NO_SOURCES);
  return isEmpty ? 2 : 0;
}

function sourceText({ kind, name, path, context, objects, why }: ListedSource, appliers: readonly Applier[]): string[] {
  const where = context === null ? "" : ` in context ${quoted(context)}`;
  return [
    headline(`${kind} ${name}${path === name ? "" : ` (${path})`}`),
    terminalSafe(`  ${count(objects, "object")}, as ${listOf(appliers.map(describeApplier))}${where}. ${why}`),
  ];
}

/** The one with the most objects first. */
function appliersOf({ source, options }: Deploy, checked: readonly Checked[]): [Applier, ...Applier[]] {
  const all = checked.flatMap(({ analysis }) => (hasApply(analysis) ? [analysis.applier] : []));
  const [first, ...others] = largestGroups(all, describeApplier).map(([applier]) => applier);
  return [first ?? source.deployer.assumedApplier(namedManager(undefined, options), options), ...others];
}
