import { checkItems, type Checked } from "../check/check";
import { buildReport, locate, verdictOfItem, type LocatedItem } from "../check/report";
import { isCluster, type Cluster } from "../cluster/cluster";
import type { ClusterReader } from "../cluster/reader";
import { unicodeEscape } from "../fields/json";
import { shellWords } from "../findings/clash";
import { SEVERITIES } from "../findings/finding";
import { confirm } from "../operations/confirm";
import { upgradeArguments } from "../sources/helm/template";
import { githubAnnotations, sarifLog } from "./ci-formats";
import { openReader } from "./connection";
import { optionsOf, type Flags } from "./flags";
import { readInputs, shownPath, sourceOf, type Inputs } from "./inputs";
import { complain, print, terminalSafe, withProgress } from "./terminal";
import { findingsText, generalFailures, skippedText, summaryText } from "./text-report";
import { VERSION } from "./version";

// JSON.stringify leaves these raw, and a terminal would obey them.
const UNSAFE_IN_JSON = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

export const NO_OBJECTS = "The input holds no Kubernetes object. Name a manifest with apiVersion, kind and metadata.";

export function exitCodeOf(items: readonly LocatedItem[], strict = false): number {
  const verdicts = new Set(items.map(({ checked }) => verdictOfItem(checked)));
  const hasWarning = items.some(({ findings }) =>
    findings.some(({ finding }) => SEVERITIES[finding.code] === "warning"),
  );
  if (verdicts.has("conflict") || verdicts.has("overwrite") || verdicts.has("invalid") || (strict && hasWarning))
    return 1;
  return verdicts.has("unknown") || items.length === 0 ? 2 : 0;
}

/** The line that deploys a chart, which Fieldwise never does itself. */
export function upgradeText(flags: Flags, { origin }: ClusterReader): string[] {
  const source = sourceOf(flags, origin.namespace);
  if (source?.kind !== "helm") return [];
  const cluster = [
    ...(flags.kubeconfig ? ["--kubeconfig", flags.kubeconfig] : []),
    ...(origin.context ? ["--kube-context", origin.context] : []),
  ];
  return [terminalSafe(`To deploy it: ${shellWords([...upgradeArguments(source, shownPath), ...cluster])}`)];
}

/** What closes a report on the terminal: what was skipped, what stopped everything, and the sum. */
export function printClosing(
  items: readonly LocatedItem[],
  { skipped }: Inputs,
  reader: ClusterReader,
  toStdout: boolean,
): void {
  const notes = skippedText(skipped);
  if (toStdout) print(notes);
  else notes.forEach(complain);
  generalFailures(items).forEach(complain);
  if (items.length === 0) complain(NO_OBJECTS);
  else if (toStdout) print([summaryText(items, reader.origin)]);
}

function confirmAll(cluster: Cluster, checked: readonly Checked[]): Promise<Checked[]> {
  return withProgress("Dry-running", checked.length, (step) =>
    Promise.all(
      checked.map(async (item) =>
        item.analysis ? { ...item, analysis: (await confirm(cluster, item.analysis).finally(step)).analysis } : item,
      ),
    ),
  );
}

export async function checkCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const inputs = await readInputs(paths, flags, reader);
  const predicted = await withProgress("Reading objects", inputs.items.length, (step) =>
    checkItems(reader, inputs.items, optionsOf(flags), step),
  );
  const checked = flags.server && isCluster(reader) ? await confirmAll(reader, predicted) : predicted;
  const items = await withProgress("Tracing", checked.length, (step) =>
    Promise.all(checked.map((item) => locate(item).finally(step))),
  );
  const { output = "text" } = flags;
  if (output === "text") print(findingsText(items));
  else {
    const report = buildReport(items, reader.origin, process.cwd(), inputs.skipped);
    print(
      output === "github"
        ? githubAnnotations(report)
        : [
            JSON.stringify(output === "sarif" ? sarifLog(report, VERSION) : report, null, 2).replace(
              UNSAFE_IN_JSON,
              unicodeEscape,
            ),
          ],
    );
  }
  printClosing(items, inputs, reader, output === "text" || output === "github");
  if (output === "text") print(upgradeText(flags, reader));
  return exitCodeOf(items, flags.strict);
}
