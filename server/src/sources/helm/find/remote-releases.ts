// A repository may hold only the values of someone else's chart. Helm's record names that chart and its version, but not
// where it came from. That is looked for in the repository's scripts and notes.
import { stringAt, type JsonObject } from "../../../base/json";
import { attempt, ClusterError } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import type { Files } from "../../../system/files";
import { displayPath, includesPath } from "../../../system/paths";
import { readSourceFile, type SourceFile } from "../../source-file";
import { chartFoldersAmong, chartName } from "../chart";
import { currentEntries, RecordStore } from "../record/record";
import { entryOf } from "../release";
import { withoutCredentials } from "../render/remote-chart";
import { valuesIn } from "../upgrade";
import { ValuesFiles } from "./values-files";
import { matchValues } from "./values-match";

export interface RemoteRelease {
  readonly entry: JsonObject;
  /** The file that says where the chart comes from. Without one, the entry's `repo` is left to fill in. */
  readonly namedIn?: string;
}

interface Search {
  readonly disk: Files;
  readonly root: string;
  readonly files: readonly string[];
  /** Whether no source reads the file. */
  readonly isFree: (file: string) => boolean;
}

const NOTES = /(\.(md|sh|bash|ps1|mk|txt|ya?ml)|Makefile|[jJ]ustfile)$/;

/** The releases of other people's charts whose stored values come from files that no source reads. */
export async function remoteReleasesAmong(
  { disk, root, files, isFree }: Search,
  reader: ClusterReader,
  env: NodeJS.ProcessEnv,
): Promise<RemoteRelease[]> {
  const store = RecordStore.open(reader, env);
  if (typeof store === "string") return [];
  const everywhere = await attempt(store.entries(undefined));
  const entries =
    everywhere instanceof ClusterError ? await attempt(store.entries(reader.origin.namespace)) : everywhere;
  const own = chartFoldersAmong(files).map((chart) => chartName(disk, chart));
  const valuesFiles = new ValuesFiles(disk, [root]);
  const notes = files
    .filter((file) => NOTES.test(file))
    .map((file) => readSourceFile(disk, file))
    .filter(({ text }) => text.includes("helm "));
  const found = (entries instanceof ClusterError ? [] : currentEntries(entries)).map(
    async (one): Promise<RemoteRelease[]> => {
      const revision = await attempt(store.read(one));
      if (revision instanceof ClusterError) return [];
      const [name = "", version = ""] = ["name", "version"].map((key) => stringAt(revision.chart.metadata, key));
      const candidates = valuesFiles
        .candidatesFor(root, Object.keys(revision.values))
        .filter((path) => isFree(path) && includesPath(files, path))
        .map((path) => {
          const words =
            displayPath(path, root)
              .toLowerCase()
              .match(/[a-z0-9]+/g) ?? [];
          const affinity = [one.release, one.namespace, name].filter((hint) =>
            displayPath(path, root).includes(hint),
          ).length;
          return {
            path,
            words,
            affinity,
            versions: [{ values: valuesIn(readSourceFile(disk, path)), isLaterEdit: false }] as const,
          };
        });
      const { files: values, ...stored } = matchValues(revision.values, candidates);
      if (values.length === 0 || own.includes(name)) return [];
      const origin = originOf(name, notes);
      const keys = entryOf({ release: one.release, namespace: revision.namespace, values, stored }, root);
      return [{ entry: { helm: name, ...(origin?.keys ?? { repo: "URL" }), version, ...keys }, namedIn: origin?.file }];
    },
  );
  return (await Promise.all(found)).flat();
}

function originOf(chart: string, notes: readonly SourceFile[]): { keys: JsonObject; file: string } | undefined {
  const all = notes.map(({ text }) => text).join("\n");
  const isUsed = (alias: string): boolean => all.split(/[\s"'`]+/).includes(`${alias}/${chart}`);
  for (const { path: file, text } of notes) {
    const address = text.match(/oci:\/\/[\w./:-]+/g)?.find((one) => one.endsWith(`/${chart}`));
    if (address !== undefined) return { keys: { helm: address }, file };
    const commands = text.replace(/\\\r?\n/g, " ");
    const added = [...commands.matchAll(/helm repo add (?:--\S+ +)*([\w.-]+) +["']?(https?:[^\s"'`$]+)/g)];
    const direct = commands.split("\n").find((line) => line.includes("--repo") && line.split(/\s+/).includes(chart));
    const repo =
      added.find(([, alias = ""]) => isUsed(alias))?.[2] ??
      /--repo[= ]+["']?(https?:[^\s"'`$]+)/.exec(direct ?? "")?.[1];
    if (repo !== undefined) return { keys: { repo: withoutCredentials(repo) }, file };
  }
  return undefined;
}
