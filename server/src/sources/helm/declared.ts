// A release as `.fieldwise.yaml` declares it.
import { quoted } from "../../base/wording";
import { isFile, type Files } from "../../system/files";
import type { DeclarableKind, Declaration, Fault } from "../declaration";
import { isChart } from "./chart";
import { declaredValue } from "./deploy-time";
import { helmDefaultsIn } from "./flags";
import { releaseSource } from "./release";
import { referenceTo, type ChartReference } from "./render/remote-chart";
import { isUrl } from "./upgrade";

export const DECLARED_RELEASE: DeclarableKind = {
  keys: ["release", "values", "set", "deployTime", "repo", "version", "plainHttp"],
  isRemote,
  defaultsIn: helmDefaultsIn,
  faultsOf(declaration, disk): Fault[] {
    const { kind, release, values } = declaration;
    const chartFault = faultOfChart(declaration, disk);
    if (chartFault) return [chartFault];
    if (release === "")
      return [{ pointer: [kind], problem: 'A "helm" entry needs the name of its release. Add "release".' }];
    return values.flatMap((file, index) =>
      isFile(disk, file) ? [] : { pointer: ["values", index], path: file, problem: "does not exist" },
    );
  },
  sourceOf(declaration, namespace, disk) {
    const { release, values, set, deployTime, place } = declaration;
    return releaseSource({
      ...{ disk, release, namespace, values, ...chartOf(declaration) },
      settings: set.map((argument) => ({ flag: "--set", argument })),
      deployTime: deployTime.map(declaredValue),
      place: isRemote(declaration) ? place : undefined,
    });
  },
};

function isRemote({ written, repo }: Declaration): boolean {
  return repo !== undefined || isUrl(written);
}

function faultOfChart(declaration: Declaration, disk: Files): Fault | undefined {
  const { kind, path, written, repo, version } = declaration;
  if (repo !== undefined && (!isUrl(repo) || isUrl(written)))
    return {
      pointer: ["repo"],
      problem: '"repo" must be the URL of a chart repository, with the chart\'s name in "helm".',
    };
  if (isRemote(declaration)) return undefined;
  if (version !== undefined)
    return {
      pointer: ["version"],
      problem: `"version" is for a chart that is fetched, but ${quoted(written)} is a path. Add "repo", or remove "version".`,
    };
  return isChart(disk, path) || isFile(disk, path)
    ? undefined
    : { pointer: [kind], path, problem: "contains no Chart.yaml" };
}

function chartOf(declaration: Declaration): ChartReference {
  const { path, written, repo, version, plainHttp: isPlainHttp } = declaration;
  if (!isRemote(declaration)) return { chart: path };
  return referenceTo({ repository: repo ?? written, name: repo === undefined ? "" : written, version, isPlainHttp });
}
