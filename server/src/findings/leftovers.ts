import { equal, isObject, objectAt, type JsonObject } from "../base/json";
import { quoted } from "../base/wording";
import { managersOf } from "../fields/managed-fields";
import { fieldPath, shortName, startsWith, type Path } from "../fields/path";
import { valueAt } from "../fields/typed-value";
import { profileOf } from "../managers/catalog";
import { describeOwners } from "../managers/wording";
import type { Clash } from "../predict/prediction";
import { retireRemedy, type Message } from "./advice/remedy";
import { liveAt, pointerFor, rivalsBelow, writtenAt, type ApplyContext } from "./apply-context";

/** A field that the file does not set, that stays from the live object, and that makes the server refuse the result. */
export type Leftover = Clash;

// Validation has no reason code for fields that exclude each other, only these words.
const EXCLUDES_ANOTHER = /more than (1|one)|(exactly|only|at most) one|mutually exclusive/i;

/** The leftover behind the server's complaint `said` about the field at `path`, if there is one. */
export function leftoverBehind(
  apply: ApplyContext,
  merged: JsonObject,
  path: Path,
  said: string,
): Leftover | undefined {
  const { type } = apply.target.schema;

  const withOwners = (at: Path): Leftover => ({ path: at, owners: rivalsBelow(apply, at) });
  if (isLeftover(apply, merged, path)) return withOwners(path);

  // Of two fields that exclude each other, the server may name the one in the file, or the map that holds both.
  const fieldsIn = (at: Path): { name: string; leftover: Leftover }[] =>
    Object.keys(objectAt(valueAt(merged, type, at)))
      .filter((name) => isLeftover(apply, merged, [...at, ...fieldPath(name)]))
      .map((name) => ({ name, leftover: withOwners([...at, ...fieldPath(name)]) }));
  const candidates = [...fieldsIn(path), ...fieldsIn(path.slice(0, -1))];
  const named = candidates.find(({ name }) => said.includes(`\`${name}\``));
  if (named || !EXCLUDES_ANOTHER.test(said)) return named?.leftover;
  const alternatives = candidates.filter(
    ({ leftover }) => leftover.owners.length > 0 && isObject(liveAt(apply, leftover.path)),
  );
  return alternatives.length === 1 ? alternatives[0]?.leftover : undefined;
}

/** The leftover that is the refused field or holds it, or else one of the `related` fields that another manager has set. */
export function leftoverAmong(
  apply: ApplyContext,
  merged: JsonObject,
  refused: Path,
  related: readonly Path[],
): Leftover | undefined {
  const leftoverAt = (path: Path): Leftover[] => {
    const whole = path.slice(0, pointerFor(apply, path).length + 1);
    return isLeftover(apply, merged, whole) ? [{ path: whole, owners: rivalsBelow(apply, whole) }] : [];
  };
  const isAsLive =
    liveAt(apply, refused) !== undefined &&
    equal(liveAt(apply, refused), valueAt(merged, apply.target.schema.type, refused));
  // A default that nobody owns is the cause only if it is itself refused.
  return [refused, ...related]
    .flatMap(leftoverAt)
    .find(({ path, owners }) => owners.length > 0 || (isAsLive && startsWith(refused, path)));
}

function isLeftover(apply: ApplyContext, merged: JsonObject, path: Path): boolean {
  return (
    writtenAt(apply, path) === undefined &&
    liveAt(apply, path) !== undefined &&
    valueAt(merged, apply.target.schema.type, path) !== undefined
  );
}

/** Names the leftover and its owner, and says how to get rid of it. */
export function describeLeftover(apply: ApplyContext, { path, owners }: Leftover): Message {
  const name = shortName(path);
  const origin = owners.length > 0 ? `, where ${describeOwners(owners)} set it` : ", where nobody owns it";
  const cause = `${name} is not in the file but remains in the live object${origin}, and this apply cannot remove it.`;
  if (apply.applier.mode === "client-side")
    return { message: `${cause} Set it to null in the file, which makes a client-side apply delete it.` };
  const [manager, ...others] = managersOf(owners);
  // Retiring a deployer or controller would hand over all its other fields too, and it would only write them again.
  const isOneOff = owners.every(
    (owner) => profileOf(owner).writesBack === undefined || owner.manager === apply.applier.manager,
  );
  if (manager === undefined || others.length > 0 || !isOneOff)
    return { message: `${cause} Make the change once with kubectl edit.` };
  const lead = `To have the next apply delete it, along with any other field that only ${quoted(manager)} set and that is not in the file, run`;
  return { message: cause, advice: { lead, remedy: retireRemedy(apply, manager) } };
}
