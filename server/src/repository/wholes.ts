import { causeOf } from "../base/errors";
import { cached } from "../base/memo";
import { ClusterError } from "../cluster/failure";
import { NotDeployed, ProgramFailure, SourceError } from "../sources/program";
import { distinctDeploys, type Source } from "../sources/source";
import type { Claim, FoundSource, LeftOut, SourceSearch } from "../sources/source-kind";
import { causeOfFailure, subjectAt } from "../sources/unchecked";
import { displayPath, PathMap } from "../system/paths";
import type { Surveyed } from "./survey";

type Found = Promise<(FoundSource | LeftOut)[]>;

/** The sources of each overlay and chart that is deployed by itself. They are kept, since finding a release takes requests. */
export class Wholes {
  private known = new PathMap<{ readonly kind: string; readonly found: Found }>();

  /** Forgets those of the kinds for which `isOutdated` holds. */
  forget(isOutdated: (kind: string) => boolean): void {
    this.known = new PathMap([...this.known].filter(([, { kind }]) => !isOutdated(kind)));
  }

  async of({ finder }: Surveyed, claim: Claim, search: SourceSearch, rootOf: (path: string) => string): Found {
    const { kind, noun, why, isPresumed } = claim;
    const find = async (folder: string): Found => {
      try {
        const sources = distinctDeploys(await finder.sourcesAt(folder, kind, search));
        return sources.map((source) => ({ kind, name: source.label(rootOf(folder)), source, why, isPresumed }));
      } catch (error) {
        if (!(error instanceof SourceError || error instanceof ClusterError)) throw error;
        const what = `the ${noun} ${displayPath(folder, rootOf(folder))}`;
        const whyElsewhere =
          error instanceof NotDeployed ? `is a ${noun} that is not deployed in this context` : undefined;
        const cause =
          error instanceof ClusterError ? causeOfFailure(error) : whyElsewhere ? "unread-file" : "helm-record";
        const of = subjectAt(folder);
        return [
          {
            cause: error instanceof ProgramFailure ? "build" : cause,
            what,
            reason: causeOf(error),
            of,
            paths: [folder],
            whyElsewhere,
          },
        ];
      }
    };
    const all = claim.folders.map((folder) => cached(this.known, folder, () => ({ kind, found: find(folder) })).found);
    return (await Promise.all(all)).flat();
  }
}

/** The claim without the folders of which no source can be touched. */
export function touchedPartOf(claim: Claim, isTouched: (source: Source) => boolean): Claim {
  const { folders, widestAt } = claim;
  return widestAt ? { ...claim, folders: folders.filter((folder) => isTouched(widestAt(folder))) } : claim;
}
