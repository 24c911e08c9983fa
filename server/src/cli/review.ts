// One run of check or plan, as the value that every format draws.
import { findingsOfItem, type Checked } from "../check/check";
import { planOf } from "../check/plan/object-plan";
import { describeUnused } from "../check/report/gate";
import { fingerprintsIn, withOldMarked, type Judged } from "../check/report/novelty";
import { isOfFile, uncheckedOf, type ObjectResult } from "../check/report/result";
import { isCluster } from "../cluster/cluster";
import type { ClusterReader, Origin } from "../cluster/reader";
import { confirmDeletions } from "../operations/dry-run/deletions";
import { confirmWherePermitted, describeUnasked } from "../operations/dry-run/permitted";
import { dryRunAll } from "../operations/dry-run/server-check";
import { UsageError } from "../operations/errors";
import type { Job } from "../system/jobs";
import { openReader } from "./connection";
import type { Flags } from "./flags";
import { describeReadiness } from "./formats/readiness";
import { checkInputs, prunedIn, resultsOf, type Inputs } from "./inputs";
import { withProgress } from "./terminal";

export interface Review {
  readonly command: "check" | "plan";
  readonly flags: Flags;
  readonly origin: Origin;
  readonly inputs: Inputs;
  readonly results: readonly ObjectResult[];
}

export async function review(command: Review["command"], paths: readonly string[], flags: Flags): Promise<Review> {
  if (flags.onlyNew && flags.since === undefined)
    throw new UsageError("--only-new compares with a commit. Name it with --since, as in --since origin/main.");
  if (flags.allNamespaces && !flags.releases)
    throw new UsageError("-A selects releases. Add --releases, or leave it out.");
  const usual = openReader(flags);
  const read = await checkInputs(paths, flags, usual);
  const confirm = (reader: ClusterReader, checked: readonly Checked[], job: Job): Promise<readonly Checked[]> =>
    flags.server
      ? confirmAll(reader, checked, job)
      : command === "plan"
        ? confirmWherePermitted(reader, checked, job)
        : Promise.resolve(checked);
  const judge = async (inputs: Inputs): Promise<Judged> => {
    const all = await withProgress((job) =>
      Promise.all(inputs.results.map(({ reader, checked }) => confirm(reader, checked, job))),
    );
    const deleting = inputs.results.map(async (one) => ({
      pruned: flags.server ? await confirmDeletions(one) : one.pruned,
    }));
    return { checked: all.flat(), pruned: prunedIn(await Promise.all(deleting)) };
  };
  let judged = await judge(read);
  const hasFindings = judged.pruned.length > 0 || judged.checked.some((item) => findingsOfItem(item).length > 0);
  if (flags.onlyNew && hasFindings && read.atMergeBase)
    judged = withOldMarked(judged, await read.atMergeBase(async (before) => fingerprintsIn(await judge(before))));

  // The lines of findings and of changes are traced together, so that they share their trial renders.
  const [located, plans] = await Promise.all([
    resultsOf(judged),
    command === "plan" ? Promise.all(judged.checked.map(async (item) => [item, await planOf(item)] as const)) : [],
  ]);
  const planned = new Map(plans);
  const times = new Map(read.results.flatMap(({ build, when }) => build.inputs.map((input) => [input, when] as const)));
  const results = located.map((one) =>
    isOfFile(one) ? { ...one, plan: planned.get(one.checked), when: times.get(one.checked.input) } : one,
  );
  const isWhole = read.discovery !== undefined && flags.since === undefined;
  const remarks = [
    ...(isWhole ? describeUnused(results, uncheckedOf(results, read.unchecked), read.gate.accept) : []),
    ...(flags.releases ? describeReadiness(results) : []),
    ...(command === "plan" ? describeUnasked(judged.checked) : []),
  ];
  return { command, flags, origin: usual.origin, inputs: { ...read, remarks }, results };
}

async function confirmAll(reader: ClusterReader, checked: readonly Checked[], job: Job): Promise<readonly Checked[]> {
  return isCluster(reader) ? (await dryRunAll(reader, checked, job)).map((answer) => answer.checked) : checked;
}
