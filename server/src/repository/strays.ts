import { basename, dirname } from "node:path";
import { CONFIG_NAME } from "../sources/declaration";
import { unreadTemplate, type FileRole } from "../sources/registry";
import type { SkippedFile } from "../sources/source";
import type { LeftOut } from "../sources/source-kind";
import { subjectAt } from "../sources/unchecked";
import { displayPath } from "../system/paths";
import { Survey } from "./survey";

/** The files of a repository that look as if they were deployed, and that no source reads. */
export function straysIn(
  survey: Survey,
  roleOf: (file: string) => FileRole,
  rootOf: (path: string) => string,
): { leftOut: LeftOut[]; skipped: SkippedFile[] } {
  const loose = Array.from(survey.folders(), ([folder]) => survey.looseIn(folder)).flat();
  const withRole = (role: FileRole): string[] => loose.filter((path) => roleOf(path) === role);
  const unlisted = survey.claims().flatMap(({ unused }) => unused());
  return {
    leftOut: [
      ...withRole("template").map((path) => ({ ...unreadTemplate(path, rootOf(path)), paths: [path] })),
      ...survey.of.files.filter(isHelmfile).map((path) => unreadHelmfile(path, rootOf(path))),
    ],
    skipped: [
      ...unlisted.filter(({ path }) => survey.isFree()(path) && roleOf(path) === "manifest"),
      ...withRole("other-tool").map((path) => ({ path, because: "configures another tool, and is not for a cluster" })),
    ],
  };
}

function isHelmfile(path: string): boolean {
  return /^helmfile.*\.ya?ml(\.gotmpl)?$/.test(basename(path)) || basename(dirname(path)) === "helmfile.d";
}

function unreadHelmfile(path: string, root: string): LeftOut {
  const reason = `Fieldwise does not read helmfiles. Check each of its releases with --helm, and list the file under "exclude" in ${CONFIG_NAME}.`;
  return { cause: "unread-file", what: displayPath(path, root), reason, of: subjectAt(path), paths: [path] };
}
