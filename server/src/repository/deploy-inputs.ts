// Tells the files that may feed a deploy from those that plainly do not, such as a README or a program's source.

import { basename, dirname } from "node:path";
import { isValuesFile } from "../sources/registry";
import { readSourceFile } from "../sources/source-file";
import { filesBelow, isFolder, isUnreachable, type Files } from "../system/files";
import { rootAround } from "../system/git";
import { displayPath } from "../system/paths";

/** Formats in which manifests, values and their generators are written. */
const DEPLOY_FORMAT =
  /\.(ya?ml|jsonnet|libsonnet|cue|k|pkl|dhall|gotmpl|tfvars|tgz)$|\.(ya?ml|json)\.\w+$|^(Tiltfile|Kustomization|Kptfile|jsonnetfile(\.lock)?\.json|helmfile\.lock)$/i;
/** Other files count only if their text speaks of Kubernetes. */
const TELLING_TEXTS = [
  [/\.json$/i, /^\s{0,4}"apiVersion"\s*:\s*"|^\{.*"apiVersion"\s*:\s*"/m],
  [/\.(tf|hcl|nix)$/i, /\b(helm_release|kubernetes_|kubectl_)/],
  [/\.(tpl|tmpl|j2|template)$/i, /\bapiVersion\b|\.Values\b/],
  [
    /\.(sh|bash|ps1|mk)$|^(Makefile|[jJ]ustfile)$/,
    /\b(helm\b.* (upgrade|install)|kubectl\b.* (apply|replace|patch|set)|helmfile)\b/,
  ],
] as const;
/** The YAML files of tools that deploy nothing by themselves. */
const TOOL_FOLDER =
  /(^|\/)(\.(github|gitlab|gitea|forgejo|circleci|buildkite|woodpecker|devcontainer|vscode|idea|changeset)|node_modules)\//;
const TOOL_FILE =
  /^(\.[^/]+|(docker-)?compose([.-].+)?\.ya?ml|(pnpm-.+|mkdocs|codecov|openapi|swagger|buf(\..+)?|sqlc|action|pubspec|lefthook|crowdin|_config|azure-pipelines|bitbucket-pipelines|cloudbuild|artifacthub-.+|Taskfile)\.ya?ml)$/i;

export function mayFeedDeploy(disk: Files, path: string): boolean {
  const name = basename(path);
  // A submodule may hold anything.
  if (isFolder(disk, path)) return filesBelow(disk, path, "search").some((file) => mayFeedDeploy(disk, file));
  if (isValuesFile(path) && DEPLOY_FORMAT.test(name)) return true;
  if (TOOL_FILE.test(name) || TOOL_FOLDER.test(displayPath(path, rootAround(dirname(path), disk)))) return false;
  if (DEPLOY_FORMAT.test(name) || /values.*\.json$/i.test(name)) return true;
  const [, telling] = TELLING_TEXTS.find(([names]) => names.test(name)) ?? [];
  return telling !== undefined && (isUnreachable(disk, path) || telling.test(readSourceFile(disk, path).text));
}
