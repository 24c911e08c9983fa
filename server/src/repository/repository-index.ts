import { basename, dirname } from "node:path";
import { causeOf } from "../base/errors";
import { isSameList } from "../base/groups";
import { nonEmpty } from "../base/json";
import { cached, once } from "../base/memo";
import { count, listOf, quoted } from "../base/wording";
import type { ClusterReader, Resource } from "../cluster/reader";
import { CONFIG_NAME, type Declaration } from "../sources/declaration";
import { SourceError } from "../sources/program";
import {
  focusOn,
  MARKER_NAMES,
  plainFolder,
  roleOfFile,
  SourceFinder,
  type Controlled,
  type FileRole,
  type Focus,
} from "../sources/registry";
import type { Build, PartsSearch, SkippedFile, Source } from "../sources/source";
import { hasManifestExtension, readSourceFile } from "../sources/source-file";
import type { DiskChange, FoundSource, LeftOut, SourceSearch } from "../sources/source-kind";
import type { Unchecked } from "../sources/unchecked";
import { isFile } from "../system/files";
import { rootAround } from "../system/git";
import { JobQueue } from "../system/jobs";
import { log, logStep } from "../system/log";
import { coveredBy, includesPath, isInside, PathMap, samePath } from "../system/paths";
import type { Acceptance } from "./acceptance";
import { readConfigs, readSetting, uncheckedOfMistakes, type Config } from "./config";
import { declaredSources, namespaceIn, whyNotHere, withParts, type Declared } from "./declared";
import { SourceMemory } from "./source-memory";
import { straysIn } from "./strays";
import { Survey } from "./survey";
import { readerOf, Surveyor, type IndexOptions } from "./surveyor";
import { touchedPartOf, Wholes } from "./wholes";

/** Everything that a repository deploys. A source without a stated context goes to the usual one. */
export interface Discovery {
  readonly sources: readonly FoundSource[];
  readonly leftOut: readonly LeftOut[];
  readonly skipped: readonly SkippedFile[];
}

export interface SourcesOfFile {
  /** The one for commands first. */
  readonly sources: readonly Source[];
  /** What could not be found out about the repository, and may bear on the file. */
  readonly doubts: readonly Unchecked[];
}

/**
 * Knows what the repository deploys, the files that each source reads, and the sources of each file. Tell it of every
 * change. It does no work until it is asked.
 */
export class RepositoryIndex {
  readonly roots: readonly string[];
  private readonly surveyors: readonly Surveyor[];
  private readonly memory = new SourceMemory();
  private readonly jobs = new JobQueue();
  private readonly roles = new PathMap<FileRole>();
  private readonly wholes = new Wholes();
  private finder: SourceFinder;
  private configs = once(() => this.readConfigs());
  private written = once(() => this.readDeclared());
  private parts: ReadonlyMap<string, readonly Source[]> = new Map();
  private survey: Promise<Survey> | undefined;
  private latest: Survey | undefined;
  /** The files that have been asked about. Undefined once every source is wanted. */
  private wanted: { readonly files: readonly string[]; readonly focus: Focus } | undefined;
  private isReshaped = false;
  private searchState: "idle" | "building" | "failed" = "idle";

  constructor(private readonly options: IndexOptions) {
    this.roots = [...new Set(options.folders.map((folder) => rootAround(folder, options.disk)))];
    this.surveyors = this.roots.map((root) => new Surveyor(root, options));
    this.finder = SourceFinder.open(this.roots, options.disk);
    if (options.isLazy) this.wanted = { files: [], focus: focusOn(options.disk, []) };
  }

