import type { JsonObject } from "../base/json";
import { has, members, unionOf, type FieldSet } from "../fields/field-set";
import type { KindSchema } from "../fields/kind-schema";
import { ownsOnlyStatus, type Owner } from "../fields/managed-fields";
import type { Path } from "../fields/path";
import type { Problem } from "./validate";

/** What is known of a version, other than the manifest's, in which some owner is recorded. */
export type OtherVersion =
  | { readonly kind: "same-paths"; readonly schema: KindSchema }
  | { readonly kind: "converted" | "not-served" | "unreadable" };

/** Everything about the cluster that decides one apply. */
export interface ApplyTarget {
  readonly schema: KindSchema;
  readonly hasStatusSubresource: boolean;
  /** Read in the manifest's apiVersion; undefined if the object does not exist. */
  readonly live: JsonObject | undefined;
  readonly owners: readonly Owner[];
  readonly otherVersions: ReadonlyMap<string, OtherVersion>;
  /** Set where a client-side write is Helm's, and not kubectl's. */
  readonly helmPatch?: HelmPatch;
  /** The entries that the deployer first merges into its own. `owners` are then not yet those on the cluster. */
  readonly absorbed?: readonly Owner[];
  /** The entries whose fields the deployer treats as its own, and so deletes unless the manifest has them. */
  readonly takeover?: Takeover;
  /** Set where the deployer replaces the object, which changes it only if some value is different. */
  readonly isReplaced?: true;
  /** Set where the deployer passes over this object, and sends nothing. */
  readonly isLeftAlone?: true;
  readonly recreation?: Recreation;
  /** Set where a client-side write does not ask for strict validation, so that the server drops unknown fields. */
  readonly isLenient?: true;
  /** The fields of the applier's entry that an apply may delete, but that the server fills in again. */
  readonly refilled?: FieldSet;
}

/** The deployer deletes the object and creates it again, if the server's validation refuses to change it. */
export interface Recreation {
  /** What tells it to, in words. */
  readonly setting: string;
  /** Set where it does so at each deploy, whatever the server would say. */
  readonly isCertain?: boolean;
}

export interface Takeover {
  /** These are among the target's `owners`. */
  readonly entries: readonly Owner[];
  /** The rest of a sentence that starts with "It will be deleted, because". */
  readonly because: string;
  /** A sentence that says how to restart a workload so that the deployer leaves the mark alone. */
  readonly howToRestart?: string;
}

/** Helm keeps the previous manifest in its release record, so it neither reads nor writes the last-applied annotation. */
export interface HelmPatch {
  /** Undefined if the record could not be read. */
  readonly original: JsonObject | undefined;
  /** Whether it also compares a custom resource with the live object, which it does only to take one over. */
  readonly comparesWithLive?: boolean;
}

/** A path to which the apply gives another value, with the rivals that own it. */
export interface Clash {
  readonly path: Path;
  readonly owners: readonly Owner[];
}

export type Doubt =
  | { readonly kind: "other-version"; readonly owner: Owner; readonly why: "converted" | "not-served" | "unreadable" }
  | { readonly kind: "unstable-order"; readonly path: Path };

export interface Outcome {
  readonly kind: "merged";
  readonly clashes: readonly Clash[];
  /** The topmost paths that are deleted, or would be once the clashes are forced. */
  readonly removals: readonly Path[];
  /** What other managers added, and the deployer deletes by taking over their entries. */
  readonly wiped?: readonly Clash[];
  /** Dropped from the manifest, but kept by someone else. */
  readonly survivors: readonly Path[];
  /** The service account's field, if the manifest drops the account and the server restores it from its other name. */
  readonly keptAccount?: Path;
  /** Refusals that the server gets to only when no conflict stops it first. */
  readonly lateProblems: readonly Problem[];
  /** Set where the deployer recreates the object: the refusals that make it. `lateProblems` are then the new object's. */
  readonly recreatedFor?: readonly Problem[];
  /** What the server validates and stores. It is the live object itself if no value changes. */
  readonly stored: JsonObject;
  /** What the server's validation may refuse in that. What it certainly refuses is among `lateProblems`. */
  readonly possibleProblems?: readonly Problem[];
  readonly changesAnything: boolean;
  /** The object afterwards, before defaults and admission, and who owns what in it. */
  readonly result: JsonObject;
  readonly owners: readonly Owner[];
}

export type Prediction =
  | Outcome
  | { readonly kind: "invalid"; readonly problems: readonly Problem[] }
  | { readonly kind: "unknown"; readonly doubt: Doubt };

/** Groups by path what each owner stands to lose. */
export function clashesAmong(owners: readonly Owner[], lostBy: (owner: Owner) => FieldSet): Clash[] {
  const losses = owners.map((owner) => ({ owner, lost: lostBy(owner) }));
  return members(unionOf(losses.map(({ lost }) => lost))).map((path) => ({
    path,
    owners: losses.filter(({ lost }) => has(lost, path)).map(({ owner }) => owner),
  }));
}

/** Each entry's paths are in its own version, and only the server can convert between most versions. */
export function doubtAboutVersions(target: ApplyTarget, apiVersion: string): Doubt | undefined {
  for (const owner of target.owners) {
    if (owner.apiVersion === apiVersion || (!target.schema.custom && ownsOnlyStatus(owner))) continue;
    const why = target.otherVersions.get(owner.apiVersion)?.kind ?? "converted";
    if (why !== "same-paths") return { kind: "other-version", owner, why };
  }
  return undefined;
}

/** The outcome for an object that is not sent at all. */
export function withoutEffect({ live = {}, owners }: ApplyTarget): Outcome {
  const nothing = { clashes: [], removals: [], survivors: [], lateProblems: [] };
  return { kind: "merged", ...nothing, changesAnything: false, result: live, stored: live, owners };
}
