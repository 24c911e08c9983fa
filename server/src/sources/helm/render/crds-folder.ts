import { relative } from "node:path";
import { arrayAt, field, type JsonObject } from "../../../base/json";
import { once } from "../../../base/memo";
import { definedResource, type Resource } from "../../../cluster/reader";
import { nameOf } from "../../../fields/identity";
import { toolOf, withMarks } from "../../../managers/deployer";
import { objectsOf, type ManifestFile } from "../../../manifest/manifest-file";
import { ProgramFailure } from "../../program";
import {
  inputOfRendering,
  leavingAlone,
  type DeployerRules,
  type Input,
  type Source,
  type Withholding,
} from "../../source";
import { readSourceFile, regionsOf, type Region, type SourceFile } from "../../source-file";
import { fixedRendering, type RenderedField, type Rendering, type Trace } from "../../trace/rendering";
import { placeOfSite, spanIn } from "../../trace/site";
import { filesOfChart, isChart, placeOfUpgrade } from "../chart";
import { applyCrdsCommand } from "../command";
import { crdsFolderRules, type Situation } from "../helm-rules";
import type { Upgrade } from "../upgrade";
import type { ChartRunner } from "./chart-runner";
import { inNamespace } from "./dry-run";

/** What a first install sends before it renders the templates. An upgrade never sends these. */
export async function readCrdsFolder(runner: ChartRunner): Promise<ManifestFile> {
  const { namespace } = runner.upgrade;
  const names = namesInChart(runner.upgrade);
  const all = once(() => runner.show("crds"));
  const mayHaveSubcharts = names.some((file) => /^charts[/\\]|\.tgz$/.test(file));
  if (!mayHaveSubcharts || (!names.some(isInCrdsFolder) && (await all()).trim() === ""))
    return inNamespace(await all(), namespace);
  try {
    // Only this command leaves out the subcharts that are switched off. It prints the crds before the first template.
    const output = await runner.run({ command: ["template", "--include-crds", "--no-hooks"] });
    const end = output.search(/^# Source: .*\/templates\//m);
    return inNamespace(end < 0 ? output : output.slice(0, end), namespace);
  } catch (error) {
    // The chart may render only with the cluster's APIs, which that command lacks.
    if (error instanceof ProgramFailure) return inNamespace(await all(), namespace);
    throw error;
  }
}

function isInCrdsFolder(file: string): boolean {
  return /(^|[/\\])crds[/\\]/.test(file);
}

/** The kinds that the cluster serves once these are installed. */
export function resourcesDefinedIn(crds: ManifestFile): Resource[] {
  return objectsOf(crds).flatMap(({ value }) =>
    arrayAt(value, "spec", "versions")
      .filter((version) => field(version, "served") === true)
      .map((version) => definedResource(value, version)),
  );
}

/** The files of the crds folders that give some object this one's name. They are large, so none is parsed for this. */
function filesNaming({ disk, chart }: Upgrade, crd: JsonObject): SourceFile[] {
  const naming = new RegExp(String.raw`\bname["']?\s*:\s*["']?${nameOf(crd).replace(/\W/g, "\\$&")}(?![\w.-])`);
  return filesOfChart(disk, chart)
    .filter((file) => isInCrdsFolder(relative(chart, file)))
    .map((path) => readSourceFile(disk, path))
    .filter(({ text }) => naming.test(text));
}

function regionAmong(files: readonly SourceFile[], crd: JsonObject): Region | undefined {
  return files.flatMap((file) => regionsOf(file)).find(({ root }) => nameOf(root.value) === nameOf(crd));
}

/** The objects of the crds folder. They are no templates, so each field stands in its file as it is sent. */
export function crdsRendering(upgrade: Upgrade, manifest: ManifestFile): Rendering {
  const inFile = ({ object, pointer }: RenderedField): Trace => {
    const region = regionAmong(filesNaming(upgrade, object.value), object.value);
    const role = { label: "the crds folder" };
    const place = region
      ? placeOfSite({ file: region.file, span: spanIn(region, pointer), role })
      : placeOfUpgrade(upgrade);
    return { place, confirmed: region !== undefined, related: [] };
  };
  return fixedRendering(manifest, inFile, "it is in the crds folder. Edit that file, or install with --skip-crds.");
}

/** The crds folder that an upgrade meets. Undefined if there is none, or if someone else is meant to apply it. */
export async function crdsOnUpgrade(runner: ChartRunner): Promise<ManifestFile | undefined> {
  const mayHaveCrds = namesInChart(runner.upgrade).some((file) => isInCrdsFolder(file) || file.endsWith(".tgz"));
  return mayHaveCrds && !runner.upgrade.skipCrds ? readCrdsFolder(runner) : undefined;
}

/** An archive is not opened, and so stands for any file. */
function namesInChart({ disk, chart, heldChart, addedFiles, fetchFlags }: Upgrade): string[] {
  if (heldChart && !Buffer.isBuffer(heldChart)) return [...heldChart.keys()];
  if (heldChart ?? fetchFlags ?? !isChart(disk, chart)) return [".tgz"];
  return [...filesOfChart(disk, chart), ...(addedFiles?.keys() ?? [])].map((file) => relative(chart, file));
}

/** The crds folder in an upgrade. Helm sends none of it, and Flux what `upgrade.crds` says. The rest is only compared. */
export function crdsInUpgrade(
  situation: Situation,
  crds: ManifestFile,
  sourceWith: (rules: DeployerRules) => Source,
): Input {
  const { upgrade, history } = situation;
  const policy = upgrade.driver?.upgradesCrds;
  const sending = crdsFolderRules(situation);
  // Without the record, this may be a first install.
  const withheld = leavingAlone(sending, (crd, { live }) =>
    live || history.kind === "recorded" ? withholdingOf(upgrade, crd) : undefined,
  );
  const prepare: DeployerRules["prepare"] = (crd, target, named, options) => {
    const { live, owners } = target;
    if (policy === undefined || (policy === "Create" && live)) return withheld.prepare(crd, target, named, options);
    const applier = { ...sending.assumedApplier(named, options), mode: "forced" } as const;
    const marks = live && toolOf(live, owners);
    return { applier, manifest: marks ? withMarks(crd, live, owners, marks) : crd, target };
  };
  const input = inputOfRendering(sourceWith({ ...withheld, prepare }), crdsRendering(upgrade, crds));
  return policy === "CreateReplace" ? input : { ...input, isWithheld: true };
}

function withholdingOf(upgrade: Upgrade, crd: JsonObject): Withholding {
  if (upgrade.driver)
    return {
      because: "Flux does not update a chart's crds folder. To have it do so, set spec.upgrade.crds to CreateReplace.",
    };
  const because = "Helm sends a chart's crds folder only when it installs.";
  const files = filesNaming(upgrade, crd);
  const file = (files.length === 1 ? files[0] : regionAmong(files, crd)?.file)?.path;
  if (file === undefined)
    return {
      because: `${because} Pipe the output of "helm show crds" to "kubectl apply --server-side --force-conflicts -f -".`,
    };
  return { because, command: (scope) => applyCrdsCommand(file, scope) };
}
