import { arrayAt, equal, objectAt, type Json } from "../../../base/json";
import { frozenExcept, onUpdate, onUpdateIf, refuseChange } from "../changes";
import { DNS_SUBDOMAIN } from "../formats";
import { checkMounts, POD_SPEC } from "../pods/pod-spec";
import { each, forFields, struct, textThat, type Rule } from "../rules";

const MUTABLE = "(initC|c)ontainers\\.\\d+\\.image|activeDeadlineSeconds|tolerations|schedulingGates";
const WHAT_MAY_CHANGE = "of a Pod, little more than the images may change";
const hasGates = (spec: Json | undefined): boolean => arrayAt(spec, "schedulingGates").length > 0;

const ONLY_STRICTER: Rule = (spec) => {
  const [deadline, tolerations, gates] = [
    spec.at("activeDeadlineSeconds"),
    spec.at("tolerations"),
    spec.at("schedulingGates"),
  ];
  if (Number(deadline.value ?? Infinity) > Number(deadline.old)) refuseChange(deadline, "it may only be lowered");
  const timeless = (toleration: Json): Json => ({ ...objectAt(toleration), tolerationSeconds: 0 });
  const isKept = (old: Json): boolean => arrayAt(tolerations.value).some((one) => equal(timeless(one), timeless(old)));
  if (!arrayAt(tolerations.old).every(isKept)) refuseChange(tolerations, "a Pod's tolerations may only be added to");
  if (!arrayAt(gates.value).every((gate) => arrayAt(gates.old).some((old) => equal(old, gate))))
    refuseChange(gates, "a Pod's gates may only be removed");
};

export const POD = struct({
  "metadata.name": DNS_SUBDOMAIN,
  spec: struct(
    forFields(
      "containers initContainers",
      each(struct({ image: textThat((image) => image === image.trim(), "must not start or end with a space") })),
    ),
    POD_SPEC,
    (spec) => checkMounts(spec),
    onUpdate(ONLY_STRICTER),
    onUpdateIf(({ old }) => !hasGates(old), frozenExcept(new RegExp(`^(${MUTABLE})(\\.|$)`), WHAT_MAY_CHANGE)),
    // Until a Pod is scheduled, the choice of its node may be narrowed.
    onUpdateIf(
      ({ old }) => hasGates(old),
      frozenExcept(new RegExp(`^(${MUTABLE}|nodeSelector|affinity)(\\.|$)`), WHAT_MAY_CHANGE),
    ),
  ),
});
