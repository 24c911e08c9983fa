import { basename } from "node:path";
import { isFile } from "../../../system/files";
import { readSourceFile, regionsOf } from "../../source-file";
import { leafPointers } from "../../trace/site";
import { filesOfChart } from "../chart";
import type { Upgrade } from "../upgrade";

const OWN_MESSAGE = /\b(?:required|fail|include|template|define)\s+(?:\(printf\s+)?("(?:[^"\\]|\\.)*"|`[^`]*`)/g;

/** The words of Helm's errors while it fetches a chart. */
export const FETCH_WORDS = `401 403 404 500 502 503 cached certificate client connect connection dial download gave head
  host http https lookup matching reference refused response server signed authority tcp timeout tls try unauthorized
  forbidden perform x509 protocol repo_name path_to_chart urls absolute non-absolute form`;

/** What an error of Helm may quote: file names, Chart.yaml, the keys of values, and the chart's own messages. */
export function safeTextsOfUpgrade({ disk, chart, release, values, settings = [] }: Upgrade): string[] {
  const ofFiles = [...filesOfChart(disk, chart), ...values.filter((path) => isFile(disk, path))].flatMap((path) => {
    const file = readSourceFile(disk, path);
    if (basename(path) === "Chart.yaml") return [path, file.text];
    if (basename(path) !== "values.yaml" && !values.includes(path))
      return [path, ...Array.from(file.text.matchAll(OWN_MESSAGE), ([, message = ""]) => message)];
    const keys = regionsOf(file).flatMap(({ root }) => leafPointers(root).flat());
    return [path, ...keys.map(String).filter((key) => /^[\w.-]+$/.test(key))];
  });
  const ofSettings = settings.flatMap(({ flag, argument }) => [flag, /^[\w.-]+(?==)/.exec(argument)?.[0] ?? ""]);
  return [release, chart, ...ofSettings, ...ofFiles];
}
