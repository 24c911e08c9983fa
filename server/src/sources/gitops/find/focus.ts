import type { Files } from "../../../system/files";
import { coveredBy } from "../../../system/paths";
import { chartAround } from "../../helm/chart";
import type { Source } from "../../source";
import { readSourceFile } from "../../source-file";

/** The sources that a search is for. Others may be missing from its result, which saves builds. */
export interface Focus {
  readonly isTouched: (source: Source) => boolean;
  /** Set where none of the files in question can be part of a chart, give it values, or say where it comes from. */
  readonly skipsCharts?: boolean;
}

const CHART_SOURCE = /\b(source\.toolkit|source\.extensions)\.fluxcd\.io\//;

/** The sources that read one of these files. */
export function focusOn(disk: Files, files: readonly string[]): Focus {
  const isWanted = coveredBy(files);
  const mayFeedChart = (file: string): boolean => {
    const { text } = readSourceFile(disk, file);
    return chartAround(disk, file) !== undefined || !text.includes("apiVersion") || CHART_SOURCE.test(text);
  };
  return { isTouched: (source) => source.files().some(isWanted), skipsCharts: !files.some(mayFeedChart) };
}
