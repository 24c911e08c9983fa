// Holds the objects that `--server` and `diff` arrive at against the one that kubectl's dry run prints.
import { deepStrictEqual } from "node:assert";
import { parse } from "yaml";
import { ANNOTATION, type Truth } from "./oracle";

/** Without what differs between two dry runs of one request: times, and a new object's identity. */
function comparable(object: any): any {
  const { uid, creationTimestamp, managedFields = [], ...metadata } = object.metadata;
  const entries = managedFields.map((entry: any) => ({ ...entry, time: undefined }));
  const nameOf = ({ manager, operation, apiVersion, subresource }: any) =>
    [manager, operation, apiVersion, subresource].join();
  return {
    ...object,
    metadata: { ...metadata, ...(metadata.resourceVersion && { uid, creationTimestamp }) },
    entries: entries.sort((a: any, b: any) => nameOf(a).localeCompare(nameOf(b))),
  };
}

/** What a diff shows of an object: nothing that the server or kubectl keeps for itself, and only the keys of a Secret. */
function shown({ metadata, ...rest }: any): any {
  const isSecret = rest.kind === "Secret";
  const keysOr = (map: any) => (isSecret ? Object.keys(map).sort() : map);
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) => key !== ANNOTATION);
  const { name, namespace, labels, finalizers } = metadata;
  return {
    ...rest,
    status: undefined,
    data: keysOr(rest.data ?? {}),
    metadata: { name, namespace, labels, finalizers, annotations: keysOr(Object.fromEntries(annotations)) },
  };
}

export function compareResults(dryRun: any, diffText: string | undefined, { result }: Truth): void {
  deepStrictEqual(dryRun && comparable(dryRun), result && comparable(result));
  deepStrictEqual(diffText && shown(parse(diffText, { version: "1.1" })), result && shown(result));
}
