import type { Dice } from "./dice";

/** Values as a command line gives them: files by name, and the flags that name them or set more. */
export interface Values {
  files: Record<string, object>;
  flags: string[];
}

type Setting = [path: string, value: unknown];

/** What a user may set. The server accepts each of these by itself, except for the misspelt field. */
const CHOICES: [path: string, values: unknown[]][] = [
  ["web.enabled", [true, true, false]],
  ["web.replicas", [1, 2, 3, 5, null]],
  ["web.replicas", [3, null]],
  ["web.tag", ["1.25", "1.26", "alpine", null]],
  ["web.env.LEVEL", ["debug", "info", null]],
  ["web.env.REGION", ["us", null]],
  ["web.env.DEBUG", ["1", "true"]],
  ["web.extraEnv", [[{ name: "PROXY", value: "none" }], [{ name: "ZONE", value: "a" }], []]],
  ["web.limits", [null]],
  ["web.limits.memory", ["256Mi", "1Gi", null]],
  ["web.limits.cpu", ["250m", "1", "0.5", null]],
  ["web.ports", [[8080], [9090], [8080, 8443], []]],
  ["web.strategy", ["RollingUpdate", "Recreate", "Recreate", null]],
  ["web.podAnnotations.team", ["core", null]],
  ["web.podAnnotations.scrape", ["true"]],
  ["web.misspelt", [true]],
  ["web.tier", ["front", "back"]],
  ["service.enabled", [true, false]],
  ["service.ports", [[80], [443], [80, 8443]]],
  ["service.targetPort", [8080, 9090]],
  ["service.keep", [true]],
  ["config.enabled", [true, false]],
  ["config.data.color", ["red", "blue", null]],
  ["config.data.extra", ["7", "more"]],
  ["config.keep", [true, false]],
  ["secret.enabled", [true, false]],
  ["secret.data.token", ["third", null]],
  ["secret.data.password", ["open"]],
  ["secret.keep", [true]],
  ["account.enabled", [true, false]],
  ["account.automount", [true, false, null]],
  ["widget.enabled", [true, false]],
  ["widget.color", ["red", "gold"]],
  ["widget.size", [2, 3, null]],
  ["widget.settings.speed", ["medium", null]],
  ["widget.tags", [["c"], ["a", "c"], []]],
  ["widget.rules", [[{ name: "in", action: "deny" }], [{ name: "in" }, { name: "out", action: "allow" }], []]],
  ["widget.tier", ["back"]],
  ["cache.enabled", [true, false]],
  ["cache.policy", ["fifo", null]],
  ["cache.keep", [true]],
];

export function someValues(dice: Dice, filePrefix: string, counts: number[]): Values {
  const settings = dice.several(counts, (): Setting => {
    const [path, values] = dice.pick(CHOICES);
    return [path, dice.pick(values)];
  });
  const files: Values["files"] = {};
  const sets: string[] = [];
  for (const setting of settings) {
    // Helm cannot set a key below a null.
    if (settings.some(([path]) => setting[0].startsWith(`${path}.`))) continue;
    if (dice.chance(0.5)) sets.push(...flagFor(dice, setting));
    else put((files[`${filePrefix}${dice.pick(["a", "a", "b"])}.yaml`] ??= {}), setting);
  }
  return { files, flags: [...Object.keys(files).flatMap((name) => [dice.pick(["-f", "--values"]), name]), ...sets] };
}

function flagFor(dice: Dice, [path, value]: Setting): string[] {
  if (Array.isArray(value) || dice.chance(0.2)) return ["--set-json", `${path}=${JSON.stringify(value)}`];
  return [typeof value === "string" && dice.chance(0.4) ? "--set-string" : "--set", `${path}=${value}`];
}

function put(values: any, [path, value]: Setting): void {
  const keys = path.split(".");
  keys.slice(0, -1).reduce((node, key) => (node[key] ??= {}), values)[keys.at(-1)!] = value;
}
