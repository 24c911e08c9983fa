import type { Checked } from "../../check/check";
import { findingsPagePath } from "../../check/report/findings-page";
import { buildReport, reportSkipped } from "../../check/report/report";
import type { ObjectResult } from "../../check/report/result";
import { isCluster } from "../../cluster/cluster";
import type { Origin } from "../../cluster/reader";
import { describeIdentity } from "../../fields/identity";
import { describeApplier } from "../../managers/applier";
import { compare, type Compared } from "../../operations/dry-run/diff";
import { dryRunAll } from "../../operations/dry-run/server-check";
import { DISK } from "../../system/files";
import { rootAround } from "../../system/git";
import type { Job } from "../../system/jobs";
import { openReader } from "../connection";
import { commandScopeOf, type Flags } from "../flags";
import { githubAnnotations, sarifLog } from "../formats/ci-formats";
import { exitCodeOf, printClosing } from "../formats/closing";
import { deployerHint, deployText } from "../formats/deployer-lines";
import { diffText } from "../formats/diff-text";
import { markdownSummary } from "../formats/markdown";
import { findingsText } from "../formats/text-report";
import { checkInputs, resultsOf, type Inputs } from "../inputs";
import { headline, jsonText, print, withProgress } from "../terminal";
import { VERSION } from "../version";

export async function checkCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const inputs = await checkInputs(paths, flags, reader);
  const checked = flags.server ? await withProgress((job) => dryRuns(inputs, job)) : inputs.checked;
  const results = await resultsOf(checked, inputs);
  const { output = "text" } = flags;
  if (output === "text") print(findingsText(results, commandScopeOf(flags), reader.origin, inputs.results.length > 1));
  else print(formatted(results, inputs, reader.origin, flags));
  printClosing(results, inputs, reader.origin, output === "text" || output === "github");
  if (output === "text" && !inputs.discovery)
    print([...deployerHint(checked, flags), ...deployText(inputs, checked, flags)]);
  return exitCodeOf(results, inputs, flags.strict);
}

async function dryRuns({ results }: Inputs, job: Job): Promise<Checked[]> {
  const answers = results.map(async ({ reader, checked }) =>
    isCluster(reader) ? (await dryRunAll(reader, checked, job)).map((answer) => answer.checked) : checked,
  );
  return (await Promise.all(answers)).flat();
}

function formatted(results: readonly ObjectResult[], inputs: Inputs, origin: Origin, flags: Flags): string[] {
  // GitHub places a finding by its path from the repository's root, wherever the step runs.
  const cwd = flags.output === "json" ? process.cwd() : rootAround(process.cwd());
  const skipped = inputs.skipped.map((file) => reportSkipped(file, cwd));
  const report = buildReport(results, origin, commandScopeOf(flags), { ...inputs, skipped }, cwd);
  if (flags.output === "github") return githubAnnotations(report);
  if (flags.output === "markdown") return markdownSummary(report, exitCodeOf(results, inputs, flags.strict));
  if (flags.output === "sarif") return [jsonText(sarifLog(report, VERSION, DISK.read(findingsPagePath())))];
  return [jsonText(report)];
}

export async function diffCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const inputs = await checkInputs(paths, flags, reader);
  const compared = await withProgress(async (job) =>
    (await Promise.all(inputs.results.map((deploy) => compare(deploy.reader, deploy.checked, job)))).flat(),
  );
  const checked = compared.map((one) => one.checked);
  const items = await resultsOf(checked, inputs);
  print(compared.flatMap(comparisonText));
  print(findingsText(items, commandScopeOf(flags), reader.origin, inputs.results.length > 1));
  printClosing(items, inputs, reader.origin, true);
  return exitCodeOf(items, inputs, flags.strict);
}

function comparisonText({ checked: { analysis }, change, localBecause }: Compared): string[] {
  if (!analysis || !change) return [];
  const isLocal = localBecause !== undefined;
  const source = isLocal ? `local prediction, without defaults or admission: ${localBecause}` : "the server's dry run";
  const lines = diffText(change, analysis.verdict === "conflict" ? `${source}, if the conflicts were forced` : source);
  const subject = `${describeIdentity(analysis.identity)}, as ${describeApplier(analysis.applier)}`;
  return lines.length === 0 ? [] : [headline(isLocal ? `${subject} (local prediction)` : subject), ...lines, ""];
}
