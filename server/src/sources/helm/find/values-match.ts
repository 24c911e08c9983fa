// Helm stores a release's values merged, without the names of the files that they came from. This finds those files.
import { dig, equal, isObject, type JsonObject } from "../../../base/json";
import { withValue } from "../../../base/json-edits";
import { isEmptyCollection } from "../../../base/zero-values";
import { mergeValues, valueLeaves, type StoredValues, type ValueKeys } from "../upgrade";

export interface ValuesFile {
  readonly path: string;
  /** What it holds now, and then what it is known to have held before, the newest first. */
  readonly versions: readonly [FileVersion, ...FileVersion[]];
  /** The words in its path. */
  readonly words: readonly string[];
  /** How much its path suggests this release. It decides only between files that fit equally well. */
  readonly affinity: number;
  readonly isDefaults?: boolean;
}

export interface FileVersion {
  readonly values: JsonObject;
  /** Whether it was edited after the deploy, with no trace of what it held before. */
  readonly isLaterEdit: boolean;
}

export interface ValuesMatch extends StoredValues {
  /** In the order of Helm's flags: a later one wins. */
  readonly files: readonly string[];
  /** Files that fit equally well, and that would give different values now. */
  readonly tied: readonly string[];
}

/** How one version of a file agrees with the stored values. */
interface Fit {
  readonly file: ValuesFile;
  readonly version: FileVersion;
  readonly agreeing: readonly ValueKeys[];
  readonly misfits: number;
}

/** `hints` are the words in the names of the release, its namespace and its context. */
export function matchValues(
  stored: JsonObject,
  candidates: readonly ValuesFile[],
  hints?: readonly string[],
): ValuesMatch {
  const { found, tied } = peelFiles(stored, candidates);
  const fits = withoutRedundant(found, stored);
  const deployed = mergeValues(fits.map(({ version }) => version.values));
  // In a file that was edited since, another value is that edit. In any other file, the deploy overrode it.
  const isEdited = (keys: ValueKeys): boolean =>
    fits.findLast(({ version }) => dig(version.values, ...keys) !== undefined)?.version.isLaterEdit ?? false;
  const unexplained = valueLeaves(stored).filter(
    (keys) => !equal(dig(stored, ...keys), dig(deployed, ...keys)) && !isEdited(keys),
  );
  const setAtDeployTime = unexplained.reduce((values, keys) => withValue(values, keys, dig(stored, ...keys)), {});
  const fitting = fits.map(({ file }) => file);
  const overridden = hints && overriddenAmong(candidates, fitting, setAtDeployTime, hints);
  const files = overridden ? [...fitting, overridden] : fitting;
  const now = mergeValues(files.map(({ versions }) => versions[0].values));
  // Reused, a large number would come back as a float.
  const hasLargeNumber = unexplained.some((keys) => /^-?\d{7,}$/.test(numberText(stored, keys)));
  const reusesExactly = !hasLargeNumber && equal(mergeValues([stored, now]), mergeValues([now, setAtDeployTime]));
  return {
    files: files.map(({ path }) => path),
    ...(overridden && { overriddenFile: overridden.path }),
    tied,
    setAtDeployTime,
    canBeReused: unexplained.length === 0 || reusesExactly,
  };
}

/** A file leaves no trace in the record if --set overrode all its keys. It counts where no other such file is as likely. */
function overriddenAmong(
  candidates: readonly ValuesFile[],
  fitting: readonly ValuesFile[],
  setAtDeployTime: JsonObject,
  hints: readonly string[],
): ValuesFile | undefined {
  const isOverridden = ({ values }: FileVersion): boolean =>
    !isEmptyCollection(values) && valueLeaves(values).every((keys) => sets(setAtDeployTime, keys));
  const [best, next] = candidates
    .filter((file) => !file.isDefaults && !fitting.includes(file) && file.versions.some(isOverridden))
    .filter((file) => ![...fitting, { words: hints }].some((other) => areForOtherStages(file, other)))
    .sort((a, b) => b.affinity - a.affinity);
  return best?.affinity === next?.affinity ? undefined : best;
}

function numberText(values: JsonObject, keys: ValueKeys): string {
  const value = dig(values, ...keys);
  return typeof value === "number" || typeof value === "bigint" ? String(value) : "";
}

/** Finds the last file first, since it agrees with the stored values best. What it sets hides that key in earlier files. */
function peelFiles(stored: JsonObject, candidates: readonly ValuesFile[]): { found: Fit[]; tied: string[] } {
  const found: Fit[] = [];
  const tied = new Set<string>();
  let left = candidates;
  for (;;) {
    const hidden = mergeValues(found.map(({ version }) => version.values));
    const [best, ...others] = left.flatMap((file) => bestFit(file, stored, hidden) ?? []).sort(byQuality);
    if (!best) return { found, tied: [...tied] };
    // A file's name and its age decide between such files here, but the record does not.
    const equals = [best, ...others].filter(
      ({ misfits, agreeing }) => misfits === best.misfits && sameKeys(agreeing, best.agreeing),
    );
    if (equals.length > 1 && !equals.every(isAsNow)) for (const { file } of equals) tied.add(file.path);
    // Of two files that say the same, nothing tells which one was used.
    const twins = others.filter((other) => byQuality(best, other) === 0 && sameKeys(best.agreeing, other.agreeing));
    if (twins.length === 0) found.unshift(best);
    const settled =
      twins.length === 0 ? [best] : [best, ...others.filter((other) => sameKeys(best.agreeing, other.agreeing))];
    left = left.filter(
      (file) => !settled.some((fit) => fit.file === file) && !found.some((fit) => areForOtherStages(fit.file, file)),
    );
  }
}

