import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { causeOf } from "../../../base/errors";
import { dig, stringifyJson, type JsonObject } from "../../../base/json";
import { OPAQUE } from "../../../fields/opaque";
import { isFile, readPipe, type Files } from "../../../system/files";
import { isInside, shownPath } from "../../../system/paths";
import { runProgram } from "../../../system/program";
import { inScratchCopy } from "../../../system/scratch-copy";
import { asSourceError, filesToCopy, outputOf, SourceError, type Tools } from "../../program";
import { filesOfChart, isChart } from "../chart";
import { spellSetting, standInSettings } from "../deploy-time";
import { isUrl, valueLeaves, valuesArgument, type Upgrade } from "../upgrade";
import { buildDependencies } from "./dependencies";
import { fetchChart } from "./remote-chart";
import { safeTextsOfUpgrade } from "./safe-texts";

/** Names for what is held in memory. Such a file exists only in the temporary copy of one run. */
export const HELD = resolve("/held");
const HELD_CHART = join(HELD, "chart");
const DRIVER_VALUES = join(HELD, "inline-values.yaml");

/** One run of helm on the chart. */
export interface HelmRun {
  /** The command and its own flags. */
  readonly command: readonly string[];
  /** Other text for some files of the chart or its values. */
  readonly changed?: ReadonlyMap<string, string>;
  /** A stand-in for the API server. */
  readonly server?: { readonly address: string; readonly kubeVersion: string };
  /** Leaves out all values but the chart's defaults. */
  readonly onlyDefaults?: boolean;
  /** Gives opaque values another stand-in, to see which fields depend on them. */
  readonly variesOpaque?: boolean;
  /** The same for the values that are set at deploy time. */
  readonly variesDeployTime?: boolean;
}

/** Runs helm on one chart with its values. What can be fetched or read only once is held in memory. */
export class ChartRunner {
  private constructor(
    readonly upgrade: Upgrade,
    private readonly tools: Tools,
    private readonly chart: string,
    private readonly values: readonly string[],
    private readonly held: ReadonlyMap<string, string | Buffer>,
  ) {}

  static async open(upgrade: Upgrade, tools: Tools): Promise<ChartRunner> {
    const { disk } = upgrade;
    const builds = upgrade.buildsDependencies && isChart(disk, upgrade.chart);
    const added = builds ? await buildDependencies(disk, upgrade.chart, { ...tools, fetchCharts: true }) : undefined;
    const held = new Map<string, string | Buffer>(added ?? upgrade.addedFiles);
    const hold = (name: string, content: string | Buffer): string => {
      held.set(join(HELD, name), content);
      return join(HELD, name);
    };
    const given = upgrade.heldChart ?? (upgrade.fetchFlags && (await fetchChart(upgrade, tools)));
    if (given && !Buffer.isBuffer(given)) for (const [path, content] of given) hold(join("chart", path), content);
    const chart = !given
      ? existingChart(disk, upgrade.chart)
      : Buffer.isBuffer(given)
        ? hold("chart.tgz", given)
        : HELD_CHART;
    const values: string[] = [];
    for (const [index, file] of upgrade.values.entries())
      values.push(
        isUrl(file) || isFile(disk, file) ? file : hold(`piped-values-${index + 1}.yaml`, await pipedValues(file)),
      );
    for (const file of disk.isAltered ? [...upgrade.values, ...(given ? [] : filesOfChart(disk, chart))] : [])
      if (disk.isAltered?.(file) && isFile(disk, file)) held.set(file, disk.bytes(file));
    const stored = upgrade.stored?.setAtDeployTime ?? {};
    if (Object.keys(stored).length > 0) values.push(hold("stored-values.yaml", stringifyJson(stored)));
    return new ChartRunner(added ? { ...upgrade, addedFiles: added } : upgrade, tools, chart, values, held);
  }

