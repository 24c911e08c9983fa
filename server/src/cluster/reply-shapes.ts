// A gateway or a sign-in page can answer 200 with anything, so each request says what a true answer looks like.
import * as z from "zod/mini";
import { field, stringAt, type Json, type JsonObject } from "../base/json";
import { nameOf, splitApiVersion } from "../fields/identity";
import { STRING, TEXT } from "./go-values";
import type { ObjectRef, Resource } from "./reader";

/** Decodes a reply. Undefined if it is no true answer. */
export type Shape<Body = JsonObject> = (body: JsonObject) => Body | undefined;

export function decodedBy<Body>(schema: z.ZodMiniType<Body>): Shape<Body> {
  return (body) => schema.safeParse(body).data;
}

const LIST = z.object({
  apiVersion: STRING,
  kind: STRING,
  metadata: z.object({ resourceVersion: TEXT, continue: TEXT, remainingItemCount: z.optional(z.number()) }),
  items: z.nullable(z.custom<JsonObject[]>(Array.isArray)),
});
export type List = z.infer<typeof LIST>;

/** Every group that a CRD or an aggregated server adds has a dot in its name. */
export function mayBeAnExtension(apiVersion: string): boolean {
  return splitApiVersion(apiVersion).group.includes(".");
}

/** A ref with no name stands for a new object whose name the server generates. */
export function theObject({ resource, namespace, name }: ObjectRef): Shape {
  const isIt = (body: JsonObject): boolean =>
    body.apiVersion === resource.apiVersion &&
    body.kind === resource.kind &&
    (name === "" ? nameOf(body) !== "" : nameOf(body) === name) &&
    (namespace === undefined || stringAt(body, "metadata", "namespace") === namespace);
  return (body) => (isIt(body) ? body : undefined);
}

export function listOf({ apiVersion, kind }: Resource): Shape<List> {
  // The items of a built-in kind do not state it.
  const isItem = (item: Json): boolean => nameOf(item) !== "" && (field(item, "kind") ?? kind) === kind;
  return (body) => {
    const list = LIST.safeParse(body).data;
    // A CRD may give its list any name.
    const isOfKind = list?.apiVersion === apiVersion && (list.kind === `${kind}List` || mayBeAnExtension(apiVersion));
    return isOfKind && (list.items ?? []).every(isItem) ? list : undefined;
  };
}

export function watchEventOf({ apiVersion, kind }: Resource): Shape {
  const metadata = z.object({ name: z.string().check(z.minLength(1)) });
  const instance = z.object({ apiVersion: z.literal(apiVersion), kind: z.literal(kind), metadata });
  const event = z.union([
    z.object({ type: z.literal(["ADDED", "MODIFIED", "DELETED"]), object: instance }),
    z.object({
      type: z.literal("BOOKMARK"),
      object: z.object({ metadata: z.object({ resourceVersion: z.string() }) }),
    }),
    z.object({ type: z.literal("ERROR"), object: z.object({ kind: z.literal("Status") }) }),
  ]);
  return (body) => (event.safeParse(body).success ? body : undefined);
}
