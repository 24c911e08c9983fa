import type { ClusterError } from "../cluster/failure";
import type { ObjectRef, Origin } from "../cluster/reader";
import { isWithin, spellPointer } from "../fields/differences";
import { dig, withValue, type Json, type JsonObject } from "../fields/json";
import { isApplierEntry, LAST_APPLIED_POINTER, ownersOf, type Owner } from "../fields/managed-fields";
import { fieldPath, startsWith } from "../fields/path";
import { isSecretKind } from "../fields/secret";
import { pathTo } from "../fields/typed-value";
import { quoted } from "../fields/wording";
import { liveAt, type ApplyContext } from "../findings/apply-context";
import { clashFinding } from "../findings/clash";
import { consolidate, finding, isClash, verdictOf, type Finding, type Verdict } from "../findings/finding";
import { metadataFinding, namespaceMismatch, namingFinding, type Identity } from "../findings/identity";
import { doubtFinding, problemFinding } from "../findings/problem-text";
import { autoscaledFindings, migrationFindings, removalFinding, survivorFindings } from "../findings/side-effects";
import { defaultApplier, namedManager, resolveApplier, type Applier, type ApplyOptions } from "../managers/applier";
import type { ManifestObject } from "../manifest/document";
import { predictClientSide } from "../predict/client-side";
import type { ApplyTarget, Outcome, Prediction } from "../predict/prediction";
import { predictServerSide } from "../predict/server-side";
import type { Release, Uncertainty } from "../sources/source";
import type { Facts, KnownFacts } from "./facts";

/** Everything that one object's analysis is made from. */
export interface AnalysisRequest {
  readonly object: ManifestObject;
  readonly identity: Identity;
  /** Undefined while they are being looked up. */
  readonly facts: Facts | undefined;
  readonly options: ApplyOptions;
  readonly origin: Origin;
  readonly release?: Release;
  readonly uncertainties?: readonly Uncertainty[];
  /** The facts are those that earlier objects of the input will bring about, so the server cannot be asked yet. */
  readonly dependsOnInput?: boolean;
}

export interface Analysis {
  readonly question: AnalysisRequest;
  readonly identity: Identity;
  readonly applier: Applier;
  readonly verdict: Verdict;
  readonly findings: readonly Finding[];
  readonly ref?: ObjectRef;
  /** Set where a failure to ask the cluster is all that there is to report. */
  readonly failure?: ClusterError;
  readonly scene?: ApplyContext;
  readonly outcome?: Outcome;
  /** Set once a dry run has answered: the verdict before it, and whether the two agree on ownership. */
  readonly confirmation?: { readonly predicted: Verdict; readonly agrees: boolean };
}

export const NAME_POINTER = ["metadata", "name"] as const;

const targets = new WeakMap<KnownFacts, ApplyTarget>();

export function targetOf(facts: KnownFacts): ApplyTarget {
  const { ref, schema, live, otherVersions } = facts;
  const hasStatusSubresource = ref.resource.subresources.includes("status");
  const target = targets.get(facts) ?? {
    schema,
    live,
    owners: live ? ownersOf(live, schema) : [],
    otherVersions,
    hasStatusSubresource,
  };
  targets.set(facts, target);
  return target;
}

/** The manifest as kubectl sends it: in its namespace, or without one if the kind has none. */
export function placedIn(manifest: JsonObject, namespace: string | undefined): JsonObject {
  return withValue(manifest, ["metadata", "namespace"], namespace);
}

export function liveValueOf({ scene }: Analysis, { steps }: Finding): Json | undefined {
  return scene && steps && liveAt(scene, steps);
}

export function analyze(question: AnalysisRequest): Analysis {
  const { object, facts, options } = question;
  const named = namedManager(object, options);
  const { apiVersion, kind, name } = question.identity;
  const identity = { apiVersion, kind, name, namespace: (facts?.ref ?? question.identity).namespace };
  const unresolved = { question, identity, applier: defaultApplier(question.release ? "helm" : named, options) };
  const misnamed =
    namingFinding(object, identity) ??
    (facts?.ref && !question.release ? namespaceMismatch(object, identity, options) : undefined);
  if (misnamed) return { ...unresolved, verdict: "invalid", findings: [misnamed] };
  if (!facts)
    return {
      ...unresolved,
      verdict: "unknown",
      findings: [finding("unknown", "", NAME_POINTER, "Looking up this object on the cluster…")],
    };
  if (facts.kind === "missing") {
    const pointer = facts.error.kind === "unknown-kind" ? ["kind"] : NAME_POINTER;
    const findings = [finding("unknown", "", pointer, facts.error.message)];
    return { ...unresolved, ref: facts.ref, failure: facts.error, verdict: "unknown", findings };
  }

  const target = targetOf(facts);
  const { applier, manifest } = resolveApplier(
    placedIn(object.value, identity.namespace),
    target,
    named,
    options,
    question.release,
  );
  // On its first server-side upgrade, Helm absorbs its own client-side entry.
  const isAbsorbed = (owner: Owner): boolean =>
    question.release !== undefined &&
    applier.mode !== "client-side" &&
    owner.manager === applier.manager &&
    !target.owners.some((other) => isApplierEntry(other, owner.manager));
  const scene: ApplyContext = {
    identity,
    applier,
    manifest,
    target: { ...target, owners: target.owners.filter((owner) => !isAbsorbed(owner)) },
  };
  const prediction = predict(scene);
  const outcome = prediction.kind === "merged" ? prediction : undefined;
  const predicted = [...namespaceFindings(facts), ...findingsOf(scene, prediction, facts), ...staleFindings(facts)];
  const findings = consolidate(withUncertainties(predicted, scene, question));
  const write = !facts.live ? "create" : outcome?.changesAnything ? "update" : "unchanged";
  return { question, identity, applier, ref: facts.ref, scene, outcome, findings, verdict: verdictOf(findings, write) };
}

