import { locate } from "../check/locate";
import { findPruned } from "../check/prune";
import { describeIdentity } from "../findings/identity";
import { describeApplier } from "../managers/applier";
import { compare } from "../operations/diff";
import { exitCodeOf, printClosing } from "./closing";
import { openReader } from "./connection";
import { diffText } from "./diff-text";
import { commandScopeOf, optionsOf, type Flags } from "./flags";
import { readInputs } from "./inputs";
import { colors, print, terminalSafe, withProgress } from "./terminal";
import { findingsText } from "./text-report";

export async function diffCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const inputs = await readInputs(paths, flags, reader);
  const compared = await withProgress("Dry-running", inputs.items.length, (step) =>
    compare(reader, inputs.items, optionsOf(flags), step),
  );
  const located = await Promise.all(compared.map(({ checked }) => locate(checked)));
  const items = [...located, ...(await findPruned(reader, inputs, optionsOf(flags)))];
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
  print(findingsText(items, commandScopeOf(flags)));
  printClosing(items, inputs, reader.origin, true);
  return exitCodeOf(items, flags.strict);
}
