// Flux builds from an artifact, which lacks symbolic links and whatever the ignore rules leave out.
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { LRUCache } from "lru-cache";
import { cached } from "../../../base/memo";
import type { Files } from "../../../system/files";
import { ancestorsOf, displayPath, isInside } from "../../../system/paths";
import { readSourceFile } from "../../source-file";
import type { Catalog } from "../catalog";
import { pathIn } from "../repository";
import type { FluxSourceSpec } from "./specs";

const IGNORE_FILE = ".sourceignore";
const OF_GIT = [".git/", ".gitignore", ".gitmodules", ".gitattributes"];
/** These hold only while the repository has no pattern of its own. */
const BY_DEFAULT = `.github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml
  codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml
  *.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip`.split(/\s+/);

/** Why the artifact lacks a path, in words. Undefined if it has it. */
export type WhyLacking = (path: string) => string | undefined;

/** Without `spec`, only the files of the repository decide. */
export function lackingIn(disk: Files, { repository, files }: Catalog, spec?: FluxSourceSpec): WhyLacking {
  const { root } = repository;
  const textIn = (folder: string): string => readSourceFile(disk, join(folder, IGNORE_FILE)).text;
  const texts = [
    spec?.ignore ?? "",
    textIn(root),
    ...files.filter((file) => file.endsWith(IGNORE_FILE)).map((file) => readSourceFile(disk, file).text),
  ];
  const usual = rulesOf([...OF_GIT, ...(texts.some((text) => /^\s*[^#\s]/m.test(text)) ? [] : BY_DEFAULT)].join("\n"));
  const ofSpec = rulesOf(spec?.ignore ?? "");
  const known = new Map<string, Ignore>();
  const sparse = spec?.sparseCheckout.map((path) => pathIn(repository, path)) ?? [];
  const whyOf = (path: string): string | undefined => {
    const holders = ancestorsOf(path).filter((folder) => isInside(folder, root));
    if (holders.length === 0) return undefined;
    if (spec && [path, ...holders.slice(0, -1)].some((one) => disk.linkTarget(one) !== undefined))
      return "it is a symbolic link";
    if (sparse.length > 0 && !sparse.some((one) => isInside(path, one) || isInside(one, path)))
      return "spec.sparseCheckout leaves it out";
    const slash = disk.stat(path)?.kind === "folder" ? "/" : "";
    const layers: [Ignore, string, string][] = [
      [ofSpec, root, "spec.ignore leaves it out"],
      ...holders.map((folder): [Ignore, string, string] => [
        cached(known, folder, () => rulesOf(textIn(folder))),
        folder,
        "a .sourceignore file leaves it out",
      ]),
      [usual, root, "Flux leaves out such a file by default"],
    ];
    for (const [rules, folder, why] of layers) {
      const { ignored, unignored } = rules.test(displayPath(path, folder) + slash);
      if (ignored || unignored) return ignored ? why : undefined;
    }
    return undefined;
  };
  const answers = new Map<string, { readonly why: string | undefined }>();
  return (path) => cached(answers, path, () => ({ why: whyOf(path) })).why;
}

/** By their text. Every source of a repository has the same ones. */
const compiled = new LRUCache<string, Ignore>({ max: 64 });

function rulesOf(patterns: string): Ignore {
  return cached<string, Ignore>(compiled, patterns, () => ignore({ ignorecase: false }).add(patterns));
}

/** The same files without those. */
export function without(disk: Files, whyLacking: WhyLacking): Files {
  const has = (path: string): boolean => whyLacking(path) === undefined;
  const requiring = (path: string): string => {
    const why = whyLacking(path);
    if (why !== undefined) throw new Error(`Flux's artifact does not have it, because ${why}`);
    return path;
  };
  return {
    ...disk,
    stat: (path) => (has(path) ? disk.stat(path) : undefined),
    read: (path) => disk.read(requiring(path)),
    bytes: (path) => disk.bytes(requiring(path)),
    list: (folder) => disk.list(folder).filter(({ name }) => has(join(folder, name))),
  };
}
