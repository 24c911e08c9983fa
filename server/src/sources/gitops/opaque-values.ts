import type { JsonObject } from "../../base/json";
import { fillOpaque } from "../../fields/opaque";
import type { ApplyTarget } from "../../predict/prediction";
import type { Uncertainty } from "../trace/rendering";

const WHY =
  "Its deployer fills in this value from a Secret, from encrypted text or from something that could not be read, so Fieldwise cannot know which value it sends.";

/** The manifest with the live values in place of its opaque ones, and where those stand. */
export function withOpaqueFilled(
  manifest: JsonObject,
  { live, schema }: ApplyTarget,
): { manifest: JsonObject; opaque: Uncertainty[] } {
  const { value, pointers } = fillOpaque(manifest, live, schema.type);
  return { manifest: value, opaque: pointers.map((pointer) => ({ pointer, why: WHY, isSecret: true })) };
}
