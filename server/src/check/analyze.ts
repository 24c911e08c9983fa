import { textAt } from "../base/json";
import { withValue } from "../base/json-edits";
import type { ObjectRef } from "../cluster/reader";
import { credentialFields } from "../fields/credentials";
import { identityOfRef } from "../fields/identity";
import type { Owner } from "../fields/managed-fields";
import { typeOfKey } from "../fields/merge-type";
import { pathTo } from "../fields/typed-value";
import type { ApplyContext, Surroundings } from "../findings/apply-context";
import { dataLossFindings } from "../findings/codes/data-loss";
import { deployerRefusals, namespaceMismatch, namingFinding } from "../findings/codes/invalid";
import { withheldFindings } from "../findings/codes/not-applied";
import { lookupFailed, STILL_LOOKING_UP } from "../findings/codes/unknown";
import { consolidate, type Verdict } from "../findings/finding";
import { predictedFindings, verdictOf } from "../findings/registry";
import { namedManager } from "../managers/applier";
import { isSecondName } from "../managers/deployer";
import { predictClientSide } from "../predict/client-side/client-side";
import { withoutEffect, type ApplyTarget, type Clash, type Prediction } from "../predict/prediction";
import { predictServerSide } from "../predict/server-side/server-side";
import type { Admission } from "./admission";
import { hookOf, type Analysis, type AnalysisRequest } from "./analysis";
import { targetOf } from "./facts";
import { placeholdersIn } from "./placeholders";
import { withValidation } from "./validation";

/** Turns one object and what the cluster says about it into findings. It sends no request. */
export function analyze(request: AnalysisRequest): Analysis {
  const isReplaced = request.facts?.kind === "known" && request.facts.live && hookOf(request)?.isRecreated;
  // The server cannot be asked about a new hook while the old one is still there.
  if (isReplaced) {
    const anew = analyze({ ...request, facts: { ...request.facts, live: undefined }, dependsOnInput: true });
    const fate = `This ${anew.identity.kind} is a hook, which the deploy deletes and creates again.`;
    return { ...anew, findings: [...dataLossFindings(anew.identity, request.facts.live, fate), ...anew.findings] };
  }
  const { object, facts, options, source } = request;
  const { apiVersion, kind, name } = request.identity;
  const identity = { apiVersion, kind, name, namespace: (facts?.ref ?? request.identity).namespace };
  const unresolved = {
    request,
    identity,
    applier: source.deployer.assumedApplier(namedManager(object, options), options),
  };
  // Whether the namespace matters is known only once the kind has been looked up.
  const checksNamespace = facts?.ref !== undefined && source.deployer.refusesOtherNamespace;
  const misnamed =
    namingFinding(object, identity) ?? (checksNamespace ? namespaceMismatch(object, identity, options) : undefined);
  if (misnamed) return { ...unresolved, stage: "refused", verdict: "invalid", findings: [misnamed] };
  if (!facts) return { ...unresolved, stage: "looking-up", verdict: "unknown", findings: [STILL_LOOKING_UP] };
  if (facts.kind === "missing") {
    const refusals = deployerRefusals(source.deployer.refusalsOf(object.value, options));
    if (refusals.length > 0)
      return { ...unresolved, stage: "refused", verdict: "invalid", findings: consolidate(refusals) };
    const findings = [lookupFailed(facts.error)];
    return { ...unresolved, stage: "lookup-failed", failure: facts.error, verdict: "unknown", findings };
  }

  const { lackOfNamespace } = source.deployer;
  if (
    lackOfNamespace !== undefined &&
    facts.ref.namespace !== undefined &&
    !textAt(object.value, "metadata", "namespace")
  )
    return { ...unresolved, stage: "refused", verdict: "invalid", findings: deployerRefusals([lackOfNamespace]) };

  const apply = prepareApply(request, facts.ref, targetOf(facts), facts);
  const prediction = withRecreation(apply, withValidation(apply, predict(apply), facts.admission), facts.admission);
  const unsent = apply.withheld ? withheldFindings(apply, apply.withheld) : [];
  const findings = apply.target.isLeftAlone ? unsent : predictedFindings(apply, prediction);
  const verdict = verdictOf(findings, writeVerdict(apply, prediction));
  return { stage: "predicted", request, identity, applier: apply.applier, apply, prediction, findings, verdict };
}

