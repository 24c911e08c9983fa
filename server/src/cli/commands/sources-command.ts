import { nonEmpty } from "../../base/json";
import { count, listOf, quoted } from "../../base/wording";
import { hasApply } from "../../check/analysis";
import type { Checked } from "../../check/check";
import { describeApplier, namedManager, type Applier } from "../../managers/applier";
import { rootAround } from "../../system/git";
import { displayPath } from "../../system/paths";
import { openReader } from "../connection";
import { findDeploys, toolsOf, type Deploy } from "../deploys";
import type { Flags } from "../flags";
import { skippedText, uncheckedText } from "../formats/text-report";
import { NO_SOURCES, readInputs } from "../inputs";
import { colors, complain, jsonText, print, terminalSafe } from "../terminal";
import { checkInputs } from "./check-command";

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
  const found = await findDeploys([], flags, openReader(flags));
  const inputs = await readInputs(found, toolsOf(flags));
  const checked = await checkInputs(inputs);
  const root = rootAround(process.cwd());
  const rows = found.deploys.map((deploy, index) => {
    const { kind = "", name = "", why = "" } = found.discovery?.sources[index] ?? {};
    const entries = new Set(
      inputs.built.find(({ source }) => source === deploy.source)?.items.map(({ entry }) => entry),
    );
    const appliers = appliersOf(
      deploy,
      checked.filter(({ entry }) => entries.has(entry)),
    );
    const [{ manager, mode }] = appliers;
    const [path, context] = [displayPath(deploy.source.path, root), nonEmpty(deploy.reader.origin.context) ?? null];
    return { listed: { kind, name, path, context, manager, mode, objects: entries.size, why }, appliers };
  });
  const unchecked = inputs.unchecked.map(({ what, reason }) => ({ what, reason }));
  if (flags.output === "json") print([jsonText({ sources: rows.map(({ listed }) => listed), unchecked })]);
  else
    print([
      ...rows.flatMap(({ listed, appliers }) => sourceText(listed, appliers)),
      ...skippedText(inputs.skipped),
      ...uncheckedText(unchecked),
    ]);
  const isEmpty = rows.length === 0 && !found.isUntouched;
  if (isEmpty && unchecked.length === 0) complain(NO_SOURCES);
  return isEmpty ? 2 : 0;
}

function sourceText({ kind, name, path, context, objects, why }: ListedSource, appliers: readonly Applier[]): string[] {
  const where = context === null ? "" : ` in context ${quoted(context)}`;
  return [
    colors.bold(terminalSafe(`${kind} ${name}${path === name ? "" : ` (${path})`}`)),
    terminalSafe(`  ${count(objects, "object")}, as ${listOf(appliers.map(describeApplier))}${where}. ${why}`),
  ];
}

/** The one with the most objects first. */
function appliersOf({ source, options }: Deploy, checked: readonly Checked[]): [Applier, ...Applier[]] {
  const all = checked.flatMap(({ analysis }) => (hasApply(analysis) ? [analysis.applier] : []));
  const shareOf = (applier: Applier): number =>
    all.filter((other) => describeApplier(other) === describeApplier(applier)).length;
  const distinct = [...new Map(all.map((applier) => [describeApplier(applier), applier])).values()];
  const [first, ...others] = distinct.sort((a, b) => shareOf(b) - shareOf(a));
  return [first ?? source.deployer.assumedApplier(namedManager(undefined, options), options), ...others];
}
