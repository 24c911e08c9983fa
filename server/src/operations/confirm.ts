import { NAME_POINTER, placedIn, type Analysis } from "../check/analysis";
import type { Cluster } from "../cluster/cluster";
import { attempt, ClusterError } from "../cluster/failure";
import { below, intersection, isEmpty, members, NO_FIELDS, topMembers, unionOf } from "../fields/field-set";
import { arrayAt, equal, stringAt, type JsonObject } from "../fields/json";
import { isApplierEntry, LAST_APPLIED_PATH, recordedOwners } from "../fields/managed-fields";
import { FREE_FORM } from "../fields/merge-type";
import { samePath, spell, startsWith, topmost, type Path } from "../fields/path";
import { redact } from "../fields/secret";
import { valueAt } from "../fields/typed-value";
import { listOf, quoted } from "../fields/wording";
import { liveAt, type ApplyContext } from "../findings/apply-context";
import { clashFinding } from "../findings/clash";
import { consolidate, finding, isClash, verdictOf, type Finding } from "../findings/finding";
import { locateConflict, locateValidationError } from "../findings/server-paths";
import { removalFinding } from "../findings/side-effects";
import { namedManager, resolveApplier } from "../managers/applier";
import { changedPaths, removedPaths } from "../predict/compare";
import { dryRun, type DryRun, type ServerConflict } from "./dry-run";
import { changesAnything } from "./effects";

export interface Confirmed {
  readonly analysis: Analysis;
  /** Absent if the server could not be asked. */
  readonly answer?: DryRun;
  readonly failure?: ClusterError;
}

/** A dry run needs no schema, so an object that lacks only that is analysed as free-form for the purpose. */
async function withoutSchema(cluster: Cluster, analysis: Analysis): Promise<Analysis> {
  const { ref, failure, question } = analysis;
  if (!ref || failure?.kind !== "no-schema") return analysis;
  const live = await attempt(cluster.getOne(ref));
  if (live instanceof ClusterError) return analysis;
  const target = {
    schema: { type: FREE_FORM, custom: false },
    live,
    owners: live ? recordedOwners(live) : [],
    otherVersions: new Map(),
    hasStatusSubresource: false,
  };
  const { object, options, release } = question;
  const { applier, manifest } = resolveApplier(
    placedIn(object.value, ref.namespace),
    target,
    namedManager(object, options),
    options,
    release,
  );
  return { ...analysis, applier, scene: { identity: analysis.identity, applier, manifest, target } };
}

/** Adds what only the server knows. Where the two differ, the server wins. */
export async function confirm(cluster: Cluster, predicted: Analysis): Promise<Confirmed> {
  const local = await withoutSchema(cluster, predicted);
  const { ref, scene, outcome, question } = local;
  // A client-side patch is the prediction's own work, so without one there is nothing to send.
  const nothingToSend = scene?.applier.mode === "client-side" && scene.target.live && !outcome;
  if (!ref || !scene || question.dependsOnInput || nothingToSend) return { analysis: local };
  const answer = await attempt(dryRun(cluster, ref, scene));
  if (answer instanceof ClusterError) {
    const why = redact(answer.message, scene.manifest, scene.target.live);
    const findings = consolidate([
      ...local.findings,
      finding("unknown", "", NAME_POINTER, `The server gave no dry run, so this is only the local prediction. ${why}`),
    ]);
    const failure = local.findings.length === 0 ? answer : undefined;
    return { analysis: { ...local, findings, failure, verdict: verdictOf(findings, "unknown") }, failure: answer };
  }
  return { analysis: reconcile(local, scene, answer), answer };
}

function reconcile(local: Analysis, scene: ApplyContext, answer: DryRun): Analysis {
  const { result, refusal, warnings } = answer;
  const { live } = scene.target;
  const merged = result ?? local.outcome?.result ?? scene.manifest;
  const conflicts = scene.applier.mode === "client-side" ? overwritten(scene, result) : answer.conflicts;
  const stopsAtConflicts = scene.applier.mode === "server-side" && conflicts.length > 0;
  const clashes =
    scene.applier.mode === "client-side" && !result
      ? local.findings.filter(isClash)
      : clashFindings(local, scene, conflicts);
  const predictedInvalid = local.findings.filter(({ code }) => code === "invalid");
  const refusals =
    !refusal || stopsAtConflicts
      ? []
      : predictedInvalid.length > 0
        ? predictedInvalid
        : refusalFindings(scene, merged, refusal);
  const unstable = local.question.uncertainties?.length ? local.findings.filter(({ code }) => code === "unknown") : [];
  const findings = consolidate([
    ...clashes.filter(({ path }) => !unstable.some((doubt) => doubt.path === path)),
    ...refusals,
    ...removalFindings(local, scene, result),
    ...local.findings.filter(({ code }) => ["autoscaled", "migration", "survives"].includes(code)),
    ...warnings.map((warning) => warningFinding(scene, merged, warning)),
    ...unstable,
  ]);
  const verdict = verdictOf(
    findings,
    !live ? "create" : result && !changesAnything(live, result) ? "unchanged" : "update",
  );
  const summary = (all: readonly Finding[]): string[] =>
    all
      .filter(isClash)
      .map(({ path, managers }) => `${path} ${managers.toSorted().join()}`)
      .sort();
  const agrees =
    local.verdict === "unknown" ||
    (equal(summary(local.findings), summary(findings)) && (predictedInvalid.length === 0 || verdict === "invalid"));
  return { ...local, failure: undefined, findings, verdict, confirmation: { predicted: local.verdict, agrees } };
}

