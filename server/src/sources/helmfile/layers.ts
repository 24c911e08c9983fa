// The values of one release of a helmfile, and the lines that give them.
import { arrayAt, dig, equal, isObject, objectAt, stringAt, stringifyJson, stringsAt } from "../../base/json";
import type { Json, JsonObject, Pointer } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { isWithin } from "../../fields/differences";
import { fitsOpaque, isCiphertext, isOpaqueText, mapTexts, OPAQUE } from "../../fields/opaque";
import { readTreeIfValid } from "../../manifest/edits";
import { splitDocuments } from "../../manifest/split";
import { shownPath } from "../../system/paths";
import { keysOfSetting } from "../helm/deploy-time";
import { mergeValues, valuesIn, type DeployTimeValue, type Feeder, type Setting } from "../helm/upgrade";
import { SourceError } from "../program";
import { regionsOf, sourceFileOf, type Changes, type Region, type SourceFile } from "../source-file";
import { leafPointers, siteAt, sitesIn, type Site } from "../trace/site";
import { ACTION, documentsOf } from "./state-files";

const ROLES = { values: { label: "the values file" }, helmfile: { label: "the helmfile" } };

/** One entry of a release's `values`, `secrets` or `set`. A trial render gives it other text for its file. */
export interface Layer<Content> {
  readonly sites: readonly Site[];
  contentWith(changed: Changes): Content;
}

