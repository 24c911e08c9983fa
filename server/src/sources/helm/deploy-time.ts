// Values that are not known until the deploy. A chart is rendered with a stand-in for each, and again with another one,
// which shows the fields that depend on them.
import { join } from "node:path";
import { dig, stringifyJson, type Json, type JsonObject, type Pointer } from "../../base/json";
import { isCredentialName } from "../../fields/credentials";
import { fitsOpaque, mapTexts, OPAQUE } from "../../fields/opaque";
import { readSourceFile } from "../source-file";
import { mergeValues, valuesIn, type DeployTimeValue, type Setting, type Upgrade } from "./upgrade";

/** Reads a key as `--set` takes it, such as `env[0].value` or `labels.a\.b`. */
export function keysOfSetting(text: string): Pointer {
  return Array.from(text.matchAll(/\[(\d+)\]|((?:\\.|[^.[\\])+)/g), ([, index, key = ""]) =>
    index === undefined ? key.replace(/\\(.)/g, "$1") : Number(index),
  );
}

export function spellSetting(keys: Pointer): string {
  const parts = keys.map((key) => (typeof key === "number" ? `[${key}]` : `.${key.replace(/[\\.,=[\]]/g, "\\$&")}`));
  return parts.join("").slice(1);
}

export function declaredValue(key: string): DeployTimeValue {
  return { keys: keysOfSetting(key), pattern: OPAQUE, isSecret: isCredentialName(key) };
}

/** The last deploy's value is the best stand-in, since it has the right type and gives the live objects. */
export function withStandIns(upgrade: Upgrade, deployed: JsonObject | undefined): Upgrade {
  const { disk, chart, values, deployTime } = upgrade;
  if (!deployTime?.length) return upgrade;
  const written = mergeValues(
    [join(chart, "values.yaml"), ...values].map((file) => valuesIn(readSourceFile(disk, file))),
  );
  const standInFor = ({ keys, pattern }: DeployTimeValue): Json => {
    const [last, usual] = [dig(deployed, ...keys), dig(written, ...keys)];
    if (last !== undefined && last !== null && (pattern === OPAQUE || fitsOpaque(pattern, textOf(last)))) return last;
    return typeof usual === "number" || typeof usual === "boolean" ? usual : pattern;
  };
  return { ...upgrade, deployTime: deployTime.map((value) => ({ ...value, standIn: standInFor(value) })) };
}

export function standInSettings({ deployTime = [] }: Upgrade, isVaried = false): Setting[] {
  return deployTime.map(({ keys, pattern, standIn = pattern }) => {
    const value = isVaried ? another(standIn) : standIn;
    // Through JSON, Helm would read a whole number as a float.
    const flag = typeof value === "string" ? "--set-literal" : typeof value === "object" ? "--set-json" : "--set";
    return { flag, argument: `${spellSetting(keys)}=${textOf(value)}` };
  });
}

function textOf(value: Json): string {
  return typeof value === "string" ? value : stringifyJson(value);
}

/** A value of the same form. Every digit changes, since a chart may use only the start of a commit's hash. */
function another(value: Json): Json {
  if (typeof value === "boolean") return !value;
  if (typeof value === "number" || typeof value === "bigint") return Number(value) + 1;
  const shifted = (text: string): string =>
    text.replace(/sha\d+:|\d/g, (part) => (part.length > 1 ? part : String((Number(part) % 9) + 1)));
  return mapTexts(value, (text) => (shifted(text) === text ? `${text}0` : shifted(text)));
}
