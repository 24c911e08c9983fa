import { arrayAt, dig, equal, stringAt, type JsonObject, type Pointer } from "../../base/json";
import { HIDDEN } from "../../base/wording";
import { maskCredentials } from "../../fields/credentials";
import { labelOf } from "../../fields/identity";
import { isSecretKind, maskSecret } from "../../fields/secret";
import { TRACKING_ID, trackingApplication } from "../../managers/deployer";

/** An object as a snapshot stores it: without Secret values and credentials, but with enough to infer the same deployer. */
export function maskForSnapshot(object: JsonObject, also: readonly Pointer[] = []): JsonObject {
  const mask = (pointer: Pointer): string => {
    const text = stringAt(object, ...pointer);
    // An empty annotation names no deployer, and a hidden one would.
    if (pointer[0] === "metadata" && text === "") return "";
    return equal([...pointer], ["metadata", "annotations", TRACKING_ID]) ? maskTrackingId(object, text ?? "") : HIDDEN;
  };
  const masked = maskSecret(object, { mask, also });
  return isSecretKind(object) ? masked : maskCredentials(masked);
}

/** The address of a webhook may hold a token, and a list of the webhooks is not read for it. */
export function webhookAddressesIn(object: JsonObject): Pointer[] {
  const pointers = arrayAt(object, "webhooks").map((_, index) => ["webhooks", index, "clientConfig", "url"]);
  return pointers.filter((pointer) => dig(object, ...pointer) !== undefined);
}

/** Argo CD's id counts only if it names this very object. That part is kept, since it only repeats the object's name. */
function maskTrackingId(object: JsonObject, id: string): string {
  const application = trackingApplication(object, id);
  if (application === undefined) return HIDDEN;
  const isShownByLabel = application === labelOf(object, "app.kubernetes.io/instance");
  return isShownByLabel ? id : HIDDEN + id.slice(application.length);
}
