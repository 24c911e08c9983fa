// The kinds that keep pods running.
import { frozen, onCreate, onUpdate } from "../changes";
import type { Field } from "../field";
import { COUNT_OR_PERCENT, COUNT_OR_SHARE, DNS_LABEL, DNS_SUBDOMAIN } from "../formats";
import { SELECTOR, SELECTS_TEMPLATE, TEMPLATE_METADATA } from "../metadata";
import { checkMounts, POD_TEMPLATE, TEMPLATE_SPEC } from "../pods/pod-spec";
import {
  all,
  at,
  each,
  forbidden,
  forFields,
  inMinors,
  isNot,
  NOT_NEGATIVE,
  oneOf,
  only,
  required,
  struct,
  when,
  type Rule,
} from "../rules";
import { CLAIM_SPEC } from "./claim";

const NOT_EMPTY: Rule = (selector) => {
  if (selector.isSet && !selector.entries.some(({ isSet }) => isSet))
    selector.refuse("Invalid value", "an empty selector would match every pod");
};

const KEEPS_RUNNING = struct(
  {
    ...forFields("replicas minReadySeconds revisionHistoryLimit", NOT_NEGATIVE),
    selector: [required, SELECTOR, NOT_EMPTY],
    "template.spec.restartPolicy": only("Always"),
    "template.spec.activeDeadlineSeconds": forbidden("these pods are meant to keep running"),
  },
  SELECTS_TEMPLATE,
);

const WORKLOAD = all(KEEPS_RUNNING, struct({ template: POD_TEMPLATE }), onUpdate(at("selector", frozen)));

const isNone = ({ value }: Field): boolean => value === 0 || (typeof value === "string" && /^0+%$/.test(value));

function strategy(types: string, rollingUpdate: Rule): Rule {
  return struct({ type: oneOf(types) }, when("type", "RollingUpdate", at("rollingUpdate", rollingUpdate)));
}

const ONLY_WHEN_ROLLING = when(
  "type",
  isNot("RollingUpdate"),
  at("rollingUpdate", forbidden("only the type RollingUpdate has it")),
);
const MAKES_PROGRESS = when(
  "maxSurge",
  isNone,
  at("maxUnavailable", (field) => {
    if (isNone(field)) field.refuse("Invalid value", "must not be 0 while maxSurge is 0");
  }),
);

const DEADLINE_AFTER_READY: Rule = (spec) => {
  const [deadline, ready] = [spec.at("progressDeadlineSeconds"), spec.at("minReadySeconds")];
  if (Number(deadline.value) <= Number(ready.value ?? 0))
    deadline.refuse("Invalid value", "must be greater than minReadySeconds", [ready]);
};

export const DEPLOYMENT = struct({
  "metadata.name": DNS_SUBDOMAIN,
  spec: struct(
    {
      strategy: [
        strategy(
          "Recreate RollingUpdate",
          struct({ maxSurge: COUNT_OR_PERCENT, maxUnavailable: COUNT_OR_SHARE }, MAKES_PROGRESS),
        ),
        when("type", "Recreate", ONLY_WHEN_ROLLING),
      ],
    },
    WORKLOAD,
    DEADLINE_AFTER_READY,
  ),
});

export const REPLICA_SET = struct({ "metadata.name": DNS_SUBDOMAIN, spec: WORKLOAD });

const SURGES_OR_PAUSES = when(
  "maxSurge",
  (surge) => surge.isSet && !isNone(surge),
  at("maxUnavailable", (field) => {
    if (field.isSet && !isNone(field)) field.refuse("Invalid value", "must be 0 while maxSurge is not");
  }),
);

export const DAEMON_SET = struct({
  "metadata.name": DNS_SUBDOMAIN,
  spec: struct(
    {
      updateStrategy: strategy(
        "OnDelete RollingUpdate",
        struct(forFields("maxSurge maxUnavailable", COUNT_OR_SHARE), MAKES_PROGRESS, SURGES_OR_PAUSES),
      ),
    },
    WORKLOAD,
  ),
});

const PODS_AND_CLAIMS = struct({ "template.spec": TEMPLATE_SPEC }, (spec) =>
  checkMounts(spec.at("template", "spec"), spec.at("volumeClaimTemplates").items),
);

export const STATEFUL_SET = struct({
  "metadata.name": DNS_SUBDOMAIN,
  spec: struct(
    {
      podManagementPolicy: oneOf("OrderedReady Parallel"),
      updateStrategy: [
        strategy("OnDelete RollingUpdate", struct({ partition: NOT_NEGATIVE })),
        when("type", "OnDelete", ONLY_WHEN_ROLLING),
      ],
      persistentVolumeClaimRetentionPolicy: struct(forFields("whenDeleted whenScaled", oneOf("Delete Retain"))),
      "ordinals.start": NOT_NEGATIVE,
      "template.metadata": TEMPLATE_METADATA,
    },
    KEEPS_RUNNING,
    // Before 1.34 the server left the pods' spec to the controller. It still does for a set whose pods are wrong already.
    inMinors(34, Infinity, (spec) => {
      if (spec.violationsOfOld(PODS_AND_CLAIMS).length === 0) PODS_AND_CLAIMS(spec);
    }),
    onCreate(
      inMinors(
        34,
        Infinity,
        struct({ serviceName: DNS_LABEL, volumeClaimTemplates: each(struct({ spec: CLAIM_SPEC })) }),
      ),
    ),
    onUpdate(
      struct(forFields("selector serviceName podManagementPolicy volumeClaimTemplates", frozen)),
      inMinors(0, 29, at("revisionHistoryLimit", frozen)),
    ),
  ),
});
