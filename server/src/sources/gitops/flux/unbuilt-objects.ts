// A file or an overlay that is checked by itself, although Flux deploys its objects.
import { dig, objectAt, stringAt, type JsonObject, type Pointer } from "../../../base/json";
import { fillOpaque, mapTexts, OPAQUE } from "../../../fields/opaque";
import { pathTo, valueAt } from "../../../fields/typed-value";
import { KUSTOMIZE_CONTROLLER } from "../../../managers/deployer";
import { throughGoTypes } from "../../../predict/go-types";
import type { PreparedApply } from "../../source";
import { withOpaqueFilled } from "../rules";
import { droppedTexts } from "./kustomize/dropped-texts";
import { asDecrypted, asStoredSecret } from "./kustomize/encryption";
import { hasPolicy, KUSTOMIZE_GROUP } from "./marks";

const VARIABLE = /\$\$?\{[^}]*\}/g;
const HAS_VARIABLES =
  "Flux fills in its variables, and an apply would write them unsubstituted. Commit the change, and let Flux apply it.";

/** Without its Kustomization the variables are not known, so each counts as opaque. */
export function asDeployedByFlux(prepared: PreparedApply): PreparedApply {
  const { applier, target } = prepared;
  const { live, schema } = target;
  const isFlux = applier.manager === KUSTOMIZE_CONTROLLER && (applier.inferred || hasFluxLabel(live));
  if (!isFlux && !hasFluxLabel(live)) return prepared;
  const marked = withVariablesMarked(prepared.manifest, prepared);
  const dropped = droppedTexts(prepared.manifest, target);
  if (isFlux) {
    const { manifest, opaque } = withOpaqueFilled(asStoredSecret(asDecrypted(marked)), target);
    return { ...prepared, manifest: throughGoTypes(manifest, target), opaque, secretFields: dropped };
  }
  const filledIn = fillOpaque(marked, undefined).pointers.map((pointer) => pathTo(marked, schema.type, pointer));
  return {
    ...prepared,
    secretFields: [...filledIn, ...dropped],
    obstacle: filledIn.length > 0 ? HAS_VARIABLES : undefined,
  };
}

function hasFluxLabel(live: JsonObject | undefined): boolean {
  return dig(live, "metadata", "labels", `${KUSTOMIZE_GROUP}/name`) !== undefined;
}

/** A text that is live just as it is written was not substituted. */
function withVariablesMarked(manifest: JsonObject, { target: { live, schema } }: PreparedApply): JsonObject {
  if (hasPolicy(manifest, "substitute", "disabled")) return manifest;
  const stored = (text: string, pointer: Pointer): boolean => {
    if (pointer[0] !== "stringData") return valueAt(live, schema.type, pathTo(manifest, schema.type, pointer)) === text;
    return stringAt(live, "data", ...pointer.slice(1)) === Buffer.from(text).toString("base64");
  };
  return objectAt(
    mapTexts(manifest, (text, pointer) =>
      text.includes("${") && !stored(text, pointer) ? text.replace(VARIABLE, OPAQUE) : text,
    ),
  );
}
