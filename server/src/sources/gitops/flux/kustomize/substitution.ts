import { field, stringAt, stringifyJson, type JsonObject } from "../../../../base/json";
import { nameOf } from "../../../../fields/identity";
import { OPAQUE } from "../../../../fields/opaque";
import type { ManifestObject } from "../../../../manifest/document";
import { objectsOf, readManifest, type ManifestFile } from "../../../../manifest/manifest-file";
import { SourceError } from "../../../program";
import type { Changes } from "../../../source-file";
import { hasPolicy } from "../marks";
import { dataOf, type Referenced } from "../references";
import type { KustomizationSpec } from "../specs";
import { BadSubstitution, substitute, type Variables } from "./envsubst";

/** Undefined where Flux substitutes nothing. */
export async function variablesOf(
  postBuild: KustomizationSpec["postBuild"],
  referenced: readonly Referenced[],
  changed: Changes,
): Promise<Variables | undefined> {
  const fromObjects = await Promise.all(referenced.map((one) => dataOf(one, changed)));
  const layers = [...fromObjects, postBuild.substitute];
  const hasAny = layers.some((layer) => layer === undefined || Object.keys(layer).length > 0);
  if (!hasAny && postBuild.substituteStrategy !== "Always") return undefined;
  return (name) => {
    // A Secret whose keys are not known may set any variable.
    const index = layers.findLastIndex((layer) => layer === undefined || field(layer, name) !== undefined);
    if (index < 0) return undefined;
    const value = field(layers[index], name) ?? OPAQUE;
    return (stringAt(value) ?? stringifyJson(value)).replaceAll("\n", "");
  };
}

export interface SubstitutedManifest {
  readonly manifest: ManifestFile;
  /** Each variable without a value, with the first object that uses it. */
  readonly unset: ReadonlyMap<string, JsonObject>;
}

/** Flux substitutes in the text of each built object, and reads the result again. */
export function substituteIn(built: ManifestFile, variables: Variables): SubstitutedManifest {
  const unset = new Map<string, JsonObject>();
  const objects = objectsOf(built);
  const texts = objects.map((object) => {
    const { text } = object.document;
    if (!text.includes("$") || hasPolicy(object.value, "substitute", "disabled")) return text;
    try {
      const substituted = substitute(text, variables);
      for (const name of substituted.unset) if (!unset.has(name)) unset.set(name, object.value);
      const isReadable = readManifest(substituted.text).entries.every(({ entry }) => entry.type === "object");
      if (isReadable) return substituted.text;
      throw refusal(object, "is not valid YAML once its variables are filled in. Put quotes into the variable's value");
    } catch (error) {
      if (!(error instanceof BadSubstitution)) throw error;
      throw refusal(object, "has a ${...} that Flux cannot read. Write $${...} for text that is not a variable");
    }
  });
  return { manifest: readManifest(texts.map(asDocument).join(""), built), unset };
}

function asDocument(text: string): string {
  return `${text.startsWith("---") ? "" : "---\n"}${text}${text.endsWith("\n") ? "" : "\n"}`;
}

function refusal({ kind, value }: ManifestObject, problem: string): SourceError {
  return new SourceError(
    `${kind}/${nameOf(value)} ${problem}, or label the object kustomize.toolkit.fluxcd.io/substitute: disabled.`,
  );
}
