// A search builds a source only to find further definitions, and the objects that definitions refer to. Most hold neither.
import { distinctBy } from "../../../base/groups";
import { kindOf, nameOf } from "../../../fields/identity";
import type { Definition, Outline } from "../../source";
import { referencesOf } from "../flux/references";
import type { NamedKind } from "../outline";

/** These define sources, or tell whether a definition points at the repository. */
const LEADING_KINDS = [
  "Kustomization",
  "Application",
  "ApplicationSet",
  "AppProject",
  "GitRepository",
  "HelmChart",
  "ArtifactGenerator",
];
/** A HelmRelease takes a chart of the repository only from one of these. */
const LOCAL_CHART_KINDS = ["GitRepository", "ExternalArtifact", "HelmChart"];
/** A HelmRelease is changed by a change to an object of these kinds that it refers to. */
const FEEDING_KINDS = ["ConfigMap", "Secret", "OCIRepository"];

/** A source that the search has not built so far. */
export interface Unbuilt {
  readonly definition: Definition;
  readonly outline: Outline;
  readonly isTouched?: boolean;
}

export interface Needs {
  /** The definitions whose sources are built or will be checked. */
  readonly inUse: readonly Definition[];
  /** The others, which a change to an object that they refer to would touch too. */
  readonly others?: readonly Definition[];
  /** Set where only changed sources are wanted: the objects that those have built. */
  readonly changedObjects?: readonly Definition[];
  readonly skipsCharts?: boolean;
}

/** Whether a change to the source may be one to a HelmRelease, or to what feeds one. */
export function mayBearOnReleases(outline: Outline, hasReleases: boolean): boolean {
  return outline.mayHold("HelmRelease") || (hasReleases && FEEDING_KINDS.some((kind) => outline.mayHold(kind)));
}

/** Tells whether the search has to build a source after all. */
export function neededFor({
  inUse,
  others = [],
  changedObjects,
  skipsCharts = false,
}: Needs): (source: Unbuilt) => boolean {
  const [referredTo, feedingOthers] = [referencesIn(inUse), referencesIn(others)];
  const changed = changedObjects
    ?.map(({ value }) => ({ kind: kindOf(value), name: nameOf(value) }))
    .filter(({ kind }) => FEEDING_KINDS.includes(kind));
  const isChanged = (one: NamedKind): boolean =>
    changed?.some(({ kind, name }) => kind === one.kind && name === one.name) ?? false;
  return ({ definition, outline, isTouched }) =>
    LEADING_KINDS.some((kind) => outline.mayHold(kind)) ||
    [...referredTo, ...(isTouched ? feedingOthers : [])].some(({ kind, name }) => outline.mayHold(kind, name)) ||
    referencesOf(definition.value).some(isChanged) ||
    (outline.mayHold("HelmRelease") && (!changed || mayDeployChanges(outline, changed, skipsCharts)));
}

function referencesIn(definitions: readonly Definition[]): NamedKind[] {
  return distinctBy(
    definitions.flatMap(({ value }) => referencesOf(value)),
    ({ kind, name }) => `${kind} ${name}`,
  );
}

/** Whether the HelmReleases of an unchanged source may read something that has changed elsewhere. */
function mayDeployChanges(outline: Outline, changed: readonly NamedKind[], skipsCharts: boolean): boolean {
  if (!skipsCharts && LOCAL_CHART_KINDS.some((kind) => outline.mentions(kind))) return true;
  const refers = outline.mentions("valuesFrom") || outline.mentions("chartRef");
  return refers && changed.some(({ name }) => outline.mentions(name) || outline.mentions("${"));
}
