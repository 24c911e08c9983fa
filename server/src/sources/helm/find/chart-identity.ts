// Two teams may each have a chart named "app". The templates in a release's record tell whose it is.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { tried } from "../../../base/errors";
import { nonEmpty, stringAt, textAt, type Json } from "../../../base/json";
import { once } from "../../../base/memo";
import type { Files } from "../../../system/files";
import { tryGit } from "../../../system/git";
import { displayPath } from "../../../system/paths";
import { valueOfFile } from "../../source-file";
import { chartName, filesOfChart } from "../chart";
import type { Revision } from "../record/record";

/** What a record says about its chart. It holds no text of a template. */
export interface ChartOfRecord {
  readonly name: string | undefined;
  readonly home: string;
  /** Git's id for the content of each template, by its path in the chart. */
  readonly templates: ReadonlyMap<string, string>;
}

export function chartOfRecord(revision: Revision): ChartOfRecord {
  const { metadata } = revision.chart;
  const templates = Array.from(revision.templateFiles(), ([path, content]) => [path, blobIdOf(content)] as const);
  return { name: stringAt(metadata, "name"), home: homeIn(metadata), templates: new Map(templates) };
}

function homeIn(metadata: Json | undefined): string {
  return textAt(metadata, "home") ?? textAt(metadata, "sources", 0) ?? "";
}

/** A checkout may have other line ends than the one that was deployed from, and Helm drops a byte order mark. */
export function blobIdOf(content: Buffer): string {
  const text = Buffer.from(content.toString("latin1").replace(/^\xef\xbb\xbf|\r(?=\n)/g, ""), "latin1");
  return createHash("sha1").update(`blob ${text.length}\0`).update(text).digest("hex");
}

/** `unproven` is a release of that name with templates that this repository is not known to have held. */
export type Kinship = "own" | "unproven" | "foreign";

/** Tells whether a record is of this chart. */
export function recognizerOf(
  disk: Files,
  chart: string,
  env: NodeJS.ProcessEnv,
): (recorded: ChartOfRecord) => Promise<Kinship> {
  const [name, home] = [chartName(disk, chart), homeIn(valueOfFile(disk, join(chart, "Chart.yaml")))];
  const files = filesOfChart(disk, chart).filter((file) => displayPath(file, chart).startsWith("templates/"));
  const paths = files.map((file) => displayPath(file, chart));
  const ids = once(() => new Set(files.map((file) => blobIdOf(tried(() => disk.bytes(file)) ?? Buffer.of()))));
  const log = once(() => tryGit(chart, ["log", "--all", "--raw", "--no-abbrev", "--format=", "--", "templates"], env));
  return async (recorded) => {
    if (recorded.name !== name) return "foreign";
    const unknown = [...recorded.templates.values()].filter((id) => !ids().has(id));
    // An umbrella chart has no templates.
    const overlaps =
      paths.length === 0 || recorded.templates.size === 0 || paths.some((path) => recorded.templates.has(path));
    if (unknown.length === 0 && overlaps) return "own";
    const history = nonEmpty(await log());
    if (unknown.length > 0 && unknown.every((id) => history?.includes(id))) return "own";
    if (!overlaps || (recorded.home !== home && recorded.home !== "")) return "foreign";
    // Without a history, an edit cannot be told from another chart.
    return history === undefined ? "own" : "unproven";
  };
}
