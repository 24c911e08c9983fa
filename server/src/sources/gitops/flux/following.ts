// Which revision of the repository a GitRepository hands on, and whether Flux acts on a definition at all.
import { dig, equal, stringAt, type JsonObject } from "../../../base/json";
import { unlessFailed } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { kindOf, qualifiedName } from "../../../fields/identity";
import { ownersAt, recordedOwners } from "../../../fields/managed-fields";
import { fieldPath } from "../../../fields/path";
import { KUSTOMIZE_CONTROLLER } from "../../../managers/deployer";
import type { Definition, Hold } from "../../source";
import { readLive } from "../catalog";
import type { Following } from "../controller";
import { referenceTo } from "../definition";
import type { Followed } from "../revisions";
import { decodeFluxSource } from "./specs";

/** The highest precedence first. */
const KINDS = { commit: "commit", name: "name", semver: "range", tag: "tag", branch: "branch" } as const;

function followedBy(source: JsonObject): Followed {
  const { ref } = decodeFluxSource(source).spec;
  const key = (Object.keys(KINDS) as (keyof typeof KINDS)[]).find((one) => ref[one] !== undefined) ?? "branch";
  return { kind: KINDS[key], name: ref[key] ?? "master" };
}

/** One that no file gives is the live one itself. */
async function liveFormOf(definition: Definition, hub: ClusterReader): Promise<JsonObject | undefined> {
  return definition.files().length > 0
    ? unlessFailed(await readLive(hub, referenceTo(definition.value)))
    : definition.value;
}

export async function followingOf(source: Definition | undefined, hub: ClusterReader): Promise<Following | undefined> {
  if (!source) return undefined;
  const [followed, live] = [followedBy(source.value), await liveFormOf(source, hub)];
  const isMoved = !live || !equal({ ...followedBy(live) }, { ...followed });
  const commit = isMoved ? undefined : stringAt(live, "status", "artifact", "revision")?.replace(/.*:/, "");
  return {
    revisions: [{ ...followed, commit }],
    isMoved,
    subject: `The Flux GitRepository ${qualifiedName(source.value)}`,
  };
}

/** A suspension on the cluster lasts, unless the repository sets the key. `live` is the form there, if it has been read. */
export function suspensionOf({ value }: Definition, live: JsonObject | undefined): Hold[] {
  const isSuspended =
    (dig(value, "spec", "suspend") ?? (isSetInGit(live) ? false : dig(live, "spec", "suspend"))) === true;
  const subject = `${kindOf(value)} ${qualifiedName(value)}`;
  const because = `The Flux ${subject} is suspended, so this change waits. To deploy it, resume that with "flux resume".`;
  return isSuspended ? [{ because, until: `once the ${kindOf(value)} is resumed` }] : [];
}

/** Such a suspension ends when the key leaves the file. */
function isSetInGit(live: JsonObject | undefined): boolean {
  const owners = live ? ownersAt(recordedOwners(live), fieldPath("spec", "suspend")) : [];
  return owners.length > 0 && owners.every(({ manager }) => manager === KUSTOMIZE_CONTROLLER);
}

export async function suspensionOfSource(source: Definition | undefined, hub: ClusterReader): Promise<Hold[]> {
  return source ? suspensionOf(source, await liveFormOf(source, hub)) : [];
}