  changed(change: DiskChange): void {
    const { paths, mayBeMore } = change;
    const { disk } = this.options;
    this.finder = this.finder.afterChangeOnDisk(change);
    this.forgetTexts(paths);
    const isMoved = paths.some((path) => !isFile(disk, path));
    this.wholes.forget((kind) => isMoved || paths.some((path) => this.finder.isPart(path, kind)));
    const names = [CONFIG_NAME, ...MARKER_NAMES];
    if (mayBeMore || isMoved || paths.some((path) => names.includes(basename(path)))) {
      this.isReshaped = true;
      this.configs = once(() => this.readConfigs());
      this.written = once(() => this.readDeclared());
    }
    for (const surveyor of this.surveyors) surveyor.changed(change);
    this.survey = undefined;
  }

  /** The unsaved text of these files has changed. */
  edited(paths: readonly string[]): void {
    this.forgetTexts(paths);
    for (const surveyor of this.surveyors) surveyor.edited(paths);
    this.survey = undefined;
  }

  private forgetTexts(paths: readonly string[]): void {
    this.memory.forget(paths);
    const isBelow = paths.some((path) => !isFile(this.options.disk, path)) ? coveredBy(paths) : undefined;
    for (const path of isBelow ? Array.from(this.roles, ([file]) => file).filter(isBelow) : paths)
      this.roles.delete(path);
  }

  /** Takes in a file that may be new, although nobody reported it. */
  notice(path: string): void {
    const isMissing = ({ root, listing }: Surveyor): boolean => isInside(path, root) && listing.has(path) === false;
    if (hasManifestExtension(path) && this.surveyors.some(isMissing) && isFile(this.options.disk, path))
      this.changed({ paths: [path], mayBeMore: false });
  }

  /** Releases or definitions on the cluster may have changed. */
  clusterChanged(): void {
    this.wholes.forget(() => true);
    this.memory.forgetBuilds();
    for (const surveyor of this.surveyors) surveyor.clusterChanged();
    this.survey = undefined;
  }

  /** As they are on disk now. */
  readConfigs(): Config[] {
    const { disk, folders, setting, isUntrusted } = this.options;
    return isUntrusted ? [] : [...readSetting(disk, folders, setting), ...readConfigs(disk, this.roots)];
  }

  /** The `.fieldwise.yaml` files that differ from what the index knows. */
  changedConfigs(): string[] {
    const known = this.configs();
    return this.readConfigs().flatMap(({ file }, index) => (file.text === known[index]?.file.text ? [] : file.path));
  }

  /** Whether it is still open, or could not be found out, if Flux or Argo CD deploys the file. */
  isSearching(file: string): boolean {
    return this.searchState !== "idle" && this.holds(file);
  }

  /** Whether the last search failed for a reason that may pass, and no other is waiting to run. */
  get isWorthRepeating(): boolean {
    const hasFailed = this.searchState === "failed" || this.searches.some(({ isIncomplete }) => isIncomplete);
    return hasFailed && this.jobs.size <= 1;
  }

  /** The kinds of definition that deploy this repository. */
  get definitionKinds(): Resource[] {
    return this.searches.flatMap(({ definitionKinds }) => definitionKinds);
  }

  /** Whether a program or a controller makes the file's objects, as far as is known now. This sends no request. */
  isBuilt(file: string): boolean {
    return (
      this.finder.isPart(file) ||
      this.controlledWith(file).length > 0 ||
      this.whyLeftOut(file) !== undefined ||
      this.declaredWith(file).some(({ found }) => !found?.source.isPlain)
    );
  }

  /** Whether the file cannot be checked here as a plain manifest. */
  isPart(file: string): boolean {
    const declared = this.declaredWith(file);
    return this.isBuilt(file) || (declared.length > 0 && !declared.some(this.isHere) && this.isManifest(file));
  }

  /** The declared source of a plain file: for this context if possible, and else for another. */
  declaredFor(file: string): Source | undefined {
    const declared = this.declaredWith(file).filter(({ found }) => found?.source.isPlain);
    return (declared.find(this.isHere) ?? declared[0])?.found?.source;
  }

  /** Resolves once the answers that need no waiting hold for these files too. Rejects with a SourceError if the search failed. */
  async untilCurrent(files: readonly string[] = []): Promise<void> {
    await this.surveyFor(files);
  }

