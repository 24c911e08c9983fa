import { plainText } from "../base/wording";
import type { ClusterConnection } from "../workspace/connection/connection";
import type { Settings } from "../workspace/settings";
import type { ContextSummary } from "./answers";

export function summarizeContext(connection: ClusterConnection, { namespace, snapshot }: Settings): ContextSummary {
  const { destination, reader, serial } = connection;
  const isSnapshot = destination.kind === "snapshot";
  return {
    id: JSON.stringify([serial, namespace ?? reader.origin.namespace]),
    name: plainText(reader.origin.context) || "no cluster",
    shortName: plainText(connection.shortName) || "no cluster",
    snapshot: isSnapshot ? (snapshot === undefined ? "example" : "setting") : undefined,
  };
}
