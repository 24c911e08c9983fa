import { arrayAt, dig, equal, field, objectAt, stringAt, type JsonObject } from "../base/json";
import { cached, perObject } from "../base/memo";
import { listOf } from "../base/wording";
import { attempt, ClusterError, isOptionalFailure, unlessFailed } from "../cluster/failure";
import { hasStatus, type ClusterReader, type ObjectRef, type Resource } from "../cluster/reader";
import { findKind, splitApiVersion, type Identity, type KindName } from "../fields/identity";
import { kindSchemaOf, type KindSchema } from "../fields/kind-schema";
import { ownersOf, recordedVersions } from "../fields/managed-fields";
import type { NamespaceState, Surroundings } from "../findings/apply-context";
import type { ApplyTarget, OtherVersion } from "../predict/prediction";
import { admissionLookup, type Admission } from "./admission";
import { autoscalerLookup, type AutoscalerSearch } from "./autoscalers";

/** A lookup beside the object's own that failed, so that one kind of finding may be missing. */
export interface Gap {
  readonly about: "autoscalers" | "namespace";
  readonly failure: ClusterError;
}

export interface KnownFacts extends Surroundings {
  readonly kind: "known";
  readonly ref: ObjectRef;
  readonly definitions: JsonObject;
  readonly schema: KindSchema;
  readonly live: JsonObject | undefined;
  readonly otherVersions: ReadonlyMap<string, OtherVersion>;
  readonly gaps: readonly Gap[];
  /** A single check looks this up only for an object that breaks a rule. */
  readonly admission?: Admission;
}

export interface MissingFacts {
  readonly kind: "missing";
  readonly error: ClusterError;
  readonly ref?: ObjectRef;
  readonly namespaceState?: NamespaceState;
  readonly admission?: Admission;
}

/** What the cluster says about one object. Nothing here depends on the manifest's content, so typing needs no request. */
export type Facts = KnownFacts | MissingFacts;

const NAMESPACE = { apiVersion: "v1", kind: "Namespace" };

const schemasIn = perObject<JsonObject, Map<string, KindSchema | undefined>>(() => new Map());

function cachedSchema(definitions: JsonObject, apiVersion: string, kind: string): KindSchema {
  const schema = cached(schemasIn(definitions), kind, () => kindSchemaOf(definitions, apiVersion, kind));
  if (!schema)
    throw new ClusterError("no-schema", `There is no schema for ${kind} in ${apiVersion}. Confirm with the server.`);
  return schema;
}

export function crdVersion(crd: JsonObject | undefined, apiVersion: string): JsonObject | undefined {
  const { version } = splitApiVersion(apiVersion);
  return arrayAt(crd, "spec", "versions").find((item) => field(item, "name") === version) as JsonObject | undefined;
}

export function replicasField(crd: JsonObject | undefined, apiVersion: string): string[] {
  const path = stringAt(crdVersion(crd, apiVersion), "subresources", "scale", "specReplicasPath");
  return (path ?? ".spec.replicas").split(".").slice(1);
}

/** One round of lookups. Ask for all objects at once: they then share lists, schemas and connections. */
export class FactFinder {
  /** Namespaces and CRDs, which many objects ask for. */
  private readonly shared = new Map<string, Promise<JsonObject | undefined | ClusterError>>();

  private readonly admissionOf: ReturnType<typeof admissionLookup>;

  constructor(
    private readonly reader: ClusterReader,
    private readonly autoscalersOf: (workload: Identity) => Promise<AutoscalerSearch> = autoscalerLookup(reader),
  ) {
    this.admissionOf = admissionLookup(reader, async (name) => {
      const namespace = unlessFailed(await this.clusterScoped(NAMESPACE, name));
      return namespace && objectAt(namespace, "metadata", "labels");
    });
  }

  async withAdmission(query: Identity, facts: Facts): Promise<Facts> {
    if (facts.kind === "missing" && facts.error.kind !== "unknown-kind") return facts;
    return {
      ...facts,
      admission: await this.admissionOf(facts.ref?.resource ?? query, (facts.ref ?? query).namespace),
    };
  }

  async find(query: Identity): Promise<Facts> {
    let ref: ObjectRef | undefined;
    try {
      const resources = await this.reader.resources();
      const resource = findKind(resources, query);
      if (!resource) {
        // A CRD of the same deploy may yet define the kind.
        const namespace = await this.namespaceState(query.namespace);
        const namespaceState = namespace instanceof ClusterError ? undefined : namespace;
        return { kind: "missing", error: this.notServed(query, resources), namespaceState };
      }
      ref = { resource, namespace: resource.namespaced ? query.namespace : undefined, name: query.name };
      return await this.known(ref, query);
    } catch (error) {
      if (error instanceof ClusterError) return { kind: "missing", error, ref };
      throw error;
    }
  }

