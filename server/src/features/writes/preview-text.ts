import { quoted } from "../../base/wording";
import type { ObjectDiff } from "../../operations/dry-run/diff";
import { describeOwnershipChange } from "../../operations/effects";
import { comments } from "../editor-wording";

export interface DiffSection {
  readonly subject: string;
  readonly change: ObjectDiff;
  /** What the right side shows, such as `After the apply as "ci"`. */
  readonly outcome: string;
  /** What has to be known before the values are read. */
  readonly caveats?: readonly string[];
  readonly notes?: readonly string[];
}

/**
 * Both sides of the editor's diff. The second line of each object differs between the sides, so that an editor which
 * folds unchanged lines still shows the object's name and context. Notes and changes of ownership follow the values.
 */
export function diffSides(
  sections: readonly DiffSection[],
  context: string,
  now: number,
): { before: string; after: string } {
  const when = `${quoted(context)} at ${new Date(now).toISOString().slice(11, 19)} UTC`;
  const before = sections.map(
    ({ subject, change }) =>
      comments([subject, `${change.before === "" ? "Did not exist" : "As it was"} in ${when}`]) + change.before,
  );
  const after = sections.map(({ subject, change, outcome, caveats = [], notes = [] }) => {
    const ownership = change.ownership.flatMap((owners) => [
      `Ownership: ${describeOwnershipChange(owners)}`,
      ...owners.paths.map((path) => `  ${path}`),
    ]);
    return comments([subject, outcome, ...caveats]) + change.after + comments([...notes, ...ownership]);
  });
  return { before: before.join("---\n"), after: after.join("---\n") };
}
