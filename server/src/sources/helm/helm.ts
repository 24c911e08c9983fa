import { resolve } from "node:path";
import { isFile } from "../disk";
import { PathMap } from "../paths";
import { SourceError, type Source } from "../source";
import type { SourceKind } from "../source-kind";
import { ChartIndex } from "./chart-index";
import { releaseSource } from "./release";

export interface HelmFlags {
  readonly helm?: string;
  readonly release?: string;
  readonly values?: readonly string[];
}

export const HELM: SourceKind<HelmFlags> = {
  usage: { flag: "--helm", argument: "CHART" },
  flags: [
    { syntax: "--helm <chart>", description: "render this chart as helm upgrade would" },
    { syntax: "--release <name>", description: "the release name, with --helm" },
    { syntax: "--values <file>", description: "a values file, with --helm; may be repeated", repeatable: true },
  ],
  fromFlags({ helm, release, values = [] }, namespace): Source | undefined {
    if (helm === undefined) {
      if (release === undefined && values.length === 0) return undefined;
      throw new SourceError("--release and --values go with --helm CHART. Add it, or leave them out.");
    }
    if (release === undefined)
      throw new SourceError('--helm needs the name of the release. Add --release NAME; "helm list" shows them.');
    return releaseSource({ chart: resolve(helm), release, namespace, values: values.flatMap(valuesFilesIn) });
  },
  index: () => new ChartIndex(new PathMap()),
};

/** As for Helm, commas separate files. A file that has one in its path needs no quotes here. */
function valuesFilesIn(argument: string): string[] {
  return (isFile(argument) ? [argument] : argument.split(",")).map((file) => resolve(file));
}
