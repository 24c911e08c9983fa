import { dig, field, type Json, type JsonObject } from "../../base/json";
import { differences, isWithin } from "../../fields/differences";
import type { MergeType } from "../../fields/merge-type";
import { shortName, type Path } from "../../fields/path";
import { partsOf } from "../../fields/typed-value";
import { predictServerSide } from "../../predict/server-side/server-side";
import type { Withholding } from "../../sources/source";
import { findingAt, liveAt, safePath, type ApplyContext } from "../apply-context";
import { finding, NAME_POINTER, type Finding } from "../finding";
import { clientSideToolOf } from "../problem-text";
import { acceptedMerge, type FindingRule } from "../rule";

export const NOT_APPLIED: FindingRule = {
  severity: "warning",
  meaning: "This change will not reach the cluster",
  verdict: undefined,
  standsOn: "field",
  countedAs: "unapplied change",
  predict: (apply, prediction) => unapplied(apply, acceptedMerge(apply, prediction)?.stored),
  afterDryRun: (_predicted, { apply, answer }) => unapplied(apply, answer.result),
  remedies: () => [],
  reasonsToAsk: (found, { subject }) =>
    found.map(({ steps = [] }) => `Does not apply ${shortName(steps)} in ${subject}, although the file has it.`),
};

/** For the object as a whole. */
export function notApplied(because: string): Finding {
  return finding("not-applied", "", NAME_POINTER, because);
}

function unapplied(apply: ApplyContext, stored: JsonObject | undefined): Finding[] {
  if (!stored) return [];
  const unsent = apply.unsent.map(({ path, text }) => {
    const shown = safePath(apply, path);
    return findingAt(apply, "not-applied", shown, `${shortName(shown)} will not reach the cluster: ${text}`);
  });
  return [...unsent, ...droppedItems(apply, stored)];
}

/** A client-side patch tells list items apart by one of their keys, so it can take a new port for one that exists. */
function droppedItems(apply: ApplyContext, stored: JsonObject): Finding[] {
  const { applier, manifest, target } = apply;
  if (applier.mode !== "client-side" || target.schema.custom || !target.live) return [];
  return itemsLacking(manifest, stored, target.schema.type, [])
    .filter((path) => liveAt(apply, path) === undefined)
    .map((path) => {
      const message = `${shortName(path)} will not be added: a client-side apply takes it for another item of the list, and drops it with no error. To add it, deploy with server-side apply (${clientSideToolOf(target).serverSide}).`;
      return findingAt(apply, "not-applied", path, message);
    });
}

function itemsLacking(written: Json, stored: Json, type: MergeType, path: Path): Path[] {
  const kept = partsOf(stored, type);
  return Array.from(partsOf(written, type)).flatMap(([id, { step, value, type: partType }]) => {
    const twin = kept.get(id);
    if (twin) return itemsLacking(value, twin.value, partType, [...path, step]);
    const hasSeveralKeys = step.kind === "key" && (type.list?.keys.length ?? 0) > 1;
    return hasSeveralKeys && field(value, "$patch") === undefined ? [[...path, step]] : [];
  });
}

/** For an object that the deployer does not send: a finding if the cluster lacks it, or has it otherwise. */
export function withheldFindings(apply: ApplyContext, { because, command, isDeclared }: Withholding): Finding[] {
  if (isDeclared) return [];
  const { manifest, target, applier, origin } = apply;
  const sent = predictServerSide(manifest, target, applier.manager);
  if (sent.kind !== "merged") return [];
  // Deployers add their marks, and others fill in the certificate of a CRD's conversion webhook.
  const [first] = differences(target.live ?? {}, sent.stored).filter(
    ({ pointer }) => pointer[0] !== "metadata" && !isWithin(pointer, ["spec", "conversion"]),
  );
  if (!first) return [];
  const fact = target.live ? "This differs from the live object, which will stay as it is" : "This will not be created";
  const pointer = target.live && dig(manifest, ...first.pointer) !== undefined ? first.pointer : NAME_POINTER;
  const remedy = command && ({ verb: "deploy", command, mode: applier.mode, context: origin.context } as const);
  const advice = remedy && { lead: "To apply it, run", remedy };
  return [finding("not-applied", "", pointer, { message: `${fact}: ${because}`, advice })];
}
