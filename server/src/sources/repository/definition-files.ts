import { isObject, stringAt, type Json } from "../../fields/json";
import { writtenDefinition, type Definition } from "../controllers/definition";
import { readSourceFile, regionsOf, statOf } from "../disk";
import { chartOf } from "../helm/chart";
import { PathMap } from "../paths";

export const MENTIONS_CONTROLLER = /fluxcd\.io\/v|argoproj\.io\/v/;

interface Scanned {
  readonly stamp: string;
  readonly definitions: readonly Definition[];
}

/** Finds the objects of Flux and Argo CD that files spell out. A file is read again only once it has changed. */
export class DefinitionFiles {
  private readonly scanned = new PathMap<Scanned>();

  in(files: readonly string[]): Definition[] {
    return files.filter((path) => /\.(ya?ml|json)$/.test(path)).flatMap((path) => this.scan(path));
  }

  private scan(path: string): readonly Definition[] {
    const { mtimeMs = 0, size = 0 } = statOf(path) ?? {};
    const stamp = `${mtimeMs} ${size}`;
    const known = this.scanned.get(path);
    if (known?.stamp === stamp) return known.definitions;
    const file = readSourceFile(path);
    // A template may be valid YAML by chance.
    const regions = MENTIONS_CONTROLLER.test(file.text) && chartOf(path) === undefined ? regionsOf(file) : [];
    const definitions = regions
      .filter(({ root }) => isOfController(root.value))
      .map((region) => writtenDefinition(region, usualNamespaceOf(region.root.value)));
    this.scanned.set(path, { stamp, definitions });
    return definitions;
  }
}

function isOfController(value: Json): boolean {
  return isObject(value) && isObject(value.spec) && MENTIONS_CONTROLLER.test(stringAt(value, "apiVersion") ?? "");
}

function usualNamespaceOf(value: Json): string {
  return stringAt(value, "apiVersion")?.startsWith("argoproj.io/") ? "argocd" : "flux-system";
}
