import { dig, objectAt, textAt, type JsonObject } from "../base/json";
import { withValue } from "../base/json-edits";
import type { KindSchema } from "../fields/kind-schema";
import { typeOfKey, type MergeType } from "../fields/merge-type";
import { fieldPath, type Path } from "../fields/path";

/** A pod spec names its account twice. The second is a deprecated alias, which counts only if the first is empty. */
const NAMES = ["serviceAccountName", "serviceAccount"] as const;

/** Where Pod, PodTemplate, CronJob and the other workloads keep their pod spec. */
const POD_SPECS = [
  ["spec"],
  ["template", "spec"],
  ["spec", "jobTemplate", "spec", "template", "spec"],
  ["spec", "template", "spec"],
];

/** A custom resource may embed a pod spec too, but the server fills in no alias there. */
function podSpecOf({ type, custom }: KindSchema): string[] | undefined {
  const typeAt = (keys: readonly string[]): MergeType | undefined =>
    keys.reduce<MergeType | undefined>((parent, key) => parent && typeOfKey(parent, key), type);
  return custom ? undefined : POD_SPECS.find((keys) => NAMES.every((name) => typeAt(keys)?.map?.declared(name)));
}

function accountIn(object: JsonObject | undefined, podSpec: readonly string[]): string | undefined {
  return NAMES.map((name) => textAt(object, ...podSpec, name)).find((account) => account !== undefined);
}

/** The object as the server stores it: with the account under both names. */
export function withAccountAliases(object: JsonObject, schema: KindSchema): JsonObject {
  const podSpec = podSpecOf(schema);
  const account = podSpec && accountIn(object, podSpec);
  if (!podSpec || account === undefined) return object;
  return withValue(object, podSpec, {
    ...objectAt(object, ...podSpec),
    serviceAccountName: account,
    serviceAccount: account,
  });
}

/** What the two names of the account do to an apply. */
export interface AccountRefill {
  /** The names that the apply deletes or empties, and that the server fills in again with the live account. */
  readonly refilled: readonly Path[];
  /** Set if the pods thereby keep an account that the file no longer names. */
  readonly kept?: Path;
}

/** `merged` is the result of the apply before the server's defaults. */
export function accountRefill(
  live: JsonObject,
  merged: JsonObject,
  written: JsonObject,
  schema: KindSchema,
): AccountRefill {
  const podSpec = podSpecOf(schema);
  const account = podSpec && accountIn(live, podSpec);
  if (!podSpec || account === undefined || accountIn(merged, podSpec) !== account) return { refilled: [] };
  const refilled = NAMES.filter((name) => dig(merged, ...podSpec, name) !== account).map((name) =>
    fieldPath(...podSpec, name),
  );
  // Pods that name no account run as `default` anyway.
  const isUnwanted = account !== "default" && accountIn(written, podSpec) === undefined;
  return { refilled, kept: isUnwanted ? refilled[0] : undefined };
}