/** The rivals' values that a client-side write replaces with the file's, going by the server's result. */
function overwritten({ target, manifest, applier }: ApplyContext, result: JsonObject | undefined): ServerConflict[] {
  if (!target.live || !result) return [];
  const { type } = target.schema;
  const changed = unionOf([changedPaths(target.live, result, type), removedPaths(target.live, result, type)]);
  const isSet = (path: Path): boolean =>
    !samePath(path, LAST_APPLIED_PATH) && (valueAt(manifest, type, path) ?? null) !== null;
  return recordedOwners(target.live)
    .filter(({ manager }) => manager !== applier.manager)
    .flatMap(({ manager, fields }) =>
      members(intersection(changed, fields))
        .filter(isSet)
        .map((path) => ({ path: spell(path), manager })),
    );
}

function clashFindings(local: Analysis, scene: ApplyContext, conflicts: readonly ServerConflict[]): Finding[] {
  return [...new Set(conflicts.map(({ path }) => path))].map((spelled) => {
    const managers = [...new Set(conflicts.filter(({ path }) => path === spelled).map(({ manager }) => manager))];
    const predicted = local.findings.find((found) => isClash(found) && found.path === spelled);
    if (predicted && equal(predicted.managers.toSorted(), managers.toSorted())) return predicted;
    const note = local.verdict === "unknown" ? "" : " The server's dry run found this; the local prediction did not.";
    const { path, pointer } = locateConflict(scene, spelled);
    const owners =
      typeof path === "string"
        ? []
        : scene.target.owners.filter(
            (owner) =>
              managers.includes(owner.manager) &&
              below(owner.fields, path).member &&
              !isApplierEntry(owner, scene.applier.manager),
          );
    if (typeof path !== "string" && managers.every((name) => owners.some(({ manager }) => manager === name))) {
      const found = clashFinding(scene, { path, owners });
      return { ...found, message: found.message + note };
    }
    const versions = scene.target.owners.filter(
      ({ manager, apiVersion }) => managers.includes(manager) && apiVersion !== scene.identity.apiVersion,
    );
    const where = versions[0] ? `, as ${versions[0].apiVersion} spells it,` : "";
    const message = `${quoted(scene.applier.manager)} would change ${spelled}${where} which ${listOf(managers.map(quoted))} owns. Use the live value, remove the field, or take it over.${note}`;
    return finding(scene.applier.mode === "server-side" ? "conflict" : "overwrite", path, pointer, message, managers);
  });
}

/** The predicted removals that the server's result bears out, and any that it shows beyond them. */
function removalFindings(local: Analysis, scene: ApplyContext, result: JsonObject | undefined): Finding[] {
  const predicted = local.findings.filter(({ code }) => code === "removal");
  const { live, owners, schema } = scene.target;
  if (!live || !result || scene.applier.mode === "client-side") return predicted;
  const kept = unionOf(recordedOwners(result).map(({ fields }) => fields));
  const mine = owners.find((owner) => isApplierEntry(owner, scene.applier.manager));
  const held =
    mine?.apiVersion === scene.identity.apiVersion
      ? members(mine.fields)
      : topMembers(mine ? removedPaths(live, result, schema.type) : NO_FIELDS);
  const isLost = (path: Path): boolean =>
    isEmpty(below(kept, path)) &&
    liveAt(scene, path) !== undefined &&
    !equal(liveAt(scene, path), valueAt(result, schema.type, path));
  const confirmed = predicted.filter(({ steps = [] }) => isEmpty(below(kept, steps)));
  const beyond = held.filter((path) => isLost(path) && !confirmed.some(({ steps = [] }) => startsWith(path, steps)));
  return [...confirmed, ...topmost(beyond).map((path) => removalFinding(scene, path))];
}

export function refusalFindings(scene: ApplyContext, merged: JsonObject, refusal: ClusterError): Finding[] {
  const hide = (text: string): string => redact(text, scene.manifest, scene.target.live).replace(/\.$/, "");
  const causes = arrayAt(refusal.status, "details", "causes").filter((cause) => stringAt(cause, "field"));
  if (causes.length === 0)
    return [finding("invalid", "", NAME_POINTER, `The server refuses this object: ${hide(refusal.message)}.`)];
  return causes.map((cause) => {
    const name = stringAt(cause, "field") ?? "";
    const { path, pointer } = locateValidationError(scene, merged, name);
    const said = hide(stringAt(cause, "message") ?? "").replace(/^(Invalid value: ).{120,}(: [^:]{3,})$/s, "$1…$2");
    const inFile = typeof path === "string" || valueAt(scene.manifest, scene.target.schema.type, path) !== undefined;
    const remedy = said.includes("immutable")
      ? "Put the live value back, or delete the object and create it anew."
      : inFile
        ? "Correct it in the file."
        : said.startsWith("Required")
          ? "Set it in the file."
          : "It is not in the file but stays from the live object, and this apply cannot remove it. Make the change once with kubectl edit.";
    return finding(
      "invalid",
      path,
      pointer.length > 0 ? pointer : NAME_POINTER,
      `The server refuses ${name}: ${said}. ${remedy}`,
    );
  });
}

function warningFinding(scene: ApplyContext, merged: JsonObject, warning: string): Finding {
  const name = /^([a-z][^\s:]*[.[][^\s:]*):/.exec(warning)?.[1];
  const { path, pointer } = name === undefined ? { path: "", pointer: [] } : locateValidationError(scene, merged, name);
  const message = `The server warns: ${redact(warning, scene.manifest, scene.target.live).replace(/\.$/, "")}.`;
  return finding("server-warning", path, pointer.length > 0 ? pointer : NAME_POINTER, message);
}