/** Asks the source's deployer who sends the object, and in what form. */
export function prepareApply(
  request: AnalysisRequest,
  ref: ObjectRef,
  target: ApplyTarget,
  surroundings: Surroundings,
): ApplyContext {
  const { object, options, source, origin } = request;
  // kubectl sends the manifest with its namespace filled in, or with none if the kind has none.
  const placed = withValue(object.value, ["metadata", "namespace"], ref.namespace);
  const prepared = source.deployer.prepare(placed, target, namedManager(object, options), options);
  const { applier, manifest, refusals = [], doubt, opaque = [], secretFields = [], remarks = [] } = prepared;
  const placeholders = object.document.text.includes("$") ? placeholdersIn(manifest, target.schema.custom) : [];
  const uncertainties = [...request.uncertainties, ...opaque, ...placeholders];
  const credentials = options.isForPublication ? credentialFields([manifest, target.live], target.schema.type) : [];
  const secret = uncertainties
    .filter(({ isSecret }) => isSecret)
    .map(({ pointer }) => pathTo(manifest, target.schema.type, pointer));
  return {
    identity: identityOfRef(ref),
    ref,
    applier,
    manifest,
    // `data` in a kind that has no such field may be a Secret's under the wrong kind.
    mayBeSecret: object.mayBeSecret || ("data" in manifest && !typeOfKey(target.schema.type, "data")),
    target: prepared.target,
    surroundings,
    origin,
    uncertainties: doubt === undefined ? uncertainties : [...uncertainties, { pointer: [], why: doubt }],
    secretFields: [...secret, ...secretFields, ...credentials],
    committed: request.committed,
    isTrial: request.isTrial,
    remarks,
    obstacle: prepared.obstacle,
    withheld: prepared.withheld,
    unsent: prepared.unsent ?? [],
    isUnnoticed: prepared.isUnnoticed,
    deployer: source.deployer,
    refusals: [...source.deployer.refusalsOf(object.value, options), ...refusals],
  };
}

function predict({ manifest, target, applier }: ApplyContext): Prediction {
  if (target.isLeftAlone) return withoutEffect(target);
  const { mode, manager } = applier;
  const prediction = (mode === "client-side" ? predictClientSide : predictServerSide)(manifest, target, manager);
  const isOwn = (owner: Owner): boolean => isSecondName(owner.manager, manager);
  if (prediction.kind !== "merged" || !target.owners.some(isOwn)) return prediction;
  const ofOthers = (clashes: readonly Clash[]): Clash[] =>
    clashes
      .map(({ path, owners }) => ({ path, owners: owners.filter((one) => !isOwn(one)) }))
      .filter(({ owners }) => owners.length > 0);
  const { clashes, wiped = [], removals } = prediction;
  const ownLosses = wiped.filter(({ owners }) => owners.every(isOwn)).map(({ path }) => path);
  return { ...prediction, clashes: ofOthers(clashes), wiped: ofOthers(wiped), removals: [...removals, ...ownLosses] };
}

/** Where a refusal makes the deployer delete the object, what counts is whether the server takes it as a new one. */
function withRecreation(apply: ApplyContext, prediction: Prediction, admission: Admission | undefined): Prediction {
  const { live, recreation, schema, hasStatusSubresource, otherVersions } = apply.target;
  if (!live || !recreation || prediction.kind !== "merged") return prediction;
  const recreatedFor = prediction.lateProblems;
  // What the server cannot even read is refused with another status, and nothing is deleted.
  const isByValidation = recreatedFor.every(({ fault }) => fault.kind === "violation" && !fault.violation.isUnreadable);
  if (!recreation.isCertain && (recreatedFor.length === 0 || !isByValidation)) return prediction;
  const anew = { ...apply, target: { schema, hasStatusSubresource, otherVersions, live: undefined, owners: [] } };
  const created = withValidation(anew, predict(anew), admission);
  if (created.kind !== "merged") return created;
  const possibleProblems = created.possibleProblems ?? (prediction.possibleProblems && []);
  return { ...prediction, recreatedFor, lateProblems: created.lateProblems, possibleProblems };
}

function writeVerdict({ target }: ApplyContext, prediction: Prediction): Verdict {
  if (!target.live && !target.isLeftAlone) return "create";
  return prediction.kind === "merged" && prediction.changesAnything ? "update" : "unchanged";
}
