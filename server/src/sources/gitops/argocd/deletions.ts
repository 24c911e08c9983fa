// What an Application deletes: when it prunes, and when it is deleted itself.
import { arrayAt, dig, stringAt, stringsAt, textAt, type JsonObject } from "../../../base/json";
import { kindOf, qualifiedName, type Identity } from "../../../fields/identity";
import { isKept } from "../../helm/record/marks";
import { NOTHING_DELETED, type Definition, type Deletions, type Pruning } from "../../source";
import type { Gap } from "../../unchecked";
import { ON_OTHER_CLUSTER } from "../controller";
import { isInCluster } from "./destination";
import { isHook } from "./hooks";
import type { ArgoSettings } from "./settings";
import { decodeApplication } from "./specs";
import { hasOption, isAutomated } from "./sync-policy";
import { isTrackedBy } from "./tracking";

export function resourcesOf(live: JsonObject | undefined): Identity[] {
  return arrayAt(live, "status", "resources")
    .filter((resource) => dig(resource, "hook") !== true)
    .map((resource) => ({
      apiVersion: [textAt(resource, "group"), stringAt(resource, "version")].filter(Boolean).join("/"),
      kind: kindOf(resource),
      namespace: textAt(resource, "namespace"),
      name: stringAt(resource, "name") ?? "",
    }));
}

/** `isEmptied` is set where the Application renders nothing at all. */
export function pruningOf(
  definition: Definition,
  dropped: readonly Identity[],
  isEmptied: boolean,
  settings: ArgoSettings,
): Pruning {
  const application = definition.value;
  const { prune, allowEmpty } = decodeApplication(application).spec.syncPolicy.automated ?? {};
  const prunes = isAutomated(application) && prune === true;
  const subject = `The Argo CD Application ${qualifiedName(application)}`;
  const how = prunes
    ? "It prunes automatically."
    : "It does not prune automatically, so this happens when someone syncs it with pruning.";
  const waits: Pruning["waitsFor"] = (live) =>
    hasOption(application, live, "Prune=confirm")
      ? {
          because: `${subject} syncs nothing until someone confirms its deletions, because of the sync option Prune=confirm.`,
          until: "once the deletions are confirmed",
        }
      : undefined;
  return {
    dropped,
    spares: (live) =>
      hasOption(application, live, "Prune=false") ||
      isHook(live) ||
      !isTrackedBy(application, live, settings.instanceLabel),
    why: `${subject} tracks it, and no longer renders it. ${how} To keep it, restore its manifest, or annotate the live object with argocd.argoproj.io/sync-options=Prune=false.`,
    place: definition.place(),
    when: prunes ? undefined : "at a manual sync with pruning",
    waitsFor: waits,
    heldBack:
      prunes && isEmptied && !allowEmpty
        ? `${subject} would have no object left, and an automated sync never deletes all of them. To let it, set syncPolicy.automated.allowEmpty.`
        : undefined,
  };
}

export function deletedWith(application: JsonObject): Deletions | Gap {
  const finalizers = stringsAt(application, "metadata", "finalizers");
  if (!finalizers.some((name) => name.startsWith("resources-finalizer.argocd.argoproj.io"))) return NOTHING_DELETED;
  if (!isInCluster(application)) return ON_OTHER_CLUSTER;
  return {
    dropped: resourcesOf(application),
    spares: (live) => hasOption(application, live, "Delete=false") || isKept(live) || !isTrackedBy(application, live),
  };
}
