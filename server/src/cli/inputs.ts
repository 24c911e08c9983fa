import { itemsOf, type Item } from "../check/check";
import { nameOf } from "../cluster/reply-shapes";
import { SourceError, type Build, type SkippedFile, type Tools, type Unchecked } from "../sources/source";
import { displayPath } from "../system/paths";
import type { Deploy, Deploys } from "./deploys";
import { withProgress } from "./terminal";

export interface BuiltDeploy extends Deploy {
  readonly build: Build;
  readonly items: readonly Item[];
}

/** What a command has read and rendered. */
export interface Inputs {
  readonly built: readonly BuiltDeploy[];
  readonly skipped: readonly SkippedFile[];
  readonly unchecked: readonly Unchecked[];
  readonly notes: readonly string[];
  /** Whether a source could not be checked at all. */
  readonly hasFailure: boolean;
  readonly isRepository: boolean;
  readonly isUntouched: boolean;
}

export const NO_OBJECTS =
  "The input contains no Kubernetes object. Pass a manifest that has apiVersion, kind and metadata.";
export const NO_SOURCES =
  "Nothing to check was found in this repository. Name files, folders, -k FOLDER or --helm CHART, or declare the sources in .fieldwise.yaml.";

export function shownPath(path: string): string {
  return displayPath(path, process.cwd());
}

/** One source that fails does not stop the others. If it is the only one that was named, its error is the command's. */
export async function readInputs(
  { deploys, discovery, leftOut, skipped, isUntouched }: Deploys,
  tools: Tools,
): Promise<Inputs> {
  const failures = new Map<Deploy, Unchecked>();
  const build = async (deploy: Deploy): Promise<(Deploy & { build: Build })[]> => {
    const { source, reader } = deploy;
    try {
      return [{ ...deploy, build: await source.build(reader, tools) }];
    } catch (error) {
      if (!(error instanceof SourceError) || (deploys.length === 1 && !discovery)) throw error;
      const label = source.label(process.cwd());
      failures.set(deploy, {
        what: `the ${label.includes(source.noun) ? label : `${source.noun} ${label}`}`,
        reason: error.message,
      });
      return [];
    }
  };
  const builds = (
    await withProgress("Building", deploys.length, (step) =>
      Promise.all(deploys.map((deploy) => build(deploy).finally(step))),
    )
  ).flat();
  return {
    built: builds.map((one) => ({ ...one, items: itemsWithNamespaces(one, builds) })),
    skipped: [...skipped, ...builds.flatMap((one) => one.build.skipped)],
    unchecked: [
      ...deploys.flatMap((deploy) => failures.get(deploy) ?? []),
      ...leftOut,
      ...builds.flatMap((one) => one.build.unchecked ?? []),
    ],
    notes: builds.flatMap((one) => one.build.notes ?? []),
    hasFailure: failures.size > 0 || leftOut.some(({ isFailure }) => isFailure),
    isRepository: discovery !== undefined,
    isUntouched,
  };
}

/** A namespace that another source of the same cluster creates is not missing. */
function itemsWithNamespaces(
  { build, reader }: Deploy & { build: Build },
  all: readonly (Deploy & { build: Build })[],
): Item[] {
  const created = all
    .filter((other) => other.reader === reader && other.build !== build)
    .flatMap((other) => namespacesOf(other.build));
  return itemsOf(
    build.inputs.map((input) => ({ ...input, providedNamespaces: [...(input.providedNamespaces ?? []), ...created] })),
  );
}

function namespacesOf({ inputs }: Build): string[] {
  return inputs
    .flatMap(({ manifest }) => manifest.entries)
    .flatMap(({ entry }) => (entry.type === "object" && entry.kind === "Namespace" ? [nameOf(entry.value)] : []));
}

export function countItems({ built }: Inputs): number {
  return built.reduce((sum, { items }) => sum + items.length, 0);
}
