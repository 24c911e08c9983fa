import { groupBy } from "../base/groups";
import { nonEmpty } from "../base/json";
import { once } from "../base/memo";
import { listOf, quoted } from "../base/wording";
import type { Origin } from "../cluster/reader";
import type { ApplyOptions } from "../managers/applier";
import { CONFIG_NAME, type Declaration, type PartsOfSources } from "../sources/declaration";
import { SourceError } from "../sources/program";
import { DECLARABLE } from "../sources/registry";
import type { Source, Statement } from "../sources/source";
import type { FoundSource } from "../sources/source-kind";
import { displayPath, isInside, pathKey, samePath } from "../system/paths";
import type { Config } from "./config";
import { readerOf, type Clusters, type IndexOptions } from "./surveyor";

/** A declaration with its source. The root of a controller has none. */
export interface Declared extends Declaration {
  readonly found: FoundSource | undefined;
}

export function declaredSources(
  configs: readonly Config[],
  clusters: Clusters,
  { disk, tools }: Pick<IndexOptions, "disk" | "tools">,
  parts: PartsOfSources,
): Declared[] {
  return configs.flatMap(({ name, root, declarations }) =>
    declarations.map((declaration) => {
      const { kind, path, release } = declaration;
      const declarable = DECLARABLE[kind];
      // As for the deployer, its environment counts for less than what the user chose for this run.
      const defaults = declarable?.defaultsIn?.(tools.env) ?? {};
      const context = declaration.statement.context ?? (readerOf(clusters, defaults.context) && defaults.context);
      const statement = { ...declaration.statement, context };
      const namespace =
        statement.namespace ?? clusters.namespace ?? defaults.namespace ?? namespaceIn(clusters, context);
      const source = declarable?.sourceOf?.(declaration, namespace, disk, parts);
      const found = source && {
        kind,
        name: nonEmpty(release) ?? displayPath(path, root),
        source: { ...source, stated: statement },
        why: `${name} declares it.`,
      };
      return { ...declaration, statement, found };
    }),
  );
}

/** The namespace of objects that name none. */
export function namespaceIn(clusters: Clusters, context: string | undefined): string {
  return clusters.namespace ?? (readerOf(clusters, context) ?? clusters.usual).origin.namespace;
}

/** A declaration that stands for several deploys, as one declaration for each. */
export function withParts(whole: Declared, parts: readonly Source[] | undefined): Declared[] {
  const { found, statement } = whole;
  if (!found || !parts) return [whole];
  return parts.map((part) => {
    const stated = { ...statement, context: statement.context ?? part.stated?.context };
    return {
      ...whole,
      statement: stated,
      found: { ...found, name: part.name ?? found.name, source: { ...part, stated } },
    };
  });
}

/** Why a file is not checked that is declared only for other contexts. */
export function whyNotHere(declared: readonly Declaration[]): string | undefined {
  const contexts = [...new Set(declared.flatMap(({ statement }) => statement.context ?? []))];
  if (contexts.length === 0) return undefined;
  return `${CONFIG_NAME} deploys this file only to ${listOf(contexts.map(quoted))}. Choose that context to check it.`;
}

type Choice = Pick<Statement, "manager" | "mode">;

/** What is declared about a source counts for less than what the user chose for this run, and more than the defaults. */
export function optionsUnder(
  stated: Statement = {},
  chosen: Choice,
  defaults: Statement & Required<Choice>,
): ApplyOptions {
  return {
    flags: { manager: chosen.manager },
    settings: { manager: stated.manager ?? defaults.manager, namespace: stated.namespace ?? defaults.namespace },
    mode: chosen.mode ?? stated.mode ?? defaults.mode,
  };
}

/** Those that hold for a source that was named by its path. */
function declarationsOf(configs: readonly Config[], source: Source): Declaration[] {
  const files = once(() => source.files());
  const isOf = ({ kind, path, release }: Declaration): boolean => {
    if (DECLARABLE[kind]?.sourceOf && !DECLARABLE[kind].isPlain)
      return samePath(path, source.path) && nonEmpty(release) === source.name;
    return source.isPlain ? files().some((file) => isInside(file, path)) : isInside(source.path, path);
  };
  return configs.flatMap(({ declarations }) => declarations).filter(isOf);
}

/** A named source whose objects get what is declared for them, so that no route writes a value that a pipeline fills in. */
export function asDeclared(configs: readonly Config[], source: Source, { context }: Origin): Source {
  const isHere = ({ statement }: Declaration): number => Number(statement.context === context);
  const declared = declarationsOf(configs, source).sort((a, b) => isHere(b) - isHere(a));
  const inheriting = (part: Source, declaration: Declaration | undefined): Source =>
    (declaration && DECLARABLE[declaration.kind]?.inherit?.(part, declaration)) ?? part;
  if (!source.isPlain || declared.length === 0) return inheriting(source, declared[0]);
  const sources = new Map(declared.map((declaration) => [declaration, inheriting(source, declaration)]));
  const sourceOf = (file: string): Source => [...sources].find(([{ path }]) => isInside(file, path))?.[1] ?? source;
  return {
    ...source,
    async build(reader, tools) {
      const build = await source.build(reader, tools);
      return { ...build, inputs: build.inputs.map((input) => ({ ...input, source: sourceOf(input.path) })) };
    },
  };
}

/** The contexts to which the declarations bind a source that was named by its path. There are none if any context will do. */
export function boundContexts(configs: readonly Config[], source: Source): string[] {
  const declared = declarationsOf(configs, source);
  // Of files from several declarations, each has to be allowed in the context.
  const allowed = Array.from(groupBy(declared, ({ path }) => pathKey(path)).values(), (same) =>
    same.map(({ statement }) => statement.context),
  ).filter((contexts): contexts is string[] => !contexts.includes(undefined));
  const common = [...new Set(allowed.flat())].filter((context) => allowed.every((some) => some.includes(context)));
  if (allowed.length === 0 || common.length > 0) return common;
  throw new SourceError(
    `${CONFIG_NAME} deploys the parts of this input to different contexts. Name each part by itself.`,
  );
}
