// Each key of a definition is modelled, or listed as having no effect on what is written. Any other is unchecked, by name.

import { equal, field, isObject, objectAt, stringAt, stringifyJson, type Json, type JsonObject } from "../../base/json";
import { plainText } from "../../base/wording";
import { isZero } from "../../base/zero-values";
import { ClusterError } from "../../cluster/failure";
import { isOpaqueText } from "../../fields/opaque";
import type { Build, Hold } from "../source";
import { uncheckedFrom, unmodelled, type Unchecked } from "../unchecked";

/** What is known about the keys of one kind's spec, beyond those that its decoder models. A key stands for all below it. */
export interface KeyTable {
  /** They change when or whether the controller writes, or as whom it signs in, but not what it writes. */
  readonly withoutEffect: readonly string[];
  /** A new value for one of these does more than the new objects show, such as deleting the old ones. */
  readonly whenEdited?: readonly string[];
}

function covers(keys: readonly string[] | undefined, key: string): boolean {
  return keys?.some((listed) => key === listed || key.startsWith(`${listed}.`)) ?? false;
}

/** The keys that are set in `written` and that its decoder has left out. A key has no index of a list. */
export function unclaimedKeys(written: Json | undefined, decoded: unknown, above: readonly string[] = []): string[] {
  if (written === decoded) return [];
  if (Array.isArray(written) && Array.isArray(decoded))
    return written.flatMap((item, index) => unclaimedKeys(item, decoded[index], above));
  if (!isObject(written) || !isObject(decoded)) return [];
  return Object.entries(written).flatMap(([key, value]) => {
    if (Object.hasOwn(decoded, key)) return unclaimedKeys(value, decoded[key], [...above, key]);
    return isZero(value) ? [] : [[...above, key].join(".")];
  });
}

/** `subject` is the definition in words, and `keys` are the unclaimed ones of its spec. */
export function uncheckedKeys(keys: readonly string[], table: KeyTable, subject: string): Unchecked[] {
  return [...new Set(keys)]
    .filter((key) => !covers(table.withoutEffect, key))
    .map((key) => unmodelled(`spec.${key} of ${subject}`));
}

/** The keys whose value in the repository differs from that in the live definition. */
export function uncheckedEdits(
  definition: JsonObject,
  live: JsonObject | ClusterError | undefined,
  { whenEdited = [] }: KeyTable,
  subject: string,
): Unchecked[] {
  if (live instanceof ClusterError) return [uncheckedFrom(live, `whether ${subject} has changed`)];
  const valuesAt = (value: Json | undefined, [key, ...rest]: readonly string[]): Json[] => {
    if (Array.isArray(value) && key !== undefined) return value.flatMap((item) => valuesAt(item, [key, ...rest]));
    return key !== undefined ? valuesAt(field(value, key), rest) : value === undefined || isZero(value) ? [] : [value];
  };
  const isEdited = (key: string): boolean => {
    const [now, before] = [definition.spec, live?.spec].map((spec) => valuesAt(spec, key.split(".")));
    return !equal(now, before) && !isOpaqueText(stringifyJson(now ?? null));
  };
  const reason =
    "Fieldwise checks the work tree under the new value, but not what else this change deploys or deletes. Review it by hand.";
  return (live ? whenEdited.filter(isEdited) : []).map((key) => ({
    cause: "setting",
    what: plainText(`the change to spec.${key} of ${subject}`),
    reason,
  }));
}

/** The labels and annotations under a deployer's prefix, by the rest of their keys. */
export function marksIn(object: JsonObject, prefix: string): [key: string, value: string][] {
  return ["labels", "annotations"]
    .flatMap((section) => Object.entries(objectAt(object, "metadata", section)))
    .flatMap(([key, value]): [string, string][] =>
      key.startsWith(prefix) ? [[key.slice(prefix.length), stringAt(value) ?? ""]] : [],
    );
}

/** Puts what matters only with a change on the inputs, whose objects tell whether there is one. */
export function withUnchecked(build: Build, unchecked: readonly Unchecked[]): Build {
  const conditional = unchecked.filter(({ needsChange }) => needsChange);
  const inputs = build.inputs.map((input) => ({ ...input, unchecked: [...(input.unchecked ?? []), ...conditional] }));
  return {
    ...build,
    inputs: conditional.length > 0 ? inputs : build.inputs,
    unchecked: [...(build.unchecked ?? []), ...unchecked.filter(({ needsChange }) => !needsChange)],
  };
}

export function withHold(build: Build, ...holds: readonly Hold[]): Build {
  return holds.length > 0 ? { ...build, holds: [...(build.holds ?? []), ...holds] } : build;
}
