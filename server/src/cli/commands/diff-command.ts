import { describeIdentity } from "../../findings/identity";
import { describeApplier } from "../../managers/applier";
import { compare } from "../../operations/dry-run/diff";
import { openReader } from "../connection";
import { commandScopeOf, type Flags } from "../flags";
import { exitCodeOf, printClosing } from "../formats/closing";
import { diffText } from "../formats/diff-text";
import { findingsText } from "../formats/text-report";
import { checkInputs, resultsOf } from "../inputs";
import { colors, print, terminalSafe, withProgress } from "../terminal";

export async function diffCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const inputs = await checkInputs(paths, flags, reader);
  const compared = await withProgress(async (job) =>
    (await Promise.all(inputs.results.map((deploy) => compare(deploy.reader, deploy.checked, job)))).flat(),
  );
  const items = await resultsOf(
    compared.map(({ checked }) => checked),
    inputs,
  );
  for (const {
    checked: { analysis },
    change,
    localBecause,
  } of compared) {
    const source =
      localBecause === undefined
        ? "the server's dry run"
        : `local prediction, without defaults or admission: ${localBecause}`;
    const lines = change
      ? diffText(change, analysis?.verdict === "conflict" ? `${source}, if the conflicts were forced` : source)
      : [];
    if (analysis && lines.length > 0) {
      const label = localBecause === undefined ? "" : " (local prediction)";
      print([
        colors.bold(
          terminalSafe(`${describeIdentity(analysis.identity)}, as ${describeApplier(analysis.applier)}${label}`),
        ),
        ...lines,
        "",
      ]);
    }
  }
  print(findingsText(items, commandScopeOf(flags), reader.origin, inputs.results.length > 1));
  printClosing(items, inputs, reader.origin, true);
  return exitCodeOf(items, inputs, flags.strict);
}
