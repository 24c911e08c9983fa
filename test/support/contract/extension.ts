import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { compileFunction } from "node:vm";

/** What a checkout's package.json declares, and which commands its bundle registers. */
export function extensionFacts(checkout: string): string[] {
  const { bin, main, contributes } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
  const settings = Object.entries<any>(contributes.configuration.properties);
  const registered = commandsRegisteredBy(join(checkout, main));
  const commands: any[] = contributes.commands.filter(({ command }: any) => registered.includes(command));
  return [
    ...Object.keys(bin).map((name) => `program ${name} is installed`),
    ...settings.flatMap(([key, schema]) => settingFacts(`setting ${key}`, schema)),
    ...commands.map(({ title }) => `command "${title.replace("…", "")}" is declared and registered`),
  ];
}

function settingFacts(name: string, schema: any): string[] {
  return [
    ...[schema.type].flat().map((type) => `${name} takes the type ${type}`),
    ...("default" in schema ? [`${name} defaults to ${JSON.stringify(schema.default)}`] : []),
    ...(schema.enum ?? []).map((value: string) => `${name} takes ${value}`),
    ...(schema.items ? settingFacts(`${name}[]`, schema.items) : []),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, child]) => settingFacts(`${name}.${key}`, child)),
  ];
}

/** Stands for any part of the VS Code API: it can be read, called and extended, and does nothing. */
function anything(known: Record<string | symbol, unknown> = {}): any {
  const proxy: any = new Proxy(function () {}, {
    get(target, key) {
      if (key in known) return known[key];
      if (key === "prototype") return target.prototype;
      if (key === "then") return undefined;
      if (key === Symbol.iterator) return () => [].values();
      return key === Symbol.toPrimitive ? () => "" : anything();
    },
    set: () => true,
    apply: () => anything(),
    construct: (_target, _args, created) => (created === proxy ? anything() : Object.create(created.prototype)),
  });
  return proxy;
}

/** Activates the bundle outside an editor. */
function commandsRegisteredBy(bundle: string): string[] {
  const registered: string[] = [];
  const registerCommand = (id: string) => {
    registered.push(id);
    return anything();
  };
  const commands = anything({ registerCommand });
  const window = anything({ createTreeView: () => anything({ visible: false }) });
  const vscode = anything({ commands, window, version: "1.999.0" });
  const load = createRequire(bundle);
  const module: any = { exports: {} };
  compileFunction(readFileSync(bundle, "utf8"), ["require", "module", "exports"])(
    (name: string) => (name === "vscode" ? vscode : load(name)),
    module,
    module.exports,
  );
  const subscriptions: any[] = [];
  module.exports.activate(anything({ subscriptions }));
  for (const subscription of subscriptions) subscription.dispose();
  return registered;
}
