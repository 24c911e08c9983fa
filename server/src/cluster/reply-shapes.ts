// A gateway or a sign-in page can answer 200 with anything, so each request says what a true answer looks like.
import { arrayAt, field, isObject, stringAt, type Json, type JsonObject } from "../base/json";
import { splitApiVersion } from "../fields/kind-schema";
import type { ObjectRef, Resource } from "./reader";

export type Shape = (body: JsonObject) => boolean;

export function nameOf(object: Json | undefined): string {
  return stringAt(object, "metadata", "name") ?? "";
}

export function resourceVersionOf(object: Json | undefined): string | undefined {
  return stringAt(object, "metadata", "resourceVersion");
}

/** Every group that a CRD or an aggregated server adds has a dot in its name. */
export function mayBeAnExtension(apiVersion: string): boolean {
  return splitApiVersion(apiVersion).group.includes(".");
}

export function ofKind(...kinds: readonly string[]): Shape {
  return (body) => kinds.includes(stringAt(body, "kind") ?? "");
}

function isInstance(value: Json | undefined, { apiVersion, kind }: Resource): boolean {
  return field(value, "apiVersion") === apiVersion && field(value, "kind") === kind;
}

/** A ref with no name stands for a new object whose name the server generates. */
export function theObject({ resource, namespace, name }: ObjectRef): Shape {
  return (body) =>
    isInstance(body, resource) &&
    (name === "" ? nameOf(body) !== "" : nameOf(body) === name) &&
    (namespace === undefined || stringAt(body, "metadata", "namespace") === namespace);
}

export function listOf({ apiVersion, kind }: Resource): Shape {
  // The items of a built-in kind do not state it.
  const isItem = (item: Json): boolean => nameOf(item) !== "" && (field(item, "kind") ?? kind) === kind;
  return (body) =>
    body.apiVersion === apiVersion &&
    // A CRD may give its list any name.
    (body.kind === `${kind}List` || mayBeAnExtension(apiVersion)) &&
    isObject(body.metadata) &&
    (Array.isArray(body.items) || body.items === null) &&
    arrayAt(body, "items").every(isItem);
}

export function watchEventOf(resource: Resource): Shape {
  return ({ type, object }) => {
    switch (type) {
      case "ERROR":
        return field(object, "kind") === "Status";
      case "BOOKMARK":
        return resourceVersionOf(object) !== undefined;
      case "ADDED":
      case "MODIFIED":
      case "DELETED":
        return isInstance(object, resource) && nameOf(object) !== "";
      default:
        return false;
    }
  };
}
