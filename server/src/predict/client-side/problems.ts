import { dig, equal, objectAt, type JsonObject } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { members, setOf } from "../../fields/field-set";
import { LAST_APPLIED } from "../../fields/last-applied";
import { fieldPath, startsWith, type Path } from "../../fields/path";
import { reach, valueAt } from "../../fields/typed-value";
import type { ApplyTarget } from "../prediction";
import { findProblems, metadataProblem, type Fault, type Problem } from "../validate";
import { ANNOTATION_LIMIT, bytesOfAnnotations } from "../validation/metadata";
import { withoutNulls } from "./merge-patch";
import { isDirective } from "./strategic/directives";

/** What does not fit the schema. A built-in kind's lists may hold any items, since only an apply tells them apart. */
function misfits(object: JsonObject, { schema, live }: ApplyTarget): Problem[] {
  const { early, late } = findProblems(object, schema.type, schema.custom);
  // Once a custom resource holds a repeated item, the server lets it hold any.
  const repeats = ({ fault }: Problem): boolean => fault.kind === "duplicate-item";
  const allowsRepeats =
    early.some(repeats) && live !== undefined && findProblems(live, schema.type).early.some(repeats);
  return [...early, ...late].filter((problem) => !(allowsRepeats && repeats(problem)));
}

/** Mistakes in the file that explain a failed patch better than the failure does. */
export function mistakesInFile(written: JsonObject, target: ApplyTarget): Problem[] {
  return misfits(objectAt(withoutNulls(written)), target);
}

/**
 * Why the server refuses the object that a client-side request gives it. It never sees the file, so what does not
 * reach that object, such as most fields that are `null`, is no problem.
 */
export function requestProblems(requested: JsonObject, written: JsonObject, target: ApplyTarget): Problem[] {
  const { schema, live, hasStatusSubresource } = target;
  const { type } = schema;
  const isExcused = ({ fault, path, pointer }: Problem): boolean => {
    if (equal(valueAt(live, type, path), dig(requested, ...pointer))) return fault.kind !== "duplicate-item";
    // A custom resource's status is discarded after the search for unknown fields, and before validation.
    return (
      schema.custom && hasStatusSubresource && fault.kind !== "undeclared" && startsWith(path, fieldPath("status"))
    );
  };
  const isStray = ({ fault, path, pointer }: Problem): boolean =>
    fault.kind === "undeclared" && isDirective(String(pointer.at(-1))) && valueAt(written, type, path) === undefined;
  const at = (path: Path, fault: Fault): Problem => ({ fault, path, pointer: reach(written, type, path).pointer });
  // The place of an item in the result is not always its place in the file.
  const inFile = (problem: Problem): Problem =>
    equal(dig(written, ...problem.pointer), dig(requested, ...problem.pointer))
      ? problem
      : at(problem.path, problem.fault);
  const missingPart = ({ path }: Problem): Path =>
    path.slice(0, reach(live ?? {}, type, path.slice(0, -2)).pointer.length + 1);

  const problems = misfits(requested, target).filter((problem) => !isExcused(problem));
  const restored = members(setOf(...problems.filter(isStray).map(missingPart)));
  return [
    ...problems.filter((problem) => !isStray(problem)).map(inFile),
    ...restored.map((path) => at(path, { kind: "client-side", cause: { kind: "stray-directive" } })),
    ...annotationProblems(requested),
  ];
}

function annotationProblems(requested: JsonObject): Problem[] {
  const annotations = objectAt(requested, "metadata", "annotations");
  const bytes = bytesOfAnnotations(annotations);
  if (bytes <= ANNOTATION_LIMIT) return [];
  const fitsWithoutRecord = bytesOfAnnotations(withValue(annotations, [LAST_APPLIED], undefined)) <= ANNOTATION_LIMIT;
  const cause = { kind: "annotations-too-long", bytes, fitsWithoutRecord } as const;
  return [{ ...metadataProblem("name", { kind: "client-side", cause }), path: fieldPath("metadata", "annotations") }];
}
