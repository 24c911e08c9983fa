// The lines after a report that say who really deploys the input, and how.
import { quoted } from "../../base/wording";
import { hasApply } from "../../check/analysis";
import type { Checked } from "../../check/check";
import { neighbourAmong } from "../../check/neighbours";
import { commandLine } from "../../findings/advice/command-line";
import { namedManager } from "../../managers/applier";
import { mayHaveOtherDeployer } from "../../managers/deployer";
import { deployRemedy } from "../../operations/apply/write-policy";
import { commandScopeOf, type Flags } from "../flags";
import type { Review } from "../review";
import { terminalSafe } from "../terminal";
import { exitCodeOf } from "./closing";

/** The default manager is kubectl's, which gives conflicts that the real deployer would not have. */
export function deployerHint(checked: readonly Checked[], flags: Flags): string[] {
  const assumed = checked.filter(
    ({ analysis }) =>
      hasApply(analysis) &&
      !analysis.applier.inferred &&
      namedManager(analysis.request.object, analysis.request.options) === undefined,
  );
  const used = assumed[0]?.analysis?.applier.manager;
  if (flags.fieldManager !== undefined || used === undefined) return [];
  const mayDiffer = assumed.some(({ analysis }) => {
    const target = hasApply(analysis) ? analysis.apply.target : undefined;
    return target?.live && mayHaveOtherDeployer(target.live, target.owners, used);
  });
  const deployer = mayDiffer ? neighbourAmong(assumed)?.deployer : undefined;
  if (!deployer || deployer.manager === used) return [];
  const real =
    deployer.tool === undefined ? quoted(deployer.manager) : `${deployer.tool}, as ${quoted(deployer.manager)}`;
  return [
    terminalSafe(
      `This was checked as ${quoted(used)}, but it is deployed by ${real}. To check it as that deployer, add --field-manager auto.`,
    ),
  ];
}

/** The line that deploys a release, unless another program than Helm's command line deploys it. */
export function deployText(review: Review): string[] {
  const [{ flags }, { results, checked }, lead] = [review, review.inputs, leadOf(review)];
  if (lead === undefined || flags.pasted) return [];
  if (checked.some(({ analysis }) => analysis && analysis.applier.manager !== "helm")) return [];
  const lines = results.flatMap(({ build: { source }, reader, options }) => {
    const remedy =
      source.writePolicy.kind === "allowed" ? undefined : deployRemedy(source.writePolicy, reader.origin, options);
    return remedy ? [terminalSafe(`${lead}: ${commandLine(remedy, commandScopeOf(flags))}`)] : [];
  });
  return [...new Set(lines)];
}

/** Undefined unless the check passes, or fails only on the overwrites that --force-conflicts has asked for. */
function leadOf({ results, inputs, flags }: Review): string | undefined {
  if (exitCodeOf(results, inputs) === 0) return "To deploy it";
  const gate = { ...inputs.gate, accept: [...inputs.gate.accept, { code: "overwrite", root: process.cwd() }] };
  const isAsAsked = flags.forceConflicts && exitCodeOf(results, { ...inputs, gate }) === 0;
  return isAsAsked ? "If you do mean to overwrite those values, run" : undefined;
}
