import { basename } from "node:path";
import type { JsonObject } from "../base/json";
import { once } from "../base/once";
import { listOf, quoted } from "../base/wording";
import { fileSource } from "../sources/files/files";
import type { FoundSource } from "../sources/found";
import type { Controlled } from "../sources/gitops/find/controlled";
import { KUSTOMIZATION_NAMES } from "../sources/kustomize/kustomization";
import { SourceFinder } from "../sources/registry";
import { SourceError, type Source, type Statement } from "../sources/source";
import { readSourceFile } from "../sources/source-file";
import type { DiskChange, SourceSearch } from "../sources/source-kind";
import { DISK } from "../system/files";
import { rootAround } from "../system/git";
import { includesPath, isInside, PathMap, samePath } from "../system/paths";
import { CONFIG_NAME, readConfig } from "./config";
import { statedSource } from "./stated";

/** Finds the sources of one file, for an editor. Beside overlays and releases, it knows `.fieldwise.yaml` and the controllers. */
export class RepositoryFinder {
  /** By the root of each repository. */
  readonly configs = once(() => new PathMap(this.roots.map((root) => [root, readConfig(root)] as const)));

  private constructor(
    readonly roots: readonly string[],
    private readonly plain: SourceFinder,
    private readonly controlled: readonly Controlled[],
    /** Whether the first search for what the controllers deploy is under way, so that any manifest may be theirs. */
    readonly isSearching = false,
    private readonly controlledByFile = once(() => byFile(controlled.flatMap(({ sources }) => sources))),
  ) {}

  /** `settings` are the entries of the `sources` setting. An untrusted workspace has no say in how it is checked. */
  static open(folders: readonly string[], settings: readonly JsonObject[], isTrusted: boolean): RepositoryFinder {
    const roots = isTrusted ? [...new Set(folders.map((folder) => rootAround(folder)))] : [];
    return new RepositoryFinder(roots, SourceFinder.open(folders, settings), []);
  }

  /** If the change gives a controller's source other files, the search that follows it tells so. */
  afterChangeOnDisk(change: DiskChange): RepositoryFinder {
    const { roots, plain, controlled, isSearching } = this;
    const isOutdated = change.mayBeMore || change.paths.some((path) => KUSTOMIZATION_NAMES.includes(basename(path)));
    const kept = isOutdated ? undefined : this.controlledByFile;
    return new RepositoryFinder(roots, plain.afterChangeOnDisk(change), controlled, isSearching, kept);
  }

  withControlled(controlled: readonly Controlled[] | "searching"): RepositoryFinder {
    if (controlled === "searching") return new RepositoryFinder(this.roots, this.plain, [], true);
    return new RepositoryFinder(this.roots, this.plain, controlled);
  }

  /** This reads files, but runs no program and sends no request. */
  isPart(file: string): boolean {
    return (
      this.plain.isPart(file) ||
      this.controlledByFile().has(file) ||
      this.whyLeftOut(file) !== undefined ||
      this.statedWith(file, "").length > 0
    );
  }

  /** What `.fieldwise.yaml` says about a plain file: for this context if it can, and else for another. */
  statementFor(file: string, context: () => string): Statement | undefined {
    const statements = Array.from(this.configs())
      .flatMap(([, { entries }]) => entries)
      .filter(({ kind, path }) => kind === "files" && isInside(file, path))
      .map(({ statement }) => statement);
    return statements.find((statement) => isFor(statement, context())) ?? statements[0];
  }

  /** The sources that the file is checked through in this context, the one for commands first. */
  async sourcesOf(file: string, search: SourceSearch, context: string): Promise<readonly Source[]> {
    const stated = this.statedWith(file, search.namespace);
    const isOwn = (source: Source): number =>
      Number(source.definedIn !== undefined && samePath(source.definedIn, file));
    const known = [
      ...(this.isAppliedByHand(file) && !this.plain.isPart(file) ? [fileSource(DISK, file)] : []),
      ...stated.filter((source) => isFor(source.stated, context)),
      ...(this.controlledByFile().get(file) ?? []).toSorted((a, b) => isOwn(b) - isOwn(a)),
    ];
    const why = this.whyLeftOut(file) ?? whyNotHere(stated.map((source) => source.stated));
    const bySettings = this.plain.stated(file, search.namespace);
    const found = await this.plain.sourcesOf(file, search).catch((error: unknown) => {
      if (known.length === 0 && why === undefined) throw error;
      return [];
    });
    // An overlay or chart that is stated, or that a controller deploys, is not deployed in the usual way as well.
    const isClaimed = ({ path }: Source): boolean => {
      const marker = this.plain.markerIn(path) ?? path;
      return (
        (this.controlledByFile().has(marker) && !this.isAppliedByHand(marker)) ||
        this.whyLeftOut(marker) !== undefined ||
        stated.some((other) => samePath(other.path, path))
      );
    };
    const others = found.filter((source) => !isClaimed(source) && !bySettings.some(({ id }) => id === source.id));
    const included = others.filter(
      ({ path }) => !Array.from(this.configs()).some(([, config]) => config.isExcluded(path)),
    );
    const all = [...bySettings, ...known, ...included];
    if (all.length === 0 && why !== undefined) throw new SourceError(why);
    return all.length > 0 ? all : others;
  }

  private isAppliedByHand(file: string): boolean {
    return this.controlled.some(({ appliedByHand }) => includesPath(appliedByHand, file));
  }

  private whyLeftOut(file: string): string | undefined {
    const leftOut = this.controlled
      .flatMap((found) => found.leftOut)
      .find(({ paths }) => paths.some((path) => isInside(file, path)));
    // Such a folder may also hold files that have nothing to do with Kubernetes.
    return leftOut && (this.plain.isPart(file) || readSourceFile(DISK, file).text.includes("apiVersion"))
      ? `Not checked: ${leftOut.what}. ${leftOut.reason}`
      : undefined;
  }

  private statedWith(file: string, namespace: string): Source[] {
    return Array.from(this.configs())
      .flatMap(([root, { entries }]) =>
        entries
          .filter(({ kind }) => kind !== "files")
          .flatMap((entry) => statedSource(entry, root, namespace, this.plain)?.source ?? []),
      )
      .filter((source) => includesPath(source.files(), file));
  }
}

function isFor(statement: Statement | undefined, context: string): boolean {
  return (statement?.context ?? context) === context;
}

/** Why a file is not checked that is stated only for other contexts. */
export function whyNotHere(statements: readonly (Statement | undefined)[]): string | undefined {
  const contexts = [...new Set(statements.flatMap((statement) => statement?.context ?? []))];
  if (contexts.length === 0) return undefined;
  return `${CONFIG_NAME} deploys this file only to ${listOf(contexts.map(quoted))}. Choose that context to check it.`;
}

function byFile(found: readonly FoundSource[]): PathMap<Source[]> {
  const sources = new PathMap<Source[]>();
  for (const { source, definitionFiles = [] } of found) {
    // A kustomization that only lists the definition says nothing about its objects, and may list hundreds.
    const onlyLists = (file: string): boolean =>
      KUSTOMIZATION_NAMES.includes(basename(file)) &&
      definitionFiles.includes(file) &&
      !isInside(file, source.path) &&
      !/patch|Generator/.test(readSourceFile(DISK, file).text);
    for (const file of source.files()) if (!onlyLists(file)) sources.set(file, [...(sources.get(file) ?? []), source]);
  }
  return sources;
}
