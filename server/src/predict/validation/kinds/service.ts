import { objectAt } from "../../../base/json";
import { isExternal } from "../../stored/defaults";
import { hasHealthCheck } from "../../stored/rewrites";
import { frozen, onUpdate, onUpdateIf } from "../changes";
import type { Field } from "../field";
import {
  CIDR,
  DNS_LABEL,
  DNS_SUBDOMAIN,
  dnsNameAfter,
  IP,
  isIp,
  PORT,
  PORT_NUMBER,
  QUALIFIED_NAME,
  SERVICE_NAME,
} from "../formats";
import { LABELS } from "../metadata";
import { PROTOCOL } from "../pods/container";
import {
  at,
  between,
  each,
  forbidden,
  forFields,
  inMinors,
  isNot,
  oneOf,
  required,
  requiredIf,
  struct,
  textThat,
  unique,
  unlessEmpty,
  when,
  type Rule,
} from "../rules";

const SEVERAL_NEED_NAMES: Rule = (ports) => {
  if (ports.items.length > 1) each(at("name", requiredIf("each port needs a name if there are several")))(ports);
};

const PORT_FIELDS = { name: DNS_LABEL, port: [required, PORT_NUMBER], protocol: PROTOCOL, appProtocol: QUALIFIED_NAME };
const CLUSTER_IP = textThat((address) => address === "None" || isIp(address), 'must be an IP address or "None"');
const NODE_PORT: Rule = (port) =>
  between(
    30_000,
    32_767,
  )(port.amending((found) => ({ ...found, doubt: "a cluster can be given another range of node ports" })));
const isHeadless = (spec: Field): boolean => spec.at("clusterIP").text === "None";
const bothAre =
  (test: (spec: Field["value"]) => boolean) =>
  ({ value, old }: Field): boolean =>
    test(value) && test(old);

const SPEC = struct(
  {
    type: oneOf("ClusterIP ExternalName LoadBalancer NodePort"),
    ports: [
      each(struct({ ...PORT_FIELDS, targetPort: PORT, nodePort: NODE_PORT })),
      SEVERAL_NEED_NAMES,
      unique("name"),
      unique("port", "protocol"),
      unique("nodePort", "protocol"),
    ],
    selector: LABELS,
    clusterIP: CLUSTER_IP,
    clusterIPs: each(CLUSTER_IP),
    externalIPs: each(IP),
    loadBalancerSourceRanges: each(CIDR),
    loadBalancerClass: QUALIFIED_NAME,
    ipFamilies: [each(oneOf("IPv4 IPv6")), unique()],
    ipFamilyPolicy: oneOf("PreferDualStack RequireDualStack SingleStack"),
    sessionAffinity: oneOf("ClientIP None"),
    trafficDistribution: inMinors(33, Infinity, oneOf("PreferClose PreferSameNode PreferSameZone")),
    "sessionAffinityConfig.clientIP.timeoutSeconds": between(1, 86_400),
    ...forFields("externalTrafficPolicy internalTrafficPolicy", oneOf("Cluster Local")),
  },
  when("type", isNot("ExternalName"), when("clusterIP", isNot("None"), at("ports", required))),
  when(
    "type",
    "NodePort LoadBalancer",
    at(
      "clusterIP",
      textThat((address) => address !== "None", "only a Service of the type ClusterIP can be headless"),
    ),
  ),
  when(
    "type",
    "ClusterIP",
    at("ports", each(at("nodePort", forbidden("a Service of the type ClusterIP has no node ports")))),
  ),
  when(
    "type",
    "ExternalName",
    struct({
      externalName: [required, dnsNameAfter(/\.$/)],
      ...forFields(
        "clusterIP clusterIPs ipFamilies ipFamilyPolicy",
        forbidden("a Service of the type ExternalName has no address"),
      ),
    }),
  ),
  when(
    "type",
    isNot("LoadBalancer"),
    struct(
      forFields(
        "loadBalancerSourceRanges loadBalancerClass allocateLoadBalancerNodePorts",
        forbidden("only a LoadBalancer has it"),
      ),
    ),
  ),
  (spec) => {
    const values = objectAt(spec.value);
    const reachable = "only a Service that is reached from outside the cluster has it";
    if (!isExternal(values)) when("type", () => true, at("externalTrafficPolicy", forbidden(reachable)))(spec);
    if (!hasHealthCheck(values))
      at("healthCheckNodePort", forbidden("only a LoadBalancer with the externalTrafficPolicy Local has it"))(spec);
  },
  onUpdateIf(
    bothAre((spec) => objectAt(spec).type !== "ExternalName"),
    at("clusterIP", frozen),
    (spec) => {
      if (!isHeadless(spec)) frozen(spec.at("ipFamilies", 0));
    },
  ),
  onUpdateIf(
    bothAre((spec) => objectAt(spec).type === "LoadBalancer"),
    at("loadBalancerClass", frozen),
  ),
  onUpdateIf(
    bothAre((spec) => hasHealthCheck(objectAt(spec))),
    at("healthCheckNodePort", frozen),
  ),
);

export const SERVICE = struct({
  "metadata.name": SERVICE_NAME,
  spec: SPEC,
});

const ADDRESSES = each(struct({ ip: [required, IP], hostname: DNS_LABEL, nodeName: DNS_SUBDOMAIN }));

export const ENDPOINTS = struct({
  "metadata.name": DNS_SUBDOMAIN,
  subsets: each(
    struct(
      {
        ...forFields("addresses notReadyAddresses", ADDRESSES),
        ports: [each(struct(PORT_FIELDS)), SEVERAL_NEED_NAMES],
      },
      when("notReadyAddresses", ({ isSet }) => !isSet, at("addresses", required)),
    ),
  ),
});

export const ENDPOINT_SLICE = struct(
  {
    "metadata.name": DNS_SUBDOMAIN,
    addressType: [required, oneOf("FQDN IPv4 IPv6")],
    endpoints: each(struct({ addresses: required, hostname: DNS_LABEL, nodeName: DNS_SUBDOMAIN })),
    ports: [
      each(struct({ name: unlessEmpty(DNS_LABEL), protocol: PROTOCOL, appProtocol: QUALIFIED_NAME })),
      unique("name"),
    ],
  },
  when("addressType", "IPv4 IPv6", at("endpoints", each(at("addresses", each(IP))))),
  onUpdate(at("addressType", frozen)),
);
