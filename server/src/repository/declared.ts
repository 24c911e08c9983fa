import { groupBy } from "../base/groups";
import { nonEmpty } from "../base/json";
import { once } from "../base/memo";
import { listOf, quoted } from "../base/wording";
import type { ApplyOptions } from "../managers/applier";
import { CONFIG_NAME, type Declaration, type PartsOfSources } from "../sources/declaration";
import { SourceError } from "../sources/program";
import { DECLARABLE } from "../sources/registry";
import type { Source, Statement } from "../sources/source";
import type { FoundSource } from "../sources/source-kind";
import type { Files } from "../system/files";
import { displayPath, isInside, pathKey, samePath } from "../system/paths";
import type { Config } from "./config";

/** A declaration with its source. The root of a controller has none. */
export interface Declared extends Declaration {
  readonly found: FoundSource | undefined;
}

export function declaredSources(
  configs: readonly Config[],
  namespaceIn: (context: string | undefined) => string,
  files: { readonly saved: Files; readonly edited: Files },
  parts: PartsOfSources,
): Declared[] {
  return configs.flatMap(({ name, root, declarations }) =>
    declarations.map((declaration) => {
      const { kind, path, release, statement } = declaration;
      const disk = DECLARABLE[kind]?.isPlain ? files.edited : files.saved;
      const namespace = statement.namespace ?? namespaceIn(statement.context);
      const source = DECLARABLE[kind]?.sourceOf?.(declaration, namespace, disk, parts);
      const found = source && {
        kind,
        name: nonEmpty(release) ?? displayPath(path, root),
        source: { ...source, stated: statement },
        why: `${name} declares it.`,
      };
      return { ...declaration, found };
    }),
  );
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

/** The contexts to which the declarations bind a source that was named by its path. There are none if any context will do. */
export function boundContexts(configs: readonly Config[], source: Source): string[] {
  const files = once(() => source.files());
  const isOf = ({ kind, path, release }: Declaration): boolean => {
    if (DECLARABLE[kind]?.sourceOf && !DECLARABLE[kind].isPlain)
      return samePath(path, source.path) && nonEmpty(release) === source.name;
    return source.isPlain ? files().some((file) => isInside(file, path)) : isInside(source.path, path);
  };
  const declared = configs.flatMap(({ declarations }) => declarations).filter(isOf);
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
