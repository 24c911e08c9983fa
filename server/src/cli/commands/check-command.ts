import { readFileSync } from "node:fs";
import { checkGroups, checkItems, type Checked } from "../../check/check";
import { findPruned } from "../../check/prune";
import { findingsPagePath } from "../../check/report/findings-page";
import { locate } from "../../check/report/locate";
import { buildReport, reportSkipped } from "../../check/report/report";
import type { ObjectResult } from "../../check/report/result";
import { isCluster } from "../../cluster/cluster";
import type { Origin } from "../../cluster/reader";
import { dryRunAll } from "../../operations/dry-run/server-check";
import { rootAround } from "../../system/git";
import { openReader } from "../connection";
import { findDeploys, toolsOf } from "../deploys";
import { commandScopeOf, type Flags } from "../flags";
import { githubAnnotations, sarifLog } from "../formats/ci-formats";
import { exitCodeOf, printClosing } from "../formats/closing";
import { deployerHint, deployText } from "../formats/deployer-lines";
import { markdownSummary } from "../formats/markdown";
import { findingsText } from "../formats/text-report";
import { countItems, readInputs, type Inputs } from "../inputs";
import { jsonText, print, withProgress } from "../terminal";
import { VERSION } from "../version";

export async function checkCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const inputs = await readInputs(await findDeploys(paths, flags, reader), toolsOf(flags));
  const checked = await (flags.server ? dryRunInputs(inputs) : checkInputs(inputs));
  const results = await resultsOf(checked, inputs);
  const { output = "text" } = flags;
  if (output === "text") print(findingsText(results, commandScopeOf(flags), reader.origin, inputs.built.length > 1));
  else print(formatted(results, inputs, reader.origin, flags));
  printClosing(results, inputs, reader.origin, output === "text" || output === "github");
  if (output === "text" && !inputs.isRepository)
    print([...deployerHint(checked, flags), ...deployText(inputs, checked, flags)]);
  return exitCodeOf(results, inputs, flags.strict);
}

/** The findings on their lines, and after them the objects that the deploys delete. */
export async function resultsOf(checked: readonly Checked[], { built }: Inputs): Promise<ObjectResult[]> {
  const located = await withProgress("Tracing", checked.length, (step) =>
    Promise.all(checked.map((item) => locate(item).finally(step))),
  );
  const pruned = await Promise.all(built.map(({ reader, build, options }) => findPruned(reader, build, options)));
  return [...located, ...pruned.flat()];
}

export function checkInputs(inputs: Inputs): Promise<Checked[]> {
  const { built } = inputs;
  return withProgress("Reading objects", countItems(inputs), async (step) => {
    const byCluster = Array.from(new Set(built.map(({ reader }) => reader)), (reader) =>
      checkGroups(
        reader,
        built.filter((deploy) => deploy.reader === reader),
        step,
      ),
    );
    return (await Promise.all(byCluster)).flat();
  });
}

function dryRunInputs(inputs: Inputs): Promise<Checked[]> {
  return withProgress("Dry-running", countItems(inputs), async (step) => {
    const answers = inputs.built.map(async ({ reader, items, options }) =>
      isCluster(reader)
        ? (await dryRunAll(reader, items, options, { onProgress: step })).map(({ checked }) => checked)
        : checkItems(reader, items, options, step),
    );
    return (await Promise.all(answers)).flat();
  });
}

function formatted(results: readonly ObjectResult[], inputs: Inputs, origin: Origin, flags: Flags): string[] {
  // GitHub places a finding by its path from the repository's root, wherever the step runs.
  const cwd = flags.output === "json" ? process.cwd() : rootAround(process.cwd());
  const skipped = inputs.skipped.map((file) => reportSkipped(file, cwd));
  const report = buildReport(results, origin, commandScopeOf(flags), { ...inputs, skipped }, cwd);
  if (flags.output === "github") return githubAnnotations(report);
  if (flags.output === "markdown") return markdownSummary(report, exitCodeOf(results, inputs, flags.strict));
  if (flags.output === "sarif") return [jsonText(sarifLog(report, VERSION, readFileSync(findingsPagePath(), "utf8")))];
  return [jsonText(report)];
}
