// Flux's source-controller leaves some files out of what it hands on, so a generated kustomization never lists them.
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { cached } from "../../../../base/memo";
import type { Files } from "../../../../system/files";
import { rootAround } from "../../../../system/git";
import { ancestorsOf, displayPath, isInside } from "../../../../system/paths";
import { readSourceFile } from "../../../source-file";

export type IsIgnored = (path: string, isFolder: boolean) => boolean;

const BY_DEFAULT = `.git/ .github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml
  codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml`.split(/\s+/);

/** Follows the defaults, and each `.sourceignore` from the repository's root down. */
export function sourceIgnoreFor(disk: Files, folder: string): IsIgnored {
  const root = rootAround(folder, disk);
  const known = new Map<string, Ignore>();
  const rulesIn = (holder: string): Ignore =>
    cached(known, holder, () =>
      ignore({ ignorecase: false })
        .add(holder === root ? BY_DEFAULT : [])
        .add(readSourceFile(disk, join(holder, ".sourceignore")).text),
    );
  return (path, isFolder) => {
    const verdicts = ancestorsOf(path)
      .filter((holder) => isInside(holder, root))
      .map((holder) => rulesIn(holder).test(displayPath(path, holder) + (isFolder ? "/" : "")));
    return verdicts.find(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
  };
}
