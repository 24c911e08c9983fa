// Judges a report by what Helm then did. It shares no code with the product.
import { parseAllDocuments } from "yaml";
import { wrongChanges, type ListedChange } from "../support/real-changes";
import { failuresIn, type Failure } from "./failures";
import { isAtOrUnder, isDefault, leavesOf, ownedByOthers } from "./leaves";
import type { Played } from "./player";

export interface Report {
  objects: {
    kind: string;
    name: string;
    verdict: string;
    changes: ListedChange[];
    findings: { code: string; path?: string; message: string }[];
  }[];
  unchecked?: unknown[];
}

/** A live value that the upgrade deleted, reset to its default, or replaced by the chart's. */
interface Change {
  object: string;
  path: string;
  how: "deleted" | "reset" | "replaced";
  old: string;
  ownedByAnother: boolean;
}

/** What the real upgrade did. Changes and deletions are read only after a success. */
export interface Outcome {
  failures: Failure[];
  deletedObjects: string[];
  changes: Change[];
}

/** Helm adds these to every object, though the stored manifest lacks them. */
const MARKS =
  /^\.metadata\.(labels\.app\.kubernetes\.io\/managed-by|annotations\.meta\.helm\.sh\/release-name(space)?)$/;

const idOf = (object: any): string => `${object.kind}/${object.metadata.name}`;
const byId = (objects: any[]) => new Map(objects.map((object) => [idOf(object), object]));

function objectsIn(manifest: string): Map<string, any> {
  return byId(parseAllDocuments(manifest).flatMap((document) => document.toJS() ?? []));
}

export function outcomeOf({ before, upgrade, after }: Played): Outcome {
  if (upgrade.code !== 0) return { failures: failuresIn(upgrade.stderr), deletedObjects: [], changes: [] };
  const live = byId(after.objects);
  const rendered = objectsIn(after.newest!.manifest);
  return {
    failures: [],
    deletedObjects: before.objects.map(idOf).filter((id) => !live.has(id)),
    changes: before.objects
      .filter((object) => live.has(idOf(object)))
      .flatMap((object) => changesOf(object, live.get(idOf(object)), rendered.get(idOf(object)) ?? {})),
  };
}

function changesOf(before: any, after: any, rendered: any): Change[] {
  const [now, wanted, others] = [leavesOf(after), leavesOf(rendered), ownedByOthers(before)];
  return [...leavesOf(before)]
    .filter(([path, old]) => old !== "{}" && now.get(path) !== old)
    .map(([path, old]) => ({
      object: idOf(before),
      path,
      how: !now.has(path) ? "deleted" : wanted.has(path) || MARKS.test(path) ? "replaced" : "reset",
      old,
      ownedByAnother: others.has(path),
    }));
}

/** Each line is one way in which the report and the real upgrade differ. */
export function disagreementsOf(report: Report, played: Played, outcome: Outcome): string[] {
  if (outcome.failures.length > 0) return compareFailures(report, outcome.failures);
  const errors = [...findingsIn(report, "conflict"), ...findingsIn(report, "invalid")];
  if (errors.length > 0) return errors.map((finding) => `Helm succeeded, but the report has ${describe(finding)}`);
  return [
    ...compareDeletedObjects(report, outcome.deletedObjects),
    ...unreportedChanges(report, outcome.changes),
    ...unfoundedFindings(report, outcome.changes, played),
    ...comparePlans(report, played),
  ];
}

function comparePlans(report: Report, { before, after }: Played): string[] {
  const [old, now] = [byId(before.objects), byId(after.objects)];
  return report.objects.flatMap(({ kind, name, changes }) => {
    const id = `${kind}/${name}`;
    if (!old.has(id) || !now.has(id)) return changes.length > 0 ? [`${id} comes or goes, but has changes`] : [];
    return wrongChanges(changes, old.get(id), now.get(id)).map((line) => `${id}: ${line}`);
  });
}

function findingsIn(report: Report, code: string) {
  return report.objects.flatMap(({ kind, name, findings }) =>
    findings
      .filter((finding) => finding.code === code)
      .map(({ path, message }) => ({ code, object: `${kind}/${name}`, path: path ?? "", message })),
  );
}

function describe({ code, object, path, message }: ReturnType<typeof findingsIn>[number]): string {
  return `${code} on ${object} ${path} (${message})`;
}

