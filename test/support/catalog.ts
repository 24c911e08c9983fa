import { ClusterError } from "../../server/src/cluster/failure";
import { noCluster } from "../../server/src/cluster/reader";
import { Catalog } from "../../server/src/sources/gitops/catalog";
import { Revisions } from "../../server/src/sources/gitops/revisions";
import { DISK, filesBelow, type Files } from "../../server/src/system/files";

export const OFFLINE = noCluster(new ClusterError("no-cluster", "None."));

/** The catalog of a folder that has no remote and no cluster. */
export function catalogOf(root: string, disk: Files = DISK): Catalog {
  const revisions = new Revisions(disk, root, process.env);
  const repository = { root, disk, remotes: [], revisions, files: async () => filesBelow(disk, root, "search") };
  return new Catalog({ repository, reader: OFFLINE, tools: { paths: {}, env: process.env } });
}
