import { dig, objectAt, stringAt, type JsonObject } from "../../../../base/json";
import { fillOpaque, isOpaqueText, mapTexts, OPAQUE } from "../../../../fields/opaque";
import { textsIn } from "../../../../fields/secret";
import { mergeValues, valuesIn, type Setting } from "../../../helm/upgrade";
import { SourceError } from "../../../program";
import { sourceFileOf, type Changes } from "../../../source-file";
import { dataOf, type Referenced } from "../references";
import { decodeHelmRelease } from "../specs";

export interface ReleaseValues {
  readonly values: JsonObject;
  readonly settings: readonly Setting[];
  /** Whether a whole file of values comes from something that cannot be read. */
  readonly hasUnreadFile: boolean;
}

/** `valuesFrom` in order, then `spec.values`. An entry with a `targetPath` beats them all. */
export async function valuesOfRelease(
  owner: JsonObject,
  referenced: readonly Referenced[],
  changed: Changes,
): Promise<ReleaseValues> {
  const files: JsonObject[] = [];
  const settings: Setting[] = [];
  let hasUnreadFile = false;
  for (const one of referenced) {
    const { kind, name, valuesKey: key = "values.yaml", targetPath, literal = false } = one.entry;
    const data = await dataOf(one, changed);
    const text = data ? stringAt(data, key) : OPAQUE;
    if (text === undefined)
      throw new SourceError(`Its ${kind} ${name} has no key ${key}. Add that key, or correct valuesKey.`);
    if (targetPath !== undefined) settings.push(settingOf(targetPath, text, literal));
    else if (text === OPAQUE) hasUnreadFile = true;
    else files.push(valuesIn(sourceFileOf(key, text)));
  }
  return { values: mergeValues([...files, decodeHelmRelease(owner).spec.values]), settings, hasUnreadFile };
}

function settingOf(path: string, text: string, isLiteral: boolean): Setting {
  if (isLiteral) return { flag: "--set-literal", argument: `${path}=${text}` };
  const unquoted = /^(["'])(.*)\1$/s.exec(text)?.[2];
  return { flag: unquoted === undefined ? "--set" : "--set-string", argument: `${path}=${unquoted ?? text}` };
}

/**
 * The values with what the release's record adds to them, which is what an unread file holds. Its texts become opaque.
 * Its switches and numbers stay, since they decide which objects the chart renders.
 */
export function withRecordedRest(known: JsonObject, recorded: JsonObject): JsonObject {
  return mergeValues([objectAt(mapTexts(recorded, (text) => (text === "" ? text : OPAQUE))), known]);
}

/** The texts that the record holds where these values are opaque. */
export function recordedSecrets(values: JsonObject, recorded: JsonObject): string[] {
  const { pointers, value } = fillOpaque(values, recorded);
  return pointers.flatMap((pointer) => textsIn(dig(value, ...pointer))).filter((text) => !isOpaqueText(text));
}
