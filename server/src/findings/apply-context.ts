import type { Json, JsonObject, Pointer } from "../fields/json";
import type { Path } from "../fields/path";
import { isOpenInSecret, isSecretKind } from "../fields/secret";
import { reach, valueAt } from "../fields/typed-value";
import { showValue } from "../fields/wording";
import type { Applier } from "../managers/applier";
import type { ApplyTarget } from "../predict/prediction";
import type { Identity } from "./identity";

/** One apply, as the findings describe it: who sends what to which object. */
export interface ApplyContext {
  readonly identity: Identity;
  readonly applier: Applier;
  /** As it would be sent: with its namespace, and the marks of an inferred deployer. */
  readonly manifest: JsonObject;
  readonly target: ApplyTarget;
}

export function writtenAt({ manifest, target }: ApplyContext, path: Path): Json | undefined {
  return valueAt(manifest, target.schema.type, path);
}

export function liveAt({ target }: ApplyContext, path: Path): Json | undefined {
  return valueAt(target.live, target.schema.type, path);
}

/** Where the longest prefix of the path stands in the manifest. */
export function pointerFor({ manifest, target }: ApplyContext, path: Path): Pointer {
  return reach(manifest, target.schema.type, path).pointer;
}

export function isHidden({ identity }: ApplyContext, path: Path): boolean {
  return isSecretKind(identity) && !isOpenInSecret(path.map((step) => (step.kind === "field" ? step.name : "")));
}

export function show(scene: ApplyContext, path: Path, value: Json | undefined, width?: number): string {
  return showValue(value, isHidden(scene, path), width);
}
