import { frozen, onUpdate } from "../changes";
import { DNS_SUBDOMAIN, PATH_SEGMENT } from "../formats";
import { SELECTOR } from "../metadata";
import { at, each, forbidden, forFields, isSet, only, required, requiredIf, struct, when, type Rule } from "../rules";

const RBAC = only("rbac.authorization.k8s.io");

const POLICY_RULE = struct(
  { verbs: required },
  when(
    "nonResourceURLs",
    isSet,
    struct(
      forFields("apiGroups resources resourceNames", forbidden("a rule is for resources or for URLs, not for both")),
    ),
  ),
  when("nonResourceURLs", (urls) => !urls.isSet, struct(forFields("apiGroups resources", required))),
);

export const ROLE = struct({
  rules: each(POLICY_RULE, at("nonResourceURLs", forbidden("only a ClusterRole has them"))),
});

export const CLUSTER_ROLE = struct({
  rules: each(POLICY_RULE),
  aggregationRule: struct({ clusterRoleSelectors: [required, each(SELECTOR)] }),
});

function binding(roleKinds: string, ...forAccounts: Rule[]): Rule {
  return struct(
    {
      roleRef: struct({ apiGroup: RBAC, kind: [required, only(roleKinds)], name: [required, PATH_SEGMENT] }),
      subjects: each(
        struct(
          { kind: [required, only("Group ServiceAccount User")], name: required },
          when(
            "kind",
            "ServiceAccount",
            struct({ name: DNS_SUBDOMAIN, apiGroup: forbidden("a ServiceAccount has no API group") }),
            forAccounts,
          ),
          when("kind", "Group User", at("apiGroup", RBAC)),
        ),
      ),
    },
    onUpdate(at("roleRef", frozen)),
  );
}

export const ROLE_BINDING = binding("ClusterRole Role");
export const CLUSTER_ROLE_BINDING = binding(
  "ClusterRole",
  at("namespace", requiredIf("a ClusterRoleBinding has to name the account's namespace")),
);
