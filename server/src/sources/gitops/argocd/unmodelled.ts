// What an Application and the marks on its objects may say beyond what Fieldwise predicts.

import type { JsonObject } from "../../../base/json";
import type { ClusterReader } from "../../../cluster/reader";
import { kindOf, nameOf } from "../../../fields/identity";
import type { Definition } from "../../source";
import { unmodelled, type Unchecked } from "../../unchecked";
import { readLive } from "../catalog";
import { referenceTo } from "../definition";
import { marksIn, uncheckedEdits, uncheckedKeys, unclaimedKeys } from "../settings";
import { type Part } from "./parts";
import { APPLICATION_KEYS, decodeApplication, KNOWN_MARKS, KNOWN_OPTIONS } from "./specs";
import { toolNameOf } from "./sync-rules";

export async function uncheckedApplication(
  definition: Definition,
  parts: readonly Part[],
  reader: ClusterReader,
): Promise<Unchecked[]> {
  const { value } = definition;
  const [subject, { spec }] = [toolNameOf(value), decodeApplication(value)];
  const at = spec.sources.length > 0 ? "sources" : "source";
  const keys = [
    ...unclaimedKeys(value.spec, spec),
    ...parts.flatMap(({ unclaimed }) => unclaimed.map((key) => `${at}.${key}`)),
  ];
  const live = definition.files().length > 0 ? await readLive(reader, referenceTo(value)) : undefined;
  return [
    ...uncheckedKeys(keys, APPLICATION_KEYS, subject),
    ...uncheckedEdits(value, live, APPLICATION_KEYS, subject),
    ...uncheckedOptions(spec.syncPolicy.syncOptions, value, undefined),
  ];
}

export function uncheckedArgoMarks(application: JsonObject, objects: readonly JsonObject[]): Unchecked[] {
  return objects.flatMap((object) =>
    marksIn(object, "argocd.argoproj.io/").flatMap(([key, value]) => {
      if (key === "sync-options") return uncheckedOptions(value.split(","), application, object);
      return KNOWN_MARKS.includes(key)
        ? []
        : unmodelled(`argocd.argoproj.io/${key} on ${kindOf(object)}/${nameOf(object)}`);
    }),
  );
}

function uncheckedOptions(
  options: readonly string[],
  application: JsonObject,
  object: JsonObject | undefined,
): Unchecked[] {
  const subject = object ? `${kindOf(object)}/${nameOf(object)}` : toolNameOf(application);
  return options
    .map((option) => option.trim().split("="))
    .filter(([name = "", value]) => name !== "" && value !== "false" && !KNOWN_OPTIONS.includes(name))
    .map(([name = ""]) => unmodelled(`the sync option ${name} of ${subject}`));
}
