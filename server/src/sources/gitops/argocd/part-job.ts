import type { JsonObject } from "../../../base/json";
import type { ClusterReader } from "../../../cluster/reader";
import type { ManifestFile } from "../../../manifest/manifest-file";
import type { Definition, Tools } from "../../source";
import type { Changes } from "../../trace/changes";
import type { Site } from "../../trace/site";
import type { Repository } from "../repository";
import type { Part } from "./parts";

/** What it takes to render one source of an Application, whatever its tool. */
export interface PartJob {
  readonly part: Part;
  readonly definition: Definition;
  /** Such as "the Argo CD Application argocd/shop". */
  readonly tool: string;
  readonly repository: Repository;
  readonly reader: ClusterReader;
  readonly tools: Tools;
  /** The lines of the Application and of the folder's override files. */
  readonly sites: readonly Site[];
  files(): readonly string[];
  specWith(changed: Changes): Promise<JsonObject>;
  /** What Argo CD does to the output of any tool. */
  finish(manifest: ManifestFile): ManifestFile;
}
