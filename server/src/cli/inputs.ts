import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { itemsOf, type Input, type Item } from "../check/check";
import { displayPath, type Skipped } from "../check/report";
import { causeOf } from "../cluster/failure";
import type { ClusterReader } from "../cluster/reader";
import { listOf } from "../fields/wording";
import { shellWords } from "../findings/clash";
import { decodeText } from "../manifest/decode";
import { readManifest } from "../manifest/manifest-file";
import { UsageError } from "../operations/plan";
import { filesBelow, isFile, statOf } from "../sources/disk";
import { hasManifestExtension, readFileText, WHY_SKIPPED } from "../sources/files/manifest-text";
import { isChart } from "../sources/helm/chart";
import { kustomizationFile } from "../sources/kustomize/kustomization";
import { Project } from "../sources/kustomize/overlays";
import { renderInput } from "../sources/registry";
import type { Source } from "../sources/source";
import type { Flags } from "./flags";

export interface Inputs {
  readonly items: readonly Item[];
  readonly skipped: readonly Skipped[];
}

export function shownPath(path: string): string {
  return displayPath(path, process.cwd());
}

export function sourceOf(
  { kustomize, helm, release, values = [], namespace }: Flags,
  contextNamespace: string,
): Source | undefined {
  if (helm === undefined) {
    if (release !== undefined || values.length > 0)
      throw new UsageError("--release and --values go with --helm CHART. Add it, or leave them out.");
    return kustomize === undefined ? undefined : { kind: "kustomize", folder: resolve(kustomize) };
  }
  if (kustomize !== undefined) throw new UsageError("Give either -k or --helm, not both.");
  if (release === undefined)
    throw new UsageError('--helm needs the name of the release. Add --release NAME; "helm list" shows them.');
  return {
    kind: "helm",
    chart: resolve(helm),
    release,
    namespace: namespace ?? contextNamespace,
    values: values.map((file) => resolve(file)),
  };
}

export async function readInputs(positionals: readonly string[], flags: Flags, reader: ClusterReader): Promise<Inputs> {
  const paths = [...(flags.filename ?? []), ...positionals];
  const source = sourceOf(flags, reader.origin.namespace);
  if (source && paths.length > 0)
    throw new UsageError("Files cannot be given together with -k or --helm. Check them separately.");
  if (source) return { items: itemsOf([await renderInput(source, reader, { env: process.env })]), skipped: [] };
  if (paths.length === 0)
    throw new UsageError("No input was given. Name files or folders, - for standard input, -k FOLDER or --helm CHART.");

  const project = new Project([process.cwd(), ...paths.map((path) => resolve(path))]);
  const inputs: Input[] = [];
  const skipped = new Map<string, string>();
  for (const path of paths.flatMap((given) =>
    given === "-" ? [given] : expand(resolve(given), flags.recursive === true, skipped, project),
  )) {
    const whole = path === "-" ? undefined : partOfWhole(path, project);
    const manifest = whole === undefined ? readManifest(await textOf(path)) : undefined;
    const reason = whole ?? (manifest && WHY_SKIPPED[manifest.role]);
    if (reason !== undefined) skipped.set(shownPath(path), reason);
    else if (manifest) inputs.push({ path, manifest });
  }
  return { items: itemsOf(inputs), skipped: Array.from(skipped, ([file, reason]) => ({ file, reason })) };
}

async function textOf(path: string): Promise<string> {
  try {
    return path === "-" ? decodeText(await buffer(process.stdin)) : readFileText(path);
  } catch (error) {
    throw new UsageError(`Cannot read ${shownPath(path)}: ${causeOf(error)}. Check its permissions.`);
  }
}

function expand(path: string, recursive: boolean, skipped: Map<string, string>, project: Project): string[] {
  const stats = statOf(path);
  if (!stats) throw new UsageError(`${shownPath(path)} does not exist. Check the path.`);
  if (!stats.isDirectory()) return [path];
  if (recursive) return filesBelow(path).filter(hasManifestExtension);
  const entries = readdirSync(path)
    .sort()
    .map((name) => join(path, name));
  for (const folder of entries.filter(
    (entry) => statOf(entry)?.isDirectory() && !/[/\\](\.[^/\\]*|node_modules)$/.test(entry),
  )) {
    const marker = kustomizationFile(folder) ?? (isChart(folder) ? join(folder, "Chart.yaml") : undefined);
    const reason = marker === undefined ? "it is a folder; add -R to read below it" : partOfWhole(marker, project);
    if (reason !== undefined && filesBelow(folder, "search").some(hasManifestExtension))
      skipped.set(shownPath(folder), reason);
  }
  return entries.filter((entry) => isFile(entry) && hasManifestExtension(entry));
}

/** A base has the wrong name and a patch is partial, so neither is ever taken for a whole object. */
function partOfWhole(file: string, project: Project): string | undefined {
  const membership = project.membershipOf(file);
  if (membership?.kind === "helm") {
    return `it is part of a Helm chart; check that with ${shellWords(["--helm", shownPath(membership.chart)])} --release NAME`;
  }
  const overlays = membership && project.overlaysUsing(file).map((folder) => shellWords(["-k", shownPath(folder)]));
  return overlays && `it is part of a Kustomize overlay; check that with ${listOf(overlays)}`;
}
