import { stringAt, type Json, type JsonObject } from "../base/json";

// What tells kinds and objects apart, and how to read that from an object.

export interface KindName {
  readonly apiVersion: string;
  readonly kind: string;
}

/** Which object a manifest means. The namespace is dropped once the kind turns out to have none. */
export interface Identity extends KindName {
  readonly namespace: string | undefined;
  readonly name: string;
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

export function identityOfRef(ref: { resource: KindName } & Omit<Identity, keyof KindName>): Identity {
  const { resource, namespace, name } = ref;
  return { apiVersion: resource.apiVersion, kind: resource.kind, namespace, name };
}

export function identityOfObject(object: JsonObject): Identity {
  const [apiVersion = "", kind = ""] = [stringAt(object, "apiVersion"), stringAt(object, "kind")];
  return { apiVersion, kind, namespace: stringAt(object, "metadata", "namespace"), name: nameOf(object) };
}

export function kindOf(object: Json): string {
  return stringAt(object, "kind") ?? "";
}

export function uidOf(object: Json | undefined): string | undefined {
  return stringAt(object, "metadata", "uid");
}

export function labelOf(object: Json | undefined, key: string): string | undefined {
  return stringAt(object, "metadata", "labels", key);
}

export function annotationOf(object: Json | undefined, key: string): string | undefined {
  return stringAt(object, "metadata", "annotations", key);
}

/** The one that is this kind in this version. */
export function findKind<Kind extends KindName>(kinds: readonly Kind[], wanted: KindName): Kind | undefined {
  return kinds.find(({ apiVersion, kind }) => kind === wanted.kind && apiVersion === wanted.apiVersion);
}

export function nameOf(object: Json | undefined): string {
  return stringAt(object, "metadata", "name") ?? "";
}

export function resourceVersionOf(object: Json | undefined): string | undefined {
  return stringAt(object, "metadata", "resourceVersion");
}

export function namespaceOf(object: JsonObject): string {
  return stringAt(object, "metadata", "namespace") ?? "";
}

/** The group and kind of an object, as `groupKindOf` gives them. */
export function typeOf(object: JsonObject): string {
  return groupKindOf({ apiVersion: stringAt(object, "apiVersion") ?? "", kind: kindOf(object) });
}

export function qualifiedName(object: JsonObject): string {
  return [namespaceOf(object), nameOf(object)].filter((part) => part !== "").join("/");
}

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf("/");
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

export function groupKindOf({ apiVersion, kind }: KindName): string {
  return `${splitApiVersion(apiVersion).group}/${kind}`;
}

/** Equal for one object, whichever version it is written in. */
export function objectKey(identity: Identity): string {
  return JSON.stringify([groupKindOf(identity), identity.namespace, identity.name]);
}

export function kindAndName({ kind, name }: Pick<Identity, "kind" | "name">): string {
  return `${kind}/${name}`;
}
