import { has } from "../fields/field-set";
import type { Owner } from "../fields/managed-fields";
import { fieldPath } from "../fields/path";
import type { Hint } from "./hint";

/** What a manager's name suggests. Any client can send any name, so this is a hint and never proof. */
export interface Profile {
  /** Who it is, in plain words. */
  readonly who: string;
  readonly role: "autoscaler" | "injector" | "person" | "leftover" | "deployer" | "controller" | "unknown";
  /** When it writes its value back after losing the field; undefined if it does not. */
  readonly writesBack?: string;
  readonly advice: string | ((means: Means) => Hint);
  /** Whether that advice includes removing the field from the file. */
  readonly advisesRemoval?: boolean;
}

/** What the deployer at hand offers for taking a field. */
export interface Means {
  /** A few words, such as the name of the deployer's flag, or Fieldwise's own way. */
  readonly howToForce: Hint[number];
  /** Whether Fieldwise can migrate its objects from client-side apply. */
  readonly canMigrate: boolean;
}

const REMOVE = "Remove the field from the file to leave it to";
const AT_ONCE = "immediately";

function autoscaler(who: string): Profile {
  return {
    who,
    role: "autoscaler",
    writesBack: "the next time it scales",
    advice: `${REMOVE} the autoscaler.`,
    advisesRemoval: true,
  };
}

function handEdit(who: string): Profile {
  return {
    who,
    role: "person",
    advice: ({ howToForce }) => [
      "It may be a hotfix: use the live value, or, if the file is right, take the field over (",
      howToForce,
      ").",
    ],
  };
}

function leftover(who: string): Profile {
  return {
    who,
    role: "leftover",
    advice: ({ howToForce }) => [
      "Check the live value, then take the field over once (",
      howToForce,
      "); nothing writes it back.",
    ],
  };
}

function deployer(who: string, writesBack: string, source: string): Profile {
  return {
    who,
    role: "deployer",
    writesBack,
    advice: `Change the value in ${source}, or remove the field from this file.`,
    advisesRemoval: true,
  };
}

function injector(who: string, advice: string): Profile {
  return { who, role: "injector", writesBack: AT_ONCE, advice, advisesRemoval: true };
}

function controller(who: string, writesBack: string, advice: string): Profile {
  return { who, role: "controller", writesBack, advice };
}

function unidentified(who: string): Profile {
  const advice =
    "Find out what it is (the object's ownerReferences may help), then use the live value or remove the field.";
  return { who, role: "unknown", writesBack: "if it is a controller", advice, advisesRemoval: true };
}

const HELM_RELEASE_NAME = fieldPath("metadata", "annotations", "meta.helm.sh/release-name");

function helm({ operation, apiVersion, fields }: Owner): Profile {
  // A CRD that is one of the chart's templates has Helm's marks, and is upgraded like any other object.
  if (apiVersion.startsWith("apiextensions.k8s.io/") && !has(fields, HELM_RELEASE_NAME))
    return leftover("Helm, which installed this from a chart's crds folder and never upgrades it");
  if (operation === "Update")
    return deployer("Helm, applying client-side", "silently on the next upgrade", "the chart or its values");
  const writesBack = "on an upgrade with --force-conflicts; without that flag the upgrade fails";
  return deployer("Helm, applying server-side", writesBack, "the chart or its values");
}

const NEXT_RUN = "on its next run";

