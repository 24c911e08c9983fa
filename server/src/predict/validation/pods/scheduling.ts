import { DNS_LABEL, LABEL_VALUE, QUALIFIED_NAME } from "../formats";
import { REQUIREMENT, SELECTOR } from "../metadata";
import {
  all,
  at,
  between,
  each,
  forbidden,
  forFields,
  inMinors,
  isNot,
  isSet,
  oneOf,
  only,
  POSITIVE,
  required,
  requiredIf,
  satisfies,
  struct,
  unique,
  when,
} from "../rules";

const SINGLE = satisfies((values) => Array.isArray(values) && values.length === 1, "must have exactly one item");
const WEIGHT = [required, between(1, 100)];

const NODE_TERM = struct({
  matchExpressions: each(
    struct(
      { key: [required, QUALIFIED_NAME], operator: [required, oneOf("In NotIn Exists DoesNotExist Gt Lt")] },
      REQUIREMENT,
      when("operator", "Gt Lt", at("values", required, SINGLE)),
    ),
  ),
  matchFields: each(
    struct({
      key: [required, only("metadata.name")],
      operator: [required, only("In NotIn")],
      values: [required, SINGLE],
    }),
  ),
});

export const NODE_SELECTOR = struct({ nodeSelectorTerms: [required, each(NODE_TERM)] });

const POD_TERM = struct({
  ...forFields("labelSelector namespaceSelector", SELECTOR),
  namespaces: each(DNS_LABEL),
  topologyKey: [required, QUALIFIED_NAME],
});

export const AFFINITY = struct({
  nodeAffinity: struct({
    requiredDuringSchedulingIgnoredDuringExecution: [
      NODE_SELECTOR,
      inMinors(
        34,
        Infinity,
        at("nodeSelectorTerms", each(at("matchExpressions", each(at("values", each(LABEL_VALUE)))))),
      ),
    ],
    preferredDuringSchedulingIgnoredDuringExecution: each(struct({ weight: WEIGHT, preference: NODE_TERM })),
  }),
  ...forFields(
    "podAffinity podAntiAffinity",
    struct({
      requiredDuringSchedulingIgnoredDuringExecution: each(POD_TERM),
      preferredDuringSchedulingIgnoredDuringExecution: each(struct({ weight: WEIGHT, podAffinityTerm: POD_TERM })),
    }),
  ),
});

export const TOLERATIONS = each(
  struct(
    { key: QUALIFIED_NAME, operator: oneOf("Equal Exists"), effect: oneOf("NoExecute NoSchedule PreferNoSchedule") },
    when("operator", isNot("Exists"), at("key", requiredIf("only the operator Exists can do without a key"))),
    when("operator", isNot("Exists Gt Lt"), at("value", LABEL_VALUE)),
    when("operator", "Exists", at("value", forbidden("the operator Exists takes no value"))),
    when(
      "tolerationSeconds",
      isSet,
      at("effect", requiredIf("tolerationSeconds needs NoExecute"), only("NoExecute", " with tolerationSeconds")),
    ),
  ),
);

export const SPREAD = all(
  each(
    struct(
      {
        maxSkew: [required, POSITIVE],
        topologyKey: required,
        whenUnsatisfiable: [required, oneOf("DoNotSchedule ScheduleAnyway")],
        minDomains: POSITIVE,
        labelSelector: SELECTOR,
        ...forFields("nodeAffinityPolicy nodeTaintsPolicy", oneOf("Honor Ignore")),
      },
      when("whenUnsatisfiable", "ScheduleAnyway", at("minDomains", forbidden("only DoNotSchedule has it"))),
    ),
  ),
  unique("topologyKey", "whenUnsatisfiable"),
);
