// What a controller writes back after each sync, so that the sync changes nothing in the end.
import { dig, equal, isObject, stringsAt, type Json, type JsonObject } from "../../../base/json";
import { withValue } from "../../../base/json-edits";
import { typeOf } from "../../../fields/identity";

export function withLiveGenerators(written: JsonObject, live: JsonObject | undefined): JsonObject {
  const generators = dig(live, "spec", "generators");
  // Argo CD saves an ApplicationSet through its Go type, which gives each generator an empty template.
  const isSameSet =
    typeOf(written) === "argoproj.io/ApplicationSet" &&
    generators !== undefined &&
    equal(withoutEmptyTemplates(generators), dig(written, "spec", "generators"));
  return isSameSet ? withValue(written, ["spec", "generators"], generators) : written;
}

const CLAIM_PROTECTION = "kubernetes.io/pvc-protection";

/** A claim that is replaced loses this finalizer, and Kubernetes adds it again at once. */
export function withProtection(written: JsonObject, live: JsonObject | undefined): JsonObject {
  const finalizersOf = (object: JsonObject | undefined): string[] => stringsAt(object, "metadata", "finalizers");
  if (!finalizersOf(live).includes(CLAIM_PROTECTION)) return written;
  return withValue(written, ["metadata", "finalizers"], [...new Set([...finalizersOf(written), CLAIM_PROTECTION])]);
}

const EMPTY_TEMPLATE = { metadata: {}, spec: { destination: {}, project: "" } };

function withoutEmptyTemplates(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutEmptyTemplates);
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([key, item]) => key !== "template" || !equal(item, EMPTY_TEMPLATE));
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutEmptyTemplates(item)]));
}
