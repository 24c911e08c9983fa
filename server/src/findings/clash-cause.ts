import type { Json } from "../base/json";
import { shortListOf, showValue } from "../base/wording";
import { isEmptyCollection, isZero } from "../base/zero-values";
import { differences, spellPointer, type Difference } from "../fields/differences";
import { fieldPath, startsWith, type Path } from "../fields/path";
import { sameQuantity } from "../fields/quantity";
import { isSecretKind } from "../fields/secret";
import { isGranular, reach } from "../fields/typed-value";
import { storesAs } from "../predict/stored/stored-form";
import { isHidden, liveAt, writtenAt, type ApplyContext } from "./apply-context";

/** Why two values clash where that is not plain to see, and the way out if the cause dictates one. */
export interface Cause {
  readonly explanation: string;
  readonly remedy?: { readonly fix: "remove" | "use-live"; readonly advice: string };
}

// `Cg==` is a line break in base64, which charts use because an empty caBundle was once refused.
function isPlaceholder(value: Json | undefined): boolean {
  return value === null || value === "" || value === "Cg==" || isEmptyCollection(value);
}

export function causeOfClash(apply: ApplyContext, path: Path): Cause | undefined {
  const [written, live] = [writtenAt(apply, path), liveAt(apply, path)];
  const { type } = reach(apply.manifest, apply.target.schema.type, path);
  const remove = (advice: string): Cause["remedy"] => ({ fix: "remove", advice });
  const useLive = (advice: string): Cause["remedy"] => ({ fix: "use-live", advice });

  if (isSecretKind(apply.identity) && startsWith(path, fieldPath("stringData"))) {
    return {
      explanation: "stringData is never stored, so it conflicts with another applier even when the values are equal.",
      remedy: remove("Let only one applier set the key, or have both write it under data."),
    };
  }
  if (isHidden(apply, path)) return undefined;
  if (live === undefined && isZero(written)) {
    return {
      explanation: `The server does not store ${showValue(written)}, so it never matches the live value, even if both managers wrote the same thing.`,
      remedy: remove("Remove the field from the file; it changes nothing."),
    };
  }
  if (isPlaceholder(written) && live !== undefined && !isPlaceholder(live)) {
    return {
      explanation: "An empty placeholder is a value too, and would erase the value that was filled in.",
      remedy: remove("Remove the field from the file."),
    };
  }
  if (type.scalar === "any" && sameQuantity(written, live)) {
    return {
      explanation: "Both values are the same amount, but the server compares them as text.",
      remedy: useLive(`Write ${showValue(live)}.`),
    };
  }
  if (typeof written === "string" && typeof live === "string") return firstDifferingLine(written, live);
  if (typeof written !== "object" || typeof live !== "object" || written === null || live === null) return undefined;
  if (isGranular(written, type) && isGranular(live, type)) {
    return {
      explanation: "The live list contains this item more than once, and the apply would replace them all with one.",
    };
  }

  const whole = `The ${Array.isArray(written) ? "list" : "map"} is atomic, owned as a whole`;
  const parts = differences(written, live);
  const where = shortListOf(parts.map(describeDifference), 3, "more places");
  if (!storesAs(written, live, type, apply.target.schema.custom))
    return { explanation: `${whole}, and differs at ${where}.` };
  const reason = parts.some(({ left }) => left === undefined)
    ? "a default that the server adds"
    : "the way the server stores it";
  return {
    explanation: `${whole}, and differs only by ${reason}: ${where}.`,
    remedy: useLive("Use the live value, which includes that difference."),
  };
}

function describeDifference({ pointer, left, right }: Difference): string {
  const place = spellPointer(pointer).replace(/^\./, "") || "its root";
  return `${place} (file: ${showValue(left)}, live: ${showValue(right)})`;
}

function firstDifferingLine(written: string, live: string): Cause | undefined {
  if (!written.includes("\n") && !live.includes("\n")) return undefined;
  if (written.trimEnd() === live.trimEnd()) return { explanation: "They differ only in the white space at the end." };
  const [first] = differences(written.replace(/\n$/, "").split("\n"), live.replace(/\n$/, "").split("\n"));
  if (!first) return undefined;
  const sides = `file: ${showValue(first.left ?? "")}, live: ${showValue(first.right ?? "")}`;
  return {
    explanation: `The whole text is one value, and the first difference is on its line ${Number(first.pointer[0]) + 1} (${sides}).`,
  };
}
