// What the commands that ask for a field or a manager may offer. Each offers only what will work, or says why nothing does.
import { plainText, quoted } from "../base/wording";
import { hasApply, type Analysis } from "../check/analysis";
import { describeEntry, heldTarget } from "../check/owners/ownership";
import { labelsOf } from "../fields/field-labels";
import { describeIdentity } from "../fields/identity";
import { managersOf, ownsOnlyStatus, recordedOwners, type Owner } from "../fields/managed-fields";
import { spell } from "../fields/path";
import { safePath, show, storedAt } from "../findings/apply-context";
import { APPLY_MODES } from "../managers/deployer";
import { UsageError } from "../operations/errors";
import { readLive, type LiveObject } from "../operations/named-object";
import { extractableManagers } from "../operations/ownership/extract";
import { releasablePaths } from "../operations/ownership/release";
import { canRetire } from "../operations/ownership/retire";
import type { ApplyTarget } from "../predict/prediction";
import type { Choice, Choices } from "./answers";
import { onlyAnalysis, requireTrust, type Selection } from "./writes/selection";

export async function fieldsToRelease(selection: Selection): Promise<Choices> {
  const analysis = onlyAnalysis(selection);
  const { manager } = analysis.applier;
  const object = await readForWriting(selection, manager);
  const paths = releasablePaths(object, manager);
  if (paths.length === 0 || !hasApply(analysis))
    throw new UsageError(
      `${quoted(manager)} has no field to release in ${describeIdentity(analysis.identity)}. To release another manager's field, choose that manager with Predict as… first.`,
    );
  const { apply } = analysis;
  const shown = paths.map((path) => safePath(apply, path));
  const labels = labelsOf(shown);
  const items = paths.map((path, index) => ({
    value: spell(path),
    label: plainText(labels[index] ?? ""),
    description: plainText(show(apply, path, storedAt(apply, path))),
    detail: plainText(spell(shown[index] ?? [])),
  }));
  return { kind: "choices", items };
}

export async function managersToRetire(selection: Selection, now: number): Promise<Choices> {
  const { applier, identity } = onlyAnalysis(selection);
  const object = await readForWriting(selection);
  const items = managerChoices(recordedOwners(object.live), object.target, now).flatMap((choice) => {
    const heirs = [applier.manager, undefined].filter((heir) => canRetire(object, choice.value, heir));
    return heirs.length > 0 ? [{ ...choice, heirs: heirs.map((heir) => heir ?? null) }] : [];
  });
  if (items.length > 0) return { kind: "choices", items };
  throw new UsageError(`${describeIdentity(identity)} has no manager to retire, since it has to keep at least one.`);
}

export async function managersToExtract(selection: Selection, now: number): Promise<Choices> {
  const { live, reader } = selection.connection;
  const object = await readLive(live ?? reader, onlyAnalysis(selection).identity);
  const names = extractableManagers(object);
  const owners = object.target.owners.filter(({ manager }) => names.includes(manager));
  return { kind: "choices", items: managerChoices(owners, object.target, now) };
}

/** A deployer such as Helm or Flux has a name of its own, and perhaps only one mode. */
export function managersToPredictAs({ request: { source, options, facts } }: Analysis, now: number): Choices {
  const { deployer } = source;
  const takesName = ["one", "another"].every((name) => deployer.assumedApplier(name, options).manager === name);
  const modes = APPLY_MODES.filter((mode) => deployer.assumedApplier(undefined, { ...options, mode }).mode === mode);
  if (!takesName && modes.length <= 1) {
    const { manager } = deployer.assumedApplier(undefined, options);
    throw new UsageError(
      `This ${source.noun} is always deployed as ${quoted(manager)}, so there is nothing to choose.`,
    );
  }
  const target = takesName && facts?.kind === "known" ? heldTarget(facts) : undefined;
  const writers = target?.owners.filter((owner) => !ownsOnlyStatus(owner)) ?? [];
  return { kind: "choices", items: target ? managerChoices(writers, target, now) : [], takesName, modes };
}

async function readForWriting(selection: Selection, manager?: string): Promise<LiveObject> {
  const { state, connection } = selection;
  requireTrust(state);
  const object = await readLive(connection.requireLive(), onlyAnalysis(selection).identity, manager);
  const denial = await connection.access.whyNotPatch(object.ref);
  if (denial !== undefined) throw new UsageError(denial);
  return object;
}

/** Each name once, since a command takes all the entries of a name. */
function managerChoices(owners: readonly Owner[], target: ApplyTarget, now: number): Choice[] {
  return managersOf(owners).map((manager) => {
    const entries = owners.filter((owner) => owner.manager === manager);
    const detail = entries.map((owner) => describeEntry(owner, target, now)).join(". ");
    return { value: manager, label: plainText(manager), detail: plainText(detail) };
  });
}
