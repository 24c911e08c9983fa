// The one list of changes. Every format, the diff and the question before a write only draw it.
import type { Json, JsonObject, Pointer } from "../../base/json";
import { touchesAny } from "../../fields/differences";
import { withoutNoise } from "../../fields/last-applied";
import { managersOf, ownersAt } from "../../fields/managed-fields";
import { FREE_FORM } from "../../fields/merge-type";
import { fieldPath, overlap, startsWith, type Path } from "../../fields/path";
import { hiddenParts, isSecretKind, withoutMalformedKeys } from "../../fields/secret";
import { valueChanges, type Held, type ValueChange } from "../../fields/value-changes";
import type { Secrecy } from "../../findings/apply-context";

export type Shown =
  | { readonly kind: "absent" }
  | { readonly kind: "value"; readonly value: Json; readonly pointer: Pointer }
  /** An unknown value is chosen only during the deploy, or cannot be compared with the live one. */
  | { readonly kind: "hidden" | "unknown"; readonly pointer: Pointer };

export interface Change extends Pick<ValueChange, "path" | "order"> {
  readonly before: Shown;
  readonly after: Shown;
  /** The live owners. */
  readonly managers: readonly string[];
}

export interface Comparison {
  readonly before: JsonObject;
  readonly after: JsonObject;
  readonly hasStatusSubresource: boolean;
  readonly secrecy: Secrecy | undefined;
  /** The fields for which `after` has only a stand-in. */
  readonly unknown?: readonly Path[];
}

/** The server counts a DaemonSet's templates in this annotation, as it counts generations. */
const TEMPLATE_COUNT = fieldPath("metadata", "annotations", "deprecated.daemonset.template.generation");

export function changesOf({ before, after, hasStatusSubresource, secrecy, unknown = [] }: Comparison): Change[] {
  const { target, secretFields = [], mayBeSecret } = secrecy ?? {};
  const [old, now] = [withoutNoise(before, hasStatusSubresource), withoutNoise(after, hasStatusSubresource)];
  const [hiddenBefore, hiddenAfter] = [hiddenParts(old, mayBeSecret), hiddenParts(now, mayBeSecret)];
  // In a built-in kind, null is only how the server writes a list that is not set.
  const ifSet = (side: Held | undefined): Held | undefined =>
    side?.value === null && !target?.schema.custom ? undefined : side;
  return valueChanges(old, now, target?.schema.type ?? FREE_FORM)
    .map((change) => ({ ...change, before: ifSet(change.before), after: ifSet(change.after) }))
    .filter((change) => change.before ?? change.after)
    .filter(({ path }) => !(before.kind === "DaemonSet" && startsWith(path, TEMPLATE_COUNT)))
    .map(({ path, before: from, after: to, order }) => {
      const isHidden =
        secretFields.some((secret) => overlap(secret, path)) ||
        (from !== undefined && touchesAny(hiddenBefore, from.pointer)) ||
        (to !== undefined && touchesAny(hiddenAfter, to.pointer));
      const shown = (side: Held | undefined, isUnknown = false): Shown => {
        if (!side) return { kind: "absent" };
        if (!isUnknown && !isHidden) return { kind: "value", ...side };
        return { kind: isUnknown ? "unknown" : "hidden", pointer: side.pointer };
      };
      const spellings = spellingsOf(before, path);
      return {
        path: isHidden ? withoutMalformedKeys(path) : path,
        before: shown(from),
        after: shown(
          to,
          unknown.some((one) => spellings.some((own) => overlap(one, own))),
        ),
        managers: from ? managersOf(spellings.flatMap((own) => ownersAt(target?.owners ?? [], own))) : [],
        order: isHidden ? undefined : order,
      };
    });
}

/** What a Secret stores under `data` may be written, and owned, as `stringData`. */
export function spellingsOf(object: JsonObject, path: Path): Path[] {
  const isData = isSecretKind(object) && startsWith(path, fieldPath("data"));
  return isData ? [path, [...fieldPath("stringData"), ...path.slice(1)]] : [path];
}
