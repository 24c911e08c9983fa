import { delimiter } from "node:path";
import { arrayAt, field, isObject, stringsAt, textAt, type Json, type JsonObject } from "../base/json";
import { kubeconfigFiles } from "../cluster/kubeconfig/kubeconfig";
import { AUTO, type ApplyOptions } from "../managers/applier";
import type { CommandScope, Statement, Tools } from "../sources/source";

export type ApplyModeSetting = "auto" | "server-side" | "forced" | "client-side";

/** Sent as `initializationOptions`, and as the `fieldwise` section of the configuration. */
export interface Settings {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly fieldManager: string;
  readonly applyMode: ApplyModeSetting;
  readonly snapshot?: string;
  readonly connect: "auto" | "always" | "never";
  readonly protectedContexts: readonly string[];
  readonly inlayHints: "others" | "all" | "off";
  /** The overlays and releases that the repository states. Each kind of source reads its own entries. */
  readonly sources: readonly JsonObject[];
  readonly kustomizePath?: string;
  readonly helmPath?: string;
  readonly fetchCharts: boolean;
  /** False for an untrusted workspace, which gets no rendering and no writes. */
  readonly trusted: boolean;
  /** True for an editor that has the commands which the quick fixes name, as the VS Code extension does. */
  readonly hasCommands: boolean;
  /** The walkthrough's file, which is checked against its own snapshot and never against a cluster. */
  readonly example?: { readonly uri: string; readonly snapshot: string };
}

/** Reads settings of any shape. An empty text counts as not set. */
export function readSettings(raw: Json | undefined): { settings: Settings; problems: string[] } {
  const problems: string[] = [];
  const text = (key: string, from = raw): string | undefined => textAt(from, key);
  function choice<T extends string>(key: string, allowed: readonly [T, ...T[]], safe: T = allowed[0]): T {
    const value = field(raw, key) ?? "";
    const found = value === "" ? allowed[0] : allowed.find((option) => option === value);
    if (!found)
      problems.push(
        `The setting fieldwise.${key} must be one of ${allowed.join(", ")}. Using "${safe}" until it is corrected.`,
      );
    return found ?? safe;
  }
  const onePattern = text("protectedContexts");
  const example = field(raw, "example");
  const settings: Settings = {
    kubeconfig: text("kubeconfig"),
    context: text("context"),
    namespace: text("namespace"),
    fieldManager: text("fieldManager") ?? AUTO,
    applyMode: choice("applyMode", ["auto", "server-side", "forced", "client-side"]),
    snapshot: text("snapshot"),
    connect: choice("connect", ["auto", "always", "never"], "never"),
    protectedContexts: onePattern === undefined ? stringsAt(raw, "protectedContexts") : [onePattern],
    inlayHints: choice("inlayHints", ["others", "all", "off"]),
    sources: arrayAt(raw, "sources").filter(isObject),
    kustomizePath: text("kustomizePath"),
    helmPath: text("helmPath"),
    fetchCharts: field(raw, "fetchCharts") === true,
    trusted: field(raw, "trusted") !== false,
    hasCommands: field(raw, "hasCommands") === true,
    example: example ? { uri: text("uri", example) ?? "", snapshot: text("snapshot", example) ?? "" } : undefined,
  };
  return { settings, problems };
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
  const { stated = {} } = override;
  return {
    flags: { manager: override.manager },
    settings: { manager: stated.manager ?? fieldManager, namespace: stated.namespace ?? namespace },
    mode: override.mode ?? stated.mode ?? applyMode,
  };
}

/** In a pattern, `*` stands for any text and `?` for one character. */
export function isProtected(context: string, { protectedContexts }: Settings): boolean {
  const toRegExp = (pattern: string): RegExp =>
    new RegExp(
      `^${pattern
        .replace(/[^\w*?]/g, "\\$&")
        .replaceAll("?", ".")
        .replaceAll("*", ".*")}$`,
      "is",
    );
  return protectedContexts.some((pattern) => toRegExp(pattern).test(context));
}

export function toolsOf({ kustomizePath, helmPath, fetchCharts }: Settings, env: NodeJS.ProcessEnv): Tools {
  return { paths: { kustomize: kustomizePath, helm: helmPath }, env, fetchCharts };
}

export interface EditorScope extends CommandScope {
  /** Whether the quick fixes that write to the cluster can be run. Otherwise, advice has to be a command line. */
  readonly hasClusterFixes: boolean;
}

/** A suggested command names the kubeconfig and context that the settings chose, which a terminal would not know of. */
export function commandScopeIn(root: string, settings: Settings, env: NodeJS.ProcessEnv): EditorScope {
  const { kubeconfig, context, hasCommands, trusted, snapshot } = settings;
  const scope = { cwd: root, context, hasClusterFixes: hasCommands && trusted && snapshot === undefined };
  const files = kubeconfig === undefined ? [] : kubeconfigFiles(kubeconfig, env);
  if (files.length > 1) return { ...scope, kubeconfigList: files.join(delimiter) };
  return { ...scope, kubeconfig: files[0] };
}
