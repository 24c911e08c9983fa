import type { Field } from "../field";
import { CIDR, DNS_SUBDOMAIN, isCidr, isIpv4, PORT, PORT_NUMBER } from "../formats";
import { SELECTOR } from "../metadata";
import { PROTOCOL } from "../pods/container";
import { atMostItems, atMostOne, each, forFields, oneOf, required, struct, type Rule } from "../rules";

const PORT_RANGE: Rule = (item) => {
  const [port, end] = [item.at("port"), item.at("endPort")];
  if (end.isSet && !(typeof port.value === "number" && port.value <= Number(end.value)))
    end.refuse("Invalid value", "needs a port that is a number, and not above it", [port]);
};

/** The leading bits that an IPv4 range fixes. Undefined for any other text. */
function prefixOf({ text }: Field): string | undefined {
  const [address = "", length] = text.split("/");
  if (!isCidr(text) || !isIpv4(address)) return undefined;
  return address
    .split(".")
    .map((part) => Number(part).toString(2).padStart(8, "0"))
    .join("")
    .slice(0, Number(length));
}

const EXCEPTS_PARTS: Rule = (block) => {
  const whole = prefixOf(block.at("cidr"));
  for (const exception of block.at("except").items) {
    const part = prefixOf(exception);
    if (whole !== undefined && part !== undefined && (part === whole || !part.startsWith(whole)))
      exception.refuse("Invalid value", "must be a smaller range inside cidr", [block.at("cidr")]);
  }
};

const PEER = struct(
  {
    ...forFields("podSelector namespaceSelector", SELECTOR),
    ipBlock: struct({ cidr: [required, CIDR], except: each(CIDR) }, EXCEPTS_PARTS),
  },
  atMostOne("ipBlock podSelector"),
  atMostOne("ipBlock namespaceSelector"),
  (peer) => {
    if (peer.entries.length === 0)
      peer.refuse("Required value", "needs a podSelector, a namespaceSelector or an ipBlock");
  },
);

const TRAFFIC = each(
  struct({
    ports: each(struct({ protocol: PROTOCOL, port: PORT, endPort: PORT_NUMBER }, PORT_RANGE)),
    ...forFields("from to", each(PEER)),
  }),
);

export const NETWORK_POLICY = struct({
  "metadata.name": DNS_SUBDOMAIN,
  spec: struct({
    podSelector: SELECTOR,
    ingress: TRAFFIC,
    egress: TRAFFIC,
    policyTypes: [atMostItems(2), each(oneOf("Egress Ingress"))],
  }),
});
