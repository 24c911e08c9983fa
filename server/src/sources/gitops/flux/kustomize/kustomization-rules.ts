import { dig, type JsonObject } from "../../../../base/json";
import { withValue } from "../../../../base/json-edits";
import { qualifiedName } from "../../../../fields/identity";
import { BEFORE_FIRST_APPLY, type Owner } from "../../../../fields/managed-fields";
import { isEncrypted } from "../../../../fields/opaque";
import { isSecretKind } from "../../../../fields/secret";
import type { Applier, ApplyOptions } from "../../../../managers/applier";
import { KUSTOMIZE_CONTROLLER } from "../../../../managers/deployer";
import { throughGoTypes } from "../../../../predict/go-types";
import type { Definition, DeployerRules, PreparedApply } from "../../../source";
import { controllerRules, takingOver, withOpaqueFilled } from "../../rules";
import { hasPolicy, isIgnored, KUSTOMIZE_GROUP, ownerLabels } from "../marks";
import { decodeKustomization } from "../specs";
import { droppedTexts } from "./dropped-texts";
import { withIgnoredFields } from "./ignore-rules";

/** How kustomize-controller sends the objects of one Kustomization. `overridden` are the names of its --override-manager flags. */
export function kustomizationRules({ value, isMadeUp }: Definition, overridden: readonly string[] = []): DeployerRules {
  const { spec } = decodeKustomization(value);
  const tool = `the Flux Kustomization ${qualifiedName(value)}`;
  const applierFor = ({ forWrite }: ApplyOptions): Applier => ({
    manager: KUSTOMIZE_CONTROLLER,
    mode: forWrite ? "server-side" : "forced",
    inferred: true,
    tool,
  });
  return controllerRules(applierFor, isMadeUp ? undefined : NO_NAMESPACE, (written, target, options): PreparedApply => {
    const applier = applierFor(options);
    const { live } = target;
    const filled = withOpaqueFilled(isMadeUp ? withLiveOwner(written, live) : written, target);
    const { opaque } = filled;
    const manifest = throughGoTypes(withIgnoredFields(filled.manifest, target, spec.ignore, applier.manager), target);
    const usesSecrets = spec.postBuild.substituteFrom.some(({ kind }) => kind === "Secret");
    const secretFields = usesSecrets ? droppedTexts(manifest, target) : [];
    if (isIgnored(written) || isIgnored(live) || (live && hasPolicy(written, "ssa", "ifnotpresent"))) {
      const obstacle =
        "Flux does not apply this object, because of a policy in its labels or annotations. Remove that policy first.";
      const withheld = { because: obstacle, isDeclared: true } as const;
      return { applier, manifest, opaque, secretFields, obstacle, withheld, target: { ...target, isLeftAlone: true } };
    }
    const isMarked = hasPolicy(written, "force", "enabled") || hasPolicy(live, "force", "enabled");
    const setting = spec.force ? `spec.force of ${tool}` : `its mark ${KUSTOMIZE_GROUP}/force`;
    const recreation = (spec.force || isMarked) && !options.forWrite ? { setting } : undefined;
    const merges = hasPolicy(written, "ssa", "merge") || hasPolicy(live, "ssa", "merge");
    const takeover = {
      entries: merges ? [] : target.owners.filter((owner) => isTakenOver(owner, overridden)),
      because: "at each interval Flux takes over what kubectl has written, and keeps only what is in Git",
      howToRestart:
        'To restart only once, use "kubectl rollout restart --field-manager flux-client-side-apply", whose mark Flux keeps.',
    };
    return {
      applier,
      manifest,
      opaque,
      secretFields,
      ...takingOver({ ...target, recreation }, applier, manifest, takeover, options),
      refusals: isEncrypted(written) && isSecretKind(written) ? [NOT_DECRYPTED] : [],
    };
  });
}

const NO_NAMESPACE =
  "Flux refuses an object with no namespace. Give it one, or set spec.targetNamespace in its Kustomization.";
const NOT_DECRYPTED = "Flux refuses a Secret that is still encrypted. Set spec.decryption in its Kustomization.";

/** Flux matches these names by their start, so `kubectl` stands for `kubectl-edit` too. */
function isTakenOver({ manager, operation, subresource }: Owner, overridden: readonly string[]): boolean {
  const startsAs = (name: string): boolean => manager.startsWith(name);
  return (
    subresource === "" &&
    (["kubectl", ...overridden].some(startsAs) ||
      (operation === "Update" && [BEFORE_FIRST_APPLY, KUSTOMIZE_CONTROLLER].some(startsAs)))
  );
}

function withLiveOwner(manifest: JsonObject, live: JsonObject | undefined): JsonObject {
  return Object.keys(ownerLabels(KUSTOMIZE_GROUP, {})).reduce((marked, key) => {
    const pointer = ["metadata", "labels", key];
    return withValue(marked, pointer, dig(live, ...pointer) ?? dig(marked, ...pointer));
  }, manifest);
}
