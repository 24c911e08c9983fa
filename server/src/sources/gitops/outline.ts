import { arrayAt, dig, stringAt, stringifyJson, type Json } from "../../base/json";
import { once } from "../../base/memo";
import { nameOf, type Identity } from "../../fields/identity";
import { objectsOf, readManifest } from "../../manifest/manifest-file";
import { remoteIn, type Kustomization } from "../kustomize/kustomization";
import type { Outline } from "../source";
import { readSourceFile } from "../source-file";

/** With these, a kustomization makes objects that no file spells out, or may give one another kind or name. */
const UNFORESEEABLE_KEYS = ["helmCharts", "helmChartInflationGenerator", "generators", "transformers", "replacements"];
const RENAMING_PATCH = /allow(Name|Kind)Change|\/(metadata\/name|metadata|kind|apiVersion)(?![\w/])/;
const KIND_FROM_VARIABLE = /\bkind["']?\s*:\s*["']?\w*\$/;
const GENERATORS: Readonly<Record<string, string>> = { ConfigMap: "configMapGenerator", Secret: "secretGenerator" };

/** An object as a file or a reference names it. */
export type NamedKind = Pick<Identity, "kind" | "name">;

/** `patches` are those that the controller adds. Undefined where only a build can tell. */
export function outlineOfLayers(layers: readonly Kustomization[], patches: Json): Outline | undefined {
  const textsOf = (key: "patches" | "resources"): string[] =>
    layers.flatMap((layer) => layer[key].map((path) => readSourceFile(layer.disk, path).text));
  const editingTexts = [stringifyJson(patches), ...layers.map(({ file }) => file.text), ...textsOf("patches")];
  if (!layers.every(isForeseeable) || editingTexts.some((text) => RENAMING_PATCH.test(text))) return undefined;
  const texts = textsOf("resources");
  if (texts.some((text) => KIND_FROM_VARIABLE.test(text))) return undefined;
  const resources = texts.map((text) => ({ text, objects: once(() => objectsIn(text)) }));
  return {
    mayHold(kind, name) {
      // A build may add a prefix or a suffix to a name, or fill in a variable.
      const fits = (written: string): boolean => name === undefined || name.includes(written) || written.includes("$");
      const generators = layers.flatMap(({ region }) => arrayAt(region?.root.value, GENERATORS[kind] ?? ""));
      if (generators.some((generator) => fits(stringAt(generator, "name") ?? ""))) return true;
      return resources.some(
        ({ text, objects }) =>
          text.includes(kind) && (objects()?.some((one) => one.kind === kind && fits(one.name)) ?? true),
      );
    },
    mentions: (word) => [...texts, ...editingTexts].some((text) => text.includes(word)),
  };
}

function isForeseeable(layer: Kustomization): boolean {
  return (
    UNFORESEEABLE_KEYS.every((key) => dig(layer.region?.root.value, key) === undefined) && remoteIn(layer).length === 0
  );
}

/** Undefined if not all of the text reads as objects. */
function objectsIn(text: string): NamedKind[] | undefined {
  const manifest = readManifest(text);
  const objects = objectsOf(manifest).map(({ kind, value }) => ({ kind, name: nameOf(value) }));
  const isWhole = manifest.role === "manifest" && objects.length === manifest.entries.length;
  return isWhole && !objects.some(({ kind }) => kind.endsWith("List")) ? objects : undefined;
}

/** `texts` are a chart's own files and all that gives it values. Undefined where only a render can tell. */
export function outlineOfChart(texts: readonly string[]): Outline | undefined {
  const kinds = texts.flatMap((text) =>
    Array.from(text.matchAll(/\bkind[\\"']*\s*:[\s\\"']*(\w+|\{\{)/g), ([, kind]) => kind),
  );
  if (kinds.includes("{{")) return undefined;
  return { mayHold: (kind) => kinds.includes(kind), mentions: (word) => texts.some((text) => text.includes(word)) };
}
