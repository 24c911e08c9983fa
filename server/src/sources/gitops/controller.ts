import type { JsonObject } from "../../base/json";
import type { ClusterReader } from "../../cluster/reader";
import { qualifiedName } from "../../fields/identity";
import type { Files } from "../../system/files";
import { KUBECTL_RULES } from "../kubectl-rules";
import { SourceError, type Tools } from "../program";
import type { Build, Definition, Deletions, Source } from "../source";
import { inputsOf } from "../source-file";
import type { Gap, Unchecked } from "../unchecked";
import type { Catalog } from "./catalog";
import { digestOf } from "./definition";
import type { Repository } from "./repository";
import { withUnchecked } from "./settings";

/** A program in the cluster that deploys what the objects of one kind tell it to. */
export interface Controller {
  /** That kind, as `groupKindOf` gives it. */
  readonly type: string;
  /** What `fieldwise sources` calls its sources. */
  readonly kind: string;
  /** What a message calls such an object, such as "Flux Kustomization". */
  readonly title: string;
  /** Where its objects usually are, for a user who may not list them in the whole cluster. */
  readonly usualNamespace: string;
  /** Whether the live `object` bears the marks of this definition. */
  hasDeployed(definition: JsonObject, object: JsonObject): boolean;
  /** What the controller deletes when this live definition is deleted. Undefined where that is not modelled. */
  onDeletion?(live: JsonObject, reader: ClusterReader): Promise<Deletions | Gap>;
  resolve(definition: Definition, catalog: Catalog, reader: ClusterReader): Promise<Resolution>;
}

export interface Resolution {
  /** The folders and values files of this repository that it deploys from. With none, it does not point here. */
  readonly paths: readonly string[];
  /** The source, or why there is none. */
  readonly source: Source | NoSource;
}

export interface NoSource {
  /** The cause and the remedy. */
  readonly reason: string;
}

export function isSource(source: Source | NoSource): source is Source {
  return "build" in source;
}

/** It is not just skipped, since the address may be another name for this very cluster. */
export const OTHER_CLUSTER: NoSource = {
  reason:
    "It deploys to another cluster. To check its folder against that cluster, declare the folder with a context in .fieldwise.yaml.",
};

/** What differs between the sources of the controllers. */
interface Deploy extends Partial<Pick<Source, "path" | "writePolicy" | "outline">>, Pick<Source, "deployer"> {
  /** The other objects of the repository that it takes values from. */
  readonly referenced?: readonly Definition[];
  /** See `inputsOf`. */
  readonly inputs: (disk: Files) => readonly string[];
  readonly build: (source: Source, reader: ClusterReader, tools: Tools) => Promise<Build>;
  /** The settings of the definition, and of those that it refers to, which are not modelled. */
  readonly unmodelled: (reader: ClusterReader) => Promise<readonly Unchecked[]>;
}

export function controlledSource(
  title: string,
  definition: Definition,
  { root, disk }: Repository,
  deploy: Deploy,
): Source {
  const label = `${title} ${qualifiedName(definition.value)}`;
  const definedIn = definition.place()?.file;
  const { path = definedIn ?? root, deployer, writePolicy = { kind: "allowed" }, outline, referenced = [] } = deploy;
  const definitions = [definition, ...referenced];
  const source: Source = {
    id: `${label} ${path} ${digestOf(disk, ...definitions)}`,
    deployId: label,
    name: qualifiedName(definition.value),
    noun: title.replace(/.* /, ""),
    path,
    definedIn,
    deployer,
    writePolicy,
    outline,
    label: () => label,
    files: () => inputsOf(disk, (files) => [...deploy.inputs(files), ...definitions.flatMap((one) => one.files())]),
    build: async (reader, tools) => {
      const [build, unchecked] = await Promise.all([deploy.build(source, reader, tools), deploy.unmodelled(reader)]);
      return withUnchecked(build, unchecked);
    },
  };
  return source;
}

type Resolver = (...args: Parameters<Controller["resolve"]>) => Promise<Resolution & { readonly problem?: string }>;

/** A definition whose spec does not decode fails wherever it seems to point, since that may be its very mistake. */
export function refusingFaults(title: string, resolve: Resolver): Controller["resolve"] {
  return async (definition, catalog, reader) => {
    const { paths, source, problem } = await resolve(definition, catalog, reader);
    if (problem === undefined) return { paths, source };
    const build = (): Promise<Build> => Promise.reject(new SourceError(problem));
    const bare = { deployer: KUBECTL_RULES, inputs: () => [], build, unmodelled: () => Promise.resolve([]) };
    return {
      paths,
      source: isSource(source) ? { ...source, build } : controlledSource(title, definition, catalog.repository, bare),
    };
  };
}
