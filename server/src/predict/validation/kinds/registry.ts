import { DNS_SUBDOMAIN } from "../formats";
import { POD_TEMPLATE } from "../pods/pod-spec";
import { at, struct, type Rule } from "../rules";
import { AUTOSCALER } from "./autoscaler";
import { CLAIM } from "./claim";
import { CONFIG_MAP, SECRET } from "./config";
import { DEFINITION } from "./definition";
import { INGRESS, INGRESS_CLASS } from "./ingress";
import { CRON_JOB, JOB } from "./job";
import { NAMESPACE } from "./namespace";
import { NETWORK_POLICY } from "./network-policy";
import { POD } from "./pod";
import { DISRUPTION_BUDGET, LIMIT_RANGE, PRIORITY_CLASS, RESOURCE_QUOTA, RUNTIME_CLASS } from "./policies";
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING } from "./rbac";
import { ENDPOINT_SLICE, ENDPOINTS, SERVICE } from "./service";
import { CSI_DRIVER, PERSISTENT_VOLUME, STORAGE_CLASS } from "./storage";
import { WEBHOOK_CONFIGURATION } from "./webhooks";
import { DAEMON_SET, DEPLOYMENT, REPLICA_SET, STATEFUL_SET } from "./workloads";

/** By group and kind. The rules follow pkg/apis/GROUP/validation in Kubernetes. */
export const KINDS: Readonly<Partial<Record<string, Rule>>> = {
  "/ConfigMap": CONFIG_MAP,
  "/Endpoints": ENDPOINTS,
  "/LimitRange": LIMIT_RANGE,
  "/Namespace": NAMESPACE,
  "/PersistentVolume": PERSISTENT_VOLUME,
  "/PersistentVolumeClaim": CLAIM,
  "/Pod": POD,
  "/PodTemplate": struct({ "metadata.name": DNS_SUBDOMAIN, template: POD_TEMPLATE }),
  "/ResourceQuota": RESOURCE_QUOTA,
  "/Secret": SECRET,
  "/Service": SERVICE,
  "/ServiceAccount": at("metadata.name", DNS_SUBDOMAIN),
  "admissionregistration.k8s.io/MutatingWebhookConfiguration": WEBHOOK_CONFIGURATION,
  "admissionregistration.k8s.io/ValidatingWebhookConfiguration": WEBHOOK_CONFIGURATION,
  "apiextensions.k8s.io/CustomResourceDefinition": DEFINITION,
  "apps/DaemonSet": DAEMON_SET,
  "apps/Deployment": DEPLOYMENT,
  "apps/ReplicaSet": REPLICA_SET,
  "apps/StatefulSet": STATEFUL_SET,
  "autoscaling/HorizontalPodAutoscaler": AUTOSCALER,
  "batch/CronJob": CRON_JOB,
  "batch/Job": JOB,
  "discovery.k8s.io/EndpointSlice": ENDPOINT_SLICE,
  "networking.k8s.io/Ingress": INGRESS,
  "networking.k8s.io/IngressClass": INGRESS_CLASS,
  "networking.k8s.io/NetworkPolicy": NETWORK_POLICY,
  "node.k8s.io/RuntimeClass": RUNTIME_CLASS,
  "policy/PodDisruptionBudget": DISRUPTION_BUDGET,
  "rbac.authorization.k8s.io/ClusterRole": CLUSTER_ROLE,
  "rbac.authorization.k8s.io/ClusterRoleBinding": CLUSTER_ROLE_BINDING,
  "rbac.authorization.k8s.io/Role": ROLE,
  "rbac.authorization.k8s.io/RoleBinding": ROLE_BINDING,
  "scheduling.k8s.io/PriorityClass": PRIORITY_CLASS,
  "storage.k8s.io/CSIDriver": CSI_DRIVER,
  "storage.k8s.io/StorageClass": STORAGE_CLASS,
};
