// `kubectl apply --prune --applyset` labels each object that it sends, and deletes the others that have this label.
// An annotation on the set's parent object says which kinds and namespaces kubectl searches for them.
import { distinctBy } from "../../base/groups";
import type { JsonObject } from "../../base/json";
import { plainText, quoted } from "../../base/wording";
import { liveClusterOf } from "../../cluster/cluster";
import { attempt, ClusterError } from "../../cluster/failure";
import { assumedResource, type ClusterReader, type Resource } from "../../cluster/reader";
import { listLabelled } from "../../cluster/watch/listings";
import { annotationOf, identityOfObject, labelOf, namespaceOf, splitApiVersion } from "../../fields/identity";
import { objectValuesOf } from "../../manifest/manifest-file";
import { sha256 } from "../../system/digest";
import { withDefaultNamespace, withMetadata } from "../built-objects";
import { droppedFrom } from "../gitops/inventory";
import { changedSource, type Build, type Source } from "../source";
import { uncheckedFrom, type Unchecked } from "../unchecked";

const PREFIX = "applyset.kubernetes.io";
const PART_OF = `${PREFIX}/part-of`;
const NEVER_APPLIED =
  "Fieldwise does not apply the objects of an ApplySet, since it would neither prune them nor record their kinds. Run the pipeline's kubectl apply.";
const LABEL_IN_FILE = `kubectl refuses the whole apply, because this object already has the label ${PART_OF}. Remove it from the file.`;

interface Parent {
  readonly kind: "Secret" | "ConfigMap";
  readonly name: string;
}

export interface ApplySet extends Parent {
  readonly namespace: string;
}

/** Reads `NAME`, `secrets/NAME` or `configmaps/NAME`. Undefined for a custom resource. */
export function parentNamed(reference: string): Parent | undefined {
  const [, type = "secret", name] = /^(?:(secret|configmap)s?\/)?([^/]+)$/i.exec(reference) ?? [];
  return name === undefined ? undefined : { kind: type.toLowerCase() === "secret" ? "Secret" : "ConfigMap", name };
}

export function applySetOf(reference: string | undefined, namespace: string | undefined): ApplySet | undefined {
  const parent = reference === undefined ? undefined : parentNamed(reference);
  return parent && namespace !== undefined ? { ...parent, namespace } : undefined;
}

function idOf({ name, namespace, kind }: ApplySet): string {
  return `applyset-${Buffer.from(sha256(`${name}.${namespace}.${kind}.`), "hex").toString("base64url")}-v1`;
}

/** How `--applyset` names the parent of this live object's set, if the parent is in that namespace and can be read. */
export async function applySetParentOf(
  live: JsonObject,
  namespace: string,
  reader: ClusterReader,
): Promise<string | undefined> {
  const id = labelOf(live, PART_OF);
  for (const kind of id === undefined ? [] : ["Secret", "ConfigMap"]) {
    const found = await attempt(findParent(id ?? "", kind, namespace, reader));
    if (found && !(found instanceof ClusterError))
      return `${kind === "Secret" ? "" : "configmaps/"}${identityOfObject(found).name}`;
  }
  return undefined;
}

async function findParent(
  id: string,
  kind: string,
  namespace: string,
  reader: ClusterReader,
): Promise<JsonObject | undefined> {
  const labelSelector = `${PREFIX}/id=${id}`;
  return (await listLabelled(reader, { resource: assumedResource("v1", kind), namespace, labelSelector }))[0];
}

/** The source as a part of the set. Unless it is the whole of it, nothing is pruned. */
export function inApplySet(source: Source, set: ApplySet, isWhole: boolean): Source {
  const { deployer } = source;
  const labels = { [PART_OF]: idOf(set) };
  const changes: Partial<Source> = {
    id: `${source.id} ${idOf(set)}`,
    writePolicy: { kind: "deployer-only", reason: NEVER_APPLIED, buttonTitle: "How to Deploy", command: undefined },
    deployer: {
      ...deployer,
      refusalsOf: (manifest) => (labelOf(manifest, PART_OF) === undefined ? [] : [LABEL_IN_FILE]),
      prepare: (manifest, ...rest) => deployer.prepare(withMetadata(manifest, "labels", labels), ...rest),
    },
  };
  return changedSource(source, changes, (build, reader) => (isWhole ? withPruning(build, set, reader) : build));
}

async function withPruning(build: Build, set: ApplySet, reader: ClusterReader): Promise<Build> {
  // kubectl prunes nothing after an error.
  const isReadable = build.inputs.every(({ manifest }) =>
    manifest.entries.every(({ entry }) => entry.type === "object"),
  );
  const written = build.inputs.flatMap(({ manifest }) => objectValuesOf(manifest));
  if (!isReadable || written.length === 0) return build;
  const sent = written.map((object) => withDefaultNamespace(object, set.namespace));
  const what = plainText(`what the ApplySet ${quoted(set.name)} prunes`);
  const withGaps = (gaps: readonly Unchecked[]): Build => ({
    ...build,
    unchecked: [...(build.unchecked ?? []), ...gaps],
  });
  const served = await attempt(reader.resources());
  if (served instanceof ClusterError) return withGaps([uncheckedFrom(served, what)]);
  if (!liveClusterOf(reader))
    return withGaps([{ cause: "permission", what, reason: "A snapshot does not tell. Check against the cluster." }]);

  const parent = await attempt(findParent(idOf(set), set.kind, set.namespace, reader));
  const listed = (key: string): string[] =>
    parent instanceof ClusterError ? [] : (annotationOf(parent, `${PREFIX}/${key}`)?.match(/[^,]+/g) ?? []);
  const kinds = [...listed("contains-group-kinds"), ...sent.map((object) => kindWithGroup(identityOfObject(object)))];
  const namespaces = new Set([set.namespace, ...listed("additional-namespaces"), ...sent.map(namespaceOf)]);
  const labelSelector = `${PART_OF}=${idOf(set)}`;
  const searches = distinctBy([...served], kindWithGroup)
    .filter((resource) => kinds.includes(kindWithGroup(resource)))
    .flatMap((resource) =>
      (resource.namespaced ? [...namespaces] : [undefined]).map(async (namespace) => {
        const items = await attempt(listLabelled(reader, { resource, namespace, labelSelector }));
        const { apiVersion, kind } = resource;
        return items instanceof ClusterError
          ? items
          : items.map((item) => identityOfObject({ ...item, apiVersion, kind }));
      }),
    );
  const lists = await Promise.all(searches);
  const failure = [parent, ...lists].find((answer) => answer instanceof ClusterError);
  const members = lists.flatMap((list) => (list instanceof ClusterError ? [] : list));
  return {
    ...withGaps(failure ? [uncheckedFrom(failure, what)] : []),
    pruning: {
      dropped: droppedFrom(members, sent),
      spares: () => false,
      why: `It belongs to the ApplySet ${quoted(set.name)}, and no file has it any more. To keep it, put it back, or remove the label ${PART_OF} from the live object.`,
      ifForbidden: "kubectl fails after its other writes",
    },
  };
}

/** As the parent's annotation spells it, such as `Deployment.apps`. */
function kindWithGroup({ apiVersion, kind }: Pick<Resource, "apiVersion" | "kind">): string {
  return [kind, splitApiVersion(apiVersion).group].filter(Boolean).join(".");
}
