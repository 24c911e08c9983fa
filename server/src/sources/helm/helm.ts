import { isAbsolute, resolve } from "node:path";
import { listOf, quoted } from "../../base/wording";
import { isFile, type Files } from "../../system/files";
import { SourceError } from "../program";
import type { Source } from "../source";
import type { SourceFlag, SourceKind } from "../source-kind";
import { DECLARED_RELEASE } from "./declared";
import { ChartIndex } from "./find/chart-index";
import { ValuesFiles } from "./find/values-files";
import type { HelmFlags } from "./flags";
import { releaseSource } from "./release";
import type { ChartReference } from "./render/remote-chart";
import { storedReleases } from "./stored-releases";
import { isUrl, type Setting, type Upgrade } from "./upgrade";

/** For the help. All of Helm's flags are taken out of the command line before Fieldwise reads its own. */
const MAIN_FLAGS: readonly SourceFlag[] = [
  { syntax: "--release <name>", description: "the name of the release" },
  { syntax: "--values <file>", description: "a values file; -f means the same" },
  { syntax: "--set <key=value>", description: "set values" },
  { syntax: "--set-string <key=value>", description: "set values as strings" },
  { syntax: "--set-json <key=json>", description: "set values as JSON" },
  { syntax: "--set-file <key=file>", description: "set values from files" },
  { syntax: "--set-literal <key=value>", description: "set one string exactly as written" },
  { syntax: "--repo <url>", description: "the repository to fetch the chart from; --version chooses the version" },
  { syntax: "--devel", description: "also fetch development versions" },
  { syntax: "--plain-http", description: "fetch from a registry without TLS" },
  { syntax: "--reuse-values", description: "keep the release's values and its old defaults" },
  { syntax: "--reset-values", description: "drop the release's values" },
  { syntax: "--reset-then-reuse-values", description: "keep the release's values, with the new defaults" },
  { syntax: "--server-side <true|false|auto>", description: "how Helm applies; auto follows the last revision" },
  { syntax: "--take-ownership", description: "adopt objects that do not belong to the release" },
  { syntax: "--skip-crds", description: "leave out the crds folder in a first install" },
  { syntax: "--create-namespace", description: "create the namespace in a first install" },
];

export const HELM: SourceKind<HelmFlags & ReleasesFlags> = {
  key: "helm",
  markerNames: ["Chart.yaml"],
  declared: DECLARED_RELEASE,
  usage: { flag: "--helm", argument: "CHART" },
  flags: [
    { syntax: "--helm <chart>", description: "predict helm upgrade --install of a folder, .tgz, REPO/NAME or URL" },
    ...MAIN_FLAGS.map((flag) => ({ ...flag, group: "With --helm, which takes every flag of helm upgrade:" })),
  ],
  fromFlags(flags, namespace, disk): Source[] {
    const { helm, release, forceConflicts } = flags;
    if (flags.releases) return [releasesOf(flags, namespace, disk)];
    if (helm === undefined) {
      const stray = MAIN_FLAGS.map(({ syntax }) => syntax.replace(/ .*/, "")).filter((name) => isGiven(flags, name));
      if (stray.length === 0) return [];
      throw new SourceError(`Helm's flags require --helm CHART. Add it, or leave out ${listOf(stray)}.`);
    }
    if (release === undefined)
      throw new SourceError('--helm needs the name of the release. Add --release NAME; "helm list" shows them.');
    if (!/^[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?$/.test(release))
      throw new SourceError(
        `Helm does not accept ${quoted(release)} as the name of a release. Use at most 53 lowercase letters, digits, dots and hyphens.`,
      );
    const { action, reuseFlags, renderFlags, takeOwnership, skipCrds, skipHooks, createNamespace } = flags;
    const upgrade: Upgrade = {
      ...{ disk, release, namespace, action, reuseFlags, renderFlags, forceConflicts },
      ...{ takeOwnership, skipCrds, skipHooks, createNamespace, buildsDependencies: flags.buildsDependencies },
      ...chartNamed(disk, helm, flags.fetchFlags),
      values: (flags.values ?? []).flatMap((argument) => valuesFilesIn(disk, argument)),
      settings: settingsOf(flags),
      serverSide: serverSideOf(flags),
    };
    return [releaseSource(upgrade, true)];
  },
  index: (roots, disk) => new ChartIndex(disk, new ValuesFiles(disk.saved ?? disk, roots)),
};

export interface ReleasesFlags {
  readonly releases?: boolean;
  readonly allNamespaces?: boolean;
}

function releasesOf(flags: HelmFlags & ReleasesFlags, namespace: string, disk: Files): Source {
  if (flags.helm ?? flags.release ?? flags.values?.[0] ?? flags.settings?.[0])
    throw new SourceError("--releases checks what each release has stored, so it takes no chart, name or values.");
  const { forceConflicts, allNamespaces } = flags;
  return storedReleases(allNamespaces ? undefined : namespace, {
    disk,
    serverSide: serverSideOf(flags),
    forceConflicts,
  });
}

function isGiven(flags: HelmFlags, name: string): boolean {
  const key = name.slice(2).replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
  return flags[key as keyof HelmFlags] !== undefined;
}

/** As for Helm, a path that exists wins over a chart of that name in a repository. */
function chartNamed(disk: Files, name: string, fetchFlags: readonly string[] = []): ChartReference {
  const isPath = disk.stat(name) !== undefined || isAbsolute(name) || name.startsWith(".") || !name.includes("/");
  const hasRepository = fetchFlags.some((flag) => flag.startsWith("--repo="));
  return isPath && !hasRepository ? { chart: resolve(name) } : { chart: name, fetchFlags };
}

/** As for Helm, commas separate files. A file that has one in its path needs no quotes here. */
function valuesFilesIn(disk: Files, argument: string): string[] {
  const quotedWhole = /^"((?:[^"]|"")*)"$/.exec(argument)?.[1]?.replaceAll('""', '"');
  const files = isFile(disk, argument) ? [argument] : quotedWhole === undefined ? argument.split(",") : [quotedWhole];
  return files.map((file) => (file === "-" || isUrl(file) ? file : resolve(file)));
}

const FROM_PIPE = /=(-|\/dev\/(stdin|fd\/\d+)|\/proc\/self\/fd\/\d+)(,|$)/;

function settingsOf({ settings = [] }: HelmFlags): readonly Setting[] {
  // Helm is run more than once, and a pipe gives its text only to the first run.
  if (settings.some(({ flag, argument }) => flag === "--set-file" && FROM_PIPE.test(argument)))
    throw new SourceError("--set-file cannot read from a pipe here. Name a file, or pass the value with -f.");
  return settings;
}

function serverSideOf({ serverSide, clientSide }: HelmFlags): Upgrade["serverSide"] {
  if (serverSide === undefined) return undefined;
  if (clientSide) throw new SourceError("--client-side means --server-side=false. Give only one of the two.");
  if (serverSide === "true" || serverSide === "false" || serverSide === "auto") return serverSide;
  throw new SourceError(`--server-side takes true, false or auto, not ${quoted(serverSide)}.`);
}
