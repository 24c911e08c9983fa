// How kustomize-controller is set up. To read its Deployment and its CRD are optional permissions.
import { arrayAt, stringsAt } from "../../../../base/json";
import { attempt, ClusterError, unlessFailed } from "../../../../cluster/failure";
import type { ClusterReader } from "../../../../cluster/reader";
import { groupKindOf, labelOf } from "../../../../fields/identity";
import { KUSTOMIZE_CONTROLLER } from "../../../../managers/deployer";
import { causeOfFailure } from "../../../unchecked";
import { readLive, typeIn } from "../../catalog";
import { KUSTOMIZE_GROUP } from "../marks";

export interface ControllerSettings {
  /** Its arguments, as one text. */
  readonly flags: string;
  /** The release of Flux, such as `v2.9.0`. */
  readonly version?: string;
  readonly failure?: ClusterError;
}

export async function readControllerSettings(hub: ClusterReader): Promise<ControllerSettings> {
  const found = await readLive(hub, {
    type: typeIn("apps", "Deployment"),
    namespace: "flux-system",
    name: KUSTOMIZE_CONTROLLER,
  });
  if (found instanceof ClusterError)
    return { flags: "", failure: causeOfFailure(found) === "permission" ? undefined : found };
  const containers = arrayAt(found, "spec", "template", "spec", "containers");
  return { flags: containers.flatMap((one) => stringsAt(one, "args")).join(" "), version: labelOf(found, VERSION) };
}

const VERSION = "app.kubernetes.io/version";

/** The managers whose fields the controller takes over beside kubectl's. */
export function overriddenManagers({ flags }: ControllerSettings): string[] {
  return Array.from(flags.matchAll(/--override-manager[= ](\S+)/g), ([, name = ""]) => name);
}

/** Whether a variable without a value fails the build, as it does from Flux 2.9. Undefined if that cannot be told. */
export async function refusesUnsetVariables(
  { flags, version }: ControllerSettings,
  hub: ClusterReader,
): Promise<boolean | undefined> {
  const gate = /StrictPostBuildSubstitutions=(true|false)/.exec(flags)?.[1];
  if (gate !== undefined) return gate === "true";
  const [, major, minor] = /^v?(\d+)\.(\d+)/.exec(version ?? (await versionOfCrd(hub)) ?? "") ?? [];
  return major === undefined ? undefined : Number(major) > 2 || Number(minor) >= 9;
}

async function versionOfCrd(hub: ClusterReader): Promise<string | undefined> {
  const type = typeIn("apiextensions.k8s.io", "CustomResourceDefinition");
  const resource = unlessFailed(await attempt(hub.resources()))?.find((served) => groupKindOf(served) === type);
  const crd =
    resource && (await attempt(hub.get({ resource, namespace: undefined, name: `kustomizations.${KUSTOMIZE_GROUP}` })));
  return labelOf(unlessFailed(crd), VERSION);
}
