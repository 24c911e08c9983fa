import { describeIdentity } from "../../findings/identity";
import { describeApplier } from "../../managers/applier";
import { compare } from "../../operations/dry-run/diff";
import { openReader } from "../connection";
import { findDeploys, toolsOf } from "../deploys";
import { commandScopeOf, type Flags } from "../flags";
import { exitCodeOf, printClosing } from "../formats/closing";
import { diffText } from "../formats/diff-text";
import { findingsText } from "../formats/text-report";
import { countItems, readInputs } from "../inputs";
import { colors, print, terminalSafe, withProgress } from "../terminal";
import { resultsOf } from "./check-command";

export async function diffCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const inputs = await readInputs(await findDeploys(paths, flags, reader), toolsOf(flags));
  const compared = await withProgress("Dry-running", countItems(inputs), async (step) =>
    (
      await Promise.all(
        inputs.built.map((deploy) => compare(deploy.reader, deploy.items, deploy.options, { onProgress: step })),
      )
    ).flat(),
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
  print(findingsText(items, commandScopeOf(flags), reader.origin, inputs.built.length > 1));
  printClosing(items, inputs, reader.origin, true);
  return exitCodeOf(items, inputs, flags.strict);
}
