import { checkItems, type Checked, type Item } from "../check/check";
import { locate } from "../check/locate";
import { findPruned } from "../check/prune";
import { buildReport, reportSkipped, type Report } from "../check/report";
import { isCluster } from "../cluster/cluster";
import type { ClusterReader, Origin } from "../cluster/reader";
import { unicodeEscape } from "../fields/json";
import { commandLine } from "../findings/command-line";
import { dryRunAll } from "../operations/server-check";
import { deployRemedy } from "../operations/write-policy";
import type { Source } from "../sources/source";
import { githubAnnotations, sarifLog } from "./ci-formats";
import { exitCodeOf, printClosing } from "./closing";
import { openReader } from "./connection";
import { commandScopeOf, optionsOf, type Flags } from "./flags";
import { readInputs } from "./inputs";
import { print, terminalSafe, withProgress } from "./terminal";
import { findingsText } from "./text-report";
import { VERSION } from "./version";

// JSON.stringify leaves these raw, and a terminal would obey them.
const UNSAFE_IN_JSON = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

export async function checkCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const inputs = await readInputs(paths, flags, reader);
  const checked = await check(reader, inputs.items, flags);
  const located = await withProgress("Tracing", checked.length, (step) =>
    Promise.all(checked.map((item) => locate(item).finally(step))),
  );
  const results = [...located, ...(await findPruned(reader, inputs, optionsOf(flags)))];
  const { output = "text" } = flags;
  const scope = commandScopeOf(flags);
  if (output === "text") print(findingsText(results, scope));
  else {
    const skipped = inputs.skipped.map((file) => reportSkipped(file, scope.cwd));
    print(formatted(buildReport(results, reader.origin, scope, skipped, inputs.notes), output));
  }
  printClosing(results, inputs, reader.origin, output === "text" || output === "github");
  if (output === "text") print(deployText(inputs.source, reader.origin, flags));
  return exitCodeOf(results, flags.strict);
}

async function check(reader: ClusterReader, items: readonly Item[], flags: Flags): Promise<Checked[]> {
  const options = optionsOf(flags);
  if (!flags.server || !isCluster(reader))
    return withProgress("Reading objects", items.length, (step) => checkItems(reader, items, options, step));
  const answers = await withProgress("Dry-running", items.length, (step) => dryRunAll(reader, items, options, step));
  return answers.map(({ checked }) => checked);
}

function formatted(report: Report, format: "json" | "sarif" | "github"): string[] {
  if (format === "github") return githubAnnotations(report);
  const json = JSON.stringify(format === "sarif" ? sarifLog(report, VERSION) : report, null, 2);
  return [json.replace(UNSAFE_IN_JSON, unicodeEscape)];
}

/** The line that deploys a source which Fieldwise does not apply itself. */
function deployText({ writePolicy }: Source, origin: Origin, flags: Flags): string[] {
  const remedy = writePolicy.kind === "allowed" ? undefined : deployRemedy(writePolicy, origin, optionsOf(flags));
  return remedy ? [terminalSafe(`To deploy it: ${commandLine(remedy, commandScopeOf(flags))}`)] : [];
}
