import { dig, objectAt, stringAt, type JsonObject } from "../base/json";
import { definedResource } from "../cluster/reader";
import { groupKindOf, type Identity, type KindName } from "../fields/identity";
import { kindSchemaFromCrd } from "../fields/kind-schema";
import { withOwners } from "../fields/managed-fields";
import type { ManifestObject } from "../manifest/document";
import { customForm } from "../predict/stored/custom-form";
import { outcomeOf, type Analysis } from "./analysis";
import { isAutoscalerKind, nameIfTargeting } from "./autoscalers";
import { crdVersion, replicasField, type Facts } from "./facts";

export function isCrd({ apiVersion, kind }: KindName): boolean {
  return kind === "CustomResourceDefinition" && apiVersion.startsWith("apiextensions.k8s.io/");
}

export function isNamespace({ apiVersion, kind }: KindName): boolean {
  return kind === "Namespace" && apiVersion === "v1";
}

export function affectsOthers(object: ManifestObject): boolean {
  return isCrd(object) || isNamespace(object) || isAutoscalerKind(object);
}

/** The same for a text that has not been parsed. */
export function mayAffectOthers(text: string): boolean {
  return /\b(Namespace|CustomResourceDefinition|HorizontalPodAutoscaler|ScaledObject)/.test(text);
}

export function definedGroupKind(crd: JsonObject): string {
  return `${stringAt(crd, "spec", "group") ?? ""}/${stringAt(crd, "spec", "names", "kind") ?? ""}`;
}

/** What other sources add to the cluster. */
export interface Provided {
  readonly namespaces: readonly string[];
  readonly crds: readonly Analysis[];
}

export const NOTHING_PROVIDED: Provided = { namespaces: [], crds: [] };

/** What the objects of an input do to the later ones: Namespaces and CRDs they create, and earlier applies of the same object. */
export class Dependencies {
  private readonly namespaces: Set<string>;
  private readonly crds = new Map<string, Analysis>();
  /** Keyed by the name alone, because building a full key for each object would slow every keystroke. */
  private readonly applied = new Map<string, Analysis[]>();
  private readonly autoscalers: { value: JsonObject; namespace: string | undefined }[] = [];

  constructor({ namespaces, crds }: Provided) {
    this.namespaces = new Set(namespaces);
    for (const crd of crds) this.record(crd);
    this.forgetApplies();
  }

  /** A later copy of an object that was applied so far is compared with the live object again. */
  forgetApplies(): void {
    this.applied.clear();
  }

  /** Call this for every object first: an autoscaler affects the workloads before it in the input too. */
  noteAutoscaler(object: ManifestObject, { namespace }: Identity): void {
    if (isAutoscalerKind(object)) this.autoscalers.push({ value: object.value, namespace });
  }

  noteNamespace(name: string): void {
    this.namespaces.add(name);
  }

  record(analysis: Analysis): void {
    const { identity, verdict } = analysis;
    const outcome = outcomeOf(analysis);
    if (!outcome || verdict === "invalid" || verdict === "conflict") return;
    const namesakes = this.applied.get(identity.name);
    if (namesakes) namesakes.push(analysis);
    else this.applied.set(identity.name, [analysis]);
    if (isNamespace(identity)) this.namespaces.add(identity.name);
    if (isCrd(identity) && verdict !== "unchanged") this.crds.set(definedGroupKind(outcome.result), analysis);
  }

  /** The facts as they will be when this object's turn comes. They are the same object if nothing changes them. */
  adjust(identity: Identity, found: Facts): { facts: Facts; dependsOnInput: boolean } {
    let facts = this.withCrd(identity, found);
    if (facts.kind === "missing") return { facts, dependsOnInput: false };
    if (facts.namespaceState === "missing" && this.namespaces.has(facts.ref.namespace ?? ""))
      facts = { ...facts, namespaceState: undefined };
    const { namespace: scope } = facts.ref;
    const isSameObject = ({ identity: other }: Analysis): boolean =>
      other.kind === identity.kind && other.namespace === scope && groupKindOf(other) === groupKindOf(identity);
    const earlier = outcomeOf(this.applied.get(identity.name)?.findLast(isSameObject));
    if (earlier)
      facts = { ...facts, live: withOwners({ ...earlier.stored, apiVersion: identity.apiVersion }, earlier.owners) };
    const dependsOnInput = facts !== found;
    if (!facts.replicas || this.autoscalers.length === 0) return { facts, dependsOnInput };
    const known = facts.autoscalers;
    const inInput = this.autoscalers.flatMap(({ value, namespace }) =>
      namespace === identity.namespace ? nameIfTargeting(value, identity) : [],
    );
    const added = inInput.filter((name) => !known.includes(name));
    return { facts: added.length > 0 ? { ...facts, autoscalers: [...known, ...added] } : facts, dependsOnInput };
  }

  private withCrd(identity: Identity, facts: Facts): Facts {
    const definition = this.crds.size > 0 ? this.crds.get(groupKindOf(identity)) : undefined;
    if (!definition) return facts;
    const crdFacts = definition.request.facts;
    const crd = outcomeOf(definition)?.result;
    const version = crdVersion(crd, identity.apiVersion);
    if (crdFacts?.kind !== "known" || version?.served !== true) return facts;
    const schema = kindSchemaFromCrd(dig(version, "schema", "openAPIV3Schema"), crdFacts.definitions);
    const resource = definedResource(crd, version);
    const { namespaced, subresources } = resource;
    if (facts.kind === "known")
      return {
        ...facts,
        schema,
        // The server prunes and defaults the live object by the new schema as it reads it.
        live: facts.live && objectAt(customForm(facts.live, undefined, schema.type, false)),
        ref: { ...facts.ref, resource: { ...facts.ref.resource, subresources } },
      };
    // A new version of a CRD that exists may already have objects, which cannot be read in that version yet.
    if (facts.error.kind !== "unknown-kind" || crdFacts.live) return facts;
    const { apiVersion, namespace, name } = identity;
    return {
      kind: "known",
      ref: { resource, namespace: namespaced ? namespace : undefined, name },
      definitions: crdFacts.definitions,
      schema,
      live: undefined,
      otherVersions: new Map(),
      namespaceState: namespaced ? facts.namespaceState : undefined,
      gaps: [],
      admission: facts.admission,
      autoscalers: [],
      replicas: subresources.includes("scale") ? replicasField(crd, apiVersion) : undefined,
      age: undefined,
    };
  }
}