function compareSets(what: string, real: string[], predicted: string[]): string[] {
  return [
    ...real.filter((item) => !predicted.includes(item)).map((item) => `${what} not predicted: ${item}`),
    ...predicted.filter((item) => !real.includes(item)).map((item) => `${what} predicted in vain: ${item}`),
  ];
}

function compareFailures(report: Report, failures: Failure[]): string[] {
  const invalid = findingsIn(report, "invalid");
  const refusals = failures.filter(({ cause }) => cause !== "conflict");
  const lines = refusals

    .filter(({ object }) => !invalid.some((finding) => !object || finding.object === object))
    .map(({ cause, object }) => `No invalid finding${object ? ` on ${object}` : ""}, but Helm refused: ${cause}`);
  if (refusals.length === 0)
    lines.push(...invalid.map((finding) => `Helm met only conflicts, not ${describe(finding)}`));

  // The report may have more conflicts than Helm only where Helm never got to them: it refused before applying
  // anything, it stopped at an object that it could not create, or the server could not read the object.
  const stoppedEarly = refusals.some(
    ({ cause, onCreate }) => onCreate || ["adoption", "pending", "forcing client-side"].includes(cause),
  );
  if (stoppedEarly) return lines;
  const unread = refusals.filter(({ cause }) => cause === "unknown field").map(({ object }) => object);
  const real = failures.flatMap(({ object, paths }) => paths.map((path) => `${object} ${path}`));
  const predicted = findingsIn(report, "conflict")
    .filter(({ object }) => !unread.includes(object))
    .map(({ object, path }) => `${object} ${path}`);
  return [...lines, ...compareSets("Conflict", [...new Set(real)], predicted)];
}

function compareDeletedObjects(report: Report, deleted: string[]): string[] {
  const verdicts = report.objects
    .filter(({ verdict }) => verdict === "delete")
    .map(({ kind, name }) => `${kind}/${name}`);
  const pruned = findingsIn(report, "prune").map(({ object }) => object);
  return [...compareSets("Deleted object", deleted, verdicts), ...compareSets("Prune finding", verdicts, pruned)];
}

/** The server's default for a rolling update goes away with the strategy, and nobody loses a setting by that. */
function isRollingUpdateDefault({ path, old }: Change): boolean {
  return isAtOrUnder(path, ".spec.strategy.rollingUpdate") && isDefault(path, old);
}

export function lostFields(changes: Change[]): Change[] {
  return changes.filter((change) => change.how !== "replaced" && !isRollingUpdateDefault(change));
}

function unreportedChanges(report: Report, changes: Change[]): string[] {
  const isReported = (change: Change, code: string) =>
    findingsIn(report, code).some(({ object, path }) => object === change.object && isAtOrUnder(change.path, path));
  const overwritten = changes.filter(({ how, ownedByAnother }) => how === "replaced" && ownedByAnother);
  return [
    ...lostFields(changes)
      .filter((change) => !isReported(change, "removal"))
      .map(({ object, path, how, old }) => `No removal finding, but ${object} ${path} was ${how} (it held ${old})`),
    ...overwritten
      .filter((change) => !isReported(change, "overwrite") && !isReported(change, "removal"))
      .map(({ object, path, old }) => `No overwrite finding, but another manager's ${object} ${path} lost ${old}`),
  ];
}

function unfoundedFindings(report: Report, changes: Change[], { before }: Played): string[] {
  const live = byId(before.objects);
  const removals = findingsIn(report, "removal").filter(({ object, path }) => {
    const leaves = [...leavesOf(live.get(object) ?? {})].filter(([leaf]) => isAtOrUnder(leaf, path));
    const isLost = (leaf: string) =>
      changes.some((change) => change.object === object && change.path === leaf && change.how !== "replaced");
    // A value that equals the default is removed and filled in again, which leaves no trace. Nor does an empty map.
    const isBorneOut = leaves.every(([leaf, old]) => isLost(leaf) || isDefault(leaf, old) || old === "{}");
    // But a default that no revision ever set is not worth a finding.
    const wasSet = (leaf: string) =>
      before.manifests.some((text) => leavesOf(objectsIn(text).get(object) ?? {}).has(leaf));
    return !isBorneOut || !leaves.some(([leaf]) => isLost(leaf) || wasSet(leaf));
  });
  const overwrites = findingsIn(report, "overwrite").filter(
    ({ object, path }) => !changes.some((change) => change.object === object && isAtOrUnder(change.path, path)),
  );
  return [...removals, ...overwrites].map((finding) => `The upgrade did not bear out ${describe(finding)}`);
}
