import { stringifyJson } from "../../base/json";
import { hiddenTexts, maskSecret, withoutTexts } from "../../fields/secret";
import type { ApplyOptions } from "../../managers/applier";
import type { ManifestObject } from "../../manifest/document";
import { displayPath } from "../../system/paths";
import type { CommandScope, CommandWord, HiddenWord } from "../source";
import { spellSetting } from "./deploy-time";
import { askedServerSide } from "./helm-rules";
import { withoutCredentials } from "./render/remote-chart";
import { valuesArgument, valuesOf, type Setting, type Upgrade } from "./upgrade";

/** What a render adds to the command. */
export interface CheckedRender {
  readonly objects: readonly ManifestObject[];
  readonly hasSecretHook: boolean;
  readonly knowsServerSide: boolean;
  readonly chartVersion: string | undefined;
}

/** The command that does what was checked. Before a render, no value is known to be safe to show. */
export function upgradeCommand(
  upgrade: Upgrade,
  checked: CheckedRender | undefined,
  { cwd, kubeconfig, context }: CommandScope,
  mode: ApplyOptions["mode"],
): CommandWord[] {
  const {
    release,
    namespace,
    values,
    settings = [],
    reuseFlags = [],
    renderFlags = [],
    deployTime = [],
    stored,
  } = upgrade;
  const hidden = hiddenSettings(upgrade, checked);
  const serverSide = askedServerSide(upgrade, mode);
  const switches = {
    "--reset-then-reuse-values": stored !== undefined && Object.keys(stored.setAtDeployTime).length > 0,
    "--server-side=true": serverSide === true,
    "--server-side=false":
      serverSide === false && (checked?.knowsServerSide !== false || upgrade.serverSide !== undefined),
    "--force-conflicts": mode === "forced" || upgrade.forceConflicts,
    "--take-ownership": upgrade.takeOwnership,
    "--skip-crds": upgrade.skipCrds,
    "--create-namespace": upgrade.createNamespace,
    "--no-hooks": upgrade.skipHooks,
    "--dependency-update": upgrade.buildsDependencies,
  };
  return [
    ...["helm", "upgrade", release, ...chartWords(upgrade, checked, cwd), "--install", "--namespace", namespace],
    ...values
      .flatMap((file) => ["--values", valuesArgument(displayPath(file, cwd))])
      .map(hideCredentials("VALUES_URL")),
    ...settings.flatMap((setting) => [setting.flag, hidden.get(setting) ?? setting.argument]),
    ...deployTime.flatMap(({ keys }, index) => [
      "--set",
      { prefix: `${spellSetting(keys)}=`, variable: `DEPLOY_VALUE_${index + 1}` },
    ]),
    ...reuseFlags,
    ...renderFlags,
    ...Object.entries(switches).flatMap(([flag, isOn]) => (isOn ? [flag] : [])),
    ...(kubeconfig ? ["--kubeconfig", kubeconfig] : []),
    ...(context ? ["--kube-context", context] : []),
  ];
}

/** The command that sends a file of the crds folder, which no upgrade does. */
export function applyCrdsCommand(file: string, { cwd, kubeconfig, context }: CommandScope): CommandWord[] {
  return [
    ...["kubectl", "apply", "--server-side", "--force-conflicts", "-f", displayPath(file, cwd)],
    ...(kubeconfig ? ["--kubeconfig", kubeconfig] : []),
    ...(context ? ["--context", context] : []),
  ];
}

/** The settings that may hold a Secret's value, each with the variable that stands for it in the command. */
export function hiddenSettings(
  { settings = [] }: Upgrade,
  checked: CheckedRender | undefined,
): Map<Setting, HiddenWord> {
  if (settings.length === 0) return new Map();
  const objects = checked?.objects ?? [];
  const secrets = objects.flatMap(({ value, mayBeSecret }) => hiddenTexts(value, mayBeSecret));
  const shown = objects
    .map(({ value, mayBeSecret }) => stringifyJson(maskSecret(value, { asSecret: mayBeSecret })))
    .join();
  // A password may reach its Secret as a hash, or only a hook. So a value is safe only if the output shows it anyway.
  const isSafe = (value: string): boolean =>
    /^(true|false|null|\d{0,3})$/.test(value) || (shown.includes(value) && withoutTexts(value, secrets) === value);
  const feedsNoSecret = ({ argument }: Setting): boolean =>
    checked?.hasSecretHook === false && secrets.length === 0 && !SECRET_WORD.test(argument);
  const unsafe = settings.filter(
    (setting) => setting.flag !== "--set-file" && !feedsNoSecret(setting) && !valuesOf(setting).every(isSafe),
  );
  return new Map(
    unsafe.map((setting, index) => [
      setting,
      { prefix: /^[\w.[\]-]+=/.exec(setting.argument)?.[0], variable: `HELM_VALUE_${index + 1}` },
    ]),
  );
}

const SECRET_WORD = /pass|secret|token|key|credential/i;

function chartWords({ chart, fetchFlags }: Upgrade, checked: CheckedRender | undefined, cwd: string): CommandWord[] {
  // Without ./ helm could take the path for a chart in a repository.
  if (!fetchFlags) return [displayPath(chart, cwd).replace(/^(?![./])/, "./")];
  // A newer version may be published before the command runs. An archive's URL, a tag or a digest names one itself.
  const version = /^https?:|[:@][^/]*$/.test(chart) ? undefined : checked?.chartVersion;
  const flags =
    version === undefined
      ? fetchFlags
      : [...fetchFlags.filter((flag) => !flag.startsWith("--version=")), `--version=${version}`];
  const words = [
    chart,
    ...flags.flatMap((flag) => /^(--(?:repo|version|password))=(.*)$/s.exec(flag)?.slice(1) ?? [flag]),
  ];
  return words.map((word, index) =>
    words[index - 1] === "--password" ? { variable: "CHART_PASSWORD" } : hideCredentials("CHART_URL")(word),
  );
}

function hideCredentials(variable: string): (word: string) => CommandWord {
  return (word) => (withoutCredentials(word) === word ? word : { variable });
}
