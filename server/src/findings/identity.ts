import { stringAt } from "../base/json";
import type { ObjectRef } from "../cluster/reader";
import type { ApplyOptions } from "../managers/applier";
import type { ManifestObject } from "../manifest/document";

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
    namespace: candidates.find((name) => name !== undefined && name !== "") ?? contextNamespace,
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

/** Such a name would address something else in a URL, so no request is ever made with it. */
export function isUnaddressable(name: string): boolean {
  return /^\.\.?$|[/%]/.test(name);
}

export function identityOfRef({ resource: { apiVersion, kind }, namespace, name }: ObjectRef): Identity {
  return { apiVersion, kind, namespace, name };
}
