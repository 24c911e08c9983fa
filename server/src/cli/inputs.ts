import { itemsOf, type Item } from "../check/check";
import type { ClusterReader } from "../cluster/reader";
import { displayPath } from "../sources/disk";
import { sourceFromFlags } from "../sources/registry";
import type { Build, Source } from "../sources/source";
import type { Flags } from "./flags";

export interface Inputs extends Build {
  readonly items: readonly Item[];
}

export const NO_OBJECTS = "The input holds no Kubernetes object. Name a manifest with apiVersion, kind and metadata.";

export function shownPath(path: string): string {
  return displayPath(path, process.cwd());
}

export function readInputs(positionals: readonly string[], flags: Flags, reader: ClusterReader): Promise<Inputs> {
  return readSource(sourceFromFlags(positionals, flags, reader.origin.namespace), reader);
}

export async function readSource(source: Source, reader: ClusterReader): Promise<Inputs> {
  const build = await source.build(reader, { paths: {}, env: process.env });
  return { ...build, items: itemsOf(build.inputs) };
}
