// Go cannot tell a zero value from a missing one, unless the field is a pointer. No schema says which fields are.
import { isObject, type Json } from "../../base/json";
import { isZero } from "../../base/zero-values";
import type { MergeType } from "../../fields/merge-type";

const namesIn = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

/** Most numbers and booleans are pointers. These are not. */
const PLAIN_FIELDS = namesIn(`
  chapAuthDiscovery chapAuthSession clusterScope failureThreshold globalDefault healthCheckNodePort hostIPC hostNetwork
  hostPID hostPort initialDelaySeconds minReadySeconds nodePort number paused periodSeconds publishNotReadyAddresses
  readOnly sslEnabled stdin stdinOnce successThreshold targetPort tty Probe.timeoutSeconds
  AWSElasticBlockStoreVolumeSource.partition GCEPersistentDiskVolumeSource.partition
  deprecated exclusiveMaximum exclusiveMinimum nullable preserveUnknownFields uniqueItems x-kubernetes-embedded-resource
  x-kubernetes-int-or-string CustomResourceColumnDefinition.priority insecureSkipTLSVerify`);

/** Most texts are no pointers. These are, and so are two fields that share their name with one above. */
const POINTER_FIELDS = namesIn(`
  appProtocol completionMode failurePolicy fsGroupChangePolicy fsGroupPolicy ingressClassName internalTrafficPolicy
  ipFamilyPolicy loadBalancerClass localhostProfile matchPolicy mountPropagation nodeAffinityPolicy nodeTaintsPolicy
  pathType podReplacementPolicy preemptionPolicy procMount reclaimPolicy recursiveReadOnly reinvocationPolicy
  runAsUserName runtimeClassName selectPolicy sideEffects timeZone trafficDistribution unhealthyPodEvictionPolicy
  volumeAttributesClassName volumeBindingMode volumeMode AzureDiskVolumeSource.fsType AzureDiskVolumeSource.readOnly CSIVolumeSource.fsType CSIVolumeSource.readOnly
  GRPCAction.service HostPathVolumeSource.type IngressClassParametersReference.apiGroup LocalVolumeSource.fsType
  NetworkPolicyPort.protocol PersistentVolumeClaimSpec.storageClassName PodDNSConfigOption.value ServiceReference.path
  TypedLocalObjectReference.apiGroup TypedObjectReference.apiGroup`);

/** Whether a struct of a built-in kind is the same with this value in its field as with none. */
export function countsAsUnset(struct: MergeType, name: string, value: Json): boolean {
  if (!isZero(value)) return false;
  if (value === null || Array.isArray(value)) return true;
  const { schema } = struct.map?.declared(name) ?? struct;
  // An empty map is left out, and an empty struct, as in `emptyDir: {}`, is not.
  if (isObject(value)) return schema.additionalProperties !== undefined;
  const isAmong = (names: ReadonlySet<string>): boolean =>
    names.has(name) || names.has(`${struct.goType ?? ""}.${name}`);
  if (isAmong(POINTER_FIELDS)) return false;
  return (value === "" && schema.type === "string" && schema.format !== "int-or-string") || isAmong(PLAIN_FIELDS);
}
