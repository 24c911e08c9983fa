// Labels, annotations and the selectors that match labels.
import { objectAt, stringsAt, type Json } from "../../base/json";
import { quoted } from "../../base/wording";
import { FREE_FORM } from "../../fields/merge-type";
import { Field } from "./field";
import { isQualifiedName, keysThat, LABEL_VALUE, QUALIFIED, QUALIFIED_NAME } from "./formats";
import {
  all,
  at,
  each,
  eachValue,
  forbidden,
  forFields,
  oneOf,
  required,
  requiredIf,
  struct,
  when,
  type Rule,
} from "./rules";

/** The most that the keys and values of an object's annotations may hold together, in bytes. */
export const ANNOTATION_LIMIT = 256 * 1024;

export function bytesOfAnnotations(annotations: Json | undefined): number {
  return Object.entries(objectAt(annotations)).reduce(
    (sum, [key, text]) => sum + Buffer.byteLength(typeof text === "string" ? key + text : key),
    0,
  );
}

export const LABELS = all(keysThat(isQualifiedName, QUALIFIED), eachValue(LABEL_VALUE));

const ANNOTATIONS = all(
  keysThat((key) => isQualifiedName(key.toLowerCase()), QUALIFIED),
  (field) => {
    if (bytesOfAnnotations(field.value) > ANNOTATION_LIMIT)
      field.refuse("Too long", `may hold at most ${ANNOTATION_LIMIT} bytes`);
  },
);

export const TEMPLATE_METADATA = struct({ labels: LABELS, annotations: ANNOTATIONS });

export const METADATA = all(
  TEMPLATE_METADATA,
  struct({
    finalizers: each(QUALIFIED_NAME),
    ownerReferences: each(struct(forFields("apiVersion kind name uid", required))),
  }),
);

/** A requirement of a selector, whatever its operators are. */
export const REQUIREMENT = all(
  when("operator", "In NotIn", at("values", requiredIf("In and NotIn need values"))),
  when("operator", "Exists DoesNotExist", at("values", forbidden("Exists and DoesNotExist take no values"))),
);

export const SELECTOR = struct({
  matchLabels: LABELS,
  matchExpressions: each(
    struct(
      {
        key: [required, QUALIFIED_NAME],
        operator: [required, oneOf("In NotIn Exists DoesNotExist")],
        values: each(LABEL_VALUE),
      },
      REQUIREMENT,
    ),
  ),
});

/** The labels that keep a selector from matching, each with the part of the selector that asks for it. */
function mismatches(selector: Field, labels: Field): { label: Field; demand: Field }[] {
  const plain = selector.at("matchLabels").entries.map((demand) => ({ label: labels.at(demand.key), demand }));
  const expressions = selector
    .at("matchExpressions")
    .items.map((demand) => ({ label: labels.at(demand.at("key").text), demand }));
  const fails = ({ label, demand }: { label: Field; demand: Field }): boolean => {
    const [exists, operator] = [label.value !== undefined, demand.at("operator").text];
    const isListed = exists && stringsAt(demand.value, "values").includes(label.text);
    return { In: !isListed, NotIn: isListed, Exists: !exists, DoesNotExist: exists }[operator] ?? false;
  };
  return [...plain.filter(({ label, demand }) => label.value !== demand.value), ...expressions.filter(fails)];
}

export function selects(selector: Json, labels: Json): boolean {
  const both = Field.root({ selector, labels }, undefined, FREE_FORM, () => undefined);
  return mismatches(both.at("selector"), both.at("labels")).length === 0;
}

/** For the spec of a workload. A selector that has changed is refused for that, which says more. */
export const SELECTS_TEMPLATE: Rule = (spec) => {
  const selector = spec.at("selector");
  if (spec.old !== undefined && selector.value !== selector.old) return;
  for (const { label, demand } of mismatches(selector, spec.at("template", "metadata", "labels"))) {
    const detail = `the selector does not match the template's label ${quoted(label.key)}`;
    label.refuse(label.value === undefined ? "Required value" : "Invalid value", detail, [demand]);
  }
};
