// Flux decrypts with SOPS, and Fieldwise never does, so each encrypted value becomes opaque.
import { resolve } from "node:path";
import { arrayAt, isObject, objectAt, stringsAt, type Json, type JsonObject } from "../../../../base/json";
import { mapValues, withValue } from "../../../../base/json-edits";
import { isEmptyCollection } from "../../../../base/zero-values";
import { nameOf } from "../../../../fields/identity";
import { isCiphertext, isEncrypted, isOpaqueText, mapTexts, OPAQUE } from "../../../../fields/opaque";
import { isSecretKind } from "../../../../fields/secret";
import { withStringDataStored } from "../../../../predict/stored/rewrites";
import type { Kustomization } from "../../../kustomize/kustomization";
import { readSourceFile } from "../../../source-file";

const MAC = /\bmac"?\s*[:=]\s*"?ENC\[|^sops_mac=/m;

/** Stand-ins for the encrypted files that the layers generate Secrets from. */
export function opaqueGeneratorFiles(layers: readonly Kustomization[]): [path: string, text: string][] {
  return layers.flatMap(({ disk, folder, region }) =>
    arrayAt(region?.root.value, "secretGenerator").flatMap((generator) =>
      (["envs", "files"] as const).flatMap((key) =>
        stringsAt(generator, key).flatMap((entry): [string, string][] => {
          const { path, text } = readSourceFile(disk, resolve(folder, entry.slice(entry.indexOf("=") + 1)));
          if (!MAC.test(text)) return [];
          return [[path, key === "files" ? OPAQUE : text.replace(/^sops_.*\n?/gm, "").replace(/ENC\[.*\]/g, OPAQUE)]];
        }),
      ),
    ),
  );
}

/** The names that kustomize has ended with a hash of such stand-ins, and so not with the one that Flux gets. */
export function namesHashedFromOpaque(objects: readonly JsonObject[]): string[] {
  return objects
    .filter((object) => isSecretKind(object) && Object.values(objectAt(object, "data")).some(encodesOpaque))
    .map(nameOf)
    .filter((name) => /-[2456789bcdfghkmt]{10}$/.test(name));
}

function encodesOpaque(value: Json): boolean {
  return typeof value === "string" && isOpaqueText(Buffer.from(value, "base64").toString());
}

export function asDecrypted(object: JsonObject): JsonObject {
  const plain = isEncrypted(object) ? withValue(object, ["sops"], undefined) : object;
  return objectAt(mapTexts(plain, (text) => (isCiphertext(text) ? OPAQUE : text)));
}

/** A Secret as it is stored: `stringData` is part of `data`, and a value that is partly opaque is so as a whole. */
export function asStoredSecret(object: JsonObject): JsonObject {
  const { stringData = {}, data = {} } = object;
  const isWellFormed = isObject(stringData) && Object.values(stringData).every((value) => typeof value === "string");
  if (!isSecretKind(object) || !isWellFormed || !isObject(data)) return object;
  const stored = withStringDataStored(object);
  const masked = mapValues(objectAt(stored, "data"), (value) =>
    isOpaqueText(value) || encodesOpaque(value) ? OPAQUE : value,
  );
  return isEmptyCollection(masked) ? stored : { ...stored, data: masked };
}