const STAGES = [
  /^(prod|production|prd|live)$/,
  /^(staging|stage|stg|preprod)$/,
  /^(dev|development|local)$/,
  /^(test|testing|qa|uat)$/,
];

/** Staging's file may hold the very tag that production was given with --set, and so look like a base for production's. */
function areForOtherStages(a: Pick<ValuesFile, "words">, b: Pick<ValuesFile, "words">): boolean {
  const stagesOf = ({ words }: typeof a): RegExp[] => STAGES.filter((stage) => words.some((word) => stage.test(word)));
  const [ofA, ofB] = [stagesOf(a), stagesOf(b)];
  return ofA.length > 0 && ofB.length > 0 && !ofA.some((stage) => ofB.includes(stage));
}

function byQuality(a: Fit, b: Fit): number {
  return (
    a.misfits - b.misfits ||
    b.agreeing.length - a.agreeing.length ||
    b.file.affinity - a.file.affinity ||
    Number(isAsNow(b)) - Number(isAsNow(a))
  );
}

function isAsNow({ file, version }: Fit): boolean {
  return equal(version.values, file.versions[0].values);
}

function sameKeys(a: readonly ValueKeys[], b: readonly ValueKeys[]): boolean {
  const spelled = (leaves: readonly ValueKeys[]): string[] => leaves.map((keys) => JSON.stringify(keys)).sort();
  return equal(spelled(a), spelled(b));
}

function bestFit(file: ValuesFile, stored: JsonObject, hidden: JsonObject): Fit | undefined {
  const fits = file.versions.flatMap((version) => fitOf(file, version, stored, hidden) ?? []);
  return fits.sort(
    (a, b) => a.misfits - b.misfits || Number(a.version.isLaterEdit) - Number(b.version.isLaterEdit) || byQuality(a, b),
  )[0];
}

/** Undefined unless at least half of the version's values are the stored ones. */
function fitOf(file: ValuesFile, version: FileVersion, stored: JsonObject, hidden: JsonObject): Fit | undefined {
  const { values, isLaterEdit } = version;
  const isFilledMap = (keys: ValueKeys): boolean =>
    isEmptyCollection(dig(values, ...keys)) &&
    isObject(dig(stored, ...keys)) &&
    !isEmptyCollection(dig(stored, ...keys));
  const visible = valueLeaves(values).filter((keys) => !sets(hidden, keys) && !isFilledMap(keys));
  const agreeing = visible.filter((keys) => equal(dig(values, ...keys), dig(stored, ...keys)));
  const misfits = visible.length - agreeing.length;
  // A deploy can override a file's value, but it cannot make the key vanish.
  const lacksKey = !isLaterEdit && visible.some((keys) => !sets(stored, keys));
  return agreeing.length === 0 || misfits > agreeing.length || lacksKey
    ? undefined
    : { file, version, agreeing, misfits };
}

/** Whether the values hold the key, or something other than a map above it. */
function sets(values: JsonObject, keys: ValueKeys): boolean {
  return keys.some((_key, index) => {
    const value = dig(values, ...keys.slice(0, index + 1));
    return value !== undefined && (index === keys.length - 1 || !isObject(value));
  });
}

/** A small file may agree by chance. It goes if the other files explain all that it does. */
function withoutRedundant(fits: readonly Fit[], stored: JsonObject): readonly Fit[] {
  const redundant = fits.findLast((fit) => {
    const others = mergeValues(fits.filter((other) => other !== fit).map(({ version }) => version.values));
    return fit.agreeing.every((keys) => equal(dig(others, ...keys), dig(stored, ...keys)));
  });
  return redundant
    ? withoutRedundant(
        fits.filter((fit) => fit !== redundant),
        stored,
      )
    : fits;
}

const MAX_FILES_IN_DOUBT = 8;

/** The files whose older versions may explain the stored values better than what is known of them. */
export function worthLookingBack(stored: JsonObject, candidates: readonly ValuesFile[]): ValuesFile[] {
  const { files, setAtDeployTime } = matchValues(stored, candidates);
  const used = candidates.filter(({ path }) => files.includes(path));
  const usedValues = mergeValues(
    files.flatMap((path) => used.filter((file) => file.path === path).map(({ versions }) => versions[0].values)),
  );
  if (equal(usedValues, stored)) return [];
  const sharedKeys = ({ versions: [now] }: ValuesFile): number =>
    valueLeaves(now.values).filter((keys) => sets(setAtDeployTime, keys)).length;
  const others = candidates.filter((file) => !used.includes(file) && sharedKeys(file) > 0);
  others.sort((a, b) => b.affinity - a.affinity || sharedKeys(b) - sharedKeys(a));
  return [...used, ...others].slice(0, MAX_FILES_IN_DOUBT);
}
