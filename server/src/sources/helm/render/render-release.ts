import { sep } from "node:path";
import { ignoring } from "../../../base/errors";
import { stringifyJson, type Pointer } from "../../../base/json";
import { once } from "../../../base/memo";
import { NoLoopback } from "../../../cluster/http/loopback";
import { differences, isWithin } from "../../../fields/differences";
import { textsIn } from "../../../fields/secret";
import type { ManifestObject } from "../../../manifest/document";
import { objectsOf, type ManifestFile } from "../../../manifest/manifest-file";
import { NoScratchCopy, ProgramFailure, SourceError } from "../../program";
import { readSourceFile, type Changes, type SourceFile } from "../../source-file";
import { twinsOf } from "../../trace/prober";
import { filesOfChart } from "../chart";
import type { ChartRunner } from "./chart-runner";
import { renderChart, type RenderChanges, type Rendered } from "./dry-run";
import { quickRenderOf, type QuickRender } from "./quick-render";
import type { StandIn } from "./stand-in";

/** A chart's output, with the parts of it that cannot be known. */
export interface ReleaseRender extends Rendered {
  readonly templates: readonly SourceFile[];
  /** The fields that differ between two renders. */
  readonly unstable: ReadonlyMap<ManifestObject, readonly Pointer[]>;
  /** Those of them that differ only because a value is set at deploy time. */
  readonly setAtDeployTime: ReadonlyMap<ManifestObject, readonly Pointer[]>;
  /** Whether Helm could read all that it asked for, so that only chance and the time make two renders differ. */
  readonly sawEverything: boolean;
  /** The objects of the second render. */
  readonly alternatives: readonly ManifestObject[];
  /** The templates that use the time, if it could not be found out in which fields. */
  readonly untried: readonly string[];
  /** Why Helm could not be shown the cluster, if it could not. */
  readonly offlineBecause?: string;
  /** Renders again under the same conditions. */
  again(changes: RenderChanges): Promise<ManifestFile>;
  /** A cheaper way to render again, for tracing. Undefined where there is none. */
  quick(): Promise<QuickRender | undefined>;
  /** The text of the chart's values.yaml, for a chart that is in no folder. */
  packedDefaults(): Promise<string>;
  /** Whether a first install renders with nothing but the chart's defaults. */
  installsWithDefaults(changed: Changes): Promise<boolean | undefined>;
}

/** For a smaller chart, a quick render saves less than it costs to find out whether it is faithful. */
const LARGE_CHART_OBJECTS = 64;

/** Renders the chart twice, the second time with everything changed that is not known, to see what depends on that. */
export async function renderRelease(
  runner: ChartRunner,
  wanted: StandIn | undefined,
  knowsRevision: boolean,
): Promise<ReleaseRender> {
  const { rendered, standIn, offlineBecause } = await firstRender(runner, wanted);
  const { disk, chart } = runner.upgrade;
  const templates = filesOfChart(disk, chart)
    .filter((file) => file.slice(chart.length).includes(`${sep}templates${sep}`))
    .map((path) => readSourceFile(disk, path));
  const shifted = new Map(
    templates.flatMap(({ path, text }) => (atAnotherTime(text) === text ? [] : [[path, atAnotherTime(text)] as const])),
  );
  const previous = standIn?.previous && !knowsRevision ? { number: 7919 } : standIn?.previous;
  const varied = standIn && { ...standIn, previous };
  let untried: readonly string[] = [];
  const second = await renderChart(runner, varied && { ...varied, fillsGaps: true }, {
    changed: shifted,
    variesOpaque: true,
    previous: rendered.manifest,
  }).catch((error: unknown) => {
    if (error instanceof NoScratchCopy) untried = [...shifted.keys()];
    return renderChart(runner, varied, { variesOpaque: true });
  });
  const manifest = withLookedUpSecretsHidden(rendered, (await standIn?.lookups.secretValues()) ?? []);
  const alternatives = objectsOf(second.manifest);
  const random = unstableFields(objectsOf(manifest), alternatives);
  const setAtDeployTime = await deployTimeFields(runner, standIn, random);
  const again = async (changes: RenderChanges): Promise<ManifestFile> =>
    (await renderChart(runner, standIn, { previous: rendered.manifest, ...changes })).manifest;
  return {
    ...rendered,
    manifest,
    templates,
    unstable: new Map(
      Array.from(random, ([object, own]) => [object, [...own, ...(setAtDeployTime.get(object) ?? [])]]),
    ),
    setAtDeployTime,
    // Under a driver that only templates, the real lookups find nothing either.
    sawEverything:
      runner.upgrade.driver?.templateFlags !== undefined ||
      (previous === standIn?.previous && (await standIn?.lookups.failures())?.length === 0),
    alternatives,
    untried,
    offlineBecause,
    again,
    quick: once(async () =>
      standIn && !runner.upgrade.driver?.templateFlags && random.size >= LARGE_CHART_OBJECTS
        ? quickRenderOf(manifest, (changed, previous) => again({ changed, previous, isQuick: true })).catch(
            ignoring(SourceError),
          )
        : undefined,
    ),
    packedDefaults: once(async () => (await runner.show("values").catch(ignoring(SourceError))) ?? ""),
    installsWithDefaults: (changed) =>
      renderChart(runner, standIn && { ...standIn, previous: undefined }, { changed, onlyDefaults: true }).then(
        () => true,
        ignoring(SourceError),
      ),
  };
}

