import type { JsonObject } from "../../base/json";
import { fillOpaque } from "../../fields/opaque";
import type { Applier, ApplyOptions } from "../../managers/applier";
import type { ApplyTarget, Takeover } from "../../predict/prediction";
import { withTakeover } from "../../predict/server-side/absorption";
import { predictServerSide } from "../../predict/server-side/server-side";
import type { DeployerOnly, DeployerRules, PreparedApply } from "../source";
import type { Uncertainty } from "../trace/rendering";

/** A controller writes under its own name and in its own mode, whichever the user chose. */
export function controllerRules(
  usualApplier: (options: ApplyOptions) => Applier,
  lackOfNamespace: string | undefined,
  prepare: (manifest: JsonObject, target: ApplyTarget, options: ApplyOptions) => PreparedApply,
): DeployerRules {
  return {
    refusesOtherNamespace: true,
    lackOfNamespace,
    mustStayInstallable: true,
    isController: true,
    meansIn: (mode) => ({
      howToForce: mode === "forced" ? "the next deploy does that" : { action: "take-over" },
      canMigrate: false,
    }),
    refusalsOf: () => [],
    assumedApplier: (_named, options) => usualApplier(options),
    prepare: (manifest, target, _named, options) => prepare(manifest, target, options),
  };
}

/** Fieldwise's own write takes over no entry, so it is refused where the controller's would delete something that way. */
export function takingOver(
  target: ApplyTarget,
  { manager }: Applier,
  manifest: JsonObject,
  takeover: Takeover,
  { forWrite }: ApplyOptions,
): Pick<PreparedApply, "target" | "obstacle"> {
  const taken = withTakeover(target, manager, manifest, takeover);
  if (!forWrite || taken === target) return { target: taken };
  const prediction = predictServerSide(manifest, taken, manager);
  if (prediction.kind !== "merged" || !prediction.wiped?.length) return { target };
  const obstacle = `Its deployer would also delete fields that were added by hand, because ${takeover.because}. Copy those into the file first, or commit the change and let the deployer apply it.`;
  return { target, obstacle };
}

/** Why Fieldwise does not apply a source that only its controller can deploy. */
export function onlyByController(reason: string): DeployerOnly {
  return {
    kind: "deployer-only",
    reason: `${reason} Commit the change, and let the controller deploy it.`,
    buttonTitle: "How to Deploy",
    command: undefined,
  };
}

const WHY =
  "Its deployer fills in this value from a Secret, from encrypted text or from something that could not be read, so Fieldwise cannot know which value it sends.";

/** The manifest with the live values in place of its opaque ones, and where those stand. */
export function withOpaqueFilled(
  manifest: JsonObject,
  { live, schema }: ApplyTarget,
): { manifest: JsonObject; opaque: Uncertainty[] } {
  const { value, pointers } = fillOpaque(manifest, live, schema.type);
  return { manifest: value, opaque: pointers.map((pointer) => ({ pointer, why: WHY, isSecret: true })) };
}
