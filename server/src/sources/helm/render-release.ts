import { sep } from "node:path";
import { differences } from "../../fields/differences";
import type { ManifestFile } from "../../manifest/manifest-file";
import { filesBelow, isFile, readSourceFile } from "../disk";
import { SourceError, type Tools } from "../source";
import { objectsOf } from "../trace/prober";
import type { Rendering } from "../trace/rendering";
import { inScratchCopy, NoScratchCopy } from "../trace/scratch-copy";
import { isChart } from "./chart";
import { ReleaseRendering } from "./rendering";
import { helmTemplate, type Capabilities, type Release } from "./template";

/** The template with another time and revision, so that a second render reveals the fields that depend on them. */
function atAnotherMoment(template: string): string {
  return template.replace(/\{\{.*?\}\}/gs, (action) =>
    action.replace(/"(?:[^"\\]|\\.)*"|(?<![\w.$])now\b|(?:\$\w*)?\.Release\.Revision\b/g, (word) => {
      if (word.startsWith('"')) return word;
      return word === "now" ? '(now | dateModify "9625h1m1s")' : "7919";
    }),
  );
}

/** The chart's files, and the values files whether or not they exist. */
export function filesOfRelease({ chart, values }: Release): string[] {
  return [...new Set([...(isChart(chart) ? filesBelow(chart) : []), ...values])];
}

/** Renders the chart twice, since a field that differs between the two cannot be predicted. */
export async function renderRelease(
  source: Release,
  capabilities: Capabilities | undefined,
  tools: Tools,
): Promise<Rendering> {
  if (!isChart(source.chart))
    throw new SourceError(
      `${source.chart} holds no Chart.yaml. Name the folder of a chart; fetch a remote one with helm pull --untar.`,
    );
  const files = filesOfRelease(source).filter(isFile);
  const templates = files
    .filter((file) => file.slice(source.chart.length).includes(`${sep}templates${sep}`))
    .map(readSourceFile);
  const renderWith = (changed: ReadonlyMap<string, string>): Promise<ManifestFile> =>
    inScratchCopy(files, changed, (copyOf) =>
      helmTemplate({ ...source, chart: copyOf(source.chart), values: source.values.map(copyOf) }, capabilities, tools),
    );
  const render = (): Promise<ManifestFile> => helmTemplate(source, capabilities, tools);
  const manifest = await render();
  const shifted = new Map(
    templates.flatMap(({ path, text }) =>
      atAnotherMoment(text) === text ? [] : [[path, atAnotherMoment(text)] as const],
    ),
  );
  let untried: readonly string[] = [];
  const renderUnshifted = (error: unknown): Promise<ManifestFile> => {
    if (error instanceof NoScratchCopy) untried = [...shifted.keys()];
    return render();
  };
  const again = objectsOf(await (shifted.size > 0 ? renderWith(shifted).catch(renderUnshifted) : render()));
  const unstable = new Map(
    objectsOf(manifest).map((object, i) => [
      object,
      differences(object.value, again[i]?.value).map(({ pointer }) => pointer),
    ]),
  );
  return new ReleaseRendering(source, manifest, files, templates, unstable, untried, renderWith);
}
