import { CONFIG_NAME } from "../sources/declaration";
import { isHelmfile, isValuesFile, unreadTemplate, type FileRole } from "../sources/registry";
import type { SkippedFile } from "../sources/source";
import type { LeftOut } from "../sources/source-kind";
import { subjectAt } from "../sources/unchecked";
import { displayPath } from "../system/paths";
import { Survey } from "./survey";

const FOR_OTHER_CHART = `looks like values for a chart that is not in this repository; to check it, declare its release in ${CONFIG_NAME}`;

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
      ...survey.of.files
        .filter((path) => isHelmfile(path) && survey.isFree()(path))
        .map((path) => unreadHelmfile(path, rootOf(path))),
    ],
    skipped: [
      ...unlisted.filter(({ path }) => survey.isFree()(path) && roleOf(path) === "manifest"),
      ...loose
        .filter((path) => isValuesFile(path) && roleOf(path) === "other" && !survey.of.finder.isPart(path))
        .map((path): SkippedFile => ({ path, because: FOR_OTHER_CHART, isSwitchedOff: true })),
      ...withRole("other-tool").map((path) => ({ path, because: "configures another tool, and is not for a cluster" })),
    ],
  };
}

function unreadHelmfile(path: string, root: string): LeftOut {
  const reason = `A helmfile can run programs, so it is checked only on request. Declare it with its environment in ${CONFIG_NAME}.`;
  return { cause: "unread-file", what: displayPath(path, root), reason, of: subjectAt(path), paths: [path] };
}
