// One release of a helmfile, and the files that it comes from.
import { dirname } from "node:path";
import { arrayAt, stringAt, stringsAt } from "../../base/json";
import type { JsonObject } from "../../base/json";
import { SourceError } from "../program";
import { readSourceFile } from "../source-file";
import type { Place } from "../trace/rendering";
import { placeOfSite, wholeLine } from "../trace/site";
import { type Helmfile, type State, type Templates } from "./program";
import { filesMatching, helpersIn, stateFilesAt } from "./state-files";

/** One release, with what it shares with the others. */
export interface Release extends Templates {
  readonly helmfile: Helmfile;
  readonly states: readonly State[];
  /** Its own keys over those of helmDefaults. */
  readonly settings: JsonObject;
}

/** The release needs something that Fieldwise does not do. */
export class Unsupported extends SourceError {}

export function filesOfEntry({ disk }: Helmfile, state: State, release: JsonObject, entry: string): string[] {
  return filesMatching(disk, dirname(state.path), (stringAt(release, "valuesPathPrefix") ?? "") + entry);
}

/** The files from which helmfile works out the release. Its chart's are not among them. */
export function inputsOf({ helmfile, states, state, release, environment }: Release): string[] {
  const { disk } = helmfile;
  const named = (holder: State, entries: readonly string[]): string[] =>
    entries.flatMap((entry) => filesMatching(disk, dirname(holder.path), entry));
  // Any file that includes others may have included this one.
  const shared = states
    .filter((other) => other === state || arrayAt(other.value, "helmfiles").length > 0)
    .flatMap((holder) => [
      holder.path,
      holder.path.replace(/\.ya?ml(\.gotmpl)?$/, ".lock"),
      ...helpersIn(disk, dirname(holder.path)),
      ...named(holder, [...stringsAt(holder.value, "bases"), ...stringsAt(holder.value, "values")]),
      ...named(holder, stringsAt(holder.value, "environments", environment, "values")),
      ...arrayAt(holder.value, "helmfiles").flatMap((sub) => named(holder, stringsAt(sub, "values"))),
    ]);
  const own = ["values", "secrets"]
    .flatMap((key) => stringsAt(release, key))
    .flatMap((entry) => filesOfEntry(helmfile, state, release, entry));
  const ofSettings = named(
    state,
    arrayAt(release, "set").flatMap((entry) => stringAt(entry, "file") ?? []),
  );
  return [...new Set([state.path, ...stateFilesAt(disk, helmfile.path), ...shared, ...own, ...ofSettings])];
}

/** The line with the release's name, if its file spells that out. */
export function placeOf({ helmfile, state, release }: Release): Place {
  const file = readSourceFile(helmfile.disk, state.path);
  const named = [...file.text.matchAll(/\bname: *["']?([\w.-]+)/g)].find(([, name]) => name === release.name);
  return placeOfSite({
    file,
    span: wholeLine(file, file.lines.at(named?.index ?? 0).line),
    role: { label: "the helmfile" },
  });
}
