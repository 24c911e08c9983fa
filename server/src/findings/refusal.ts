import type { ClusterError } from "../cluster/failure";
import { arrayAt, stringAt, type Json, type JsonObject } from "../fields/json";
import type { Path } from "../fields/path";
import { redact } from "../fields/secret";
import { writtenAt, type ApplyContext } from "./apply-context";
import { finding, NAME_POINTER, type Finding } from "./finding";
import { locateValidationError } from "./server-paths";

/** The server's reasons for refusing an object, each on the field that it names. `merged` is the object that it judged. */
export function refusalFindings(apply: ApplyContext, merged: JsonObject, refusal: ClusterError): Finding[] {
  const hide = (text: string): string => redact(text, apply.manifest, apply.target.live).replace(/\.$/, "");
  const causes = arrayAt(refusal.status, "details", "causes").filter((cause) => stringAt(cause, "field"));
  if (causes.length === 0)
    return [finding("invalid", "", NAME_POINTER, `The server refuses this object: ${hide(refusal.message)}.`)];
  return causes.map((cause) => {
    const name = stringAt(cause, "field") ?? "";
    const { path, pointer } = locateValidationError(apply, merged, name);
    const said = hide(stringAt(cause, "message") ?? "").replace(/^(Invalid value: ).{120,}(: [^:]{3,})$/s, "$1…$2");
    const message = `The server refuses ${name}: ${said}. ${howToCorrect(apply, cause, path)}`;
    return finding("invalid", path, pointer.length > 0 ? pointer : NAME_POINTER, message);
  });
}

function howToCorrect(apply: ApplyContext, cause: Json, path: Path | string): string {
  // The server has no reason code for an immutable field, only this word.
  if (stringAt(cause, "message")?.includes("immutable"))
    return "Put the live value back, or delete the object and create it anew.";
  if (typeof path === "string" || writtenAt(apply, path) !== undefined) return "Correct it in the file.";
  if (stringAt(cause, "reason") === "FieldValueRequired") return "Set it in the file.";
  return "It is not in the file but stays from the live object, and this apply cannot remove it. Make the change once with kubectl edit.";
}
