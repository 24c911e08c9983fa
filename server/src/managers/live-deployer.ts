// Who deploys an object whose file is not at hand. Only its metadata is needed.
import { arrayAt, equal, field, type Json, type JsonObject } from "../base/json";
import { perObject } from "../base/memo";
import { below, innermostMembers, isEmpty, setOf, withoutSubtrees } from "../fields/field-set";
import { isClientSideEntry, lastApplied } from "../fields/last-applied";
import { fieldsOf, isApplierEntry, ownsOnlyStatus, STATUS, type Owner } from "../fields/managed-fields";
import { fieldPath, namesItem, pathId, type Path } from "../fields/path";
import { isOtherTool, profileOf } from "./catalog";
import { isAppliedLater, KUBECTL, KUBECTL_CLIENT_SIDE } from "./client-side-entries";
import { toolOf, type Deployer } from "./deployer";

export interface Deployment {
  /** Undefined if nothing shows one. */
  readonly deployer: Deployer | undefined;
  /** Those of the deployer. An operator's are not known, and a tool that adopted the object may have none. */
  readonly entries: readonly Owner[];
  /** The entries of those who deployed the object before. */
  readonly former: readonly Owner[];
  /** The entries of a kubectl apply over an object that another deploys, and those that have replaced all that its maker set. */
  readonly appliedByHand: readonly Owner[];
}

const NOT_DEPLOYED: Deployment = { deployer: undefined, entries: [], former: [], appliedByHand: [] };

/** The labels and annotations by which a tool claims an object. */
const CLAIMS = [
  ...["helm.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/name", "objectset.rio.cattle.io/hash"].map((key) =>
    fieldPath("metadata", "labels", key),
  ),
  ...["meta.helm.sh/release-name", "argocd.argoproj.io/tracking-id"].map((key) =>
    fieldPath("metadata", "annotations", key),
  ),
];

export function deploymentOf(live: JsonObject, owners: readonly Owner[]): Deployment {
  const tool = toolOf(live, owners);
  if (tool && !tool.marks) return { ...NOT_DEPLOYED, deployer: tool };
  const writers = owners.filter((owner) => owner.subresource === "" && !ownsOnlyStatus(owner));
  const candidates = writers.filter((owner) => profileOf(owner).role === "deployer" || isKubectlRecord(owner));
  const content = new Content(live);
  // Kubernetes copies the labels of a Service to its Endpoints, for example.
  const isCopied = writers.some((owner) => owner.manager === "kube-controller-manager" && holdsClaim(owner));
  return tool && !isCopied ? underTool(tool, writers, candidates, content) : withoutTool(writers, candidates, content);
}

/** Whether plain kubectl apply made this entry, under whatever name. Argo CD and others keep the same annotation. */
export function isKubectlRecord(owner: Owner): boolean {
  if (owner.manager === KUBECTL_CLIENT_SIDE) return owner.operation === "Update";
  return isClientSideEntry(owner) && !isOtherTool(owner.manager);
}

function holdsClaim({ fields }: Owner): boolean {
  return CLAIMS.some((claim) => !isEmpty(below(fields, claim)));
}

function underTool(
  tool: Deployer,
  writers: readonly Owner[],
  candidates: readonly Owner[],
  content: Content,
): Deployment {
  const isOfTool = ({ manager }: Owner): boolean =>
    manager === tool.manager || (tool.manager.startsWith("argocd-") && manager.startsWith("argocd-"));
  // A program that has Helm built in writes under its own name.
  const named = writers.filter(isOfTool);
  const entries =
    named.length > 0 ? named : writers.filter((owner) => holdsClaim(owner) && profileOf(owner).role !== "person");
  const rivals = candidates.filter((owner) => !entries.includes(owner));
  const isWhole = (rival: Owner): boolean =>
    holdsClaim(rival) ||
    isKubectlRecord(rival) ||
    entries.some((entry) =>
      isOtherTool(rival.manager) ? content.shared(rival, entry) > 0 : content.mirrors(rival, entry),
    );
  const isLater = (rival: Owner): boolean => entries.length > 0 && entries.every((entry) => wroteLater(rival, entry));
  const isKubectl = (rival: Owner): boolean => rival.manager === KUBECTL || isKubectlRecord(rival);

  const appliedByHand = rivals.filter(
    (rival) => isKubectl(rival) && (!isWhole(rival) || isLater(rival) || patchedOver(rival, entries)),
  );
  const deployers = rivals.filter((rival) => isWhole(rival) && !appliedByHand.includes(rival));
  // A tool's marks stay when another deployer takes the object over.
  const successor = deployers.find(isLater);
  if (!successor) {
    const deployer = entries[0] && named.length === 0 ? { ...deployerOf(entries[0]), tool: tool.tool } : tool;
    return { deployer, entries, former: deployers, appliedByHand };
  }
  const former = [...entries, ...deployers.filter((rival) => rival !== successor)];
  return { deployer: deployerOf(successor), entries: [successor], former, appliedByHand };
}

/** Times count in seconds. Within one second, a client-side apply came second if it did not make the annotations map. */
function patchedOver(rival: Owner, entries: readonly Owner[]): boolean {
  const madeAnnotations = below(rival.fields, fieldPath("metadata", "annotations")).member;
  return isKubectlRecord(rival) && !madeAnnotations && entries.some(({ time }) => time === rival.time);
}

/** Whether someone has run kubectl apply over what another applier deploys. Pipelines have names of their own. */
function isHotfix(entry: Owner, pipeline: Owner, content: Content): boolean {
  if (entry === pipeline || !isApplierEntry(pipeline, pipeline.manager) || pipeline.time === undefined) return false;
  if (entry.manager === KUBECTL_CLIENT_SIDE)
    return (wroteLater(entry, pipeline) || entry.time === pipeline.time) && content.repeats(entry, pipeline);
  const isAfter = wroteLater(entry, pipeline) || entry.time === pipeline.time;
  return isApplierEntry(entry, KUBECTL) && isAfter && content.mirrors(entry, pipeline);
}