/** A pattern is matched against the whole name; the first match wins. */
const PROFILES: readonly (readonly [RegExp, Profile | ((owner: Owner) => Profile)])[] = [
  [
    /^kubectl$/,
    ({ operation, subresource }) => {
      if (subresource === "scale") return handEdit("someone who ran kubectl scale");
      return operation === "Apply"
        ? deployer("a person or pipeline running kubectl apply --server-side", NEXT_RUN, "the manifest that they apply")
        : handEdit("someone using kubectl");
    },
  ],
  [
    /^kubectl-client-side-apply$/,
    {
      who: "plain, client-side kubectl apply",
      role: "deployer",
      writesBack: "silently on its next run",
      advice: ({ canMigrate, howToForce }) => [
        "If this file replaces that workflow, ",
        ...(canMigrate ? ["migrate its ownership"] : ["take the field over (", howToForce, ")"]),
        "; otherwise use the live value.",
      ],
    },
  ],
  [/^kubectl-last-applied$/, leftover("kubectl's record of the last-applied annotation")],
  [
    /^kubectl-(create|expose|run|autoscale)$/,
    ({ manager }) => leftover(`the ${manager.replace("-", " ")} that created the object`),
  ],
  [
    /^kubectl-rollout$/,
    {
      who: "someone who ran kubectl rollout",
      role: "person",
      advice: "Leave restartedAt out of the file; for other fields, use the live value or take them over.",
    },
  ],
  [/^kubectl-[a-z]+$/, ({ manager }) => handEdit(`someone who ran ${manager.replace("-", " ")}`)],
  [/^before-first-apply$/, leftover("the server's placeholder for fields with no recorded owner")],
  [/^helm$/, helm],
  [
    /^argocd-(application-)?controller$/,
    deployer("Argo CD", "on the next sync or self-heal", "the Git source of its Application"),
  ],
  [/^kustomize-controller$/, deployer("a Flux Kustomization", "at its next interval", "its Git source")],
  [/^flux-client-side-apply$/, handEdit("someone whose additions Flux keeps")],
  [
    /^helm-controller$/,
    deployer("a Flux HelmRelease", "on the next upgrade or drift correction", "the HelmRelease's values"),
  ],
  [/^fleetagent$/, deployer("Rancher Fleet", "on the next redeploy", "its Git source")],
  [/^configsync\.gke\.io$/, deployer("Config Sync", AT_ONCE, "its Git source")],
  [
    /^rancher$/,
    {
      who: "Rancher, or someone in its UI",
      role: "person",
      writesBack: "if it is one of its cattle.io keys",
      advice: "Leave cattle.io keys out of the file; treat anything else as a hand edit and use the live value.",
    },
  ],
  [/^(Terraform|HashiCorp)$/, deployer("Terraform", NEXT_RUN, "the Terraform configuration")],
  [
    /^pulumi-(kubernetes-[\da-f]{8}|resource-kubernetes)$/,
    deployer("Pulumi", "on its next update", "the Pulumi program"),
  ],
  [
    /^(crossplane|apiextensions\.crossplane\.io\/.*)$/,
    deployer("Crossplane", AT_ONCE, "the claim, composite or Composition"),
  ],
  [
    /^kube-controller-manager$/,
    ({ subresource }) =>
      subresource === "scale"
        ? autoscaler("a HorizontalPodAutoscaler")
        : injector("a built-in Kubernetes controller", `${REMOVE} the controller.`),
  ],
  [/^vpa-recommender$/, autoscaler("probably GKE's horizontal autoscaler")],
  [
    /^keda$/,
    ({ subresource }) =>
      subresource === "scale"
        ? autoscaler("the KEDA autoscaler")
        : controller(
            "KEDA, which rewrites its own resources",
            "when it next updates the object",
            "Use the live value; leave replicas out of the file.",
          ),
  ],
  [
    /^clusterrole-aggregation-controller$/,
    injector(
      "the controller that fills in aggregated ClusterRoles",
      "Remove rules from the file; taking it over would briefly revoke access.",
    ),
  ],
  [
    /^(kube-apiserver|api-priority-and-fairness-config-producer-v1)$/,
    controller(
      "the API server, which maintains this built-in object",
      "on restart or periodically",
      "Create your own object instead.",
    ),
  ],
  [
    /^(cert-manager-)?cainjector$/,
    injector(
      "cert-manager's CA injector",
      "Remove the field from the file; taking it over would break the webhook until the CA is injected again.",
    ),
  ],
  [
    /^cert-manager-certificates-issuing$/,
    controller("cert-manager, issuing a certificate", "when it reissues", "Change the Certificate instead."),
  ],
  [
    /^externalsecrets\.external-secrets\.io\/.*$/,
    controller("External Secrets", "on its next refresh", "Change the secret store or the ExternalSecret instead."),
  ],
  [/^pilot-discovery$/, injector("Istio", "Remove the field from the file, or use the live value.")],
  [
    /^rollouts-controller$/,
    {
      ...controller(
        "Argo Rollouts",
        AT_ONCE,
        "Use the live value or remove the field; taking over a selector moves traffic.",
      ),
      advisesRemoval: true,
    },
  ],
  [
    /^admissionsenforcer$/,
    controller(
      "the AKS admissions enforcer",
      AT_ONCE,
      'Use the live value, or annotate the object with admissions.enforcer/disabled: "true".',
    ),
  ],
  [/^eks$/, controller("an EKS add-on", "when the add-on is reconciled", "Change the add-on's configuration instead.")],
  [
    /^vpcLambda$/,
    controller(
      "EKS, recording node roles",
      "probably when a node group changes",
      "Start from the live value and keep its roles, or nodes lose access; then take the field over.",
    ),
  ],
  [
    /^kube-addon-manager$/,
    controller(
      "the GKE add-on manager",
      "if the add-on's mode is Reconcile",
      "Use the live value; you can only change add-ons whose mode is EnsureExists.",
    ),
  ],
  [/^(velero-server|gkebackup)$/, leftover("a restore from backup")],
  [/^Mozilla$/, handEdit("someone in a web console")],
  [/^manager$/, unidentified("an operator that did not name itself")],
  [/^(Go-http-client|OpenAPI-Generator|okhttp|node-fetch)$/, unidentified("a program that did not name itself")],
];

export function profileOf(owner: Owner): Profile {
  const found = PROFILES.find(([pattern]) => pattern.test(owner.manager))?.[1];
  if (found) return typeof found === "function" ? found(owner) : found;
  if (owner.subresource === "scale")
    return { ...autoscaler("something that scaled the workload"), writesBack: "if it scales again" };
  if (owner.subresource === "status") return unidentified("a controller that reports the object's status");
  if (owner.operation === "Update")
    return unidentified("a script, person or controller that writes without server-side apply");
  return deployer(
    "a pipeline or tool that applies server-side",
    "on its next run if it forces; otherwise that run fails",
    "the manifest that it applies",
  );
}

/** Whether the name belongs to a known tool that does not go through `kubectl apply`. */
export function isOtherTool(manager: string): boolean {
  return !manager.startsWith("kubectl") && PROFILES.some(([pattern]) => pattern.test(manager));
}
