import { dirname, resolve } from "node:path";
import { stringifyJson, type JsonObject } from "../../base/json";
import { count } from "../../base/wording";
import { isMalformedKey } from "../../fields/secret";
import { sha256 } from "../../system/digest";
import { isFile, type Files } from "../../system/files";
import { displayPath, includesPath, isInside, pathKey, samePath } from "../../system/paths";
import type { DeployerOnly, Source } from "../source";
import { inputsOf } from "../source-file";
import { isInEveryRelease, isValuesFile } from "./chart";
import { upgradeCommand, type CheckedRender } from "./command";
import { spellSetting } from "./deploy-time";
import { helmRules } from "./helm-rules";
import { buildRelease } from "./render/build-release";
import { filesWithDependencies } from "./render/dependencies";
import { isUrl, valueLeaves, valuesOf, type Upgrade } from "./upgrade";

const NEVER_APPLIED = "Fieldwise never applies a chart, since Helm would lose track of the release.";
const NO_COMMAND =
  "Fieldwise cannot show an upgrade command, because it would have to show values that were set at deploy time. Upgrade the release the way it was deployed.";

/** A chart with its values, as `helm upgrade --install` deploys it. `writePolicy` is that of a tool which runs Helm. */
export function releaseSource(upgrade: Upgrade, isUntoldByHistory = false, writePolicy?: DeployerOnly): Source {
  const { disk, chart, namespace, release } = upgrade;
  const deployId = `helm ${pathKey(chart)} ${namespace}/${release}`;
  const source: Source = {
    id: `${deployId} ${digestOf(upgrade)}`,
    deployId,
    noun: "release",
    name: release,
    isUntoldByHistory,
    // Each is a file of the chart, but only the files that are passed give values.
    passesOver: (file) =>
      samePath(dirname(file), chart) &&
      isValuesFile(file) &&
      !isInEveryRelease(disk, file) &&
      !includesPath(upgrade.values, file) &&
      isFile(disk, file),
    path: (upgrade.fetchFlags && upgrade.place?.file) ?? chart,
    deployer: helmRules({ upgrade, history: { kind: "unreadable", reason: "" }, knowsServerSide: true }),
    writePolicy: writePolicy ?? writePolicyOf(upgrade, undefined),
    label: (cwd) => labelOf(upgrade, cwd),
    files: () => inputsOf(disk, (files) => filesOfUpgrade(files, upgrade)),
    proposal: (root) => ({
      keys: entryOf(upgrade, root),
      doubt: upgrade.unchecked?.[0]?.reason.replace(/ Declare .*/, ""),
    }),
    build: (reader, tools) =>
      buildRelease(upgrade, reader, tools, (deployer, checked) => ({
        ...source,
        deployer,
        writePolicy: writePolicy ?? writePolicyOf(upgrade, checked),
      })),
  };
  return source;
}

export function entryOf(
  { release, namespace, values, stored }: Pick<Upgrade, "release" | "namespace" | "values" | "stored">,
  root: string,
): JsonObject {
  const deployTime = valueLeaves(stored?.setAtDeployTime ?? {}).filter((keys) => !keys.some(isMalformedKey));
  return {
    release,
    namespace,
    ...(values.length > 0 && { values: values.map((file) => displayPath(file, root)) }),
    ...(deployTime.length > 0 && { deployTime: deployTime.map(spellSetting) }),
  };
}

function filesOfUpgrade(disk: Files, { chart, fetchFlags, values, settings = [] }: Upgrade): string[] {
  const named = [...values, ...settings.filter(({ flag }) => flag === "--set-file").flatMap(valuesOf)];
  const given = named.filter((file) => file !== "" && file !== "-" && !isUrl(file)).map((file) => resolve(file));
  return [...(fetchFlags ? [] : filesWithDependencies(disk, chart)), ...given];
}

/** An id may be logged, and the values may be secret. */
function digestOf({ values, settings, reuseFlags, fetchFlags, deployTime, stored }: Upgrade): string {
  const files = values.map((file) => pathKey(file));
  const given = JSON.stringify([files, settings, reuseFlags, fetchFlags, deployTime, stored?.canBeReused]);
  return sha256(given + stringifyJson(stored?.setAtDeployTime ?? {}));
}

function writePolicyOf(upgrade: Upgrade, checked: CheckedRender | undefined): DeployerOnly {
  const hasCommand = upgrade.stored?.canBeReused ?? true;
  return {
    kind: "deployer-only",
    reason: hasCommand ? NEVER_APPLIED : `${NEVER_APPLIED} ${NO_COMMAND}`,
    buttonTitle: "Upgrade Command",
    command: hasCommand ? (scope, mode) => upgradeCommand(upgrade, checked, scope, mode) : undefined,
  };
}

function labelOf({ release, namespace, chart, values, stored }: Upgrade, cwd: string): string {
  const unexplained = valueLeaves(stored?.setAtDeployTime ?? {}).length;
  const parts = [
    ...values.map((file) => displayPath(file, isInside(file, chart) ? chart : cwd)),
    ...(unexplained > 0 ? [`${count(unexplained, "value")} set at deploy time`] : []),
  ];
  return `${release} in ${namespace}${parts.length > 0 ? ` with ${parts.join(", ")}` : ""}`;
}
