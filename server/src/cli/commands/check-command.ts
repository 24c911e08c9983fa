import { join, resolve } from "node:path";
import type { Checked } from "../../check/check";
import { findingsPagePath } from "../../check/report/findings-page";
import { describeUnused } from "../../check/report/gate";
import { buildReport, reportSkipped } from "../../check/report/report";
import { isOfFile, uncheckedOf, type ObjectResult } from "../../check/report/result";
import { isCluster } from "../../cluster/cluster";
import type { Origin } from "../../cluster/reader";
import { describeIdentity } from "../../fields/identity";
import { describeApplier } from "../../managers/applier";
import { compare, type Compared } from "../../operations/dry-run/diff";
import { dryRunAll } from "../../operations/dry-run/server-check";
import { CONFIG_NAME } from "../../sources/declaration";
import { homeOf } from "../../sources/registry";
import { DISK, isFile } from "../../system/files";
import { rootAround } from "../../system/git";
import type { Job } from "../../system/jobs";
import { displayPath, isInside } from "../../system/paths";
import { openReader } from "../connection";
import { commandScopeOf, type Flags } from "../flags";
import { githubAnnotations, sarifLog } from "../formats/ci-formats";
import { exitCodeOf, printClosing } from "../formats/closing";
import { deployerHint, deployText } from "../formats/deployer-lines";
import { diffText } from "../formats/diff-text";
import { markdownSummary } from "../formats/markdown";
import { findingsText } from "../formats/text-report";
import { checkInputs, resultsOf, type Inputs } from "../inputs";
import { complain, headline, jsonText, print, withProgress } from "../terminal";
import { VERSION } from "../version";

export async function checkCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const read = await checkInputs(paths, flags, reader);
  const checked = flags.server ? await withProgress((job) => dryRuns(read, job)) : read.checked;
  const results = await resultsOf(checked, read);
  const isWhole = read.discovery !== undefined && flags.since === undefined;
  const unused = isWhole ? describeUnused(results, uncheckedOf(results, read.unchecked), read.gate.accept) : [];
  const inputs = { ...read, notes: [...read.notes, ...unused] };
  const { output = "text" } = flags;
  if (output === "text")
    print(findingsText(results, commandScopeOf(flags), reader.origin, inputs.results.length > 1, inputs.gate.accept));
  else print(formatted(results, inputs, reader.origin, flags));
  printClosing(results, inputs, reader.origin, output === "text" || output === "github");
  if (output === "sarif" || output === "markdown" || results.length === 0) unused.forEach(complain);
  if (output === "text" && !inputs.discovery)
    print([...deployerHint(checked, flags), ...deployText(inputs, checked, flags)]);
  return exitCodeOf(results, inputs);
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
  const report = buildReport(results, origin, commandScopeOf(flags), { ...inputs, ...inputs.gate, skipped }, cwd);
  if (flags.output === "github") return githubAnnotations(report);
  if (flags.output === "markdown") return markdownSummary(report, exitCodeOf(results, inputs));
  if (flags.output === "sarif")
    return [
      jsonText(
        sarifLog(report, VERSION, DISK.read(findingsPagePath()), (index, file) => fileFor(results[index], file, cwd)),
      ),
    ];
  return [jsonText(report)];
}

/** GitHub refuses a whole log if one result is in no file, so such a finding stands on a file of its source. */
function fileFor(result: ObjectResult | undefined, own: string | undefined, root: string): string | undefined {
  if (!result || (own !== undefined && isFile(DISK, resolve(root, own)))) return own;
  const source = isOfFile(result) ? result.checked.input.source : result.source;
  const candidates = [
    homeOf(source, source.files()),
    ...[CONFIG_NAME, ...DISK.list(root).map(({ name }) => name)].map((name) => join(root, name)),
  ];
  const file = candidates.find((path) => isInside(path, root) && isFile(DISK, path));
  return file === undefined ? own : displayPath(file, root);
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
  print(findingsText(items, commandScopeOf(flags), reader.origin, inputs.results.length > 1, inputs.gate.accept));
  printClosing(items, inputs, reader.origin, true);
  return exitCodeOf(items, inputs);
}

function comparisonText({ checked: { analysis }, change, localBecause }: Compared): string[] {
  if (!analysis || !change) return [];
  const isLocal = localBecause !== undefined;
  const source = isLocal ? `local prediction, without admission: ${localBecause}` : "the server's dry run";
  const lines = diffText(change, analysis.verdict === "conflict" ? `${source}, if the conflicts were forced` : source);
  const subject = `${describeIdentity(analysis.identity)}, as ${describeApplier(analysis.applier)}`;
  return lines.length === 0 ? [] : [headline(isLocal ? `${subject} (local prediction)` : subject), ...lines, ""];
}
