import type { Json, JsonObject, Pointer } from "../base/json";
import { mapTexts } from "../fields/opaque";
import type { Uncertainty } from "../sources/trace/rendering";

const VARIABLE = /\$(\{[A-Za-z_]\w*([:=-][^}]*)?\}|[A-Za-z_]\w*)/;
/** In a command, a variable's value or a configuration file, `${NAME}` may be meant as it stands. In these it cannot be. */
const LITERAL_KEY = /^(image|name|namespace|hosts?|[a-z][A-Za-z]*Name)$/;

export function holdsVariable(value: Json | undefined): boolean {
  return typeof value === "string" && VARIABLE.test(value);
}

/** The fields that still hold a variable which a pipeline is to fill in. */
export function placeholdersIn(manifest: JsonObject, isCustom: boolean): Uncertainty[] {
  const found: Uncertainty[] = [];
  mapTexts(manifest, (text, pointer) => {
    const variable = VARIABLE.exec(text)?.[0];
    if (variable !== undefined && takesNoVariable(pointer, isCustom)) {
      const why = `This holds the variable ${variable.replace(/[:=-].*/, "}")}, so the value that will be deployed is not known. Fill it in first, for example with envsubst.`;
      found.push({ pointer, why, isUnfilled: true });
    }
    return text;
  });
  return found;
}

function takesNoVariable(pointer: Pointer, isCustom: boolean): boolean {
  const keys = pointer.filter((key) => typeof key === "string");
  const [last = "", parent = ""] = keys.toReversed();
  if (parent === "annotations" || !["metadata", "spec", "subjects"].includes(keys[0] ?? "")) return false;
  // A custom resource may hold templates of its own.
  if (isCustom && keys[0] !== "metadata") return last === "image" && keys.length === 2;
  return LITERAL_KEY.test(last) || ["labels", "matchLabels", "selector"].includes(parent);
}