  /** The sources of `all` that read the file. An overlay or chart that is not among those stands in if there is none. */
  async sourcesOf(file: string, requireCluster?: () => ClusterReader): Promise<SourcesOfFile> {
    const survey = this.holds(file) ? await this.surveyFor([file]) : undefined;
    const declared = this.declaredWith(file);
    const search = this.sourceSearch(requireCluster);
    const isLoose = survey && includesPath(survey.looseIn(dirname(file)), file) && !this.finder.isPart(file);
    const isOwn = ({ definedIn }: Source): number => Number(definedIn !== undefined && samePath(definedIn, file));
    const known = [
      ...(isLoose ? [survey.sourceOfFolder(dirname(file))] : []),
      ...declared.filter(this.isHere).flatMap(({ found }) => found?.source ?? []),
      ...this.controlledWith(file).toSorted((a, b) => isOwn(b) - isOwn(a)),
    ].filter(({ isPlain }) => !isPlain || !this.finder.isPart(file));
    const why = this.whyLeftOut(file) ?? whyNotHere(declared);
    const wholes = survey?.claims().flatMap(({ folders }) => folders) ?? [];
    const found = await this.finder.sourcesOf(file, search, wholes).catch((error: unknown) => {
      if (known.length === 0 && why === undefined) throw error;
      return [];
    });
    if (known.length + found.length === 0 && why !== undefined) throw new SourceError(why);
    const sources = known.length + found.length > 0 ? [...known, ...found] : await this.finder.sourcesOf(file, search);
    log(
      `${file} belongs to ${nonEmpty(listOf(sources.map(({ noun, path }) => `the ${noun} source at ${path}`))) ?? "no source"}.`,
    );
    const isSettled = declared.length + this.controlledWith(file).length > 0;
    const doubts =
      survey?.leftOut().filter(({ concernsAll, cause }) => concernsAll && !(isSettled && cause === "permission")) ?? [];
    return { sources, doubts: survey ? [...this.mistakes(), ...doubts] : [] };
  }

  /** With `isTouched`, a source for which it does not hold may be missing, which saves builds. */
  async all(isTouched?: (source: Source) => boolean): Promise<Discovery> {
    const survey = await (isTouched ? this.takeSurvey({ isTouched }) : this.surveyFor(undefined));
    const rootOf = (path: string): string => this.roots.find((root) => isInside(path, root)) ?? path;
    const search = this.sourceSearch();
    const claims = survey.claims().map((claim) => (isTouched ? touchedPartOf(claim, isTouched) : claim));
    const hasUntouched = claims.some(({ folders }, index) => folders.length !== survey.claims()[index]?.folders.length);
    const wholes = (await Promise.all(claims.map((claim) => this.wholes.of(survey.of, claim, search, rootOf)))).flat();
    const why = "It contains manifests that belong to no other source.";
    const folders = Array.from(survey.folders(), ([folder]) => survey.sourceOfFolder(folder))
      .filter((source) => this.inputsOf(source).length > 0)
      .map((source) => ({ kind: "files", name: source.label(rootOf(source.path)), source, why, isPresumed: true }));
    const undeclared = [...wholes.filter((one) => "source" in one), ...folders];
    const known = [...survey.of.searches.flatMap(({ sources }) => sources), ...this.foundHere()];
    // For a user with few rights, nothing is left to guess once every file has its source.
    const leftOut = survey
      .leftOut()
      .filter(
        ({ concernsAll, cause }) =>
          !concernsAll || cause !== "permission" || hasUntouched || undeclared.length > 0 || known.length === 0,
      );
    const strays = straysIn(survey, (file) => this.roleOf(file), rootOf);
    const elsewhere = this.declared().filter((one) => !this.isHere(one));
    return {
      sources: [...known, ...undeclared],
      leftOut: [...this.mistakes(), ...leftOut, ...wholes.filter((one) => "reason" in one), ...strays.leftOut],
      skipped: [
        ...strays.skipped,
        ...elsewhere
          .filter(({ path }) => !known.some(({ source }) => samePath(source.path, path)))
          .map(({ path, statement }) => ({
            path,
            because: `is declared for context ${quoted(statement.context ?? "")}`,
          })),
      ],
    };
  }

