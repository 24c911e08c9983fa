// The kinds that limit or rank pods.
import { stringsAt } from "../../../base/json";
import { frozen, onUpdate } from "../changes";
import { COUNT_OR_SHARE, DNS_LABEL, DNS_SUBDOMAIN, isQualifiedName, keysThat } from "../formats";
import { LABELS, SELECTOR } from "../metadata";
import { AMOUNTS, CONTAINER_NAMES, exceeds } from "../pods/resources";
import { TOLERATIONS } from "../pods/scheduling";
import {
  at,
  atMostOne,
  between,
  each,
  forbidden,
  forFields,
  oneOf,
  required,
  struct,
  textThat,
  unique,
  when,
  wordsOf,
  type Rule,
} from "../rules";

export const DISRUPTION_BUDGET = struct({
  spec: struct(
    {
      ...forFields("minAvailable maxUnavailable", COUNT_OR_SHARE),
      selector: SELECTOR,
      unhealthyPodEvictionPolicy: oneOf("AlwaysAllow IfHealthyBudget"),
    },
    atMostOne("minAvailable maxUnavailable"),
  ),
});

export const PRIORITY_CLASS = struct(
  { "metadata.name": DNS_SUBDOMAIN, preemptionPolicy: oneOf("Never PreemptLowerPriority") },
  when("metadata.name", ({ text }) => !text.startsWith("system-"), at("value", between(-(2 ** 31), 1_000_000_000))),
  onUpdate(struct(forFields("value preemptionPolicy", frozen))),
);

export const RUNTIME_CLASS = struct(
  {
    "metadata.name": DNS_SUBDOMAIN,
    handler: [required, DNS_LABEL],
    scheduling: struct({ nodeSelector: LABELS, tolerations: TOLERATIONS }),
  },
  onUpdate(at("handler", frozen)),
);

const QUOTA_NAME =
  /^(((requests|limits)\.)?(cpu|memory|ephemeral-storage)|requests\.storage|pods|services(\.nodeports|\.loadbalancers)?|replicationcontrollers|resourcequotas|secrets|configmaps|persistentvolumeclaims)$|^(requests\.)?hugepages-|\//;

export const RESOURCE_QUOTA = struct({
  "metadata.name": DNS_SUBDOMAIN,
  spec: struct(
    {
      hard: [
        keysThat(
          (name) => isQualifiedName(name) && QUOTA_NAME.test(name),
          "must be a resource that a quota knows, such as requests.cpu or count/pods",
        ),
        AMOUNTS,
      ],
      scopes: each(
        oneOf("BestEffort CrossNamespacePodAffinity NotBestEffort NotTerminating PriorityClass Terminating"),
      ),
    },
    onUpdate((spec) => {
      const scopes = spec.at("scopes");
      const [now, before] = [scopes.value, scopes.old].map((list) => [...new Set(stringsAt(list))].sort().join());
      if (now !== before) frozen(scopes);
    }),
  ),
});

const IN_RISING_ORDER = wordsOf("min defaultRequest default max");

const ORDERED_BOUNDS: Rule = (item) =>
  IN_RISING_ORDER.forEach((name, index) => {
    for (const amount of item.at(name).entries) {
      const bound = IN_RISING_ORDER.slice(index + 1).find((higher) => exceeds(amount, item.at(higher, amount.key)));
      if (bound) amount.refuse("Invalid value", `must not be above ${bound}`, [item.at(bound, amount.key)]);
    }
  });

export const LIMIT_RANGE = struct({
  "metadata.name": DNS_SUBDOMAIN,
  "spec.limits": [
    each(
      struct(
        {
          type: [
            required,
            textThat(
              (type) => /^(Container|Pod|PersistentVolumeClaim)$|\//.test(type),
              "must be Container, Pod or PersistentVolumeClaim",
            ),
          ],
        },
        when("type", "Pod", struct(forFields("default defaultRequest", forbidden("the type Pod has no defaults")))),
        when("type", "Container Pod", struct(forFields(IN_RISING_ORDER.join(" "), CONTAINER_NAMES))),
        when(
          "type",
          "PersistentVolumeClaim",
          struct(
            forFields(
              "min max",
              keysThat((name) => name === "storage" || QUOTA_NAME.test(name), "must be storage"),
            ),
          ),
        ),
        ORDERED_BOUNDS,
      ),
    ),
    unique("type"),
  ],
});
