// What the text of a helmfile tells without running helmfile.
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import { objectAt } from "../../base/json";
import { filesBelow, isFile, isFolder, type Files } from "../../system/files";
import { displayPath } from "../../system/paths";
import { readSourceFile, regionsOf, type Region, type SourceFile } from "../source-file";

export const USUAL_NAMES = ["helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d"];

export function isHelmfile(path: string): boolean {
  return /^helmfile.*\.ya?ml(\.gotmpl)?$/.test(basename(path)) || basename(dirname(path)) === "helmfile.d";
}

export function isTemplate(path: string): boolean {
  return path.endsWith(".gotmpl");
}

/** The file, or those that helmfile reads from a folder. */
export function stateFilesAt(disk: Files, path: string): string[] {
  if (!isFolder(disk, path)) return [path];
  return disk.list(path).flatMap(({ name }) => (/\.ya?ml(\.gotmpl)?$/.test(name) ? join(path, name) : []));
}

/** The files that a path in a helmfile stands for, which may be a pattern. */
export function filesMatching(disk: Files, folder: string, written: string): string[] {
  const { base, glob, isGlob } = picomatch.scan(written);
  if (!isGlob) return [resolve(folder, written)];
  const [top, matches] = [resolve(folder, base), picomatch(glob, { dot: true })];
  return filesBelow(disk, top, "search").filter((file) => matches(displayPath(file, top)));
}

/** The templates that helmfile loads along with any other of the folder. */
export function helpersIn(disk: Files, folder: string): string[] {
  return disk
    .list(folder)
    .map(({ name }) => join(folder, name))
    .filter((path) => /^_.*\.tpl$/.test(basename(path)) && isFile(disk, path));
}

/** Stands for an action in a value. It reads as a variable, so no fix writes over it. */
export const ACTION = /\$\{_*/;

/** The documents of a template, as far as they are YAML once each action is blanked. Every offset stays. */
export function documentsOf(file: SourceFile): Region[] {
  const blanked = file.text
    .replace(/\{\{(?:`[^`]*`|"(?:[^"\\\n]|\\.)*"|[^`"])*?\}\}/g, (action) => `$@${action.slice(2).replace(/./g, "_")}`)
    .replace(/^[ \t]*(\$@|_)(\$@|[_ \t])*$/gm, (line) => " ".repeat(line.length))
    // In a map on one line, a brace would end the value.
    .replace(/^.*\$@.*$/gm, (line) => line.replaceAll("$@", /[{[]/.test(line) && !/["']/.test(line) ? "__" : "${"));
  return regionsOf({ ...file, text: blanked }).map((region) => ({ ...region, file }));
}

/** The environments that a helmfile, or a file beside it, defines by name. */
export function environmentsOf(disk: Files, helmfile: string): string[] {
  const folder = isFolder(disk, helmfile) ? helmfile : dirname(helmfile);
  const names = filesBelow(disk, folder, "search")
    .filter((path) => /\.ya?ml(\.gotmpl)?$/.test(path))
    .map((path) => readSourceFile(disk, path))
    .filter(({ text }) => /^environments:/m.test(text))
    .flatMap(documentsOf)
    .flatMap(({ root }) => Object.keys(objectAt(root.value, "environments")));
  return [...new Set(names)].filter((name) => !ACTION.test(name));
}
