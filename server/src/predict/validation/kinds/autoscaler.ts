import { DNS_SUBDOMAIN, PATH_SEGMENT, POSITIVE_QUANTITY } from "../formats";
import {
  all,
  at,
  atMostOne,
  between,
  each,
  forFields,
  inMinors,
  isNot,
  NOT_NEGATIVE,
  oneOf,
  POSITIVE,
  required,
  requiredIf,
  struct,
  textThat,
  when,
  type Rule,
} from "../rules";

const REFERENCE = struct(forFields("kind name", [required, PATH_SEGMENT]));
const WITH_GROUP = textThat((apiVersion) => /^[^/]+\/[^/]*$/.test(apiVersion), "must name a group, as apps/v1 does");
const METRIC = struct({ name: [required, PATH_SEGMENT] });

/** The target has one of the first two fields. */
function target(first: string, second: string, ...more: Rule[]): Rule {
  return struct(
    {
      type: [required, oneOf("AverageValue Utilization Value")],
      averageUtilization: POSITIVE,
      ...forFields("value averageValue", POSITIVE_QUANTITY),
    },
    when(second, ({ isSet }) => !isSet, at(first, requiredIf(`the target needs ${first} or ${second}`))),
    more,
  );
}

const RESOURCE = struct({
  name: required,
  target: target("averageUtilization", "averageValue", atMostOne("averageUtilization averageValue")),
});

const SOURCES: Readonly<Record<string, Rule>> = {
  Resource: RESOURCE,
  ContainerResource: all(RESOURCE, struct({ container: required })),
  Pods: struct({ metric: METRIC, target: target("averageValue", "averageValue") }),
  Object: struct({ metric: METRIC, describedObject: REFERENCE, target: target("value", "averageValue") }),
  External: struct({ metric: METRIC, target: target("value", "averageValue", atMostOne("value averageValue")) }),
};

const METRIC_SPEC = struct(
  { type: [required, oneOf(Object.keys(SOURCES).join(" "))] },
  Object.entries(SOURCES).map(([type, rule]) => {
    const name = type.charAt(0).toLowerCase() + type.slice(1);
    return all(at(name, rule), when("type", type, at(name, requiredIf(`the type ${type} needs it`))));
  }),
  atMostOne("resource containerResource pods object external"),
);

const SCALING = struct({
  stabilizationWindowSeconds: between(0, 3600),
  selectPolicy: oneOf("Disabled Max Min"),
  policies: each(
    struct({
      type: [required, oneOf("Percent Pods")],
      value: [required, POSITIVE],
      periodSeconds: [required, between(1, 1800)],
    }),
  ),
});

const MIN_UP_TO_MAX: Rule = (spec) => {
  const [least, most] = [spec.at("minReplicas"), spec.at("maxReplicas")];
  if (Number(most.value) > 0 && Number(most.value) < Number(least.value))
    most.refuse("Invalid value", "must not be below minReplicas", [least]);
};

/** Behind a feature gate, an autoscaler may scale to zero, but only by a metric that needs no pods. */
const ZERO_NEEDS_OUTSIDE_METRIC: Rule = (spec) => {
  const hasOutsideMetric = spec
    .at("metrics")
    .items.some((metric) => ["Object", "External"].includes(metric.at("type").text));
  const least = spec.at("minReplicas");
  const doubt = hasOutsideMetric ? "the feature gate HPAScaleToZero allows it" : undefined;
  if (least.value === 0) least.refuse("Invalid value", "must be at least 1", [], { doubt });
};

export const AUTOSCALER = struct({
  "metadata.name": DNS_SUBDOMAIN,
  spec: struct(
    {
      scaleTargetRef: [
        REFERENCE,
        inMinors(34, Infinity, when("kind", isNot("ReplicationController"), at("apiVersion", required, WITH_GROUP))),
      ],
      minReplicas: NOT_NEGATIVE,
      maxReplicas: [required, POSITIVE],
      targetCPUUtilizationPercentage: POSITIVE,
      metrics: each(METRIC_SPEC),
      behavior: struct(forFields("scaleUp scaleDown", SCALING)),
    },
    MIN_UP_TO_MAX,
    ZERO_NEEDS_OUTSIDE_METRIC,
  ),
});
