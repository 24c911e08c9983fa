import { nanoUnits } from "../../../fields/quantity";
import type { Field } from "../field";
import { isQualifiedName, keysThat, NOT_NEGATIVE_QUANTITY, WHOLE_QUANTITY } from "../formats";
import { eachValue, forFields, struct, type Rule } from "../rules";

/** One that a device plugin offers, such as `example.com/gpu`. */
const isExtended = (name: string): boolean => name.includes("/") && !name.includes("kubernetes.io/");
const isHugePages = (name: string): boolean => name.startsWith("hugepages-");

export const AMOUNTS = eachValue(NOT_NEGATIVE_QUANTITY, (amount) => {
  if (isExtended(amount.key) && !/^(requests|limits)\.|\.storageclass\.storage\.k8s\.io\//.test(amount.key))
    WHOLE_QUANTITY(amount);
});

export const CONTAINER_NAMES = keysThat(
  (name) => isQualifiedName(name) && /^(cpu|memory|ephemeral-storage)$|^hugepages-|\//.test(name),
  "must be cpu, memory, ephemeral-storage, hugepages-SIZE, or a name with a domain",
);

export function exceeds(amount: Field, bound: Field): boolean {
  const [own, other] = [nanoUnits(amount.value), nanoUnits(bound.value)];
  return own !== undefined && other !== undefined && own > other;
}

const WITHIN_LIMITS: Rule = (resources) => {
  for (const request of resources.at("requests").entries) {
    const limit = resources.at("limits", request.key);
    const isExact = isExtended(request.key) || isHugePages(request.key);
    if (isExact && !limit.isSet)
      limit.refuse("Required value", "this resource needs a limit that equals its request", [request]);
    else if (isExact && exceeds(limit, request))
      request.refuse("Invalid value", "must equal the limit of this resource", [limit]);
    else if (exceeds(request, limit))
      request.refuse("Invalid value", `must not be above the limit of ${request.key}`, [limit]);
  }
  const amounts = [...resources.at("requests").entries, ...resources.at("limits").entries];
  if (!amounts.some(({ key }) => key === "cpu" || key === "memory"))
    amounts.find(({ key }) => isHugePages(key))?.refuse("Forbidden", "huge pages need an amount of cpu or memory too");
};

export const RESOURCES = struct(forFields("limits requests", [CONTAINER_NAMES, AMOUNTS]), WITHIN_LIMITS);
