// What decides whether a rule of the server's validation holds: its release, and whatever may change an object first.
import { distinctBy } from "../base/groups";
import { arrayAt, dig, objectAt, stringAt, stringsAt, type Json, type JsonObject } from "../base/json";
import { once } from "../base/memo";
import { quoted } from "../base/wording";
import { attempt, ClusterError, isOptionalFailure } from "../cluster/failure";
import type { ClusterReader, Resource } from "../cluster/reader";
import { groupKindOf, nameOf, splitApiVersion, type KindName } from "../fields/identity";
import { selects } from "../predict/validation/metadata";

/** A mutating webhook or admission policy. The server validates what these make of an object. */
export interface Mutator {
  /** In words, such as `the mutating webhook "defaults.example.com"`. */
  readonly name: string;
  readonly rules: Json[];
  readonly namespaceSelector: JsonObject;
  readonly objectSelector: JsonObject;
}

export interface Admission {
  /** Such as 34 for Kubernetes 1.34. Undefined if it could not be read. */
  readonly minor: number | undefined;
  /** Those that are called for this kind, in this namespace. */
  readonly mutators: readonly Mutator[];
  /** Why the mutators are not known, where that is not for lack of permission. */
  readonly failure: string | undefined;
}

const GROUP = "admissionregistration.k8s.io";

function mutatorOf(name: string, rules: Json[], matching: Json | undefined): Mutator {
  return {
    name,
    rules,
    namespaceSelector: objectAt(matching, "namespaceSelector"),
    objectSelector: objectAt(matching, "objectSelector"),
  };
}

const MUTATORS_IN: Readonly<Partial<Record<string, (object: JsonObject) => Mutator[]>>> = {
  [`${GROUP}/MutatingWebhookConfiguration`]: (configuration) =>
    arrayAt(configuration, "webhooks").map((webhook) =>
      mutatorOf(`the mutating webhook ${quoted(stringAt(webhook, "name") ?? "")}`, arrayAt(webhook, "rules"), webhook),
    ),
  [`${GROUP}/MutatingAdmissionPolicy`]: (policy) => {
    const constraints = dig(policy, "spec", "matchConstraints");
    return [
      mutatorOf(
        `the mutating admission policy ${quoted(nameOf(policy))}`,
        arrayAt(constraints, "resourceRules"),
        constraints,
      ),
    ];
  },
};

const names = (rule: Json, key: string, wanted: string): boolean =>
  stringsAt(rule, key).some((one) => one === wanted || one === "*" || one === "*/*" || one === `${wanted}/*`);

/** The plural is not known for a kind that the same deploy defines. */
type Kind = KindName & Partial<Pick<Resource, "plural">>;

/** Reads the release and the mutators once, for all objects. `labelsOf` gives undefined for a namespace that cannot be read. */
export function admissionLookup(
  reader: ClusterReader,
  labelsOf: (namespace: string) => Promise<JsonObject | undefined>,
): (kind: Kind, namespace: string | undefined) => Promise<Admission> {
  const ofCluster = once(async (): Promise<Admission> => {
    const resources = await attempt(reader.resources());
    const served =
      resources instanceof ClusterError ? [] : resources.filter((resource) => groupKindOf(resource) in MUTATORS_IN);
    const read = async (resource: Resource): Promise<Mutator[]> =>
      (await reader.list({ resource, namespace: undefined })).flatMap(
        (object) => MUTATORS_IN[groupKindOf(resource)]?.(object) ?? [],
      );
    const [version, ...lists] = await Promise.all([
      attempt(reader.version()),
      ...distinctBy(served, groupKindOf).map((one) => attempt(read(one))),
    ]);
    const minor = typeof version === "string" ? /^v?1\.(\d+)/.exec(version)?.[1] : undefined;
    return {
      minor: minor === undefined ? undefined : Number(minor),
      mutators: lists.flatMap((list) => (list instanceof ClusterError ? [] : list)),
      failure: [resources, ...lists]
        .filter((one) => one instanceof ClusterError)
        .find((error) => !isOptionalFailure(error))?.message,
    };
  });
  return async ({ apiVersion, plural }, namespace) => {
    const admission = await ofCluster();
    if (admission.mutators.length === 0) return admission;
    const { group } = splitApiVersion(apiVersion);
    // No webhook is called for the objects that configure admission.
    const isForKind = (rule: Json): boolean =>
      group !== GROUP && names(rule, "apiGroups", group) && (plural === undefined || names(rule, "resources", plural));
    const ofKind = admission.mutators
      .map((one) => ({ ...one, rules: one.rules.filter(isForKind) }))
      .filter(({ rules }) => rules.length > 0);
    const isSelective = ofKind.some(({ namespaceSelector }) => Object.keys(namespaceSelector).length > 0);
    const labels = isSelective && namespace !== undefined ? await labelsOf(namespace) : undefined;
    return {
      ...admission,
      mutators: ofKind.filter(({ namespaceSelector }) => !labels || selects(namespaceSelector, labels)),
    };
  };
}

/** The first that is called for this write. Its match conditions are taken to hold. */
export function mutatorFor(
  { mutators }: Admission,
  stored: JsonObject,
  live: JsonObject | undefined,
): Mutator | undefined {
  return mutators.find(
    ({ rules, objectSelector }) =>
      rules.some((rule) => names(rule, "operations", live ? "UPDATE" : "CREATE")) &&
      [stored, live ?? stored].some((object) => selects(objectSelector, objectAt(object, "metadata", "labels"))),
  );
}