  private async known(ref: ObjectRef, query: Identity): Promise<KnownFacts> {
    const { apiVersion, kind, subresources, namespaced } = ref.resource;
    const scalable = subresources.includes("scale");
    const [live, definitions, autoscalers] = await Promise.all([
      this.reader.get(ref),
      this.reader.definitions(apiVersion, kind),
      scalable && namespaced ? this.autoscalersOf(query) : { names: [], failures: [] },
    ]);
    const schema = cachedSchema(definitions, apiVersion, kind);
    const versions = schema.custom && live ? recordedVersions(live).filter((version) => version !== apiVersion) : [];
    const read = schema.custom && (scalable || versions.length > 0) ? await this.definitionOf(ref.resource) : undefined;
    const crd = read instanceof ClusterError ? undefined : read;
    const namespace = live ? undefined : await this.namespaceState(ref.namespace);
    const otherVersions = new Map<string, OtherVersion>();
    for (const version of versions) otherVersions.set(version, await this.otherVersion(version, kind, crd));
    return {
      kind: "known",
      ref,
      definitions,
      schema,
      live,
      otherVersions,
      // Only the CRD says which field an autoscaler writes.
      gaps: [
        ...gapsAbout("autoscalers", [...autoscalers.failures, scalable ? read : undefined]),
        ...gapsAbout("namespace", [namespace]),
      ],
      namespaceState: namespace instanceof ClusterError ? undefined : namespace,
      autoscalers: autoscalers.names,
      replicas: scalable ? replicasField(crd, apiVersion) : undefined,
      age: this.reader.ageOf?.(ref),
    };
  }

  private async clusterScoped(type: KindName, name: string): Promise<JsonObject | undefined | ClusterError> {
    const resource = findKind(await this.reader.resources(), type);
    if (!resource) return new ClusterError("unknown-kind", `${type.kind} is not served.`);
    const ref = { resource, namespace: undefined, name };
    return cached(this.shared, `${type.kind}/${name}`, () => attempt(this.reader.get(ref)));
  }

  private async namespaceState(name: string | undefined): Promise<NamespaceState | ClusterError> {
    if (name === undefined) return undefined;
    const namespace = await this.clusterScoped(NAMESPACE, name);
    if (namespace instanceof ClusterError) return namespace;
    if (!namespace) return "missing";
    return dig(namespace, "status", "phase") === "Terminating" ? "terminating" : undefined;
  }

  private definitionOf({ apiVersion, plural }: Resource): Promise<JsonObject | undefined | ClusterError> {
    const type = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
    return this.clusterScoped(type, `${plural}.${splitApiVersion(apiVersion).group}`);
  }

  private async otherVersion(apiVersion: string, kind: string, crd: JsonObject | undefined): Promise<OtherVersion> {
    if (!findKind(await this.reader.resources(), { apiVersion, kind })) return { kind: "not-served" };
    if (!crd) return { kind: "unreadable" };
    if ((dig(crd, "spec", "conversion", "strategy") ?? "None") !== "None") return { kind: "converted" };
    const definitions = await this.reader.definitions(apiVersion, kind);
    return { kind: "same-paths", schema: cachedSchema(definitions, apiVersion, kind) };
  }

  private notServed({ apiVersion, kind }: Identity, resources: readonly Resource[]): ClusterError {
    const near = resources.filter((resource) => resource.kind.toLowerCase() === kind.toLowerCase());
    const remedy =
      near.length > 0
        ? `It serves ${listOf(near.map((resource) => `${resource.kind} in ${resource.apiVersion}`))}; correct the kind or apiVersion.`
        : "Check the spelling, install its CRD, or choose another context.";
    return new ClusterError(
      "unknown-kind",
      `The cluster of context "${this.reader.origin.context}" does not serve ${kind} in ${apiVersion}. ${remedy}`,
    );
  }
}

function gapsAbout(about: Gap["about"], results: readonly unknown[]): Gap[] {
  return results
    .filter((result) => result instanceof ClusterError)
    .filter((failure) => !isOptionalFailure(failure))
    .map((failure) => ({ about, failure }));
}

/** Whether an analysis made from `a` still holds for `b`. */
export function sameFacts(a: Facts, b: Facts): boolean {
  if (a.namespaceState !== b.namespaceState || JSON.stringify(a.admission) !== JSON.stringify(b.admission))
    return false;
  if (a.kind === "missing" || b.kind === "missing")
    return a.kind === "missing" && b.kind === "missing" && a.error.message === b.error.message;
  const summary = (facts: KnownFacts): string[] => [
    ...facts.autoscalers,
    ...facts.gaps.map(({ failure }) => failure.message),
    ...(facts.replicas ?? []),
    ...facts.ref.resource.subresources,
    String(facts.age?.readAt),
    String(facts.age?.problem),
  ];
  const versions = (facts: KnownFacts): unknown[] =>
    Array.from(facts.otherVersions.values(), (other) => (other.kind === "same-paths" ? other.schema : other.kind));
  return (
    a.live === b.live &&
    a.history === b.history &&
    a.schema === b.schema &&
    equal(summary(a), summary(b)) &&
    versions(a).every((item, i) => item === versions(b)[i])
  );
}

/** The facts as the predictor takes them. Reading `managedFields` is costly, so it is done once for each set of facts. */
export const targetOf = perObject(({ ref, schema, live, otherVersions }: KnownFacts): ApplyTarget => {
  const owners = live ? ownersOf(live, schema) : [];
  return { schema, live, owners, otherVersions, hasStatusSubresource: hasStatus(ref) };
});
