import { SourceError } from "../sources/program";
import { distinctDeploys, type Source } from "../sources/source";

/** Each source takes a render and watches of its own. */
const MAX_SOURCES = 12;

/** What speaks for one of a file's sources. */
export interface Preferences {
  readonly path: string;
  readonly isChosen: (source: Source) => boolean;
  readonly shownSoFar: Source | undefined;
  /** Whether Check Workspace has one of its findings in the file. */
  readonly hasFinding: (source: Source) => boolean;
  /** Whether another open file shows it. */
  readonly isInUse: (source: Source) => boolean;
}

/** The source that commands act on, and then the others whose findings the file shows. */
export function sourcesToShow(
  choices: readonly Source[],
  { path, isChosen, shownSoFar, hasFinding, isInUse }: Preferences,
): [Source, ...Source[]] {
  const first =
    choices.find(isChosen) ??
    choices.find(({ id }) => id === shownSoFar?.id) ??
    choices.find(({ deployId }) => deployId === shownSoFar?.deployId) ??
    choices.slice(0, 1).find((source) => source.path === path || source.definedIn === path) ??
    choices.find(hasFinding) ??
    choices.find(isInUse) ??
    choices[0];
  if (!first)
    throw new SourceError(
      "No overlay or release that uses this file was found. Declare one in .fieldwise.yaml or the fieldwise.sources setting.",
    );
  return [first, ...distinctDeploys([first, ...choices.filter(hasFinding), ...choices]).slice(1, MAX_SOURCES)];
}
