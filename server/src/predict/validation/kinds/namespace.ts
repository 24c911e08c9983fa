import { onCreate } from "../changes";
import { DNS_LABEL, isQualifiedName } from "../formats";
import { at, each, eachValue, only, struct, textThat, type Rule } from "../rules";

const LEVEL = only("baseline privileged restricted");
const VERSION = /^(latest|v1\.(0|[1-9]\d*))$/;

/** Pod Security admission, which every cluster has by default, checks its own labels. */
const POD_SECURITY: Rule = (label) => {
  const [, mode, version] = /^pod-security\.kubernetes\.io\/(enforce|audit|warn)(-version)?$/.exec(label.key) ?? [];
  if (version && !VERSION.test(label.text))
    label.refuse("Invalid value", 'must be "latest" or a version such as v1.34');
  else if (mode && !version) LEVEL(label);
};

const FINALIZER = textThat(
  (name) => /^(kubernetes|orphan|foregroundDeletion)$/.test(name) || (name.includes("/") && isQualifiedName(name)),
  "must be kubernetes, or a name with a domain",
);

export const NAMESPACE = struct(
  { "metadata.name": DNS_LABEL, "metadata.labels": eachValue(POD_SECURITY) },
  onCreate(at("spec.finalizers", each(FINALIZER))),
);
