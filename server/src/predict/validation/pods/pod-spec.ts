import type { Field } from "../field";
import { DNS_LABEL, DNS_SUBDOMAIN, IP, QUALIFIED_NAME } from "../formats";
import { LABELS, TEMPLATE_METADATA } from "../metadata";
import {
  at,
  atMostItems,
  distinct,
  each,
  forbidden,
  forFields,
  inMinors,
  oneOf,
  POSITIVE,
  required,
  requiredIf,
  satisfies,
  struct,
  unique,
  when,
  type Rule,
} from "../rules";
import { CONTAINER, INIT_CONTAINER } from "./container";
import { AFFINITY, SPREAD, TOLERATIONS } from "./scheduling";
import { POD_SECURITY } from "./security";
import { VOLUMES } from "./volumes";

const containersOf = (spec: Field): Field[] => [...spec.at("containers").items, ...spec.at("initContainers").items];
const portsOf = (spec: Field): Field[] =>
  spec.at("containers").items.flatMap((container) => container.at("ports").items);

/** `claims` are a StatefulSet's claim templates, each of which becomes a volume. */
export function checkMounts(spec: Field, claims: readonly Field[] = []): void {
  const names = [
    ...spec.at("volumes").items.map((volume) => volume.at("name")),
    ...claims.map((claim) => claim.at("metadata", "name")),
  ];
  const known = new Set(names.map(({ text }) => text));
  // A volume that has just got its name may be the one that is meant.
  const before = new Set(names.map(({ old }) => old));
  const renamed = names.filter(({ value }) => !before.has(value)).slice(0, 20);
  for (const container of containersOf(spec)) {
    for (const name of [...container.at("volumeMounts").items, ...container.at("volumeDevices").items].map((mount) =>
      mount.at("name"),
    ))
      if (name.isSet && !known.has(name.text)) name.refuse("Not found", "the pod has no volume of this name", renamed);
  }
}

const HOST_PORTS_AS_THEY_ARE: Rule = (spec) => {
  for (const port of portsOf(spec)) {
    const [outer, inner] = [port.at("hostPort"), port.at("containerPort")];
    if (outer.isSet && outer.value !== inner.value)
      outer.refuse("Invalid value", "must equal containerPort on the host's network", [inner]);
  }
};

const SLEEPS_WITHIN_GRACE: Rule = (spec) => {
  const grace = spec.at("terminationGracePeriodSeconds");
  for (const seconds of containersOf(spec).flatMap((container) =>
    container.at("lifecycle").entries.map((hook) => hook.at("sleep", "seconds")),
  ))
    if (Number(seconds.value) > Number(grace.value))
      seconds.refuse("Invalid value", "must not be above terminationGracePeriodSeconds", [grace]);
};

/** All but the mounts, whose volumes may come from outside the spec. */
export const POD_SPEC = struct(
  {
    containers: [required, each(CONTAINER)],
    initContainers: each(INIT_CONTAINER),
    volumes: VOLUMES,
    restartPolicy: oneOf("Always Never OnFailure"),
    dnsPolicy: oneOf("ClusterFirst ClusterFirstWithHostNet Default None"),
    dnsConfig: struct({
      nameservers: [atMostItems(3), each(IP)],
      searches: atMostItems(32),
      options: each(struct({ name: required })),
    }),
    preemptionPolicy: oneOf("Never PreemptLowerPriority"),
    nodeSelector: LABELS,
    affinity: AFFINITY,
    tolerations: TOLERATIONS,
    topologySpreadConstraints: SPREAD,
    securityContext: POD_SECURITY,
    activeDeadlineSeconds: POSITIVE,
    hostAliases: each(struct({ ip: [required, IP], hostnames: each(DNS_SUBDOMAIN) })),
    readinessGates: each(struct({ conditionType: [required, QUALIFIED_NAME] })),
    schedulingGates: [each(struct({ name: [required, QUALIFIED_NAME] })), unique("name")],
    os: struct({ name: [required, oneOf("linux windows")] }),
    ...forFields("serviceAccountName nodeName priorityClassName runtimeClassName", DNS_SUBDOMAIN),
    ...forFields("hostname subdomain", DNS_LABEL),
  },
  (spec) => distinct(containersOf(spec), "name"),
  (spec) => distinct(portsOf(spec), "hostPort", "protocol", "hostIP"),
  when("hostNetwork", "true", HOST_PORTS_AS_THEY_ARE),
  when(
    "hostPID",
    "true",
    at(
      "shareProcessNamespace",
      satisfies((value) => value !== true, "cannot be combined with hostPID"),
    ),
  ),
  when("dnsPolicy", "None", at("dnsConfig.nameservers", requiredIf("the dnsPolicy None needs a name server"))),
  inMinors(30, Infinity, SLEEPS_WITHIN_GRACE),
);

export const TEMPLATE_SPEC = [POD_SPEC, at("ephemeralContainers", forbidden("a template cannot have them"))];

export const POD_TEMPLATE = struct({
  metadata: TEMPLATE_METADATA,
  spec: [...TEMPLATE_SPEC, (spec: Field) => checkMounts(spec)],
});
