// Fills the placeholders of an ApplicationSet's template, or of one of its generators.
import { join } from "node:path";
import {
  isObject,
  objectAt,
  parseJson,
  stringAt,
  stringifyJson,
  stringsAt,
  type Json,
  type JsonObject,
} from "../../../../base/json";
import { objectValuesOf, readManifest } from "../../../../manifest/manifest-file";
import { DISK } from "../../../../system/files";
import { ChartRunner, HELD } from "../../../helm/render/chart-runner";
import { NotAtHand, ProgramFailure, SourceError, type Tools } from "../../../program";

/** Gives one copy of the value for each set of parameters. */
export type Filler = (value: JsonObject, sets: readonly JsonObject[]) => Promise<JsonObject[]>;

/** Keys are templates too. */
function mapStrings(value: Json, change: (text: string) => string): Json {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [change(key), mapStrings(child, change)]));
}

/** Without `goTemplate`, a parameter has one flat name, such as `path.basename`. An unknown placeholder stays. */
export const fillPlain: Filler = (value, sets) => {
  const fill = (text: string, parameters: JsonObject): string =>
    text.replace(/\{\{(.*?)\}\}/gs, (whole, name: string) => stringAt(parameters, name.trim()) ?? whole);
  return Promise.resolve(sets.map((parameters) => objectAt(mapStrings(value, (text) => fill(text, parameters)))));
};

/** Helm has the same engine and the same library of functions. Base64 carries each result past its YAML reader. */
const RENDERER = `{{- $all := list }}
{{- range $set := .Values.sets }}{{ $texts := list }}
{{- range $index := until (int $.Values.count) }}{{ $texts = append $texts (include (print "t" $index) $set | b64enc) }}{{ end }}
{{- $all = append $all $texts }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: filled}
data: {all: {{ toJson $all | quote }} }
`;

export function goFiller(options: readonly string[], tools: Tools): Filler {
  return async (value, sets) => {
    const texts: string[] = [];
    mapStrings(value, (text) => (text.includes("{{") && !texts.includes(text) && texts.push(text), text));
    if (texts.length === 0 || sets.length === 0) return sets.map(() => value);
    const heldChart = new Map([
      ["Chart.yaml", "{apiVersion: v2, name: template, version: 1.0.0}"],
      ["values.yaml", stringifyJson({ sets: [...sets], count: texts.length })],
      ["templates/_texts.tpl", texts.map((text, index) => `{{define "t${index}"}}${text}{{end}}`).join("")],
      ["templates/filled.yaml", RENDERER],
    ]);
    const upgrade = {
      disk: DISK,
      chart: join(HELD, "chart"),
      heldChart,
      release: "template",
      namespace: "default",
      values: [],
    };
    const output = await (await ChartRunner.open(upgrade, tools)).run({ command: ["template"] }).catch(explain);
    const all = parseJson(stringAt(objectValuesOf(readManifest(output))[0], "data", "all") ?? "[]");
    return sets.map((_, position) => {
      const filled = stringsAt(all, position).map((text) => Buffer.from(text, "base64").toString());
      const lacking = texts.find((_text, index) => filled[index]?.includes("<no value>"));
      if (lacking !== undefined && options.includes("missingkey=error"))
        throw new SourceError(
          `Its template ${stringifyJson(lacking)} uses a parameter that a generator does not give. Correct one of them.`,
        );
      return objectAt(mapStrings(value, (text) => filled[texts.indexOf(text)] ?? text));
    });
  };
}

function explain(error: unknown): never {
  if (!(error instanceof ProgramFailure)) throw error;
  const [, name] = error.find(/function "(normalize|slugify)" not defined/g)[0] ?? [];
  if (name !== undefined) throw new NotAtHand(`Fieldwise does not have Argo CD's template function ${name}.`);
  throw new SourceError(`Its Go template cannot be filled in. ${error.message}`);
}
