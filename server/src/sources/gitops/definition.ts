import { dig, objectAt, stringAt, stringifyJson, type Json, type JsonObject, type Pointer } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { once } from "../../base/memo";
import { kindOf, nameOf, namespaceOf, qualifiedName, typeOf } from "../../fields/identity";
import { objectsOf, objectValuesOf, type ManifestFile } from "../../manifest/manifest-file";
import { sha256 } from "../../system/digest";
import type { Files } from "../../system/files";
import { includesPath } from "../../system/paths";
import { SourceError } from "../program";
import type { Definition } from "../source";
import { readChanged, regionsOf, sourceFileOf, type Changes, type Region } from "../source-file";
import type { Place } from "../trace/rendering";
import { kindSitesAmong, placeOfSite, settingIn, sitesIn, spanIn, type Rewrite, type Site } from "../trace/site";

export function keyOf(object: JsonObject): string {
  return keyOfReference(referenceTo(object));
}

/** For the id of a source, which holds on to its definitions' lines. An id may be logged, and the values may be secret. */
export function digestOf(disk: Files, ...definitions: readonly Definition[]): string {
  const stateOf = (one: Definition): Json => [
    one.value.spec ?? null,
    one.value.data ?? null,
    one.files().map((path) => `${path} ${disk.stat(path)?.stamp ?? ""}`),
  ];
  return sha256(stringifyJson(definitions.map(stateOf)));
}

/** Where a finding stands that belongs to the definition as a whole. One that is in no file is named in place of a file. */
export function placeOrName(definition: Definition): Place {
  const { value } = definition;
  const file = sourceFileOf(`${kindOf(value)} ${qualifiedName(value)}`, "");
  return definition.place() ?? placeOfSite({ file, span: { start: 0, end: 0 }, role: roleOf(value) });
}

export function liveDefinition(value: JsonObject): Definition {
  return { value, place: () => undefined, files: () => [], sites: () => [], again: () => Promise.resolve(value) };
}

function roleOf(object: JsonObject): { label: string } {
  return { label: `the ${stringAt(object, "kind") ?? "object"}` };
}

function placeIn(region: Region, object: JsonObject): Place {
  return placeOfSite({ file: region.file, span: spanIn(region, ["metadata", "name"]), role: roleOf(object) });
}

/** An object as one document spells it out. `namespace` is for one that names none. */
export function writtenDefinition(disk: Files, region: Region, namespace: string): Definition {
  const { path } = region.file;
  const placed = ({ root }: Region): JsonObject => {
    const object = objectAt(root.value);
    return { ...object, metadata: { namespace, ...objectAt(object, "metadata") } };
  };
  const value = placed(region);
  return {
    value,
    place: () => placeIn(region, value),
    files: () => [path],
    sites: () => sitesIn(region, roleOf(value)),
    setting: (pointer, wanted) => [settingIn(region, withValue(value, pointer, wanted), pointer)],
    again: (changed) =>
      Promise.resolve().then(() => twinOf(value, regionsOf(readChanged(disk, path, changed)).map(placed))),
  };
}

/** What made some objects, which may define further deploys. */
export interface Maker {
  readonly manifest: ManifestFile;
  readonly place: Place | undefined;
  /** The last writer first. */
  sites(): readonly Site[];
  /** Whether the site stands in a document that is one whole object, and so bears on no other. */
  isInObject(site: Site): boolean;
  /** The files that bear on an object which starts from this file, or from none. */
  filesAround(file: string | undefined): readonly string[];
  render(changed: Changes): Promise<ManifestFile>;
  /** The ways to make one field of the object that starts from `document` as it is in `wanted`. */
  setting?(document: Region, wanted: JsonObject, pointer: Pointer): Rewrite[];
}

export function builtDefinitions(maker: Maker): Definition[] {
  return objectsOf(maker.manifest).map(({ value }) => {
    const document = once(() => documentOf(value, maker));
    const files = once(() => [...new Set(maker.filesAround(document()?.file.path))]);
    return {
      value,
      place: () => {
        const region = document();
        return region ? placeIn(region, value) : maker.place;
      },
      files,
      sites: once(() => maker.sites().filter((site) => !maker.isInObject(site) || site.within?.region === document())),
      setting: (pointer, wanted) => {
        const region = document();
        return (region && maker.setting?.(region, withValue(value, pointer, wanted), pointer)) ?? [];
      },
      again: async (changed) => {
        if (![...changed.keys()].some((path) => includesPath(files(), path))) return value;
        return twinOf(value, objectValuesOf(await maker.render(changed)));
      },
    };
  });
}

/** The document of the object's kind whose name, or else whose longest name, the built name holds. */
function documentOf(object: JsonObject, maker: Maker): Region | undefined {
  const name = nameOf(object);
  const documents = kindSitesAmong(maker.sites(), kindOf(object)).flatMap((site) =>
    maker.isInObject(site) && site.within ? [site.within.region] : [],
  );
  const score = ({ root: { value } }: Region): number => {
    const written = nameOf(value);
    if (!name.includes(written)) return written.includes("${") ? 1 : 0;
    // Folders for several namespaces may each hold an object of this name.
    const sameSpec = Object.entries(objectAt(value, "spec")).filter(([key, own]) => own === dig(object, "spec", key));
    return 1000 * written.length + sameSpec.length + Number(namespaceOf(objectAt(value)) === namespaceOf(object));
  };
  return documents.filter((region) => score(region) > 0).sort((a, b) => score(b) - score(a))[0];
}

export function twinOf(object: JsonObject, others: readonly JsonObject[]): JsonObject {
  const twin = others.find((other) => keyOf(other) === keyOf(object));
  if (!twin) throw new SourceError(`The files no longer define ${qualifiedName(object)}.`);
  return twin;
}

/** One object, whichever version it is written in. `type` is as `groupKindOf` gives it. */
export interface Reference {
  readonly type: string;
  readonly namespace: string;
  readonly name: string;
}

export function keyOfReference({ type, namespace, name }: Reference): string {
  return `${type} ${namespace}/${name}`;
}

export function referenceTo(object: JsonObject): Reference {
  return { type: typeOf(object), namespace: namespaceOf(object), name: nameOf(object) };
}