/** `random` has each object of the first render, with the fields that differ in any two. */
async function deployTimeFields(
  runner: ChartRunner,
  standIn: StandIn | undefined,
  random: ReadonlyMap<ManifestObject, readonly Pointer[]>,
): Promise<Map<ManifestObject, Pointer[]>> {
  if (!runner.upgrade.deployTime?.length) return new Map();
  // If the chart refuses the other values, any field may depend on them.
  const varied = await renderChart(runner, standIn, { variesDeployTime: true }).catch(ignoring(ProgramFailure));
  const differing = unstableFields([...random.keys()], varied ? objectsOf(varied.manifest) : []);
  const isRandom = (object: ManifestObject, pointer: Pointer): boolean =>
    random.get(object)?.some((other) => isWithin(pointer, other)) ?? false;
  return new Map(Array.from(differing, ([object, all]) => [object, all.filter((one) => !isRandom(object, one))]));
}

interface FirstRender {
  readonly rendered: Rendered;
  /** The stand-in that it worked with. */
  readonly standIn: StandIn | undefined;
  readonly offlineBecause?: string;
}

async function firstRender(runner: ChartRunner, standIn: StandIn | undefined): Promise<FirstRender> {
  try {
    return { rendered: await renderChart(runner, standIn), standIn };
  } catch (error) {
    const offlineBecause = whyOnlyOffline(error);
    if (offlineBecause !== undefined) return { ...(await firstRender(runner, undefined)), offlineBecause };
    // Many charts refuse an upgrade in which they do not find their password, and make one up for a first install.
    const lacksLookup =
      standIn?.previous && error instanceof ProgramFailure && (await standIn.lookups.failures()).length > 0;
    if (!lacksLookup || standIn.previous.values) throw error;
    return firstRender(runner, { ...standIn, previous: undefined });
  }
}

function whyOnlyOffline(error: unknown): string | undefined {
  if (error instanceof NoLoopback)
    return `Helm reads the cluster through a port on 127.0.0.1, and none could be opened (${error.message}). Allow Fieldwise to listen on 127.0.0.1.`;
  const isOld = error instanceof ProgramFailure && error.find(/invalid argument "server" for "--dry-run"/g).length > 0;
  return isOld ? "This Helm is older than 3.13, and cannot render against a cluster. Update it." : undefined;
}

/** Inside an action, these are text, even where they hold a word of the language or closing braces. */
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|\x60[^\x60]*\x60|/\*(?:[^*]|\*(?!/))*\*/`;
const ACTION = new RegExp(String.raw`\{\{(?:${QUOTED}|[^"'\x60/]|/(?!\*))*?\}\}`, "gs");
const NOW = new RegExp(String.raw`${QUOTED}|(?<![\w.$])now\b`, "gs");

/** The template with another time, so that a second render reveals the fields that depend on it. */
function atAnotherTime(template: string): string {
  return template.replace(ACTION, (action) =>
    action.replace(NOW, (word) => (word === "now" ? '(now | dateModify "9625h1m1s")' : word)),
  );
}

function unstableFields(
  objects: readonly ManifestObject[],
  others: readonly ManifestObject[],
): Map<ManifestObject, Pointer[]> {
  const twins = twinsOf(objects, others);
  return new Map(
    objects.map((object, index) => [
      object,
      differences(object.value, twins[index]?.value).map(({ pointer }) => pointer),
    ]),
  );
}

/** Below this length, a value would be found by chance. */
export const SHORTEST_SECRET = 4;

/** An ordinary object into which the chart copies a value from a Secret is treated as a Secret. */
function withLookedUpSecretsHidden({ manifest, values, defaults }: Rendered, stored: readonly string[]): ManifestFile {
  if (stored.length === 0) return manifest;
  // A user name, say, may stand in a Secret and reach the object from the values.
  const given = stringifyJson([values ?? {}, defaults ?? {}]);
  const secrets = stored
    .map((encoded) => [Buffer.from(encoded, "base64").toString(), encoded] as const)
    .filter(([plain]) => plain.length >= SHORTEST_SECRET && !given.includes(plain))
    .flat();
  const holdsSecret = ({ value }: ManifestObject): boolean =>
    textsIn(value).some((text) => secrets.some((secret) => text.includes(secret)));
  const entries = manifest.entries.map(({ entry, offset }) => ({
    offset,
    entry: entry.type === "object" && holdsSecret(entry) ? { ...entry, mayBeSecret: true } : entry,
  }));
  return { ...manifest, entries };
}
