import { isAbsolute, resolve } from "node:path";
import { listOf, quoted } from "../../base/wording";
import { isFile, type Files } from "../../system/files";
import type { Fault } from "../declaration";
import { SourceError } from "../program";
import type { Source } from "../source";
import type { SourceFlag, SourceKind } from "../source-kind";
import { isChart } from "./chart";
import { ChartIndex } from "./find/chart-index";
import { ValuesFiles } from "./find/values-files";
import { releaseSource } from "./release";
import { isUrl, type Setting, type Upgrade } from "./upgrade";

export interface HelmFlags extends Pick<Upgrade, "takeOwnership" | "skipCrds" | "createNamespace"> {
  readonly helm?: string;
  readonly release?: string;
  readonly values?: readonly string[];
  readonly set?: readonly string[];
  readonly setString?: readonly string[];
  readonly setJson?: readonly string[];
  readonly setFile?: readonly string[];
  readonly setLiteral?: readonly string[];
  readonly version?: string;
  readonly repo?: string;
  readonly devel?: boolean;
  readonly plainHttp?: boolean;
  readonly reuseValues?: boolean;
  readonly resetValues?: boolean;
  readonly resetThenReuseValues?: boolean;
  readonly serverSide?: string;

  /** Flags of the commands themselves, which Helm has rules about. */
  readonly forceConflicts?: boolean;
  readonly clientSide?: boolean;
}

const HELM_ONLY_FLAGS: readonly SourceFlag[] = [
  { syntax: "--release <name>", description: "the name of the release" },
  { syntax: "--values <file>", description: "a values file", repeatable: true, short: "-f" },
  { syntax: "--set <key=value>", description: "set values", repeatable: true },
  { syntax: "--set-string <key=value>", description: "set values as strings", repeatable: true },
  { syntax: "--set-json <key=json>", description: "set values as JSON", repeatable: true },
  { syntax: "--set-file <key=file>", description: "set values from files", repeatable: true },
  { syntax: "--set-literal <key=value>", description: "set one string exactly as written", repeatable: true },
  { syntax: "--version <constraint>", description: "the version of a chart to fetch", onlyWithKind: true },
  { syntax: "--repo <url>", description: "the repository to fetch the chart from" },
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

export const HELM: SourceKind<HelmFlags> = {
  key: "helm",
  markerNames: ["Chart.yaml"],
  declared: {
    keys: ["release", "values", "set"],
    faultsOf({ kind, path, release, values }, disk): Fault[] {
      if (!isChart(disk, path) && !isFile(disk, path))
        return [{ pointer: [kind], path, problem: "contains no Chart.yaml" }];
      if (release === "")
        return [{ pointer: [kind], problem: 'A "helm" entry needs the name of its release. Add "release".' }];
      return values.flatMap((file, index) =>
        isFile(disk, file) ? [] : { pointer: ["values", index], path: file, problem: "does not exist" },
      );
    },
    sourceOf: ({ path, release, values, set }, namespace, disk) =>
      releaseSource({ disk, chart: path, release, namespace, values, settings: settingsOf({ set }) }),
  },
  usage: { flag: "--helm", argument: "CHART" },
  flags: [
    {
      syntax: "--helm <chart>",
      description:
        "predict helm upgrade --install of a folder, .tgz, REPO/NAME or URL; -f and --version then mean what they mean to Helm",
    },
    ...HELM_ONLY_FLAGS.map((flag) => ({ ...flag, group: "With --helm, as for helm upgrade:" })),
  ],
  fromFlags(flags, namespace, disk): Source[] {
    const { helm, release } = flags;
    if (helm === undefined) {
      const stray = HELM_ONLY_FLAGS.map(({ syntax }) => syntax.replace(/ .*/, "")).filter((name) =>
        isGiven(flags, name),
      );
      if (stray.length === 0) return [];
      throw new SourceError(`Helm's flags require --helm CHART. Add it, or leave out ${listOf(stray)}.`);
    }
    if (release === undefined)
      throw new SourceError('--helm needs the name of the release. Add --release NAME; "helm list" shows them.');
    if (!/^[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?$/.test(release))
      throw new SourceError(
        `Helm does not accept ${quoted(release)} as the name of a release. Use at most 53 lowercase letters, digits, dots and hyphens.`,
      );
    const upgrade: Upgrade = {
      disk,
      ...chartNamed(disk, helm, flags),
      release,
      namespace,
      values: (flags.values ?? []).flatMap((argument) => valuesFilesIn(disk, argument)),
      settings: settingsOf(flags),
      reuseFlags: ["--reuse-values", "--reset-values", "--reset-then-reuse-values"].filter((name) =>
        isGiven(flags, name),
      ),
      serverSide: serverSideOf(flags),
      forceConflicts: flags.forceConflicts,
      takeOwnership: flags.takeOwnership,
      skipCrds: flags.skipCrds,
      createNamespace: flags.createNamespace,
    };
    return [releaseSource(upgrade, true)];
  },
  index: (roots, disk) => new ChartIndex(disk, new ValuesFiles(disk, roots)),
};

function isGiven(flags: HelmFlags, name: string): boolean {
  const key = name.slice(2).replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
  return flags[key as keyof HelmFlags] !== undefined;
}

/** As for Helm, a path that exists wins over a chart of that name in a repository. */
function chartNamed(disk: Files, name: string, flags: HelmFlags): Pick<Upgrade, "chart" | "fetchFlags"> {
  const { version, repo, devel, plainHttp } = flags;
  const isPath = disk.stat(name) !== undefined || isAbsolute(name) || name.startsWith(".") || !name.includes("/");
  if (repo === undefined && isPath) return { chart: resolve(name) };
  const fetchFlags = [
    ...(repo === undefined ? [] : [`--repo=${repo}`]),
    ...(version === undefined ? [] : [`--version=${version}`]),
    ...(devel ? ["--devel"] : []),
    ...(plainHttp ? ["--plain-http"] : []),
  ];
  return { chart: name, fetchFlags };
}

/** As for Helm, commas separate files. A file that has one in its path needs no quotes here. */
function valuesFilesIn(disk: Files, argument: string): string[] {
  const quotedWhole = /^"((?:[^"]|"")*)"$/.exec(argument)?.[1]?.replaceAll('""', '"');
  const files = isFile(disk, argument) ? [argument] : quotedWhole === undefined ? argument.split(",") : [quotedWhole];
  return files.map((file) => (file === "-" || isUrl(file) ? file : resolve(file)));
}

function settingsOf({ set, setString, setJson, setFile, setLiteral }: HelmFlags): Setting[] {
  // Helm is run more than once, and a pipe gives its text only to the first run.
  if (setFile?.some((argument) => /=(-|\/dev\/(stdin|fd\/\d+)|\/proc\/self\/fd\/\d+)(,|$)/.test(argument)))
    throw new SourceError("--set-file cannot read from a pipe here. Name a file, or pass the value with -f.");
  const byFlag = { set, "set-string": setString, "set-json": setJson, "set-file": setFile, "set-literal": setLiteral };
  return Object.entries(byFlag).flatMap(([name, given = []]) =>
    given.map((argument) => ({ flag: `--${name}`, argument })),
  );
}

function serverSideOf({ serverSide, clientSide }: HelmFlags): Upgrade["serverSide"] {
  if (serverSide === undefined) return undefined;
  if (clientSide) throw new SourceError("--client-side means --server-side=false. Give only one of the two.");
  if (serverSide === "true" || serverSide === "false" || serverSide === "auto") return serverSide;
  throw new SourceError(`--server-side takes true, false or auto, not ${quoted(serverSide)}.`);
}