  /** The declared sources alone. This searches for no other. */
  async declaredHere(): Promise<FoundSource[]> {
    await this.findParts();
    return this.foundHere();
  }

  /** The files and folders of the sources that are declared for contexts which are left out. */
  declaredElsewhere(): string[] {
    const elsewhere = this.declared().filter((one) => !this.isHere(one));
    return elsewhere.flatMap(({ found, path }) => [path, ...(found ? this.inputsOf(found.source) : [])]);
  }

  isExcluded(path: string): boolean {
    return this.configs().some((config) => config.isExcluded(path));
  }

  acceptances(): Acceptance[] {
    return this.configs().flatMap(({ accept }) => accept);
  }

  /** What Flux or Argo CD deploys from exactly this folder. */
  async controlledAt(folder: string): Promise<Source[]> {
    const { searches } = (await this.surveyFor(undefined)).of;
    return searches
      .flatMap(({ sources }) => sources.map(({ source }) => source))
      .filter(({ path }) => samePath(path, folder));
  }

  inputsOf(source: Source): readonly string[] {
    return this.memory.inputsOf(source);
  }

  /** For a look at a source that is not being checked. */
  buildOf(source: Source): Promise<Build> {
    return this.memory.buildOf(source, this.options.clusters().usual, this.options.tools);
  }

  filesIn(paths: readonly string[]): string[] {
    return this.latest?.of.files.filter(coveredBy(paths)) ?? [];
  }

  private get searches(): readonly Controlled[] {
    return this.latest?.of.searches ?? [];
  }

  private holds(file: string): boolean {
    return this.roots.some((root) => isInside(file, root));
  }

  private readonly isHere = ({ statement }: Declaration): boolean =>
    readerOf(this.options.clusters(), statement.context) !== undefined;

  private readonly isManifest = (file: string): boolean => this.roleOf(file) === "manifest";

  private roleOf(file: string): FileRole {
    return cached(this.roles, file, () => roleOfFile(this.options.disk, file));
  }

  private mistakes(): LeftOut[] {
    return uncheckedOfMistakes(this.configs(), this.roots[0] ?? "").map((one) => ({
      ...one,
      paths: [],
      concernsAll: true,
    }));
  }

  private readDeclared(): Declared[] {
    return declaredSources(this.configs(), this.options.clusters(), this.options, this.finder);
  }

  /** A helmfile stands for itself until a survey has found its releases. */
  private declared(): readonly Declared[] {
    return this.written().flatMap((whole) => withParts(whole, this.parts.get(whole.found?.source.id ?? "")));
  }

  /** Says whether any declaration has other parts than before. */
  private async findParts(): Promise<boolean> {
    const { clusters, tools } = this.options;
    const search: PartsSearch = {
      reader: clusters().usual,
      tools,
      namespaceIn: (context) => namespaceIn(clusters(), context),
    };
    const wholes = this.written().flatMap(({ found }) => (found?.source.parts ? found.source : []));
    const before = [...this.parts.values()].flat();
    const found = wholes.map(async (whole) => [whole.id, await this.memory.partsOf(whole, search)] as const);
    this.parts = new Map(await Promise.all(found));
    return !isSameList(before, [...this.parts.values()].flat());
  }

  private foundHere(): FoundSource[] {
    return this.declared()
      .filter(this.isHere)
      .flatMap(({ found }) => found ?? []);
  }

  private declaredWith(file: string): Declared[] {
    return this.declared().filter(
      ({ found, path }) =>
        found && (found.source.isPlain ? isInside(file, path) : includesPath(this.inputsOf(found.source), file)),
    );
  }

  private controlledWith(file: string): Source[] {
    return this.searches.flatMap(({ sourcesByFile }) => sourcesByFile().get(file) ?? []);
  }

