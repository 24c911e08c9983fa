import type { JsonObject } from "../../fields/json";
import { isApplierEntry } from "../../fields/managed-fields";
import { AUTO, defaultApplier, type ApplyOptions } from "../../managers/applier";
import { toolOf, withMarks } from "../../managers/deployer";
import type { ApplyTarget } from "../../predict/prediction";
import type { DeployerRules, PreparedApply } from "../source";
import type { Release } from "./template";

const HELM_MANAGER = "helm";

/** How Helm sends the objects of a release. It uses its own name, whichever manager the user chose. */
export function helmRules({ release }: Release): DeployerRules {
  return {
    refusesOtherNamespace: false,
    assumedApplier: (_named, options) => defaultApplier(HELM_MANAGER, options),
    prepare: (manifest, target, _named, options) => prepareUpgrade(manifest, target, release, options),
  };
}

function prepareUpgrade(
  manifest: JsonObject,
  { live, owners }: ApplyTarget,
  release: string,
  options: ApplyOptions,
): PreparedApply {
  const byTool = live && toolOf(live, owners);
  // Flux upgrades a release under its own name; anything else is Helm's command line.
  const flux = byTool?.manager === "helm-controller" ? byTool : undefined;
  const manager = flux?.manager ?? HELM_MANAGER;
  const mine = owners.filter((owner) => owner.manager === manager);
  const wasClientSide = mine.length > 0 && !mine.some((owner) => isApplierEntry(owner, manager));
  const usualMode = wasClientSide ? "client-side" : (flux?.mode ?? "server-side");
  const mode = options.mode === AUTO ? usualMode : options.mode;
  return {
    applier: { manager, mode, inferred: true, tool: byTool?.tool ?? `the Helm release ${release}` },
    manifest: live && flux ? withMarks(manifest, live, owners, flux) : manifest,
    // On its first server-side upgrade, Helm absorbs its own client-side entry.
    absorbed: wasClientSide && mode !== "client-side" ? mine : [],
  };
}
