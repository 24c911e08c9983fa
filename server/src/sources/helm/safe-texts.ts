import { basename } from "node:path";
import { leafPointers } from "../trace/site";
import { filesBelow, readSourceFile, regionsOf } from "../disk";

const OWN_MESSAGE = /\b(?:required|fail|include|template|define)\s+(?:\(printf\s+)?("(?:[^"\\]|\\.)*"|`[^`]*`)/g;

/** What an error of Helm may quote from a chart: file names, Chart.yaml, the keys of values, and the chart's own messages. */
export function safeTextsOfChart(chart: string, valuesFiles: readonly string[]): string[] {
  return [...filesBelow(chart, "search"), ...valuesFiles].flatMap((path) => {
    const file = readSourceFile(path);
    if (basename(path) === "Chart.yaml") return [path, file.text];
    if (basename(path) !== "values.yaml" && !valuesFiles.includes(path))
      return [path, ...Array.from(file.text.matchAll(OWN_MESSAGE), ([, message = ""]) => message)];
    const keys = regionsOf(file).flatMap(({ root }) => leafPointers(root).flat());
    return [path, ...keys.map(String).filter((key) => /^[\w.-]+$/.test(key))];
  });
}