  async run({ command, changed = new Map(), server, onlyDefaults, ...varying }: HelmRun): Promise<string> {
    const { variesOpaque, variesDeployTime } = varying;
    const { release, namespace, settings = [], renderFlags = [], stored, driver, feeder = driver } = this.upgrade;
    const driven = await feeder?.valuesWith(changed);
    const varied = (text: string): string => (variesOpaque && driver ? text.replaceAll(OPAQUE, `${OPAQUE}0000`) : text);
    const inline = driven ? [[DRIVER_VALUES, varied(stringifyJson(driven.values))] as const] : [];
    return this.withFiles(new Map([...changed, ...inline]), (pathOf) => {
      const valueFlags = [
        ...[...this.values, ...inline.map(([path]) => path)].map((file) => `--values=${valuesArgument(pathOf(file))}`),
        ...[...settings, ...(driven?.settings ?? []), ...standInSettings(this.upgrade, variesDeployTime)].map(
          ({ flag, argument }) => `${flag}=${varied(argument)}`,
        ),
        ...wholeNumberFlags(stored?.setAtDeployTime ?? {}),
      ];
      const flags = [`--namespace=${namespace}`, ...renderFlags, ...(onlyDefaults ? [] : valueFlags)];
      return this.helm([...command, ...flags, "--", release, pathOf(this.chart)], server);
    });
  }

  /** The text of the chart's defaults, or of its crds folders, those of disabled subcharts included. */
  show(part: "values" | "crds"): Promise<string> {
    return this.withFiles(new Map(), (pathOf) => this.helm(["show", part, "--", pathOf(this.chart)]));
  }

  private async helm(args: readonly string[], server?: HelmRun["server"]): Promise<string> {
    const { paths, env, signal } = this.tools;
    const safeTexts = (): string[] => [server?.kubeVersion ?? "", ...safeTextsOfUpgrade(this.upgrade)];
    const confined = { env: server ? confinedTo(server.address, env) : env, signal };
    return outputOf(await runProgram(paths.helm ?? "helm", args, confined, "render the chart"), safeTexts);
  }

  /** Copies no more than it must, so that most runs need no temporary folder. */
  private withFiles<T>(
    changed: ReadonlyMap<string, string>,
    work: (pathOf: (path: string) => string) => Promise<T>,
  ): Promise<T> {
    const { disk } = this.upgrade;
    const texts = new Map([...this.held, ...changed]);
    if (texts.size === 0) return work((path) => path);
    const changesChart = isChart(disk, this.chart) && [...texts.keys()].some((path) => isInside(path, this.chart));
    const files = new Set([...texts.keys(), ...(changesChart ? filesOfChart(disk, this.chart) : [])]);
    const isCopied = (path: string): boolean =>
      files.has(path) || path === HELD_CHART || (changesChart && path === this.chart);
    return inScratchCopy(filesToCopy(disk, [...files], texts), (copyOf) =>
      work((path) => (isCopied(path) ? copyOf(path) : path)),
    ).catch(asSourceError);
  }
}

/** An environment in which helm has no credentials, and knows no cluster but the stand-in. */
function confinedTo(server: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const others = Object.entries(env).filter(([name]) => !/^(HELM_KUBE|KUBERNETES_SERVICE_)/.test(name));
  return {
    ...Object.fromEntries(others),
    KUBECONFIG: devNull,
    KUBECACHEDIR: devNull,
    HELM_KUBEAPISERVER: server,
    HELM_DRIVER: "secret",
    HELM_QPS: "10000",
    HELM_BURST_LIMIT: "10000",
  };
}

/** From a file Helm reads every number as a float, and would print the tag 20260101 as 2.0260101e+07. */
function wholeNumberFlags(values: JsonObject): string[] {
  return valueLeaves(values).flatMap((keys) => {
    const value = dig(values, ...keys);
    return typeof value === "bigint" || Number.isSafeInteger(value)
      ? [`--set=${spellSetting(keys)}=${stringifyJson(value ?? 0)}`]
      : [];
  });
}

function existingChart(disk: Files, path: string): string {
  if (isChart(disk, path) || isFile(disk, path)) return path;
  const problem = disk.stat(path) ? "contains no Chart.yaml" : "does not exist";
  throw new SourceError(`${shownPath(path)} ${problem}. Name a chart's folder, a .tgz, REPO/NAME or a URL.`);
}

async function pipedValues(file: string): Promise<Buffer> {
  try {
    return await readPipe(file);
  } catch (error) {
    const shown = shownPath(file);
    throw new SourceError(`Cannot read the values file ${shown} (${causeOf(error)}). Check the path.`);
  }
}
