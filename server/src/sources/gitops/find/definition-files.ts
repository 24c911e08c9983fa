import { tried } from "../../../base/errors";
import { isObject, stringAt, type Json } from "../../../base/json";
import type { Files } from "../../../system/files";
import { coveredBy, PathMap } from "../../../system/paths";
import { readUnlessDescription } from "../../files/api-descriptions";
import { chartOf } from "../../helm/chart";
import type { Definition } from "../../source";
import { regionsAt } from "../../source-file";
import type { DiskChange } from "../../source-kind";
import { writtenDefinition } from "../definition";

export const MENTIONS_CONTROLLER = /fluxcd\.io\/v|argoproj\.io\/v/;

interface Scanned {
  readonly stamp: string;
  isInDoubt: boolean;
  readonly definitions: readonly Definition[];
}

/** Finds the objects of Flux and Argo CD that files spell out. A file is read again only once it may have changed. */
export class DefinitionFiles {
  private readonly scanned = new PathMap<Scanned>();

  in(disk: Files, files: readonly string[]): Definition[] {
    return files.filter((path) => /\.(ya?ml|json)$/.test(path)).flatMap((path) => this.scan(disk, path));
  }

  /** As the file was when it was last read. */
  holdsAny(path: string): boolean {
    return (this.scanned.get(path)?.definitions.length ?? 0) > 0;
  }

  forget({ paths, mayBeMore }: DiskChange): void {
    const isChanged = coveredBy(paths);
    // Most changes are edits of known files, and then thousands of others need no look.
    const areEdits = !mayBeMore && paths.every((path) => this.scanned.has(path));
    for (const path of areEdits ? paths : Array.from(this.scanned, ([file]) => file)) {
      const known = this.scanned.get(path);
      if (known) known.isInDoubt ||= mayBeMore || isChanged(path);
    }
  }

  private scan(disk: Files, path: string): readonly Definition[] {
    const known = this.scanned.get(path);
    if (known && !known.isInDoubt) return known.definitions;
    const stamp = disk.stat(path)?.stamp ?? "";
    if (known) known.isInDoubt = false;
    if (known?.stamp === stamp) return known.definitions;
    const text = tried(() => readUnlessDescription(disk, path)) ?? "";
    // A template may be valid YAML by chance.
    const mayDefine = MENTIONS_CONTROLLER.test(text) && chartOf(disk, path) === undefined;
    const definitions = (mayDefine ? regionsAt(disk, path) : [])
      .filter(({ root }) => isOfController(root.value))
      .map((region) => writtenDefinition(disk, region, usualNamespaceOf(region.root.value)));
    this.scanned.set(path, { stamp, isInDoubt: false, definitions });
    return definitions;
  }
}

function isOfController(value: Json): boolean {
  return isObject(value) && isObject(value.spec) && MENTIONS_CONTROLLER.test(stringAt(value, "apiVersion") ?? "");
}

function usualNamespaceOf(value: Json): string {
  return stringAt(value, "apiVersion")?.startsWith("argoproj.io/") ? "argocd" : "flux-system";
}
