import type { Json, JsonObject, Pointer } from "../base/json";
import { perObject } from "../base/memo";
import { showValue } from "../base/wording";
import type { Age, ObjectRef, Origin } from "../cluster/reader";
import { touchesAny } from "../fields/differences";
import type { ObjectHistory } from "../fields/history";
import type { Identity } from "../fields/identity";
import { isApplierEntry, managersOf, ownersAt, type Owner } from "../fields/managed-fields";
import { fieldPath, overlap, shortName, startsWith, type Path } from "../fields/path";
import {
  hiddenParts,
  hiddenTexts,
  isOpenInSecret,
  isSecretKind,
  textsIn,
  withoutMalformedKeys,
  withoutTexts,
} from "../fields/secret";
import { exactPointer, reach, valueAt } from "../fields/typed-value";
import type { Applier } from "../managers/applier";
import { isSecondName } from "../managers/deployer";
import type { ApplyTarget } from "../predict/prediction";
import type { DeployerRules, FieldRemark, Withholding } from "../sources/source";
import type { Uncertainty } from "../sources/trace/rendering";
import type { Message } from "./advice/remedy";
import { finding, type Code, type Finding } from "./finding";

/** One apply, as the findings describe it: who sends what to which object. */
export interface ApplyContext {
  readonly identity: Identity;
  readonly ref: ObjectRef;
  readonly applier: Applier;
  /** As it would be sent: with its namespace, and the marks of an inferred deployer. */
  readonly manifest: JsonObject;
  /** Whether the manifest is a Secret or may be a mistyped one, so that its values and the live ones are hidden. */
  readonly mayBeSecret: boolean;
  readonly target: ApplyTarget;
  readonly surroundings: Surroundings;
  readonly origin: Origin;
  /** The fields whose values the source cannot vouch for. */
  readonly uncertainties: readonly Uncertainty[];
  /** The fields of an ordinary object whose values may have come from a Secret. */
  readonly secretFields: readonly Path[];
  readonly remarks: readonly FieldRemark[];
  readonly committed?: CommittedObject;
  /** Set where nobody reads the messages. */
  readonly isTrial?: boolean;
  /** Why Fieldwise must not write it, as far as the deployer's rules tell. */
  readonly obstacle: string | undefined;
  readonly withheld?: Withholding;
  readonly unsent: readonly FieldRemark[];
  readonly isUnnoticed?: () => boolean;
  readonly deployer: DeployerRules;
  /** Why the deployer itself will refuse, whatever the server would say. */
  readonly refusals: readonly string[];
}

/** What the repository's history says about an object. */
export interface CommittedObject {
  /** As the repository had it when its deployer last wrote it. */
  readonly deployed: JsonObject;
  /** The versions before that, the newest first. A slow pipeline may have deployed one of these instead. */
  readonly earlier: readonly (JsonObject | undefined)[];
}

export type NamespaceState = "missing" | "terminating" | undefined;

/** What else the cluster says that bears on an apply. */
export interface Surroundings {
  /** Looked up only for an object that does not exist. Undefined also where it may not be read. */
  readonly namespaceState: NamespaceState;
  /** The autoscalers that target the object, each as `Kind/name`. */
  readonly autoscalers: readonly string[];
  /** The field that the scale subresource writes; undefined for a kind without one. */
  readonly replicas: readonly string[] | undefined;
  readonly age: Age | undefined;
  /** The changes that a watch has seen. Only the editor has one. */
  readonly history?: ObjectHistory;
}

/** The entries, other than the applier's own, that hold the field or anything inside it. */
export function rivalsBelow({ target, applier }: ApplyContext, path: Path): Owner[] {
  const isApplier = (owner: Owner): boolean =>
    applier.mode === "client-side" ? owner.manager === applier.manager : isApplierEntry(owner, applier.manager);
  return ownersAt(target.owners, path).filter(
    (owner) => !isApplier(owner) && !isSecondName(owner.manager, applier.manager),
  );
}

export function writtenAt({ manifest, target }: ApplyContext, path: Path): Json | undefined {
  return valueAt(manifest, target.schema.type, path);
}

export function liveAt({ target }: ApplyContext, path: Path): Json | undefined {
  return valueAt(target.live, target.schema.type, path);
}

/** The live value behind a field. A Secret's `stringData` is stored under `data`. */
export function storedAt(apply: ApplyContext, path: Path): Json | undefined {
  const isStringData = isSecretKind(apply.identity) && startsWith(path, fieldPath("stringData"));
  return liveAt(apply, isStringData ? [...fieldPath("data"), ...path.slice(1)] : path);
}

/** A finding that stands on the field, or on the nearest one above it that the manifest has. */
export function findingAt(
  apply: ApplyContext,
  code: Code,
  path: Path,
  said: string | Message,
  owners: readonly Owner[] = [],
): Finding {
  return finding(code, path, pointerFor(apply, path), said, managersOf(owners));
}

/** Where the longest prefix of the path stands in the manifest. */
export function pointerFor({ manifest, target }: ApplyContext, path: Path): Pointer {
  return reach(manifest, target.schema.type, path).pointer;
}

const hiddenIn = perObject((object: JsonObject) => hiddenParts(object));

/** Whether the value at the path is a Secret's, lies inside one or holds one, in the manifest or on the cluster. */
export function isHidden({ mayBeSecret, manifest, target, secretFields }: ApplyContext, path: Path): boolean {
  if (secretFields.some((secret) => overlap(secret, path))) return true;
  if (mayBeSecret && !isOpenInSecret(path.map((step) => (step.kind === "field" ? step.name : "")))) return true;
  return [manifest, target.live].some((object) => {
    if (!object) return false;
    const hidden = hiddenIn(object);
    if (hidden.length === 0) return false;
    const pointer = exactPointer(object, target.schema.type, path);
    return pointer !== undefined && touchesAny(hidden, pointer);
  });
}

/** The path without any key that may hold a value. The reader renames these only where the server would refuse them. */
export function safePath(apply: ApplyContext, path: Path): Path {
  return isHidden(apply, path) ? withoutMalformedKeys(path) : path;
}

/** The server's own words about this apply, without the hidden values that they may echo. */
export function redactAnswer(apply: ApplyContext, message: string): string {
  const { mayBeSecret, manifest, target, secretFields } = apply;
  return withoutTexts(message, [
    ...hiddenTexts(manifest, mayBeSecret),
    ...hiddenTexts(target.live, mayBeSecret),
    ...secretFields.flatMap((path) => [liveAt(apply, path), writtenAt(apply, path)].flatMap(textsIn)),
  ]);
}

/** The fields of an ordinary object that are hidden, with the schema by which they are found. */
export type Secrecy = Pick<ApplyContext, "secretFields" | "target"> & { readonly mayBeSecret?: boolean };

/** Where one form of the object, such as the live one, holds values that came from a Secret. */
export function secretPointersIn({ secretFields, target }: Secrecy, object: JsonObject): Pointer[] {
  return secretFields.map((path) => exactPointer(object, target.schema.type, path)).filter((at) => at !== undefined);
}

export function show(apply: ApplyContext, path: Path, value: Json | undefined, width?: number): string {
  return showValue(value, isHidden(apply, path), width);
}

/** A field with its live value, such as `replicas (now 10)`. */
export function withLiveValue(apply: ApplyContext, path: Path): string {
  return `${shortName(path)} (now ${show(apply, path, storedAt(apply, path))})`;
}
