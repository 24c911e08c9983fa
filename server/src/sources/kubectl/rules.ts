import { AUTO, defaultApplier, patchesLikeHelm, resolveApplier } from "../../managers/applier";
import { inferDeployer } from "../../managers/deployer";
import { resolveAsNeighbour } from "../../managers/neighbours";
import { asDeployedByFlux } from "../gitops/flux/unbuilt-objects";
import type { DeployerRules, PreparedApply } from "../source";

/** The rules for whatever is deployed with `kubectl apply`, or by a tool that only the live object reveals. */
export const KUBECTL_RULES: DeployerRules = {
  refusesOtherNamespace: true,
  mustStayInstallable: false,
  meansIn: () => ({ howToForce: { action: "take-over" }, canMigrate: true }),
  refusalsOf: () => [],
  assumedApplier: defaultApplier,
  prepare(manifest, target, named, options): PreparedApply {
    const { neighbour } = options;
    const { live, owners, schema } = target;
    const followsNeighbour =
      neighbour && named === AUTO && !(live && inferDeployer(manifest, live, owners, schema.type));
    const resolved = followsNeighbour
      ? resolveAsNeighbour(manifest, neighbour, options)
      : resolveApplier(manifest, target, named, options);
    // Without a chart there is no release to read the record of.
    const isHelmPatch = resolved.applier.mode === "client-side" && patchesLikeHelm(resolved.applier);
    const met = isHelmPatch ? { ...target, helmPatch: { original: undefined } } : target;
    return asDeployedByFlux({ ...resolved, target: met });
  },
};
