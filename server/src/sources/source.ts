import { distinctBy } from "../base/groups";
import type { Json, JsonObject, Pointer } from "../base/json";
import type { ClusterReader } from "../cluster/reader";
import type { Identity } from "../fields/identity";
import type { Path } from "../fields/path";
import type { Applier, ApplyChoices, ApplyOptions } from "../managers/applier";
import type { Means } from "../managers/catalog";
import type { ApplyMode } from "../managers/deployer";
import type { ManifestFile } from "../manifest/manifest-file";
import type { ApplyTarget } from "../predict/prediction";
import type { Tools } from "./program";
import type { Changes } from "./source-file";
import type { Place, Rendering, Uncertainty } from "./trace/rendering";
import type { Rewrite, Site } from "./trace/site";
import type { Subject, Unchecked } from "./unchecked";

/** What is deployed as one, such as some files, an overlay or a Helm release. All its paths are absolute. */
export interface Source extends Subject {
  /** Equal for two sources that give the same objects. */
  readonly id: string;
  /** Equal for two sources that stand for the same deploy, such as one release with two choices of values files. */
  readonly deployId: string;
  /** What to call one of its kind in a message, such as "overlay". */
  readonly noun: string;
  /** What `.fieldwise.yaml` says about it. */
  readonly stated?: Statement;
  /** The folder or file that holds it. A new file in there may change its objects. */
  readonly path: string;
  /** The file that holds its Kustomization, HelmRelease or Application. */
  readonly definedIn?: string;
  /** The object that tells a controller to deploy it, as `keyInContext` names it in the controller's cluster. */
  readonly definition?: string;
  /** Set where its files are manifests as they stand, so that each can be checked as it is typed, and applied by itself. */
  readonly isPlain?: true;
  readonly deployer: DeployerRules;
  readonly writePolicy: WritePolicy;
  /** Set where flags or a pinned revision shape it, so that the branch's history cannot tell what it deployed before. */
  readonly isUntoldByHistory?: boolean;
  /** Whether it lists a file among its inputs that is meant for another deploy, such as another release's values. */
  passesOver?(file: string): boolean;
  /**
   * The files that a build reads, and where the links among them lead. Finding them runs no program, so it works even
   * where a build fails.
   */
  files(): string[];
  /**
   * Set where only their folder suggests that its files are deployed together, so that two copies of an object are
   * taken as alternatives. It gives the source with just one file, and those whose text may bear on it.
   */
  around?(file: string, mayBear: (text: string) => boolean): Source;
  /** What its files tell about its objects, where a controller deploys it. Undefined if only a build can tell. */
  outline?(): Outline | undefined;
  /** Set where it stands for several deploys, as a helmfile does. Those are checked in its place. */
  parts?(search: PartsSearch): Promise<Source[]>;
  /** For a release that was found on the cluster: the keys that would declare it, with paths from `root`, and why they are a guess. */
  proposal?(root: string): { readonly keys: JsonObject; readonly doubt?: string };
  /** Reads or renders its objects as they would be for this cluster. Rejects with a SourceError. */
  build(cluster: ClusterReader, tools: Tools): Promise<Build>;
}

export interface PartsSearch {
  readonly reader: ClusterReader;
  readonly tools: Tools;
  /** The namespace for what names none. Without a context, that of the usual one. */
  readonly namespaceIn: (context: string | undefined) => string;
}

/** Where and as whom a source is deployed, as far as the repository says so. */
export interface Statement extends ApplyChoices {
  readonly context?: string;
  readonly mode?: ApplyOptions["mode"];
}

export interface Build {
  /** The source, with what the build has learned about its deploy. */
  readonly source: Source;
  readonly inputs: readonly Input[];
  readonly skipped: readonly SkippedFile[];
  /** Sentences about the deploy as a whole, such as that it is a first install. */
  readonly notes?: readonly string[];
  readonly pruning?: Pruning;
  readonly holds?: readonly Hold[];
  /** When a controller makes its changes, such as "at the next manual sync". */
  readonly when?: string;
  /** When they do instead if the controller notices none of them. */
  readonly whenUnnoticed?: string;
  /** When they do instead if no commit reaches the controller. */
  readonly whenPinned?: string;
  /** What it had to leave out altogether. */
  readonly unchecked?: readonly Unchecked[];
  /** Its objects, where a controller deploys them, so that those among them which define further deploys are found. */
  readonly definitions?: readonly Definition[];
  /** Whether what it read from the cluster has changed since, so that another build may give other objects. */
  isOutdated?(): Promise<boolean>;
}

