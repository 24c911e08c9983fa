import { defaultApplier, resolveApplier } from "../managers/applier";
import type { DeployerRules } from "./source";

/** The rules for whatever is deployed with `kubectl apply`, or by a tool that only the live object reveals. */
export const KUBECTL_RULES: DeployerRules = {
  refusesOtherNamespace: true,
  assumedApplier: defaultApplier,
  prepare: (manifest, target, named, options) => ({
    ...resolveApplier(manifest, target, named, options),
    absorbed: [],
  }),
};
