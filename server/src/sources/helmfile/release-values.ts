// Finds the layers of a release's values.
import { dirname, resolve } from "node:path";
import { arrayAt, objectAt, stringAt, stringifyJson, stringsAt } from "../../base/json";
import { plainText } from "../../base/wording";
import { isFile } from "../../system/files";
import { isUrl } from "../helm/upgrade";
import { SourceError } from "../program";
import { readSourceFile, type SourceFile } from "../source-file";
import { filesOfEntry, inputsOf, Unsupported, type Release } from "./release";
import { isTemplate } from "./state-files";
import { feederOf, inlineLayer, plainLayer, secretsLayer, templateLayer } from "./layers";

export function valuesOf(
  { helmfile, state, release, settings, files }: Release,
  outputs: readonly string[],
): ReturnType<typeof feederOf> {
  const { disk } = helmfile;
  const [own, name] = [readSourceFile(disk, state.path), stringAt(release, "name") ?? ""];
  const mayBeMissing = /^(Warn|Info|Debug)$/.test(
    stringAt(settings, "missingFileHandler") ?? stringAt(state.value, "missingFileHandler") ?? "",
  );
  const read = (entry: string): SourceFile[] => {
    if (isUrl(entry) || entry.includes("::"))
      throw new Unsupported("It takes values from another repository. Copy them into this one.");
    const found = filesOfEntry(helmfile, state, release, entry).filter((file) => isFile(disk, file));
    if (found.length === 0 && !mayBeMissing)
      throw new SourceError(plainText(`Its values file ${entry} does not exist. Check the path.`));
    return found.map((file) => readSourceFile(disk, file));
  };
  const layers = arrayAt(release, "values").flatMap((entry) =>
    typeof entry !== "string"
      ? inlineLayer(own, name, "values", objectAt(entry))
      : read(entry).map((file) =>
          isTemplate(file.path) ? templateLayer(file, outputs[files.indexOf(file.path)] ?? "") : plainLayer(file),
        ),
  );
  const sets = Object.entries({ set: "--set", setString: "--set-string" }).flatMap(([key, flag]) =>
    arrayAt(release, key).map((entry) => ({ ...inlineLayer(own, name, key, objectAt(entry)), flag })),
  );
  const secrets = stringsAt(release, "secrets").flatMap(read).map(secretsLayer);
  return feederOf([...layers, ...secrets], sets, (path) => resolve(dirname(state.path), path));
}

export function usesSecretStore(one: Release, outputs: readonly string[]): boolean {
  const { helmfile, state, release } = one;
  const textsOf = (files: readonly string[]): string =>
    files.map((file) => readSourceFile(helmfile.disk, file).text).join();
  const own = stringsAt(release, "values").flatMap((entry) => filesOfEntry(helmfile, state, release, entry));
  return (
    arrayAt(release, "secrets").length > 0 ||
    /ref\+[\w-]+:/.test([stringifyJson(release), ...outputs, textsOf(own)].join()) ||
    textsOf(inputsOf(one)).includes("fetchSecretValue")
  );
}