/** Why changes of a source do not reach the cluster, for now or for good. */
export interface Hold {
  /** Sentences with the cause and the remedy. */
  readonly because: string;
  /** When they do, such as "once the Kustomization is resumed". */
  readonly until?: string;
  /** By default it concerns each object that would change or go. */
  readonly concerns?: (object: JsonObject) => boolean;
}

/** An object that tells a controller what to deploy, such as a Kustomization, or one that such an object refers to. */
export interface Definition {
  readonly value: JsonObject;
  /** Set where it stands in for an object that could not be read, so that its name is a guess. */
  readonly isMadeUp?: true;
  /** Undefined where only the cluster has it. */
  place(): Place | undefined;
  /** The files that give it its value. */
  files(): readonly string[];
  /** The values in those files. */
  sites(): readonly Site[];
  /** The ways to give one of its fields a value, in this environment's files. Absent where no file can. */
  setting?(pointer: Pointer, value: Json): Rewrite[];
  /** Its value with other text in some files. Rejects with a SourceError. */
  again(changed: Changes): Promise<JsonObject>;
}

/** What the files of a source tell about its objects without a build. In doubt, it says that an object may be there. */
export interface Outline {
  /** Whether a build may give an object of this kind and, if one is given, of this name. */
  mayHold(kind: string, name?: string): boolean;
  mentions(word: string): boolean;
}

/** The objects that an earlier deploy sent and this one does not, where the deployer deletes such objects. */
export interface Deletions {
  readonly dropped: readonly Identity[];
  /** Whether the deployer leaves this live object in place all the same. */
  spares(live: JsonObject): boolean;
}

export const NOTHING_DELETED: Deletions = { dropped: [], spares: () => false };

export interface Pruning extends Deletions {
  /** Sentences that say why such an object is deleted, and how to keep it. */
  readonly why: string;
  /** Where such a finding stands, since no file holds its object any more. */
  readonly place?: Place;
  /** Set where the deletions happen at another time than the changes. */
  readonly when?: string;
  /** Set where the deployer does not make them after all: sentences that say why. */
  readonly heldBack?: string;
  /** Set where the deletion of this object holds up the whole deploy. */
  readonly waitsFor?: (live: JsonObject) => Hold | undefined;
  /** What happens if the deployer may not delete one, as the rest of a sentence that starts with "so". */
  readonly ifForbidden?: string;
}

/** One text of manifests from a source: a file as the user wrote it, or the output of a program. */
export interface Input {
  readonly source: Source;
  /** An absolute path, or `-` for standard input. */
  readonly path: string;
  readonly manifest: ManifestFile;
  /** Set where a program made the text. It leads from a field back to the line to edit. */
  readonly rendering?: Rendering;
  /** What the source could not take into account in making this text. */
  readonly unchecked?: readonly Unchecked[];
  /** Set where the text may come from other values than the deployer's. It says how to get the right ones. */
  readonly valuesAdvice?: string;
  /** Namespaces that are not to be reported as missing, since the deployer sees to them before these objects. */
  readonly providedNamespaces?: readonly string[];
  /** Set where the deployer does not send these objects, so that they only show what will not arrive. */
  readonly isWithheld?: true;
}

export interface SkippedFile {
  readonly path: string;
  /** The rest of a sentence whose subject is the file, such as "is empty". */
  readonly because: string;
  /** Set for a manifest that nothing deploys, so that a change to it goes nowhere. */
  readonly isSwitchedOff?: true;
}

/** As whom and in which mode a deployer sends an object, and what it does around the apply. */
export interface DeployerRules {
  /** Whether it refuses an object that names another namespace than the one that was asked for. */
  readonly refusesOtherNamespace: boolean;
  /** Set where it has no default namespace: why it refuses an object that needs one and names none. */
  readonly lackOfNamespace?: string;
  /** Whether the source is also installed afresh, so that no fix may remove a field that a new object needs. */
  readonly mustStayInstallable: boolean;
  /** Set for a program in the cluster, under whose name no person writes. */
  readonly isController?: true;
  meansIn(mode: ApplyMode): Means;
  /** Undefined for an object that is no hook. */
  hookOf?(manifest: JsonObject): Hook | undefined;
  /** Why the deployer will refuse, as far as that does not depend on the live object. Each names the remedy. */
  refusalsOf(manifest: JsonObject, options: ApplyOptions): readonly string[];
  /** The applier when the cluster cannot be asked. `named` is the manager that the user chose, if any. */
  assumedApplier(named: string | undefined, options: ApplyOptions): Applier;
  prepare(manifest: JsonObject, target: ApplyTarget, named: string | undefined, options: ApplyOptions): PreparedApply;
}