function predict({ manifest, target, applier }: ApplyContext): Prediction {
  if (applier.mode !== "client-side") return predictServerSide(manifest, target, applier.manager);
  return predictClientSide(manifest, target, applier.manager, !usesHelm(applier));
}

/** Only a deployer that was recognised as Helm: a manager that the user names is taken literally. */
function usesHelm({ manager, inferred }: Applier): boolean {
  return inferred && ["helm", "helm-controller", "fleetagent"].includes(manager);
}

function findingsOf(scene: ApplyContext, prediction: Prediction, facts: KnownFacts): Finding[] {
  if (prediction.kind === "invalid") return prediction.problems.map((problem) => problemFinding(scene, problem));
  if (prediction.kind === "unknown") return [doubtFinding(scene, prediction.doubt)];
  const stopsAtConflicts = scene.applier.mode === "server-side" && prediction.clashes.length > 0;
  if (!stopsAtConflicts && prediction.lateProblems.length > 0)
    return prediction.lateProblems.map((problem) => problemFinding(scene, problem));
  return [
    ...prediction.clashes.map((clash) => clashFinding(scene, clash)),
    ...prediction.removals.map((path) => removalFinding(scene, path)),
    ...autoscaledFindings(scene, prediction, facts.autoscalers, facts.replicas),
    ...migrationFindings(scene, prediction),
    ...survivorFindings(scene, prediction),
    ...(prediction.doubt && !stopsAtConflicts ? [doubtFinding(scene, prediction.doubt)] : []),
  ];
}

function namespaceFindings({ namespaceState, ref }: KnownFacts): Finding[] {
  if (namespaceState === undefined) return [];
  const state =
    namespaceState === "missing"
      ? "does not exist. Create it, put its Namespace earlier in the input, or choose another."
      : "is being deleted, so nothing can be created in it. Wait until it is gone, or choose another.";
  return [metadataFinding("namespace", `The namespace ${quoted(ref.namespace ?? "")} ${state}`)];
}

function staleFindings({ age }: KnownFacts): Finding[] {
  if (age?.problem === undefined) return [];
  const time = new Date(age.readAt).toISOString().replace("T", " ").slice(0, 19);
  return [
    finding(
      "unknown",
      "",
      NAME_POINTER,
      `This shows the object as of ${time} UTC; it may have changed since. ${age.problem}`,
    ),
  ];
}

/** Replaces what was predicted from values that cannot be trusted: unstable renders, and Secrets in a snapshot. */
function withUncertainties(
  findings: readonly Finding[],
  scene: ApplyContext,
  { uncertainties = [], origin }: AnalysisRequest,
): Finding[] {
  const doubts = [...uncertainties];
  if (origin.recordedAt !== undefined && isSecretKind(scene.identity)) {
    const why = "A snapshot holds no Secret values, so this cannot be compared. Check against the cluster.";
    const compared = findings.filter((found) => isClash(found) && startsWith(found.steps ?? [], fieldPath("data")));
    doubts.push(...compared.map(({ pointer }) => ({ pointer, why })));
    if (dig(scene.target.live, ...LAST_APPLIED_POINTER) !== undefined) doubts.push({ pointer: [], why });
  }
  if (scene.applier.mode === "client-side" && usesHelm(scene.applier) && scene.target.schema.custom) {
    const why =
      "This differs from the live value. Client-side, Helm overwrites it in a custom resource only if the chart's value changed since the last release: compare with helm get manifest.";
    doubts.push(...findings.filter(isClash).map(({ pointer }) => ({ pointer, why })));
  }
  const isDoubted = (found: Finding): boolean =>
    isClash(found) && doubts.some(({ pointer }) => pointer.length > 0 && isWithin(pointer, found.pointer));
  return [
    ...findings.filter((found) => !isDoubted(found)),
    ...doubts.map(({ pointer, why }) => {
      const path = pathTo(scene.manifest, scene.target.schema.type, pointer);
      return finding(
        "unknown",
        path.length > 0 ? path : spellPointer(pointer),
        pointer.length > 0 ? pointer : NAME_POINTER,
        why,
      );
    }),
  ];
}
