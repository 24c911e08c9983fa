// A CustomResourceDefinition itself. Its objects are validated in ../custom/.
import { arrayAt, field, isObject, stringsAt } from "../../../base/json";
import { quoted } from "../../../base/wording";
import { frozen, onUpdateIf } from "../changes";
import type { Field } from "../field";
import { DNS_LABEL, DNS_SUBDOMAIN, STARTS_WITH_LETTER } from "../formats";
import {
  all,
  at,
  each,
  forbidden,
  forFields,
  oneOf,
  only,
  required,
  requiredIf,
  struct,
  textThat,
  unique,
  when,
  type Rule,
} from "../rules";
import { CLIENT_CONFIG } from "./webhooks";

const SHORT_NAME = [DNS_LABEL, STARTS_WITH_LETTER];
const KIND = textThat(
  (kind) => /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/i.test(kind),
  'must be letters, digits and "-", and start with a letter',
);
const TYPE = only("array boolean integer number object string");

/** The parts of a structural schema that are most often missed. */
const STRUCTURAL: Rule = (schema) => {
  if (!isObject(schema.value) || schema.value === schema.old) return;
  const isOpen = ["int-or-string", "preserve-unknown-fields"].some(
    (mark) => schema.at(`x-kubernetes-${mark}`).value === true,
  );
  const type = schema.at("type");
  (isOpen ? TYPE : all(requiredIf("each part of a schema needs a type"), TYPE))(type);
  if (type.text === "array") requiredIf("an array needs it")(schema.at("items"));
  [...schema.at("properties").entries, schema.at("items"), schema.at("additionalProperties")].forEach(STRUCTURAL);
};

const VERSION = struct({
  name: [required, ...SHORT_NAME],
  "schema.openAPIV3Schema": [required, STRUCTURAL, at("type", only("object", " at the root"))],
  additionalPrinterColumns: each(
    struct({ name: required, jsonPath: required, type: [required, only("boolean date integer number string")] }),
  ),
  "subresources.scale": struct(forFields("specReplicasPath statusReplicasPath", required)),
});

const CONSISTENT: Rule = (definition) => {
  const [name, versions] = [definition.at("metadata", "name"), definition.at("spec", "versions")];
  const [plural, group] = [definition.at("spec", "names", "plural"), definition.at("spec", "group")];
  if (name.text !== `${plural.text}.${group.text}`)
    name.refuse("Invalid value", "must be the plural and the group, with a dot between them", [plural, group]);
  const marks = versions.items.map((version) => version.at("storage"));
  if (marks.filter(({ value }) => value === true).length !== 1)
    versions.refuse("Forbidden", "exactly one version must have storage: true", marks);
  for (const stored of stringsAt(definition.old, "status", "storedVersions")) {
    if (!versions.items.some((version) => version.at("name").text === stored))
      versions.refuse(
        "Required value",
        `objects may still be stored as ${quoted(stored)}, so that version must stay until it has been taken out of status.storedVersions`,
      );
  }
};

const isEstablished = ({ old }: Field): boolean =>
  arrayAt(old, "status", "conditions").some(
    (condition) => field(condition, "type") === "Established" && field(condition, "status") === "True",
  );

export const DEFINITION = struct(
  {
    spec: struct({
      group: [required, DNS_SUBDOMAIN, textThat((group) => group.includes("."), "must be a domain with a dot in it")],
      scope: [required, oneOf("Cluster Namespaced")],
      names: struct({
        plural: [required, ...SHORT_NAME],
        singular: SHORT_NAME,
        kind: [required, KIND],
        listKind: KIND,
        ...forFields("shortNames categories", each(SHORT_NAME)),
      }),
      versions: [each(VERSION), unique("name")],
      conversion: struct(
        { strategy: [required, oneOf("None Webhook")] },
        when(
          "strategy",
          "Webhook",
          at("webhook.clientConfig", required, CLIENT_CONFIG),
          at("webhook.conversionReviewVersions", required),
        ),
        when("strategy", "None", at("webhook.clientConfig", forbidden("only the strategy Webhook has it"))),
      ),
    }),
  },
  CONSISTENT,
  at("spec.preserveUnknownFields", forbidden("use x-kubernetes-preserve-unknown-fields in the schema")),
  onUpdateIf(isEstablished, struct(forFields("spec.scope spec.names.kind", frozen))),
);