/** An entry vanishes with its last field. Whoever creates the map of a ConfigMap or Secret in an update owns that map. */
function hasLostItsMaker(writers: readonly Owner[]): boolean {
  const maps = ["data", "binaryData"].map((name) => below(fieldsOf(writers), fieldPath(name)));
  return writers.every(({ operation }) => operation === "Update") && maps.some((map) => !isEmpty(map) && !map.member);
}

function withoutTool(writers: readonly Owner[], candidates: readonly Owner[], content: Content): Deployment {
  const hotfixes = candidates.filter((one) => candidates.some((pipeline) => isHotfix(one, pipeline, content)));
  if (hotfixes.length > 0) {
    const others = (some: readonly Owner[]): Owner[] => some.filter((owner) => !hotfixes.includes(owner));
    return { ...withoutTool(others(writers), others(candidates), content), appliedByHand: hotfixes };
  }
  const lastWriters = writers.filter((owner) => isKubectlRecord(owner) || profileOf(owner).role === "person");
  if (lastWriters.length === writers.length && hasLostItsMaker(writers))
    return { ...NOT_DEPLOYED, appliedByHand: writers };
  const records = candidates.filter(isKubectlRecord);
  const record = records.find(({ manager }) => manager === KUBECTL_CLIENT_SIDE) ?? records[0];
  // A manager that only labels what another has made does not deploy it.
  const isMadeByOthers = writers.some(
    (owner) => !candidates.includes(owner) && profileOf(owner).role !== "person" && hasBody(owner),
  );
  const appliers = candidates.filter(
    (owner) =>
      !records.includes(owner) &&
      (record ? isAppliedLater(owner, record) && content.mirrors(owner, record) : hasBody(owner) || !isMadeByOthers),
  );
  const [largest] = appliers.length > 1 ? appliers.toSorted((a, b) => content.size(b) - content.size(a)) : appliers;
  if (!largest) return record ? { ...NOT_DEPLOYED, deployer: deployerOf(record), entries: [record] } : NOT_DEPLOYED;
  const twins = appliers.filter((owner) => owner === largest || content.mirrors(owner, largest));
  const latest = twins.reduce((a, b) => (wroteLater(b, a) ? b : a));
  const former = [...twins.filter((owner) => wroteLater(latest, owner)), ...(record ? [record] : [])];
  return { deployer: deployerOf(latest), entries: [latest], former, appliedByHand: [] };
}

function deployerOf(entry: Owner): Deployer {
  return { manager: entry.manager, mode: isApplierEntry(entry, entry.manager) ? "server-side" : "client-side" };
}

/** An apply that changes no value gets no time, so it came after whoever set those values. */
function wroteLater(a: Owner, b: Owner): boolean {
  return b.time !== undefined && (a.time === undefined ? a.operation === "Apply" : a.time > b.time);
}

function hasBody({ fields }: Owner): boolean {
  return !isEmpty(withoutSubtrees(withoutSubtrees(fields, STATUS), setOf(fieldPath("metadata"))));
}

/** Compares entries by the fields that came from a manifest, without marks, defaults and the names of items. */
class Content {
  constructor(private readonly live: JsonObject) {}

  size(owner: Owner): number {
    return this.of(owner).size;
  }

  shared(a: Owner, b: Owner): number {
    return [...this.of(a)].filter((id) => this.of(b).has(id)).length;
  }

  /** Whether a client-side apply sent most of the other's fields too, and has changed fewer than the other still owns. */
  repeats(record: Owner, other: Owner): boolean {
    const sent = lastApplied(this.live);
    const repeated = innermostMembers(other.fields).filter(
      (path) => this.of(other).has(pathId(path)) && holdsPath(sent, path),
    );
    return (
      2 * repeated.length > this.size(other) &&
      this.shared(record, other) === 0 &&
      this.size(record) <= this.size(other)
    );
  }

  /** Whether both send much the same manifest. Managers that each apply their own part of an object do not. */
  mirrors(a: Owner, b: Owner): boolean {
    return this.shared(a, b) > 0 && this.shared(a, b) * 2 >= Math.max(this.size(a), this.size(b));
  }

  private readonly of = perObject((owner: Owner): ReadonlySet<string> => {
    const record = isClientSideEntry(owner) ? lastApplied(this.live) : undefined;
    const paths = innermostMembers(withoutSubtrees(owner.fields, STATUS)).filter(
      (path) => !namesItem(path) && !isMark(path) && (!record || holdsPath(record, path)),
    );
    return new Set(paths.map(pathId));
  });
}

const MARK =
  /^(app\.kubernetes\.io\/managed-by$|(meta\.helm\.sh|\w+\.toolkit\.fluxcd\.io|argocd\.argoproj\.io|kubectl\.kubernetes\.io)\/)/;

function isMark([section, , key]: Path): boolean {
  return section?.kind === "field" && section.name === "metadata" && key?.kind === "field" && MARK.test(key.name);
}

/** It needs no schema, since a path carries the keys of its items. The manifest may leave a key to its default. */
function holdsPath(value: Json | undefined, [step, ...rest]: Path): boolean {
  if (step === undefined || value === undefined) return value !== undefined;
  if (step.kind === "field") return holdsPath(field(value, step.name), rest);
  const matches = (item: Json): boolean =>
    step.kind !== "key" ||
    Object.entries(step.fields).every(([key, wanted]) => equal(field(item, key) ?? wanted, wanted));
  return arrayAt(value).some((item) => matches(item) && holdsPath(item, rest));
}
