// Sets a field in an overlay's own files, so that the base which other overlays share stays as it is.
import { arrayAt, dig, isObject, stringAt, type JsonObject, type Pointer } from "../../base/json";
import { sortedBy } from "../../base/groups";
import { kindOf, nameOf } from "../../fields/identity";
import { blockYaml } from "../../manifest/write-value";
import { includesPath, isInside } from "../../system/paths";
import { regionsAt, type Region } from "../source-file";
import { fragmentOf, leafPointers, lastKey, settingIn, type Rewrite } from "../trace/site";
import { filesOf } from "./kustomization";
import type { Recipe } from "./recipe";
import { regionsInText } from "./sites";

/** Whether the overlay takes the file from outside its own folder. */
export function isInBase({ folder, layers }: Recipe, file: string): boolean {
  return !isInside(file, folder) && includesPath(filesOf(layers), file);
}

export interface WantedField {
  /** The object as it should come out. */
  readonly object: JsonObject;
  readonly pointer: Pointer;
  /** Its name before any prefix or suffix. */
  readonly writtenName: string;
  readonly isNew?: boolean;
}

/** The ways to do it, the plainest first: in a patch that exists, in a new one, and in a new JSON patch. */
export function patchesFor(recipe: Recipe, { object, pointer, writtenName, isNew }: WantedField): Rewrite[] {
  const [top] = recipe.layers;
  const region = top?.region;
  if (!top || !region) return [];
  const kind = kindOf(object);
  const inline = leafPointers(region.root).filter((at) => lastKey(at) === "patch");
  const existing = [
    ...top.patches.filter((path) => !isInBase(recipe, path)).flatMap((path) => regionsAt(top.disk, path)),
    ...inline.flatMap((at) => regionsInText(region, at)),
  ].filter(({ root: { value } }) => kindOf(value) === kind && nameOf(object).includes(nameOf(value)));
  const [nearest] = sortedBy(existing.toReversed(), ({ root }) => -nameOf(root.value).length);

  const fragment = fragmentOf(object, pointer);
  const { metadata, ...content } = isObject(fragment) ? fragment : {};
  const head = { apiVersion: stringAt(object, "apiVersion") ?? "", kind };
  const merging = { ...head, metadata: { name: writtenName, ...(isObject(metadata) && metadata) }, ...content };
  const path = pointer.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
  const operation = { op: isNew ? "add" : "replace", path, value: dig(object, ...pointer) ?? null };
  return [
    ...(nearest ? [settingIn(nearest, object, pointer)] : []),
    ...[merging, [operation]].map((patch) =>
      withPatch(region, { target: { kind, name: writtenName }, patch: blockYaml(patch) }),
    ),
  ];
}

function withPatch(kustomization: Region, entry: JsonObject): Rewrite {
  const patches = [...arrayAt(kustomization.root.value, "patches"), entry];
  return settingIn(kustomization, { patches }, ["patches", patches.length - 1]);
}
