import type { JsonObject } from "../../base/json";
import { keyInContext, type ClusterReader } from "../../cluster/reader";
import { identityOfObject, qualifiedName } from "../../fields/identity";
import type { Files } from "../../system/files";
import { KUBECTL_RULES } from "../kubectl/rules";
import { NotAtHand, SourceError, type Tools } from "../program";
import type { Build, Definition, Deletions, Source } from "../source";
import { inputsOf } from "../source-file";
import type { Gap, Unchecked } from "../unchecked";
import type { Catalog } from "./catalog";
import { digestOf } from "./definition";
import { buildPinned, type PinnedDeploy } from "./pinned-build";
import type { Repository } from "./repository";
import type { Followed } from "./revisions";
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
  /** Set where the check can do without a list of its objects, since others lead to them or stand in for them. */
  readonly isOptional?: true;
  /** Whether the live `object` bears the marks of this definition. */
  hasDeployed(definition: JsonObject, object: JsonObject): boolean;
  /** What the controller deletes when this live definition is deleted. Rejects with a ClusterError. */
  onDeletion(live: JsonObject, reader: ClusterReader): Promise<Deletions | Gap>;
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
    "It deploys to another cluster. To check it on the command line, add a context for that cluster's address to the kubeconfig, or declare it with a context in .fieldwise.yaml.",
};

export const ON_OTHER_CLUSTER: Gap = {
  cause: "not-at-hand",
  reason:
    "Its controller deletes all that it has deployed to another cluster. Make sure that none of those objects is still needed.",
};

/** The revisions of this repository that a definition deploys. */
export interface Following extends Pick<PinnedDeploy, "subject" | "isMoved"> {
  readonly revisions: readonly Followed[];
}

/** What differs between the sources of the controllers. */
interface Deploy extends Partial<Pick<Source, "path" | "writePolicy" | "outline">>, Pick<Source, "deployer"> {
  /** The other objects of the repository that it takes values from. */
  readonly referenced?: readonly Definition[];
  /** See `inputsOf`. */
  readonly inputs: (disk: Files) => readonly string[];
  /** The object that says where the files come from, if that is another than the definition. */
  readonly sourceDefinition?: Definition;
  /** Set where it deploys to another cluster than its controller runs in. */
  readonly context?: string;
  readonly following?: () => Promise<Following | undefined>;
  /** `disk` has the files of the work tree, or of the revision that it follows. */
  readonly build: (source: Source, reader: ClusterReader, tools: Tools, disk: Files) => Promise<Build>;
  /** The settings of the definition, and of those that it refers to, which are not modelled. */
  readonly unmodelled: (reader: ClusterReader) => Promise<readonly Unchecked[]>;
}

export function controlledSource(title: string, definition: Definition, catalog: Catalog, deploy: Deploy): Source {
  const { repository, origin } = catalog;
  const { root, disk } = repository;
  const label = `${title} ${qualifiedName(definition.value)}`;
  const definedIn = definition.place()?.file;
  const { path = definedIn ?? root, deployer, writePolicy = { kind: "allowed" }, outline, referenced = [] } = deploy;
  const definitions = [definition, ...referenced, ...(deploy.sourceDefinition ? [deploy.sourceDefinition] : [])];
  const source: Source = {
    id: `${label} ${path} ${digestOf(disk, ...definitions)}`,
    deployId: label,
    name: qualifiedName(definition.value),
    noun: title.replace(/.* /, ""),
    path,
    definedIn,
    definition: keyInContext(origin, identityOfObject(definition.value)),
    deployer,
    writePolicy,
    outline,
    ...(deploy.context !== undefined && { stated: { context: deploy.context } }),
    label: () => label,
    files: () => inputsOf(disk, (files) => [...deploy.inputs(files), ...definitions.flatMap((one) => one.files())]),
    build: async (reader, tools) => {
      const [build, unchecked] = await Promise.all([
        buildFollowed(deploy, repository, source, reader, tools),
        deploy.unmodelled(reader),
      ]);
      return withUnchecked(build, unchecked);
    },
  };
  return source;
}

async function buildFollowed(
  deploy: Deploy,
  { disk, revisions }: Repository,
  source: Source,
  reader: ClusterReader,
  tools: Tools,
): Promise<Build> {
  const ofWorkTree = (): Promise<Build> => deploy.build(source, reader, tools, disk);
  const following = await deploy.following?.();
  const pins = await Promise.all(following?.revisions.map((one) => revisions.pinOf(one, tools.since)) ?? []);
  const pin = pins.find((one) => one !== undefined);
  if (!following || !pin) return ofWorkTree();
  if (pins.length > 1)
    throw new NotAtHand(
      "It reads this repository at several revisions, which Fieldwise does not combine. Review the change by hand.",
    );
  const { files } = pin;
  const ofRevision =
    files &&
    (async (): Promise<Build> => {
      const stored = await files();
      await stored.load((some) => inputsOf(some, deploy.inputs));
      return deploy.build(source, reader, tools, stored);
    });
  return buildPinned({ ...following, pin, ofWorkTree, ofRevision });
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
      source: isSource(source) ? { ...source, build } : controlledSource(title, definition, catalog, bare),
    };
  };
}
