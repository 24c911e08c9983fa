import { hasApply } from "../check/analysis";
import type { Checked } from "../check/check";
import { nonEmpty } from "../fields/json";
import { count } from "../fields/wording";
import { describeApplier, namedManager, type Applier } from "../managers/applier";
import { displayPath } from "../sources/disk";
import { rootAround } from "../sources/repository/git";
import { checkInputs } from "./check-command";
import { openReader } from "./connection";
import { findDeploys, toolsOf, type Deploy } from "./deploys";
import type { Flags } from "./flags";
import { NO_SOURCES, readInputs } from "./inputs";
import { colors, complain, jsonText, print, terminalSafe } from "./terminal";
import { skippedText, uncheckedText } from "./text-report";

/** Shows what a check with no input would cover. The objects are read too, since they tell who deploys a source. */
export async function sourcesCommand(_args: readonly string[], flags: Flags): Promise<number> {
  const found = await findDeploys([], flags, openReader(flags));
  const inputs = await readInputs(found, toolsOf(flags));
  const checked = await checkInputs(inputs);
  const root = rootAround(process.cwd());
  const sources = found.deploys.map((deploy, index) => {
    const { kind = "", name = "", why = "" } = found.discovery?.sources[index] ?? {};
    const entries = new Set(
      inputs.built.find(({ source }) => source === deploy.source)?.items.map(({ entry }) => entry),
    );
    const { manager, mode } = applierOf(
      deploy,
      checked.filter(({ entry }) => entries.has(entry)),
    );
    const context = nonEmpty(deploy.reader.origin.context) ?? null;
    return {
      kind,
      name,
      path: displayPath(deploy.source.path, root),
      context,
      manager,
      mode,
      objects: entries.size,
      why,
    };
  });
  const unchecked = inputs.unchecked.map(({ what, reason }) => ({ what, reason }));
  if (flags.output === "json") print([jsonText({ sources, unchecked })]);
  else {
    for (const { kind, name, path, context, manager, mode, objects, why } of sources)
      print([
        colors.bold(terminalSafe(`${kind} ${name}${path === name ? "" : ` (${path})`}`)),
        terminalSafe(
          `  ${count(objects, "object")}, as ${describeApplier({ manager, mode, inferred: false })}${context === null ? "" : ` in context "${context}"`}. ${why}`,
        ),
      ]);
    print([...skippedText(inputs.skipped), ...uncheckedText(unchecked)]);
  }
  const isEmpty = sources.length === 0 && !found.isUntouched;
  if (isEmpty && unchecked.length === 0) complain(NO_SOURCES);
  return isEmpty ? 2 : 0;
}

/** That of most of its objects. */
function applierOf({ source, options }: Deploy, checked: readonly Checked[]): Applier {
  const appliers = checked.flatMap(({ analysis }) => (hasApply(analysis) ? [analysis.applier] : []));
  const shareOf = (applier: Applier): number =>
    appliers.filter((other) => describeApplier(other) === describeApplier(applier)).length;
  const distinct = [...new Map(appliers.map((applier) => [describeApplier(applier), applier])).values()];
  return (
    distinct.sort((a, b) => shareOf(b) - shareOf(a))[0] ??
    source.deployer.assumedApplier(namedManager(undefined, options), options)
  );
}