/** helmfile refuses a values file that is not YAML, and so does Helm. */
function parsedValues(path: string, text: string): JsonObject {
  const isBlank = (document: string): boolean => !/^[ \t]*[^\s#]/m.test(document.replace(/^---/, ""));
  if (splitDocuments(text).some((one) => !isBlank(one.text) && !readTreeIfValid(one.text, one.dialect)))
    throw new SourceError(`The values in ${shownPath(path)} are not valid YAML. Correct that file.`);
  return valuesIn(sourceFileOf(path, text));
}

export function plainLayer(file: SourceFile): Layer<JsonObject> {
  return {
    sites: regionsOf(file).flatMap((region) => sitesIn(region, ROLES.values)),
    contentWith: (changed) => parsedValues(file.path, changed.get(file.path) ?? file.text),
  };
}

/** SOPS leaves the keys readable. Fieldwise never decrypts the values. */
export function secretsLayer(file: SourceFile): Layer<JsonObject> {
  const values = withValue(parsedValues(file.path, file.text), ["sops"], undefined);
  const opaque = objectAt(mapTexts(values, (text) => (isCiphertext(text) ? OPAQUE : text)));
  return { sites: [], contentWith: () => opaque };
}

export function templateLayer(file: SourceFile, output: string): Layer<JsonObject> {
  const roots = documentsOf(file).map((_, document) => ({ document, root: [] }));
  return writtenLayer(file, roots, parsedValues(file.path, output), ROLES.values);
}

/** A map or a `set` entry in the helmfile itself, under the release of this name. */
export function inlineLayer(file: SourceFile, release: string, key: string, content: JsonObject): Layer<JsonObject> {
  const fits = (written: Json | undefined, text: string): boolean =>
    typeof written === "string" && fitsOpaque(written.split(ACTION).join(OPAQUE), text);
  const isIt = (entry: Json): boolean =>
    key === "values"
      ? isObject(entry) && equal(Object.keys(entry).sort(), Object.keys(content).sort())
      : fits(dig(entry, "name"), stringAt(content, "name") ?? "");
  const roots = documentsOf(file).flatMap(({ root: { value } }, document) =>
    arrayAt(value, "releases").flatMap((written, index) =>
      arrayAt(written, key).flatMap((entry, position) =>
        fits(dig(written, "name"), release) && isIt(entry)
          ? { document, root: ["releases", index, key, position] }
          : [],
      ),
    ),
  );
  const layer = writtenLayer(file, roots.slice(0, 1), content, ROLES.helmfile);
  if (key === "values") return layer;
  const valueKey = String(keysOfSetting(stringAt(content, "name") ?? "").at(-1));
  return {
    ...layer,
    sites: layer.sites.filter((site) => site.key === "value").map((site) => ({ ...site, key: valueKey })),
  };
}

/** Values that helmfile made of a text. An edit of a value in that text is laid over them, with no new run of helmfile. */
function writtenLayer(
  file: SourceFile,
  roots: readonly { readonly document: number; readonly root: Pointer }[],
  content: JsonObject,
  role: Site["role"],
): Layer<JsonObject> {
  const documents = documentsOf(file);
  const leaves = roots.flatMap(({ document, root }) => {
    const region = documents[document];
    return (region ? leafPointers(region.root) : []).flatMap((pointer) => {
      const keys = pointer.slice(root.length);
      const [written, made] = [dig(region?.root.value, ...pointer), dig(content, ...keys)];
      const isComputed = typeof written === "string" && ACTION.test(written);
      // A line in a branch that was not taken gives nothing.
      const agrees = made !== undefined && (isComputed || textOf(written) === textOf(made));
      return region && isWithin(pointer, root) && agrees ? { region, document, pointer, keys, written } : [];
    });
  });
  return {
    sites: leaves.map(({ region, pointer }) => siteInTemplate(region, pointer, role)),
    contentWith(changed) {
      const text = changed.get(file.path);
      const edited = text === undefined ? undefined : documentsOf(sourceFileOf(file.path, text));
      return (edited ? leaves : []).reduce((values, { document, pointer, keys, written }) => {
        const now = dig(edited?.[document]?.root.value, ...pointer);
        return equal(now, written) ? values : withValue(values, keys, now);
      }, content);
    },
  };
}

function textOf(value: Json | undefined): string {
  return typeof value === "string" ? value : stringifyJson(value ?? null);
}

/** The region's text has its actions blanked, so only the part that an edit changes is taken from it. */
function siteInTemplate(region: Region, pointer: Pointer, role: Site["role"]): Site {
  const { text } = region.file;
  const blanked = text.slice(0, region.offset) + region.text + text.slice(region.offset + region.text.length);
  const site = siteAt(region, pointer, role);
  const rewrite: Site["rewrite"] = (value) => {
    const after = site.rewrite(value);
    if (after === undefined) return undefined;
    const { start, end } = site.span;
    let head = 0;
    while (head < start && blanked[head] === after[head]) head++;
    let tail = 0;
    while (tail < Math.min(blanked.length - end, after.length - head) && blanked.at(-1 - tail) === after.at(-1 - tail))
      tail++;
    return text.slice(0, head) + after.slice(head, after.length - tail) + text.slice(text.length - tail);
  };
  return { ...site, within: undefined, objectName: undefined, rewrite };
}

const SECRET_ADDRESS = new RegExp(String.raw`(secret)?ref\+[\w-]+://[^+\n]*\+?|${btoa(OPAQUE)}`, "g");

function withOpaqueSecrets(content: JsonObject): JsonObject {
  return objectAt(mapTexts(content, (text) => text.replace(SECRET_ADDRESS, OPAQUE)));
}

/** As helmfile passes an entry of `set` or `setString` to Helm. It leaves out one with an empty value. */
function settingOf(flag: string, entry: JsonObject, fileAt: (path: string) => string): Setting[] {
  const escaped = (text: string): string => text.replace(/[{},]/g, "\\$&");
  const [name, file, list] = [
    escaped(stringAt(entry, "name") ?? ""),
    stringAt(entry, "file"),
    stringsAt(entry, "values"),
  ];
  if (entry.value !== undefined) return [{ flag, argument: `${name}=${escaped(textOf(entry.value))}` }];
  if (file !== undefined) return [{ flag: "--set-file", argument: `${name}=${fileAt(file)}` }];
  return list.length > 0 ? [{ flag, argument: `${name}={${list.map(escaped).join()}}` }] : [];
}

export interface SetLayer extends Layer<JsonObject> {
  readonly flag: string;
}

/** `fileAt` resolves a path in the helmfile. */
export function feederOf(
  layers: readonly Layer<JsonObject>[],
  sets: readonly SetLayer[],
  fileAt: (path: string) => string,
): { feeder: Feeder; deployTime: DeployTimeValue[] } {
  const valuesWith = (changed: Changes): JsonObject =>
    withOpaqueSecrets(mergeValues(layers.map((layer) => layer.contentWith(changed))));
  const entriesWith = (changed: Changes): { flag: string; entry: JsonObject }[] =>
    sets.map((layer) => ({ flag: layer.flag, entry: withOpaqueSecrets(layer.contentWith(changed)) }));

  const entries = entriesWith(new Map()).map(({ entry }) => ({
    entry,
    keys: keysOfSetting(stringAt(entry, "name") ?? ""),
  }));
  const deployTime: DeployTimeValue[] = [];
  const noteOpaque = (values: Json, above: Pointer): void =>
    void mapTexts(values, (pattern, keys) => {
      const isOverridden = above.length === 0 && entries.some((set) => isWithin(keys, set.keys));
      if (isOpaqueText(pattern) && !isOverridden)
        deployTime.push({ keys: [...above, ...keys], pattern, isSecret: true });
      return pattern;
    });
  noteOpaque(valuesWith(new Map()), []);
  for (const { entry, keys } of entries) noteOpaque(entry.value ?? entry.values ?? null, keys);

  const feeder: Feeder = {
    sites: [...layers, ...sets].toReversed().flatMap(({ sites }) => sites),
    valuesWith: (changed) =>
      new Promise((resolve) =>
        resolve({
          values: valuesWith(changed),
          settings: entriesWith(changed).flatMap(({ flag, entry }) => settingOf(flag, entry, fileAt)),
        }),
      ),
  };
  return { feeder, deployTime };
}
