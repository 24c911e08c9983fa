import { arrayAt, field, stringAt, stringsAt, type Json } from "../fields/json";
import { AUTO, type ApplyOptions } from "../managers/applier";
import type { ApplyModeSetting, Settings } from "./messages";

/** Reads settings of any shape. An empty text counts as not set. */
export function readSettings(raw: Json | undefined): { settings: Settings; problems: string[] } {
  const problems: string[] = [];
  const text = (key: string, from = raw): string | undefined => [stringAt(from, key)].find(Boolean);
  function choice<T extends string>(key: string, allowed: readonly [T, ...T[]], safe: T = allowed[0]): T {
    const value = field(raw, key) ?? "";
    const found = value === "" ? allowed[0] : allowed.find((option) => option === value);
    if (!found)
      problems.push(
        `The setting fieldwise.${key} must be one of ${allowed.join(", ")}. Using "${safe}" until it is corrected.`,
      );
    return found ?? safe;
  }
  const example = field(raw, "example");
  const settings: Settings = {
    kubeconfig: text("kubeconfig"),
    context: text("context"),
    namespace: text("namespace"),
    fieldManager: text("fieldManager") ?? AUTO,
    applyMode: choice("applyMode", ["auto", "server-side", "forced", "client-side"]),
    snapshot: text("snapshot"),
    connect: choice("connect", ["auto", "always", "never"], "never"),
    protectedContexts: [
      ...stringsAt(raw, "protectedContexts"),
      ...[text("protectedContexts")].filter((one) => one !== undefined),
    ],
    inlayHints: choice("inlayHints", ["others", "all", "off"]),
    sources: arrayAt(raw, "sources").map((source) => ({
      kustomize: text("kustomize", source),
      helm: text("helm", source),
      release: text("release", source),
      namespace: text("namespace", source),
      values: stringsAt(source, "values"),
    })),
    kustomizePath: text("kustomizePath"),
    helmPath: text("helmPath"),
    trusted: field(raw, "trusted") !== false,
    example: example ? { uri: text("uri", example) ?? "", snapshot: text("snapshot", example) ?? "" } : undefined,
  };
  return { settings, problems };
}

/** What "Predict as…" chose for one file. */
export interface Override {
  readonly manager?: string;
  readonly mode?: ApplyModeSetting;
}

export function optionsOf({ fieldManager, namespace, applyMode }: Settings, override: Override = {}): ApplyOptions {
  return {
    flags: { manager: override.manager },
    settings: { manager: fieldManager, namespace },
    mode: override.mode ?? applyMode,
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
