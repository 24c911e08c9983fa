import { dig, stringAt } from "../fields/json";
import { fieldPath } from "../fields/path";
import { quoted } from "../fields/wording";
import type { ApplyOptions } from "../managers/applier";
import type { ManifestObject } from "../manifest/document";
import { finding, type Finding } from "./finding";

/** Which object a manifest means. The namespace is dropped once the kind turns out to have none. */
export interface Identity {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
}

export function identityOf(object: ManifestObject, options: ApplyOptions, contextNamespace: string): Identity {
  const written = stringAt(object.value, "metadata", "namespace");
  const candidates = [written, options.flags.namespace, object.directives.namespace, options.settings.namespace];
  const name = stringAt(object.value, "metadata", "name") ?? "";
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    namespace: candidates.find(Boolean) ?? contextNamespace,
    name,
  };
}

export function identityKey({ apiVersion, kind, namespace, name }: Identity): string {
  return JSON.stringify([apiVersion, kind, namespace, name]);
}

export function identityOfKey(key: string): Identity {
  const [apiVersion, kind, namespace, name] = JSON.parse(key) as [string, string, string | null, string];
  return { apiVersion, kind, namespace: namespace ?? undefined, name };
}

export function describeIdentity({ kind, namespace, name }: Identity): string {
  return `${kind}/${name}${namespace === undefined ? "" : ` in ${namespace}`}`;
}

export function metadataFinding(name: "name" | "namespace", message: string): Finding {
  return finding("invalid", fieldPath("metadata", name), ["metadata", name], message);
}

/** Such a name would address something else in a URL, so no request is ever made with it. */
export function isUnaddressable(name: string): boolean {
  return /^\.\.?$|[/%]/.test(name);
}

/** What is wrong with the name, before any lookup. */
export function namingFinding(object: ManifestObject, identity: Identity): Finding | undefined {
  for (const name of ["name", "namespace"] as const) {
    const written = dig(object.value, "metadata", name) ?? "";
    if (typeof written !== "string") return metadataFinding(name, `The ${name} must be a string. Put it in quotes.`);
    if (isUnaddressable(identity[name] ?? ""))
      return metadataFinding(name, `A ${name} may not be "." or "..", or hold "/" or "%". Choose another.`);
  }
  if (identity.name !== "") return undefined;
  const generated = dig(object.value, "metadata", "generateName") !== undefined;
  return metadataFinding(
    "name",
    generated
      ? "An apply needs a fixed name, not generateName. Set metadata.name, or use kubectl create."
      : "The object has no name. Set metadata.name.",
  );
}

export function namespaceMismatch(
  object: ManifestObject,
  { namespace }: Identity,
  options: ApplyOptions,
): Finding | undefined {
  const asked = options.flags.namespace ?? object.directives.namespace;
  if (namespace === undefined || asked === undefined || asked === namespace) return undefined;
  const by = options.flags.namespace === undefined ? "the fieldwise comment" : "--namespace";
  return metadataFinding(
    "namespace",
    `The object is in namespace ${quoted(namespace)}, but ${by} says ${quoted(asked)}. Make them agree.`,
  );
}
