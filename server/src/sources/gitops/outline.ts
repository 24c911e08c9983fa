import { resolve } from "node:path";
import { arrayAt, objectAt, stringAt, stringifyJson, stringsAt, type Json } from "../../base/json";
import { once } from "../../base/once";
import { nameOf } from "../../cluster/reply-shapes";
import { readManifest } from "../../manifest/manifest-file";
import { DISK } from "../../system/files";
import type { Kustomization } from "../kustomize/kustomization";
import { readSourceFile } from "../source-file";
import { objectsOf } from "../trace/prober";

/** With these, a kustomization makes objects that no file spells out, or may give one another kind or name. */
const UNFORESEEABLE_KEYS = ["helmCharts", "helmChartInflationGenerator", "generators", "transformers", "replacements"];
const RENAMING_PATCH = /allow(Name|Kind)Change|\/(metadata\/name|metadata|kind|apiVersion)(?![\w/])/;
const KIND_FROM_VARIABLE = /\bkind["']?\s*:\s*["']?\w*\$/;
const GENERATORS: Readonly<Record<string, string>> = { ConfigMap: "configMapGenerator", Secret: "secretGenerator" };

interface Written {
  readonly kind: string;
  readonly name: string;
}

interface ResourceFile {
  readonly text: string;
  /** Undefined if not all of it reads as objects. */
  readonly objects: () => readonly Written[] | undefined;
}

/** What the files of a source tell about its objects without a build. In doubt, it says that an object may be there. */
export class Outline {
  private constructor(
    private readonly resources: readonly ResourceFile[],
    private readonly kustomizations: readonly Json[],
    /** The kustomizations and the patches. */
    private readonly editingTexts: readonly string[],
  ) {}

  /** `patches` are those that the controller adds. Undefined where only a build can tell. */
  static of(layers: readonly Kustomization[], patches: Json): Outline | undefined {
    const textOf = (path: string): string => readSourceFile(DISK, path).text;
    const editingTexts = [
      stringifyJson(patches),
      ...layers.flatMap((layer) => [layer.file.text, ...layer.patches.map(textOf)]),
    ];
    if (!layers.every(isForeseeable) || editingTexts.some((text) => RENAMING_PATCH.test(text))) return undefined;
    const texts = layers.flatMap(({ resources }) => resources.map(textOf));
    if (texts.some((text) => KIND_FROM_VARIABLE.test(text))) return undefined;
    return new Outline(
      texts.map((text) => ({ text, objects: once(() => objectsIn(text)) })),
      layers.flatMap(({ region }) => (region ? [region.root.value] : [])),
      editingTexts,
    );
  }

  /** Whether a build may give an object of this kind and, if one is given, of this name. */
  mayHold(kind: string, name?: string): boolean {
    // A build may add a prefix or a suffix to a name, or fill in a variable.
    const fits = (written: string): boolean => name === undefined || name.includes(written) || written.includes("$");
    const generators = this.kustomizations.flatMap((one) => arrayAt(one, GENERATORS[kind] ?? ""));
    if (generators.some((generator) => fits(stringAt(generator, "name") ?? ""))) return true;
    return this.resources.some(
      ({ text, objects }) =>
        text.includes(kind) && (objects()?.some((one) => one.kind === kind && fits(one.name)) ?? true),
    );
  }

  mentions(word: string): boolean {
    return [...this.resources.map(({ text }) => text), ...this.editingTexts].some((text) => text.includes(word));
  }
}

/** A reference that is not on disk is a remote base, or a mistake. */
function isForeseeable({ folder, region }: Kustomization): boolean {
  const value = objectAt(region?.root.value);
  const references = ["resources", "bases", "components"].flatMap((key) => stringsAt(value, key));
  return (
    UNFORESEEABLE_KEYS.every((key) => value[key] === undefined) &&
    references.every((path) => DISK.stat(resolve(folder, path)) !== undefined)
  );
}

function objectsIn(text: string): Written[] | undefined {
  const manifest = readManifest(text);
  const objects = objectsOf(manifest).map(({ kind, value }) => ({ kind, name: nameOf(value) }));
  const isWhole = manifest.role === "manifest" && objects.length === manifest.entries.length;
  return isWhole && !objects.some(({ kind }) => kind.endsWith("List")) ? objects : undefined;
}
