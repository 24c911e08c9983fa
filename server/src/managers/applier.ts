import type { JsonObject } from "../base/json";
import type { Owner } from "../fields/managed-fields";
import type { ManifestObject } from "../manifest/document";
import type { ApplyTarget } from "../predict/prediction";
import { KUBECTL, KUBECTL_CLIENT_SIDE } from "./client-side-entries";
import { inferDeployer, toolOf, withMarks, type ApplyMode, type Deployer } from "./deployer";

export const AUTO = "auto";

export interface ApplyChoices {
  readonly manager?: string;
  readonly namespace?: string;
}

/** The deployer of a source's other objects, with one of those objects to copy its marks from. */
export interface Neighbour {
  readonly deployer: Deployer;
  readonly live: JsonObject;
  readonly owners: readonly Owner[];
}

/** How the user asked for a prediction. Flags win over a document's comment, and that over settings. */
export interface ApplyOptions {
  readonly flags: ApplyChoices;
  readonly settings: ApplyChoices;
  readonly mode: ApplyMode | typeof AUTO;
  /** Under `auto`, an object that shows no deployer of its own takes this one. */
  readonly neighbour?: Neighbour;
  /** Predict the write that Fieldwise itself would make: never forced, and client-side where its deployer is. */
  readonly forWrite?: boolean;
  /** Set where the findings will be published, so that values which are named like credentials are hidden too. */
  readonly isForPublication?: boolean;
}

/** As whom, and how, an object is predicted. */
export interface Applier {
  readonly manager: string;
  readonly mode: ApplyMode;
  /** Whether the name was taken from the live object rather than from the user. */
  readonly inferred: boolean;
  /** Set where it was inferred from the other objects of the source instead. */
  readonly fromNeighbour?: true;
  /** Set where a write goes as the client-side deployer although a server-side apply was asked for. */
  readonly standsIn?: true;
  /** The tool or operator that deploys the live object, whoever applies now. */
  readonly tool?: string;
}

export function namedManager(
  object: ManifestObject | undefined,
  { flags, settings }: ApplyOptions,
): string | undefined {
  return flags.manager ?? object?.directives.manager ?? settings.manager;
}

/** The applier when there is no live object to learn from. */
export function defaultApplier(named: string | undefined, options: ApplyOptions): Applier {
  // Nothing would ever use an Apply entry under kubectl's client-side name.
  const usualMode = options.forWrite && named === KUBECTL_CLIENT_SIDE ? "client-side" : "server-side";
  const mode = options.mode === AUTO ? usualMode : options.mode;
  const fallback = mode === "client-side" ? KUBECTL_CLIENT_SIDE : KUBECTL;
  return adjust({ manager: named === undefined || named === AUTO ? fallback : named, mode, inferred: false }, options);
}

function adjust(applier: Applier, { forWrite }: ApplyOptions): Applier {
  return forWrite && applier.mode === "forced" ? { ...applier, mode: "server-side" } : applier;
}

/** Decides the applier, and adds to the manifest the marks that an inferred deployer would. */
export function resolveApplier(
  manifest: JsonObject,
  target: ApplyTarget,
  named: string | undefined,
  options: ApplyOptions,
): { applier: Applier; manifest: JsonObject } {
  const standIn = standInFor(manifest, target, named, options);
  if (standIn) return { applier: standIn, manifest };
  const { live, owners, schema } = target;
  const byTool = live && toolOf(live, owners);
  const deployer = live && named === AUTO ? inferDeployer(manifest, live, owners, schema.type) : undefined;
  if (!live || !deployer) return { applier: { ...defaultApplier(named, options), tool: byTool?.tool }, manifest };
  const mode = options.mode === AUTO ? deployer.mode : options.mode;
  const manager = deployer.mode === "client-side" && mode !== "client-side" ? KUBECTL : deployer.manager;
  // An operator's object gives no name to write under: `kubectl` is only the default there.
  const inferred = manager === deployer.manager && !(manager === KUBECTL && deployer.tool !== undefined);
  const applier = adjust({ manager, mode, inferred, tool: deployer.tool }, options);
  return {
    applier,
    manifest: applier.manager === deployer.manager ? withMarks(manifest, live, owners, deployer) : manifest,
  };
}

/** A write that names no other manager and no mode goes as the object's client-side kubectl, which keeps it the deployer. */
function standInFor(
  manifest: JsonObject,
  { live, owners, schema }: ApplyTarget,
  named: string | undefined,
  { forWrite, mode }: ApplyOptions,
): Applier | undefined {
  if (!live || !forWrite || mode !== AUTO || named === AUTO || named === KUBECTL_CLIENT_SIDE) return undefined;
  const deployer = inferDeployer(manifest, live, owners, schema.type);
  if (deployer?.mode !== "client-side" || deployer.tool !== undefined) return undefined;
  if (named !== undefined && named !== deployer.manager) return undefined;
  return { manager: deployer.manager, mode: "client-side", inferred: named === undefined, standsIn: true };
}

export function describeApplier({ manager, mode }: Applier): string {
  return mode === "server-side" ? manager : `${manager} (${mode})`;
}

/** Helm's client-side patch keeps no last-applied annotation. A manager that the user names is never taken for Helm. */
export function patchesLikeHelm({ manager, inferred }: Applier): boolean {
  return inferred && ["helm", "helm-controller", "fleetagent"].includes(manager);
}