  private whyLeftOut(file: string): string | undefined {
    const leftOut = this.searches
      .flatMap((search) => search.leftOut)
      .find(({ paths }) => paths.some((path) => isInside(file, path)));
    // Such a folder may also hold files that have nothing to do with Kubernetes.
    return leftOut && (this.finder.isPart(file) || readSourceFile(this.options.disk, file).text.includes("apiVersion"))
      ? `Not checked: ${leftOut.what}. ${leftOut.reason}`
      : undefined;
  }

  private sourceSearch(requireCluster?: () => ClusterReader): SourceSearch {
    const { usual, namespace = usual.origin.namespace, whyNone } = this.options.clusters();
    const requireUsual = (): ClusterReader => {
      if (whyNone) throw whyNone;
      if (this.options.isUntrusted)
        throw new SourceError("The workspace is untrusted, so no chart is rendered. Trust it first.");
      return usual;
    };
    const isSnapshot = usual.origin.recordedAt !== undefined;
    return { namespace, tools: this.options.tools, isSnapshot, requireCluster: requireCluster ?? requireUsual };
  }

  /** Without `files`, it is for the whole repository. */
  private surveyFor(files: readonly string[] | undefined): Promise<Survey> {
    const { wanted } = this;
    if (wanted && !files?.every(coveredBy(wanted.files))) {
      const all = files && [...wanted.files, ...files];
      this.wanted = all && { files: all, focus: focusOn(this.options.disk, all) };
      this.survey = undefined;
    }
    return (this.survey ??= this.jobs.add(async () => {
      const [before, partsBefore] = [this.searches, [...this.parts.values()]];
      try {
        this.latest = await this.takeSurvey(this.wanted?.focus);
        const hasNews =
          this.searchState !== "idle" ||
          !isSameList(before, this.searches) ||
          !isSameList(partsBefore, [...this.parts.values()]);
        this.searchState = "idle";
        if (hasNews) this.options.onSearch?.();
        return this.latest;
      } catch (error) {
        this.searchState = "failed";

        this.options.onSearch?.();
        throw new SourceError(
          `Cannot find out what Flux and Argo CD deploy from this repository: ${causeOf(error)}. Correct that, and try again.`,
        );
      }
    }));
  }

  private async takeSurvey(focus: Focus | undefined): Promise<Survey> {
    const { disk, clusters, onSearch } = this.options;
    const { latest, isReshaped } = this;
    this.isReshaped = false;
    const onBuilding = (): void => {
      if (latest || this.searchState !== "idle") return;
      this.searchState = "building";
      onSearch?.();
    };
    const done = logStep(`Looking for sources in ${listOf(this.roots)}`);
    const looks = await Promise.all(this.surveyors.map((one) => one.look(this.configs(), { focus, onBuilding })));
    const hasNewParts = await this.findParts();
    const [files, searches] = [looks.flatMap((look) => look.files), looks.flatMap((look) => look.searches)];
    done(
      `${count(files.length, "file")}, ${count(searches.flatMap(({ sources }) => sources).length, "source")} of controllers`,
    );
    if (
      latest &&
      !isReshaped &&
      !hasNewParts &&
      isSameList(searches, latest.of.searches) &&
      isSameList(files, latest.of.files)
    )
      return latest;
    const declared = this.declared();
    const rootsElsewhere = declared
      .filter(({ found, statement }) => !found && readerOf(clusters(), statement.context) !== clusters().usual)
      .map(({ path }) => path);
    return new Survey({
      files,
      searches,
      rootsElsewhere,
      declaredPaths: () => [
        ...rootsElsewhere,
        ...declared.flatMap(({ found }) => (found ? this.inputsOf(found.source) : [])),
      ],
      hasSeveralContexts: searches.length > looks.length,
      finder: this.finder,
      folderSource: (folder, candidates) => plainFolder(disk, folder, candidates, this.isManifest),
    });
  }
}
