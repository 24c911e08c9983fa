import type { Json, Pointer } from "../../base/json";
import { plainText } from "../../base/wording";
import type { Identity } from "../../fields/identity";
import type { Path } from "../../fields/path";
import type { Applier, ApplyOptions } from "../../managers/applier";
import type { Action, Hint } from "../../managers/hint";
import type { FieldChange } from "../../manifest/field-changes";
import type { DeployerOnly } from "../../sources/source";
import type { FixKind } from "../../sources/trace/rendering";

/** A way out of a finding, as a verb with its arguments. The editor makes a button of it, and the terminal a command. */
export type Remedy = TextRemedy | ReleaseRemedy | RetireRemedy | MigrateRemedy | TakeOverRemedy | ConfirmRemedy;

export type { FixKind };

/** Edit the file: remove the field, or write the live value. */
export interface TextRemedy {
  readonly verb: "edit";
  readonly kind: FixKind;
  readonly path: Path;
  /** Where a field that is added goes. Any other edit is made where its finding stands. */
  readonly pointer?: Pointer;
  /** The value to write, or undefined to remove the field. */
  readonly value: Json | undefined;
  /** The other changes without which this one would be refused. */
  readonly along?: readonly FieldChange[];
  readonly preferred: boolean;
}

/** The manager gives up the field, and its value stays. */
export interface ReleaseRemedy {
  readonly verb: "release";
  readonly object: Identity;
  readonly manager: string;
  readonly path: Path;
  /** Whether the field is still in the file, and is to leave it afterwards. */
  readonly thenRemove: boolean;
  readonly preferred: boolean;
}

/** One manager's fields go to another. Retiring a name into itself unites its Update and Apply entries. */
export interface RetireRemedy {
  readonly verb: "retire";
  readonly object: Identity;
  readonly manager: string;
  /** Undefined where nobody inherits the fields. */
  readonly into: string | undefined;
  /** Set where the point is to move the manager's entries to the object's apiVersion. */
  readonly movesVersion?: true;
}

export interface MigrateRemedy {
  readonly verb: "migrate";
  readonly into: string;
}

/** The same as a migration, for an object whose file is not at hand. */
export interface MigrateLiveRemedy {
  readonly verb: "migrate-live";
  readonly object: Identity;
  readonly into: string;
}

/** A change of owners that also works on many objects at once. */
export type LiveRemedy = RetireRemedy | MigrateLiveRemedy;

export interface TakeOverRemedy {
  readonly verb: "take-over";
  readonly from: readonly string[];
}

/** Ask the server with a dry run. */
export interface ConfirmRemedy {
  readonly verb: "confirm";
}

/** The remedies that are one whole command, which needs no input file. */
export type CommandRemedy = ReleaseRemedy | LiveRemedy | DeployRemedy;

/** Run the source's own deployer. */
export interface DeployRemedy {
  readonly verb: "deploy";
  readonly command: NonNullable<DeployerOnly["command"]>;
  readonly mode: ApplyOptions["mode"];
  /** The context that was checked. Another program does not share Fieldwise's default, so it is always named. */
  readonly context: string;
}

/** A command with the words that lead up to it, such as "To keep it, first run". */
export interface Advice {
  readonly lead: string;
  readonly remedy: CommandRemedy;
}

/** An object, and who applies it. */
type Applied = { readonly identity: Identity; readonly applier: Applier };

/** Sentences for the user. Each front end words the hint, and after it the command. */
export interface Message {
  readonly message: string;
  /** The fact in about 70 characters, where the start of the message that it stands for is longer. */
  readonly headline?: { readonly text: string; readonly standsFor: string };
  readonly hint?: Hint;
  readonly advice?: Advice;
}

/** The sentences of a message without its command, with these words for the actions. */
export function sentencesOf({ message, hint = [] }: Message, words: Readonly<Record<Action, string>>): string {
  const hinted = hint.map((part) => (typeof part === "string" ? part : words[part.action])).join("");
  return plainText([message, hinted].filter(Boolean).join(" "));
}

export function releaseRemedy(
  { identity, applier }: Applied,
  path: Path,
  { thenRemove = false, preferred = false } = {},
): ReleaseRemedy {
  return { verb: "release", object: identity, manager: applier.manager, path, thenRemove, preferred };
}

/** Hands a manager's fields to the applier. */
export function retireRemedy({ identity, applier }: Applied, manager: string): RetireRemedy {
  return { verb: "retire", object: identity, manager, into: applier.manager };
}
