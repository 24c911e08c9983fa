import type { Field } from "./field";

/** A server drops these fields while their feature gate is off. Some share their name with a field that is always there. */
const GATED = new Set(
  `appArmorProfile claims clusterTrustBundle fileKeyRef hostUsers hostnameOverride image managedBy matchLabelKeys
  mismatchLabelKeys podCertificate procMount recursiveReadOnly resizePolicy resourceClaims resources restartPolicy
  restartPolicyRules seLinuxChangePolicy sleep stopSignal successPolicy supplementalGroupsPolicy
  volumeAttributesClassName`.split(/\s+/),
);

function isGated(field: Field): boolean {
  return GATED.has(field.key) || (field.entries.length > 0 && field.entries.every(isGated));
}

/** Why a refusal is not certain, if one of these fields is new and may never reach validation. */
export function doubtAboutGates(...fields: readonly Field[]): string | undefined {
  const gated = fields.find((field) => field.old === undefined && isGated(field));
  return gated && `the server drops ${gated.key} if its feature gate is off`;
}
