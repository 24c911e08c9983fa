import { describeIdentity } from "../../fields/identity";
import { describeApplier } from "../../managers/applier";
import { compare, type Compared } from "../../operations/dry-run/diff";
import { openReader } from "../connection";
import { commandScopeOf, type Flags } from "../flags";
import { closingText, complaintsOf, exitCodeOf } from "../formats/closing";
import { diffText } from "../formats/diff-text";
import { findingsText } from "../formats/text-report";
import { checkInputs, prunedIn, resultsOf } from "../inputs";
import { complain, headline, print, withProgress } from "../terminal";

export async function diffCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const inputs = await checkInputs(paths, flags, reader);
  const compared = await withProgress(async (job) =>
    (await Promise.all(inputs.results.map((deploy) => compare(deploy.reader, deploy.checked, job)))).flat(),
  );
  const items = await resultsOf({ checked: compared.map(({ checked }) => checked), pruned: prunedIn(inputs.results) });
  print(compared.flatMap(comparisonText));
  print(findingsText(items, commandScopeOf(flags), reader.origin, inputs.results.length > 1, inputs.gate.accept));
  print(closingText(items, inputs, reader.origin));
  complaintsOf(items, inputs).forEach(complain);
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
