// Each key of a release, and of helmDefaults, is modelled or listed as having no effect. Any other is unchecked, by name.
import { arrayAt, stringsAt, type JsonObject } from "../../base/json";
import { isZero } from "../../base/zero-values";
import { GivenFlags } from "../deployer-flags";
import { UPGRADE_FLAGS } from "../helm/flags";

const words = (text: string): string[] => text.split(/\s+/);

export const MODELLED = words(`name namespace kubeContext chart version devel plainHttp insecureSkipTLSVerify installed
  condition values valuesPathPrefix secrets set setString missingFileHandler createNamespace reuseValues forceConflicts
  takeOwnership serverSide skipCRDs skipDeps skipSchemaValidation`);

/** These run a program or ask a name server, so only a helmfile that runs as it is has them. */
export const MODELLED_IF_NAMED = words("postRenderer postRendererArgs enableDNS");

/** They change when Helm writes or what it prints, or helmfile has already worked them into other keys. */
export const WITHOUT_EFFECT =
  words(`chartPath labels needs inherit description wait waitRetries waitForJobs timeout atomic
  rollbackOnFailure cleanupOnFail historyMax verify keyring skipRefresh cascade deleteWait deleteTimeout syncReleaseLabels
  valuesTemplate setTemplate verifyTemplate waitTemplate installedTemplate conditionTemplate missingFileHandlerConfig
  apiVersions kubeVersion unitTests disableValidation disableValidationOnInstall disableOpenAPIValidation diffArgs
  templateArgs suppressDiff suppressOutputLineRegex disableAutoDetectedKubeVersionForDiff trackMode trackTimeout trackLogs
  trackFailedLogs trackKinds skipKinds trackResources trackFailOnError helmStuckGrace kubedogQPS kubedogBurst`);

/** With one of these, helmfile deploys a chart of its own making. */
export const REBUILDING = words("jsonPatches strategicMergePatches transformers dependencies forceNamespace");

/** Such hooks have run by the time that the values are known. */
const EARLY_EVENTS = ["prepare", "cleanup"];

/** `settings` are those of a release over the defaults. */
export function unmodelledSettings(settings: JsonObject, state: JsonObject, isConfined: boolean): string[] {
  const known = [...MODELLED, ...WITHOUT_EFFECT, ...(isConfined ? [] : MODELLED_IF_NAMED)];
  const isHarmless = (key: string): boolean => {
    if (key === "args" || key === "syncArgs") {
      const given = stringsAt(settings, key).flatMap(words);
      return new GivenFlags({ ...UPGRADE_FLAGS, modelled: "", unchecked: "" }, given).rest.length === 0;
    }
    return key === "hooks" || known.includes(key);
  };
  const keys = Object.entries(settings).flatMap(([key, value]) => (isZero(value) || isHarmless(key) ? [] : key));
  const events = [settings, state].flatMap((one) => arrayAt(one, "hooks")).flatMap((hook) => stringsAt(hook, "events"));
  return events.every((event) => EARLY_EVENTS.includes(event)) ? keys : [...keys, "hooks"];
}
