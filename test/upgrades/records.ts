import { gunzipSync, gzipSync } from "node:zlib";

/** The parts of Helm's record of a revision that the comparison reads. */
export interface Revision {
  version: number;
  manifest: string;
  info: { status: string };
  apply_method?: string;
}

export const isRecord = (object: any): boolean => object.type === "helm.sh/release.v1";

export function revisionIn(secret: any): Revision {
  const packed = Buffer.from(Buffer.from(secret.data.release, "base64").toString(), "base64");
  return JSON.parse(gunzipSync(packed).toString());
}

/** The record as Helm would have left it, had it been stopped in the middle of a command. */
export function withStatus(secret: any, status: string): object {
  const revision = revisionIn(secret);
  const packed = gzipSync(JSON.stringify({ ...revision, info: { ...revision.info, status } })).toString("base64");
  return {
    ...secret,
    metadata: { ...secret.metadata, labels: { ...secret.metadata.labels, status } },
    data: { release: Buffer.from(packed).toString("base64") },
  };
}

export function newestRecord(objects: any[]): any {
  const revision = (secret: any) => Number(secret.metadata.labels.version);
  return objects.filter(isRecord).sort((a, b) => revision(b) - revision(a))[0];
}
