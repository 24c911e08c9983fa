import { delimiter } from "node:path";
import * as z from "zod/mini";
import { objectAt, stringsAt, type Json } from "../base/json";
import { emptiable, TEXT } from "../cluster/go-values";
import { kubeconfigFiles } from "../cluster/kubeconfig/kubeconfig";
import { shellIn } from "../findings/advice/shells";
import { AUTO, type ApplyOptions } from "../managers/applier";
import { MODES } from "../repository/config";
import { optionsUnder } from "../repository/declared";
import type { Tools } from "../sources/program";
import type { CommandScope, Statement } from "../sources/source";
import { log } from "../system/log";

export type ApplyModeSetting = ApplyOptions["mode"];

const text = z.catch(TEXT, undefined);
const flag = (unset: boolean): z.ZodMiniType<boolean> => z.catch(z.boolean(), unset);

/** The first word is the default. A mistyped one is logged, and counts as `safe`. */
function choice<const Word extends string>(
  key: string,
  words: readonly [Word, ...Word[]],
  safe = words[0],
): z.ZodMiniType<Word> {
  return z.catch(z.enum(words), ({ value }) => {
    if ((value ?? "") === "") return words[0];
    log(`The setting fieldwise.${key} must be one of ${words.join(", ")}. Using "${safe}" until it is corrected.`);
    return safe;
  });
}

const SETTINGS = z.object({
  kubeconfig: text,
  context: text,
  namespace: text,
  fieldManager: emptiable(text, (name = AUTO) => name),
  applyMode: choice("applyMode", MODES),
  snapshot: text,
  connect: choice("connect", ["auto", "always", "never"], "never"),
  protectedContexts: emptiable(z.custom<Json>(), (given = []) => stringsAt([given].flat()).filter(Boolean)),
  inlayHints: choice("inlayHints", ["others", "all", "off"]),
  /** Entries as in `.fieldwise.yaml`, whose parser reads them. */
  sources: z.optional(z.custom<Json>()),
  kustomizePath: text,
  helmPath: text,
  helmfilePath: text,
  fetchCharts: flag(false),
  /** False for an untrusted workspace, which gets no rendering and no writes. */
  trusted: flag(true),
  /** True for an editor that has the commands which the quick fixes name, as the VS Code extension does. */
  hasCommands: flag(false),
  /** The walkthrough's file, which is checked against its own snapshot and never against a cluster. */
  example: z.catch(z.optional(z.object({ uri: z.string(), snapshot: z.string() })), undefined),
});

/** Sent as `initializationOptions`, and as the `fieldwise` section of the configuration. */
export type Settings = Readonly<z.output<typeof SETTINGS>>;

/** Reads settings of any shape. An empty text counts as not set. */
export function readSettings(raw: Json | undefined): Settings {
  return SETTINGS.parse(objectAt(raw));
}

/** What "Predict as…" chose for one file. */
export interface Override {
  readonly manager?: string;
  readonly mode?: ApplyModeSetting;
  /** What `.fieldwise.yaml` says about the file's source. It counts for less than the choice, and more than the settings. */
  readonly stated?: Statement;
}

export function isOverride({ manager, mode }: Override): boolean {
  return manager !== undefined || mode !== undefined;
}

export function applyOptionsOf(
  { fieldManager, namespace, applyMode }: Settings,
  override: Override = {},
): ApplyOptions {
  return optionsUnder(override.stated, override, { manager: fieldManager, namespace, mode: applyMode });
}

const WILDCARDS: Readonly<Record<string, string | undefined>> = { "*": ".*", "?": "." };

/** In a pattern, `*` stands for any text and `?` for one character. */
export function isProtected(context: string, { protectedContexts }: Settings): boolean {
  const toRegExp = (pattern: string): RegExp =>
    new RegExp(`^${pattern.replace(/\W/g, (sign) => WILDCARDS[sign] ?? `\\${sign}`)}$`, "is");
  return protectedContexts.some((pattern) => toRegExp(pattern).test(context));
}

export function toolsOf(
  { kustomizePath, helmPath, helmfilePath, fetchCharts }: Settings,
  env: NodeJS.ProcessEnv,
): Tools {
  const howToFetch = "To fetch it, turn on the setting fieldwise.fetchCharts.";
  return { paths: { kustomize: kustomizePath, helm: helmPath, helmfile: helmfilePath }, env, fetchCharts, howToFetch };
}

export interface EditorScope extends CommandScope {
  /** Whether the quick fixes that write to the cluster can be run. Otherwise, advice has to be a command line. */
  readonly hasClusterFixes: boolean;
}

/** A suggested command names the kubeconfig and context that the settings chose, which a terminal would not know of. */
export function commandScopeIn(root: string, settings: Settings, env: NodeJS.ProcessEnv): EditorScope {
  const { kubeconfig, context, hasCommands, trusted, snapshot } = settings;
  const scope = {
    cwd: root,
    context,
    shell: shellIn(env),
    hasClusterFixes: hasCommands && trusted && snapshot === undefined,
  };
  const files = kubeconfig === undefined ? [] : kubeconfigFiles(kubeconfig, env);
  if (files.length > 1) return { ...scope, kubeconfigList: files.join(delimiter) };
  return { ...scope, kubeconfig: files[0] };
}
