import { dig, objectAt, stringAt, type JsonObject } from "../../base/json";
import { mapValues, withValue } from "../../base/json-edits";
import { HIDDEN } from "../../base/wording";
import { LAST_APPLIED_POINTER, lastApplied } from "../../fields/last-applied";
import { SERVER_METADATA } from "../../fields/managed-fields";
import { patchMergeKey, type MergeType } from "../../fields/merge-type";
import { pathTo } from "../../fields/typed-value";
import { goJson } from "../go-json";
import type { ApplyTarget, Outcome, Prediction } from "../prediction";
import { findProblems, metadataProblem, preconditionProblems } from "../validate";
import { changedUnknownCollections, hasGoTypeInHelm, previousManifest, withoutUnknownFields } from "./helm-patch";
import { applyMergePatch, threeWayMergePatch, twoWayMergePatch, withoutNulls } from "./merge-patch";
import { mistakesInFile, requestProblems } from "./problems";
import { applyStrategicPatch } from "./strategic/apply";
import { threeWayStrategicPatch } from "./strategic/diff";
import { PatchError, pointerTo } from "./strategic/position";

/** What a client-side apply sends. It sends nothing if the patch is empty. */
export interface ClientSideRequest {
  readonly kind: "request";
  readonly type: "create" | "strategic" | "merge";
  readonly body: JsonObject;
}

/** The patch fails, or it cannot be told what it holds. */
export type PatchFailure = Exclude<Prediction, Outcome>;

export type Patched = { readonly kind: "object"; readonly object: JsonObject } | PatchFailure;

interface PatchedObject {
  readonly kind: "object";
  readonly object: JsonObject;
  /** The same with each `null` that reaches the server, which in a map becomes an empty value. */
  readonly withNulls: JsonObject;
}

/** The manifest with a copy of itself in the last-applied annotation, byte for byte as kubectl writes it. */
export function withLastApplied(written: JsonObject): JsonObject {
  const bare = withValue(written, LAST_APPLIED_POINTER, undefined);
  // kubectl reads annotations as strings, which turns `null` into an empty one.
  const asRead = mapValues(objectAt(bare, "metadata", "annotations"), (value) => value ?? "");
  const recorded = withValue(bare, ["metadata", "annotations"], asRead);
  return withValue(recorded, LAST_APPLIED_POINTER, `${goJson(recorded)}\n`);
}

/** The request of plain `kubectl apply`, or of Helm where the target says so. */
export function clientSideRequest(written: JsonObject, target: ApplyTarget): ClientSideRequest | PatchFailure {
  const { live, schema, helmPatch } = target;
  // Metadata of the wrong type stops kubectl as it reads the file.
  const { early, late } = findProblems({ metadata: written.metadata ?? null }, schema.type, false);
  const problems = [...early, ...late].filter(({ fault }) => fault.kind === "wrong-type");
  if (problems.length > 0) return { kind: "invalid", problems };
  const manifest = helmPatch ? written : withLastApplied(written);
  if (!live) {
    const body = helmPatch ? manifest : objectAt(withoutNulls(manifest));
    return { kind: "request", type: "create", body: withValue(body, ["metadata", "resourceVersion"], undefined) };
  }
  if (!helmPatch && hasUnreadableRecord(live))
    return {
      kind: "invalid",
      problems: [metadataProblem("name", { kind: "client-side", cause: { kind: "unreadable-last-applied" } })],
    };
  const original = previousManifest(target) ?? {};
  const isStrategic = helmPatch
    ? hasGoTypeInHelm(stringAt(written, "apiVersion") ?? "", schema.custom)
    : !schema.custom;
  if (!isStrategic) {
    const ignoresLive = helmPatch?.original !== undefined && !helmPatch.comparesWithLive;
    const body = ignoresLive ? twoWayMergePatch(original, manifest) : threeWayMergePatch(original, manifest, live);
    return { kind: "request", type: "merge", body };
  }
  const unmergeable = helmPatch ? changedUnknownCollections(original, written, schema.type) : [];
  if (unmergeable.length > 0) return { kind: "invalid", problems: unmergeable };
  try {
    return { kind: "request", type: "strategic", body: threeWayStrategicPatch(original, manifest, live, schema.type) };
  } catch (error) {
    return failureOf(error, written, schema.type);
  }
}

/** The object that the server gets out of the request, before it validates it and fills in defaults. */
export function requestedObject(
  { type, body }: ClientSideRequest,
  written: JsonObject,
  { live = {}, schema }: ApplyTarget,
): Patched {
  if (type === "create") return { kind: "object", object: body };
  if (type === "merge") return { kind: "object", object: applyMergePatch(live, body) };
  try {
    return { kind: "object", object: applyStrategicPatch(live, body, schema.type) };
  } catch (error) {
    return failureOf(error, written, schema.type);
  }
}

function hasUnreadableRecord(live: JsonObject): boolean {
  const text = stringAt(live, ...LAST_APPLIED_POINTER) ?? "";
  // A snapshot hides the annotation of a Secret.
  return text !== "" && text !== HIDDEN && lastApplied(live) === undefined;
}

function failureOf(error: unknown, written: JsonObject, type: MergeType): PatchFailure {
  if (!(error instanceof PatchError)) throw error;
  const { trouble, position } = error;
  const pointer = pointerTo(written, position);
  const path = pathTo(written, type, pointer);
  if (trouble === "unstable-order") return { kind: "unknown", doubt: { kind: trouble, path } };
  const cause = { kind: trouble, mergeKey: patchMergeKey(position.type.schema) ?? "" };
  return { kind: "invalid", problems: [{ fault: { kind: "client-side", cause }, path, pointer }] };
}

/** The live object with the patch applied, before defaults. The metadata that the server manages stays as it is. */
export function patchedObject(written: JsonObject, target: ApplyTarget): PatchFailure | PatchedObject {
  const request = clientSideRequest(written, target);
  const requested = request.kind === "request" ? requestedObject(request, written, target) : request;
  const asRead = (object: JsonObject): JsonObject =>
    (target.helmPatch ?? target.isLenient) ? withoutUnknownFields(object, target.schema.type) : object;
  if (requested.kind !== "object") {
    const mistakes = mistakesInFile(asRead(written), target);
    return mistakes.length > 0 ? { kind: "invalid", problems: mistakes } : requested;
  }
  const received = asRead(requested.object);
  const problems = [
    ...requestProblems(received, written, target),
    ...(target.live ? preconditionProblems(written, target.live) : []),
  ];
  if (problems.length > 0) return { kind: "invalid", problems };
  const object = SERVER_METADATA.reduce(
    (sofar, name) => withValue(sofar, ["metadata", name], dig(target.live, "metadata", name)),
    received,
  );
  return { kind: "object", object: target.schema.custom ? object : objectAt(withoutNulls(object)), withNulls: object };
}
