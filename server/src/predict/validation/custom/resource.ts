import { textAt, type JsonObject } from "../../../base/json";
import type { Violation } from "../violation";
import { ruleViolations } from "./cel-rules";
import { breachesOf, type Breach } from "./keywords";
import { changedPlaces, type Place } from "./places";

/** What a custom resource breaks in its CRD's schema. As on the server, the rules run only once the keywords are met. */
export function customViolations(stored: JsonObject, live: JsonObject | undefined, schema: JsonObject): Violation[] {
  const places = changedPlaces({ value: stored, old: live, schema, pointer: [] });
  const found = places.flatMap((place) =>
    [...breachesOf(place.value, place.schema), ...missingIdentity(place)].map(({ key, ...breach }): Violation => ({
      ...breach,
      pointer: key === undefined ? place.pointer : [...place.pointer, key],
      related: [],
    })),
  );
  return found.some(({ doubt }) => doubt === undefined) ? found : [...found, ...ruleViolations(places)];
}

function missingIdentity({ value, schema }: Place): Breach[] {
  const keys = schema["x-kubernetes-embedded-resource"] === true && value !== null ? ["apiVersion", "kind"] : [];
  return keys
    .filter((key) => !textAt(value, key))
    .map((key) => ({ reason: "Required value", detail: "an embedded object needs it", key }));
}
