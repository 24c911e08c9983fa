import type { JsonObject } from "../../base/json";
import type { ClusterReader } from "../../cluster/reader";
import type { Definition, Source } from "../source";
import type { Catalog } from "./catalog";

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

export const OTHER_CLUSTER: NoSource = {
  reason:
    "It deploys to another cluster. To check its folder against that cluster, declare the folder with a context in .fieldwise.yaml.",
};
