import { arrayAt, stringAt, type JsonObject } from "../base/json";
import type { ClusterError } from "../cluster/failure";
import { managersOf } from "../fields/managed-fields";
import type { Message } from "./advice/remedy";
import { redactAnswer, writtenAt, type ApplyContext } from "./apply-context";
import { finding, NAME_POINTER, orName, type Finding } from "./finding";
import { describeLeftover, leftoverBehind } from "./leftovers";
import { locateValidationError } from "./server-paths";

/** The server's reasons for refusing an object, each on the field that it names. `merged` is the object that it judged. */
export function refusalFindings(apply: ApplyContext, merged: JsonObject, refusal: ClusterError): Finding[] {
  const hide = (text: string): string => redactAnswer(apply, text).replace(/\.$/, "");
  const causes = arrayAt(refusal.status, "details", "causes").filter((cause) => stringAt(cause, "field"));
  if (causes.length === 0)
    return [finding("invalid", "", NAME_POINTER, `The server refuses this object: ${hide(refusal.message)}.`)];
  return causes.map((cause) => {
    const name = stringAt(cause, "field") ?? "";
    const { path, pointer } = locateValidationError(apply, merged, name);
    const said = hide(stringAt(cause, "message") ?? "").replace(/^(Invalid value: ).{120,}(: [^:]{3,})$/s, "$1…$2");
    const refuses = `The server refuses ${name}: ${said}.`;
    const refused = ({ message, advice }: Message, managers?: readonly string[]): Finding =>
      finding("invalid", path, orName(pointer), { message: `${refuses} ${message}`, advice }, managers);
    // The server has no reason code for an immutable field, only this word.
    if (said.includes("immutable"))
      return refused({ message: "Put the live value back, or delete the object and create it again." });
    const leftover = typeof path === "string" ? undefined : leftoverBehind(apply, merged, path, said);
    if (leftover) return refused(describeLeftover(apply, leftover), managersOf(leftover.owners));
    const isMissing = typeof path !== "string" && writtenAt(apply, path) === undefined;
    return refused({ message: isMissing ? "Set it in the file." : "Correct it in the file." });
  });
}