/** An object that the deployer creates at a certain moment of each deploy. */
export interface Hook {
  /** In the deployer's words, such as "pre-install,pre-upgrade". */
  readonly phase: string;
  /** Whether the object from the last deploy is deleted first. */
  readonly isRecreated: boolean;
}

export interface PreparedApply {
  readonly applier: Applier;
  /** The manifest with the labels and annotations that the deployer adds. */
  readonly manifest: JsonObject;
  /** The target as the apply meets it, after what the deployer does first. */
  readonly target: ApplyTarget;
  /** Why the deployer will refuse, given the live object. Each names the remedy. */
  readonly refusals?: readonly string[];
  /** Why it cannot be told whether the deployer will refuse. */
  readonly doubt?: string;
  /** The fields of the manifest whose values the deployer fills in from something that is not known. */
  readonly opaque?: readonly Uncertainty[];
  /** Further fields whose live values may have come from a Secret. */
  readonly secretFields?: readonly Path[];
  /** Sentences to add to a finding on one of these fields, or below it. */
  readonly remarks?: readonly FieldRemark[];
  /** Why a write by Fieldwise would not leave the object as this deployer does. */
  readonly obstacle?: string;
  /** Set where the deployer leaves the object alone, although its author may expect a change to arrive. */
  readonly withheld?: Withholding;
  /** The fields of the file whose values do not reach the cluster, each with sentences that say why. */
  readonly unsent?: readonly FieldRemark[];
  /** Whether the controller finds no difference in this object, whatever its deploy would do to it. */
  readonly isUnnoticed?: () => boolean;
}

export interface Withholding {
  /** Sentences with the cause, and with the remedy unless that is the command. */
  readonly because: string;
  readonly command?: DeployerOnly["command"];
  /** Set where the object itself asks for this, so that only a fresh edit of it is worth a word. */
  readonly isDeclared?: true;
}

export interface FieldRemark {
  readonly path: Path;
  readonly text: string;
}

/** Whether Fieldwise may write a source's objects. Every source has to say so. */
export type WritePolicy = { readonly kind: "allowed" } | DeployerOnly;

export interface DeployerOnly {
  readonly kind: "deployer-only";
  /** A sentence that says why Fieldwise does not apply it. */
  readonly reason: string;
  /** The title of a button that shows the command. */
  readonly buttonTitle: string;
  /** The deployer's own command for the mode that was checked. Undefined where it cannot be written out. */
  readonly command: ((scope: CommandScope, mode: ApplyOptions["mode"]) => CommandWord[]) | undefined;
}

export type CommandWord = string | HiddenWord;

/** A word that may hold a Secret's value. A shell variable stands for all of it that follows the prefix. */
export interface HiddenWord {
  readonly prefix?: string;
  readonly variable: string;
}

/** Where a suggested command will be run, and which cluster it must reach from there. */
export interface CommandScope {
  readonly cwd: string;
  readonly kubeconfig?: string;
  /** Several kubeconfigs to merge, in the form that only the KUBECONFIG variable takes. */
  readonly kubeconfigList?: string;
  readonly inCluster?: boolean;
  /** By default, a shell such as bash. */
  readonly shell?: "powershell";
  readonly context?: string;
}

/** The same rules, for objects that are not sent. */
export function leavingAlone(
  rules: DeployerRules,
  withheldOf?: (manifest: JsonObject, target: ApplyTarget) => Withholding | undefined,
): DeployerRules {
  return {
    ...rules,
    refusalsOf: () => [],
    prepare: (manifest, target, named, options) => ({
      applier: rules.assumedApplier(named, options),
      manifest,
      target: { ...target, isLeftAlone: true },
      withheld: withheldOf?.(manifest, target),
    }),
  };
}

/** Files or an overlay with other rules, or with a further step in their build. */
export function changedSource(
  original: Source,
  changes: Partial<Source>,
  finish: (build: Build, reader: ClusterReader) => Build | Promise<Build> = (build) => build,
): Source {
  const source: Source = {
    ...original,
    ...changes,
    async build(reader, tools) {
      const build = await original.build(reader, tools);
      return finish({ ...build, source, inputs: build.inputs.map((input) => ({ ...input, source })) }, reader);
    },
  };
  return source;
}

/** A build that leaves nothing out. */
export function buildOf(source: Source, ...inputs: readonly Input[]): Build {
  return { source, inputs, skipped: [] };
}

/** The first of the sources that stand for each deploy. */
export function distinctDeploys(sources: readonly Source[]): Source[] {
  return distinctBy(sources, ({ deployId }) => deployId);
}

export function inputOfRendering(source: Source, rendering: Rendering): Input {
  return { source, path: source.path, manifest: rendering.manifest, rendering };
}
